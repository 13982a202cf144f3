"""The cone engine: for many errors and up to 16 features with ties, such as indicators."""

import math
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.exact.cones.assumptions import create_assumption_workspace
from cutline.exact.cones.bisection import create_cone_bisection
from cutline.exact.cones.branching import ConeProblem, ConeWorkspace, search_cones
from cutline.exact.cones.candidate_pairs import create_candidate_pairs
from cutline.exact.cones.capped_bound import create_capped_workspace
from cutline.exact.cones.cone import MAX_FEATURES, create_root_cones, restrict_to_signs
from cutline.exact.cones.flow import create_flow
from cutline.exact.cones.pair_geometry import create_pair_geometry
from cutline.exact.cones.pair_graph import create_pair_graph
from cutline.exact.cones.points import build_bipartite_points, find_varying_columns
from cutline.exact.cones.radix_sort import create_sort_workspace
from cutline.exact.cones.scores import create_cone_scores
from cutline.exact.cones.stack import create_cone_stack
from cutline.exact.heuristics.repair import find_signs
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine, ProofHeader
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.search.checkpoint import Arrays
from cutline.exact.search.engine import TaskResult
from cutline.exact.task_context import create_task_context
from cutline.kernels.records import Records

# A node tests pairs of points and drops none, so on more points the box engine is faster.
MAX_POINTS = 16_000
# With values in this range, no product in a pair test underflows or overflows.
_MAGNITUDE_RANGE = (1e-30, 1e30)
_SMALL_COST_QUANTILE = 0.1


class ConeTask(NamedTuple):
    """A stack of cones, the last on top."""

    cones: Records

    def get_split_depth(self) -> float:
        return int(self.cones[0]["depth"]) if len(self.cones) > 1 else math.inf

    def split(self) -> tuple[ConeTask, ConeTask]:
        return ConeTask(self.cones[1:]), ConeTask(self.cones[:1])


class ConeEngine(LinearEngine):
    """Spatial branch and bound in the table's own columns, dependent ones included."""

    name = "cones"
    min_work_growth = 1.0
    can_collect_ties = False

    def __init__(self, data: WhitenedData, parameters: Floats) -> None:
        super().__init__(data, parameters)
        self.points = build_bipartite_points(data.signed_rows, data.costs)
        small_cost = float(np.quantile(data.costs[data.costs > 0], _SMALL_COST_QUANTILE))
        self._problem = ConeProblem(data.signed_rows, data.costs, small_cost, self.points)

    @staticmethod
    def is_applicable(data: WhitenedData) -> bool:
        if data.point_count > MAX_POINTS or not 1 <= data.feature_count <= MAX_FEATURES:
            return False
        columns = find_varying_columns(data.signed_rows, data.costs)
        if not 2 <= len(columns) <= MAX_FEATURES:
            return False
        labels = data.signed_rows[np.flatnonzero(data.costs), -1]
        magnitudes = np.abs(data.signed_rows[:, columns])
        magnitudes = magnitudes[magnitudes > 0]
        min_magnitude, max_magnitude = _MAGNITUDE_RANGE
        is_in_range = min_magnitude <= magnitudes.min() and magnitudes.max() <= max_magnitude
        return bool(is_in_range and labels.min() < 0 < labels.max())

    def create_root_task(self) -> ConeTask:
        cones = create_root_cones(self.points.extents)
        if self.data.has_side_constraints:
            cones = restrict_to_signs(cones, find_signs(self.data.signed_rows)[self.points.columns])
        return ConeTask(cones)

    def create_workspace(self, task: ConeTask) -> ConeWorkspace:
        points = self.points
        feature_count = len(points.columns)
        return ConeWorkspace(
            stack=create_cone_stack(task.cones),
            scores=create_cone_scores(points),
            graph=create_pair_graph(points),
            flow=create_flow(points),
            candidates=create_candidate_pairs(points),
            geometry=create_pair_geometry(feature_count),
            assumptions=create_assumption_workspace(feature_count),
            sorting=create_sort_workspace(len(points.source_costs) + len(points.sink_costs)),
            capped=create_capped_workspace(points),
            bisection=create_cone_bisection(points, self.data.point_count),
        )

    def run_task(
        self,
        task: ConeTask,
        incumbent: Incumbent,
        work_limit: int,
        node_limit: int,
        log_capacity: int = 0,
    ) -> TaskResult[Incumbent]:
        assert not incumbent.state["are_ties_enabled"]
        workspace = self.create_workspace(task)
        context = create_task_context(incumbent, log_capacity)
        search_cones(self._problem, workspace, context, work_limit, node_limit)
        size = workspace.stack.state["size"]
        return context.build_result(ConeTask(workspace.stack.cones[:size].copy()) if size else None)

    def serialize_task(self, task: ConeTask) -> Arrays:
        return {"cones": task.cones}

    def deserialize_task(self, arrays: Arrays) -> ConeTask:
        return ConeTask(arrays["cones"])

    def build_proof_header(self) -> ProofHeader:
        no_relations = np.empty((0, self.data.signed_rows.shape[1]))
        return ProofHeader(False, no_relations, [], tuple(self.points.extents))
