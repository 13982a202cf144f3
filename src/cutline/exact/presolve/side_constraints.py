"""Build the problem for a floor and for sign constraints.

A floor becomes a `CostCap`. Opposite labels at one point then stay two points, because their errors
count against different limits.

A sign becomes a hard row (sign * e_k, 0), a point at infinity, after all other points. It demands a
strict sign, which loses nothing: a small change to a rule leaves its correct rows correct. A column
with such a row depends on no other, so the whitening keeps it.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.errors import FitError
from cutline.core.formulation import Floor, Formulation
from cutline.core.sample import Sample
from cutline.core.statistics.fisher import compute_fisher_rule
from cutline.exact.cost_cap import MULTIPLIER_RESOLUTION, CostCap
from cutline.exact.heuristics.repair import compute_error_curves, repair_rule
from cutline.exact.presolve.cost_scaling import MAX_TOTAL_COST, CostScale, scale_costs
from cutline.exact.presolve.duplicates import MergedRows, merge_rows
from cutline.exact.problem import Problem, build_problem
from cutline.kernels.simd import LANES

_MAX_MULTIPLIER_TERM = 4  # the smaller term of the multiplier, as a fraction
_MAX_COST_GROWTH = 8  # a class's multiplied cost is at most this times the total of both
_MAX_SMALL_TOTAL_COST = 2**36  # far enough below the limit for any multiplier and sign rows
_SLOPE_WINDOW = 0.5  # the slope of the ROC curve is taken within this fraction of the cap


class ConstrainedProblem(NamedTuple):
    problem: Problem
    scale: CostScale
    start: Floats  # a rule that meets the constraints, if its direction allows
    class_multipliers: tuple[int, int]  # of the negative and the positive costs


def scale_constrained_costs(sample: Sample, formulation: Formulation) -> CostScale:
    """Scale the costs, leaving room for the multipliers of a floor and for the sign rows."""
    headroom = 1 if formulation.floor is None else 2 * _MAX_COST_GROWTH
    if formulation.signs is not None:
        headroom *= 2 + int(np.count_nonzero(formulation.signs))
    return scale_costs(sample, headroom=headroom)


def build_constrained_problem(
    sample: Sample, formulation: Formulation, scale: CostScale
) -> ConstrainedProblem:
    """Presolve `sample`, which has the costs of the objective. Ignores `max_features`."""
    direction = _estimate_direction(sample, formulation)
    multipliers = (1, 1)
    if formulation.floor is None:
        problem = build_problem(sample, scale.row_costs)
    else:
        problem, multipliers = _build_capped_problem(sample, formulation.floor, scale, direction)
        scale = scale._replace(multiplier=multipliers[1 - formulation.floor.class_index])
    if formulation.signs is not None:
        problem = _append_sign_rows(problem, formulation.signs)
    start = repair_rule(problem.points.signed_rows, problem.points.costs, problem.cap, direction)
    return ConstrainedProblem(problem, scale, start, multipliers)


def _estimate_direction(sample: Sample, formulation: Formulation) -> Floats:
    """Return Fisher's coefficients, refitted without the features that get the wrong sign."""
    signs = np.array(formulation.signs or [0] * len(sample.features))
    columns = np.arange(len(signs))
    while len(columns):
        coef = np.zeros(len(signs))
        try:
            coef[columns] = compute_fisher_rule(sample.take_columns(columns.tolist())).coef
        except FitError:
            break
        if formulation.has_valid_signs(coef):
            return coef
        columns = columns[(coef * signs >= 0)[columns]]
    return np.zeros(len(signs))


