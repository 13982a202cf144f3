"""The kernel of Newton's method for the logistic likelihood.

If a maximum exists, the steps tend to 0. Under separation they tend to a direction that increases
some margins by at least 1 per step and decreases none.
"""

import math
from typing import NamedTuple

import numpy as np

from cutline.classical.solvers.linalg import (
    CACHE_BLOCK_ROWS,
    factorize_gram,
    invert_factor,
    solve_with_whitener,
)
from cutline.core.arrays import Floats
from cutline.kernels.jit import jit_helper, kernel

# Values of `NewtonResult.status`.
CONVERGED, SEPARATED, DIVERGING, STEP_LIMIT = range(4)

SEPARATING_MARGIN = 3.0  # a separating rule gives every row these log odds (95%) or more
MAX_MARGIN = 600.0  # beyond this, exp would soon overflow, and the residual is taken as 0
SATURATED_MARGIN = 10.0  # a row beyond this has almost no influence on the gradient
STATIONARY_TOLERANCE = 1e-6  # a margin that changes by less in a step is stationary
# A step that changes no margin by more than this cannot decrease the likelihood.
SAFE_MARGIN_CHANGE = 1.0
# Below this margin change, convergence is quadratic and the remaining error can be estimated.
LOCAL_MARGIN_CHANGE = 0.1
DIVERGING_MARGIN_CHANGE = 0.5  # half of the limiting change under separation
# The Hessian is reused until margins have changed by this much per column, within these bounds,
# because its cost relative to a gradient grows with the columns.
HESSIAN_REUSE_PER_COLUMN = 0.005
MIN_HESSIAN_REUSE = 0.1
MAX_HESSIAN_REUSE = 0.9
# The observed contraction of the steps is doubled for safety, and is credited with at most this
# improvement over its theoretical bound.
CONTRACTION_SAFETY_FACTOR = 2
MAX_CONTRACTION_GAIN = 20
# exp(x) is computed as exp(x / 2^EXP_SQUARINGS), by a Taylor series, and then squared repeatedly.
EXP_SQUARINGS = 10
EXP_TAYLOR_TERMS = 12


class NewtonResult(NamedTuple):
    status: int
    step_count: int
    margins: Floats
    previous_margins: Floats  # before the last step
    step: Floats  # the last Newton step
    whitener: Floats  # of the last Hessian


class _MarginChanges(NamedTuple):
    min_margin: float
    max_change: float  # among the rows that still have a residual
    is_diverging: bool  # every margin is stationary, or is saturated and increasing
    # A misclassified row became saturated. Its curvature is near 0, so the step was far too long.
    has_jump: bool


@kernel
def run_newton_steps(
    Z: Floats,
    weight: Floats,
    parameters: Floats,
    whitener: Floats,
    max_steps: int,
    tolerance: float,
) -> NewtonResult:
    """Update `parameters` in place until the error of every margin is below `tolerance`.

    `whitener` is that of an approximate Hessian for the first step, or has no rows.
    """
    row_count, column_count = Z.shape
    margins = np.empty(row_count)
    previous_margins = np.empty(row_count)
    curvatures = np.empty(row_count)
    gradient = _compute_gradient(Z, weight, parameters, margins, curvatures)
    max_drift = HESSIAN_REUSE_PER_COLUMN * column_count
    max_drift = min(max(max_drift, MIN_HESSIAN_REUSE), MAX_HESSIAN_REUSE)
    drift = max_drift if len(whitener) else np.inf  # margin change since the last Hessian
    step = np.zeros(column_count)
    status = STEP_LIMIT
    step_count = 0
    while status == STEP_LIMIT and step_count < max_steps:
        step_count += 1
        if drift > max_drift:
            whitener = invert_factor(factorize_gram(Z, curvatures, np.empty((0, column_count))))
            drift = 0.0
        step = solve_with_whitener(whitener, gradient)
        decrement = np.dot(gradient, step)
        margins, previous_margins = previous_margins, margins
        is_full_step, gradient, changes = _backtrack_step(
            Z, weight, parameters, step, previous_margins, margins, curvatures
        )
        drift += changes.max_change
        if changes.min_margin >= SEPARATING_MARGIN:
            status = SEPARATED
        elif is_full_step and changes.max_change < LOCAL_MARGIN_CHANGE:
            final_step = solve_with_whitener(whitener, gradient)  # needs no pass over the rows
            contraction = _estimate_contraction(decrement, np.dot(gradient, final_step), drift)
            if changes.max_change * contraction**2 < tolerance:
                _add_in_place(parameters, final_step)
                status = CONVERGED
        elif is_full_step and changes.is_diverging:
            status = DIVERGING
    return NewtonResult(status, step_count, margins, previous_margins, step, whitener)


