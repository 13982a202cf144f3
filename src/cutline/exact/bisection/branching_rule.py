"""Choose the slot that a bisection halves next.

A pair's closeness is its misordering at the region's center, divided by how far its margin varies
in the region. From 1 on, the whole region misorders it; from -1 down, no part does.
"""

from typing import Any

from cutline.exact.bisection.graph import NONE, SINKS, SOURCES, WORD_BITS
from cutline.exact.bisection.region import MAX_SLOTS, LinearScores
from cutline.exact.bisection.workspace import Bisection
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    lane_sum,
    load_vector,
    lowest_bit,
    multiply_add,
    signed,
    store_vector,
    unsigned,
    vector_abs,
    vector_max,
    vector_min,
)

_MIN_RADIUS = 1e-300
_GAIN_SHIFT = 0.5
_WEIGHT_SHIFT = 0.1
_MIN_WEIGHT = 1e-9
_TIE_RTOL = 1e-9  # of a pair's radius
# The share of a slot's influence from which ties call for a stellar subdivision. It shrinks with
# each ancestor that did not raise the bound.
_TIED_SHARE = 0.9
_TIED_SHARE_DECAY = 0.07


@inline_helper
def estimate_child_gains(closeness: float, shares: Any) -> tuple[Any, Any]:
    """Return a pair's value to the lower and the upper child, for each slot that may be halved.

    `shares` are the slots' parts of its radius, with the signs of its slopes. The value is the
    eighth power of its shifted closeness in the child.
    """
    zero = broadcast_scalar(0.0)
    one = broadcast_scalar(1.0)
    shift = broadcast_scalar(_GAIN_SHIFT)
    offsets = shares * broadcast_scalar(0.5)
    scales = one / (one - vector_abs(offsets))
    center = broadcast_scalar(closeness)
    lower = vector_max(vector_min((center + offsets) * scales, one) + shift, zero)
    upper = vector_max(vector_min((center - offsets) * scales, one) + shift, zero)
    for _ in range(3):
        lower = lower * lower
        upper = upper * upper
    return lower, upper


@noalloc_helper
def compute_pair_weight(closeness: float) -> float:
    """Return a pair's weight in the influence of a slot, from about 0 to 1."""
    base = ((closeness if closeness < 1 else 1.0) + _WEIGHT_SHIFT) / (1 + _WEIGHT_SHIFT)
    return base * base * base + _MIN_WEIGHT if base > 0 else _MIN_WEIGHT


@noalloc_helper
def is_dominated_by_ties(tied_influence: float, influence: float, stall_count: int) -> bool:
    """Return whether halving a slot would only approach the anchor, on which the pairs tie."""
    return tied_influence * (1 + _TIED_SHARE_DECAY * stall_count) > _TIED_SHARE * influence


@noalloc_helper
def select_best_slot(graph: Record, values: Any) -> int:
    """Return the slot with the greatest positive value that can be halved, or NONE."""
    best_slot = signed(NONE)
    best_value = 0.0
    for index in range(graph.bounded_count):
        slot = graph.slots[index]
        if values[slot] > best_value:
            best_slot = slot
            best_value = values[slot]
    return best_slot


@noalloc_helper
def estimate_gains(scores: LinearScores, bisection: Bisection) -> None:
    """Fill `bisection.estimates` from disjoint near pairs outside the maximal flow's cover."""
    region = bisection.region
    graph = bisection.graph
    search = bisection.search
    estimates = bisection.estimates
    for slot in range(MAX_SLOTS):
        width = region.high[slot] - region.low[slot]
        estimates.half_widths[slot] = width / 2 if bisection.quantizer.is_bounded[slot] else 0.0
        estimates.centers[slot] = region.low[slot] + estimates.half_widths[slot]
        estimates.gains[slot] = estimates.influences[slot] = estimates.tied_influences[slot] = 0.0
    for word in range(unsigned(graph.word_count)):
        estimates.unused[word] = search.unreached[word]
    estimates.pair_count = 0
    for index in range(unsigned(search.source_count)):
        source = unsigned(search.sources[index])
        start = source * unsigned(graph.word_count)
        for word in range(unsigned(graph.word_counts[source])):
            bits = graph.near_pairs[start + word] & estimates.unused[word]
            if bits:
                estimates.unused[word] ^= bits & -bits
                sink_point = graph.points[SINKS, WORD_BITS * signed(word) + lowest_bit(bits)]
                _add_pair(scores, region, graph.points[SOURCES, source], sink_point, estimates)
                break


@inline_helper
def _add_pair(
    scores: LinearScores, region: Record, source: int, sink: int, estimates: Record
) -> None:
    first = unsigned(source)
    second = unsigned(sink)
    margins = anchor_margins = radii = broadcast_scalar(0.0)
    for slot in range(0, scores.rows.shape[1], LANES):
        slopes = load_vector(scores.rows, (first, slot)) + load_vector(scores.rows, (second, slot))
        margins = multiply_add(slopes, load_vector(estimates.centers, slot), margins)
        anchor_margins = multiply_add(slopes, load_vector(region.anchor, slot), anchor_margins)
        radii = multiply_add(vector_abs(slopes), load_vector(estimates.half_widths, slot), radii)
    scale = 1 / (lane_sum(radii) + _MIN_RADIUS)
    closeness = -lane_sum(margins) * scale
    weight = compute_pair_weight(closeness)
    tied_weight = weight if abs(lane_sum(anchor_margins)) * scale < _TIE_RTOL else 0.0
    estimates.pair_count += 1
    for slot in range(0, scores.rows.shape[1], LANES):
        slopes = load_vector(scores.rows, (first, slot)) + load_vector(scores.rows, (second, slot))
        shares = slopes * load_vector(estimates.half_widths, slot) * broadcast_scalar(scale)
        lower_gains, upper_gains = estimate_child_gains(closeness, shares)
        _add_scaled(estimates.gains, slot, lower_gains + upper_gains, 1.0)
        _add_scaled(estimates.influences, slot, vector_abs(shares), weight)
        _add_scaled(estimates.tied_influences, slot, vector_abs(shares), tied_weight)


@inline_helper
def _add_scaled(totals: Any, slot: int, values: Any, factor: float) -> None:
    sums = multiply_add(values, broadcast_scalar(factor), load_vector(totals, slot))
    store_vector(totals, slot, sums)
