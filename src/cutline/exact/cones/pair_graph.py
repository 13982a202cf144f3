"""The pairs that a cone may misorder, found in float32 and only for the sources that need them.

The tests here err toward accepting a pair. `pair_test` confirms each before it carries flow.
"""

from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.cones.cone import compute_direction
from cutline.exact.cones.points import BLOCK_SIZE, BipartitePoints, Float32s
from cutline.exact.cones.scores import (
    ConeScores,
    compute_scores,
    count_blocks,
    score_blocks,
    standardize_direction,
)
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record, create_record
from cutline.kernels.simd import (
    FLOAT32_LANES,
    broadcast_scalar,
    compare_le,
    load_vector,
    signed,
    unsigned,
    vector_max,
)

NOT_COMPUTED = -1

_STATE_DTYPE = np.dtype([("tested_block_count", np.int64)])


class PairGraph(NamedTuple):
    state: Record
    adjacency: Ints  # source by block: a bit for each position
    block_counts: Ints  # the valid length of each row of `adjacency`, or NOT_COMPUTED
    source_values: Float32s  # the scores of the source that is being tested
    # A direction in the cone, standardized, and the scores along it; see `apply_witness`.
    witness: Floats
    witness_coefficients: Float32s
    witness_source_scores: Float32s
    witness_sink_scores: Float32s


