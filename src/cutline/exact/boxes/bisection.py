"""Pass a box and its matching to `exact.bisection`, and push the parts that stay open."""

from cutline.exact.bisection.augmentation import maximize_flow
from cutline.exact.bisection.flow import add_edge, reset_flow
from cutline.exact.bisection.graph import NONE, SINKS, SOURCES
from cutline.exact.bisection.proof import log_pruning
from cutline.exact.bisection.quantization import add_vertex, finish_graph, start_graph
from cutline.exact.bisection.region import MAX_SLOTS, LinearScores
from cutline.exact.bisection.tree import bisect_region
from cutline.exact.bisection.workspace import Bisection
from cutline.exact.boxes.box import BoxStack, push_halves
from cutline.exact.boxes.collinear import NO_AXIS, CollinearGroups
from cutline.exact.boxes.max_flow import FlowNetwork
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, Records
from cutline.kernels.simd import signed

# A bisection drops no points and searches for paths, which pays with few points for each feature.
_MAX_UNBISECTED_FEATURES = 3
_POINTS_PER_FEATURE = 200
_MAX_REFERENCE_COST = 2  # finer costs multiply the augmenting paths
_WORK_PER_VERTEX = 15


def compute_max_bisected_points(data: WhitenedData, groups: CollinearGroups) -> int:
    """Return the most candidates with which a box is bisected, or 0 if none is."""
    needs_other_bounds = data.has_side_constraints or groups.axis != NO_AXIS
    if needs_other_bounds or data.reference_cost > _MAX_REFERENCE_COST:
        return 0
    return _POINTS_PER_FEATURE * max(data.feature_count - _MAX_UNBISECTED_FEATURES, 0)


@noalloc_helper
def bisect_box(
    data: WhitenedData,
    stack: BoxStack,
    network: FlowNetwork,
    typical_radius: float,
    remaining_cutoff: int,
    bisection: Bisection,
    node_limit: int,
    context: TaskContext,
) -> None:
    """Search the box that was just popped. `network` holds its matching, in one batch."""
    box = stack.boxes[stack.state.size]
    scores = LinearScores(data.whitened_rows, data.error_bounds)
    intercept = len(data.columns) - 1
    _load_region(box, intercept, bisection)
    intercept_radius = (box.high[intercept] - box.low[intercept]) / 2
    extent = intercept_radius + typical_radius
    start_graph(bisection.quantizer, bisection.graph, bisection.region, extent)
    _load_network(scores, network, remaining_cutoff, bisection)
    context.counters.work += _WORK_PER_VERTEX * (
        network.state.source_count + network.state.sink_count
    )

    maximize_flow(scores, bisection, context)  # the box's own flow may be only greedy
    if bisection.flow.gap <= 0:
        context.counters.pruned_by_matching_bound += 1
        log_pruning(bisection, context)
        return
    depth = bisect_region(scores, bisection, box.branching_axis, node_limit, context)
    if depth:
        _push_open_boxes(stack, bisection.levels, depth)


@noalloc_helper
def _load_region(box: Record, intercept: int, bisection: Bisection) -> None:
    """The intercept cancels in a pair. Its middle only centers the scores."""
    region = bisection.region
    for slot in range(MAX_SLOTS):
        region.low[slot] = box.low[slot] if slot < intercept else 0.0
        region.high[slot] = box.high[slot] if slot < intercept else 0.0
        bisection.quantizer.reference[slot] = 0.0
    region.low[intercept] = region.high[intercept] = (box.low[intercept] + box.high[intercept]) / 2


@noalloc_helper
def _load_network(
    scores: LinearScores,
    network: FlowNetwork,
    remaining_cutoff: int,
    bisection: Bisection,
) -> None:
    graph = bisection.graph
    flow = bisection.flow
    for side in (SOURCES, SINKS):
        entries = network.sinks if side == SINKS else network.sources
        count = network.state.sink_count if side == SINKS else network.state.source_count
        for index in range(count):
            entry = entries[count - 1 - index if side == SINKS else index]  # they ascend in score
            vertex = add_vertex(bisection.quantizer, graph, scores, side, entry.point)
            entry.bisection_vertex = vertex
            if vertex != NONE:
                flow.residuals[side, vertex] = entry.residual
    finish_graph(bisection.quantizer, graph, scores.rows.shape[1])
    reset_flow(flow, graph, remaining_cutoff, min_amount=signed(1))
    for index in range(network.state.edge_count):
        edge = network.edges[index]
        source = network.sources[edge.source].bisection_vertex
        sink = network.sinks[edge.sink].bisection_vertex
        if edge.flow and source != NONE and sink != NONE:
            add_edge(flow, source, sink, edge.flow)
            flow.gap -= edge.flow


@noalloc_helper
def _push_open_boxes(stack: BoxStack, levels: Records, depth: int) -> None:
    """Repeat the splits of the path. Each lower half that it passes by is already pruned."""
    for index in range(depth):
        level = levels[index]
        stack.boxes[stack.state.size].depth += index > 0
        push_halves(stack, level.slot, (level.low + level.high) / 2, False)
        stack.state.size -= 1 + level.is_upper
    stack.state.size += 1
