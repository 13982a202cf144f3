"""Among the rules that classify the same points correctly, find the one with the largest margin."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.incumbent import is_correct
from cutline.exact.postsolve.active_set_qp import MarginSolution, solve_max_margin
from cutline.exact.presolve.duplicates import MergedRows
from cutline.exact.presolve.whitening import WhitenedData
from cutline.kernels.jit import noalloc_kernel

type MarginSolver = Callable[[Ints], MarginSolution | None]

# A point's side is 1 or -1 if it must score with that sign, or one of these.
_UNCONSTRAINED = 0  # it is misclassified
_EITHER_SIDE = 2  # its two classes cancel, so both sides cost the same

_MAX_SIDE_NODES = 32  # of the branch and bound over the points that may take either side
_MARGIN_RTOL = 1e-8  # margins this close are equal
_BOUNDARY_SCORE = 1e-5  # a point with a smaller |score| is on the decision boundary


def compute_max_margin_rule(
    points: MergedRows,
    data: WhitenedData,
    rules: Floats,
    is_optimal: bool,
    is_past_deadline: Callable[[], bool],
) -> Floats | None:
    """Return the rule of largest margin, in standard deviations, that matches one of `rules`.

    Returns None if rounding or the deadline prevents it.
    """
    signed_rows = points.signed_rows
    width = signed_rows.shape[1]
    scales = np.zeros(width)
    _compute_column_scales(signed_rows, points.sample_weights, scales)
    if unused := find_unused_columns(data):
        scales[list(unused)] = 0
    solve = partial(solve_max_margin, signed_rows, scales=scales, is_past_deadline=is_past_deadline)

    best = best_sides = None
    for rule in rules:
        sides = np.empty(data.point_count, np.int64)
        if _assign_sides(points, rule, sides):
            solution = _branch_on_sides(signed_rows, sides, rule, solve, is_past_deadline)
        else:
            solution = solve(sides)
        if solution is not None and _is_wider(solution, best):
            best = solution
            best_sides = sides

    # A misclassified point on the boundary can be made correct. An optimal rule has none.
    while best is not None and best_sides is not None and not is_optimal:
        scores = signed_rows[: data.point_count] @ best.rule[:width]
        on_boundary = np.flatnonzero(np.abs(scores) < _BOUNDARY_SCORE)
        if len(on_boundary) == 0 or best_sides[on_boundary[0]] != _UNCONSTRAINED:
            break
        best_sides[on_boundary[0]] = signed_rows[on_boundary[0], -1]
        best = _branch_on_sides(signed_rows, best_sides, best.rule, solve, is_past_deadline)
    return None if best is None else best.rule


def find_unused_columns(data: WhitenedData) -> tuple[int, ...]:
    """Return the columns whose coefficient is 0 in the final rule.

    In wide data no column is more dependent than another, so only constant ones are unused.
    """
    width = data.signed_rows.shape[1]
    if len(data.columns) == width:
        return ()
    if len(data.columns) < data.point_count:
        return tuple(sorted(set(range(width)).difference(data.columns.tolist())))
    rows = data.signed_rows[: data.point_count]
    values = rows[:, :-1] * rows[:, -1:]
    return tuple(np.flatnonzero((values == values[0]).all(axis=0)).tolist())


def _branch_on_sides(
    signed_rows: Floats,
    sides: Ints,
    rule: Floats,
    solve: MarginSolver,
    is_past_deadline: Callable[[], bool],
) -> MarginSolution | None:
    """Choose sides for the points that may take either, by depth-first branch and bound.

    If it finds no complete assignment within its limits, they take their sides under `rule`.
    """
    width = signed_rows.shape[1]
    free_points = (sides == _EITHER_SIDE).nonzero()[0]
    free_rows = signed_rows.take(free_points, axis=0)  # such points are stored as positive
    best = None
    stack = [sides]
    for _ in range(_MAX_SIDE_NODES):
        node_sides = stack.pop()
        solution = solve(node_sides)
        if solution is not None and _is_wider(solution, best):
            scores = (free_rows @ solution.rule[:width]).tolist()
            inside_margin = [
                (abs(scores[index]), index)
                for index, side in enumerate(node_sides[free_points].tolist())
                if side == _EITHER_SIDE and abs(scores[index]) <= 1 - _MARGIN_RTOL
            ]
            if inside_margin:
                _, nearest = min(inside_margin)
                preferred_side = -1 if scores[nearest] < -_MARGIN_RTOL else 1
                for side in (-preferred_side, preferred_side):
                    stack.append(node_sides.copy())
                    stack[-1][free_points[nearest]] = side
            else:
                best = solution
        if not stack or is_past_deadline():
            break
    if best is not None:
        return best
    fallback_sides = sides.copy()
    fallback_sides[free_points] = np.where(free_rows @ rule[:width] < 0, -1, 1)
    return solve(fallback_sides)


def _is_wider(solution: MarginSolution, other: MarginSolution | None) -> bool:
    """Compare margins. Equal ones are ordered by their first differing coefficient."""
    if other is None:
        return True
    tolerance = _MARGIN_RTOL * other.squared_norm
    if abs(solution.squared_norm - other.squared_norm) > tolerance:
        return solution.squared_norm < other.squared_norm
    for difference in (solution.standardized_coef - other.standardized_coef).tolist():
        if difference * difference > tolerance:
            return difference > 0
    return False


@noalloc_kernel
def _compute_column_scales(signed_rows: Floats, weights: Floats, scales: Floats) -> None:
    """Set `scales` to one over each feature's weighted standard deviation, or 0 if that is 0."""
    intercept = signed_rows.shape[1] - 1
    for k in range(intercept):
        origin = signed_rows[0, k] * signed_rows[0, intercept]
        total_weight = mean = sum_of_squares = 0.0
        for i in range(len(weights)):
            total_weight += weights[i]
            mean += weights[i] * (signed_rows[i, k] * signed_rows[i, intercept] - origin)
        mean /= total_weight
        for i in range(len(weights)):
            deviation = signed_rows[i, k] * signed_rows[i, intercept] - origin - mean
            sum_of_squares += weights[i] * deviation**2
        scales[k] = math.sqrt(total_weight / sum_of_squares) if sum_of_squares > 0 else 0.0


@noalloc_kernel
def _assign_sides(points: MergedRows, rule: Floats, sides: Ints) -> bool:
    """Set the side on which each point keeps its cost. Return whether any may take either."""
    has_free_point = False
    for i in range(len(sides)):
        sign = int(points.signed_rows[i, -1])
        if points.has_both_classes[i] and points.costs[i] == 0:
            sides[i] = _EITHER_SIDE
            has_free_point = True
        elif is_correct(points.signed_rows, i, rule):
            sides[i] = sign
        else:
            sides[i] = -sign if points.has_both_classes[i] else _UNCONSTRAINED
    return has_free_point
