"""The box of parameters that a bisection covers, and the test on which its bound rests."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.kernels.jit import inline_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    lane_sum,
    load_vector,
    unsigned,
    vector_max,
)

MAX_SLOTS = 2 * LANES  # a slot is the index of a parameter

REGION_DTYPE = np.dtype(
    [
        # A fixed parameter has `low == high`, an unused one has both 0, and a ray is [0, inf).
        ("low", np.float64, MAX_SLOTS),
        ("high", np.float64, MAX_SLOTS),
        ("anchor", np.float64, MAX_SLOTS),  # the vertex at which ties are most likely
    ]
)


class LinearScores(NamedTuple):
    """A point's signed score is `rows[point] @ t`, for parameters t in the region.

    If t classifies the point correctly, that exceeds `-error_bounds[point]`, with a margin for the
    rounding of a sum of MAX_SLOTS terms. Rows are read in whole vectors, so finite values must
    follow the last one.
    """

    rows: Floats
    error_bounds: Floats


@inline_helper
def is_misordered(scores: LinearScores, region: Record, source: int, sink: int) -> bool:
    """Return whether no rule of `region` classifies both points correctly."""
    first = unsigned(source)
    second = unsigned(sink)
    margins = broadcast_scalar(0.0)
    for slot in range(0, scores.rows.shape[1], LANES):
        slopes = load_vector(scores.rows, (first, slot)) + load_vector(scores.rows, (second, slot))
        # On a ray, a slope of 0 gives NaN at the upper end, which `vector_max` ignores.
        margins = margins + vector_max(
            slopes * load_vector(region.low, slot), slopes * load_vector(region.high, slot)
        )
    return lane_sum(margins) + scores.error_bounds[first] + scores.error_bounds[second] <= 0
