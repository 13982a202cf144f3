"""The support vector machine against its optimality conditions and its limits in C."""

import numpy as np
import pytest
from classical_references import (
    DISTRIBUTIONS,
    compute_kkt_residual,
    fit_method,
    generate_correlated_data,
    generate_data,
    generate_datasets,
)

from cutline.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


def assert_optimal(X, y, C):
    weight = 1.0 + np.arange(len(y)) % 3
    fit = fit_method("svm", X, y, weight, C=C, standardize=False)
    varies = X.std(axis=0) > 0
    coef = fit.rule.coef[varies]
    assert fit.complete
    assert compute_kkt_residual(X[:, varies], y, C * weight, coef, fit.rule.intercept) < 1e-7


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("C", [1e-3, 1, 1e6])
def test_solution_satisfies_kkt_conditions(distribution, C):
    for X, y in generate_datasets(distribution, 8):
        assert_optimal(X, y, C)


@pytest.mark.parametrize("shift", [0.3, 0.5, 0.8, 3])
@pytest.mark.parametrize("C", [1e-3, 1, 1e3])
def test_solution_with_shrinking_satisfies_kkt_conditions(shift, C):
    assert_optimal(*generate_correlated_data(0, shift, shape=(1500, 100)), C)


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-6])
@pytest.mark.parametrize("row_count", [60, 9000])
@pytest.mark.parametrize("C", [np.inf, 1e308])
def test_hard_margin_equals_half_of_gap(gap, row_count, C):
    X = np.random.default_rng(0).normal(size=(row_count, 2))
    X[:4] = [[-1, 1e-300], [1, 1e-300], [-2, -1e-300], [2, -1e-300]]
    y = X[:, 1] > 0
    X[:, 1] += np.where(y, gap, -gap) / 2
    rotated = X @ [[0.6, 0.8], [-0.8, 0.6]]
    fit = fit_method("svm", rotated, y, C=C, standardize=False)
    assert fit.complete
    assert fit.details["margin"] == pytest.approx(gap / 2, rel=1e-6)
    assert (fit.rule.scores(rotated) * (2 * y - 1)).min() == pytest.approx(1, rel=1e-6)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize(("C", "weight"), [(1e16, 1), (1e308, 1), (1, 1e90), (1e308, 1e90)])
def test_large_penalty_gives_limit_solution(distribution, C, weight):
    for seed in range(4):
        X, y = generate_data(distribution, seed)
        expected = fit_method("svm", X, y, C=1e6).rule.scores(X)
        fit = fit_method("svm", X, y, np.full(len(y), weight), C=C)
        assert fit.complete
        np.testing.assert_allclose(fit.rule.scores(X), expected, atol=1e-5)


@pytest.mark.parametrize("C", [1e-20, 1e-200])
def test_small_penalty_scales_coefficients_linearly(C):
    X, y = generate_data("normal", 0)
    expected = fit_method("svm", X, y, C=1e-3).rule.coef / 1e-3
    rule = fit_method("svm", X, y, C=C).rule
    np.testing.assert_allclose(rule.coef / C, expected, rtol=1e-7)
    assert rule.intercept == -1


def test_underflowing_penalty_raises_input_error():
    with pytest.raises(InputError, match="C is 1e-320"):
        fit_method("svm", *generate_data("normal", 0), C=1e-320)


def test_standardization_uses_divisor_n():
    X, y = generate_data("cauchy", 0)
    standardized = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = fit_method("svm", standardized, y, standardize=False).rule.scores(standardized)
    np.testing.assert_allclose(fit_method("svm", X, y).rule.scores(X), expected, atol=1e-8)
