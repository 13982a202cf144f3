"""The pairs that a region seems to misorder, found in int16 for only the sources that need them.

Let u be a point's slope over the whole width of a slot. The greatest margin of a source i over a
sink j is their margin at the lowest vertex, plus the sum of max(u_i - u_j, 0). That equals the
source's score at the lowest vertex, minus the sink's at the highest, plus the sum of max(u_i, u_j).
Halving a slot changes only its slopes and one of the two scores, so a child costs little.

Rounding may add or lose a pair, so `region.is_misordered` confirms each before it carries flow.
"""

import numpy as np

from cutline.exact.bisection.region import MAX_SLOTS
from cutline.kernels.jit import inline_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import (
    INT16_LANES,
    broadcast_scalar,
    compare_le,
    load_vector,
    signed,
    store_vector,
    unsigned,
    vector_max,
)

# The sides of the graph.
SOURCES = 0
SINKS = 1

NONE = -1
MAX_VERTICES = 2048  # on each side
WORD_BITS = 64
MAX_WORDS = MAX_VERTICES // WORD_BITS

_ROW_LENGTH = MAX_VERTICES + INT16_LANES  # an odd number of vectors spreads rows over cache sets

GRAPH_DTYPE = np.dtype(
    [
        # By side, slot and vertex: the slopes at the root, and in the current region.
        ("root_slopes", np.int16, (2, MAX_SLOTS, _ROW_LENGTH)),
        ("slopes", np.int16, (2, MAX_SLOTS, _ROW_LENGTH)),
        ("terms", np.int16, (2, _ROW_LENGTH)),  # the two scores above, the sink's negated
        ("weights", np.float64, MAX_SLOTS),  # the summed magnitudes of each slot's slopes
        ("halving_counts", np.int64, MAX_SLOTS),
        ("slots", np.int64, MAX_SLOTS),  # first those that can be halved, and last the rays
        ("bounded_count", np.int64),
        ("ray_count", np.int64),
        ("vertex_counts", np.int64, 2),
        ("word_count", np.int64),  # of a bit set of sinks
        ("version", np.int64),  # changes with the region
        ("near_margin", np.int64),  # the greatest margin in `near_pairs`; 0 to skip them
        ("tested_word_count", np.int64),
        ("points", np.int32, (2, MAX_VERTICES)),
        ("word_counts", np.int32, MAX_VERTICES),  # beyond which a source is not tested
        ("versions", np.int32, MAX_VERTICES),  # for which a source's bit sets were computed
        # A bit set of sinks for each source, every `word_count` words.
        ("adjacency", np.int64, MAX_VERTICES * MAX_WORDS),
        ("near_pairs", np.int64, MAX_VERTICES * MAX_WORDS),
    ]
)


@inline_helper
def halve_slot(graph: Record, slot: int, is_upper: bool, is_undo: bool) -> None:
    """Restrict the graph to one half of `slot`, or undo that."""
    graph.halving_counts[slot] += -1 if is_undo else 1
    graph.weights[slot] *= 2.0 if is_undo else 0.5
    graph.version += 1
    shift = broadcast_scalar(np.int16(graph.halving_counts[slot]))
    moved_side = SOURCES if is_upper else SINKS
    for side in range(2):
        for vertex in range(0, graph.vertex_counts[side], INT16_LANES):
            slopes = load_vector(graph.root_slopes, (side, slot, vertex)) >> shift
            if side == moved_side:
                change = load_vector(graph.slopes, (side, slot, vertex)) - slopes
                terms = load_vector(graph.terms, (side, vertex)) + change
                store_vector(graph.terms, (side, vertex), terms)
            store_vector(graph.slopes, (side, slot, vertex), slopes)


@inline_helper
def compute_adjacency(graph: Record, source: int) -> None:
    """Compute the bit sets of `source` for the current region."""
    graph.versions[source] = graph.version
    zero = broadcast_scalar(np.int16(0))
    near_margin = broadcast_scalar(np.int16(graph.near_margin))
    term = broadcast_scalar(graph.terms[SOURCES, source])
    start = source * unsigned(graph.word_count)
    word_count = unsigned(graph.word_counts[source])
    graph.tested_word_count += signed(word_count)
    for word in range(word_count):
        first = unsigned(WORD_BITS) * word
        second = first + unsigned(INT16_LANES)
        first_margins = term + load_vector(graph.terms, (SINKS, first))
        second_margins = term + load_vector(graph.terms, (SINKS, second))
        for index in range(unsigned(graph.bounded_count)):
            slot = unsigned(graph.slots[index])
            slope = broadcast_scalar(graph.slopes[SOURCES, slot, source])
            first_slopes = load_vector(graph.slopes, (SINKS, slot, first))
            second_slopes = load_vector(graph.slopes, (SINKS, slot, second))
            first_margins = first_margins + vector_max(slope, first_slopes)
            second_margins = second_margins + vector_max(slope, second_slopes)
        allowed = -1  # the sinks that no ray orders
        for index in range(unsigned(MAX_SLOTS - graph.ray_count), unsigned(MAX_SLOTS)):
            slot = unsigned(graph.slots[index])
            slope = broadcast_scalar(graph.slopes[SOURCES, slot, source])
            first_bits = compare_le(slope, load_vector(graph.slopes, (SINKS, slot, first)))
            second_bits = compare_le(slope, load_vector(graph.slopes, (SINKS, slot, second)))
            allowed &= first_bits | second_bits << INT16_LANES
        bits = compare_le(first_margins, zero) | compare_le(second_margins, zero) << INT16_LANES
        graph.adjacency[start + word] = bits & allowed
        if graph.near_margin:
            bits = compare_le(first_margins, near_margin)
            bits |= compare_le(second_margins, near_margin) << INT16_LANES
            graph.near_pairs[start + word] = bits & allowed
