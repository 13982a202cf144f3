"""The cone engine's bound: a maximum flow through the pairs that a cone misorders.

One point of each such pair is misclassified, so the flow bounds the cost of every rule in the
cone. A cone inherits its parent's flow, and only augments it.
"""

from cutline.exact import proof_log
from cutline.exact.cones.assumptions import AssumptionWorkspace, is_pair_implied
from cutline.exact.cones.flow import NONE, Flow, add_to_edge, consume_costs, unmark_reached
from cutline.exact.cones.pair_graph import NOT_COMPUTED, PairGraph, apply_witness, compute_adjacency
from cutline.exact.cones.pair_test import PairSum, is_misordered, set_pair
from cutline.exact.cones.points import BLOCK_SIZE, BipartitePoints
from cutline.exact.cones.scores import ConeScores
from cutline.exact.proof_log import log_integer
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import lowest_bit, signed, unsigned

_MAX_LINEAR_PROGRAMS = 3000  # in one call, so that a node ends soon enough for a time limit
_WORK_PER_VISIT = 25  # of a source, in the search for a path
_WORK_PER_PATH = 150


@noalloc_helper
def compute_matching_bound(
    points: BipartitePoints,
    cone: Record,
    scores: ConeScores,
    graph: PairGraph,
    flow: Flow,
    assumptions: AssumptionWorkspace,
    cutoff: int,
    context: TaskContext,
) -> int:
    """Augment the flow until it is maximal or reaches `cutoff`, and return its value.

    It also stops if `assumptions` must be loaded again, or after too many linear programs.
    """
    unmark_reached(flow, signed(0), signed(0))
    lp_limit = context.counters.linear_programs + _MAX_LINEAR_PROGRAMS
    for root in range(len(flow.supplies)):
        while flow.supplies[root] >= flow.state.min_amount and not flow.is_reached[root]:
            is_at_limit = context.counters.linear_programs >= lp_limit
            if flow.state.value >= cutoff or assumptions.state.needs_reload or is_at_limit:
                return flow.state.value
            source_count = flow.state.source_count
            position_count = flow.state.position_count
            end = _find_path(points, scores, graph, flow, root)
            context.counters.work += _WORK_PER_VISIT * (flow.state.source_count - source_count)
            has_capacity = flow.state.edge_count + len(flow.supplies) <= len(flow.edges)
            if end != NONE and has_capacity:
                context.counters.work += _WORK_PER_PATH
                if _confirm_path(points, cone, scores, graph, flow, end, assumptions, context):
                    _augment_path(points, scores, flow, root, end, context)
                unmark_reached(flow, source_count, position_count)
    return flow.state.value


@inline_helper
def _find_path(
    points: BipartitePoints, scores: ConeScores, graph: PairGraph, flow: Flow, root: int
) -> int:
    """Return the last position of a shortest augmenting path from `root`, or NONE."""
    head = flow.state.source_count
    tail = head + 1
    position_count = flow.state.position_count
    flow.reached_sources[head] = root
    flow.is_reached[root] = True
    flow.parent_edges[root] = NONE
    end = NONE
    while head < tail:
        source = unsigned(flow.reached_sources[unsigned(head)])
        head += 1
        if graph.block_counts[source] == NOT_COMPUTED:
            compute_adjacency(scores, graph, signed(source), points.source_allowances[source])
        block_count = unsigned(graph.block_counts[source])
        for block in range(block_count):
            bits = graph.adjacency[source, block] & flow.unsaturated[block]
            if bits:
                end = BLOCK_SIZE * signed(block) + lowest_bit(bits)
        if end != NONE:
            flow.parent_sources[end] = source
            break
        for block in range(block_count):
            bits = graph.adjacency[source, block] & flow.unreached[block]
            flow.unreached[block] ^= bits
            while bits:
                position = unsigned(BLOCK_SIZE * signed(block) + lowest_bit(bits))
                bits &= bits - 1
                flow.reached_positions[unsigned(position_count)] = position
                position_count += 1
                flow.parent_sources[position] = source
                index = flow.first_edges[position]
                while index != NONE:
                    edge = flow.edges[unsigned(index)]
                    partner = unsigned(edge.source)
                    if edge.amount >= flow.state.min_amount and not flow.is_reached[partner]:
                        flow.is_reached[partner] = True
                        flow.parent_edges[partner] = index
                        flow.reached_sources[unsigned(tail)] = partner
                        tail += 1
                    index = edge.next
    flow.state.source_count = tail
    flow.state.position_count = position_count
    return end


@inline_helper
def _is_edge_valid(
    points: BipartitePoints, cone: Record, source: int, sink: int, pairs: PairSum
) -> bool:
    set_pair(pairs, points.source_rows[source], points.sink_rows[sink])
    return is_misordered(cone, pairs)


@inline_helper
def _get_previous_position(flow: Flow, position: int) -> int:
    """Return the position before `position` on the path that reached it, or NONE."""
    edge = flow.parent_edges[flow.parent_sources[position]]
    return NONE if edge == NONE else signed(flow.edges[edge].position)


@noalloc_helper
def _confirm_path(
    points: BipartitePoints,
    cone: Record,
    scores: ConeScores,
    graph: PairGraph,
    flow: Flow,
    end: int,
    assumptions: AssumptionWorkspace,
    context: TaskContext,
) -> bool:
    """Return whether all new pairs of the path to `end` are misordered. Remove the others."""
    doubtful_count = 0
    position = end
    while position != NONE:
        source = flow.parent_sources[position]
        sink = scores.sinks[position]
        doubtful_count += not _is_edge_valid(points, cone, source, sink, assumptions.pairs)
        position = _get_previous_position(flow, position)

    is_confirmed = True
    position = end if doubtful_count else NONE
    while position != NONE:
        source = flow.parent_sources[position]
        sink = scores.sinks[position]
        is_valid = _is_edge_valid(points, cone, source, sink, assumptions.pairs)
        if not is_valid and assumptions.state.is_active:
            is_decisive = doubtful_count == 1
            is_valid = is_pair_implied(
                points, cone, source, sink, is_decisive, assumptions, context
            )
            if assumptions.state.has_witness:
                apply_witness(points, cone, assumptions.lp.vertex, scores, graph)
        if not is_valid:
            graph.adjacency[source, position // BLOCK_SIZE] &= ~(1 << position % BLOCK_SIZE)
            is_confirmed = False
        position = _get_previous_position(flow, position)
    return is_confirmed


@noalloc_helper
def _augment_path(
    points: BipartitePoints,
    scores: ConeScores,
    flow: Flow,
    root: int,
    end: int,
    context: TaskContext,
) -> None:
    amount = flow.supplies[root] if flow.supplies[root] < flow.demands[end] else flow.demands[end]
    source = flow.parent_sources[end]
    while source != root:
        edge = flow.edges[flow.parent_edges[source]]
        amount = edge.amount if edge.amount < amount else amount
        source = flow.parent_sources[edge.position]

    log_integer(context, signed(proof_log.FLOW))
    log_integer(context, amount)
    position = end
    while True:
        source = flow.parent_sources[position]
        log_integer(context, points.sink_indices[scores.sinks[position]])
        log_integer(context, points.source_indices[source])
        add_to_edge(flow, source, position, amount)
        if source == root:
            break
        edge = flow.edges[flow.parent_edges[source]]
        edge.amount -= amount
        position = signed(edge.position)
    log_integer(context, signed(NONE))
    consume_costs(flow, root, end, amount)
    flow.state.value += amount
