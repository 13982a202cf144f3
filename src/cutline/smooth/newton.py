"""A projected truncated Newton method for the smoothed 0-1 loss with a ridge penalty.

With p = sigmoid(margin), the loss of shape q is (1 - p^q) / q: the generalized cross-entropy of
Zhang and Sabuncu (2018). Its limit at q = 0 is the logistic loss, and q = 1 is the sigmoid loss.
No Hessian is formed, so an iteration takes time linear in the size of the matrix.
"""

import math
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.kernels.jit import jit_helper, kernel, noalloc_helper
from cutline.kernels.linalg import add_multiple, dot_row, dot_vectors
from cutline.kernels.simd import LANES, broadcast_scalar, load_vector, multiply_add, store_vector

LOGISTIC_SHAPE = 0.0
INTERMEDIATE_SHAPE = 0.5
SIGMOID_SHAPE = 1.0

MAX_NEWTON_ITERATIONS = 15
MAX_CG_ITERATIONS = 20
CG_TOLERANCE = 0.03  # on the squared, preconditioned residual, relative to its initial value
MIN_STEP_SIZE = 1e-3
BLOCK_ROWS = 64
# Where the loss is concave, its curvature is replaced by this fraction of slope * p.
CURVATURE_FLOOR = 0.1
# Beyond this margin the loss is constant or linear to within 1e-7, and exp could overflow.
SATURATION_MARGIN = 32.0
NEGLIGIBLE_CURVATURE = 0.1  # relative to the mean; such rows are omitted from the Hessian


class Objective(NamedTuple):
    """sum(costs * loss(rows @ coef)) + sum(penalties * coef^2) / 2, with signs * coef >= 0."""

    rows: Floats  # label-signed, and padded with zero columns to a multiple of LANES
    costs: Floats  # of each row
    shape: float  # one of the three *_SHAPE constants
    penalties: Floats  # positive, for each column
    signs: Floats  # +1, -1, or 0 for an unconstrained column


@noalloc_helper
def _add_row(target: Floats, factor: float, rows: Floats, row: int) -> None:
    factors = broadcast_scalar(factor)
    for k in range(0, len(target), LANES):
        total = multiply_add(load_vector(rows, (row, k)), factors, load_vector(target, k))
        store_vector(target, k, total)


@noalloc_helper
def _add_squared_row(target: Floats, factor: float, rows: Floats, row: int) -> None:
    factors = broadcast_scalar(factor)
    for k in range(0, len(target), LANES):
        values = load_vector(rows, (row, k))
        store_vector(target, k, multiply_add(values * values, factors, load_vector(target, k)))


@noalloc_helper
def _evaluate_loss(margin: float, shape: float) -> tuple[float, float, float]:
    """Return the loss, its negated derivative, and a nonnegative model of its curvature."""
    bounded_margin = min(max(margin, -SATURATION_MARGIN), SATURATION_MARGIN)
    probability = 1 / (1 + math.exp(-bounded_margin))
    complement = 1 - probability
    if shape == LOGISTIC_SHAPE:
        loss = max(bounded_margin - margin, 0.0) - math.log(probability)
        return loss, complement, probability * complement
    power = probability if shape == SIGMOID_SHAPE else math.sqrt(probability)
    slope = power * complement
    curvature = slope * max(probability - shape * complement, CURVATURE_FLOOR * probability)
    return (1 - power) / shape, slope, curvature


@jit_helper
def _evaluate_objective(
    objective: Objective, coef: Floats, descent: Floats, curvatures: Floats
) -> float:
    """Return the value at `coef`. Set `descent` to the negated gradient, and row `curvatures`."""
    rows, costs, shape, penalties, _ = objective
    scratch = np.empty(BLOCK_ROWS)  # the margins of a block, and then its slopes
    value = 0.0
    for column in range(len(coef)):
        descent[column] = -penalties[column] * coef[column]
        value += penalties[column] * coef[column] ** 2 / 2
    # Three short loops over a cached block pipeline better than one long dependency chain.
    for start in range(0, len(rows), BLOCK_ROWS):
        size = min(BLOCK_ROWS, len(rows) - start)
        for index in range(size):
            scratch[index] = dot_row(rows, start + index, coef)
        for index in range(size):
            cost = costs[start + index]
            loss, slope, curvature = _evaluate_loss(scratch[index], shape)
            value += cost * loss
            scratch[index] = cost * slope
            curvatures[start + index] = cost * curvature
        for index in range(size):
            _add_row(descent, scratch[index], rows, start + index)
    return value


