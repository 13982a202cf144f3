"""The maximum margin between two sets of points, by the dual method of Goldfarb and Idnani.

It finds the shortest b with b @ (x_i - x_j) >= 2 for every positive i and negative j. Each step
adds the most violated pair to the active set, and drops those whose multiplier would turn negative.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.kernels.entry_points import bind_entry_point
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.linalg import (
    add_multiple,
    dot_row,
    dot_vectors,
    orthogonalize_row,
    scale_vector,
    zero_vector,
)
from cutline.kernels.records import Records
from cutline.kernels.simd import pad_count

_RUNNING = 0
_SOLVED = 1
_FAILED = 2

_WORK_QUANTUM = 50_000_000  # operations between two checks of the deadline
_WORK_PER_POINT = 16  # in a step, besides one operation per feature
# The method ends in a few steps per dimension, so more than these mean that it is cycling.
_BASE_STEP_LIMIT = 100
_STEP_LIMIT_PER_DIMENSION = 30
_DEPENDENCE_RTOL = 1e-30  # of the squared norm of a constraint, outside the span of the active ones
_FEASIBILITY_ATOL = 1e-10
_FEASIBILITY_RTOL = 1e-15  # of the terms of the scores

_CONSTRAINT_DTYPE = np.dtype([("multiplier", np.float64), ("decrease_rate", np.float64)])


class MarginSolution(NamedTuple):
    rule: Floats  # coefficients in the original units, the intercept, and padding
    standardized_coef: Floats
    squared_norm: float  # of `standardized_coef`: one over the squared margin


class _Workspace(NamedTuple):
    rule: Floats
    standardized_coef: Floats
    projections: Floats
    basis: Floats  # orthonormal rows that span the active constraints
    triangle: Floats  # column m is active constraint m in that basis
    constraints: Records


def solve_max_margin(
    signed_rows: Floats, sides: Ints, scales: Floats, is_past_deadline: Callable[[], bool]
) -> MarginSolution | None:
    """Separate the points whose side is 1 from those whose side is -1, with the largest margin.

    Distances are measured after multiplying each column by its entry of `scales`. The nearest
    points score 1 and -1. Returns None if the points are not separable, or at the deadline.
    """
    width = len(scales)
    capacity = min(len(sides), width) + 1
    workspace = _Workspace(
        np.zeros(pad_count(width)),
        np.zeros(pad_count(width)),
        np.empty(capacity),
        np.zeros((capacity, pad_count(width))),
        np.zeros((capacity, capacity)),
        np.empty(capacity, _CONSTRAINT_DTYPE),
    )
    active_count = step_count = 0
    while True:
        status, active_count, step_count, squared_norm = _run_bound_steps(
            signed_rows, sides, scales, workspace, active_count, step_count
        )
        if status == _SOLVED:
            return MarginSolution(workspace.rule, workspace.standardized_coef, squared_norm)
        if status == _FAILED or is_past_deadline():
            return None


@noalloc_helper
def _drop_constraint(workspace: _Workspace, index: int, remaining_count: int) -> None:
    """Remove active constraint `index`, and restore the triangle by Givens rotations."""
    basis = workspace.basis
    triangle = workspace.triangle
    for m in range(index, remaining_count):
        workspace.constraints[m].multiplier = workspace.constraints[m + 1].multiplier
        for row in range(m + 2):
            triangle[row, m] = triangle[row, m + 1]
    for m in range(index, remaining_count):
        norm = math.sqrt(triangle[m, m] ** 2 + triangle[m + 1, m] ** 2)
        cos = triangle[m, m] / norm
        sin = triangle[m + 1, m] / norm
        for k in range(m, remaining_count):
            upper, lower = triangle[m, k], triangle[m + 1, k]
            triangle[m, k] = cos * upper + sin * lower
            triangle[m + 1, k] = cos * lower - sin * upper
        for k in range(basis.shape[1]):
            upper, lower = basis[m, k], basis[m + 1, k]
            basis[m, k] = cos * upper + sin * lower
            basis[m + 1, k] = cos * lower - sin * upper


@noalloc_helper
def _add_constraint(
    rows: Floats,
    scales: Floats,
    pair: tuple[int, int],
    violation: float,
    workspace: _Workspace,
    active_count: int,
) -> int:
    """Make the constraint of `pair` active. Return the new active count, or 0 if infeasible."""
    _, coef, projections, basis, triangle, constraints = workspace
    i, j = pair
    intercept = rows.shape[1] - 1
    new_multiplier = 0.0
    while active_count < len(basis):
        normal = basis[active_count]
        for k in range(intercept):
            difference = rows[i, k] * rows[i, intercept] - rows[j, k] * rows[j, intercept]
            normal[k] = difference * scales[k]
        initial_square = dot_row(basis, active_count, normal)
        norm = orthogonalize_row(basis, active_count, projections)
        is_independent = norm * norm > _DEPENDENCE_RTOL * initial_square

        # The full step satisfies the constraint. A multiplier that reaches 0 blocks it.
        step = violation / (norm * norm) if is_independent else np.inf
        blocking = -1
        for m in range(active_count - 1, -1, -1):
            rate = projections[m]
            for later in range(m + 1, active_count):
                rate -= triangle[m, later] * constraints[later].decrease_rate
            rate /= triangle[m, m]
            constraints[m].decrease_rate = rate
            if rate > 0 and constraints[m].multiplier < step * rate:
                step = constraints[m].multiplier / rate
                blocking = m
        if not step < np.inf:
            return 0

        if is_independent:
            add_multiple(coef, step, normal)
            violation -= step * norm * norm
        for m in range(active_count):
            constraints[m].multiplier -= step * constraints[m].decrease_rate
            triangle[m, active_count] = projections[m]
        new_multiplier += step
        if blocking < 0:
            scale_vector(normal, 1 / norm)
            triangle[active_count, active_count] = norm
            constraints[active_count].multiplier = new_multiplier
            return active_count + 1
        active_count -= 1
        _drop_constraint(workspace, blocking, active_count)
    return 0


@noalloc_helper
def _find_closest_pair(rows: Floats, sides: Ints, rule: Floats) -> tuple[int, int, float, float]:
    """Return the lowest-scoring positive point, the highest-scoring negative, and their scores."""
    intercept = rows.shape[1] - 1
    min_positive_score = np.inf
    max_negative_score = -np.inf
    i = j = -1
    for point in range(len(sides)):
        score = dot_row(rows, point, rule) * rows[point, intercept]
        # A branch on the side or on the score alone would be mispredicted for half the points.
        is_lowest = (score < min_positive_score) & (sides[point] == 1)
        is_highest = (score > max_negative_score) & (sides[point] == -1)
        if is_lowest:
            min_positive_score = score
            i = point
        if is_highest:
            max_negative_score = score
            j = point
    return i, j, min_positive_score, max_negative_score


@noalloc_kernel
def _run_steps(
    rows: Floats,
    sides: Ints,
    scales: Floats,
    workspace: _Workspace,
    active_count: int,
    step_count: int,
) -> tuple[int, int, int, float]:
    """Run for one work quantum. Return the status, the two counts and the squared norm."""
    rule = workspace.rule
    coef = workspace.standardized_coef
    intercept = rows.shape[1] - 1
    step_limit = _BASE_STEP_LIMIT + _STEP_LIMIT_PER_DIMENSION * len(workspace.basis)
    status = _RUNNING
    for _ in range(1 + _WORK_QUANTUM // (len(sides) * (intercept + _WORK_PER_POINT))):
        zero_vector(rule)
        for k in range(intercept):
            rule[k] = coef[k] * scales[k]
        i, j, min_positive_score, max_negative_score = _find_closest_pair(rows, sides, rule)
        step_count += 1
        if i < 0 or j < 0 or step_count > step_limit:
            status = _FAILED
            break

        magnitude = 0.0
        for k in range(intercept):
            magnitude += abs(rule[k]) * (abs(rows[i, k]) + abs(rows[j, k]))
        gap = min_positive_score - max_negative_score
        if gap >= 2 - _FEASIBILITY_ATOL - _FEASIBILITY_RTOL * magnitude:
            rule[intercept] = -(min_positive_score + max_negative_score) / 2
            status = _SOLVED
            break
        active_count = _add_constraint(rows, scales, (i, j), 2 - gap, workspace, active_count)
        if active_count == 0:
            status = _FAILED
            break
    return status, active_count, step_count, dot_vectors(coef, coef)


_run_bound_steps = bind_entry_point(_run_steps)
