"""The weight that is misclassified throughout a box, as a function of the intercept."""

from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.table import WeightCap
from cutline.core.arrays import Bools, Floats, Ints

MAX_KEPT_FRACTION = 0.75  # a filter that keeps more points is not worth a copy


class ScoreRanges(NamedTuple):
    """Points, laid out so that one matrix product bounds their scores in many boxes."""

    indices: Ints
    weight: Ints
    positive: (
        Bools  # also true for a sign, which counts below a threshold of plus or minus infinity
    )
    is_sign: Bools
    terms: Floats  # -y times: the positive parts of a, its negative parts, and the error bound

    def select_points(self, mask: Bools) -> ScoreRanges:
        positions = np.flatnonzero(mask)
        return ScoreRanges._make([field.take(positions, axis=0) for field in self])

    def find_capped(self, cap: WeightCap) -> Bools:
        return (self.positive == (cap.label > 0)) & ~self.is_sign

    def compute_thresholds(self, low: Floats, high: Floats) -> Floats:
        """Return, box by point, the intercept from which the whole box misclassifies the point.

        That holds at or below the threshold for a positive point, and at or above for a negative.
        """
        thresholds = np.column_stack((high[:, :-1], low[:, :-1], np.ones(len(low)))) @ self.terms.T
        if len(self.is_sign) and self.is_sign[-1]:  # signs are the last points
            is_violated = thresholds[:, self.is_sign] >= 0
            thresholds[:, self.is_sign] = np.where(is_violated, np.inf, -np.inf)
        return thresholds

    def find_always_misclassified(self, low: Floats, high: Floats) -> Bools:
        threshold = self.compute_thresholds(low[None], high[None])[0]
        return self.positive & (high[-1] <= threshold) | ~self.positive & (low[-1] >= threshold)

    def find_ever_misclassified(self, low: Floats, high: Floats) -> Bools:
        """Mark the points that can count in some part of the box. Omitting a point is safe."""
        return self.find_always_misclassified(high, low)


def make_score_ranges(points: Floats, error_bound: Floats, weight: Ints) -> ScoreRanges:
    directions = points[:, :-1]
    y = points[:, -1]
    terms = np.column_stack((np.maximum(directions, 0), np.minimum(directions, 0), error_bound))
    orientation = np.where(y < 0, 1.0, -1.0)
    return ScoreRanges(np.arange(len(points)), weight, y >= 0, y == 0, terms * orientation[:, None])


def find_boxes_below_bound(
    points: ScoreRanges,
    low: Floats,
    high: Floats,
    open_range: Floats,
    weight: Ints,
    gain: Ints,
    bound: int,
    cap: WeightCap | None,
) -> Ints:
    """Return the boxes that misclassify less than `bound` at an intercept outside `open_range`.

    `weight` is box by point: what is left after the box's `gain`. Under a `cap`, either class may
    also close an intercept alone. The other arrays have one entry or row for each box.
    """
    box_count, point_count = weight.shape
    thresholds = points.compute_thresholds(low, high)
    order = thresholds.argsort(axis=1) + point_count * np.arange(box_count)[:, None]
    is_open = _sweep_weight(points, weight, order) < (bound - gain)[:, None]
    if cap is not None:
        is_capped = points.find_capped(cap)
        for is_member, max_cost in ((is_capped, cap.limit), (~is_capped, bound - cap.limit - 1)):
            class_weight = np.broadcast_to(points.weight * is_member, weight.shape)
            is_open &= _sweep_weight(points, class_weight, order) <= max_cost
    infinity = np.full((box_count, 1), np.inf)
    breakpoints = np.hstack((-infinity, thresholds.take(order), infinity))
    start, stop = breakpoints[:, :-1], breakpoints[:, 1:]  # a cost holds on [start, stop)
    first = np.maximum(start, low[:, -1:])
    last = np.minimum(stop, high[:, -1:])
    is_in_box = (first < stop) & (first <= last)
    is_left_open = (open_range[:, :1] <= first) & (last <= open_range[:, 1:])
    return np.flatnonzero((is_open & is_in_box & ~is_left_open).any(axis=1))


def _sweep_weight(points: ScoreRanges, weight: Ints, order: Ints) -> Ints:
    """Return, box by interval between the thresholds in `order`, the misclassified `weight`."""
    # At an intercept of minus infinity, exactly the positive points are misclassified.
    cost_changes = (weight * np.where(points.positive, -1, 1)).take(order)
    return np.column_stack((weight @ points.positive, cost_changes)).cumsum(axis=1)
