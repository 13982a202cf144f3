"""The interface between the search machinery and a branch-and-bound algorithm.

All costs are integers, and all work is counted, never timed.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from cutline.core.arrays import Ints
from cutline.kernels.records import Record

INFINITE_COST = 2**62


class Task(Protocol):
    """A picklable set of open nodes."""

    def get_split_depth(self) -> float:
        """Return the depth of the subtree that `split` would detach, or inf if there is none."""

    def split(self) -> tuple[Self, Self]:
        """Return the rest of this task, and its shallowest open subtree."""


class Subproblem(Protocol):
    """A smaller problem on which pruned nodes depend. The owner of the tree solves it."""

    @property
    def key(self) -> bytes:
        """Equal for subproblems with the same minimum."""

    @property
    def fixed_cost(self) -> int:
        """What those nodes cost in addition to the subproblem's minimum."""


class TaskResult[IncumbentT](NamedTuple):
    remaining_task: Any  # a Task, or None if its nodes are all closed
    incumbent: IncumbentT
    counters: Record  # with at least `node_count` and `work`; see `exact.statistics`
    subproblems: Sequence[Subproblem]
    unresolved_bound: int  # the least bound of the nodes that were abandoned for rounding
    root_bound: int  # a bound on the whole problem, or 0
    log: Ints  # the proof log's buffer
    log_size: int  # the length of the log; if it exceeds the buffer's, the log is incomplete


class Engine[IncumbentT](Protocol):
    """An algorithm bound to one problem. It is picklable, and runs tasks from several threads."""

    name: ClassVar[str]
    # The least factor by which the work of a proof grows with each further error.
    min_work_growth: ClassVar[float]

    @property
    def cell_count(self) -> int:
        """The size of the data, which determines the overhead of starting or sending a task."""

    @property
    def reference_cost(self) -> float:
        """The cost of one typical error."""

    @property
    def has_large_tasks(self) -> bool:
        """Whether a task holds so much memory that few should exist at a time."""

    def create_root_task(self) -> Task:
        """Return the task that covers every solution."""

    def create_incumbent(self, cutoff: int) -> IncumbentT:
        """Return an empty incumbent that accepts solutions with a cost below `cutoff`."""

    def run_task(
        self,
        task: Any,
        incumbent: IncumbentT,
        work_limit: int,
        node_limit: int,
        log_capacity: int = 0,
    ) -> TaskResult[IncumbentT]:
        """Search until about a limit, deterministically, updating `incumbent` in place.

        The result's `remaining_task` replaces `task`, whose buffers it may reuse. With
        `log_capacity`, the result has a proof log.
        """
