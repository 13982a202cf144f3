"""The smooth method: test error, invariance, and degenerate tables."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from cutline.classical.logistic import fit_logistic
from cutline.core.errors import OptionError
from cutline.core.sample import make_sample
from cutline.smooth.fit import MAX_AVERAGING_ROWS, fit_smooth

BAYES_ERROR = norm.cdf(-1)  # of `generate_gaussians`


def generate_gaussians(row_count, column_count=3, seed=0):
    """Return two classes whose means differ by 2 standard deviations in the first column."""
    y = np.arange(row_count) % 2 == 1
    X = np.random.default_rng(seed).normal(size=(row_count, column_count))
    X[y, 0] += 2
    return X, y


def compute_gaussian_error(rule):
    """Return the exact test error of `rule` on the classes of `generate_gaussians`."""
    mean_margins = np.array([-rule.intercept, rule.intercept + 2 * rule.coef[0]])
    return norm.cdf(-mean_margins / np.linalg.norm(rule.coef)).mean()


def fit_rule(X, y, sample_weight=None, *, costs=None, signs=None):
    return fit_smooth(make_sample(X, y, sample_weight, costs=costs), signs=signs).rule


@pytest.mark.parametrize(
    ("row_count", "max_excess"), [(200, 0.015), (3000, 0.002), (MAX_AVERAGING_ROWS + 2, 0.0005)]
)
def test_smooth_approaches_bayes_error(row_count, max_excess):
    rule = fit_rule(*generate_gaussians(row_count))

    assert compute_gaussian_error(rule) < BAYES_ERROR + max_excess


@pytest.mark.parametrize("outlier_value", [15, 40, 1e12])
def test_smooth_resists_outliers_that_break_logistic(outlier_value):
    X, y = generate_gaussians(1000)
    X[np.flatnonzero(~y)[:50], 0] = outlier_value

    assert compute_gaussian_error(fit_rule(X, y)) < BAYES_ERROR + 0.01
    assert compute_gaussian_error(fit_logistic(make_sample(X, y)).rule) > BAYES_ERROR + 0.03


def test_smooth_finds_threshold_where_logistic_is_misspecified():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 1))
    y = rng.random(2000) < np.where(X[:, 0] > 0.8, 0.95, 0.35)

    rule = fit_rule(X, y)

    logistic = fit_logistic(make_sample(X, y)).rule
    assert -rule.intercept / rule.coef[0] == pytest.approx(0.8, abs=0.04)
    assert -logistic.intercept / logistic.coef[0] < 0.65


def test_smooth_counts_errors_on_class_of_extreme_values():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = np.arange(300) < 45
    X[:30, 0] += 15
    X[30:45, 1] += 60

    assert np.count_nonzero((fit_rule(X, y).scores(X) > 0) != y) == 0


def test_smooth_costs_move_threshold_to_bayes_rule():
    rule = fit_rule(*generate_gaussians(4000, column_count=1), costs={True: 5})

    assert -rule.intercept / rule.coef[0] == pytest.approx(1 - np.log(5) / 2, abs=0.15)


@pytest.mark.parametrize("row_count", [20, 300, 9000])
def test_smooth_ignores_row_order_and_duplication(row_count):
    rng = np.random.default_rng(0)
    X, y = generate_gaussians(row_count)
    X = X.round(1)
    weights = rng.integers(0, 4, row_count)
    order = rng.permutation(np.repeat(np.arange(row_count), weights))

    rule = fit_rule(X[order], y[order])

    expected = fit_rule(X, y, weights)
    assert rule.coef.tolist() == expected.coef.tolist()
    assert rule.intercept == expected.intercept


@pytest.mark.parametrize("factor", [1e-30, 1 / 300, 5000, 1e30])
def test_smooth_ignores_scale_of_weights_and_costs(factor):
    X, y = generate_gaussians(300)

    rule = fit_rule(X, y, np.full(300, factor), costs={False: factor, True: 2 * factor})

    assert rule.scores(X) == pytest.approx(fit_rule(X, y, costs={True: 2}).scores(X))


def test_smooth_ignores_units_origins_and_column_order():
    X, y = generate_gaussians(300)
    transformed = (X * [1e-6, -3, 1e9] + [1e-3, 50, 0])[:, ::-1]

    assert fit_rule(transformed, y).scores(transformed) == pytest.approx(fit_rule(X, y).scores(X))


def test_smooth_excludes_constant_and_shares_dependent_columns():
    X, y = generate_gaussians(300)
    X = np.column_stack([X, np.full(300, 0.1), 2 * X[:, 0]])

    fit = fit_smooth(make_sample(X, y))

    assert [note.code for note in fit.notes] == ["constant_predictors"]
    assert fit.rule.coef[3] == 0
    assert fit.rule.coef[0] == pytest.approx(2 * fit.rule.coef[4])


@pytest.mark.parametrize(
    ("labels", "costs", "expected"),
    [([0, 1, 1], None, True), ([0, 1, 1], {0: 3}, False), ([0, 1], None, False)],
)
def test_smooth_predicts_cheapest_class_from_constant_columns(labels, costs, expected):
    rule = fit_rule(np.ones((len(labels), 2)), labels, costs=costs)

    assert rule.is_constant
    assert rule.intercept != 0
    assert (rule.intercept > 0) == expected


@pytest.mark.parametrize("weights", [[1, 1], [9000, 100], [0.6, 0.4]])
def test_smooth_separates_two_distinct_rows(weights):
    X = np.array([[0.0], [1.0]])

    assert np.sign(fit_rule(X, [0, 1], weights).scores(X)).tolist() == [-1, 1]


def test_smooth_uses_rare_indicator():
    X, y = generate_gaussians(6000)
    rare_rows = np.flatnonzero(y & (X[:, 0] < 0.5))[:15]
    X = np.column_stack([X, np.isin(np.arange(6000), rare_rows)])

    assert (fit_rule(X, y).scores(X[rare_rows]) > 0).all()


def test_smooth_finds_signal_among_more_columns_than_rows():
    X, y = generate_gaussians(100, column_count=500)

    rule = fit_rule(X, y)

    assert np.abs(rule.coef).argmax() == 0
    assert compute_gaussian_error(rule) < 0.3


def test_smooth_honors_signs():
    X, y = generate_gaussians(400)
    X[y, 1] -= 1
    X = np.column_stack([np.ones(400), X])

    rule = fit_rule(X, y, signs={"x2": 1, "x3": 1})

    assert fit_rule(X, y).coef[2] < 0
    assert rule.coef[1] > 0
    assert rule.coef[2] == 0


def test_smooth_rejects_sign_of_unknown_feature():
    with pytest.raises(OptionError, match="signs names"):
        fit_rule(*generate_gaussians(20), signs={"age": 1})


def test_smooth_reports_untuned_fit_for_single_group():
    sample = replace(make_sample(*generate_gaussians(200)), groups=np.zeros(200, np.int64))

    fit = fit_smooth(sample)

    assert [note.code for note in fit.notes] == ["single_group"]
    assert fit.details["inner_folds"] == 0
    assert compute_gaussian_error(fit.rule) < BAYES_ERROR + 0.015


def test_smooth_fits_when_each_group_is_one_class():
    X, y = generate_gaussians(200)

    fit = fit_smooth(replace(make_sample(X, y), groups=y.astype(np.int64)))

    assert compute_gaussian_error(fit.rule) < BAYES_ERROR + 0.015
