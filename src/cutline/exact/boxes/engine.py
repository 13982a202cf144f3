"""The box engine: for many errors and up to about a dozen features."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.exact.bisection.workspace import create_bisection
from cutline.exact.boxes.active_points import ActivePointStack, create_point_stack
from cutline.exact.boxes.axes import choose_axis_transform
from cutline.exact.boxes.bisection import compute_max_bisected_points
from cutline.exact.boxes.box import BOX_DTYPE, MAX_DIMENSION, create_box_stack
from cutline.exact.boxes.branching import BoxWorkspace, search_boxes
from cutline.exact.boxes.collinear import find_collinear_groups
from cutline.exact.boxes.coplanar import create_coplanar_workspace
from cutline.exact.boxes.intercept_bound import create_histogram
from cutline.exact.boxes.matching_bound import create_matching_workspace
from cutline.exact.boxes.subproblem import MAX_SUBPROBLEM_POINTS
from cutline.exact.conflicts.workspace import create_simplex_workspace
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine, ProofHeader
from cutline.exact.presolve.conditioning import estimate_median_error_bound
from cutline.exact.presolve.dependent_columns import find_relations, is_reduction_valid
from cutline.exact.presolve.whitening import WhitenedData, transform_axes
from cutline.exact.search.checkpoint import Arrays
from cutline.exact.search.engine import TaskResult
from cutline.exact.task_context import create_task_context
from cutline.kernels.entry_points import bind_entry_point
from cutline.kernels.records import Records
from cutline.kernels.simd import pad_count

# Above 13 features, one split per axis (2p * 2^(p-1) boxes) is already out of reach.
MAX_FEATURES = 13
_MAX_MEDIAN_ERROR_BOUND = 0.05  # with larger error bounds, no box is small enough to decide a point
# In units of the largest score. They are asymmetric, to keep the bin edges off round numbers.
_ROOT_INTERCEPT_RANGE = (-1.01, 1.0237)
_MIN_POINTS_TO_KEEP = 500  # fewer active points are recomputed faster than they are copied
# The capacity of the point stack, in multiples of the point count. Large data shed points faster.
_BASE_STACK_RANGES = 6
_STACK_RANGES_PER_AXIS = 4
_LARGE_STACK_RANGES_PER_AXIS = 1

_search_boxes = bind_entry_point(search_boxes)


class BoxTask(NamedTuple):
    """A stack of boxes, the last on top. Without `points`, no box has a point range."""

    boxes: Records
    points: ActivePointStack | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return BoxTask, tuple(self.trim_points())

    def trim_points(self) -> BoxTask:
        """Return the task with a copy of only the used part of the point stack."""
        if self.points is None:
            return self
        return BoxTask(self.boxes, self.points.copy_range(0, self.boxes["points_stop"].max()))

    def drop_points(self) -> BoxTask:
        boxes = self.boxes.copy()
        boxes["points_stop"] = 0
        return BoxTask(boxes)

    def get_split_depth(self) -> float:
        return int(self.boxes[0]["depth"]) if len(self.boxes) > 1 else math.inf

    def split(self) -> tuple[BoxTask, BoxTask]:
        rest = BoxTask(self.boxes[1:], self.points)
        bottom = self.boxes[:1].copy()
        start = int(bottom[0]["points_start"])
        stop = int(bottom[0]["points_stop"])
        if self.points is None or stop == 0:
            return rest, BoxTask(bottom)
        for field in ("points_start", "points_middle", "points_stop"):
            bottom[field] -= start
        return rest, BoxTask(bottom, self.points.copy_range(start, stop))


class BoxEngine(LinearEngine):
    """Spatial branch and bound on the coefficients. Its `parameters` are the axis transform."""

    name = "boxes"
    min_work_growth = 1.0

    def __init__(self, data: WhitenedData, parameters: Floats) -> None:
        assert len(data.columns) <= MAX_DIMENSION
        no_relations = np.empty((0, data.signed_rows.shape[1]))
        self.relations = no_relations if data.is_complete else find_relations(data)
        data, self.groups = find_collinear_groups(transform_axes(data, parameters), self.relations)
        self.reference_rule = np.zeros(len(parameters))  # boxes near it are searched first
        super().__init__(data, parameters)

    @classmethod
    def create_near_rule(cls, data: WhitenedData, get_rule: Callable[[], Floats]) -> BoxEngine:
        transform, reference_rule = choose_axis_transform(data, get_rule())
        engine = cls(data, transform)
        engine.reference_rule = reference_rule
        return engine

    @staticmethod
    def is_applicable(data: WhitenedData) -> bool:
        if not 1 <= data.feature_count <= MAX_FEATURES:
            return False
        is_precise = estimate_median_error_bound(data) < _MAX_MEDIAN_ERROR_BOUND
        return is_precise and is_reduction_valid(data)

    @cached_property
    def _root_boxes(self) -> Records:
        """The faces of the cube of directions. A rule with a larger intercept is constant."""
        rows = self.data.whitened_rows
        feature_count = self.data.feature_count
        max_score = feature_count * max(rows.max(), -rows.min()) + self.data.error_bounds.max()
        boxes = _get_cube_faces(feature_count).copy()
        boxes["low"][:, feature_count] = _ROOT_INTERCEPT_RANGE[0] * max_score
        boxes["high"][:, feature_count] = _ROOT_INTERCEPT_RANGE[1] * max_score
        return boxes

    def create_root_task(self) -> BoxTask:
        return BoxTask(self._root_boxes)

    def create_workspace(self, task: BoxTask) -> BoxWorkspace:
        data = self.data
        point_count = data.point_count
        dimension = len(data.columns)
        per_axis = _LARGE_STACK_RANGES_PER_AXIS if self.has_large_tasks else _STACK_RANGES_PER_AXIS
        capacity = point_count * (_BASE_STACK_RANGES + per_axis * dimension)
        subproblem_rows = min(point_count, MAX_SUBPROBLEM_POINTS) + 3 * dimension
        return BoxWorkspace(
            stack=create_box_stack(task.boxes),
            points=create_point_stack(point_count, capacity, task.points),
            histogram=create_histogram(),
            matching=create_matching_workspace(data, self.groups),
            coplanar=create_coplanar_workspace(data),
            simplex=create_simplex_workspace(data, subproblem_rows),
            to_whitened=np.zeros((dimension, pad_count(dimension))),
            scratch=np.zeros(pad_count(dimension)),
            bisection=create_bisection(is_cone=False),
            max_bisected_points=compute_max_bisected_points(data, self.groups),
        )

    def run_task(
        self,
        task: BoxTask,
        incumbent: Incumbent,
        work_limit: int,
        node_limit: int,
        log_capacity: int = 0,
    ) -> TaskResult[Incumbent]:
        workspace = self.create_workspace(task)
        context = create_task_context(incumbent, log_capacity)
        _search_boxes(self.data, workspace, self.reference_rule, context, work_limit, node_limit)
        subproblems = workspace.coplanar.list_subproblems(self.data)
        size = workspace.stack.state["size"]
        if size == 0:
            return context.build_result(None, subproblems)
        remaining_task = BoxTask(workspace.stack.boxes[:size].copy(), workspace.points)
        may_be_full = context.counters["work"] < work_limit  # the point stack may have stopped it
        if may_be_full or self.data.point_count < _MIN_POINTS_TO_KEEP:
            remaining_task = remaining_task.drop_points()
        elif not self.has_large_tasks:
            remaining_task = remaining_task.trim_points()
        return context.build_result(remaining_task, subproblems)

    def serialize_task(self, task: BoxTask) -> Arrays:
        return {"boxes": task.drop_points().boxes}

    def deserialize_task(self, arrays: Arrays) -> BoxTask:
        return BoxTask(arrays["boxes"])

    def build_proof_header(self) -> ProofHeader:
        intercept = self.data.feature_count
        ranges = [(box["low"][intercept], box["high"][intercept]) for box in self._root_boxes]
        return ProofHeader(True, self.relations, ranges)


@cache
def _get_cube_faces(feature_count: int) -> Records:
    """Return the 2p faces of the cube, with the face u_0 = 1 on top and no intercept range."""
    boxes = np.zeros(2 * feature_count, BOX_DTYPE)
    boxes["low"][:, :feature_count] = -1
    boxes["high"][:, :feature_count] = 1
    for axis in range(feature_count):
        boxes["low"][-1 - 2 * axis, axis] = 1
        boxes["high"][-2 - 2 * axis, axis] = -1
    return boxes
