"""Logistic regression against its optimality conditions and a linear program."""

import numpy as np
import pytest
from classical_references import (
    DISTRIBUTIONS,
    compute_newton_step_size,
    count_separable_rows,
    fit_method,
    generate_correlated_data,
    generate_data,
    generate_datasets,
)

pytestmark = pytest.mark.filterwarnings("error")


def classify_separation(separable_count, row_count):
    return {0: "none", row_count: "complete"}.get(separable_count, "quasi")


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_separation_matches_linear_program(distribution):
    for seed in (*range(40), 61, 116):
        X, y = generate_data(distribution, seed)
        fit = fit_method("logistic", X, y)
        separable_count = count_separable_rows(X, y)
        expected = classify_separation(separable_count, len(y))
        assert fit.details["separation"] == expected
        if expected == "quasi":
            assert f"class of {separable_count} observation" in fit.notes[-1]
        if expected == "complete":
            scores = fit_method("logistic", X, y, costs={0: 1e30}).rule.scores(X)
            assert ((scores > 0) == y).all()


def test_separation_is_independent_of_weights():
    for seed in range(100):
        X, y = generate_data("indicators", seed)
        weight = 10 ** np.random.default_rng(seed).uniform(-6, 6, len(y))
        weighted = fit_method("logistic", X, y, weight)
        assert weighted.complete
        assert weighted.details["separation"] == fit_method("logistic", X, y).details["separation"]


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_estimate_is_stationary_point(distribution):
    step_sizes = []
    for X, y in generate_datasets(distribution, 20):
        fit = fit_method("logistic", X, y)
        if fit.details["separation"] == "none":
            step_sizes.append(compute_newton_step_size(X, y, fit.rule))
    assert max(step_sizes) < 1e-8


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("shift", [0.2, 0.6, 0.85, 2])
def test_many_column_fit_matches_references(seed, shift):
    X, y = generate_correlated_data(seed, shift)
    if seed % 3 == 0:  # an indicator that is 1 in part of one class only
        X[:, 0] = y * (np.arange(len(y)) < 40)
    fit = fit_method("logistic", X, y)
    expected = classify_separation(count_separable_rows(X, y), len(y))
    assert fit.details["separation"] == expected
    if expected == "none":
        assert compute_newton_step_size(X, y, fit.rule) < 1e-8
    if expected == "complete":
        assert (fit.rule.scores(X) * (2 * y - 1)).min() >= 3


@pytest.mark.parametrize("has_rare_indicator", [False, True])
def test_hessian_free_fit_is_stationary_or_reports_separation(has_rare_indicator):
    X, y = generate_correlated_data(0, 0.1, shape=(1200, 130))
    if has_rare_indicator:
        X[:, 0] = np.arange(len(y)) == 1
    fit = fit_method("logistic", X, y)
    assert fit.details["separation"] == ("quasi" if has_rare_indicator else "none")
    if not has_rare_indicator:
        assert compute_newton_step_size(X, y, fit.rule) < 1e-8


@pytest.mark.parametrize("outlier", [1e6, 1e12, 1e60])
@pytest.mark.parametrize("label", [0, 1])
def test_extreme_value_is_not_reported_as_separation(outlier, label):
    X, y = generate_data("normal", 1, row_count=80)
    X[np.flatnonzero(y == label)[0], 0] = outlier
    fit = fit_method("logistic", X, y)
    assert fit.details["separation"] == "none"
    assert fit.complete


def test_rare_indicator_in_large_sample_is_reported():
    X, y = generate_data("normal", 0, row_count=9000)
    X = np.column_stack([X, np.arange(len(y)) == y.argmax()])
    assert f"'x{X.shape[1]}' predicts the class of 1 " in fit_method("logistic", X, y).notes[0]
