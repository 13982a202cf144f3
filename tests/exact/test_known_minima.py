import csv

import numpy as np
import pytest
from datasets import SHARED, needs_shared, read_numeric_csv

import cutline


def list_quick_tables():
    if not SHARED.is_dir():
        return []
    with open(SHARED / "optima.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if float(row["prototype_seconds"] or 99) < 10]
    return [(row["table"], int(row["errors"])) for row in rows]


@needs_shared
@pytest.mark.parametrize(("name", "errors"), list_quick_tables())
def test_public_table_has_known_minimum(name, errors):
    X, y = read_numeric_csv(SHARED / f"tables/{name}.csv")
    solution = cutline.solve(X, y)
    scores = solution.rule.scores(X)
    assert (solution.errors, solution.status) == (errors, "optimal")
    assert np.sum((scores > 0) != (y == solution.classes[1])) == errors
    assert np.abs(scores).min() > 1e-6


def test_tall_table_is_no_worse_than_best_threshold():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=60_000)
    x = rng.normal(size=len(y)) + 2 * y
    threshold_errors = (y == 0).sum() + np.cumsum(2 * y[x.argsort()] - 1).min()
    assert cutline.solve(x[:, None], y).errors == threshold_errors
    wider = cutline.solve(np.c_[x, rng.normal(size=len(y))], y)
    assert wider.optimal
    assert 0.99 * threshold_errors < wider.errors <= threshold_errors


def test_binary_feature_gives_one_threshold_per_level():
    rng = np.random.default_rng(1)
    level, y = rng.integers(2, size=(2, 40_000))
    x = rng.normal(size=len(y)) + 2 * y + level
    level_errors = [
        (part == 0).sum() + np.cumsum(2 * part - 1).min()
        for part in (y[level == value][x[level == value].argsort()] for value in (0, 1))
    ]
    solution = cutline.solve(np.c_[level, x], y)
    assert (solution.errors, solution.status) == (sum(level_errors), "optimal")
