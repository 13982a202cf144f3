"""The cell bound and the bounds of open sizes, against naive references."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from subset_references import enumerate_minima, make_problem

import cutline
from cutline.core.sample import make_sample
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.feature_selection.cell_bound import create_cell_bound
from cutline.feature_selection.incumbents import SubsetIncumbents
from cutline.feature_selection.problem import make_selection_problem
from cutline.feature_selection.size_bounds import SizeBoundSearch
from cutline.feature_selection.subset_solver import SubsetSolver


def make_discrete_sample(seed, row_count=150, column_count=7, value_counts=(2, 2, 2, 3, 4)):
    rng = np.random.default_rng(seed)
    X = rng.integers(rng.choice(value_counts, column_count), size=(row_count, column_count))
    scores = X @ rng.normal(size=column_count) + rng.normal(size=row_count)
    return make_sample(X, scores > np.median(scores), rng.integers(1, 4, row_count))


def compute_naive_bound(problem, subset):
    costs = {True: Counter(), False: Counter()}
    X = problem.select_predictors(subset).X
    for row, is_positive, cost in zip(X, problem.rows.positive, problem.cost, strict=True):
        costs[bool(is_positive)][tuple(row)] += int(cost)
    return (costs[True] & costs[False]).total()


@pytest.mark.parametrize("seed", range(5))
def test_cell_bounds_match_naive_counts(seed):
    blocks = [[0], [1, 4], [2], [3], [5], [6]]
    problem = make_selection_problem(make_discrete_sample(seed), blocks)
    cell_bound = create_cell_bound(problem)
    for included in [(), *combinations(range(len(blocks)), 2)]:
        candidates = np.setdiff1d(np.arange(len(blocks)), included)
        expected = [compute_naive_bound(problem, (*included, index)) for index in candidates]
        assert cell_bound.bound_additions(included, candidates).tolist() == expected

        suffix_bounds = [
            compute_naive_bound(problem, (*included, *candidates[start:]))
            for start in range(len(candidates))
        ]
        for cutoff in {bound + offset for bound in suffix_bounds for offset in (0, 1)} - {0}:
            expected_count = sum(bound < cutoff for bound in suffix_bounds)
            assert cell_bound.count_open_suffixes(included, candidates, cutoff) == expected_count


def test_many_valued_predictor_prunes_nothing():
    sample = make_discrete_sample(0, column_count=3)
    X = np.column_stack((sample.X, np.arange(len(sample.X))))
    problem = make_selection_problem(make_sample(X, sample.positive), [[0], [1], [2], [3]])
    cell_bound = create_cell_bound(problem)
    assert cell_bound.bound_additions((3,), np.arange(3)).tolist() == [0, 0, 0]
    assert cell_bound.count_open_suffixes((), np.array([0, 3, 1]), 1) == 2


@pytest.mark.parametrize("seed", range(4))
def test_discrete_table_matches_enumeration(seed):
    sample = make_discrete_sample(seed, row_count=90, column_count=8)
    result = cutline.best_subsets(sample, max_size=4)
    assert result.optimal
    assert [model.errors for model in result.models] == enumerate_minima(sample, 4)


@pytest.mark.parametrize("seed", range(4))
def test_size_bounds_rise_to_least_cell_bound(seed):
    problem = make_problem(make_discrete_sample(seed, column_count=8))
    solver = SubsetSolver(Termination(None, None), TaskExecutor(1))
    incumbents = SubsetIncumbents(problem, solver, 5)
    search = SizeBoundSearch(incumbents, create_cell_bound(problem))
    sizes = range(1, 6)
    expected = [
        min(compute_naive_bound(problem, subset) for subset in combinations(range(8), size))
        for size in sizes
    ]
    while search.run_step():
        assert all(incumbents.get_lower_bound(size) <= expected[size - 1] for size in sizes)
    assert [incumbents.get_lower_bound(size) for size in sizes] == expected
