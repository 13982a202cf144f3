"""Augment a flow along shortest paths, from one source with a residual at a time."""

from cutline.exact.bisection.flow import MAX_CHANGES, add_edge, change_edge
from cutline.exact.bisection.graph import (
    NONE,
    SINKS,
    SOURCES,
    WORD_BITS,
    compute_adjacency,
)
from cutline.exact.bisection.proof import log_path
from cutline.exact.bisection.region import LinearScores, is_misordered
from cutline.exact.bisection.workspace import Bisection
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import lowest_bit, signed, unsigned

_MAX_REJECTED_PATHS = 32  # in one node; more mean that int16 no longer resolves the region
_RECORDS_PER_PAIR = 3  # the most edges and changes that one pair of a path adds

_WORK_PER_VISIT = 12
_WORK_PER_PATH = 60
_WORK_PER_WORD = 3  # and 1 for each slot


@noalloc_helper
def maximize_flow(scores: LinearScores, bisection: Bisection, context: TaskContext) -> bool:
    """Augment the flow until it closes the gap or is maximal. Return False if it gave up."""
    graph = bisection.graph
    flow = bisection.flow
    search = bisection.search
    _clear_marks(graph, search)
    rejected_count = 0
    for index in range(unsigned(flow.root_count)):
        root = unsigned(flow.roots[index])
        while (
            flow.gap > 0
            and flow.residuals[SOURCES, root] >= flow.min_amount
            and not search.is_reached[root]
        ):
            start = search.source_count
            end, sink = _find_path(graph, flow, search, root)
            context.counters.work += _WORK_PER_VISIT * (end - start)
            if sink == NONE:
                for word in range(unsigned(graph.word_count)):
                    search.unreached[word] = search.unvisited[word]
                break
            context.counters.work += _WORK_PER_PATH
            record_count = flow.edge_count + flow.change_count
            is_full = record_count + _RECORDS_PER_PAIR * (end - start + 1) > MAX_CHANGES
            if is_full or rejected_count == _MAX_REJECTED_PATHS:
                return False
            amount = _confirm_path(scores, bisection, end, sink)
            if amount:
                log_path(bisection, end, sink, amount, context)
                _augment_path(flow, search, end, sink, amount)
            rejected_count += amount == 0
            for position in range(unsigned(start), unsigned(search.source_count)):
                search.is_reached[unsigned(search.sources[position])] = False
            search.source_count = start
    context.counters.work += (_WORK_PER_WORD + graph.bounded_count) * graph.tested_word_count
    return True


@inline_helper
def _clear_marks(graph: Record, search: Record) -> None:
    search.source_count = graph.tested_word_count = 0
    for source in range(unsigned(graph.vertex_counts[SOURCES])):
        search.is_reached[source] = False
    for word in range(graph.word_count):
        bit_count = graph.vertex_counts[SINKS] - WORD_BITS * word
        search.unreached[word] = (1 << bit_count) - 1 if bit_count < WORD_BITS else -1


@inline_helper
def _find_path(graph: Record, flow: Record, search: Record, root: int) -> tuple[int, int]:
    """Return the last pair of a shortest augmenting path from `root`. Its sink is NONE if none.

    The pair's source is given as an index into `search.sources`.
    """
    for index in range(unsigned(graph.word_count)):
        search.unvisited[index] = search.unreached[index]
    head = search.source_count
    tail = head + 1
    search.sources[unsigned(head)] = root
    search.parents[unsigned(head)] = NONE
    search.is_reached[root] = True
    while head < tail:
        source = unsigned(search.sources[unsigned(head)])
        if graph.versions[source] != graph.version:
            compute_adjacency(graph, source)
        start = source * unsigned(graph.word_count)
        # The sinks with the lowest scores are the most likely to be unsaturated.
        for word in range(signed(graph.word_counts[source]) - 1, -1, -1):
            bits = graph.adjacency[start + unsigned(word)] & search.unvisited[unsigned(word)]
            if not bits:
                continue
            ends = bits & flow.unsaturated[unsigned(word)]
            if ends:
                search.source_count = tail
                return head, WORD_BITS * word + lowest_bit(ends)
            search.unvisited[unsigned(word)] ^= bits
            while bits:
                edge = flow.first_edges[unsigned(WORD_BITS * word + lowest_bit(bits))]
                bits &= bits - 1
                while edge != NONE:
                    partner = unsigned(flow.edge_sources[unsigned(edge)])
                    has_capacity = flow.edge_amounts[unsigned(edge)] >= flow.min_amount
                    if has_capacity and not search.is_reached[partner]:
                        search.is_reached[partner] = True
                        search.sources[unsigned(tail)] = partner
                        search.parents[unsigned(tail)] = head
                        search.parent_edges[unsigned(tail)] = edge
                        tail += 1
                    edge = flow.next_edges[unsigned(edge)]
        head += 1
    search.source_count = tail
    return head, NONE


@inline_helper
def _confirm_path(scores: LinearScores, bisection: Bisection, index: int, sink: int) -> int:
    """Return the capacity of a path. If a pair is not misordered, remove it and return 0."""
    graph = bisection.graph
    flow = bisection.flow
    search = bisection.search
    capacity = flow.residuals[SINKS, unsigned(sink)]
    while True:
        source = unsigned(search.sources[unsigned(index)])
        sink_point = graph.points[SINKS, unsigned(sink)]
        if not is_misordered(scores, bisection.region, graph.points[SOURCES, source], sink_point):
            word = signed(source) * graph.word_count + sink // WORD_BITS
            graph.adjacency[word] &= ~(1 << sink % WORD_BITS)
            capacity = 0
        if search.parents[unsigned(index)] == NONE:
            supply = flow.residuals[SOURCES, source]
            return supply if supply < capacity else capacity
        edge = unsigned(search.parent_edges[unsigned(index)])
        capacity = flow.edge_amounts[edge] if flow.edge_amounts[edge] < capacity else capacity
        sink = signed(flow.edge_sinks[edge])
        index = signed(search.parents[unsigned(index)])


@inline_helper
def _augment_path(flow: Record, search: Record, index: int, sink: int, amount: int) -> None:
    """Each source takes over `amount` of the flow into the sink after it."""
    empty = signed(0)
    edge = add_edge(flow, empty, sink, empty)
    while True:
        change_edge(flow, edge, signed(search.sources[unsigned(index)]), amount)
        if search.parents[unsigned(index)] == NONE:
            return
        edge = signed(search.parent_edges[unsigned(index)])
        remainder = flow.edge_amounts[unsigned(edge)] - amount
        if remainder:
            change_edge(flow, edge, signed(flow.edge_sources[unsigned(edge)]), remainder)
            edge = add_edge(flow, empty, signed(flow.edge_sinks[unsigned(edge)]), empty)
        index = signed(search.parents[unsigned(index)])
