"""The graph of pairs, a positive and a negative point, that every rule of a box misorders.

With s the signed scores and v the unsigned coordinates times the box's half-widths, a pair (i, j)
is misordered throughout if s_i + s_j + sum_k |v_ik - v_jk| < 0. As |a - b| = 2 max(a, b) - a - b,
this is t_i + t_j + sum_k max(v_ik, v_jk) < 0, with one constant term t per point. The test runs in
int16, and t is rounded up by as much as rounding can take from the sum, so no false pair passes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.exact.boxes.active_points import ActivePointStack, PointRange, estimate_typical_radius
from cutline.exact.boxes.box import MAX_DIMENSION
from cutline.exact.boxes.max_flow import MAX_VERTICES, NO_EDGE, WORD_BITS, FlowNetwork
from cutline.exact.presolve.whitening import WhitenedData
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, Records
from cutline.kernels.simd import (
    INT16_LANES,
    LANES,
    ROUNDING_SHIFT,
    aligned_zeros,
    broadcast_scalar,
    compare_le,
    compute_interleaved_offset,
    load_vector,
    multiply_add,
    pad_count,
    signed,
    store_vector,
    store_words,
    transpose_words,
    unsigned,
    vector_max,
)

_SCORE_BINS = 32  # of the counting sort
_MAX_QUANTIZED = 7000.0  # of a point's |score| + radius, so that a pair's sums fit in an int16
_RANGE_TO_TYPICAL = 16  # points beyond this multiple of the typical extent are left out
# Allowances in the constant term for rounding each coordinate, and the term itself and its half.
_ROUNDING_PER_FEATURE = 0.5
_ROUNDING_PER_POINT = 1.02

_SCRATCH_DTYPE = np.dtype(
    [
        ("bin_starts", np.int64, (2, _SCORE_BINS + 2)),  # by class
        ("positions", np.int64, MAX_VERTICES),  # in the point stack, before sorting
        ("score_bins", np.int64, MAX_VERTICES),
        ("score_terms", np.int16, MAX_VERTICES),
        ("group_keys", np.int16, MAX_VERTICES),
        # The coordinates, LANES axes at a time, in the order that `transpose_words` reads.
        ("interleaved", np.int16, (MAX_DIMENSION // LANES, LANES * MAX_VERTICES)),
    ]
)


class QuantizedPoints(NamedTuple):
    """The candidates of each class in int16, sorted by the bin of their unsigned score."""

    # Class by row by vertex. With p features, the first p - 1 rows are v on the box's free axes,
    # and row p - 1 is the constant term.
    values: NDArray[np.int16]
    scratch: Record


def create_quantized_points(feature_count: int, vertex_count: int) -> QuantizedPoints:
    assert feature_count < MAX_DIMENSION
    assert vertex_count <= MAX_VERTICES
    # An odd number of vectors per row keeps the rows in different cache sets.
    shape = (2, pad_count(feature_count), vertex_count + INT16_LANES)
    return QuantizedPoints(aligned_zeros(shape, np.int16), np.empty(1, _SCRATCH_DTYPE)[0])


@noalloc_helper
def quantize_class(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    candidates: PointRange,
    is_negative: int,
    batch: tuple[int, int],
    quantized: QuantizedPoints,
    vertices: Records,
) -> int:
    """Sort and quantize one class of the candidates as `vertices`, and return their count.

    `batch` is (index, count): it takes every count-th point from that index on.
    """
    feature_count = len(data.columns) - 1
    scratch = quantized.scratch
    start, middle, stop = candidates
    first, last = (middle, stop) if is_negative else (start, middle)
    sign = -1.0 if is_negative else 1.0
    intercept = (box.low[feature_count] + box.high[feature_count]) / 2
    extent = box.high[feature_count] - intercept + estimate_typical_radius(points.radii, candidates)
    scale = _MAX_QUANTIZED / (_RANGE_TO_TYPICAL * extent)
    bins_per_unit = _SCORE_BINS / (2 * extent)

    # Count two bins ahead, so that bin_starts[b] is the start of bin b once all are placed.
    bin_starts = scratch.bin_starts[is_negative]
    for index in range(len(bin_starts)):
        bin_starts[index] = 0
    count = unsigned(0)
    for position in range(unsigned(first + batch[0]), unsigned(last), unsigned(batch[1])):
        score = sign * points.scores[position] + intercept
        coordinate = score * bins_per_unit + _SCORE_BINS / 2
        coordinate = coordinate if coordinate > 0 else 0.0
        score_bin = signed(coordinate if coordinate < _SCORE_BINS - 1 else _SCORE_BINS - 1)
        is_in_range = (abs(score) + points.radii[position]) * scale < _MAX_QUANTIZED
        scratch.positions[count] = position
        scratch.score_bins[count] = score_bin
        bin_starts[unsigned(score_bin + 2)] += is_in_range
        count += unsigned(is_in_range)
    for index in range(_SCORE_BINS):
        bin_starts[index + 2] += bin_starts[index + 1]

    shift = broadcast_scalar(ROUNDING_SHIFT)
    low_factors = load_vector(box.half_width, 0) * broadcast_scalar(sign * scale)
    high_factors = load_vector(box.half_width, LANES) * broadcast_scalar(sign * scale)
    rounding = _ROUNDING_PER_FEATURE * feature_count + _ROUNDING_PER_POINT
    for entry in range(count):
        position = unsigned(scratch.positions[entry])
        score_bin = scratch.score_bins[entry]
        point = points.indices[position]
        index = bin_starts[unsigned(score_bin + 1)]
        bin_starts[unsigned(score_bin + 1)] += 1
        group_start = compute_interleaved_offset(index)
        rounded = multiply_add(load_vector(data.whitened_rows, (point, 0)), low_factors, shift)
        store_words(scratch.interleaved, (0, group_start), rounded)
        if feature_count > LANES:
            row = load_vector(data.whitened_rows, (point, LANES))
            rounded = multiply_add(row, high_factors, shift)
            store_words(scratch.interleaved, (1, group_start), rounded)
        max_score = points.scores[position] + sign * intercept + data.error_bounds[point]
        score_term = np.float64(max_score * scale + rounding + ROUNDING_SHIFT).view(np.int64)
        scratch.score_terms[unsigned(index)] = score_term
        offset = position - unsigned(start)
        vertex = vertices[unsigned(index)]
        vertex.point = point
        vertex.offset = offset
        vertex.residual = points.residual_costs[offset]
        vertex.score_bin = score_bin
        vertex.last_edge = NO_EDGE
    _transpose_values(box, feature_count, signed(count), scratch, quantized.values[is_negative])
    return signed(count)


@noalloc_helper
def _transpose_values(
    box: Record, feature_count: int, vertex_count: int, scratch: Record, values: NDArray[np.int16]
) -> None:
    """Fill `values`. The last axis replaces the fixed one, and the constant term replaces it."""
    fixed_axis = 0
    while box.half_width[fixed_axis]:
        fixed_axis += 1
    last = feature_count - 1
    for vertex in range(0, vertex_count, INT16_LANES):
        for k in range(0, feature_count, LANES):
            transpose_words(scratch.interleaved, (k // LANES, LANES * vertex), values, (k, vertex))
        doubled_term = load_vector(scratch.score_terms, vertex)
        for k in range(feature_count):
            doubled_term = doubled_term - load_vector(values, (k, vertex))
        store_vector(values, (fixed_axis, vertex), load_vector(values, (last, vertex)))
        store_vector(values, (last, vertex), doubled_term >> broadcast_scalar(np.int16(1)))


@noalloc_helper
def find_misordered_pairs(
    feature_count: int, quantized: QuantizedPoints, network: FlowNetwork
) -> None:
    """Fill the adjacency matrix, testing two sources against one word of sinks at a time."""
    source_values = quantized.values[0]
    sink_values = quantized.values[1]
    adjacency = network.adjacency
    word_count = network.state.word_count
    term_row = unsigned(feature_count - 1)
    for word in range(unsigned(word_count)):
        low = unsigned(WORD_BITS) * word
        high = low + unsigned(INT16_LANES)
        # A source that scores above every sink of this word is correctly ordered with them all.
        max_bin = _SCORE_BINS - 1
        if word + 1 < word_count:
            max_bin = network.sinks[signed(low) + WORD_BITS - 1].score_bin
        source_stop = unsigned(quantized.scratch.bin_starts[0, max_bin + 1])
        for even in range(unsigned(0), source_stop, unsigned(2)):
            odd = even + unsigned(1)
            even_low = odd_low = load_vector(sink_values, (term_row, low))
            even_high = odd_high = load_vector(sink_values, (term_row, high))
            for k in range(term_row):
                even_value = broadcast_scalar(source_values[k, even])
                odd_value = broadcast_scalar(source_values[k, odd])
                low_values = load_vector(sink_values, (k, low))
                high_values = load_vector(sink_values, (k, high))
                even_low = even_low + vector_max(even_value, low_values)
                even_high = even_high + vector_max(even_value, high_values)
                odd_low = odd_low + vector_max(odd_value, low_values)
                odd_high = odd_high + vector_max(odd_value, high_values)
            even_limit = broadcast_scalar(np.int16(-source_values[term_row, even]))
            odd_limit = broadcast_scalar(np.int16(-source_values[term_row, odd]))
            adjacency[even, word] = (
                compare_le(even_low, even_limit) | compare_le(even_high, even_limit) << INT16_LANES
            )
            adjacency[odd, word] = (
                compare_le(odd_low, odd_limit) | compare_le(odd_high, odd_limit) << INT16_LANES
            )
        for source in range(source_stop, unsigned(network.state.source_count)):
            adjacency[source, word] = 0


@noalloc_helper
def add_collinear_pairs(
    members: Records,
    is_increasing: bool,
    scratch: Record,
    network: FlowNetwork,
) -> None:
    """Add the misordered pairs within collinear groups, given the sign of their coefficient."""
    sink_count = network.state.sink_count
    sink_keys = scratch.group_keys
    for sink in range(sink_count):
        sink_keys[sink] = members[network.sinks[sink].point].key
    for source in range(network.state.source_count):
        member = members[network.sources[source].point]
        low = broadcast_scalar(np.int16(member.key + 1 if is_increasing else member.first_key))
        high = broadcast_scalar(np.int16(member.last_key if is_increasing else member.key - 1))
        for sink in range(0, sink_count, INT16_LANES):
            keys = load_vector(sink_keys, sink)
            neighbors = compare_le(low, keys) & compare_le(keys, high)
            network.adjacency[source, sink // WORD_BITS] |= neighbors << sink % WORD_BITS
