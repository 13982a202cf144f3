"""Tables and fixtures for the tests of the partition bound."""

import numpy as np

from cutline.core.sample import make_sample
from cutline.exact.heuristics.initial_solution import compute_initial_rule
from cutline.exact.partition.bound import PartitionBound
from cutline.exact.presolve.cost_scaling import scale_costs
from cutline.exact.presolve.whitening import to_original_space, whiten_points
from cutline.exact.problem import build_problem
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchContext
from cutline.exact.statistics import SearchStatistics


def generate_wide_table(row_count=1500):
    """Return a table that is too wide to prove: 2 continuous columns and 16 skewed indicators."""
    rng = np.random.default_rng(0)
    indicators = rng.random((row_count, 16)) < np.geomspace(0.5, 0.01, 16)
    X = np.column_stack((rng.normal(size=(row_count, 2)), indicators))
    positive = X[:, 0] + X[:, 2] - X[:, 3] + rng.logistic(size=row_count) > 0
    return X, positive, np.ones(row_count)


def create_context(n_jobs=1):
    return SearchContext(Termination(None, None), TaskExecutor(n_jobs), SearchStatistics())


def create_partition_bound(X, positive, weight):
    """Return the bound before its first round, its problem, the cost scale and a starting rule."""
    sample = make_sample(X, positive, weight)
    scale = scale_costs(sample)
    problem = build_problem(sample, scale.row_costs)
    data = whiten_points(problem.points, lambda: False)
    rule = to_original_space(data, compute_initial_rule(data))
    return PartitionBound(problem, data), problem, scale, rule
