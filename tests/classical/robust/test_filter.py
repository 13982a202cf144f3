"""Okwonu's filter against a naive implementation."""

import numpy as np
import pytest
from classical_references import (
    compute_fisher_scores,
    compute_squared_distances,
    fit_method,
    generate_data,
)
from scipy.stats import chi2

pytestmark = pytest.mark.filterwarnings("error")


def find_inliers(X, y, iterate):
    is_kept = np.ones(len(y), bool)
    while True:
        distances = [compute_squared_distances(X[is_kept & (y == label)], X) for label in (0, 1)]
        is_outlier = is_kept & (np.choose(y, distances) > chi2.ppf(0.975, X.shape[1]))
        is_kept &= ~is_outlier
        if not iterate or not is_outlier.any():
            return is_kept


@pytest.mark.parametrize("distribution", ["normal", "cauchy"])
@pytest.mark.parametrize("iterate", [False, True])
@pytest.mark.parametrize("row_count", [200, 300, 9000])
def test_filter_matches_naive_implementation(distribution, iterate, row_count):
    X, y = generate_data(distribution, row_count, row_count)
    is_kept = find_inliers(X, y, iterate)
    fit = fit_method("filter", X, y, iterate=iterate)
    assert fit.set_aside.tolist() == np.flatnonzero(~is_kept).tolist()
    expected = compute_fisher_scores(X[is_kept], y[is_kept], X, np.bincount(y))
    np.testing.assert_allclose(fit.rule.scores(X), expected, rtol=1e-8, atol=1e-8)
