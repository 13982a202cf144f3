"""The best subset of each size, with its rule and a lower bound on all subsets of that size."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.core.evaluation import count_errors
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.solution import Solution, determine_status
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.feature_selection.branching import SubsetBranchAndBound
from cutline.feature_selection.incumbents import Incumbent, SubsetIncumbents
from cutline.feature_selection.problem import Subset, make_selection_problem
from cutline.feature_selection.subset_solver import (
    SearchStoppedError,
    SubsetSolver,
    maximize_margin,
)
from cutline.kernels.compilation import get_running_time

# After a limit, margins are maximized only briefly and on small subsets.
POSTSOLVE_TIMEOUT = 0.1  # seconds, for all open sizes together
MAX_POSTSOLVE_CELLS = 50_000

type SizeProgress = Callable[[int, float, float], None]


class SubsetSolution(NamedTuple):
    subset: Subset
    columns: list[int]
    solution: Solution  # its rule is on `columns`; its bound holds for every subset of the size
    is_last: bool  # no larger subset has fewer errors or, after a limit, was found to


def find_best_subsets(
    sample: Sample,
    blocks: Sequence[Sequence[int]],
    sizes: Sequence[int],
    termination: Termination,
    n_jobs: int | None,
    progress: SizeProgress | None = None,
) -> Generator[SubsetSolution]:
    """Solve each size lazily, as the generator is advanced.

    Parameters
    ----------
    sample : Sample
    blocks : sequence of sequences of int
        The columns of each predictor, sorted by first column.
    sizes : sequence of int
        Numbers of predictors, in increasing order.
    termination : Termination
        Limits for all sizes together. Its `reason` is set at a limit or on Ctrl-C.
    n_jobs : int or None
        Number of threads.
    progress : callable, optional
        Called with the current size, its incumbent's errors, and its lower bound.

    Yields
    ------
    SubsetSolution
        One for each size. After a limit, it is the incumbent with a valid lower bound.
    """
    with closing(TaskExecutor(n_jobs, None)) as executor:
        problem = make_selection_problem(sample, blocks)
        incumbents = SubsetIncumbents(problem, SubsetSolver(termination, executor), sizes[-1])
        search = _BestSubsetSearch(sample, incumbents)
        for size in sizes:
            if progress:
                termination.progress_callback = partial(
                    _report_progress, progress, incumbents, size
                )
            yield search.solve_size(size)


class _BestSubsetSearch:
    """Runs branch and bound for a size, and converts its incumbent to a `SubsetSolution`."""

    def __init__(self, sample: Sample, incumbents: SubsetIncumbents) -> None:
        self._sample = sample
        self._incumbents = incumbents
        self._problem = incumbents.problem
        self._termination = incumbents.solver.termination
        self._branch_and_bound = SubsetBranchAndBound(incumbents)
        self._postsolve_deadline = np.inf
        self._recounted: Incumbent | None = None
        self._recounted_errors: float = 0

    def solve_size(self, size: int) -> SubsetSolution:
        try:
            if self._termination.reason is None:
                lower_bound = self._branch_and_bound.solve_size(size)
                return self._make_solution(size, lower_bound, postsolve=True)
        except SearchStoppedError:
            pass
        except KeyboardInterrupt:
            self._termination.reason = "interrupted"
        return self._make_unproven_solution(size)

    def _make_unproven_solution(self, size: int) -> SubsetSolution:
        now = get_running_time()
        self._postsolve_deadline = min(self._postsolve_deadline, now + POSTSOLVE_TIMEOUT)
        is_small = self._problem.row_count * (size + 1) <= MAX_POSTSOLVE_CELLS
        postsolve = is_small and now < self._postsolve_deadline
        lower_bound = self._incumbents.get_lower_bound(size)
        return self._make_solution(size, lower_bound, postsolve=postsolve)

    def _make_solution(self, size: int, lower_bound: int, *, postsolve: bool) -> SubsetSolution:
        incumbents = self._incumbents
        incumbent = incumbents.by_size[size]
        subset = tuple(sorted(incumbents.get_padded_subset(size)))
        columns = self._problem.get_columns(subset)
        rule = _embed_rule(incumbent.rule, self._problem.get_columns(incumbent.subset), columns)
        errors = self._count_errors(incumbent)
        solution = Solution(rule, self._sample.classes, errors, 0, "decided", 0, False)
        if postsolve:
            solution = self._postsolve_solution(subset, solution, lower_bound)
        solution = self._attach_bound(solution, lower_bound)
        if self._termination.reason:
            min_cost = incumbents.by_size[-1].cost
        else:
            min_cost = incumbents.global_lower_bound
        return SubsetSolution(subset, columns, solution, incumbent.cost <= min_cost)

    def _count_errors(self, incumbent: Incumbent) -> float:
        """Recount `incumbent` on the sample, with a cache: after a limit, many sizes share one."""
        if incumbent is not self._recounted:
            sample = self._sample.take_columns(self._problem.get_columns(incumbent.subset))
            self._recounted_errors = count_errors(incumbent.rule, sample)
            self._recounted = incumbent
        return self._recounted_errors

    def _postsolve_solution(self, subset: Subset, solution: Solution, lower_bound: int) -> Solution:
        sample = self._sample.take_columns(self._problem.get_columns(subset))
        known_bound = self._problem.convert_to_errors(lower_bound, solution.errors)
        max_margin = maximize_margin(sample, solution.rule, known_bound)
        if max_margin.status == "interrupted":
            self._termination.reason = "interrupted"
        if max_margin.errors < solution.errors:
            self._incumbents.evaluate_candidate(subset, max_margin.rule)
        return max_margin if max_margin.errors <= solution.errors else solution

    def _attach_bound(self, solution: Solution, lower_bound: int) -> Solution:
        min_errors = self._problem.convert_to_errors(lower_bound, solution.errors)
        status = determine_status(solution.errors, min_errors, self._termination.reason)
        nodes = self._termination.node_count
        return replace(solution, lower_bound=min_errors, status=status, nodes=nodes)


def _report_progress(progress: SizeProgress, incumbents: SubsetIncumbents, size: int) -> None:
    cost = incumbents.by_size[size].cost
    lower_bound = min(incumbents.get_lower_bound(size), cost)
    progress(size, *map(incumbents.problem.convert_to_errors, (cost, lower_bound)))


def _embed_rule(rule: LinearRule, columns: Sequence[int], superset: Sequence[int]) -> LinearRule:
    """Express a rule on `columns` as one on the sorted `superset` of them."""
    coef = np.zeros(len(superset))
    coef[np.searchsorted(superset, columns)] = rule.coef
    return LinearRule(coef, rule.intercept)
