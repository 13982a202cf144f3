"""The conflict engine: for few errors, many features, or a box that ties keep open."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.exact.conflicts.branching import load_constraints, search_conflicts
from cutline.exact.conflicts.workspace import (
    DECISION_DTYPE,
    FIRST_BRANCH,
    IMPLIED,
    SECOND_BRANCH,
    SimplexWorkspace,
    create_simplex_workspace,
)
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine, ProofHeader
from cutline.exact.search.checkpoint import Arrays
from cutline.exact.search.engine import TaskResult
from cutline.exact.task_context import create_task_context
from cutline.kernels.entry_points import bind_entry_point
from cutline.kernels.records import Records
from cutline.kernels.simd import pad_count

_load_constraints = bind_entry_point(load_constraints)
_search_conflicts = bind_entry_point(search_conflicts)


class ConflictTask(NamedTuple):
    """The node at the end of `trail`, and the open second branches from `root_depth` on."""

    trail: Records
    root_depth: int
    activities: Floats | None = None  # of the rows, carried over from earlier nodes
    paused_workspace: SimplexWorkspace | None = None  # if the task stopped inside a node

    def get_split_depth(self) -> float:
        index = self._find_open_decision()
        if index is None or self.paused_workspace is not None:
            return math.inf
        return int(np.count_nonzero(self.trail["kind"][:index] != IMPLIED))

    def split(self) -> tuple[ConflictTask, ConflictTask]:
        index = self._find_open_decision()
        assert index is not None
        trail = self.trail[: index + 1].copy()
        trail["kind"][index] = SECOND_BRANCH
        return self._replace(root_depth=index + 1), ConflictTask(trail, index + 1, self.activities)

    def _find_open_decision(self) -> int | None:
        kinds = self.trail["kind"][self.root_depth :].tolist()
        return self.root_depth + kinds.index(FIRST_BRANCH) if FIRST_BRANCH in kinds else None


_ROOT_TASK = ConflictTask(np.empty(0, DECISION_DTYPE), 0)


class ConflictEngine(LinearEngine):
    """Branches on rows, and bounds by packing infeasible subsystems. It has no parameters."""

    name = "conflicts"
    min_work_growth = 1.4

    def create_root_task(self) -> ConflictTask:
        return _ROOT_TASK

    def run_task(
        self,
        task: ConflictTask,
        incumbent: Incumbent,
        work_limit: int,
        node_limit: int,
        log_capacity: int = 0,
    ) -> TaskResult[Incumbent]:
        workspace = task.paused_workspace or self.load_workspace(task)
        context = create_task_context(incumbent, log_capacity)
        identity = _get_padded_identity(len(self.data.columns))
        if _search_conflicts(self.data, workspace, identity, context, work_limit, node_limit):
            return context.build_result(None)
        remaining_task = ConflictTask(
            workspace.trail[: workspace.state["depth"]].copy(),
            task.root_depth,
            workspace.constraints.rows["activity"].copy(),
            workspace if workspace.state["is_packing"] else None,
        )
        return context.build_result(remaining_task)

    def load_workspace(self, task: ConflictTask) -> SimplexWorkspace:
        """Return a workspace at the node of `task`."""
        workspace = create_simplex_workspace(self.data, self.data.point_count)
        _load_constraints(self.data, workspace.constraints, workspace.state, task.trail)
        if len(task.trail):
            workspace.trail[: len(task.trail)] = task.trail
            workspace.state["root_depth"] = task.root_depth
        if task.activities is not None:
            workspace.constraints.rows["activity"] = task.activities
        return workspace

    def serialize_task(self, task: ConflictTask) -> Arrays:
        return {"trail": task.trail, "root_depth": np.array(task.root_depth)}

    def deserialize_task(self, arrays: Arrays) -> ConflictTask:
        return ConflictTask(arrays["trail"], int(arrays["root_depth"]))

    def build_proof_header(self) -> ProofHeader:
        # With dropped columns, conflicts are verified in the original space only.
        no_relations = np.empty((0, self.data.signed_rows.shape[1]))
        return ProofHeader(self.data.is_complete, no_relations, [])


@lru_cache(maxsize=32)
def _get_padded_identity(dimension: int) -> Floats:
    return np.eye(dimension, pad_count(dimension))
