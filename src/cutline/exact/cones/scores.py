"""The points' scores along each vector of a cone, in float32, with the sinks roughly sorted."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.cones.cone import RAY, SYMMETRIC, compute_direction
from cutline.exact.cones.points import BLOCK_SIZE, BipartitePoints, Float32s
from cutline.exact.cones.radix_sort import SortWorkspace, sort_keys
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record, create_record
from cutline.kernels.simd import (
    FLOAT32_LANES,
    aligned_zeros,
    broadcast_scalar,
    lane_max,
    load_vector,
    multiply_add,
    signed,
    store_vector,
    unsigned,
    vector_max,
)

_EXTRA_SCORED_BLOCKS = 3  # beyond those needed, so that few calls score any

_STATE_DTYPE = np.dtype(
    [
        ("ray_start", np.int64),  # the first row of `coefficients` that is a ray
        ("scored_block_count", np.int64),  # the center is scored for all blocks
        ("radius", np.float64),  # half the summed 1-norms of the generators
    ]
)


class ConeScores(NamedTuple):
    """Sinks are addressed by position: by descending score at the center of a recent cone."""

    state: Record
    center: Floats  # an interior direction of the cone, in the table's units
    # Standardized, by row: a vertex, the edges from it, the rays, and last the center.
    coefficients: Float32s
    norms: Float32s  # of each row of `coefficients`; the vertex's includes its edges'
    source_scores: Float32s  # row of `coefficients` by source
    sink_scores: Float32s  # row of `coefficients` by position
    max_scores: Float32s  # at the center, from each block on
    sink_columns: Float32s  # feature by position
    sinks: Ints  # the sink at each position
    positions: Ints  # the position of each sink


def create_cone_scores(points: BipartitePoints) -> ConeScores:
    feature_count, position_count = points.sink_columns.shape
    row_count = feature_count + 1
    sink_columns = aligned_zeros(points.sink_columns.shape, np.float32)
    sink_columns[:] = points.sink_columns
    return ConeScores(
        state=create_record(_STATE_DTYPE),
        center=np.empty(feature_count),
        coefficients=np.empty((row_count, feature_count), np.float32),
        norms=np.empty(row_count, np.float32),
        source_scores=aligned_zeros((row_count, points.source_columns.shape[1]), np.float32),
        sink_scores=aligned_zeros((row_count, position_count), np.float32),
        max_scores=np.full(position_count // BLOCK_SIZE + 1, np.nan, np.float32),  # NaN ends scans
        sink_columns=sink_columns,
        sinks=np.arange(len(points.sink_costs)),
        positions=np.arange(len(points.sink_costs)),
    )


@noalloc_helper
def score_cone(points: BipartitePoints, cone: Record, scores: ConeScores) -> None:
    """Score the sources along every vector of `cone`, and the sinks at its center."""
    compute_direction(cone, cone.center[:], scores.center)
    scale = standardize_direction(points, scores.center, scores.coefficients[-1])
    _standardize_vectors(points, cone, scale, scores)
    source_count = points.source_columns.shape[1]
    for row in range(len(scores.coefficients)):
        coefficients = scores.coefficients[row]
        row_scores = scores.source_scores[row]
        compute_scores(coefficients, points.source_columns, row_scores, signed(0), source_count)
    _score_sinks_at_center(scores)


@noalloc_helper
def standardize_direction(
    points: BipartitePoints, direction: Floats, coefficients: Float32s
) -> float:
    """Write the coefficients of the standardized columns with unit 1-norm. Return the factor."""
    norm = 0.0
    for feature in range(len(direction)):
        norm += abs(direction[feature]) / points.extents[feature]
    for feature in range(len(direction)):
        coefficients[feature] = direction[feature] / (norm * points.extents[feature])
    return 1 / norm


@noalloc_helper
def _standardize_vectors(
    points: BipartitePoints, cone: Record, scale: float, scores: ConeScores
) -> None:
    feature_count = len(points.columns)
    coefficients = scores.coefficients
    for feature in range(feature_count):
        factor = scale / points.extents[feature]
        vertex = cone.vectors[feature, 0]
        edge_row = 1
        ray_row = feature_count
        for slot in range(1, feature_count):
            value = cone.vectors[feature, slot]
            if cone.kinds[slot] == RAY:
                ray_row -= 1
                coefficients[ray_row, feature] = factor * value
                continue
            if cone.kinds[slot] == SYMMETRIC:
                vertex -= value
                value *= 2
            coefficients[edge_row, feature] = factor * value
            edge_row += 1
        coefficients[0, feature] = factor * vertex
        scores.state.ray_start = ray_row

    scores.state.radius = 0.0
    for row in range(feature_count + 1):
        norm = np.float32(0)
        for feature in range(feature_count):
            norm += abs(coefficients[row, feature])
        scores.norms[row] = norm
        if 0 < row < scores.state.ray_start:
            scores.norms[0] += norm
        if 0 < row < feature_count:
            scores.state.radius += norm / 2


@noalloc_helper
def compute_scores(
    coefficients: Float32s, columns: Float32s, scores: Float32s, start: int, stop: int
) -> None:
    """Most generators have one nonzero coefficient, so the loop over features is outermost."""
    zero = broadcast_scalar(np.float32(0))
    is_first = True
    for feature in range(len(coefficients)):
        if coefficients[feature] == 0 and not (is_first and feature == len(coefficients) - 1):
            continue
        factor = broadcast_scalar(coefficients[feature])
        for index in range(start, stop, FLOAT32_LANES):
            partial = zero if is_first else load_vector(scores, index)
            values = load_vector(columns, (feature, index))
            store_vector(scores, index, multiply_add(values, factor, partial))
        is_first = False


@noalloc_helper
def _score_sinks_at_center(scores: ConeScores) -> None:
    values = scores.sink_scores[-1]
    compute_scores(scores.coefficients[-1], scores.sink_columns, values, signed(0), len(values))
    for position in range(len(scores.sinks), len(values)):
        values[position] = values[len(scores.sinks) - 1]
    highest = load_vector(values, len(values) - FLOAT32_LANES)
    for block in range(len(values) // BLOCK_SIZE - 1, -1, -1):
        highest = vector_max(highest, load_vector(values, BLOCK_SIZE * block))
        highest = vector_max(highest, load_vector(values, BLOCK_SIZE * block + FLOAT32_LANES))
        scores.max_scores[block] = lane_max(highest)
    scores.state.scored_block_count = 0


@noalloc_helper
def sort_sinks(points: BipartitePoints, scores: ConeScores, workspace: SortWorkspace) -> None:
    """Renumber the positions by descending score at the scored cone's center."""
    sink_count = len(scores.sinks)
    for position in range(sink_count):
        workspace.keys[scores.sinks[position]] = -scores.sink_scores[-1, position]
    sort_keys(workspace, sink_count)
    for position in range(sink_count):
        scores.sinks[position] = workspace.order[position]
        scores.positions[workspace.order[position]] = position
    for feature in range(len(points.columns)):
        column = points.sink_columns[feature]
        sorted_column = scores.sink_columns[feature]
        for position in range(unsigned(sink_count)):
            sorted_column[position] = column[unsigned(scores.sinks[position])]
    _score_sinks_at_center(scores)


@inline_helper
def count_blocks(scores: ConeScores, min_score: float) -> int:
    """Count the leading blocks that hold all sinks with at least `min_score` at the center."""
    block_count = 0
    while scores.max_scores[unsigned(block_count)] >= min_score:
        block_count += 1
    return block_count


@inline_helper
def score_blocks(scores: ConeScores, block_count: int) -> None:
    """Make sure that the first `block_count` blocks are scored along every vector."""
    if block_count <= scores.state.scored_block_count:
        return
    start = BLOCK_SIZE * scores.state.scored_block_count
    stop = BLOCK_SIZE * (block_count + _EXTRA_SCORED_BLOCKS)
    stop = stop if stop < scores.sink_columns.shape[1] else scores.sink_columns.shape[1]
    for row in range(len(scores.coefficients) - 1):
        compute_scores(
            scores.coefficients[row], scores.sink_columns, scores.sink_scores[row], start, stop
        )
    scores.state.scored_block_count = stop // BLOCK_SIZE
