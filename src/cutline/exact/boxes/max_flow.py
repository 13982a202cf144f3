"""A maximum flow in a bipartite graph with vertex capacities, stored as bit sets.

The sources are positive points and the sinks negative ones.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import lowest_bit, unsigned

MAX_VERTICES = 1024  # on each side; the adjacency matrix then fits in the L2 cache
WORD_BITS = 64
NO_EDGE = -1
_MAX_EDGES = 4 * MAX_VERTICES  # the greedy flow needs at most half of these

_VERTEX_DTYPE = np.dtype(
    [
        ("point", np.int64),
        ("offset", np.int64),  # of its point, from the start of the candidates
        ("residual", np.int64),  # its unused capacity
        ("score_bin", np.int64),
        ("last_edge", np.int64),  # the head of a sink's linked list of edges
        ("bisection_vertex", np.int64),
    ]
)
_EDGE_DTYPE = np.dtype(
    [("source", np.int64), ("sink", np.int64), ("flow", np.int64), ("previous", np.int64)]
)
# A source in the breadth-first search, the edge that led back to it, and its parent's queue index.
_QUEUE_DTYPE = np.dtype([("source", np.int64), ("edge", np.int64), ("parent", np.int64)])
_STATE_DTYPE = np.dtype(
    [
        ("source_count", np.int64),
        ("sink_count", np.int64),
        ("word_count", np.int64),  # of a bit set of sinks
        ("edge_count", np.int64),
        ("unsaturated_count", np.int64),
        ("unsaturated_sources", np.int64, MAX_VERTICES),  # that the greedy flow left
        ("open_sinks", np.int64, MAX_VERTICES // WORD_BITS),  # with residual capacity
        ("live_sinks", np.int64, MAX_VERTICES // WORD_BITS),  # that no failed search has reached
        ("unvisited_sinks", np.int64, MAX_VERTICES // WORD_BITS),
    ]
)


class FlowNetwork(NamedTuple):
    state: Record
    adjacency: Ints  # for each source, a bit set of sinks
    sources: Records
    sinks: Records
    edges: Records  # those that carry flow, or did
    queue: Records


def create_flow_network(vertex_count: int) -> FlowNetwork:
    """Return a network for up to `vertex_count` on each side, a multiple of `WORD_BITS`."""
    assert vertex_count <= MAX_VERTICES
    assert vertex_count % WORD_BITS == 0
    return FlowNetwork(
        create_record(_STATE_DTYPE),
        np.empty((vertex_count, vertex_count // WORD_BITS), np.int64),
        np.empty(vertex_count, _VERTEX_DTYPE),
        np.empty(vertex_count, _VERTEX_DTYPE),
        np.empty(_MAX_EDGES, _EDGE_DTYPE),
        np.empty(vertex_count + 1, _QUEUE_DTYPE),
    )


@noalloc_helper
def compute_greedy_flow(network: FlowNetwork) -> int:
    """Start a flow by filling each source's first open sinks, last source first. Return it."""
    state, adjacency, sources, sinks, edges, _ = network
    word_count = state.word_count
    open_sinks = state.open_sinks
    live_sinks = state.live_sinks
    for word in range(word_count):
        bit_count = state.sink_count - WORD_BITS * word
        open_sinks[word] = live_sinks[word] = (1 << bit_count) - 1 if bit_count < WORD_BITS else -1
    total_flow = edge_count = unsaturated_count = 0
    for index in range(state.source_count - 1, -1, -1):
        source = unsigned(index)
        residual = sources[source].residual
        while residual:
            first_word = first_targets = any_neighbors = 0
            for word in range(word_count - 1, -1, -1):  # selects are faster than an early exit
                neighbors = adjacency[source, unsigned(word)]
                any_neighbors |= neighbors & live_sinks[unsigned(word)]
                targets = neighbors & open_sinks[unsigned(word)]
                first_word = word if targets else first_word
                first_targets = targets if targets else first_targets
            if not first_targets:
                state.unsaturated_sources[unsigned(unsaturated_count)] = source
                unsaturated_count += any_neighbors != 0
                break
            sink_index = unsigned(WORD_BITS * first_word + lowest_bit(first_targets))
            sink = sinks[sink_index]
            flow = residual if residual < sink.residual else sink.residual
            edge = edges[unsigned(edge_count)]
            edge.source = source
            edge.sink = sink_index
            edge.flow = flow
            edge.previous = sink.last_edge
            sink.last_edge = edge_count
            edge_count += 1
            total_flow += flow
            residual -= flow
            sink.residual -= flow
            sink_bit = first_targets & -first_targets
            open_sinks[unsigned(first_word)] ^= sink_bit if sink.residual == 0 else 0
        sources[source].residual = residual
    state.edge_count = edge_count
    state.unsaturated_count = unsaturated_count
    return total_flow


