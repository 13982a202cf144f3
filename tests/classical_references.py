"""Naive reference implementations of the classical methods, and seeded test data."""

import numpy as np
from scipy.optimize import linprog
from scipy.special import expit

from cutline.core.sample import make_sample
from cutline.methods import get_fit_function

METHODS = ("fisher", "qda", "logistic", "svm", "filter", "mcd")
DISTRIBUTIONS = ("normal", "integer", "indicators", "cauchy", "separated")


def fit_method(method, X, y, weight=None, costs=None, **options):
    return get_fit_function(method)(make_sample(X, y, weight, costs=costs), **options)


def generate_data(distribution, seed, row_count=None):
    """Return (X, y). Integers force ties; rare indicators and distant means force separation."""
    rng = np.random.default_rng([seed, DISTRIBUTIONS.index(distribution)])
    column_count = rng.integers(1, 5)
    row_count = row_count or rng.integers(4 * column_count + 8, 60)
    y = rng.permutation(np.arange(row_count) % 5 < 2).astype(int)
    mean_difference = 3 if distribution == "separated" else 1
    X = rng.normal(size=(row_count, column_count)) + y[:, None] * mean_difference
    if distribution == "integer":
        X = np.round(X + y[:, None] * rng.integers(3))
    elif distribution == "indicators":
        X = np.column_stack([X.round(1), rng.random((row_count, 2)) < 0.05 + 0.2 * y[:, None]])
    elif distribution == "cauchy":
        X = rng.standard_cauchy((row_count, column_count)) + y[:, None]
    return X, y


def generate_datasets(distribution, count):
    """Yield `count` small datasets, and one large enough for the subsampling solvers."""
    for seed in range(count):
        yield generate_data(distribution, seed)
    yield generate_data(distribution, count, row_count=9000)


def generate_correlated_data(seed, shift, shape=(400, 30)):
    """Return (X, y) with enough columns for the solvers that avoid Hessians."""
    y = np.arange(shape[0]) % 2
    increments = np.random.default_rng(seed).normal(size=shape) + shift * y[:, None]
    return increments.cumsum(axis=1), y


def build_signed_rows(X, y):
    return np.column_stack([np.ones(len(X)), X]) * (2 * y[:, None] - 1)


def count_separable_rows(X, y):
    """Return the maximum number of positive margins of a rule that has no negative margin."""
    Z = build_signed_rows(X, y)
    row_count, column_count = Z.shape
    result = linprog(
        np.append(np.zeros(column_count), -np.ones(row_count)),
        np.hstack([-Z, np.eye(row_count)]),
        np.zeros(row_count),
        bounds=[(None, None)] * column_count + [(0, 1)] * row_count,
    )
    return round(-result.fun)


def compute_newton_step_size(X, y, rule):
    """Return the relative size of a Newton step on the logistic likelihood from `rule`."""
    Z = build_signed_rows(X, y)
    residuals = expit(-Z @ np.append(rule.intercept, rule.coef))
    hessian = Z.T * (residuals * (1 - residuals)) @ Z
    step = np.linalg.lstsq(hessian, residuals @ Z)[0]
    return np.abs(step).max() / (1 + np.abs(rule.coef).max())


def compute_fisher_scores(X, y, X_test, priors):
    negative_mean = X[y == 0].mean(axis=0)
    positive_mean = X[y == 1].mean(axis=0)
    deviations = np.vstack([X[y == 0] - negative_mean, X[y == 1] - positive_mean])
    coef = np.linalg.solve(deviations.T @ deviations / (len(X) - 2), positive_mean - negative_mean)
    return (X_test - (negative_mean + positive_mean) / 2) @ coef + np.log(priors[1] / priors[0])


def compute_squared_distances(X, X_test):
    """Return the squared Mahalanobis distances of `X_test` from the distribution of `X`."""
    deviations = X_test - X.mean(axis=0)
    return np.vecdot(deviations, np.linalg.solve(np.atleast_2d(np.cov(X.T)), deviations.T).T)


def compute_kkt_residual(X, y, upper_bounds, coef, intercept):
    """Return the relative violation of the SVM's optimality conditions, by an LP in the duals."""
    Z = build_signed_rows(X, y)
    column_count = Z.shape[1]
    margins = Z @ np.append(intercept, coef)
    has_loss = margins < 1 - 1e-7
    is_on_margin = np.abs(margins - 1) <= 1e-7
    target = np.append(0, coef) - upper_bounds[has_loss] @ Z[has_loss]
    scale = 1 + np.abs(coef).max() + upper_bounds[has_loss].sum()
    dual_bounds = [(0, bound) for bound in upper_bounds[is_on_margin] / scale]
    result = linprog(
        np.append(np.zeros(is_on_margin.sum()), np.ones(2 * column_count)),
        A_eq=np.hstack([Z[is_on_margin].T, np.eye(column_count), -np.eye(column_count)]),
        b_eq=target / scale,
        bounds=dual_bounds + [(0, None)] * (2 * column_count),
    )
    return result.fun