def _build_capped_problem(
    sample: Sample, floor: Floor, scale: CostScale, direction: Floats
) -> tuple[Problem, tuple[int, int]]:
    is_capped = floor.find_capped_rows(sample)
    capped, _ = merge_rows(sample.take_rows(is_capped), scale.row_costs[is_capped])
    other, _ = merge_rows(sample.take_rows(~is_capped), scale.row_costs[~is_capped])
    capped = capped._replace(row_indices=np.flatnonzero(is_capped)[capped.row_indices])
    other = other._replace(row_indices=np.flatnonzero(~is_capped)[other.row_indices])
    limit = floor.compute_cost_cap(sample, scale.unit)
    limit -= limit % _compute_divisor(capped.costs)

    ratio = _estimate_multiplier(capped, other, limit, direction)
    resolution = MULTIPLIER_RESOLUTION if scale.row_costs.sum() < _MAX_SMALL_TOTAL_COST else 1
    capped_multiplier = resolution * ratio.numerator
    other_multiplier = resolution * ratio.denominator
    capped = capped._replace(costs=capped.costs * capped_multiplier)
    other = other._replace(costs=other.costs * other_multiplier)
    label = 1.0 if floor.class_index else -1.0
    cap = CostCap(label, limit * capped_multiplier, _compute_divisor(other.costs))
    problem = Problem(_concatenate_points(capped, other), -cap.limit, MAX_TOTAL_COST, cap)
    if floor.class_index:
        return problem, (other_multiplier, capped_multiplier)
    return problem, (capped_multiplier, other_multiplier)


def _estimate_multiplier(
    capped: MergedRows, other: MergedRows, limit: int, direction: Floats
) -> Fraction:
    """Return about the cost that the other class saves per unit of the cap, along `direction`.

    Any value gives valid bounds. This one, the slope of the ROC curve, gives the tightest.
    """
    capped_total = max(int(capped.costs.sum()), 1)
    other_total = max(int(other.costs.sum()), 1)
    margins = np.concatenate(
        (capped.signed_rows[:-LANES, :-1] @ direction, -other.signed_rows[:-LANES, :-1] @ direction)
    )
    order = margins.argsort()
    labels = np.where(order < len(capped.costs), 1.0, -1.0)
    costs = np.concatenate((capped.costs, other.costs))[order]
    capped_curve, other_curve = compute_error_curves(labels, costs)
    window = max(_SLOPE_WINDOW * limit, capped_total / len(capped.costs))
    low = max(limit - window, 0)
    high = limit + window
    ends = np.maximum(capped_curve.searchsorted((low, high), "right") - 1, 0)
    slope = float(other_curve[ends[0]] - other_curve[ends[1]]) / (high - low) or 1.0

    max_term = _MAX_COST_GROWTH * (capped_total + other_total) // _MAX_MULTIPLIER_TERM
    if slope >= 1:
        slope = min(slope, max_term // capped_total)
        return Fraction(slope).limit_denominator(_MAX_MULTIPLIER_TERM)
    inverse = min(1 / slope, max_term // other_total)
    return 1 / Fraction(inverse).limit_denominator(_MAX_MULTIPLIER_TERM)


def _append_sign_rows(problem: Problem, signs: tuple[int, ...]) -> Problem:
    """Add a hard row for each sign, unless its column is constant and so has no effect."""
    points = problem.points
    rows = points.signed_rows[np.flatnonzero(points.costs)]
    lengths = np.zeros(len(signs))
    for column in np.flatnonzero(signs):
        lengths[column] = _estimate_spread(rows[:, column] * rows[:, -1])
    columns = np.flatnonzero(lengths)
    count = len(columns)
    signed_rows = np.zeros((count + LANES, problem.width))
    signed_rows[np.arange(count), columns] = (lengths * signs)[columns]
    step = problem.cap.step
    hard_cost = (max(int(points.costs.sum()), problem.cap.limit) // step + 1) * step
    sign_rows = MergedRows(
        signed_rows,
        costs=np.full(count, hard_cost),
        sample_weights=np.zeros(count),
        has_both_classes=np.zeros(count, np.bool_),
        row_indices=-1 - columns,
    )
    return problem._replace(points=_concatenate_points(points, sign_rows))


def _estimate_spread(values: Floats) -> float:
    """Return a power of two near the interquartile range of the distinct values; 0 for one."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return 0.0
    quarter = len(distinct) // 4
    return float(np.exp2(np.floor(np.log2(distinct[-1 - quarter] - distinct[quarter]))))


def _compute_divisor(costs: Ints) -> int:
    return max(int(np.gcd.reduce(costs)), 1)


def _concatenate_points(first: MergedRows, second: MergedRows) -> MergedRows:
    unpadded = first._replace(signed_rows=first.signed_rows[:-LANES])
    return MergedRows._make(map(np.concatenate, zip(unpadded, second, strict=True)))
