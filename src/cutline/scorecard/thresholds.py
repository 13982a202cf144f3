"""Round numbers near the quantiles of a numeric predictor."""

import math

import numpy as np

from cutline.core.arrays import Floats

# A threshold can move this fraction of the way to the next quantile to become a rounder number.
_ROUNDING_WINDOW = 0.3
_STEP_DIGITS = (5, 1)  # multiples of 50, 10, 5, 1, 0.5 and so on, the roundest first
_MAX_SIGNIFICANT_DIGITS = 15
_WINDOW_OFFSETS = np.array([0, 0, 1])  # a window of splits ends at the level after its last one


def compute_round_thresholds(values: Floats, weights: Floats, count: int) -> list[float]:
    """Return at most `count` ascending thresholds, each of which splits `values` differently.

    If there are at most `count` ways to split the values, the thresholds give all of them.
    """
    levels, level_indices = np.unique(values, return_inverse=True)
    last_split = len(levels) - 2  # split k is between the levels k and k + 1
    if last_split < count:
        windows = np.arange(last_split + 1)[:, None].repeat(3, axis=1)
    else:
        cumulative_weights = np.bincount(level_indices, weights).cumsum()
        ranks = np.arange(1, count + 1)[:, None] + [-_ROUNDING_WINDOW, 0, _ROUNDING_WINDOW]
        quantile_weights = ranks / (count + 1) * cumulative_weights[-1]
        windows = np.searchsorted(cumulative_weights, quantile_weights).clip(max=last_split)
    thresholds_by_split: dict[int, float] = {}
    for low, target, high in levels[windows + _WINDOW_OFFSETS].tolist():
        threshold = find_round_number(low, high, target)
        thresholds_by_split.setdefault(int(levels.searchsorted(threshold, "right")), threshold)
    return sorted(thresholds_by_split.values())


def find_round_number(low: float, high: float, target: float) -> float:
    """Return the roundest number in [`low`, `high`). Ties go to the one near `target`."""
    if low <= 0 < high:
        return 0.0
    top_exponent = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(top_exponent, top_exponent - _MAX_SIGNIFICANT_DIGITS, -1):
        for digit in _STEP_DIGITS:
            step = digit * 10.0**exponent
            if step == 0:  # underflow
                return target
            below = math.floor(target / step)
            multiples = (round(below * step, -exponent), round((below + 1) * step, -exponent))
            if inside := [value for value in multiples if low <= value < high]:
                return min(inside, key=lambda value: abs(value - target))
    return target
