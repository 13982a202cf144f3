"""The single definition of a misclassified row, and the counts that follow from it."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cutline.core.arrays import Bools, ClassIndices, Floats
from cutline.core.rule import (
    BinaryRule,
    LinearRule,
    MulticlassLinearRule,
    MulticlassQuadraticRule,
    PairwiseRule,
    Rule,
)
from cutline.core.sample import Sample

TOLERANCE = 2.0**-43  # 1.14e-13; a power of two, so that multiplying by it is exact
UNIT_ROUNDOFF = 2.0**-53  # the relative error of one floating-point operation
BOUNDARY_TOLERANCE = 1e-6  # Shinmura's threshold for reporting a row as on the decision boundary
# Above this many weights, testing whether they are all equal is faster than `math.fsum`.
EQUAL_WEIGHTS_THRESHOLD = 500


@dataclass(frozen=True, slots=True, eq=False)
class RuleEvaluation:
    """A rule's errors on a sample. Counts are weighted, and are integers if the weights are."""

    wrong: Bools  # mask of the misclassified rows
    scores: Floats
    errors: float  # total cost of the misclassified rows; their count without weights or costs
    on_plane: float  # rows within BOUNDARY_TOLERANCE of a decision boundary of their class
    missed: tuple[float, ...]  # misclassified rows in each class, without the costs
    sizes: tuple[float, ...]  # all rows in each class


def find_misclassified(rule: Rule, X: Floats, class_indices: ClassIndices) -> Bools:
    """Return the mask of rows whose class does not beat every other by more than the tolerance.

    With two classes, a row is correct if y f(x) > TOLERANCE * (sum |b_k x_k| + |b_0|). With more,
    f is the difference of two classes' scores, and the sum is over the terms of both. For linear
    rules the test is exact: rows within rounding error of it are decided in rational arithmetic.
    """
    if isinstance(rule, PairwiseRule):
        return _find_vote_errors(rule, X, class_indices)
    if isinstance(rule, MulticlassLinearRule | MulticlassQuadraticRule):
        return _find_multiclass_errors(rule, X, class_indices)
    return _find_binary_errors(rule, X, class_indices)


def sum_weights(weights: Floats) -> float:
    """Return the correctly rounded sum, as an int if it is a whole number."""
    if len(weights) > EQUAL_WEIGHTS_THRESHOLD and weights.min() == weights.max():
        total = len(weights) * float(weights[0])
    else:
        total = math.fsum(weights.tolist())
    return int(total) if total.is_integer() else total


def count_errors(rule: Rule, sample: Sample) -> float:
    """Return the total cost of the rows of `sample` that `rule` misclassifies."""
    return sum_weights(sample.row_cost[find_misclassified(rule, sample.X, sample.class_indices)])


def evaluate_rule(rule: Rule, sample: Sample) -> RuleEvaluation:
    is_misclassified = find_misclassified(rule, sample.X, sample.class_indices)
    scores = rule.scores(sample.X)
    weight = sample.weight
    masks = [sample.class_indices == index for index in range(len(sample.classes))]
    return RuleEvaluation(
        wrong=is_misclassified,
        scores=scores,
        errors=sum_weights(sample.row_cost[is_misclassified]),
        on_plane=sum_weights(weight[find_boundary_rows(rule, sample, scores)]),
        missed=tuple(sum_weights(weight[mask & is_misclassified]) for mask in masks),
        sizes=tuple(sum_weights(weight[mask]) for mask in masks),
    )


def find_boundary_rows(rule: Rule, sample: Sample, scores: Floats) -> Bools:
    """Return the mask of rows within `BOUNDARY_TOLERANCE` of a boundary of their own class."""
    if not isinstance(rule, PairwiseRule):
        return np.abs(compute_margins(scores, sample.class_indices)) <= BOUNDARY_TOLERANCE
    is_on_boundary = np.zeros(len(scores), bool)
    for pair, pair_rule in zip(rule.pairs, rule.pair_rules, strict=True):
        rows = np.isin(sample.class_indices, pair)
        is_on_boundary[rows] |= np.abs(pair_rule.scores(sample.X[rows])) <= BOUNDARY_TOLERANCE
    return is_on_boundary


def compute_margins(scores: Floats, class_indices: ClassIndices) -> Floats:
    """Return the score of each row's class minus the largest score of another class."""
    if scores.ndim == 1:
        return np.where(class_indices, scores, -scores)
    return _subtract_largest_other(scores, scores, class_indices)


