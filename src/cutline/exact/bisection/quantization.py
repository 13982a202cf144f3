"""Build the graph of a region's root, by rounding the points' scores and slopes to int16.

Equal values round equally and the scale is a power of two, so ties stay exact.
"""

import math

import numpy as np

from cutline.exact.bisection.graph import MAX_VERTICES, NONE, SINKS, SOURCES, WORD_BITS
from cutline.exact.bisection.region import MAX_SLOTS, LinearScores
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import (
    INT16_LANES,
    LANES,
    ROUNDING_SHIFT,
    broadcast_scalar,
    compute_interleaved_offset,
    lane_sum,
    load_vector,
    multiply_add,
    store_vector,
    store_words,
    transpose_words,
    unsigned,
    vector_abs,
    vector_max,
    vector_min,
)

_MAX_QUANTIZED = 16_000.0  # of a point's |score| + radius, so that a pair's margin fits in an int16
_MIN_RANGE_TO_TYPICAL = 11  # points beyond once to twice this many typical extents are left out
_RAY_SCALE = 2048.0  # for slopes along a ray of the order of 1
_SCORE_RANGE = 0.02  # how far below a source its sinks are sought, in mean radii

QUANTIZER_DTYPE = np.dtype(
    [
        # The slopes, LANES slots at a time, in the order that `transpose_words` reads.
        ("interleaved", np.int16, (2, MAX_SLOTS // LANES, LANES * MAX_VERTICES)),
        ("reference", np.float64, MAX_SLOTS),  # a typical unsigned row on the decision boundary
        # What a row is multiplied by for half of its slopes, and for its scores at two points.
        ("slope_factors", np.float64, MAX_SLOTS),
        ("center_factors", np.float64, MAX_SLOTS),
        ("origin_factors", np.float64, MAX_SLOTS),
        ("term_factors", np.float64, (2, MAX_SLOTS)),  # half widths from the origin to a vertex
        ("is_bounded", np.float64, MAX_SLOTS),
        ("center_scores", np.float32, (2, MAX_VERTICES)),
    ]
)


@noalloc_helper
def start_graph(quantizer: Record, graph: Record, region: Record, typical_extent: float) -> None:
    """Remove all vertices. `typical_extent` is that of the scores less the reference's."""
    _, exponent = math.frexp(_MAX_QUANTIZED / (_MIN_RANGE_TO_TYPICAL * typical_extent))
    scale = math.ldexp(0.5, exponent)
    graph.bounded_count = graph.ray_count = graph.version = graph.near_margin = 0
    graph.vertex_counts[SOURCES] = graph.vertex_counts[SINKS] = 0
    for slot in range(MAX_SLOTS):
        low = region.low[slot]
        high = region.high[slot]
        is_ray = high == np.inf
        center = low if is_ray else (low + high) / 2
        # Scores are rounded at the origin, which is where a coefficient is 0 in a cone.
        is_centered = low < 0 < high
        quantizer.origin_factors[slot] = scale * (center if is_centered else low)
        quantizer.center_factors[slot] = scale * center
        quantizer.slope_factors[slot] = _RAY_SCALE if is_ray else scale * (center - low)
        quantizer.term_factors[SOURCES, slot] = 0.0 if is_ray else 0.0 - is_centered
        quantizer.term_factors[SINKS, slot] = 0.0 if is_ray else 2.0 - is_centered
        quantizer.is_bounded[slot] = not is_ray
        graph.weights[slot] = graph.halving_counts[slot] = 0
        if is_ray:
            graph.ray_count += 1
            graph.slots[MAX_SLOTS - graph.ray_count] = slot
        elif low < high:
            graph.slots[graph.bounded_count] = slot
            graph.bounded_count += 1


@noalloc_helper
def add_vertex(
    quantizer: Record, graph: Record, scores: LinearScores, side: int, point: int
) -> int:
    """Return the new vertex of `point`, or NONE if it is out of range or `side` is full.

    The sinks should come by about descending score.
    """
    vertex = graph.vertex_counts[side]
    if vertex == MAX_VERTICES:
        return NONE
    sign = broadcast_scalar(-1.0 if side == SINKS else 1.0)
    shift = broadcast_scalar(ROUNDING_SHIFT)
    limit = broadcast_scalar(_MAX_QUANTIZED)
    centers = radii = terms = zero = broadcast_scalar(0.0)
    offset = compute_interleaved_offset(vertex)
    for slot in range(0, scores.rows.shape[1], LANES):
        row = load_vector(scores.rows, (point, slot)) * sign
        row = row - load_vector(quantizer.reference, slot)
        halves = row * load_vector(quantizer.slope_factors, slot)
        halves = vector_max(vector_min(halves, limit), zero - limit) + shift - shift
        store_words(quantizer.interleaved, (side, slot // LANES, offset), halves + halves + shift)
        magnitudes = vector_abs(halves) * load_vector(quantizer.is_bounded, slot)
        store_vector(graph.weights, slot, load_vector(graph.weights, slot) + magnitudes)
        radii = radii + magnitudes
        centers = multiply_add(row, load_vector(quantizer.center_factors, slot), centers)
        terms = multiply_add(row, load_vector(quantizer.origin_factors, slot), terms)
        terms = multiply_add(halves, load_vector(quantizer.term_factors, (side, slot)), terms)
    center_score = lane_sum(centers)
    if not abs(center_score) + lane_sum(radii) < _MAX_QUANTIZED:
        return NONE
    term = np.float64(lane_sum(terms) + ROUNDING_SHIFT).view(np.int64)
    graph.terms[side, unsigned(vertex)] = -term if side == SINKS else term
    graph.points[side, unsigned(vertex)] = point
    quantizer.center_scores[side, unsigned(vertex)] = center_score
    graph.vertex_counts[side] = vertex + 1
    return vertex


@noalloc_helper
def finish_graph(quantizer: Record, graph: Record, slot_count: int) -> None:
    """Prepare the graph for pair tests, once all vertices are added."""
    for side in range(2):
        for vertex in range(0, graph.vertex_counts[side], INT16_LANES):
            for slot in range(0, slot_count, LANES):
                start = (side, slot // LANES, LANES * vertex)
                transpose_words(quantizer.interleaved, start, graph.slopes[side], (slot, vertex))
            for slot in range(slot_count):
                slopes = load_vector(graph.slopes, (side, slot, vertex))
                store_vector(graph.root_slopes, (side, slot, vertex), slopes)

    sink_count = graph.vertex_counts[SINKS]
    graph.word_count = (sink_count + WORD_BITS - 1) // WORD_BITS
    max_scores = quantizer.center_scores[SINKS]  # from each sink on
    for sink in range(sink_count - 2, -1, -1):
        if max_scores[unsigned(sink + 1)] > max_scores[unsigned(sink)]:
            max_scores[unsigned(sink)] = max_scores[unsigned(sink + 1)]
    score_range = _SCORE_RANGE * compute_mean_radius(graph)
    for source in range(unsigned(graph.vertex_counts[SOURCES])):
        min_score = quantizer.center_scores[SOURCES, source] - score_range
        word_count = 0
        for word in range(unsigned(graph.word_count)):
            word_count += max_scores[unsigned(WORD_BITS) * word] >= min_score
        graph.word_counts[source] = word_count
        graph.versions[source] = NONE


@noalloc_helper
def compute_mean_radius(graph: Record) -> float:
    """Return how far a vertex's quantized score varies from the center of the region."""
    total_weight = 0.0
    for index in range(graph.bounded_count):
        total_weight += graph.weights[graph.slots[index]]
    return total_weight / (graph.vertex_counts[SOURCES] + graph.vertex_counts[SINKS] + 1)
