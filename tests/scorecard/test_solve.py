"""The optimal scorecard equals that of naive enumeration, and a stopped search stays valid."""

import numpy as np
import pytest
from datasets import SHARED, needs_shared
from scorecard_enumeration import (
    OPTION_NAMES,
    compute_objective,
    enumerate_optimum,
    generate_binary_table,
    generate_options,
)
from sklearn.exceptions import ConvergenceWarning

from cutline import ScorecardDiscriminant
from cutline.exact.search import tree
from cutline.scorecard.search import moments
from cutline.scorecard.search.exhaustive import ExhaustiveSearch


def summarize_card(model):
    points = [item.points for item in model.items_]
    return model.objective_value_, len(points), sum(map(abs, points))


@pytest.mark.parametrize("option_name", OPTION_NAMES)
@pytest.mark.parametrize("seed", range(6))
def test_card_matches_enumeration(seed, option_name):
    rng = np.random.default_rng([seed, OPTION_NAMES.index(option_name)])
    size, max_points = [(2, 3), (3, 1), (3, 3), (4, 2), (5, 1), (4, 2)][seed]
    X, y = generate_binary_table(rng, 70, 7)
    options, weight = generate_options(rng, option_name, X.shape)
    model = ScorecardDiscriminant(size, max_points, **options).fit(X, y, weight)

    expected = enumerate_optimum(X, y, weight, size, max_points, **options)
    assert summarize_card(model) == pytest.approx(expected, rel=1e-13)
    assert model.optimal_
    class_costs = np.where(y, options.get("costs", {}).get(True, 1), 1)
    costs = class_costs if weight is None else class_costs * weight
    assert compute_objective(model.predict(X), y, costs, options) == pytest.approx(expected[0])
    assert model.errors_ == costs[model.predict(X) != y].sum()


@pytest.mark.parametrize("seed", range(3))
def test_card_on_more_candidates_than_vector_lanes_matches_enumeration(seed):
    X, y = generate_binary_table(np.random.default_rng(seed), 90, 19)
    model = ScorecardDiscriminant(3, 2).fit(X, y)
    assert summarize_card(model) == enumerate_optimum(X, y, None, 3, 2)


@pytest.mark.parametrize("points", [(2, 1, 1), (3, 2, 2, 1), (5, 4, 3, 2, 1), (5, 3, 3, 2, 2)])
def test_points_above_the_sufficient_limit_do_not_improve_the_card(points):
    size = len(points)
    X = (np.arange(2**size)[:, None] >> np.arange(size)) & 1
    for threshold in range(1, sum(points) + 1):
        y = X @ points >= threshold
        limited = ScorecardDiscriminant(size, 9).fit(X, y)
        used = [item.feature for item in limited.items_]
        unlimited = ScorecardDiscriminant(len(used), 9, include=used).fit(X, y)
        assert limited.errors_ == 0
        assert summarize_card(limited) == summarize_card(unlimited)


def test_card_does_not_depend_on_threads_tables_or_suspension(monkeypatch):
    X, y = generate_binary_table(np.random.default_rng(1), 150, 26)
    expected = ScorecardDiscriminant(n_jobs=1).fit(X, y)
    assert ScorecardDiscriminant(n_jobs=2).fit(X, y).items_ == expected.items_
    monkeypatch.setattr(moments, "_MAX_TABLE_SIZE", 100)
    monkeypatch.setattr(tree, "_MAX_WORK_QUANTUM", 3_000)
    assert summarize_card(ScorecardDiscriminant(n_jobs=1).fit(X, y)) == summarize_card(expected)


@pytest.mark.parametrize("seed", range(3))
def test_search_suspended_at_every_node_matches_enumeration(seed, monkeypatch):
    monkeypatch.setattr(tree, "_MAX_WORK_QUANTUM", 1)
    X, y = generate_binary_table(np.random.default_rng(seed), 60, 6)
    model = ScorecardDiscriminant(4, 3).fit(X, y)
    assert summarize_card(model) == enumerate_optimum(X, y, None, 4, 3)


def test_stopped_search_has_a_valid_bound():
    X, y = generate_binary_table(np.random.default_rng(2), 400, 9)
    minimum = ScorecardDiscriminant().fit(X, y).errors_
    with pytest.warns(ConvergenceWarning, match="node limit"):
        model = ScorecardDiscriminant(node_limit=20).fit(X, y)
    assert 0 < model.lower_bound_ <= minimum <= model.errors_ == (model.predict(X) != y).sum()
    assert not model.optimal_


def test_expired_time_limit_gives_a_valid_card_and_bound():
    X, y = generate_binary_table(np.random.default_rng(2), 400, 9)
    with pytest.warns(ConvergenceWarning, match="time limit"):
        model = ScorecardDiscriminant(time_limit=1e-9).fit(X, y)
    assert model.lower_bound_ <= ScorecardDiscriminant().fit(X, y).errors_ <= model.errors_
    assert model.errors_ == (model.predict(X) != y).sum()


def test_interrupt_keeps_the_best_card(monkeypatch):
    search_size = ExhaustiveSearch.search_size

    def interrupt_at_size_three(search, size):
        if size == 3:
            raise KeyboardInterrupt
        return search_size(search, size)

    monkeypatch.setattr(ExhaustiveSearch, "search_size", interrupt_at_size_three)
    X, y = generate_binary_table(np.random.default_rng(3), 200, 7)
    model = ScorecardDiscriminant()
    with pytest.warns(ConvergenceWarning), pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.errors_ == enumerate_optimum(X, y, None, 2, 1)[0]


def test_card_of_each_size_matches_enumeration():
    X, y = generate_binary_table(np.random.default_rng(4), 120, 6)
    by_size = ScorecardDiscriminant(4, 2).fit(X, y).solution_.by_size
    for size in range(5):
        assert by_size[size].lower_bound == enumerate_optimum(X, y, None, size, 2)[0]
        assert by_size[size].optimal


@needs_shared
def test_adult_has_the_known_minimum():
    table = np.loadtxt(SHARED / "scorecards/adult.csv.gz", delimiter=",", skiprows=1)
    model = ScorecardDiscriminant(5, 10).fit(table[:, 1:], table[:, 0])
    assert (model.errors_, model.lower_bound_) == (5642, 5642)
