"""The basis of the row space of a wide matrix."""

import numpy as np
import pytest

from cutline.core.statistics.row_space import project_to_row_space

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("has_duplicate_row", [False, True])
def test_coordinates_preserve_inner_products(has_duplicate_row):
    X = np.random.default_rng(0).normal(size=(12, 40))
    if has_duplicate_row:
        X[5] = X[4]
    row_space = project_to_row_space(X, 1.0 + np.arange(12), standardize=False)
    centered = X - row_space.center
    assert row_space.axes.shape == (40, 10 if has_duplicate_row else 11)
    np.testing.assert_allclose(
        row_space.coordinates @ row_space.coordinates.T, centered @ centered.T
    )
