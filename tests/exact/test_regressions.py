"""Small tables with ties, timestamps or rounded columns, which must be proven in little work."""

import numpy as np
import pytest
from datasets import ROOT

import cutline

DIRECTORY = ROOT / "tests/data/regressions/search"
NODE_LIMIT = 30_000  # unlike a time limit, it does not depend on the machine's load
MINIMA = {
    "rounded_mean_column": 29,
    "stalled_a": 76,
    "stalled_d": 63,
    "timestamp_precision_a": 23,
    "timestamp_precision_c": 57,
    "timestamp_stalled": 22,
    "zero_inflated_b": 43,
    "zero_inflated_weighted": 108,
}


def read_case(name):
    """Return the features, the labels in column y, and the weights in column w or None."""
    table = np.genfromtxt(DIRECTORY / f"{name}.csv", delimiter=",", names=True)
    names = table.dtype.names
    X = np.column_stack([table[column] for column in names if column not in ("y", "w")])
    return X, table["y"].astype(int), table["w"] if "w" in names else None


@pytest.mark.parametrize("name", MINIMA)
def test_small_table_is_proven_within_node_limit(name):
    solution = cutline.solve(*read_case(name), node_limit=NODE_LIMIT)
    assert (solution.errors, solution.status) == (MINIMA[name], "optimal")


@pytest.mark.parametrize("high_cost", [1e5, 1e12, 1e30, 1e100])
def test_extreme_cost_ratio_is_proven_and_certified(tmp_path, high_cost):
    X, y, _ = read_case("unequal_costs")
    path = tmp_path / "costs.proof"
    costs = {0: 0.3, 1: high_cost}
    solution = cutline.certify(path, X, y, costs=costs)
    verified = cutline.verify(path, X, y, costs=costs)
    assert (solution.errors, solution.status) == (pytest.approx(11.1), "optimal")
    assert (verified.errors, verified.optimal) == (solution.errors, True)
