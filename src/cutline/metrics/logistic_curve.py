"""Newton's method for a logistic curve on one score, with fractional targets."""

import math

from cutline.core.arrays import Floats
from cutline.kernels.jit import jit_helper, kernel

MAX_NEWTON_STEPS = 50
MAX_STEP_HALVINGS = 30


@kernel
def fit_logistic_curve(
    scores: Floats,
    targets: Floats,
    weight: Floats,
    start: tuple[float, float],
    min_curvature: float,
    tolerance: float,
) -> tuple[float, float]:
    """Return the slope and intercept, once a step would lower the loss by under `tolerance`."""
    slope, intercept = start
    loss, step_slope, step_intercept, decrement = _evaluate_curve(
        scores, targets, weight, slope, intercept, min_curvature
    )
    for _ in range(MAX_NEWTON_STEPS):
        if decrement < tolerance:
            break
        step_size = 1.0
        for _ in range(MAX_STEP_HALVINGS):
            new_slope = slope - step_size * step_slope
            new_intercept = intercept - step_size * step_intercept
            trial = _evaluate_curve(
                scores, targets, weight, new_slope, new_intercept, min_curvature
            )
            if trial[0] < loss:
                break
            step_size /= 2
        slope, intercept = new_slope, new_intercept
        loss, step_slope, step_intercept, decrement = trial
    return slope, intercept


@jit_helper
def _evaluate_curve(
    scores: Floats,
    targets: Floats,
    weight: Floats,
    slope: float,
    intercept: float,
    min_curvature: float,
) -> tuple[float, float, float, float]:
    """Return the loss, the Newton step in the slope and the intercept, and its decrement."""
    loss = slope_gradient = intercept_gradient = mixed_curvature = 0.0
    slope_curvature = intercept_curvature = min_curvature
    for index in range(len(scores)):
        score = scores[index]
        log_odds = slope * score + intercept
        odds = math.exp(-abs(log_odds))  # of the less probable class, so that it cannot overflow
        probability = (1.0 if log_odds >= 0 else odds) / (1 + odds)
        loss += weight[index] * (max(log_odds, 0.0) + math.log1p(odds) - targets[index] * log_odds)
        residual = weight[index] * (probability - targets[index])
        curvature = weight[index] * odds / (1 + odds) ** 2
        slope_gradient += residual * score
        intercept_gradient += residual
        slope_curvature += curvature * score * score
        mixed_curvature += curvature * score
        intercept_curvature += curvature
    center = mixed_curvature / intercept_curvature
    schur_complement = max(slope_curvature - center * mixed_curvature, min_curvature)
    step_slope = (slope_gradient - center * intercept_gradient) / schur_complement
    step_intercept = intercept_gradient / intercept_curvature - center * step_slope
    decrement = slope_gradient * step_slope + intercept_gradient * step_intercept
    return loss, step_slope, step_intercept, decrement
