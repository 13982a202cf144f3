"""The augmented Lagrangian method for the linear SVM.

It minimizes |w|^2 / 2 + C * sum(cost * max(0, 1 - Z @ parameters)), where w is `parameters`
without the intercept. The augmented Lagrangian is piecewise quadratic, so semismooth Newton steps
minimize it exactly; then the multipliers are updated and the penalty grows. Linear systems are in
the primal variables, so duplicate and tied rows cause no degeneracy.

A row's trial multiplier is multiplier + penalty * (1 - margin). The row is active, and adds
curvature, while that lies strictly between 0 and C.
"""

import math

import numpy as np

from cutline.classical.solvers.linalg import (
    compute_steps_per_call,
    factorize_gram,
    solve_with_factor,
)
from cutline.core.arrays import Floats, Ints
from cutline.kernels.jit import jit_helper, kernel

PENALTY_GROWTH = 5.0  # faster growth costs more Newton steps per update
MAX_STEPS = 3000  # a safeguard against cycling from rounding error
INNER_TOLERANCE_FACTOR = 0.1  # the Newton steps must be more accurate than the outer iteration
MAX_LINE_SEARCH_STEPS = 100
# The line search accepts a slope between these fractions of the initial rate of decrease.
MIN_SLOPE_FRACTION = -0.01
MAX_SLOPE_FRACTION = 1e-9
BRACKET_GROWTH = 4
# A row outside a working set may cross the margin by this multiple of the tolerance.
VIOLATION_FACTOR = 10
# Shrinking keeps this multiple of the rows with a positive trial multiplier, as others may follow.
SHRINKING_RESERVE_FACTOR = 2
MAX_SHRUNK_FRACTION = 0.3  # copying more of the rows saves no time
STEPS_BEFORE_SHRINKING = 2  # after these, the rows near the margin change little
STEPS_PER_CHECK = 5  # Newton steps on the working set between passes over all rows


def minimize_hinge_loss(
    Z: Floats,
    cost: Floats,
    C: float,
    parameters: Floats,
    band_width: float,
    tolerance: float,
    max_steps: int = MAX_STEPS,
) -> bool:
    """Update `parameters` in place. Return whether the margins converged within `tolerance`.

    `band_width` is the initial range of margins, about 1, in which rows are active.
    """
    multipliers, penalty = _initialize_duals(len(Z), C, band_width)
    steps_per_call = min(compute_steps_per_call(Z), max_steps)
    for _ in range(0, max_steps, steps_per_call):
        has_converged, penalty = _run_steps(
            Z, cost, C, parameters, multipliers, penalty, steps_per_call, tolerance
        )
        if has_converged:
            return True
    return False


def minimize_with_shrinking(
    Z: Floats, cost: Floats, C: float, parameters: Floats, band_width: float, tolerance: float
) -> bool:
    """Act as `minimize_hinge_loss`, but skip the rows far beyond the margin if those are most.

    The working set only grows, and the result is accepted only if no other row has loss.
    """
    multipliers, penalty = _initialize_duals(len(Z), C, band_width)
    has_converged, penalty = _run_steps(
        Z, cost, C, parameters, multipliers, penalty, STEPS_BEFORE_SHRINKING, tolerance
    )
    is_working = np.zeros(len(Z), bool)
    steps_per_call = min(compute_steps_per_call(Z), STEPS_PER_CHECK)
    for _ in range(0, MAX_STEPS, steps_per_call):
        slacks = 1 - Z @ parameters
        if has_converged and not (slacks[~is_working] > VIOLATION_FACTOR * tolerance).any():
            return True
        trial_multipliers = multipliers + penalty * slacks
        size = SHRINKING_RESERVE_FACTOR * max(np.count_nonzero(trial_multipliers > 0), Z.shape[1])
        if size > MAX_SHRUNK_FRACTION * len(Z):
            rows: slice | Ints = slice(None)
        else:
            is_working[np.argpartition(trial_multipliers, -size)[-size:]] = True
            multipliers[~is_working] = 0
            rows = is_working.nonzero()[0]
        working_multipliers = multipliers[rows]
        has_converged, penalty = _run_steps(
            Z[rows],
            cost[rows],
            C,
            parameters,
            working_multipliers,
            penalty,
            steps_per_call,
            tolerance,
        )
        if has_converged and len(working_multipliers) == len(Z):
            return True
        multipliers[rows] = working_multipliers
    return False


def _initialize_duals(row_count: int, C: float, band_width: float) -> tuple[Floats, float]:
    """Return the initial multipliers and penalty."""
    if math.isinf(C):
        return np.zeros(row_count), 1 / band_width
    return np.full(row_count, C / 2), C / band_width


