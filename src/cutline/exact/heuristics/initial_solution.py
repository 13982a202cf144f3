"""A starting rule: Newton steps on the logistic loss, and then on a smoothed error count."""

import numpy as np

from cutline.core.arrays import Floats
from cutline.exact.presolve.whitening import WhitenedData

_LOGISTIC_STEPS = 6
_SMOOTHED_STEPS = 10
_SMOOTHED_STEP_SIZE = 1.5  # above 1, so that the rule grows and the smoothed count sharpens
_RIDGE = 1e-2  # keeps the Hessian invertible on separable data
_NONZERO_OFFSET = 1e-9  # keeps the first rule from being 0
_MAX_WORK = 320_000_000  # operations, over all steps
_MAX_RELATIVE_COST = 50  # so that hard rows do not dominate
_MAX_MEAN_SQUARE = 9  # of a row's coordinates; outliers are shrunk to three standard deviations
# The subsample has a term quadratic in the dimension, up to a limit, and a linear term.
_POINTS_PER_SQUARED_DIMENSION = 150
_MAX_QUADRATIC_POINTS = 20_000
_POINTS_PER_DIMENSION = 200


def compute_initial_rule(data: WhitenedData) -> Floats:
    """Return the iterate with the least cost on a subsample, in the whitened space."""
    dimension = len(data.columns)
    size = min(_MAX_QUADRATIC_POINTS, _POINTS_PER_SQUARED_DIMENSION * dimension**2)
    size += _POINTS_PER_DIMENSION * dimension
    subsample = slice(0, data.point_count, 1 + data.point_count // size)
    weights = np.minimum(data.costs[subsample] / data.reference_cost, _MAX_RELATIVE_COST)
    rows = data.whitened_rows[subsample]
    relative_norms = np.sqrt(np.vecdot(rows, rows) / (_MAX_MEAN_SQUARE * dimension))
    rows = rows / np.maximum(relative_norms, 1)[:, None]

    best_rule = rule = weights @ rows / (weights.sum() + 1) + _NONZERO_OFFSET
    best_cost = np.inf
    scores = rows @ rule
    step_count = min(_LOGISTIC_STEPS + _SMOOTHED_STEPS, _MAX_WORK // (rows.size * dimension))
    for step in range(step_count):
        error_probabilities = (1 - np.tanh(scores / 2)) / 2
        curvatures = weights * error_probabilities * (1 - error_probabilities)
        if step < _LOGISTIC_STEPS:
            slopes = weights * error_probabilities
        else:
            slopes = _SMOOTHED_STEP_SIZE * curvatures
        hessian = (rows.T * curvatures) @ rows + _RIDGE * np.eye(dimension)
        rule = rule + np.linalg.solve(hessian, slopes @ rows)
        scores = rows @ rule
        cost = weights @ (scores <= 0)
        if cost < best_cost:
            best_rule = rule
            best_cost = cost
    return best_rule
