"""The packed indirect sort."""

import numpy as np
import pytest

from cutline.metrics.sorting import compute_sort_order

NOISE = np.random.default_rng(0).normal(size=4096)


@pytest.mark.parametrize(
    "values",
    [
        NOISE,
        NOISE.round(),
        1 + 1e-14 * NOISE,
        -1 + 1e-14 * NOISE,
        np.where(NOISE > 1, np.inf, NOISE),
    ],
    ids=["continuous", "tied", "lowest_bits", "negative_lowest_bits", "infinite"],
)
def test_sort_order_is_a_permutation_that_sorts(values):
    order = compute_sort_order(values)
    assert np.array_equal(np.sort(order), np.arange(len(values)))
    assert np.array_equal(values[order], np.sort(values))
