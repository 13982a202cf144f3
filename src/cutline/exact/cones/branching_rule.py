"""Choose how to subdivide a cone, so that candidate pairs become misordered throughout.

Halving a generator is the usual step. It never ends at a direction on which many points tie, as
the part around it looks the same at every scale. A stellar subdivision turns such a vertex into a
ray, on which the tied pairs have a margin of exactly 0.
"""

from typing import NamedTuple

from cutline.exact.bisection.branching_rule import estimate_child_gains, is_dominated_by_ties
from cutline.exact.cones.candidate_pairs import CandidatePairs
from cutline.exact.cones.cone import RAY, SEGMENT, SYMMETRIC
from cutline.exact.cones.pair_geometry import PairGeometry, is_last_of_source
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record, Records
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    compare_le,
    lane_max,
    load_vector,
    lowest_bit,
    unsigned,
    vector_max,
)

# The kinds of subdivision.
SPLIT = 0
SPLIT_BETWEEN_RAYS = 1
STELLAR = 2

# The share of a ray's influence that selects a split between rays. It shrinks with each ancestor
# that did not raise the bound.
_OPPOSING_RAY_SHARE = 0.5
_SHARE_DECAY = 0.1
_OPPOSING_SLOPE_RATIOS = (0.05, 1e6)


class Subdivision(NamedTuple):
    kind: int
    slot: int
    other_slot: int
    position: float
    is_upper_first: bool


@noalloc_helper
def select_subdivision(
    cone: Record, candidates: CandidatePairs, geometry: PairGeometry
) -> Subdivision:
    """Return the subdivision of `cone`, given at least one measured candidate pair."""
    slot_count = len(geometry.anchor)
    slot, is_upper_first = _select_slot(slot_count, candidates, geometry.pairs)
    kind = cone.kinds[slot]
    if kind == SYMMETRIC:
        return Subdivision(SPLIT, slot, 0, 0.0, is_upper_first)

    pairs = geometry.pairs[: candidates.state.pair_count]
    total = tied = 0.0
    for pair in pairs:
        influence = _get_influence(pair, slot)
        total += influence
        tied += influence if pair.is_tied else 0.0
    is_tied = is_dominated_by_ties(tied, total, cone.stall_count)
    if is_tied and _has_bounded_generator(cone, slot_count):
        return Subdivision(STELLAR, slot, 0, 0.0, False)
    if kind == RAY:
        decay = 1 + _SHARE_DECAY * cone.stall_count
        other_slot, position = _find_opposing_ray(cone, slot_count, slot, pairs, decay)
        if other_slot:
            return Subdivision(SPLIT_BETWEEN_RAYS, slot, other_slot, position, False)
    return Subdivision(SPLIT, slot, 0, 1.0 if kind == RAY else 0.5, is_upper_first)


@inline_helper
def _get_influence(pair: Record, slot: int) -> float:
    return pair.weight * abs(pair.shares[unsigned(slot)])


@inline_helper
def _has_bounded_generator(cone: Record, slot_count: int) -> bool:
    has_bounded = False
    for slot in range(1, slot_count):
        has_bounded |= cone.kinds[slot] in (SEGMENT, SYMMETRIC)
    return has_bounded


@noalloc_helper
def _select_slot(slot_count: int, candidates: CandidatePairs, pairs: Records) -> tuple[int, bool]:
    """Estimate what halving each generator gains from each source's closest pair in each child.

    Return the slot with the greatest gain, and whether its upper child gains less.
    """
    zero = broadcast_scalar(0.0)
    best_slot = 1
    best_gain = -1.0
    is_upper_first = False
    for start in range(0, slot_count, LANES):
        lower_gains = upper_gains = lower_best = upper_best = zero
        for index in range(candidates.state.pair_count):
            pair = pairs[unsigned(index)]
            lower, upper = estimate_child_gains(pair.closeness, load_vector(pair.shares, start))
            lower_best = vector_max(lower_best, lower)
            upper_best = vector_max(upper_best, upper)
            if is_last_of_source(candidates, index):
                lower_gains = lower_gains + lower_best
                upper_gains = upper_gains + upper_best
                lower_best = upper_best = zero
        gains = lower_gains + upper_gains
        gain = lane_max(gains)
        is_generator = (1 << slot_count) - 2 >> start
        lanes = compare_le(broadcast_scalar(gain), gains) & is_generator
        if lanes and gain > best_gain:
            best_gain = gain
            best_slot = start + lowest_bit(lanes)
            is_upper_first = compare_le(upper_gains, lower_gains) & lanes & -lanes != 0
    return best_slot, is_upper_first


@noalloc_helper
def _find_opposing_ray(
    cone: Record, slot_count: int, slot: int, pairs: Records, decay: float
) -> tuple[int, float]:
    """Find the ray that misorders most pairs that the ray in `slot` orders, or return slot 0.

    Also return where the plane of the most influential such pair passes between the two rays.
    """
    total = 0.0
    for pair in pairs:
        total += _get_influence(pair, slot) if pair.slopes[slot] > 0 else 0.0
    min_ratio, max_ratio = _OPPOSING_SLOPE_RATIOS
    best_slot = 0
    best_position = 0.0
    best_influence = _OPPOSING_RAY_SHARE * total / decay
    for other_slot in range(1, slot_count):
        if cone.kinds[other_slot] != RAY or other_slot == slot:
            continue
        influence = max_influence = position = 0.0
        for pair in pairs:
            slope = pair.slopes[slot]
            opposing_slope = -pair.slopes[other_slot]
            if 0 < min_ratio * slope < opposing_slope < max_ratio * slope:
                influence += _get_influence(pair, slot)
                if _get_influence(pair, slot) > max_influence:
                    max_influence = _get_influence(pair, slot)
                    position = slope / (slope + opposing_slope)
        if influence > best_influence:
            best_slot = other_slot
            best_position = position
            best_influence = influence
    return best_slot, best_position


@noalloc_helper
def find_symmetric_slot(cone: Record, candidates: CandidatePairs, geometry: PairGeometry) -> int:
    """Return the symmetric generator with the most influence, or 0 if none has any."""
    best_slot = 0
    max_influence = 0.0
    for slot in range(1, len(geometry.anchor)):
        if cone.kinds[slot] == SYMMETRIC:
            influence = 0.0
            for pair in geometry.pairs[: candidates.state.pair_count]:
                influence += _get_influence(pair, slot)
            if influence > max_influence:
                best_slot = slot
                max_influence = influence
    return best_slot
