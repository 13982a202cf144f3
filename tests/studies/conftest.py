"""Seeded data for the tests of the studies."""

import numpy as np
import pytest

import cutline


@pytest.fixture
def iris():
    return cutline.paper_table("iris")


@pytest.fixture
def make_gaussians():
    """Return a factory of two normal classes, `distance` apart on the first axis."""

    def make_data(seed, row_count=60, column_count=3, distance=1.5):
        y = np.arange(row_count) % 2
        X = np.random.default_rng(seed).normal(size=(row_count, column_count))
        X[:, 0] += distance * y
        return X, y

    return make_data
