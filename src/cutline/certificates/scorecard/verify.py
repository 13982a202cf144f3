"""Check a scorecard certificate against a table."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from cutline.certificates.checker.steps import CertificateError
from cutline.certificates.checker.table import build_sorted_rows, compute_fingerprint, split_fields
from cutline.certificates.scorecard.claim import ScorecardClaim, read_scorecard_claim
from cutline.certificates.scorecard.enumeration import Enumeration
from cutline.core.arrays import Bools, Floats
from cutline.core.formulation import ERRORS, YOUDEN, Floor, Formulation
from cutline.core.sample import Sample
from cutline.core.scorecard import Condition, ScorecardRule
from cutline.runtime.files import PathName

BOUND_RTOL = Fraction(2, 10**12)  # covers the rounding of a bound that is not a whole number
FLOOR_TOLERANCE = Fraction(1, 2**40)  # a rate this far below its floor meets it
_COST_BITS = 50  # of the total cost, times the multiplier or its inverse
_MISSING = math.inf  # replaces NaN, whose bits vary


@dataclass(frozen=True, slots=True, eq=False)
class VerifiedScorecard:
    """The claim of a scorecard certificate that passed verification.

    Attributes
    ----------
    rule : ScorecardRule
    classes : tuple
        The two labels. A total of at least the threshold predicts the second.
    errors : int or float
        The exact training errors of `rule`, or their cost.
    objective_value : int or float
        What was minimized. By default it equals `errors`.
    lower_bound : int or float
        No card that `claim` allows has a lower `objective_value`.
    optimal : bool
        Whether `lower_bound` reaches `objective_value`.
    steps : int
        The number of sets of conditions that were checked.
    claim : ScorecardClaim
        Has the `candidates`, `max_conditions`, `max_points`, `signs`, `forced`, `objective` and
        `floor` for which the bound holds.
    """

    rule: ScorecardRule
    classes: tuple[Any, ...]
    errors: float
    objective_value: float
    lower_bound: float
    optimal: bool
    steps: int
    claim: ScorecardClaim

    @property
    def formulation(self) -> Formulation:
        claim = self.claim
        floor = None if claim.objective in (ERRORS, YOUDEN) else Floor(claim.objective, claim.floor)
        signs = tuple(claim.signs) if any(claim.signs) else None
        return Formulation(ERRORS if floor else claim.objective, floor, signs, claim.max_conditions)


class _Objective(NamedTuple):
    """The objective is the cost of the counted errors, divided by `divisor`."""

    costs: Floats
    divisor: Fraction
    is_capped: Bools  # the rows whose errors are limited by `cap`, and are not counted
    cap: Fraction | None


def build_table_rows(sample: Sample, swap_classes: bool = False) -> Floats:
    """Return the sorted rows that the fingerprint covers, with infinity for a missing value."""
    X = np.where(np.isnan(sample.X), _MISSING, sample.X)
    return build_sorted_rows(replace(sample, X=X), swap_classes)


def verify_scorecard(
    path: PathName, sample: Sample, progress: Callable[[int], None] | None = None
) -> VerifiedScorecard:
    """Raise `CertificateError` unless the claim holds. `progress` gets the sets checked so far."""
    claim = read_scorecard_claim(path)
    has_swapped_classes = claim.classes == [str(label) for label in sample.classes[::-1]]
    rows = build_table_rows(sample, has_swapped_classes) if sample.is_binary else np.empty((0, 0))
    has_claimed_shape = rows.shape == (claim.rows, len(claim.features) + 2)
    if not has_claimed_shape or claim.table != compute_fingerprint(rows):
        raise CertificateError(
            "The table differs: a cell, label, weight or cost is not as it was for the certificate."
        )
    X, y, costs = split_fields(rows)
    objective = _build_objective(claim, y > 0, costs)
    _check_rule(claim)
    totals = np.zeros(len(X), np.int64)
    for item in claim.rule.items:
        totals += item.points * _evaluate_condition(item, X)
    is_misclassified = (totals >= claim.rule.threshold) != (y > 0)
    _check_objective_value(claim, objective, is_misclassified)
    set_count = _check_bound(_build_enumeration(claim, objective, X, y > 0), claim, progress)
    errors = math.fsum(costs[is_misclassified].tolist())
    return VerifiedScorecard(
        rule=claim.rule,
        classes=sample.classes[::-1] if has_swapped_classes else sample.classes,
        errors=int(errors) if errors.is_integer() else errors,
        objective_value=claim.objective_value,
        lower_bound=claim.lower_bound,
        optimal=claim.lower_bound == claim.objective_value,
        steps=set_count,
        claim=claim,
    )


def _evaluate_condition(condition: Condition, X: Floats) -> Bools:
    values = X[:, condition.feature]
    if condition.value is None:
        return values == _MISSING
    compare = {">": np.greater, "<=": np.less_equal, "==": np.equal}[condition.operator]
    return compare(values, condition.value) & (values != _MISSING)


def _get_sign(claim: ScorecardClaim, condition: Condition) -> int:
    """Return the sign that `claim.signs` requires of the condition's points, or 0."""
    if condition.value is None:
        return 0
    is_decreasing = condition.operator == "<=" or (condition.operator, condition.value) == ("==", 0)
    return claim.signs[condition.feature] * (-1 if is_decreasing else 1)


