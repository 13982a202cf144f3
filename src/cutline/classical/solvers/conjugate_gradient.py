"""Preconditioned nonlinear conjugate gradients (Polak-Ribiere) for the logistic likelihood.

With many columns, one Hessian costs as much as a dozen gradients. If the preconditioner is the
weighted Gram matrix of all rows, the iterates do not depend on row order, units or origins.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats

MAX_STEPS = 40  # after slower convergence, Newton's method finishes sooner
# The margin change per step at which the iteration is a good start for Newton's method.
START_TOLERANCE = 1e-2
# Convergence is linear, so the last step must be smaller than the required error.
STEP_TOLERANCE_FACTOR = 0.1
# With a larger margin at the optimum, the Hessian is too far from the preconditioner for fast
# convergence, and Newton's method finishes sooner.
MAX_WELL_CONDITIONED_MARGIN = 12.0
MIN_HESSIAN_FREE_COLUMNS = 128  # with fewer, Newton's method always finishes sooner
# The loss is generalized self-concordant: a maximum exists if a Newton step would change every
# margin by less than a constant near 1 (Bach, 2010). This leaves a wide safety factor.
MAX_NEWTON_MARGIN_CHANGE = 0.1
# Separating parameters are rescaled by the smallest margin, which therefore must not be near 0.
MIN_SEPARATING_MARGIN = 0.1
MAX_MARGIN = 300.0  # larger margins indicate quasi-complete separation or an extreme outlier


class Status(Enum):
    CONVERGED = auto()  # the parameters are the maximum
    SEPARATED = auto()  # every margin is positive
    APPROXIMATE = auto()  # the parameters are a start for Newton's method
    DIVERGED = auto()


class ConjugateGradientResult(NamedTuple):
    status: Status
    parameters: Floats
    margins: Floats


def run_conjugate_gradients(
    Z: Floats, weight: Floats, whitener: Floats, tolerance: float
) -> ConjugateGradientResult:
    """Ascend from 0 toward margins within `tolerance`.

    `Status.CONVERGED` is valid only if `whitener` is exactly that of Z' diag(weight) Z.
    """
    parameters = np.zeros(Z.shape[1])
    margins = np.zeros(len(Z))
    direction = np.zeros(Z.shape[1])
    previous_gradient = np.zeros(Z.shape[1])
    previous_squared_norm = np.inf
    for _ in range(MAX_STEPS):
        error_probabilities = 1 / (1 + np.exp(margins))
        residuals = weight * error_probabilities
        gradient = residuals @ Z @ whitener
        squared_norm = gradient @ gradient
        momentum = max(gradient @ (gradient - previous_gradient) / previous_squared_norm, 0)
        direction = whitener @ gradient + momentum * direction
        margin_slopes = Z @ direction
        curvature = (residuals * (1 - error_probabilities)) @ margin_slopes**2
        if not (squared_norm > 0 and curvature > 0):
            return ConjugateGradientResult(Status.DIVERGED, parameters, margins)
        step_size = residuals @ margin_slopes / curvature
        parameters += step_size * direction
        margins += step_size * margin_slopes
        margin_change = abs(step_size) * np.abs(margin_slopes).max()
        status = _check_termination(margins, margin_change, squared_norm, weight, tolerance)
        if status is None and margin_change < START_TOLERANCE and _is_newton_faster(Z, margins):
            status = Status.APPROXIMATE
        if status is not None:
            return ConjugateGradientResult(status, parameters, margins)
        previous_gradient = gradient
        previous_squared_norm = squared_norm
    return ConjugateGradientResult(Status.APPROXIMATE, parameters, margins)


def _is_newton_faster(Z: Floats, margins: Floats) -> bool:
    is_ill_conditioned = bool(np.abs(margins).max() > MAX_WELL_CONDITIONED_MARGIN)
    return is_ill_conditioned or Z.shape[1] < MIN_HESSIAN_FREE_COLUMNS


def _check_termination(
    margins: Floats,
    margin_change: float,
    squared_gradient_norm: float,
    weight: Floats,
    tolerance: float,
) -> Status | None:
    """Return the final status, or None to continue."""
    max_margin = np.abs(margins).max()
    if not max_margin < MAX_MARGIN:
        return Status.DIVERGED
    if margins.min() > MIN_SEPARATING_MARGIN:
        return Status.SEPARATED
    if margin_change >= STEP_TOLERANCE_FACTOR * tolerance:
        return None
    # The Hessian is at least min_curvature times the Gram matrix, in whose metric a row's squared
    # norm is at most 1 / its weight. That bounds the margin change of a Newton step.
    min_curvature = 1 / (2 + 2 * math.cosh(max_margin))
    newton_change = math.sqrt(squared_gradient_norm / weight.min()) / min_curvature
    return Status.CONVERGED if newton_change < MAX_NEWTON_MARGIN_CHANGE else Status.APPROXIMATE