@kernel
def _run_steps(
    Z: Floats,
    cost: Floats,
    C: float,
    parameters: Floats,
    multipliers: Floats,
    penalty: float,
    max_steps: int,
    tolerance: float,
) -> tuple[bool, float]:
    """Update `parameters` and `multipliers`. Return whether they converged, and the penalty."""
    margins = np.dot(Z, parameters)
    trial_multipliers = np.empty(len(Z))
    for _ in range(max_steps):
        for i in range(len(Z)):
            trial_multipliers[i] = multipliers[i] + penalty * (1 - margins[i])
        step, decrement, has_active_row = _compute_newton_step(
            Z, cost, C, parameters, trial_multipliers, penalty
        )
        margin_slopes = np.dot(Z, step)
        step_size, is_exact = _search_step_size(
            cost, C, trial_multipliers, margin_slopes, penalty, step, decrement
        )
        for k in range(len(parameters)):
            parameters[k] += step_size * step[k]
        margin_change = _update_margins(margins, margin_slopes, step_size)
        if margin_change < INNER_TOLERANCE_FACTOR * tolerance or (is_exact and has_active_row):
            if _update_multipliers(multipliers, margins, penalty, C) < tolerance * penalty:
                return True, penalty
            penalty *= PENALTY_GROWTH
            margins = np.dot(Z, parameters)  # discards accumulated rounding error
    return False, penalty


@jit_helper
def _compute_newton_step(
    Z: Floats, cost: Floats, C: float, parameters: Floats, trial_multipliers: Floats, penalty: float
) -> tuple[Floats, float, bool]:
    """Return the step, its initial rate of decrease, and whether any row is active."""
    row_count, column_count = Z.shape
    dual_weights = np.empty(row_count)
    curvatures = np.zeros(row_count)
    has_active_row = False
    for i in range(row_count):
        dual_weights[i] = cost[i] * _clip_multiplier(trial_multipliers[i], C)
        if 0 < trial_multipliers[i] < C:
            curvatures[i] = cost[i] * penalty
            has_active_row = True
    negative_gradient = np.dot(dual_weights, Z)
    regularizer = np.zeros((column_count, column_count))
    for k in range(1, column_count):
        negative_gradient[k] -= parameters[k]
        regularizer[k, k] = 1.0
    if not has_active_row:  # the intercept would have no curvature
        regularizer[0, 0] = math.sqrt(penalty * cost[0])
    step = solve_with_factor(factorize_gram(Z, curvatures, regularizer), negative_gradient)
    return step, np.dot(negative_gradient, step), has_active_row


@jit_helper
def _search_step_size(
    cost: Floats,
    C: float,
    trial_multipliers: Floats,
    margin_slopes: Floats,
    penalty: float,
    step: Floats,
    decrement: float,
) -> tuple[float, bool]:
    """Return the step size, and whether it is the full step with an unchanged active set.

    The slope along `step` increases piecewise linearly from -`decrement`. A safeguarded Newton
    iteration finds its zero.
    """
    squared_norm = np.dot(step[1:], step[1:])
    step_size = 1.0
    low = 0.0
    high = np.inf
    for iteration in range(MAX_LINE_SEARCH_STEPS):
        slope = step_size * squared_norm - decrement
        curvature = squared_norm
        crossing_count = 0
        for i in range(len(cost)):
            rate = margin_slopes[i]
            old = trial_multipliers[i]
            new = old - step_size * penalty * rate
            slope += cost[i] * rate * (_clip_multiplier(old, C) - _clip_multiplier(new, C))
            curvature += cost[i] * penalty * rate * rate if (new > 0) & (new < C) else 0.0
            crossing_count += ((old > 0) != (new > 0)) | ((old < C) != (new < C))
        is_exact = iteration == 0 and crossing_count == 0
        is_near_zero = MIN_SLOPE_FRACTION * decrement <= slope <= MAX_SLOPE_FRACTION * decrement
        if not decrement > 0 or is_near_zero or (is_exact and slope > -decrement / 2):
            return step_size, is_exact
        if slope < 0:
            low = step_size
        else:
            high = step_size
        step_size -= slope / curvature
        if not low < step_size < high:
            step_size = BRACKET_GROWTH * low if high == np.inf else (low + high) / 2
    return low, False


@jit_helper
def _update_margins(margins: Floats, margin_slopes: Floats, step_size: float) -> float:
    """Return the largest relative change."""
    max_change = 0.0
    for i in range(len(margins)):
        change = step_size * margin_slopes[i]
        margins[i] += change
        max_change = max(max_change, abs(change) / (1 + abs(margins[i])))
    return max_change


@jit_helper
def _update_multipliers(multipliers: Floats, margins: Floats, penalty: float, C: float) -> float:
    """Return the largest change."""
    max_change = 0.0
    for i in range(len(margins)):
        updated = _clip_multiplier(multipliers[i] + penalty * (1 - margins[i]), C)
        max_change = max(max_change, abs(updated - multipliers[i]))
        multipliers[i] = updated
    return max_change


@jit_helper
def _clip_multiplier(multiplier: float, C: float) -> float:
    return min(max(multiplier, 0.0), C)
