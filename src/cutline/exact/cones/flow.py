"""A flow from sources to sinks within their costs, and a stack of the flows that cones inherit."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Ints
from cutline.exact.cones.points import BLOCK_SIZE, BipartitePoints
from cutline.exact.cones.scores import ConeScores
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import signed, unsigned

NONE = -1
_STORED_FLOWS = 24  # the capacity of the stack of flows, in flows of the usual maximum size

_EDGE_DTYPE = np.dtype(
    [("source", np.int32), ("position", np.int32), ("amount", np.int64), ("next", np.int64)]
)
_STORED_EDGE_DTYPE = np.dtype([("source", np.int32), ("sink", np.int32), ("amount", np.int64)])
_STATE_DTYPE = np.dtype(
    [
        ("value", np.int64),
        ("edge_count", np.int64),
        ("min_amount", np.int64),  # see `bisection.flow.choose_min_amount`
        # The lengths of `reached_sources` and `reached_positions`.
        ("source_count", np.int64),
        ("position_count", np.int64),
    ]
)


class Flow(NamedTuple):
    """Once the flow is maximal, the unreached sources and the reached sinks are a minimum cover."""

    state: Record
    edges: Records
    first_edges: Ints  # into each position, linked by `next`
    supplies: Ints  # the unused cost of each source
    demands: Ints  # the unused cost at each position
    unsaturated: Ints  # a bit for each position with demand
    # The breadth-first search. What a failed search reaches stays marked: no path leads out of it.
    reached_sources: Ints
    reached_positions: Ints
    is_reached: Bools  # for each source
    unreached: Ints  # a bit for each position
    parent_edges: Ints  # by which each source was reached
    parent_sources: Ints  # from which each position was reached
    stored_edges: Records  # a stack of the flows that open cones inherit


def create_flow(points: BipartitePoints) -> Flow:
    source_count = len(points.source_costs)
    sink_count = len(points.sink_costs)
    block_sizes = np.diff([*range(0, sink_count, BLOCK_SIZE), sink_count])
    all_positions = (1 << block_sizes) - 1
    state = create_record(_STATE_DTYPE)
    state["min_amount"] = 1
    return Flow(
        state=state,
        edges=np.empty(2 * (source_count + sink_count) + 1, _EDGE_DTYPE),
        first_edges=np.full(sink_count, NONE),
        supplies=points.source_costs.copy(),
        demands=points.sink_costs.copy(),
        unsaturated=all_positions,
        reached_sources=np.empty(source_count, np.int64),
        reached_positions=np.empty(sink_count, np.int64),
        is_reached=np.zeros(source_count, np.bool_),
        unreached=all_positions.copy(),
        parent_edges=np.empty(source_count, np.int64),
        parent_sources=np.empty(sink_count, np.int64),
        stored_edges=np.empty(_STORED_FLOWS * (source_count + sink_count), _STORED_EDGE_DTYPE),
    )


@noalloc_helper
def clear_flow(flow: Flow) -> None:
    for index in range(unsigned(flow.state.edge_count)):
        edge = flow.edges[index]
        position = unsigned(edge.position)
        flow.supplies[unsigned(edge.source)] += edge.amount
        flow.demands[position] += edge.amount
        flow.first_edges[position] = NONE
        flow.unsaturated[position // unsigned(BLOCK_SIZE)] |= 1 << edge.position % BLOCK_SIZE
    flow.state.edge_count = 0
    flow.state.value = 0


@noalloc_helper
def reset_demands(points: BipartitePoints, scores: ConeScores, flow: Flow) -> None:
    """Follow a renumbering of the positions. The flow must be clear."""
    for position in range(len(scores.sinks)):
        flow.demands[position] = points.sink_costs[scores.sinks[position]]


@noalloc_helper
def load_flow(cone: Record, scores: ConeScores, flow: Flow) -> None:
    """Make the flow that `cone` inherits the current one. The flow must be clear."""
    edge_count = value = 0
    for index in range(unsigned(cone.flow_start), unsigned(cone.flow_stop)):
        stored = flow.stored_edges[index]
        position = unsigned(scores.positions[unsigned(stored.sink)])
        edge = flow.edges[unsigned(edge_count)]
        edge.source = stored.source
        edge.position = position
        edge.amount = stored.amount
        edge.next = flow.first_edges[position]
        flow.first_edges[position] = edge_count
        edge_count += 1
        value += stored.amount
        consume_costs(flow, signed(stored.source), signed(position), stored.amount)
    flow.state.edge_count = edge_count
    flow.state.value = value


@noalloc_helper
def allow_all_amounts(flow: Flow) -> None:
    """Let paths use every residual, so that the flow can become exactly maximal."""
    flow.state.min_amount = 1
    for edge in flow.edges[: flow.state.edge_count]:
        has_demand = flow.demands[edge.position] > 0
        flow.unsaturated[edge.position // BLOCK_SIZE] |= has_demand << edge.position % BLOCK_SIZE


@noalloc_helper
def store_flow(cone: Record, scores: ConeScores, flow: Flow) -> None:
    """Push the current flow for the children of `cone`. If the stack is full, they inherit none."""
    stop = cone.flow_start = cone.flow_stop
    if stop + flow.state.edge_count > len(flow.stored_edges):
        return
    for index in range(unsigned(flow.state.edge_count)):
        edge = flow.edges[index]
        stored = flow.stored_edges[unsigned(stop)]
        stored.source = edge.source
        stored.sink = scores.sinks[unsigned(edge.position)]
        stored.amount = edge.amount
        stop += edge.amount > 0
    cone.flow_stop = stop


@noalloc_helper
def find_lowest_reached_source(scores: ConeScores, flow: Flow) -> int:
    """Return the source outside the cover with the lowest score, which is near the threshold."""
    source_scores = scores.source_scores[-1]
    lowest = flow.reached_sources[0] if flow.state.source_count else 0
    for source in flow.reached_sources[: flow.state.source_count]:
        if source_scores[source] < source_scores[lowest]:
            lowest = source
    return lowest


@inline_helper
def consume_costs(flow: Flow, source: int, position: int, amount: int) -> None:
    flow.supplies[unsigned(source)] -= amount
    flow.demands[unsigned(position)] -= amount
    is_saturated = flow.demands[unsigned(position)] < flow.state.min_amount
    block = unsigned(position) // unsigned(BLOCK_SIZE)
    flow.unsaturated[block] &= ~(is_saturated << position % BLOCK_SIZE)


@inline_helper
def unmark_reached(flow: Flow, source_count: int, position_count: int) -> None:
    """Unmark all but the first `source_count` sources and `position_count` positions reached."""
    for index in range(unsigned(source_count), unsigned(flow.state.source_count)):
        flow.is_reached[unsigned(flow.reached_sources[index])] = False
    for index in range(unsigned(position_count), unsigned(flow.state.position_count)):
        position = flow.reached_positions[index]
        flow.unreached[unsigned(position) // unsigned(BLOCK_SIZE)] |= 1 << position % BLOCK_SIZE
    flow.state.source_count = source_count
    flow.state.position_count = position_count


@noalloc_helper
def add_to_edge(flow: Flow, source: int, position: int, amount: int) -> None:
    """Add flow on the edge from `source` to `position`, reusing an empty edge if there is one."""
    index = flow.first_edges[position]
    while index != NONE and flow.edges[index].amount > 0 and flow.edges[index].source != source:
        index = flow.edges[index].next
    if index == NONE:
        index = flow.state.edge_count
        flow.state.edge_count += 1
        flow.edges[index].position = position
        flow.edges[index].amount = 0
        flow.edges[index].next = flow.first_edges[position]
        flow.first_edges[position] = index
    flow.edges[index].source = source
    flow.edges[index].amount += amount
