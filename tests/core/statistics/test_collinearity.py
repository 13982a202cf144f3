"""Detection of constant and dependent columns."""

import numpy as np
import pytest

from cutline.core.statistics.collinearity import find_independent_columns

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("row_count", [30, 5000])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_partition_finds_constructed_dependence(row_count, offset):
    a, b, c = np.random.default_rng(0).normal(size=(3, row_count))
    X = np.column_stack([a, np.full(row_count, 0.1), b, 2 * a - b, c]) + offset
    columns = find_independent_columns(X)
    assert columns.kept.tolist() == [0, 2, 4]
    assert columns.constant.tolist() == [1]
    assert {column: terms.tolist() for column, terms in columns.dependent.items()} == {3: [0, 2]}
    codes = [note.code for note in columns.build_notes("abcde")]
    assert codes == ["constant_predictors", "dependent_predictors"]


@pytest.mark.parametrize("offset", [1e13, 1e14, 3e14, 5e14, 7e14, 1e15, 1.7e15])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_large_offset_causes_no_false_dependence(offset, order):
    steps = np.arange(40)
    X = np.column_stack([offset + steps, steps + steps * 7 % 11])[:, order]
    columns = find_independent_columns(X)
    assert columns.dependent == {}
    assert order.index(1) in columns.kept
