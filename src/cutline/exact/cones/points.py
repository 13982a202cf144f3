"""The points as the two sides of a bipartite graph, in the table's own columns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Floats, Ints
from cutline.core.evaluation import TOLERANCE
from cutline.kernels.simd import FLOAT32_LANES, aligned_zeros, pad_count

type Float32s = NDArray[np.float32]

BLOCK_SIZE = 2 * FLOAT32_LANES  # sinks in one word of a bit set
# Covers the rounding of a score in float32, relative to the 1-norm of its coefficients.
_FLOAT32_RTOL = 4e-7
_TYPICAL_MAGNITUDE = 2.0  # of a partner's standardized values
_WINSORIZED_FRACTION = 0.01


class BipartitePoints(NamedTuple):
    """The smaller class supplies the sources, and the larger one the sinks.

    Rows are signed so that a direction w misorders a pair if (source - sink) @ w <= 0.
    """

    columns: Ints  # of the table; those that vary
    intercept_column: int
    extents: Floats  # the coefficient that moves the score by about one standard deviation
    medians: Floats
    source_label: float  # 1 or -1
    source_indices: Ints  # among all points
    sink_indices: Ints
    source_costs: Ints
    sink_costs: Ints
    source_rows: Floats
    sink_rows: Floats
    # Centered and multiplied by `extents`, for the approximate pair test: feature by point.
    source_columns: Float32s
    sink_columns: Float32s
    source_allowances: Float32s  # the rounding of a pair's score, per unit of 1-norm


def find_varying_columns(signed_rows: Floats, costs: Ints) -> Ints:
    rows = signed_rows[np.flatnonzero(costs)]
    rows = rows[rows[:, -1] != 0]  # without any sign rows
    values = rows[:, :-1] * rows[:, -1:]
    return np.flatnonzero((values != values[:1]).any(axis=0))


def build_bipartite_points(signed_rows: Floats, costs: Ints) -> BipartitePoints:
    columns = find_varying_columns(signed_rows, costs)
    labels = signed_rows[: len(costs), -1]
    positives = np.flatnonzero((labels > 0) & (costs > 0))
    negatives = np.flatnonzero((labels < 0) & (costs > 0))
    sources, sinks = sorted((positives, negatives), key=len)
    source_rows = signed_rows[np.ix_(sources, columns)]
    sink_rows = -signed_rows[np.ix_(sinks, columns)]

    sorted_values = np.sort(np.vstack((source_rows, sink_rows)), axis=0)
    medians = sorted_values[len(sorted_values) // 2]
    extents = np.array([1 / _estimate_scale(values) for values in sorted_values.T])
    source_values = (source_rows - medians) * extents
    magnitudes = np.abs(source_values).max(axis=1) + _TYPICAL_MAGNITUDE
    tolerances = 2 * TOLERANCE * np.abs(source_rows * extents).max(axis=1)
    return BipartitePoints(
        columns=columns,
        intercept_column=signed_rows.shape[1] - 1,
        extents=extents,
        medians=medians.copy(),
        source_label=1.0 if sources is positives else -1.0,
        source_indices=sources,
        sink_indices=sinks,
        source_costs=costs[sources],
        sink_costs=costs[sinks],
        source_rows=source_rows,
        sink_rows=sink_rows,
        source_columns=_to_padded_columns(source_values),
        sink_columns=_to_padded_columns((sink_rows - medians) * extents),
        source_allowances=(_FLOAT32_RTOL * magnitudes + tolerances).astype(np.float32),
    )


def _estimate_scale(sorted_values: Floats) -> float:
    """Return about the standard deviation, as the column's smallest step times a power of two.

    Ties between columns with equally spaced values then fall on the vertices of cones.
    """
    steps = np.diff(sorted_values)
    steps = steps[steps > 0]
    if len(steps) == 1:
        return float(steps[0]) / 2
    trimmed_count = int(_WINSORIZED_FRACTION * len(sorted_values))
    winsorized = sorted_values.clip(sorted_values[trimmed_count], sorted_values[-1 - trimmed_count])
    if winsorized[0] == winsorized[-1]:
        winsorized = sorted_values
    step = float(steps.min())
    return float(step * np.exp2(np.round(np.log2(winsorized.std() / step))))


def _to_padded_columns(values: Floats) -> Float32s:
    point_count, feature_count = values.shape
    columns = aligned_zeros((feature_count, pad_count(point_count, BLOCK_SIZE)), np.float32)
    columns[:, :point_count] = values.T
    return columns
