"""The exact search on one predictor subset, under limits shared by all subsets."""

from typing import NamedTuple

from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.solution import Solution
from cutline.exact.driver import run_search
from cutline.exact.options import SearchOptions
from cutline.exact.problem import SearchGoal, build_problem
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.exact.solve import minimize_errors
from cutline.feature_selection.problem import SelectionProblem, Subset

SETUP_WORK = 40  # charged for each search, in addition to its nodes
MERGED_VALUES_PER_WORK_UNIT = 40  # each search first merges the rows that its subset makes equal
OVERHEAD_PER_WORK_UNIT = 3000  # in the exact search's units, besides what that search counts


class SearchStoppedError(Exception):
    """A limit was reached. `Termination.reason` names it."""


class SubsetResult(NamedTuple):
    lower_bound: int
    cost: int  # of `rule`, or the cutoff if there is none
    rule: LinearRule | None  # on the subset's columns; None if none was found below the cutoff


class SubsetSolver:
    """Solves subsets one at a time, and counts their nodes against one `termination`."""

    def __init__(self, termination: Termination, executor: TaskExecutor) -> None:
        self.termination = termination
        self.executor = executor
        self.work = 0  # a deterministic measure of time: nodes multiplied by subset size
        self._search_work = 0  # as counted by the exact search

    def estimate_search_work(self) -> int:
        """Return all work so far in the exact search's units, of about a nanosecond."""
        return self._search_work + OVERHEAD_PER_WORK_UNIT * self.work

    def check_limits(self) -> None:
        """Raise `SearchStoppedError` if the time limit or the node limit is reached."""
        if self.termination.is_stopped():
            raise SearchStoppedError

    def solve_subset(
        self,
        problem: SelectionProblem,
        subset: Subset,
        cutoff: int,
        *,
        minimize: bool = False,
        node_limit: int | None = None,
    ) -> SubsetResult:
        """Find a rule on `subset` that costs less than `cutoff`, or prove that none exists.

        The search ends at the first such rule unless `minimize` is set. At `node_limit` it may
        end with neither a rule nor a proof.
        """
        self.check_limits()
        subproblem = build_problem(problem.select_predictors(subset), problem.cost, cutoff)
        self.work += problem.row_count * len(subset) // MERGED_VALUES_PER_WORK_UNIT
        if subproblem.cutoff <= 0:
            return SubsetResult(cutoff, cutoff, None)
        goal = SearchGoal(objective_target=0 if minimize else subproblem.cutoff - 1)
        termination = self.termination.create_child(node_limit)
        result = run_search(subproblem, goal, termination, self.executor)
        self.termination.add_nodes(termination.node_count)
        self.work += termination.node_count * len(subset) + SETUP_WORK
        self._search_work += result.work
        rule = None
        if result.upper_bound < subproblem.cutoff:
            rule = LinearRule(result.best_rule[:-1].copy(), float(result.best_rule[-1]))
        offset = subproblem.objective_offset
        return SubsetResult(result.lower_bound + offset, result.upper_bound + offset, rule)


def maximize_margin(sample: Sample, rule: LinearRule, known_bound: float = 0) -> Solution:
    """Run the root node and the max-margin postsolve from `rule`, and recount the result."""
    options = SearchOptions(node_limit=1, n_jobs=1, start=rule, known_bound=known_bound)
    return minimize_errors(sample, options)
