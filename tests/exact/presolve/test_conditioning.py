import numpy as np
from enumeration import generate_gaussians
from search_fixtures import build_whitened_data

from cutline.exact.presolve.conditioning import estimate_max_inflation, estimate_median_error_bound

X, y = generate_gaussians(100, 3)


def test_rounded_mean_column_has_large_inflation_and_error_bound():
    data = build_whitened_data(np.c_[X, X.mean(axis=1).round(10)], y)
    assert estimate_max_inflation(data) > 1e8
    assert estimate_median_error_bound(data) > 1e-3


def test_offset_and_outlier_cause_no_inflation():
    shifted = X + np.array([1.7e9, 0, 0])
    shifted[0, 1] = 1e12
    assert estimate_max_inflation(build_whitened_data(shifted, y)) < 10
