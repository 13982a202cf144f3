"""A lower bound from a histogram, over the intercept, of the cost of the misclassified points."""

import numpy as np

from cutline.core.arrays import Ints
from cutline.core.evaluation import UNIT_ROUNDOFF
from cutline.exact.boxes.active_points import ActivePointStack, PointRange
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import signed, unsigned

BOTH_CLASSES = 0.0

# The bins grow with the points, so that scanning them stays cheaper than filling them.
_MIN_BINS = 32
_MAX_BINS = 1024
_POINTS_PER_BIN = 32


def create_histogram() -> Ints:
    return np.empty(_MAX_BINS + 1, np.int64)


@noalloc_helper
def compute_intercept_histogram(
    points: ActivePointStack,
    candidates: PointRange,
    low: float,
    high: float,
    is_at_center: bool,
    histogram: Ints,
    label: float,
) -> int:
    """Sum the residual cost misclassified in each bin from `low` to `high`; return the bin count.

    A point counts if every rule of the box with an intercept in the bin misclassifies it, or, with
    `is_at_center`, if the box's center does with the bin's upper end as the intercept. Only the
    points with `label` count, unless it is BOTH_CLASSES.
    """
    start, middle, stop = candidates
    bin_count = _MIN_BINS + (stop - start) // _POINTS_PER_BIN
    bin_count = bin_count if bin_count < _MAX_BINS else _MAX_BINS
    bins_per_unit = bin_count / (high - low)
    rounding = 8 * UNIT_ROUNDOFF * (abs(low) + abs(high))
    for index in range(bin_count + 1):
        histogram[index] = 0

    # First the differences: a positive point counts below its bin, and a negative one from it on.
    total = 0
    for is_negative in range(2):
        sign = 1 if is_negative else -1
        if label == sign:
            continue
        origin = (1 if is_negative and not is_at_center else 0) - low * bins_per_unit
        first, last = (middle, stop) if is_negative else (start, middle)
        for position in range(unsigned(first), unsigned(last)):
            radius = 0.0 if is_at_center else points.radii[position]
            max_score = points.scores[position] + rounding + radius
            coordinate = sign * bins_per_unit * max_score + origin
            coordinate = coordinate if coordinate > 0 else 0.0
            index = signed(coordinate if coordinate < bin_count else bin_count)
            cost = points.residual_costs[position - unsigned(start)]
            histogram[unsigned(index)] += sign * cost
            total += 0 if is_negative else cost
    for index in range(bin_count):
        total += histogram[index]
        histogram[index] = total
    return bin_count


@noalloc_helper
def tighten_intercept_bounds(
    box: Record,
    intercept: int,
    points: ActivePointStack,
    candidates: PointRange,
    remaining_cutoff: int,
    histogram: Ints,
    label: float,
) -> int:
    """Trim from the ends of axis `intercept` the bins whose bound reaches `remaining_cutoff`.

    Returns the least bound of any bin, at most `remaining_cutoff`.
    """
    low = box.low[intercept]
    high = box.high[intercept]
    bin_count = compute_intercept_histogram(points, candidates, low, high, False, histogram, label)
    first = bin_count
    last = -1
    lower_bound = remaining_cutoff
    for index in range(bin_count):
        if histogram[index] < remaining_cutoff:
            first = index if index < first else first
            last = index
            lower_bound = histogram[index] if histogram[index] < lower_bound else lower_bound
    bin_width = (high - low) / bin_count
    box.low[intercept] = low + first * bin_width
    if last + 1 < bin_count:
        box.high[intercept] = low + (last + 1) * bin_width
    return lower_bound
