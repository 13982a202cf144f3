"""The active points of a box: those that some of its rules classify correctly and some do not."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Floats, Ints
from cutline.exact.presolve.whitening import WhitenedData
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    lane_sum,
    load_vector,
    multiply_add,
    signed,
    unsigned,
    vector_abs,
)

_RADIUS_SAMPLE_SIZE = 16
_MAX_RADIUS_TO_GEOMETRIC_MEAN = 4
_MAX_RANGES_PER_NODE = 4  # that one node pushes: its active points, and three of candidates


class ActivePointStack(NamedTuple):
    """A stack of point ranges, as parallel arrays. A box's range lies above its parent's."""

    indices: NDArray[np.uint32]
    scores: Floats  # signed by the label, at the center of the box, without the intercept
    radii: Floats  # how far the score varies within the box, plus the point's error bound
    # The cost that no bound has used yet. It covers only the top range, and counts from its start.
    residual_costs: Ints

    def copy_range(self, start: int, stop: int) -> ActivePointStack:
        return ActivePointStack(
            self.indices[start:stop].copy(),
            self.scores[start:stop].copy(),
            self.radii[start:stop].copy(),
            np.empty(0, np.int64),
        )


class PointRange(NamedTuple):
    """Positive points from `start` to `middle`, and negative ones from there to `stop`."""

    start: int
    middle: int
    stop: int


def create_point_stack(
    point_count: int, capacity: int, contents: ActivePointStack | None = None
) -> ActivePointStack:
    """Return a stack that starts with `contents`, which is reused if it has full capacity."""
    if contents is not None and len(contents.indices) == capacity:
        return contents
    points = ActivePointStack(
        np.empty(capacity, np.uint32),
        np.empty(capacity),
        np.empty(capacity),
        np.empty(point_count, np.int64),
    )
    if contents is not None:
        size = len(contents.indices)
        points.indices[:size] = contents.indices
        points.scores[:size] = contents.scores
        points.radii[:size] = contents.radii
    return points


@noalloc_helper
def get_point_range(box: Record) -> PointRange:
    return PointRange(box.points_start, box.points_middle, box.points_stop)


@noalloc_helper
def has_point_capacity(box: Record, point_count: int, capacity: int) -> bool:
    """Return whether a stack of `capacity` holds every range that processing `box` can push."""
    if box.points_stop == 0:
        return (1 + _MAX_RANGES_PER_NODE) * point_count < capacity
    return box.points_stop + _MAX_RANGES_PER_NODE * (box.points_stop - box.points_start) < capacity


# The loops below compact without branches: each point is written, and the position advances only
# if the point is kept.


@noalloc_helper
def collect_points(data: WhitenedData, box: Record, points: ActivePointStack) -> PointRange:
    """Restart the stack with every point that some rule of `box` misclassifies."""
    intercept = len(data.columns) - 1
    point_count = unsigned(len(data.costs))
    positive_stop = unsigned(0)
    negative_stop = point_count  # the negative points are staged beyond any positive one
    for i in range(point_count):
        score_terms = radius_terms = broadcast_scalar(0.0)
        for k in range(0, intercept, LANES):
            row = load_vector(data.whitened_rows, (i, k))
            score_terms = multiply_add(row, load_vector(box.center, k), score_terms)
            half_width = load_vector(box.half_width, k)
            radius_terms = multiply_add(vector_abs(row), half_width, radius_terms)
        score = lane_sum(score_terms)
        radius = lane_sum(radius_terms) + data.error_bounds[i]
        is_negative = data.whitened_rows[i, intercept] < 0
        position = negative_stop if is_negative else positive_stop
        points.indices[position] = i
        points.scores[position] = score
        points.radii[position] = radius
        min_intercept = -box.high[intercept] if is_negative else box.low[intercept]
        is_kept = (score - radius + min_intercept <= 0) & (data.costs[i] > 0)
        is_kept &= data.whitened_rows[i, intercept] != 0  # sign rows are tested separately
        positive_stop += unsigned(is_kept & (not is_negative))
        negative_stop += unsigned(is_kept & is_negative)
    negative_count = negative_stop - point_count
    for offset in range(negative_count):
        points.indices[positive_stop + offset] = points.indices[point_count + offset]
        points.scores[positive_stop + offset] = points.scores[point_count + offset]
        points.radii[positive_stop + offset] = points.radii[point_count + offset]
    return PointRange(0, signed(positive_stop), signed(positive_stop + negative_count))


@noalloc_helper
def filter_active_points(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    parent: PointRange,
    start: int,
    axis: int,
    change: tuple[float, float],
) -> None:
    """Write the points of `parent` that are active in `box` from `start` on.

    `change` is the result of `update_center` on `axis`. Sets the box's point range, and
    adds the points that are now misclassified throughout to its fixed cost.
    """
    intercept = len(data.columns) - 1
    column = unsigned(axis)
    shift, shrinkage = change
    position = unsigned(start)
    for is_negative in range(2):
        cost = 0
        box.points_middle = position
        min_intercept = -box.high[intercept] if is_negative else box.low[intercept]
        max_intercept = -box.low[intercept] if is_negative else box.high[intercept]
        first, last = (parent.middle, parent.stop) if is_negative else (parent.start, parent.middle)
        for source in range(unsigned(first), unsigned(last)):
            i = points.indices[source]
            score = points.scores[source] + shift * data.whitened_rows[i, column]
            radius = points.radii[source] - shrinkage * abs(data.whitened_rows[i, column])
            points.indices[position] = i
            points.scores[position] = score
            points.radii[position] = radius
            is_always_misclassified = score + radius + max_intercept <= 0
            is_ever_misclassified = score - radius + min_intercept <= 0
            cost += data.costs[i] * is_always_misclassified
            position += unsigned(is_ever_misclassified ^ is_always_misclassified)
        box.fixed_cost += cost
        box.capped_cost += cost if data.cap.label == 1 - 2 * is_negative else 0
    box.points_start = start
    box.points_stop = position


@noalloc_helper
def select_candidates(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    source_range: PointRange,
    radius_fraction: float,
) -> PointRange:
    """Push the points that a bound should use, each with its full cost as the residual.

    They are those whose score at the center can be at most `radius_fraction` of their radius.
    """
    intercept = len(data.columns) - 1
    start, middle, stop = source_range
    position = unsigned(stop)
    new_middle = stop
    for is_negative in range(2):
        new_middle = signed(position)
        min_intercept = -box.high[intercept] if is_negative else box.low[intercept]
        first, last = (middle, stop) if is_negative else (start, middle)
        for source in range(unsigned(first), unsigned(last)):
            score = points.scores[source]
            radius = points.radii[source]
            points.indices[position] = points.indices[source]
            points.scores[position] = score
            points.radii[position] = radius
            position += unsigned(score + min_intercept <= radius_fraction * radius)
    for offset in range(position - unsigned(stop)):
        points.residual_costs[offset] = data.costs[points.indices[unsigned(stop) + offset]]
    return PointRange(stop, new_middle, signed(position))


@noalloc_helper
def estimate_typical_radius(radii: Floats, point_range: PointRange) -> float:
    """Return the mean radius of a subsample, with outliers clipped."""
    start, _, stop = point_range
    stride = 1 + (stop - start) // _RADIUS_SAMPLE_SIZE
    # A float's bits are nearly its logarithm. The shift keeps their sum from overflowing.
    log_sum = count = 0
    for position in range(start, stop, stride):
        log_sum += signed(np.float64(radii[position]).view(np.int64)) >> 8
        count += 1
    if count == 0:
        return 0.0
    geometric_mean = np.int64(log_sum // count << 8).view(np.float64)
    max_radius = _MAX_RADIUS_TO_GEOMETRIC_MEAN * geometric_mean
    total = 0.0
    for position in range(start, stop, stride):
        total += radii[position] if radii[position] < max_radius else max_radius
    return total / count