@jit_helper
def _find_curved_rows(curvatures: Floats) -> Ints:
    """Return the rows that matter to the Hessian. Under a sharp loss they are a small fraction."""
    threshold = NEGLIGIBLE_CURVATURE * curvatures.sum() / len(curvatures)
    indices = np.empty(len(curvatures), np.int64)
    count = 0
    for row in range(len(curvatures)):
        indices[count] = row
        count += curvatures[row] > threshold
    return indices[:count]


@jit_helper
def _compute_preconditioner(
    objective: Objective, coef: Floats, descent: Floats, curvatures: Floats, curved_rows: Ints
) -> Floats:
    """Return the inverse diagonal of the Hessian, with 0 where a sign constraint is active."""
    diagonal = objective.penalties.copy()
    for row in curved_rows:
        _add_squared_row(diagonal, curvatures[row], objective.rows, row)
    for column in range(len(coef)):
        is_active = coef[column] == 0 and objective.signs[column] * descent[column] < 0
        diagonal[column] = 0.0 if is_active else 1 / diagonal[column]
    return diagonal


@noalloc_helper
def _multiply_hessian(
    objective: Objective, curvatures: Floats, curved_rows: Ints, vector: Floats, product: Floats
) -> None:
    rows = objective.rows
    for column in range(len(vector)):
        product[column] = objective.penalties[column] * vector[column]
    for row in curved_rows:
        _add_row(product, curvatures[row] * dot_row(rows, row, vector), rows, row)


@jit_helper
def _solve_newton_step(
    objective: Objective, coef: Floats, descent: Floats, curvatures: Floats
) -> Floats:
    """Solve Hessian @ step = descent approximately, by preconditioned conjugate gradients."""
    curved_rows = _find_curved_rows(curvatures)
    preconditioner = _compute_preconditioner(objective, coef, descent, curvatures, curved_rows)
    residual = descent.copy()
    step = np.zeros(len(coef))
    direction = np.zeros(len(coef))
    product = np.zeros(len(coef))
    previous_norm = 1.0
    target_norm = 0.0
    for iteration in range(MAX_CG_ITERATIONS):
        norm = 0.0
        for column in range(len(coef)):
            norm += preconditioner[column] * residual[column] ** 2
        if iteration == 0:
            target_norm = CG_TOLERANCE * norm
        if norm <= target_norm:
            break
        for column in range(len(coef)):
            direction[column] *= norm / previous_norm
            direction[column] += preconditioner[column] * residual[column]
        _multiply_hessian(objective, curvatures, curved_rows, direction, product)
        step_size = norm / dot_vectors(direction, product)
        add_multiple(step, step_size, direction)
        add_multiple(residual, -step_size, product)
        previous_norm = norm
    return step


@jit_helper
def _project_step(coef: Floats, step_size: float, step: Floats, signs: Floats) -> Floats:
    """Return coef + step_size * step, with 0 in each entry that violates `signs`."""
    result = coef.copy()
    add_multiple(result, step_size, step)
    for column in range(len(result)):
        if signs[column] * result[column] < 0:
            result[column] = 0.0
    return result


@kernel
def minimize_objective(objective: Objective, start: Floats, tolerance: float) -> Floats:
    """Return a local minimizer, from the feasible point `start`.

    The iteration ends after a step that reduces the objective by at most `tolerance`.
    """
    coef = start.copy()
    descent = np.zeros(len(coef))
    curvatures = np.zeros(len(objective.rows))
    value = _evaluate_objective(objective, coef, descent, curvatures)
    for _ in range(MAX_NEWTON_ITERATIONS):
        step = _solve_newton_step(objective, coef, descent, curvatures)
        if dot_vectors(step, descent) / 2 <= tolerance:
            return _project_step(coef, 1.0, step, objective.signs)
        step_size = 1.0
        while True:
            trial = _project_step(coef, step_size, step, objective.signs)
            trial_value = _evaluate_objective(objective, trial, descent, curvatures)
            if trial_value < value:
                break
            step_size /= 2
            if step_size < MIN_STEP_SIZE:
                return coef
        coef = trial
        value = trial_value
    return coef
