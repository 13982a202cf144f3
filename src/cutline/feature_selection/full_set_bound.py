"""The partition bound on all predictors, which holds for every subset and so for every size."""

from functools import cached_property
from typing import NamedTuple

from cutline.core.arrays import Floats
from cutline.exact.heuristics.initial_solution import compute_initial_rule
from cutline.exact.partition.bound import PartitionBound
from cutline.exact.presolve.whitening import to_original_space, whiten_points
from cutline.exact.problem import build_problem
from cutline.exact.search.tree import SearchContext
from cutline.exact.statistics import SearchStatistics
from cutline.feature_selection.incumbents import SubsetIncumbents

# Work is in the units of the exact search. A short search for subsets ends before it needs a bound.
START_WORK = 300_000_000
START_WORK_PER_CELL = 2000
WORK_FRACTION = 0.15
# A search on one subset cannot be interrupted, so a long one is preceded by this much.
MIN_WORK_BEFORE_LONG_SEARCH = 500_000_000
MIN_ROWS_PER_COLUMN = 8  # with fewer, the parts are separable


class _Partition(NamedTuple):
    bound: PartitionBound
    rule: Floats  # guides the splits
    objective_offset: int


class FullSetBound:
    """Raises `SubsetIncumbents.global_lower_bound` with a fraction of the work."""

    def __init__(self, incumbents: SubsetIncumbents) -> None:
        self._incumbents = incumbents
        X = incumbents.problem.rows.X
        self._start_work = max(START_WORK, START_WORK_PER_CELL * X.size)
        self._is_finished = len(X) < MIN_ROWS_PER_COLUMN * X.shape[1]
        self._work = 0

    @property
    def is_ready_for_long_search(self) -> bool:
        return self._is_finished or self._work >= MIN_WORK_BEFORE_LONG_SEARCH

    def run_due_rounds(self) -> None:
        """Catch up with `WORK_FRACTION` of the work on subsets."""
        subset_work = self._incumbents.solver.estimate_search_work()
        if subset_work >= self._start_work:
            self.run_rounds(WORK_FRACTION * subset_work)

    def run_rounds(self, total_work: float) -> None:
        """Run until the bound has had `total_work`. Raises `SearchStoppedError` at a limit."""
        incumbents = self._incumbents
        solver = incumbents.solver
        context = SearchContext(solver.termination, solver.executor, SearchStatistics())
        while not self._is_finished and self._work < total_work:
            solver.check_limits()
            bound, rule, objective_offset = self._partition
            bound.run_round(rule, context)
            lower_bound = bound.lower_bound + objective_offset
            incumbents.global_lower_bound = max(incumbents.global_lower_bound, lower_bound)
            self._work = bound.work
            self._is_finished = bound.is_finished

    @cached_property
    def _partition(self) -> _Partition:
        selection = self._incumbents.problem
        sample = selection.select_predictors(tuple(range(selection.predictor_count)))
        problem = build_problem(sample, selection.cost)
        data = whiten_points(problem.points, lambda: False)
        assert data is not None
        rule = to_original_space(data, compute_initial_rule(data))
        return _Partition(PartitionBound(problem, data), rule, problem.objective_offset)
