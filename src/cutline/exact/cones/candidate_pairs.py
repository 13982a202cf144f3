"""The pairs outside the minimum cover that a cone nearly misorders. They guide its subdivision.

A pair's closeness is defined in `bisection.branching_rule`.
"""

from typing import NamedTuple

import numpy as np

from cutline.exact.cones.flow import Flow
from cutline.exact.cones.pair_graph import compute_max_margins, find_at_least, load_source_values
from cutline.exact.cones.points import BLOCK_SIZE, BipartitePoints, Float32s
from cutline.exact.cones.scores import ConeScores, count_blocks, score_blocks
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import (
    FLOAT32_LANES,
    aligned_zeros,
    broadcast_scalar,
    lane_max,
    load_vector,
    lowest_bit,
    multiply_add,
    store_vector,
    to_float32,
    unsigned,
    vector_max,
    vector_min,
)

# A pair that is ordered far out on a ray is never quite misordered. The ray counts as this long for
# it, and its closeness is at most this.
ORDERED_RAY_LENGTH = 2.0
MAX_CLOSENESS_ON_RAY = 0.7

_SAMPLED_SOURCES = 32
_MAX_PAIRS_PER_SOURCE = 4
MAX_PAIRS = (_SAMPLED_SOURCES + 2) * _MAX_PAIRS_PER_SOURCE
_MIN_CLOSENESS = -0.3
_CLOSENESS_RANGE = 0.25  # below a source's closest partner
_SCORE_RANGE = 0.1  # how far below a source its partners are sought, in radii of the cone
_EXCLUDED = -1e30
_MIN_RADIUS = 1e-30
_EXCESS_FACTOR = 1e6  # makes any excess along a ray, beyond rounding, exceed the pair's depth

_PAIR_DTYPE = np.dtype([("source", np.int64), ("sink", np.int64)])
_STATE_DTYPE = np.dtype(
    [
        ("pair_count", np.int64),
        # Estimates of how many sources have a candidate, and one that the center misorders.
        ("source_count", np.float64),
        ("misordered_source_count", np.float64),
        ("tested_block_count", np.int64),
    ]
)


class CandidatePairs(NamedTuple):
    state: Record
    pairs: Records  # those of one source are consecutive
    source_values: Float32s
    closeness: Float32s  # by position, for the current source
    penalties: Float32s  # by position: _EXCLUDED in the cover and the padding, else 0


def create_candidate_pairs(points: BipartitePoints) -> CandidatePairs:
    feature_count, position_count = points.sink_columns.shape
    penalties = aligned_zeros((position_count,), np.float32)
    penalties[len(points.sink_costs) :] = _EXCLUDED
    return CandidatePairs(
        state=create_record(_STATE_DTYPE),
        pairs=np.empty(MAX_PAIRS, _PAIR_DTYPE),
        source_values=np.empty(feature_count + 1, np.float32),
        closeness=aligned_zeros((position_count,), np.float32),
        penalties=penalties,
    )


@noalloc_helper
def collect_candidate_pairs(scores: ConeScores, flow: Flow, candidates: CandidatePairs) -> None:
    """Collect the closest partners of a sample of the sources outside the maximal flow's cover."""
    _set_cover_penalty(flow, candidates.penalties, to_float32(_EXCLUDED))
    score_range = np.float32(_SCORE_RANGE * scores.state.radius)
    max_source_score = _find_max_sink_score(scores, candidates.penalties) + score_range
    source_scores = scores.source_scores[-1]
    eligible_count = 0
    for index in range(flow.state.source_count):
        eligible_count += source_scores[unsigned(flow.reached_sources[index])] <= max_source_score
    stride = eligible_count / _SAMPLED_SOURCES if eligible_count > _SAMPLED_SOURCES else 1.0

    state = candidates.state
    state.pair_count = state.tested_block_count = 0
    state.source_count = state.misordered_source_count = 0.0
    distance = 0.0  # to the next sampled source
    for index in range(flow.state.source_count):
        source = flow.reached_sources[index]
        if source_scores[unsigned(source)] > max_source_score:
            continue
        distance -= 1
        if distance >= 0:
            continue
        distance += stride
        block_count = count_blocks(scores, source_scores[unsigned(source)] - score_range)
        score_blocks(scores, block_count)
        closeness = _compute_closeness(scores, flow, candidates, source, block_count)
        if closeness > _MIN_CLOSENESS:
            state.source_count += stride
            state.misordered_source_count += stride if closeness >= 0 else 0.0
            threshold = (closeness if closeness < 1 else 1.0) - _CLOSENESS_RANGE
            threshold = threshold if threshold > _MIN_CLOSENESS else _MIN_CLOSENESS
            _append_pairs(scores, flow, candidates, source, block_count, to_float32(threshold))
    _set_cover_penalty(flow, candidates.penalties, to_float32(0))


