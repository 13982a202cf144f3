"""Well-conditioned coordinates for the search, with a bound on each point's rounding error."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.evaluation import TOLERANCE, UNIT_ROUNDOFF
from cutline.exact.cost_cap import NO_CAP, CostCap, has_side_constraints
from cutline.exact.presolve.duplicates import MergedRows
from cutline.kernels.entry_points import bind_entry_point
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.linalg import add_multiple, orthogonalize_row, scale_vector, zero_vector
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    load_vector,
    multiply_add,
    pad_count,
    store_vector,
)

# A subsample determines the axes if it has full rank: any well-conditioned axes will do.
_SUBSAMPLE_SIZE = 4096
_SUBSAMPLE_POINTS_PER_COLUMN = 8
_MEDIAN_SAMPLE_SIZE = 15
_OUTLIER_DISTANCE = 16.0  # in scales from the center; farther points are damped to this distance
# A column whose center is this many scales from 0 has lost digits, so it is orthogonalized last.
_MAX_CENTER_TO_SCALE = 100.0
_WORK_QUANTUM = 100_000_000  # operations between two checks of the time limit
_COST_SAMPLE_SIZE = 32
_MAX_REFERENCE_TO_MIN_COST = 8

_COLUMN_DTYPE = np.dtype([("center", np.float64), ("scale", np.float64), ("norm", np.float64)])
_STATE_DTYPE = np.dtype([("step", np.int64), ("rank", np.int64), ("dropped_count", np.int64)])


class WhitenedData(NamedTuple):
    """The points as y (x', 1), where x' is an affine image of the independent columns.

    Let w = (u, t) be a rule with every |u_k| <= 1, and s_i = whitened_rows[i] @ w. If w classifies
    point i correctly, s_i > -error_bounds[i]. If it does not and `is_complete`, then
    s_i <= error_bounds[i].
    """

    signed_rows: Floats  # as in MergedRows
    costs: Ints
    # The sum over j of axes[j] * (signed_rows[:, columns[j]] - y * centers[j]), and spare rows.
    whitened_rows: Floats
    error_bounds: Floats
    columns: Ints  # of signed_rows: the intercept's, and then the kept features'
    centers: Floats  # of each of `columns`; 0 for the intercept
    axes: Floats
    is_complete: bool  # whether only constant columns were dropped
    reference_cost: float  # the cost of a typical point
    cap: CostCap = NO_CAP

    @property
    def point_count(self) -> int:
        return len(self.costs)

    @property
    def feature_count(self) -> int:
        """The number of kept features."""
        return len(self.columns) - 1

    @property
    def has_side_constraints(self) -> bool:
        return has_side_constraints(self.signed_rows, self.point_count, self.cap)


class _Workspace(NamedTuple):
    state: Record
    statistics: Records  # of each column
    damping: Floats  # the weight of each subsampled point
    basis: Floats  # orthonormal combinations of the centered columns, over the damped points
    inverse_factor: Floats  # row r has the coefficients of basis[r] on the kept columns
    columns: Ints
    scratch: Floats


def whiten_points(
    points: MergedRows, is_stopped: Callable[[], bool], cap: CostCap = NO_CAP
) -> WhitenedData | None:
    """Whiten `points` and drop the dependent columns. Return None if stopped first."""
    # `bind_entry_point` does not check layouts, here or in the engines.
    assert points.signed_rows.flags.c_contiguous
    assert points.costs.flags.c_contiguous
    point_count = len(points.costs)
    width = points.signed_rows.shape[1]
    stride = 1 + point_count // (_SUBSAMPLE_SIZE + _SUBSAMPLE_POINTS_PER_COLUMN * width)
    workspace = _factorize_columns(points, stride, is_stopped)
    if workspace is not None and stride > 1 and workspace.state["rank"] < width:
        workspace = _factorize_columns(points, 1, is_stopped)
    if workspace is None:
        return None
    _, rank, dropped_count = workspace.state.item()
    data = WhitenedData(
        signed_rows=points.signed_rows,
        costs=points.costs,
        whitened_rows=np.zeros((point_count + LANES, rank)),
        error_bounds=np.empty(point_count),
        columns=workspace.columns[:rank],
        centers=np.zeros(rank),
        axes=np.zeros((rank, pad_count(rank))),
        is_complete=dropped_count == 0,
        reference_cost=_estimate_reference_cost(points.costs),
        cap=cap,
    )
    _bound_transform_points(workspace.statistics, workspace.inverse_factor, workspace.scratch, data)
    return data


def transform_axes(data: WhitenedData, transform: Floats) -> WhitenedData:
    """Return `data` with the rows `whitened_rows @ transform`, whose last row moves the origin."""
    axes = np.zeros_like(data.axes)
    axes[:, : len(transform)] = data.axes[:, : len(transform)] @ transform
    error_growth = 2 * float(np.abs(transform).sum(axis=1).max())
    return data._replace(
        whitened_rows=data.whitened_rows @ transform,
        error_bounds=data.error_bounds * error_growth,
        axes=axes,
    )


def to_original_space(data: WhitenedData, whitened_rule: Floats) -> Floats:
    """Return `whitened_rule` as the coefficients of the original columns and the intercept."""
    kept = data.axes[:, : len(whitened_rule)] @ whitened_rule
    rule = np.zeros(data.signed_rows.shape[1])
    rule[data.columns] = kept
    rule[-1] -= kept @ data.centers
    return rule


def to_whitened_space(data: WhitenedData, rule: Floats) -> Floats:
    """Invert `to_original_space`, ignoring the coefficients of dropped columns."""
    kept = rule[data.columns]
    kept[0] += kept @ data.centers
    return np.asarray(np.linalg.solve(data.axes[:, : len(kept)], kept), np.float64)


def _estimate_reference_cost(costs: Ints) -> float:
    """Return the median cost, capped because hard rows may be the majority."""
    subsample = costs[:: 1 + len(costs) // _COST_SAMPLE_SIZE].tolist()
    nonzero = sorted(filter(None, subsample)) or [int(costs.max())]
    return float(min(nonzero[len(nonzero) // 2], _MAX_REFERENCE_TO_MIN_COST * nonzero[0]))


def _factorize_columns(
    points: MergedRows, stride: int, is_stopped: Callable[[], bool]
) -> _Workspace | None:
    """Orthogonalize the columns over every `stride`-th point. Return None if stopped first."""
    point_count = len(points.costs)
    width = points.signed_rows.shape[1]
    subsample_size = pad_count(math.ceil(point_count / stride))
    capacity = min(point_count, width) + 1
    workspace = _Workspace(
        state=create_record(_STATE_DTYPE),
        statistics=np.empty(width, _COLUMN_DTYPE),
        damping=np.zeros(subsample_size),
        basis=np.zeros((capacity, subsample_size)),
        inverse_factor=np.zeros((capacity, pad_count(capacity))),
        columns=np.empty(capacity, np.int64),
        scratch=np.empty(width + _MEDIAN_SAMPLE_SIZE),
    )
    while not _bound_run_gram_schmidt(points.signed_rows, points.costs, stride, workspace):
        if is_stopped():
            return None
    return workspace


@noalloc_helper
def _compute_median(values: Floats, count: int) -> float:
    """Return the median of `values[:count]`, which it sorts by insertion."""
    for index in range(1, count):
        value = values[index]
        while index and values[index - 1] > value:
            values[index] = values[index - 1]
            index -= 1
        values[index] = value
    return values[count // 2]


@noalloc_helper
def _measure_columns(rows: Floats, costs: Ints, stride: int, workspace: _Workspace) -> None:
    """Estimate each column's median and median nonzero deviation, and damp the outliers."""
    point_count = len(costs)
    intercept = rows.shape[1] - 1
    damping = workspace.damping
    values = workspace.scratch
    for i in range(0, point_count, stride):
        damping[i // stride] = costs[i] > 0
    while point_count > 1 and rows[point_count - 1, intercept] == 0:
        point_count -= 1  # sign rows are not observations
    median_stride = 1 + point_count // _MEDIAN_SAMPLE_SIZE
    for k in range(intercept):
        count = 0
        for i in range(0, point_count, median_stride):
            values[count] = rows[i, k] * rows[i, intercept]
            count += 1
        center = _compute_median(values, count)

        count = i = 0
        while i < point_count and count < _MEDIAN_SAMPLE_SIZE:
            values[count] = abs(rows[i, k] * rows[i, intercept] - center)
            i += median_stride if values[count] else 1
            count += values[count] > 0
        scale = _compute_median(values, count) if count else 0.0
        workspace.statistics[k].center = center
        workspace.statistics[k].scale = scale
        if scale == 0:
            continue

        for i in range(0, point_count, stride):
            distance = abs(rows[i, k] * rows[i, intercept] - center)
            if distance * damping[i // stride] > _OUTLIER_DISTANCE * scale:
                damping[i // stride] = _OUTLIER_DISTANCE * scale / distance
    workspace.statistics[intercept].center = 0.0
    workspace.statistics[intercept].scale = 1.0


@noalloc_helper
def _append_column(
    rows: Floats, point_count: int, stride: int, column: int, workspace: _Workspace
) -> bool:
    """Extend the basis by `column`. Return False if it depends on the kept columns."""
    state, statistics, damping, basis, inverse_factor, columns, projections = workspace
    rank = state.rank
    center = statistics[column].center
    scale = statistics[column].scale
    squared_norm = 0.0
    for i in range(0, point_count, stride):
        label = rows[i, rows.shape[1] - 1]  # 0 in a sign row, which centering does not move
        value = -rows[i, column] if label < 0 else rows[i, column]
        factor = damping[i // stride] / scale
        basis[rank, i // stride] = (value - center * abs(label)) * factor
        squared_norm += (value * factor) ** 2
    statistics[column].norm = math.sqrt(squared_norm) * scale
    columns[rank] = column

    residual_norm = orthogonalize_row(basis, rank, projections)
    zero_vector(inverse_factor[rank])
    inverse_factor[rank, rank] = 1 / scale
    for j in range(rank):
        add_multiple(inverse_factor[rank], -projections[j], inverse_factor[j])
    magnitude = 0.0
    for j in range(rank + 1):
        magnitude += abs(inverse_factor[rank, j]) * statistics[columns[j]].norm
    if not residual_norm > TOLERANCE / 2 * magnitude:
        return False
    scale_vector(basis[rank], 1 / residual_norm)
    scale_vector(inverse_factor[rank], 1 / residual_norm)
    return True


@noalloc_kernel
def _run_gram_schmidt(rows: Floats, costs: Ints, stride: int, workspace: _Workspace) -> bool:
    """Orthogonalize columns for one work quantum, and return whether all are done.

    The first pass takes the intercept and the precise columns, and the second pass the others.
    """
    width = rows.shape[1]
    state = workspace.state
    if state.step == 0:
        _measure_columns(rows, costs, stride, workspace)
    work = 0
    while state.step < 2 * width and work < _WORK_QUANTUM:
        column = (state.step - 1) % width
        is_second_pass = state.step >= width
        state.step += 1
        statistics = workspace.statistics[column]
        is_imprecise = abs(statistics.center) > _MAX_CENTER_TO_SCALE * statistics.scale
        if statistics.scale == 0 or is_imprecise != is_second_pass:
            continue
        if state.rank == len(costs):
            state.dropped_count += 1
            continue
        work += 4 * (state.rank + 1) * workspace.basis.shape[1]
        if _append_column(rows, len(costs), stride, column, workspace):
            state.rank += 1
        else:
            state.dropped_count += 1
    return state.step == 2 * width


@noalloc_kernel
def _transform_points(
    statistics: Records, inverse_factor: Floats, axis_norms: Floats, data: WhitenedData
) -> None:
    """Fill the centers, axes, whitened rows and error bounds of `data`."""
    rows = data.signed_rows
    columns = data.columns
    dimension = len(columns)
    for j in range(dimension):
        data.centers[j] = statistics[columns[j]].center
        axis_norms[j] = 0.0
        for k in range(1, dimension):
            data.axes[j, k - 1] = inverse_factor[k, j] / inverse_factor[0, 0]
            axis_norms[j] += abs(data.axes[j, k - 1])
    data.axes[0, dimension - 1] = 1.0
    axis_norms[0] += 1

    # This covers the tolerance in any rule's terms, and the rounding here and in the box engine.
    relative_error = 4 * TOLERANCE + 4 * (dimension + 2) * UNIT_ROUNDOFF
    for i in range(len(data.costs)):
        sign = rows[i, columns[0]]
        for k in range(0, dimension, LANES):
            total = broadcast_scalar(0.0)
            for j in range(dimension):
                centered = broadcast_scalar(rows[i, columns[j]] - sign * data.centers[j])
                total = multiply_add(load_vector(data.axes, (j, k)), centered, total)
            store_vector(data.whitened_rows, (i, k), total)
        magnitude = 0.0
        for j in range(dimension):
            magnitude += axis_norms[j] * (abs(rows[i, columns[j]]) + abs(data.centers[j]))
        data.error_bounds[i] = relative_error * magnitude


_bound_run_gram_schmidt = bind_entry_point(_run_gram_schmidt)
_bound_transform_points = bind_entry_point(_transform_points)
