"""The bound on all predictors, for the sizes that a limit leaves unproven."""

import pytest
from enumeration import generate_gaussians
from partitions import generate_wide_table

import cutline
from cutline.exact.search import termination
from cutline.feature_selection import branching, full_set_bound


@pytest.fixture
def early_bound(monkeypatch):
    monkeypatch.setattr(full_set_bound, "START_WORK", 0)
    monkeypatch.setattr(full_set_bound, "START_WORK_PER_CELL", 0)
    monkeypatch.setattr(full_set_bound, "WORK_FRACTION", 1)


@pytest.mark.usefixtures("early_bound")
def test_unproven_sizes_get_at_least_half_the_errors_as_bound():
    X, positive, _ = generate_wide_table(800)
    largest = cutline.best_subsets(X, positive, node_limit=60_000, time_limit=None).models[-1]
    assert largest.errors / 2 < largest.lower_bound < largest.errors


@pytest.mark.usefixtures("early_bound")
@pytest.mark.parametrize("is_every_leaf_long", [False, True])
def test_bound_does_not_change_proven_minima(monkeypatch, is_every_leaf_long):
    X, y = generate_gaussians(400, 4)
    if is_every_leaf_long:
        monkeypatch.setattr(branching, "MIN_WORK_BEFORE_LONG_SEARCH", 1000)
    actual = [(model.errors, model.lower_bound) for model in cutline.best_subsets(X, y).models]
    monkeypatch.setattr(full_set_bound, "MIN_ROWS_PER_COLUMN", len(X))
    assert actual == [(model.errors,) * 2 for model in cutline.best_subsets(X, y).models]


@pytest.mark.usefixtures("early_bound")
def test_progress_of_max_features_reports_the_bound(monkeypatch):
    monkeypatch.setattr(termination, "_PROGRESS_INTERVAL", 0)
    X, positive, _ = generate_wide_table(800)
    states = []
    solution = cutline.solve(X, positive, max_features=5, node_limit=20_000, progress=states.append)
    assert 0 < states[-1].lower_bound <= solution.lower_bound
