"""The long-step ratio test: an exact line search on a convex, piecewise linear loss."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.kernels.jit import noalloc_helper


class Breakpoints(NamedTuple):
    """Parallel arrays, with one entry for each row that crosses its target margin."""

    step_length: Floats
    slope_change: Floats  # the increase in the loss's slope at that step length
    row: Ints


@noalloc_helper
def select_breakpoint(breakpoints: Breakpoints, count: int, descent_rate: float) -> int:
    """Return the index of the breakpoint at which the slope changes exceed `descent_rate`.

    A weighted quickselect over the first `count` entries moves the earlier breakpoints before it.
    """
    step_length = breakpoints.step_length
    low = 0
    high = count - 1
    while low < high:
        # Most steps are short, so the pivot is the smallest of three, not their median.
        middle = (low + high) // 2
        pivot = low if step_length[low] < step_length[middle] else middle
        if step_length[pivot] < step_length[high]:
            _swap_entries(breakpoints, pivot, high)
        pivot_length = step_length[high]
        split = low
        slope_change = 0.0
        for index in range(low, high):  # a branch-free partition
            is_earlier = step_length[index] < pivot_length
            slope_change += breakpoints.slope_change[index] * is_earlier
            _swap_entries(breakpoints, index, split)
            split += is_earlier
        _swap_entries(breakpoints, split, high)
        if slope_change > descent_rate:
            high = split - 1
        elif slope_change + breakpoints.slope_change[split] > descent_rate or split == high:
            return split
        else:
            low = split + 1
            descent_rate = descent_rate - slope_change - breakpoints.slope_change[split]
    return low


@noalloc_helper
def _swap_entries(breakpoints: Breakpoints, first: int, second: int) -> None:
    step_length, slope_change, row = breakpoints
    i, j = np.uint64(first), np.uint64(second)  # unsigned indices skip Numba's wraparound test
    step_length[i], step_length[j] = step_length[j], step_length[i]
    slope_change[i], slope_change[j] = slope_change[j], slope_change[i]
    row[i], row[j] = row[j], row[i]
