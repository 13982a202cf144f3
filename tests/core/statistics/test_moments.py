"""Class moments, and the scaling of weights."""

import numpy as np
import pytest
from classical_references import (
    generate_correlated_data,
)

from cutline.core.statistics.moments import compute_class_moments, to_frequency_weights

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("row_count", [50, 9000])
def test_class_moments_match_numpy(row_count):
    X, y = generate_correlated_data(0, 1, shape=(row_count, 3))
    weight = np.arange(row_count) % 3
    moments = compute_class_moments(X + 1e6, y == 1, weight.astype(float))
    expected = [np.cov(X[y == label].T, fweights=weight[y == label]) for label in (0, 1)]
    np.testing.assert_allclose(moments.class_covariances, expected, rtol=1e-8)
    np.testing.assert_allclose(moments.total_variances, np.cov(X.T, fweights=weight).diagonal())


@pytest.mark.parametrize("weight_sum", [1e-300, 1, 2])
def test_proportions_are_scaled_to_mean_one(weight_sum):
    weight = np.array([1, 2, 0, 3, 2]) / 8 * weight_sum
    np.testing.assert_allclose(to_frequency_weights(weight), [0.5, 1, 0, 1.5, 1])


@pytest.mark.parametrize("weight", [[1.0, 1, 1], [1.0, 2], [0.5] * 8])
def test_frequencies_are_unchanged(weight):
    assert to_frequency_weights(np.array(weight)).tolist() == weight


def test_scaling_is_continuous_in_weight_sum():
    sums = [to_frequency_weights(np.full(50, total / 50)).sum() for total in np.arange(1, 5, 1e-3)]
    assert np.abs(np.diff(sums)).max() < 0.03


def test_scaling_is_continuous_at_zero_weight():
    expected = to_frequency_weights(np.array([0.2, 0.3, 0.5, 0]))
    actual = to_frequency_weights(np.array([0.2, 0.3, 0.5, 1e-20]))
    np.testing.assert_allclose(actual, expected, atol=1e-9)
