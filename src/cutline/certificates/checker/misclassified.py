"""The points that a box misclassifies throughout, maintained incrementally along a box tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.coordinates import Box
from cutline.certificates.checker.sweep import MAX_KEPT_FRACTION, ScoreRanges
from cutline.core.arrays import Ints

MIN_FILTERED_POINTS = 2048  # testing fewer directly is faster than filtering them first


class MisclassifiedPoints:
    """A mask over a proof's points, and the total weight of those it marks."""

    def __init__(self, weight: Ints) -> None:
        self._weight = weight
        self.mask = np.zeros(len(weight), np.bool_)
        self.total_weight = 0

    def add_points(self, indices: Ints) -> None:
        self.mask[indices] = True
        self.total_weight += int(self._weight[indices].sum())

    def remove_points(self, indices: Ints) -> None:
        self.mask[indices] = False
        self.total_weight -= int(self._weight[indices].sum())


class _Level(NamedTuple):
    box: Box
    depth: int
    misclassified: Ints  # throughout this box, and not throughout the previous level's
    undecided: ScoreRanges


class MisclassifiedTracker:
    """Caches a chain of nested boxes, so that a query tests only the points near its own box.

    Each cached box is tested to contain the query, so soundness does not depend on the tree.
    """

    def __init__(self, points: ScoreRanges) -> None:
        self._all_points = points
        self._result = MisclassifiedPoints(points.weight)
        self._levels: list[_Level] = []
        self._query_indices = np.empty(0, np.int64)

    def find_points(self, box: Box, ancestors: Sequence[Box]) -> MisclassifiedPoints:
        """Return the points that `box` misclassifies. The next call overwrites the result."""
        self._result.remove_points(self._query_indices)
        levels = self._levels
        while levels and not box.is_within(levels[-1].box):
            self._result.remove_points(levels.pop().misclassified)
        for depth in range(levels[-1].depth + 1 if levels else 0, len(ancestors)):
            if len(self._get_undecided().indices) < MIN_FILTERED_POINTS:
                break
            ancestor = ancestors[depth]
            if box.is_within(ancestor) and (not levels or ancestor.is_within(levels[-1].box)):
                self._push_level(ancestor, depth)
        points = self._get_undecided()
        self._query_indices = points.indices[points.find_always_misclassified(*np.array(box))]
        self._result.add_points(self._query_indices)
        return self._result

    def _get_undecided(self) -> ScoreRanges:
        return self._levels[-1].undecided if self._levels else self._all_points

    def _push_level(self, box: Box, depth: int) -> None:
        points = self._get_undecided()
        low, high = np.array(box)
        is_misclassified = points.find_always_misclassified(low, high)
        is_undecided = points.find_ever_misclassified(low, high) & ~is_misclassified
        if np.count_nonzero(is_undecided) <= MAX_KEPT_FRACTION * len(is_undecided):
            indices = points.indices[is_misclassified]
            points = points.select_points(is_undecided)
        else:
            indices = np.empty(0, np.int64)
        self._levels.append(_Level(box, depth, indices, points))
        self._result.add_points(indices)