@jit_helper
def _backtrack_step(
    Z: Floats,
    weight: Floats,
    parameters: Floats,
    step: Floats,
    previous_margins: Floats,
    margins: Floats,
    curvatures: Floats,
) -> tuple[bool, Floats, _MarginChanges]:
    """Add `step` to `parameters`, halved until the likelihood has increased.

    Returns whether the full step was taken, the new gradient, and the changes of the margins.
    """
    origin = parameters.copy()
    step_size = 1.0
    while True:
        for k in range(len(parameters)):
            parameters[k] = origin[k] + step_size * step[k]
        gradient = _compute_gradient(Z, weight, parameters, margins, curvatures)
        changes = _summarize_changes(margins, previous_margins)
        has_overshot = changes.max_change > SAFE_MARGIN_CHANGE and np.dot(gradient, step) < 0
        if step_size == 0 or not (has_overshot or changes.has_jump):
            return step_size == 1, gradient, changes
        step_size /= 2


@jit_helper
def _estimate_contraction(decrement: float, next_decrement: float, drift: float) -> float:
    """Estimate the ratio of successive steps, which is at most the Hessian's `drift`."""
    observed = math.sqrt(abs(next_decrement) / decrement) if decrement != 0 else 0.0
    return min(drift, max(CONTRACTION_SAFETY_FACTOR * observed, drift / MAX_CONTRACTION_GAIN))


@jit_helper
def _summarize_changes(margins: Floats, previous_margins: Floats) -> _MarginChanges:
    min_margin = np.inf
    max_change = 0.0
    is_monotone = True
    has_jump = False
    for i in range(len(margins)):
        margin = margins[i]
        previous = previous_margins[i]
        change = margin - previous
        min_margin = min(min_margin, margin)
        is_stationary_or_saturated = (change <= STATIONARY_TOLERANCE) | (margin > SATURATED_MARGIN)
        is_monotone &= (change >= -STATIONARY_TOLERANCE) & is_stationary_or_saturated
        has_jump |= (previous < -SAFE_MARGIN_CHANGE) & (margin > SATURATED_MARGIN - previous)
        if min(margin, previous) < MAX_MARGIN:
            max_change = max(max_change, abs(change))
    # If every margin is safely positive, the separation is complete and the steps continue.
    is_diverging = (
        is_monotone and max_change > DIVERGING_MARGIN_CHANGE and min_margin <= SAFE_MARGIN_CHANGE
    )
    return _MarginChanges(min_margin, max_change, is_diverging, has_jump)


@jit_helper
def _compute_gradient(
    Z: Floats, weight: Floats, parameters: Floats, margins: Floats, curvatures: Floats
) -> Floats:
    """Return the gradient, and fill `margins` and `curvatures`, in one pass over `Z`."""
    gradient = np.zeros(len(parameters))
    residuals = np.empty(min(len(Z), CACHE_BLOCK_ROWS))
    for start in range(0, len(Z), CACHE_BLOCK_ROWS):
        rows = slice(start, start + CACHE_BLOCK_ROWS)
        block = Z[rows]
        np.dot(block, parameters, margins[rows])
        _compute_derivatives(margins[rows], weight[rows], residuals, curvatures[rows])
        _add_in_place(gradient, np.dot(residuals[: len(block)], block))
    return gradient


@jit_helper
def _compute_derivatives(
    margins: Floats, weight: Floats, residuals: Floats, curvatures: Floats
) -> None:
    for i in range(len(margins)):
        odds = _compute_exp(min(abs(margins[i]), MAX_MARGIN))
        tail = 1 / (1 + odds) * (abs(margins[i]) < MAX_MARGIN)  # branch-free, to vectorize
        residuals[i] = weight[i] * (tail if margins[i] > 0 else 1 - tail)
        curvatures[i] = weight[i] * tail * (1 - tail)


@jit_helper
def _compute_exp(x: float) -> float:
    """Return exp(x) for 0 <= x <= `MAX_MARGIN`. Unlike the C library's, this vectorizes."""
    reduced = x / 2**EXP_SQUARINGS
    expm1 = 0.0
    for term in range(EXP_TAYLOR_TERMS, 0, -1):
        expm1 = (1 + expm1) * (reduced * (1 / term))
    for _ in range(EXP_SQUARINGS):
        expm1 *= 2 + expm1
    return 1 + expm1


@jit_helper
def _add_in_place(total: Floats, addend: Floats) -> None:
    for k in range(len(total)):
        total[k] += addend[k]
