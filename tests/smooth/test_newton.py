"""The Newton solver against SciPy's minimizer on a direct implementation of the objective."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from cutline.kernels.simd import LANES
from cutline.smooth.newton import (
    INTERMEDIATE_SHAPE,
    LOGISTIC_SHAPE,
    SIGMOID_SHAPE,
    Objective,
    minimize_objective,
)

SHAPES = (LOGISTIC_SHAPE, INTERMEDIATE_SHAPE, SIGMOID_SHAPE)


def generate_objective(seed, shape, is_constrained):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(150, LANES)) + rng.normal(scale=0.3, size=LANES)
    costs = rng.integers(0, 4, len(rows)).astype(float)
    signs = rng.integers(-1, 2, LANES).astype(float) if is_constrained else np.zeros(LANES)
    return Objective(rows, costs, shape, rng.uniform(2, 8, LANES), signs)


def compute_objective(coef, objective):
    margins = objective.rows @ coef
    shape = objective.shape
    losses = (1 - expit(margins) ** shape) / shape if shape else -log_expit(margins)
    return objective.costs @ losses + objective.penalties @ coef**2 / 2


@pytest.mark.parametrize("is_constrained", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(5))
def test_minimize_objective_reaches_local_minimum(seed, shape, is_constrained):
    objective = generate_objective(seed, shape, is_constrained)
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in objective.signs]

    coef = minimize_objective(objective, np.zeros(LANES), 1e-8)

    expected = minimize(compute_objective, coef, args=(objective,), bounds=bounds).fun
    assert (coef * objective.signs >= 0).all()
    assert compute_objective(coef, objective) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_minimize_objective_handles_saturated_margins(shape):
    objective = generate_objective(0, shape, is_constrained=False)
    start = np.full(LANES, 1000.0)

    coef = minimize_objective(objective, start, 1e-8)

    assert compute_objective(coef, objective) < compute_objective(np.zeros(LANES), objective)
