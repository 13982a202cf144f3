"""Estimates of how well conditioned the whitened points are, by which engines are chosen."""

import numpy as np

from cutline.exact.presolve.whitening import WhitenedData

_ERROR_BOUND_SAMPLE_SIZE = 8
_DEVIATION_SAMPLE_SIZE = 256


def estimate_median_error_bound(data: WhitenedData) -> float:
    """Return the rounding error of a typical point's score, in standard deviations."""
    stride = 1 + data.point_count // _ERROR_BOUND_SAMPLE_SIZE
    bounds = sorted(data.error_bounds[::stride].tolist())
    return float(bounds[len(bounds) // 2])


def estimate_max_inflation(data: WhitenedData) -> float:
    """Return about the square root of the largest variance inflation factor of a kept feature.

    A feature's scale is its median nonzero deviation, so that outliers do not inflate it.
    """
    rows = data.signed_rows[: data.point_count : 1 + data.point_count // _DEVIATION_SAMPLE_SIZE]
    rows = rows[rows[:, -1] != 0]  # sign rows are not observations
    deviations = np.abs(rows[:, data.columns[1:]] * rows[:, -1:] - data.centers[1:])
    deviations.sort(axis=0)
    middle_indices = len(rows) - 1 - np.count_nonzero(deviations, axis=0) // 2
    scales = deviations[middle_indices, np.arange(data.feature_count)]
    return float((np.abs(data.axes[1:]).max(axis=1) * scales).max(initial=0))
