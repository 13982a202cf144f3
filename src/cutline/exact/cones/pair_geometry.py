"""How each generator of a cone contributes to the margins of the candidate pairs."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.evaluation import TOLERANCE
from cutline.exact.bisection.branching_rule import compute_pair_weight
from cutline.exact.cones.candidate_pairs import (
    MAX_CLOSENESS_ON_RAY,
    MAX_PAIRS,
    ORDERED_RAY_LENGTH,
    CandidatePairs,
)
from cutline.exact.cones.cone import BASE, MAX_FEATURES, RAY, SYMMETRIC, compute_anchor
from cutline.exact.cones.points import BipartitePoints
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    lane_sum,
    load_vector,
    multiply_add,
    store_vector,
    unsigned,
    vector_abs,
    vector_max,
)

_TIE_TOLERANCE = TOLERANCE / 4
_MIN_RADIUS = 1e-300
# A pair's weight is relative to the other pairs of its source.
_SOURCE_WEIGHT_OFFSET = 0.1  # keeps a source with only distant partners light

_PAIR_DTYPE = np.dtype(
    [
        ("slopes", np.float64, MAX_FEATURES),  # the margin along each vector of the cone
        ("shares", np.float64, MAX_FEATURES),  # of its radius, with the sign of the slope
        ("closeness", np.float64),
        ("is_tied", np.bool_),  # at the anchor
        ("weight", np.float64),
    ],
    align=True,
)
_RANGES_DTYPE = np.dtype(
    [
        ("midpoints", np.float64, MAX_FEATURES),  # of t_s, with a ray taken from 0 to 1
        ("half_widths", np.float64, MAX_FEATURES),
        ("ray_mask", np.float64, MAX_FEATURES),
    ]
)


class PairGeometry(NamedTuple):
    pairs: Records  # parallel to the candidate pairs
    anchor: Floats
    ranges: Record


def create_pair_geometry(feature_count: int) -> PairGeometry:
    pairs = np.empty(MAX_PAIRS, _PAIR_DTYPE)
    return PairGeometry(pairs, np.empty(feature_count), create_record(_RANGES_DTYPE))


@noalloc_helper
def measure_pairs(
    points: BipartitePoints, cone: Record, candidates: CandidatePairs, geometry: PairGeometry
) -> None:
    compute_anchor(cone, geometry.anchor)
    ranges = geometry.ranges
    for slot in range(MAX_FEATURES):
        kind = cone.kinds[slot]
        ranges.midpoints[slot] = 1.0 if kind == BASE else 0.0 if kind == SYMMETRIC else 0.5
        ranges.half_widths[slot] = 1 - ranges.midpoints[slot]
        ranges.ray_mask[slot] = kind == RAY

    pair_count = candidates.state.pair_count
    first = 0
    source_weight = _SOURCE_WEIGHT_OFFSET
    for index in range(pair_count):
        candidate = candidates.pairs[unsigned(index)]
        pair = geometry.pairs[unsigned(index)]
        source_row = points.source_rows[unsigned(candidate.source)]
        sink_row = points.sink_rows[unsigned(candidate.sink)]
        tolerance = _measure_slopes(cone, source_row, sink_row, geometry.anchor, pair)
        _measure_shares(len(source_row), ranges, tolerance, pair)
        pair.weight = compute_pair_weight(pair.closeness)
        source_weight += pair.weight
        if is_last_of_source(candidates, index):
            for other in range(first, index + 1):
                geometry.pairs[unsigned(other)].weight /= source_weight
            first = index + 1
            source_weight = _SOURCE_WEIGHT_OFFSET


@inline_helper
def is_last_of_source(candidates: CandidatePairs, index: int) -> bool:
    if index + 1 == candidates.state.pair_count:
        return True
    return candidates.pairs[unsigned(index + 1)].source != candidates.pairs[unsigned(index)].source


@inline_helper
def _measure_slopes(
    cone: Record, source: Floats, sink: Floats, anchor: Floats, pair: Record
) -> float:
    """Set the pair's slopes and whether it is tied. Return the margin that counts as a tie."""
    margin = magnitude = 0.0
    first_slopes = second_slopes = broadcast_scalar(0.0)
    for feature in range(unsigned(len(source))):
        difference = source[feature] - sink[feature]
        margin += difference * anchor[feature]
        magnitude += (abs(source[feature]) + abs(sink[feature])) * abs(anchor[feature])
        factor = broadcast_scalar(difference)
        first_slopes = multiply_add(load_vector(cone.vectors, (feature, 0)), factor, first_slopes)
        second_slopes = multiply_add(
            load_vector(cone.vectors, (feature, LANES)), factor, second_slopes
        )
    store_vector(pair.slopes, 0, first_slopes)
    store_vector(pair.slopes, LANES, second_slopes)
    tolerance = _TIE_TOLERANCE * magnitude
    pair.is_tied = abs(margin) <= tolerance
    return tolerance


@inline_helper
def _measure_shares(slot_count: int, ranges: Record, tolerance: float, pair: Record) -> None:
    zero = broadcast_scalar(0.0)
    tolerances = broadcast_scalar(tolerance)
    extension = broadcast_scalar(ORDERED_RAY_LENGTH - 1)
    margins = radii = excesses = zero
    for slot in range(0, slot_count, LANES):
        slopes = load_vector(pair.slopes, slot)
        excess = vector_max(slopes - tolerances, zero) * load_vector(ranges.ray_mask, slot)
        slopes = multiply_add(excess, extension, slopes)
        shares = slopes * load_vector(ranges.half_widths, slot)
        store_vector(pair.shares, slot, shares)
        margins = multiply_add(slopes, load_vector(ranges.midpoints, slot), margins)
        radii = radii + vector_abs(shares)
        excesses = excesses + excess
    radius = lane_sum(radii) + _MIN_RADIUS
    closeness = -lane_sum(margins) / radius
    pair.closeness = closeness if closeness < 1 else 1.0
    # If only rays keep the pair from being misordered, no other generator is worth a split.
    is_limited_by_rays = closeness > MAX_CLOSENESS_ON_RAY and lane_sum(excesses) > 0
    if is_limited_by_rays:
        pair.closeness = MAX_CLOSENESS_ON_RAY
        radius = lane_sum(excesses)
    for slot in range(0, slot_count, LANES):
        shares = load_vector(pair.shares, slot)
        if is_limited_by_rays:
            slopes = load_vector(pair.slopes, slot)
            shares = vector_max(slopes - tolerances, zero) * load_vector(ranges.ray_mask, slot)
        store_vector(pair.shares, slot, shares * broadcast_scalar(1 / radius))
