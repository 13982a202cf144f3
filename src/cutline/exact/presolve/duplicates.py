"""Merge duplicate rows into weighted points, sorted so that the input order does not matter."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.sample import Sample
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.simd import LANES, prefetch

_PREFETCH_DISTANCE = 16  # rows; reading in sorted order is random access


class MergedRows(NamedTuple):
    """The distinct points of a sample.

    Where both classes share a point, every rule pays for the cheaper one. That cost moves to the
    objective offset, and the point keeps the other class and the difference.
    """

    # y (x, 1), so that a rule w is correct if row @ w > 0. LANES rows of zeros follow.
    signed_rows: Floats
    costs: Ints  # 0 where the two classes cancel
    sample_weights: Floats  # the sum over the point's rows
    has_both_classes: Bools
    row_indices: Ints  # of one row of the sample for each point

    def take_points(self, indices: Ints) -> MergedRows:
        signed_rows = np.zeros((len(indices) + LANES, self.signed_rows.shape[1]))
        signed_rows[:-LANES] = self.signed_rows[indices]
        return MergedRows(
            signed_rows,
            self.costs[indices],
            self.sample_weights[indices],
            self.has_both_classes[indices],
            self.row_indices[indices],
        )


def merge_rows(sample: Sample, row_costs: Ints) -> tuple[MergedRows, int]:
    """Return the points and the objective offset, given an integer cost for each row."""
    row_count, feature_count = sample.X.shape
    points = MergedRows(
        np.zeros((row_count + LANES, feature_count + 1)),
        np.empty(row_count, np.int64),
        np.empty(row_count),
        np.empty(row_count, np.bool_),
        sample.X[:, 0].argsort(),
    )
    count, offset = _merge_sorted_rows(sample.X, sample.positive, sample.weight, row_costs, points)
    if count < row_count:
        points = MergedRows(
            points.signed_rows[: count + LANES],
            points.costs[:count],
            points.sample_weights[:count],
            points.has_both_classes[:count],
            points.row_indices[:count],
        )
    return points, offset


@noalloc_helper
def _compare_rows(X: Floats, left: int, right: int) -> float:
    """Return a number with the sign of the lexicographic comparison."""
    for k in range(X.shape[1]):
        if X[left, k] != X[right, k]:
            return X[left, k] - X[right, k]
    return 0.0


@noalloc_helper
def _is_ordered(X: Floats, weights: Floats, left: int, right: int) -> bool:
    """Duplicates are ordered by weight, so that their sum is always rounded the same way."""
    difference = _compare_rows(X, left, right)
    return bool(difference < 0 if difference else weights[left] <= weights[right])


@noalloc_helper
def _sort_run(
    X: Floats, weights: Floats, order: Ints, scratch: Ints, start: int, stop: int
) -> None:
    """Sort `order[start:stop]` by bottom-up merge sort."""
    width = 1
    while width < stop - start:
        for first in range(start, stop - width, 2 * width):
            middle = first + width
            last = middle + width if middle + width < stop else stop
            left = first
            right = middle
            for index in range(first, last):
                if right == last or (
                    left < middle and _is_ordered(X, weights, order[left], order[right])
                ):
                    scratch[index] = order[left]
                    left += 1
                else:
                    scratch[index] = order[right]
                    right += 1
            for index in range(first, last):
                order[index] = scratch[index]
        width *= 2


@noalloc_kernel
def _merge_sorted_rows(
    X: Floats, is_positive: Bools, weights: Floats, row_costs: Ints, out: MergedRows
) -> tuple[int, int]:
    """Fill `out`, and return the point count and the objective offset.

    On entry `out.row_indices` sorts the first column. Points overwrite the part already read.
    """
    row_count, feature_count = X.shape
    order = out.row_indices
    count = offset = index = run_stop = 0
    while index < row_count:
        if index == run_stop:  # a new run of rows that tie in the first column
            while run_stop < row_count and X[order[run_stop], 0] == X[order[index], 0]:
                run_stop += 1
            if run_stop > index + 1:
                _sort_run(X, weights, order, out.costs, index, run_stop)
        if index + _PREFETCH_DISTANCE < row_count:
            upcoming_row = order[index + _PREFETCH_DISTANCE]
            prefetch(X, (upcoming_row, 0))
            prefetch(row_costs, upcoming_row)
            prefetch(weights, upcoming_row)

        first_row = order[index]
        net_cost = total_cost = 0
        total_weight = 0.0
        has_positive = has_negative = False
        while index < run_stop and _compare_rows(X, first_row, order[index]) == 0:
            row = order[index]
            net_cost += row_costs[row] if is_positive[row] else -row_costs[row]
            total_cost += row_costs[row]
            total_weight += weights[row]
            has_positive |= (weights[row] > 0) & is_positive[row]
            has_negative |= (weights[row] > 0) & (not is_positive[row])
            index += 1
        if not (has_positive or has_negative):
            continue

        sign = 1 if net_cost > 0 or (net_cost == 0 and has_positive) else -1
        for k in range(feature_count):
            out.signed_rows[count, k] = sign * X[first_row, k]
        out.signed_rows[count, feature_count] = sign
        out.costs[count] = sign * net_cost
        out.sample_weights[count] = total_weight
        out.has_both_classes[count] = has_positive and has_negative
        out.row_indices[count] = first_row
        offset += (total_cost - sign * net_cost) // 2
        count += 1
    return count, offset
