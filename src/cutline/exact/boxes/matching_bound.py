"""A lower bound from a weighted bipartite matching of misordered pairs.

If every rule of a box scores a positive point no higher than a negative one, one of the two is
misclassified. The intercept cancels in a pair, and so does most of the box's width if the points
are close. Any flow between such pairs, with the costs as capacities, is therefore a lower bound.
"""

from typing import NamedTuple

from cutline.exact import proof_log
from cutline.exact.boxes.active_points import ActivePointStack, PointRange
from cutline.exact.boxes.collinear import NO_AXIS, CollinearGroups
from cutline.exact.boxes.max_flow import (
    MAX_VERTICES,
    WORD_BITS,
    FlowNetwork,
    augment_flow,
    compute_greedy_flow,
    create_flow_network,
)
from cutline.exact.boxes.pair_graph import (
    QuantizedPoints,
    add_collinear_pairs,
    create_quantized_points,
    find_misordered_pairs,
    quantize_class,
)
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.proof_log import log_integer
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import pad_count

# Augmenting paths add little to the greedy flow, so they are tried only if the gap is at most
# flow / _AUGMENTATION_DIVISOR plus this many reference costs.
_AUGMENTATION_DIVISOR = 4
_AUGMENTATION_ERRORS = 2


class MatchingWorkspace(NamedTuple):
    groups: CollinearGroups
    quantized: QuantizedPoints
    network: FlowNetwork


def create_matching_workspace(data: WhitenedData, groups: CollinearGroups) -> MatchingWorkspace:
    vertex_count = pad_count(min(MAX_VERTICES, data.point_count), WORD_BITS)
    return MatchingWorkspace(
        groups,
        create_quantized_points(data.feature_count, vertex_count),
        create_flow_network(vertex_count),
    )


@noalloc_helper
def _compute_flow(network: FlowNetwork, target: int, reference_cost: float) -> int:
    """Return the greedy flow, augmented toward `target` if that is within reach."""
    flow = compute_greedy_flow(network)
    if target - flow <= flow // _AUGMENTATION_DIVISOR + _AUGMENTATION_ERRORS * reference_cost:
        for index in range(network.state.unsaturated_count):
            source = network.state.unsaturated_sources[index]
            added = 1
            while added and flow < target and network.sources[source].residual:
                added = augment_flow(network, source)
                flow += added
    return flow


@noalloc_helper
def _estimate_batch_work(
    positive_count: int, negative_count: int, feature_count: int, batch_count: int
) -> int:
    quantization = (positive_count + negative_count) * (18 + feature_count)
    pair_tests = positive_count * negative_count * (feature_count + 4) // (200 * batch_count)
    return (quantization + pair_tests) // batch_count


@noalloc_helper
def compute_matching_bound(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    candidates: PointRange,
    remaining_cutoff: int,
    workspace: MatchingWorkspace,
    context: TaskContext,
) -> int:
    """Return a lower bound on the cost of `candidates` in `box`, stopping at `remaining_cutoff`.

    The flow is subtracted from their residual costs, so that another bound can be added to this
    one. A class of more than `MAX_VERTICES` points is matched in interleaved batches.
    """
    groups, quantized, network = workspace
    state, _, sources, sinks, edges, _ = network
    feature_count = len(data.columns) - 1
    positive_count = candidates.middle - candidates.start
    negative_count = candidates.stop - candidates.middle
    if positive_count == 0 or negative_count == 0:
        return 0
    larger_count = positive_count if positive_count > negative_count else negative_count
    batch_count = (larger_count + MAX_VERTICES - 1) // MAX_VERTICES
    batch_work = _estimate_batch_work(positive_count, negative_count, feature_count, batch_count)
    are_groups_ordered = (
        groups.axis != NO_AXIS and box.low[groups.axis] * box.high[groups.axis] == 0
    )

    bound = 0
    for batch_index in range(batch_count):
        context.counters.work += batch_work
        batch = (batch_index, batch_count)
        state.source_count = quantize_class(
            data, box, points, candidates, 0, batch, quantized, sources
        )
        state.sink_count = quantize_class(data, box, points, candidates, 1, batch, quantized, sinks)
        state.word_count = (state.sink_count + WORD_BITS - 1) // WORD_BITS
        find_misordered_pairs(feature_count, quantized, network)
        if are_groups_ordered:
            is_increasing = box.high[groups.axis] > 0
            add_collinear_pairs(groups.members, is_increasing, quantized.scratch, network)
        bound += _compute_flow(network, remaining_cutoff - bound, data.reference_cost)

        if len(context.log):
            log_integer(context, proof_log.MATCHING)
            log_integer(context, state.edge_count)
            for index in range(state.edge_count):
                log_integer(context, sources[edges[index].source].point)
                log_integer(context, sinks[edges[index].sink].point)
                log_integer(context, edges[index].flow)
        if bound >= remaining_cutoff:
            break
        for index in range(state.source_count):
            points.residual_costs[sources[index].offset] = sources[index].residual
        for index in range(state.sink_count):
            points.residual_costs[sinks[index].offset] = sinks[index].residual
    return bound
