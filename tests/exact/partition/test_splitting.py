"""The choice of a split."""

import numpy as np
import pytest

from cutline.exact.partition.splitting import (
    MAX_EXAMINED_POINTS,
    select_balanced_split,
    select_column_split,
)


def test_column_split_prefers_indicator_that_removes_most_columns():
    rng = np.random.default_rng(0)
    is_smoker = rng.random(200) < 0.4
    X = np.column_stack((rng.integers(2, size=200), is_smoker, is_smoker * rng.random(200)))
    mask = select_column_split(X, np.ones(200))
    assert (mask == ~is_smoker).all()


def test_column_split_separates_zeros_of_zero_inflated_column():
    rng = np.random.default_rng(0)
    X = rng.random((200, 2))
    X[40:, 1] = 0
    assert (select_column_split(X, np.ones(200)) == (X[:, 1] == 0)).all()


def test_column_split_rejects_continuous_columns():
    assert select_column_split(np.random.default_rng(0).random((200, 3)), np.ones(200)) is None


@pytest.mark.parametrize("point_count", [600, MAX_EXAMINED_POINTS + 2])
def test_balanced_split_divides_classes_and_errors_evenly(point_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(point_count, 3))
    labels = np.where(X[:, 0] + rng.normal(size=point_count) > 0, 1.0, -1.0)
    rows = np.column_stack((X, np.ones(point_count))) * labels[:, None]
    rule = np.array([1.0, 0, 0, 0])
    mask = select_balanced_split(rows, np.ones(point_count, np.int64), rule)
    for group in (labels > 0, labels < 0, rows @ rule <= 0):
        assert abs(np.sum(group & mask) - np.sum(group & ~mask)) <= 2
