"""The parallel jobs of one round on a set of parts."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.exact.partition.deepening import PartDeepening
from cutline.exact.partition.part import Part
from cutline.exact.partition.solver import PartSolver
from cutline.exact.problem import Problem
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchContext
from cutline.exact.statistics import SearchStatistics


class RoundPlan(NamedTuple):
    job_counts: dict[Part, int]  # above 1 only for a part with an open tree
    work_quantum: int  # of each job
    min_priority: float  # below it, a part with a single job yields its thread


class _JobResult(NamedTuple):
    work: int
    node_count: int


class PartRound:
    """A part gets one job that runs its successive targets, or several that share its tree."""

    def __init__(
        self, problem: Problem, reference_cost: float, rule: Floats, plan: RoundPlan
    ) -> None:
        self.work = 0
        self._problem = problem
        self._reference_cost = reference_cost
        self._rule = rule
        self._plan = plan

    def run_jobs(self, context: SearchContext) -> list[Part]:
        """Return the parts that were searched, which is all of them unless the search stopped."""
        termination = context.termination
        job_counts = self._plan.job_counts
        node_limit = -(-termination.remaining_nodes // sum(job_counts.values()))  # rounded up
        jobs_by_part = {
            part: self._create_jobs(part, termination.create_child(node_limit))
            for part in job_counts
        }
        jobs = [job for part_jobs in jobs_by_part.values() for job in part_jobs]
        results = iter(context.executor.run_local_jobs(jobs, termination.is_stopped))
        searched_parts = []
        for part, part_jobs in jobs_by_part.items():
            part_results = list(islice(results, len(part_jobs)))
            if all(result is None for result in part_results):
                continue
            is_single = job_counts[part] == 1
            result = part_results[0] if is_single else _record_task_results(part, part_results)
            assert result is not None
            self.work += result.work
            termination.add_nodes(result.node_count)
            searched_parts.append(part)
        return searched_parts

    def _create_jobs(self, part: Part, termination: Termination) -> list[Callable[[], Any]]:
        job_count = self._plan.job_counts[part]
        if job_count == 1:
            return [partial(self._run_quantum, part, termination)]
        assert part.deepening is not None
        solver = part.deepening.solver
        assert solver.tree is not None
        quantum = self._plan.work_quantum
        return solver.create_task_jobs(solver.tree, job_count, quantum, termination.remaining_nodes)

    def _run_quantum(self, part: Part, termination: Termination) -> _JobResult:
        """Search `part` on a worker thread. Only its `deepening` changes."""
        termination.progress_callback = None
        initial_work = 0 if part.deepening is None else part.deepening.solver.work
        if part.deepening is None:
            problem = self._problem.take_points(np.sort(part.members), INFINITE_COST)
            context = SearchContext(Termination(None, None), TaskExecutor(1), SearchStatistics())
            solver = PartSolver(problem, context)
            part.deepening = PartDeepening(solver, part.estimate_first_work(), self._reference_cost)
        _, quantum, min_priority = self._plan
        part.deepening.run_quantum(part.lower_bound, self._rule, quantum, min_priority, termination)
        return _JobResult(part.deepening.solver.work - initial_work, termination.node_count)


def _record_task_results(part: Part, results: list[Any]) -> _JobResult:
    assert part.deepening is not None
    solver = part.deepening.solver
    assert solver.tree is not None
    initial_work = solver.work
    initial_node_count = solver.context.termination.node_count
    part.deepening.record_task_results(solver.tree, results)
    node_count = solver.context.termination.node_count - initial_node_count
    return _JobResult(solver.work - initial_work, node_count)