def _check_rule(claim: ScorecardClaim) -> None:
    """Require the card to be one that the claim allows. It may use a candidate's opposite."""
    items = claim.rule.items
    # A comparison and its opposite have the same key.
    keys = {_make_split_key(candidate) for candidate in claim.candidates}
    conditions = {(item.feature, item.operator, item.value) for item in items}
    features = {item.feature for item in items}
    requirements = {
        "has too many conditions": len(items) <= claim.max_conditions,
        "repeats a condition": len(conditions) == len(items),
        "has a condition that is not a candidate": keys.issuperset(map(_make_split_key, items)),
        "has points out of range": all(0 < abs(item.points) <= claim.max_points for item in items),
        "violates a sign": all(item.points * _get_sign(claim, item) >= 0 for item in items),
        "omits a forced predictor": all(features.intersection(group) for group in claim.forced),
    }
    for failure, is_met in requirements.items():
        if not is_met:
            raise CertificateError(f"The claim fails: the card {failure}.")


def _make_split_key(condition: Condition) -> tuple[int, str, float | None]:
    if condition.operator == "==" and condition.value in (0, 1):
        return condition.feature, "==", 1
    operator = ">" if condition.operator == "<=" else condition.operator
    return condition.feature, operator, condition.value


def _build_objective(claim: ScorecardClaim, is_positive: Bools, costs: Floats) -> _Objective:
    no_rows = np.zeros_like(is_positive)
    if claim.objective == "errors":
        return _Objective(costs, Fraction(1), no_rows, None)
    if claim.objective == "youden":
        positive_total = math.fsum(costs[is_positive].tolist())
        negative_total = math.fsum(costs[~is_positive].tolist())
        balanced_costs = costs * np.where(is_positive, negative_total, positive_total)
        divisor = Fraction(positive_total) * Fraction(negative_total)
        return _Objective(balanced_costs, divisor, no_rows, None)
    is_capped = is_positive if claim.objective == "min_sensitivity" else ~is_positive
    missed_fraction = 0 if claim.floor == 1 else 1 - Fraction(claim.floor) + FLOOR_TOLERANCE
    cap = missed_fraction * Fraction(math.fsum(costs[is_capped].tolist()))
    return _Objective(costs, Fraction(1), is_capped, cap)


def _check_objective_value(
    claim: ScorecardClaim, objective: _Objective, is_misclassified: Bools
) -> None:
    missed_cost = math.fsum(objective.costs[is_misclassified & objective.is_capped].tolist())
    if objective.cap is not None and missed_cost > objective.cap:
        raise CertificateError(f"The recount fails: the card does not meet {claim.objective}.")
    cost = math.fsum(objective.costs[is_misclassified & ~objective.is_capped].tolist())
    value = float(Fraction(cost) / objective.divisor)
    if not math.isclose(value, claim.objective_value, rel_tol=BOUND_RTOL):
        raise CertificateError(
            f"The recount fails: the card's objective is {value:.12g}, "
            f"not {claim.objective_value:.12g}."
        )
    if not 0 <= claim.lower_bound <= claim.objective_value:
        raise CertificateError("The claim fails: its bound is negative, or above the objective.")


def _build_enumeration(
    claim: ScorecardClaim, objective: _Objective, X: Floats, is_positive: Bools
) -> Enumeration:
    """Round the costs down to integers, and merge the rows that meet the same candidates."""
    exponent = 0 if objective.cap is None else claim.multiplier_exponent
    unit = 2.0 ** (math.frexp(objective.costs.sum())[1] - _COST_BITS + abs(exponent))
    costs = np.floor(objective.costs / unit)
    rounded_row_count = np.count_nonzero(costs * unit != objective.costs)
    bound = Fraction(claim.lower_bound) * objective.divisor * (1 - BOUND_RTOL)
    signs = np.array([_get_sign(claim, candidate) for candidate in claim.candidates], np.int64)
    if claim.objective == "min_specificity":  # the mirror image of a floor on the sensitivity
        is_positive = ~is_positive
        signs = -signs
    is_met = np.zeros((len(X), len(claim.candidates) + 1), np.bool_)  # never empty
    for index, candidate in enumerate(claim.candidates):
        is_met[:, index] = _evaluate_condition(candidate, X)
    _, first_rows, patterns = np.unique(
        np.packbits(is_met, axis=1), return_index=True, return_inverse=True, axis=0
    )
    features = [candidate.feature for candidate in claim.candidates]
    forced = [np.isin(features, group) for group in claim.forced]
    return Enumeration(
        is_met=is_met[first_rows, :-1],
        costs=np.array(
            [np.bincount(patterns, costs * rows) for rows in (~is_positive, is_positive)]
        ),
        signs=signs,
        forced=np.array(forced, np.bool_).reshape(len(forced), len(features)),
        max_points=claim.max_points,
        target=math.ceil(bound / Fraction(unit)) - int(rounded_row_count),
        max_missed_cost=None if objective.cap is None else objective.cap // Fraction(unit),
        multiplier=2.0**exponent,
    )


def _check_bound(
    enumeration: Enumeration, claim: ScorecardClaim, progress: Callable[[int], None] | None
) -> int:
    """Return the number of sets checked."""
    set_count = 0

    def report_sets(count: int) -> None:
        nonlocal set_count
        set_count += count
        if progress is not None:
            progress(set_count)

    if enumeration.is_proven_by_cells():
        return 0
    for size in range(claim.max_conditions + 1):
        if enumeration.has_cheaper_card(size, report_sets):
            raise CertificateError(
                f"The bound fails: a card with {size} of the candidates has an objective below "
                f"{claim.lower_bound:.12g}."
            )
    return set_count
