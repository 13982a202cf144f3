"""Rounding a linear rule for print, without changing which rows it misclassifies."""

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.evaluation import compute_margins, find_misclassified
from cutline.core.rule import (
    LinearRule,
    MulticlassLinearRule,
    PairwiseRule,
    Rule,
    find_predicted_classes,
)
from cutline.core.sample import Sample

MIN_DIGITS = 3
ROUND_TRIP_DIGITS = 17
# The largest change of a score, relative to its magnitude plus the median magnitude. Digits that
# only preserve the training errors could give a visibly different rule on new data.
SCORE_RTOL = 0.002
# A term that stays below this fraction of the median score is a zero with rounding error.
NEGLIGIBLE_TERM_RTOL = 1e-9
# Covers the rounding error of the scores, and the tolerance of `find_misclassified`.
ARITHMETIC_RTOL = 1e-12
MAX_SUBSAMPLE_ROWS = 1000


def round_significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def round_for_print(rule: Rule, sample: Sample) -> Rule:
    """Round the linear functions of `rule`; return any other rule unchanged."""
    if isinstance(rule, LinearRule):
        return _simplify_rule(rule, sample.X, sample.positive)
    if isinstance(rule, MulticlassLinearRule):
        return _round_class_functions(rule, sample)
    if isinstance(rule, PairwiseRule):  # every row keeps its side of every pair's boundary
        rules = [
            _simplify_rule(pair, sample.X, pair.scores(sample.X) > 0) for pair in rule.pair_rules
        ]
        coef = np.array([pair.coef for pair in rules])
        return PairwiseRule(coef, np.array([pair.intercept for pair in rules]), rule.priority)
    return rule


def drop_negligible_terms(rule: LinearRule, X: Floats, positive: Bools) -> LinearRule:
    """Zero terms such as `5e-11 * x`, unless that moves a row onto or across the boundary."""
    subsample = _take_subsample(X)
    threshold = NEGLIGIBLE_TERM_RTOL * np.median(np.abs(rule.scores(subsample)))
    # The subsample selects the candidates, so that few columns are scanned in full.
    is_negligible = (np.abs(rule.coef * subsample).max(axis=0) < threshold) & (rule.coef != 0)
    candidate_terms = rule.coef[is_negligible] * X[:, is_negligible]
    is_negligible[is_negligible] = np.abs(candidate_terms).max(axis=0) < threshold
    if not is_negligible.any():
        return rule
    reduced = LinearRule(np.where(is_negligible, 0.0, rule.coef), rule.intercept)
    is_equivalent = all(
        _has_same_errors(reduced, rule, X, labels) for labels in (positive, ~positive)
    )
    return reduced if is_equivalent else rule


def round_rule(rule: LinearRule, X: Floats, positive: Bools) -> LinearRule:
    """Round to the fewest digits that keep the same errors and put no new row on the boundary."""
    subsample = _take_subsample(X)
    exact_scores = rule.scores(subsample)
    tolerances = SCORE_RTOL * (np.abs(exact_scores) + np.median(np.abs(exact_scores)))
    absolute_scores = np.abs(rule.scores(X))
    magnitudes = rule.compute_magnitudes(X)
    for digits in range(MIN_DIGITS, ROUND_TRIP_DIGITS):
        coef = np.array([round_significant(coefficient, digits) for coefficient in rule.coef])
        rounded = LinearRule(coef, round_significant(rule.intercept, digits))
        if (np.abs(rounded.scores(subsample) - exact_scores) > tolerances).any():
            continue
        # Rounding moves a score by less than 10^(1 - digits) of its magnitude, so only the rows
        # within that distance of the boundary can change sides.
        is_near = absolute_scores <= (10.0 ** (1 - digits) + ARITHMETIC_RTOL) * magnitudes
        if _preserves_classification(rounded, rule, X[is_near], positive[is_near]):
            return rounded
    return rule


def _simplify_rule(rule: LinearRule, X: Floats, positive: Bools) -> LinearRule:
    return round_rule(drop_negligible_terms(rule, X, positive), X, positive)


def _round_class_functions(rule: MulticlassLinearRule, sample: Sample) -> MulticlassLinearRule:
    """Round to the fewest digits that keep the same predictions and errors."""
    scores = rule.scores(sample.X)
    predicted = find_predicted_classes(scores)
    margins = compute_margins(scores, predicted)
    tolerances = SCORE_RTOL * (margins + np.median(margins))
    is_misclassified = find_misclassified(rule, sample.X, sample.class_indices)
    round_array = np.vectorize(round_significant)
    for digits in range(MIN_DIGITS, ROUND_TRIP_DIGITS):
        rounded = MulticlassLinearRule(
            round_array(rule.coef, digits), round_array(rule.intercept, digits)
        )
        rounded_margins = compute_margins(rounded.scores(sample.X), predicted)
        if (np.abs(rounded_margins - margins) > np.minimum(tolerances, margins / 2)).any():
            continue
        is_rounded_error = find_misclassified(rounded, sample.X, sample.class_indices)
        if np.array_equal(is_rounded_error, is_misclassified):
            return rounded
    return rule


def _take_subsample(X: Floats) -> Floats:
    return X[:: len(X) // MAX_SUBSAMPLE_ROWS + 1]


def _has_same_errors(first: LinearRule, second: LinearRule, X: Floats, positive: Bools) -> bool:
    return np.array_equal(
        find_misclassified(first, X, positive), find_misclassified(second, X, positive)
    )


def _preserves_classification(
    rounded: LinearRule, rule: LinearRule, X: Floats, positive: Bools
) -> bool:
    # A misclassified row must not move onto the boundary, where a reader could assign it to
    # either class. Such a row would become an error under the opposite label too.
    is_newly_tied = find_misclassified(rounded, X, ~positive) & ~find_misclassified(
        rule, X, ~positive
    )
    return _has_same_errors(rounded, rule, X, positive) and not is_newly_tied.any()