def create_pair_graph(points: BipartitePoints) -> PairGraph:
    feature_count, position_count = points.sink_columns.shape
    source_count = len(points.source_costs)
    return PairGraph(
        state=create_record(_STATE_DTYPE),
        adjacency=np.empty((source_count, position_count // BLOCK_SIZE), np.int64),
        block_counts=np.empty(source_count, np.int64),
        source_values=np.empty(feature_count + 1, np.float32),
        witness=np.empty(feature_count),
        witness_coefficients=np.empty(feature_count, np.float32),
        witness_source_scores=np.empty(points.source_columns.shape[1], np.float32),
        witness_sink_scores=np.empty(position_count, np.float32),
    )


@noalloc_helper
def clear_graph(graph: PairGraph) -> None:
    for source in range(len(graph.block_counts)):
        graph.block_counts[source] = NOT_COMPUTED


@inline_helper
def load_source_values(scores: ConeScores, source: int, allowance: float, values: Float32s) -> None:
    """Write the scores of `source` to `values`, lowered where a comparison allows for rounding."""
    for row in range(unsigned(len(values))):
        values[row] = scores.source_scores[row, unsigned(source)]
    values[0] -= allowance * scores.norms[0]
    for row in range(unsigned(scores.state.ray_start), unsigned(len(values))):
        values[row] -= allowance * scores.norms[row]


@inline_helper
def compute_max_margins(
    values: Float32s, sink_scores: Float32s, ray_start: int, first: int
) -> tuple[Any, Any, Any, Any]:
    """Return a block's greatest margins over the vertices, and its excess along the rays.

    Each takes two vectors, from position `first` on. A pair is misordered if both are at most 0.
    """
    second = first + FLOAT32_LANES
    zero = broadcast_scalar(np.float32(0))
    value = broadcast_scalar(values[0])
    first_margin = value - load_vector(sink_scores, (0, first))
    second_margin = value - load_vector(sink_scores, (0, second))
    for row in range(unsigned(1), unsigned(ray_start)):
        value = broadcast_scalar(values[row])
        first_margin = first_margin + vector_max(
            value - load_vector(sink_scores, (row, first)), zero
        )
        second_margin = second_margin + vector_max(
            value - load_vector(sink_scores, (row, second)), zero
        )
    first_excess = second_excess = zero
    for row in range(unsigned(ray_start), unsigned(len(values) - 1)):
        value = broadcast_scalar(values[row])
        first_excess = first_excess + vector_max(
            value - load_vector(sink_scores, (row, first)), zero
        )
        second_excess = second_excess + vector_max(
            value - load_vector(sink_scores, (row, second)), zero
        )
    return first_margin, second_margin, first_excess, second_excess


@inline_helper
def compute_adjacency(scores: ConeScores, graph: PairGraph, source: int, allowance: float) -> None:
    """Connect `source` to the sinks that the whole cone may misorder it with."""
    values = graph.source_values
    load_source_values(scores, source, allowance, values)
    block_count = count_blocks(scores, values[-1])  # the center misorders them too
    score_blocks(scores, block_count)
    zero = broadcast_scalar(np.float32(0))
    for block in range(block_count):
        first_margin, second_margin, first_excess, second_excess = compute_max_margins(
            values, scores.sink_scores, scores.state.ray_start, BLOCK_SIZE * block
        )
        bits = compare_le(vector_max(first_margin, first_excess), zero)
        bits |= compare_le(vector_max(second_margin, second_excess), zero) << FLOAT32_LANES
        graph.adjacency[unsigned(source), unsigned(block)] = bits
    graph.block_counts[source] = block_count
    graph.state.tested_block_count += block_count


@inline_helper
def find_at_least(values: Float32s, block: int, threshold: float) -> int:
    """Return the bits of the positions in `block` whose value is at least `threshold`."""
    thresholds = broadcast_scalar(threshold)
    first_bits = compare_le(thresholds, load_vector(values, BLOCK_SIZE * block))
    second_bits = compare_le(thresholds, load_vector(values, BLOCK_SIZE * block + FLOAT32_LANES))
    return first_bits | second_bits << FLOAT32_LANES


@noalloc_helper
def connect_at_center(
    points: BipartitePoints, cone: Record, scores: ConeScores, graph: PairGraph
) -> None:
    """Connect all pairs that the center misorders, which include those implied by assumptions."""
    sink_scores = scores.sink_scores[-1]
    for source in range(len(graph.block_counts)):
        min_score = scores.source_scores[-1, source] - points.source_allowances[source]
        graph.block_counts[source] = count_blocks(scores, min_score)
        for block in range(graph.block_counts[source]):
            graph.adjacency[source, block] = find_at_least(sink_scores, block, min_score)
    _connect_assumed_pairs(cone, scores, graph)


@noalloc_helper
def apply_witness(
    points: BipartitePoints, cone: Record, parameters: Floats, scores: ConeScores, graph: PairGraph
) -> None:
    """Disconnect the pairs that are ordered at t_s = `parameters[s]`, which saves their LPs."""
    coefficients = graph.witness_coefficients
    source_scores = graph.witness_source_scores
    sink_scores = graph.witness_sink_scores
    compute_direction(cone, parameters, graph.witness)
    standardize_direction(points, graph.witness, coefficients)
    start = signed(0)
    compute_scores(coefficients, points.source_columns, source_scores, start, len(source_scores))
    compute_scores(coefficients, scores.sink_columns, sink_scores, start, len(sink_scores))
    for source in range(unsigned(len(graph.block_counts))):
        min_score = source_scores[source] - points.source_allowances[source]
        for block in range(graph.block_counts[source]):
            graph.adjacency[source, unsigned(block)] &= find_at_least(sink_scores, block, min_score)
    _connect_assumed_pairs(cone, scores, graph)


@noalloc_helper
def _connect_assumed_pairs(cone: Record, scores: ConeScores, graph: PairGraph) -> None:
    """The center and the witnesses may order a misordered pair whose halfspace is relaxed."""
    for index in range(cone.assumption_count):
        if cone.relaxed_mask >> index & 1:
            source = cone.assumed_sources[index]
            position = scores.positions[cone.assumed_sinks[index]]
            while graph.block_counts[source] <= position // BLOCK_SIZE:
                graph.adjacency[source, graph.block_counts[source]] = 0
                graph.block_counts[source] += 1
            graph.adjacency[source, position // BLOCK_SIZE] |= 1 << position % BLOCK_SIZE
