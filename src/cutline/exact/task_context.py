"""What the kernels of both linear engines write to while they run one task."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.exact.incumbent import Incumbent
from cutline.exact.search.engine import INFINITE_COST, Subproblem, TaskResult
from cutline.exact.statistics import COUNTERS_DTYPE
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, create_record

_STATE_DTYPE = np.dtype(
    [("unresolved_bound", np.int64), ("root_bound", np.int64), ("log_size", np.int64)]
)


class TaskContext(NamedTuple):
    incumbent: Incumbent
    counters: Record  # see `statistics`
    state: Record  # its fields are described in TaskResult
    log: Ints  # see `proof_log`; empty unless a certificate is being written

    def build_result(
        self, remaining_task: Any, subproblems: Sequence[Subproblem] = ()
    ) -> TaskResult[Incumbent]:
        unresolved_bound, root_bound, log_size = self.state.item()
        return TaskResult(
            remaining_task,
            self.incumbent,
            self.counters,
            subproblems,
            unresolved_bound,
            root_bound,
            self.log,
            log_size,
        )


def create_task_context(incumbent: Incumbent, log_capacity: int = 0) -> TaskContext:
    state = create_record(_STATE_DTYPE)
    state["unresolved_bound"] = INFINITE_COST
    log = np.empty(log_capacity, np.int64)
    return TaskContext(incumbent, create_record(COUNTERS_DTYPE), state, log)


@noalloc_helper
def record_unresolved_node(state: Record, counters: Record, lower_bound: int) -> None:
    """Account for a node that rounding keeps from being either pruned or split."""
    counters.unresolved_nodes += 1
    if lower_bound < state.unresolved_bound:
        state.unresolved_bound = lower_bound