@noalloc_helper
def _add_flow(
    state: Record, edges: Records, sinks: Records, source: int, sink: int, flow: int
) -> None:
    """Add `flow` on the edge from `source` to `sink`, reusing an empty edge before a new one."""
    index = sinks[sink].last_edge
    while index != NO_EDGE and edges[index].flow and edges[index].source != source:
        index = edges[index].previous
    if index == NO_EDGE:
        index = state.edge_count
        state.edge_count += 1
        edges[index].flow = 0
        edges[index].previous = sinks[sink].last_edge
        sinks[sink].last_edge = index
    edges[index].source = source
    edges[index].sink = sink
    edges[index].flow += flow


@noalloc_helper
def _push_along_path(network: FlowNetwork, queue_index: int, sink: int) -> int:
    """Push the bottleneck flow from the queue's first source via `queue_index` to `sink`."""
    state, _, sources, sinks, edges, queue = network
    root = queue[0].source
    flow = sinks[sink].residual
    flow = sources[root].residual if sources[root].residual < flow else flow
    index = queue_index
    while index:
        edge = edges[queue[index].edge]
        flow = edge.flow if edge.flow < flow else flow
        index = queue[index].parent
    sources[root].residual -= flow
    sinks[sink].residual -= flow
    if sinks[sink].residual == 0:
        state.open_sinks[sink // WORD_BITS] ^= 1 << sink % WORD_BITS
    index = queue_index
    while index:
        edge = edges[queue[index].edge]
        edge.flow -= flow
        _add_flow(state, edges, sinks, queue[index].source, sink, flow)
        sink = edge.sink
        index = queue[index].parent
    _add_flow(state, edges, sinks, root, sink, flow)
    return flow


@noalloc_helper
def augment_flow(network: FlowNetwork, root: int) -> int:
    """Augment along a shortest path from the source `root`, and return the flow added."""
    state, adjacency, _, sinks, edges, queue = network
    word_count = state.word_count
    unvisited = state.unvisited_sinks
    for word in range(word_count):
        unvisited[word] = state.live_sinks[word]
    queue[0].source = root
    head = 0
    tail = 1
    while head < tail:
        source = queue[head].source
        for word in range(word_count):
            targets = adjacency[source, word] & state.open_sinks[word]
            if targets and state.edge_count + tail < len(edges):
                return _push_along_path(network, head, WORD_BITS * word + lowest_bit(targets))
        for word in range(word_count):
            reached = adjacency[source, word] & unvisited[word]
            unvisited[word] ^= reached
            while reached:
                index = sinks[WORD_BITS * word + lowest_bit(reached)].last_edge
                reached &= reached - 1
                while index != NO_EDGE and tail < len(queue):
                    queue[tail].source = edges[index].source
                    queue[tail].edge = index
                    queue[tail].parent = head
                    tail += edges[index].flow > 0
                    index = edges[index].previous
        head += 1
    for word in range(word_count):  # no later path can pass through a sink that this one reached
        state.live_sinks[word] = unvisited[word]
    return 0