def compute_confusion_matrix(
    scores: Floats, is_misclassified: Bools, class_indices: ClassIndices, weight: Floats
) -> Floats:
    """Return the total weight by actual class (rows) and predicted class (columns).

    A misclassified row counts for the highest-scoring other class, even in a tie with its own.
    """
    actual = class_indices.astype(np.int64)
    predicted = actual.copy()
    if scores.ndim == 1:
        class_count = 2
        predicted[is_misclassified] ^= 1
    else:
        class_count = scores.shape[1]
        other_scores = _exclude_own_class(scores[is_misclassified], actual[is_misclassified])
        predicted[is_misclassified] = other_scores.argmax(axis=1)
    totals = np.bincount(actual * class_count + predicted, weight, class_count**2)
    return totals.astype(np.float64).reshape(class_count, class_count)


def _exclude_own_class(scores: Floats, class_indices: ClassIndices) -> Floats:
    other_scores = scores.copy(order="K")
    other_scores[np.arange(len(scores)), class_indices] = -np.inf
    return other_scores


def _subtract_largest_other(
    own_scores: Floats, other_scores: Floats, class_indices: ClassIndices
) -> Floats:
    largest_other = _exclude_own_class(other_scores, class_indices).max(axis=1)
    return own_scores[np.arange(len(own_scores)), class_indices] - largest_other


def _find_binary_errors(rule: BinaryRule, X: Floats, class_indices: ClassIndices) -> Bools:
    magnitudes = rule.compute_magnitudes(X)
    margins = compute_margins(rule.scores(X), class_indices) - TOLERANCE * magnitudes
    is_misclassified = ~(margins > 0)
    if isinstance(rule, LinearRule):
        is_uncertain = np.abs(margins) < _bound_rounding_error(X, magnitudes)
        for index in is_uncertain.nonzero()[0].tolist():
            score, tolerance = _compute_exact_score(rule.coef, rule.intercept, X[index])
            is_misclassified[index] = (score if class_indices[index] else -score) <= tolerance
    return is_misclassified


def _find_multiclass_errors(
    rule: MulticlassLinearRule | MulticlassQuadraticRule, X: Floats, class_indices: ClassIndices
) -> Bools:
    scores = rule.scores(X)
    magnitudes = rule.compute_magnitudes(X)
    tolerances = TOLERANCE * magnitudes
    margins = _subtract_largest_other(scores - tolerances, scores + tolerances, class_indices)
    is_misclassified = ~(margins > 0)
    if isinstance(rule, MulticlassLinearRule):
        error_bounds = _bound_rounding_error(X, 2 * magnitudes.max(axis=1))
        for index in np.flatnonzero(np.abs(margins) < error_bounds):
            is_misclassified[index] = not _is_exactly_largest(rule, X[index], class_indices[index])
    return is_misclassified


def _find_vote_errors(rule: PairwiseRule, X: Floats, class_indices: ClassIndices) -> Bools:
    """A pair on whose boundary a row lies votes against the row's class, and for any other."""
    min_votes = np.zeros((len(X), len(rule.priority)), order="F")
    max_votes = np.zeros_like(min_votes)
    for pair, pair_rule in zip(rule.pairs, rule.pair_rules, strict=True):
        for side in (0, 1):
            is_not_won = _find_binary_errors(pair_rule, X, np.full(len(X), side, bool))
            min_votes[:, pair[side]] += ~is_not_won
            max_votes[:, pair[1 - side]] += is_not_won
    margins = _subtract_largest_other(
        min_votes + rule.tie_breakers, max_votes + rule.tie_breakers, class_indices
    )
    return margins <= 0


def _bound_rounding_error(X: Floats, magnitudes: Floats) -> Floats:
    return 2 * (X.shape[1] + 3) * UNIT_ROUNDOFF * magnitudes


def _is_exactly_largest(rule: MulticlassLinearRule, row: Floats, class_index: int) -> bool:
    exact_scores = [
        _compute_exact_score(coef, intercept, row)
        for coef, intercept in zip(rule.coef, rule.intercept, strict=True)
    ]
    own_score, own_tolerance = exact_scores.pop(class_index)
    return own_score - own_tolerance > max(score + tolerance for score, tolerance in exact_scores)


def _compute_exact_score(coef: Floats, intercept: float, row: Floats) -> tuple[Fraction, Fraction]:
    """Return the score of `row` and its tolerance, in rational arithmetic."""
    terms = [
        Fraction(coefficient) * Fraction(value)
        for coefficient, value in zip(coef, row, strict=True)
        if coefficient
    ]
    terms.append(Fraction(intercept))
    return sum(terms, Fraction()), Fraction(TOLERANCE) * sum(map(abs, terms))
