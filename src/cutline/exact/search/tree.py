"""A branch-and-bound tree: an engine's attempt to prove that nothing costs less than a cutoff."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from cutline.exact.search.engine import INFINITE_COST, Engine, Task, TaskResult
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.exact.statistics import SearchStatistics

# The tasks per round grow with the work, because each split delays sharing a better rule. Many
# tasks end before their quantum, so the maximum is several times the cores that it keeps busy.
MIN_TASKS_PER_ROUND = 4
MAX_TASKS_PER_ROUND = 96
_WORK_PER_EXTRA_TASK = 18_000_000
# The buffers of a large task are proportional to the data, which limits their number.
_MAX_LARGE_TASK_CELLS = 16_000_000
_LARGE_TASK_WORK_PER_CELL = 300
# The work of one task in one round: enough to repay a thread's overhead and the flows that a
# resumed task computes again, and little enough to stop promptly.
_MIN_WORK_QUANTUM = 6_000_000
_MAX_WORK_QUANTUM = 50_000_000
_MIN_WORK_PER_CELL = 15  # resuming a task reads all the data
_ROUND_WORK_DIVISOR = 3  # a round adds at most about the tree's work divided by this


class SearchContext(NamedTuple):
    """What all trees of a search, and those of its subproblems, share."""

    termination: Termination
    executor: TaskExecutor
    statistics: SearchStatistics
    earlier_work: int = 0  # of the trees that led to this one, which lets it start with more tasks


@dataclass(slots=True)
class SearchTree[IncumbentT]:
    """The open tasks of a tree, and the bounds of what it has closed.

    Work proceeds in rounds, and the tasks of a round see each other's solutions only after it. The
    results therefore do not depend on the number of threads.
    """

    engine: Engine[IncumbentT]
    tasks: list[Task]
    cutoff: int = INFINITE_COST  # the upper bound applies instead where it is lower
    unresolved_bound: int = INFINITE_COST  # of the closed nodes that may be below the cutoff
    root_bound: int = 0
    work: int = 0
    pending_subproblems: dict[bytes, Any] = field(default_factory=dict)  # by Subproblem.key

    @property
    def is_finished(self) -> bool:
        return not self.tasks and not self.pending_subproblems

    def compute_lower_bound(self, upper_bound: int) -> int:
        """Return the bound that this tree has proven, given the incumbent's cost."""
        bound = min(self.cutoff, self.unresolved_bound) if self.is_finished else 0
        return min(max(bound, self.root_bound), upper_bound)

    def run_inline(
        self, incumbent: IncumbentT, work_limit: int, node_limit: int, context: SearchContext
    ) -> None:
        """Run the only task on this thread, directly on the search's own `incumbent`."""
        (task,) = self.tasks
        node_limit = min(node_limit, context.termination.remaining_nodes)
        result = self.engine.run_task(task, incumbent, work_limit, node_limit)
        self._record_result(result, context)
        self.tasks = [] if result.remaining_task is None else [result.remaining_task]

    def run_round(
        self,
        upper_bound: int,
        merge_incumbent: Callable[[IncumbentT], None],
        context: SearchContext,
    ) -> None:
        """Run every task for one quantum, and pass each one's incumbent to `merge_incumbent`."""
        task_count = max(self._choose_task_count(self.work + context.earlier_work), len(self.tasks))
        self.split_tasks(task_count)
        work_limit = self._choose_work_quantum(task_count)
        node_limit = -(-context.termination.remaining_nodes // len(self.tasks))  # rounded up
        jobs = self.create_jobs(upper_bound, work_limit, node_limit)
        results = context.executor.run_jobs(
            jobs, self.engine, work_limit, self.engine.cell_count, context.termination.is_stopped
        )
        self.record_results(results, merge_incumbent, context)

    def split_tasks(self, task_count: int) -> None:
        """Detach the shallowest subtrees until there are `task_count` tasks, if possible."""
        depths = [task.get_split_depth() for task in self.tasks]
        while len(self.tasks) < task_count and (min_depth := min(depths)) < math.inf:
            index = depths.index(min_depth)
            halves = self.tasks[index].split()
            self.tasks[index : index + 1] = halves
            depths[index : index + 1] = [task.get_split_depth() for task in halves]

    def create_jobs(
        self, upper_bound: int, work_limit: int, node_limit: int
    ) -> list[Callable[[Engine[IncumbentT]], TaskResult[IncumbentT]]]:
        """Return a picklable job for each task. It takes the tree's engine."""
        cutoff = min(upper_bound, self.cutoff)
        return [partial(_run_task, task, cutoff, work_limit, node_limit) for task in self.tasks]

    def record_results(
        self,
        results: Sequence[TaskResult[IncumbentT] | None],
        merge_incumbent: Callable[[IncumbentT], None],
        context: SearchContext,
    ) -> None:
        """Apply the `results` of the first jobs. A task without a result stays as it was."""
        remaining_tasks = []
        for task, result in zip_longest(self.tasks, results):
            if result is None:
                remaining_tasks.append(task)
                continue
            self._record_result(result, context)
            merge_incumbent(result.incumbent)
            if result.remaining_task is not None:
                remaining_tasks.append(result.remaining_task)
        self.tasks = remaining_tasks

    def close_subproblem(self, key: bytes, lower_bound: int) -> None:
        """Remove a pending subproblem, given a lower bound on its minimum."""
        bound = self.pending_subproblems[key].fixed_cost + lower_bound
        self.unresolved_bound = min(self.unresolved_bound, bound)
        del self.pending_subproblems[key]

    def _choose_task_count(self, work: int) -> int:
        work_per_task = _WORK_PER_EXTRA_TASK
        max_count = MAX_TASKS_PER_ROUND
        if self.engine.has_large_tasks:
            work_per_task = max(_LARGE_TASK_WORK_PER_CELL * self.engine.cell_count, work_per_task)
            max_count = min(_MAX_LARGE_TASK_CELLS // self.engine.cell_count, max_count)
        return max(min(MIN_TASKS_PER_ROUND + work // work_per_task, max_count), MIN_TASKS_PER_ROUND)

    def _choose_work_quantum(self, task_count: int) -> int:
        """With fewer tasks than `task_count`, a short round soon gives more nodes to split."""
        quantum = min(self.work // (_ROUND_WORK_DIVISOR * task_count), _MAX_WORK_QUANTUM)
        quantum = quantum * len(self.tasks) // task_count
        resume_work = min(_MIN_WORK_PER_CELL * self.engine.cell_count, _MAX_WORK_QUANTUM)
        return max(quantum, resume_work, _MIN_WORK_QUANTUM)

    def _record_result(self, result: TaskResult[IncumbentT], context: SearchContext) -> None:
        context.statistics.add_counters(self.engine.name, result.counters)
        context.termination.add_nodes(int(result.counters["node_count"]))
        self.work += int(result.counters["work"])
        self.unresolved_bound = min(self.unresolved_bound, result.unresolved_bound)
        self.root_bound = max(self.root_bound, result.root_bound)
        for subproblem in result.subproblems:
            known = self.pending_subproblems.get(subproblem.key)
            if known is None or subproblem.fixed_cost < known.fixed_cost:
                self.pending_subproblems[subproblem.key] = subproblem


def _run_task[IncumbentT](
    task: Task, cutoff: int, work_limit: int, node_limit: int, engine: Engine[IncumbentT]
) -> TaskResult[IncumbentT]:
    return engine.run_task(task, engine.create_incumbent(cutoff), work_limit, node_limit)
