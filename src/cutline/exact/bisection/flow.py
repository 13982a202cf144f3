"""A flow through the graph of misordered pairs, with a trail of changes to roll it back."""

import numpy as np

from cutline.exact.bisection.graph import MAX_VERTICES, MAX_WORDS, NONE, SINKS, SOURCES, WORD_BITS
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import signed, unsigned

MAX_CHANGES = 8 * MAX_VERTICES
# A negligible amount is below both of these fractions.
_NEGLIGIBLE_GAP_FRACTION = 1 / 8
_NEGLIGIBLE_COST_FRACTION = 1 / 16
_STALL_PENALTY = 0.25

FLOW_DTYPE = np.dtype(
    [
        ("unsaturated", np.int64, MAX_WORDS),  # a bit for each sink with a residual
        ("gap", np.int64),  # the flow that is still needed to prune the region
        ("min_amount", np.int64),  # see `choose_min_amount`
        ("edge_count", np.int64),
        ("change_count", np.int64),
        ("root_count", np.int64),
        ("residuals", np.int64, (2, MAX_VERTICES)),  # the unused cost, by side and vertex
        ("edge_amounts", np.int64, MAX_CHANGES),  # all positive
        ("edge_sources", np.int32, MAX_CHANGES),
        ("edge_sinks", np.int32, MAX_CHANGES),
        ("next_edges", np.int32, MAX_CHANGES),  # into the same sink
        ("first_edges", np.int32, MAX_VERTICES),
        ("roots", np.int32, MAX_VERTICES),  # the sources that had a residual at the start
        # The trail: each changed edge, as it was before. An amount of 0 means that it was added.
        ("changed_edges", np.int32, MAX_CHANGES),
        ("previous_sources", np.int32, MAX_CHANGES),
        ("previous_amounts", np.int64, MAX_CHANGES),
    ],
    align=True,
)


@noalloc_helper
def choose_min_amount(gap: int, point_cost: float, stall_count: int) -> int:
    """Return the least residual that an augmenting path should use.

    Unequal costs leave tiny residuals, which take many paths and add little flow. They count again
    once the bound stalls.
    """
    by_gap = _NEGLIGIBLE_GAP_FRACTION * gap
    by_cost = _NEGLIGIBLE_COST_FRACTION * point_cost
    amount = by_gap if by_gap < by_cost else by_cost
    return 1 + int(amount / (1 + _STALL_PENALTY * stall_count * stall_count)) if gap > 0 else 1


@noalloc_helper
def reset_flow(flow: Record, graph: Record, gap: int, min_amount: int) -> None:
    """Remove all edges. The residuals of the graph's vertices must be set."""
    flow.gap = gap
    flow.min_amount = min_amount
    flow.edge_count = flow.change_count = flow.root_count = 0
    for source in range(graph.vertex_counts[SOURCES]):
        flow.roots[unsigned(flow.root_count)] = source
        has_sinks = graph.word_counts[unsigned(source)] > 0
        flow.root_count += has_sinks & (flow.residuals[SOURCES, unsigned(source)] >= min_amount)
    for word in range(graph.word_count):
        flow.unsaturated[word] = 0
    for sink in range(graph.vertex_counts[SINKS]):
        flow.first_edges[unsigned(sink)] = NONE
        _update_saturation(flow, sink)


@inline_helper
def _update_saturation(flow: Record, sink: int) -> None:
    word = unsigned(sink) // unsigned(WORD_BITS)
    bit = 1 << (sink & WORD_BITS - 1)
    has_residual = flow.residuals[SINKS, unsigned(sink)] >= flow.min_amount
    flow.unsaturated[word] = flow.unsaturated[word] & ~bit | (bit if has_residual else 0)


@inline_helper
def add_edge(flow: Record, source: int, sink: int, amount: int) -> int:
    """Add and return an edge whose `amount` is already subtracted from the residuals."""
    edge = unsigned(flow.edge_count)
    flow.edge_count += 1
    flow.edge_sources[edge] = source
    flow.edge_sinks[edge] = sink
    flow.edge_amounts[edge] = amount
    flow.next_edges[edge] = flow.first_edges[unsigned(sink)]
    flow.first_edges[unsigned(sink)] = edge
    return signed(edge)


@inline_helper
def _set_edge(flow: Record, edge: int, source: int, amount: int) -> None:
    sink = signed(flow.edge_sinks[unsigned(edge)])
    previous_amount = flow.edge_amounts[unsigned(edge)]
    flow.residuals[SOURCES, unsigned(flow.edge_sources[unsigned(edge)])] += previous_amount
    flow.residuals[SOURCES, unsigned(source)] -= amount
    flow.edge_sources[unsigned(edge)] = source
    flow.edge_amounts[unsigned(edge)] = amount
    if amount != previous_amount:
        flow.residuals[SINKS, unsigned(sink)] -= amount - previous_amount
        flow.gap -= amount - previous_amount
        _update_saturation(flow, sink)


@inline_helper
def change_edge(flow: Record, edge: int, source: int, amount: int) -> None:
    """Give `edge` another source or amount, and record that on the trail."""
    index = unsigned(flow.change_count)
    flow.change_count += 1
    flow.changed_edges[index] = edge
    flow.previous_sources[index] = flow.edge_sources[unsigned(edge)]
    flow.previous_amounts[index] = flow.edge_amounts[unsigned(edge)]
    _set_edge(flow, edge, source, amount)


@inline_helper
def roll_back_flow(flow: Record, change_count: int) -> None:
    """Undo all but the first `change_count` changes."""
    while flow.change_count > change_count:
        flow.change_count -= 1
        index = unsigned(flow.change_count)
        edge = signed(flow.changed_edges[index])
        _set_edge(flow, edge, signed(flow.previous_sources[index]), flow.previous_amounts[index])
        if flow.previous_amounts[index] == 0:
            sink = unsigned(flow.edge_sinks[unsigned(edge)])
            flow.first_edges[sink] = flow.next_edges[unsigned(edge)]
            flow.edge_count -= 1