@inline_helper
def _set_cover_penalty(flow: Flow, penalties: Float32s, penalty: float) -> None:
    for index in range(flow.state.position_count):
        penalties[unsigned(flow.reached_positions[index])] = penalty


@inline_helper
def _find_max_sink_score(scores: ConeScores, penalties: Float32s) -> float:
    sink_scores = scores.sink_scores[-1]
    highest = broadcast_scalar(to_float32(_EXCLUDED))
    for position in range(0, len(penalties), FLOAT32_LANES):
        values = load_vector(sink_scores, position) + load_vector(penalties, position)
        highest = vector_max(highest, values)
    return lane_max(highest)


@inline_helper
def _compute_closeness(
    scores: ConeScores, flow: Flow, candidates: CandidatePairs, source: int, block_count: int
) -> float:
    """Fill `candidates.closeness` where sinks are outside the cover, and return its maximum."""
    values = candidates.source_values
    load_source_values(scores, source, to_float32(0), values)
    center_row = len(values) - 1
    center_score = broadcast_scalar(values[center_row])
    ray_length = broadcast_scalar(np.float32(ORDERED_RAY_LENGTH))
    excess_factor = broadcast_scalar(np.float32(_EXCESS_FACTOR))
    depth_factor = broadcast_scalar(np.float32(1 / MAX_CLOSENESS_ON_RAY))
    min_radius = broadcast_scalar(np.float32(_MIN_RADIUS))
    highest = broadcast_scalar(to_float32(_EXCLUDED))
    for block in range(block_count):
        if not flow.unreached[unsigned(block)]:
            continue
        candidates.state.tested_block_count += 1
        first = BLOCK_SIZE * block
        first_margin, second_margin, first_excess, second_excess = compute_max_margins(
            values, scores.sink_scores, scores.state.ray_start, first
        )
        for position, margin, excess in (
            (first, first_margin, first_excess),
            (first + FLOAT32_LANES, second_margin, second_excess),
        ):
            depth = load_vector(scores.sink_scores, (center_row, position)) - center_score
            radius = vector_max(multiply_add(excess, ray_length, margin + depth), min_radius)
            radius = vector_max(radius, vector_min(excess * excess_factor, depth * depth_factor))
            closeness = vector_min(depth / radius, broadcast_scalar(np.float32(1)))
            closeness = closeness + load_vector(candidates.penalties, position)
            store_vector(candidates.closeness, position, closeness)
            highest = vector_max(highest, closeness)
    return lane_max(highest)


@inline_helper
def _append_pairs(
    scores: ConeScores,
    flow: Flow,
    candidates: CandidatePairs,
    source: int,
    block_count: int,
    min_closeness: float,
) -> None:
    count = candidates.state.pair_count
    stop = count + _MAX_PAIRS_PER_SOURCE
    for block in range(block_count):
        bits = find_at_least(candidates.closeness, block, min_closeness)
        bits &= flow.unreached[unsigned(block)]
        while bits and count < stop:
            pair = candidates.pairs[unsigned(count)]
            pair.source = source
            pair.sink = scores.sinks[unsigned(BLOCK_SIZE * block + lowest_bit(bits))]
            count += 1
            bits &= bits - 1
    candidates.state.pair_count = count
