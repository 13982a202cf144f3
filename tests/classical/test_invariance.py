"""Invariance properties and input checks that hold for every classical method."""

import numpy as np
import pytest
from classical_references import (
    DISTRIBUTIONS,
    METHODS,
    fit_method,
    generate_correlated_data,
    generate_data,
)

from cutline.core.errors import InputError

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("method", METHODS)]


def generate_difficult_datasets():
    for seed in range(4):
        yield from (generate_data(distribution, seed) for distribution in DISTRIBUTIONS)
    rng = np.random.default_rng(0)
    for shape in (10, 10), (15, 30), (20, 200):
        yield rng.random(shape), np.arange(shape[0]) % 2
    for shift in 0.2, 1, 2:
        yield generate_correlated_data(0, shift)
    yield generate_data("normal", 0, row_count=7000)
    yield generate_data("indicators", 1, row_count=7000)


def assert_close(actual, expected, tolerance=1e-7):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def test_scores_are_invariant_to_units_and_origins(method):
    rng = np.random.default_rng(1)
    for X, y in generate_difficult_datasets():
        scores = fit_method(method, X, y).rule.scores(X)
        scaled = X * 10.0 ** rng.choice([-9, 0, 9], X.shape[1])
        assert_close(fit_method(method, scaled, y).rule.scores(scaled), scores)
        assert_close(fit_method(method, X + 1e6, y).rule.scores(X + 1e6), scores, 1e-4)


def test_weights_equal_repeated_rows_in_any_order(method):
    rng = np.random.default_rng(2)
    for X, y in generate_difficult_datasets():
        weight = rng.integers(0, 4, len(X))
        order = rng.permutation(len(X))
        repeated = fit_method(method, X.repeat(weight, axis=0), y.repeat(weight))
        weighted = fit_method(method, X[order], y[order], weight[order])
        assert_close(weighted.rule.scores(X), repeated.rule.scores(X))


def test_inverse_class_size_weights_are_stable_under_rounding(method):
    X, y = generate_data("normal", 3, row_count=50)
    weight = 1 / np.bincount(y)[y]
    expected = fit_method(method, X, y, weight * (1 - 1e-15)).rule.scores(X)
    assert_close(fit_method(method, X, y, weight * (1 + 1e-15)).rule.scores(X), expected)
    assert np.ptp(expected) > 1


def test_zero_weight_outlier_is_ignored(method):
    X, y = generate_data("normal", 3)
    padded = fit_method(
        method, np.vstack([X[0] * 1e90, X]), np.append(0, y), np.append(0, np.ones(len(y)))
    )
    assert_close(padded.rule.scores(X), fit_method(method, X, y).rule.scores(X))


def test_separating_column_is_used(method):
    X, y = generate_data("normal", 5)
    X = np.column_stack([X[::-1], 1e-9 * y])
    assert ((fit_method(method, X, y).rule.scores(X) > 0) == y).all()


@pytest.mark.parametrize("magnitude", [1e12, 1e90])
def test_extreme_row_gives_finite_scores(method, magnitude):
    for seed in range(5):
        X, y = generate_data("normal", seed)
        X[3] *= magnitude
        assert np.isfinite(fit_method(method, X, y).rule.scores(X)).all()


def test_constant_columns_give_majority_class(method):
    X = np.full((9, 2), 0.1)
    y = np.arange(9) % 3 > 0
    fit = fit_method(method, X, y)
    assert (fit.rule.scores(X) > 0).all()
    assert "'x1', 'x2'" in fit.notes[0]


def test_costs_and_priors_shift_threshold(method):
    X, y = generate_data("normal", 2)
    cost_scores = fit_method(method, X, y, costs={1: 3}).rule.scores(X)
    if method == "svm":
        options = {"standardize": False}
        weighted = fit_method(method, X, y, 1 + 2 * y, **options).rule.scores(X)
        assert_close(fit_method(method, X, y, costs={1: 3}, **options).rule.scores(X), weighted)
        return
    default = fit_method(method, X, y)
    equal = fit_method(method, X, y, priors="equal")
    assert_close(default.details["priors"], np.bincount(y) / len(y))
    assert_close(cost_scores, default.rule.scores(X) + np.log(3))
    assert_close(equal.rule.scores(X), default.rule.scores(X) - np.log(y.sum() / (1 - y).sum()))


def test_invalid_option_is_named_in_error(method):
    invalid_options = {
        "svm": [{"C": 0}, {"C": np.nan}, {"C": "1"}, {"standardize": "no"}],
        "filter": [{"cutoff": -1}, {"cutoff": 1e-12}, {"iterate": 2}],
        "mcd": [{"cutoff": np.nan}, {"seed": -1}, {"seed": 0.5}],
    }
    for option in invalid_options.get(
        method, [{"priors": "same"}, {"priors": (1, 0)}, {"priors": (1, 2, 3)}]
    ):
        with pytest.raises(InputError, match=next(iter(option))):
            fit_method(method, *generate_data("normal", 0), **option)
