"""The cone engine's bound under a `CostCap`, which gives each class a budget.

A source is forced if the sinks that it is misordered with exceed their budget: a better rule must
misclassify it. For one direction, the forced sources alone decide whether a better rule exists.
A flow on the other sources adds a Lagrangian bound, whose multiplier adapts from cone to cone.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.exact.cones.assumptions import AssumptionWorkspace, is_pair_implied
from cutline.exact.cones.flow import Flow
from cutline.exact.cones.matching_bound import compute_matching_bound
from cutline.exact.cones.pair_graph import NOT_COMPUTED, PairGraph, apply_witness, compute_adjacency
from cutline.exact.cones.pair_test import is_misordered, set_pair
from cutline.exact.cones.points import BLOCK_SIZE, BipartitePoints
from cutline.exact.cones.scores import ConeScores
from cutline.exact.cost_cap import MULTIPLIER_RESOLUTION
from cutline.exact.incumbent import get_cutoff
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, create_record
from cutline.kernels.simd import lowest_bit, signed

_NOT_FORCED = INFINITE_COST
_MAX_MULTIPLIER = 64 * MULTIPLIER_RESOLUTION
_MULTIPLIER_STEP_DIVISOR = 4  # a step changes the multiplier by this fraction
_MAX_FLOW_REPEATS = 2  # in one node, after forcing sources or changing the multiplier
_MIN_EXCESS_FACTOR = 1.05  # a smaller excess over a budget does not repay rerouting the flow
_BLOCK_MASK = (1 << BLOCK_SIZE) - 1
_WORK_PER_BLOCK = 4
_WORK_PER_CONFIRMED_PAIR = 20

_STATE_DTYPE = np.dtype(
    [
        ("source_budget", np.int64),  # less the forced sources
        ("sink_budget", np.int64),
        ("max_multiplier", np.int64),  # so that no sum overflows
    ]
)


class CappedWorkspace(NamedTuple):
    state: Record
    # Of the cone that forced each source. The search is depth first, so a smaller depth than the
    # current one is an ancestor's.
    forced_depths: Ints
    capacities: Ints  # of each source in the flow
    position_costs: Ints
    block_costs: Ints


class CappedNode(NamedTuple):
    """The parts of the cone engine's workspace that the bound works on."""

    scores: ConeScores
    graph: PairGraph
    flow: Flow
    assumptions: AssumptionWorkspace
    capped: CappedWorkspace


def create_capped_workspace(points: BipartitePoints) -> CappedWorkspace:
    state = create_record(_STATE_DTYPE)
    unit_count = int(points.source_costs.sum()) // MULTIPLIER_RESOLUTION + 1
    state["max_multiplier"] = min(INFINITE_COST // unit_count, _MAX_MULTIPLIER)
    position_count = points.sink_columns.shape[1]
    return CappedWorkspace(
        state,
        forced_depths=np.full(len(points.source_costs), _NOT_FORCED),
        capacities=points.source_costs.copy(),
        position_costs=np.zeros(position_count, np.int64),
        block_costs=np.zeros(position_count // BLOCK_SIZE, np.int64),
    )


@noalloc_helper
def release_forced_sources(cone: Record, capped: CappedWorkspace) -> None:
    """Keep only the sources that the ancestors of `cone` have forced."""
    for source in range(len(capped.forced_depths)):
        if capped.forced_depths[source] >= cone.depth:
            capped.forced_depths[source] = _NOT_FORCED


@noalloc_helper
def compute_capped_gap(
    points: BipartitePoints, cone: Record, node: CappedNode, context: TaskContext
) -> int:
    """Return 0 if `cone` holds no better rule, or else about the cost that its bound lacks."""
    state = node.capped.state
    _load_budgets(points, node.capped, context.incumbent.state)
    # Pair branching needs the pairs that forcing rejects. Otherwise the flow is tried first.
    is_branching_on_pairs = node.assumptions.state.is_active
    if is_branching_on_pairs:
        _force_sources(points, cone, node, context)
    previous_step = gap = 0
    for index in range(_MAX_FLOW_REPEATS + 1):
        if state.source_budget < 0 or state.sink_budget < 0:
            return 0
        multiplier = MULTIPLIER_RESOLUTION + cone.multiplier_offset
        _set_capacities(points, multiplier, node.capped, node.flow)
        target = state.source_budget // MULTIPLIER_RESOLUTION * multiplier + state.sink_budget + 1
        gap = target - compute_matching_bound(
            points, cone, node.scores, node.graph, node.flow, node.assumptions, target, context
        )
        if gap <= 0:
            return 0
        if is_branching_on_pairs or index == _MAX_FLOW_REPEATS:
            break
        step = _choose_multiplier_step(points, multiplier, node)
        if step * previous_step < 0:
            step = 0
        previous_step = step
        cone.multiplier_offset += step
        has_forced = index == 0 and _force_sources(points, cone, node, context)
        if step == 0 and not has_forced:
            break
    return gap


@noalloc_helper
def _load_budgets(points: BipartitePoints, capped: CappedWorkspace, incumbent: Record) -> None:
    other_budget = get_cutoff(incumbent) - 1 - incumbent.cap_limit
    are_sources_capped = points.source_label == incumbent.capped_label
    source_budget = incumbent.cap_limit if are_sources_capped else other_budget
    for source in range(len(capped.forced_depths)):
        if capped.forced_depths[source] != _NOT_FORCED:
            source_budget -= points.source_costs[source]
    capped.state.source_budget = source_budget
    capped.state.sink_budget = other_budget if are_sources_capped else incumbent.cap_limit


@noalloc_helper
def _set_capacities(
    points: BipartitePoints, multiplier: int, capped: CappedWorkspace, flow: Flow
) -> None:
    """Scale the costs of the sources that are not forced, and remove the flow that exceeds them."""
    for source in range(len(capped.capacities)):
        capacity = points.source_costs[source] // MULTIPLIER_RESOLUTION * multiplier
        if capped.forced_depths[source] != _NOT_FORCED:
            capacity = 0
        flow.supplies[source] += capacity - capped.capacities[source]
        capped.capacities[source] = capacity
    for index in range(flow.state.edge_count):
        edge = flow.edges[index]
        excess = -flow.supplies[edge.source]
        excess = excess if excess < edge.amount else edge.amount
        if excess > 0:
            edge.amount -= excess
            flow.state.value -= excess
            flow.supplies[edge.source] += excess
            flow.demands[edge.position] += excess
            flow.unsaturated[edge.position // BLOCK_SIZE] |= 1 << edge.position % BLOCK_SIZE


@noalloc_helper
def _choose_multiplier_step(points: BipartitePoints, multiplier: int, node: CappedNode) -> int:
    """Return a subgradient step, toward the class whose part of the cover is over budget."""
    flow = node.flow
    state = node.capped.state
    sink_cost = 0
    for index in range(flow.state.position_count):
        sink_cost += points.sink_costs[node.scores.sinks[flow.reached_positions[index]]]
    step = 1 + multiplier // _MULTIPLIER_STEP_DIVISOR
    if sink_cost > _MIN_EXCESS_FACTOR * state.sink_budget:
        return -step if multiplier > step else 0
    source_capacity = state.source_budget // MULTIPLIER_RESOLUTION * multiplier
    is_over_budget = flow.state.value - sink_cost > _MIN_EXCESS_FACTOR * source_capacity
    return step if is_over_budget and multiplier + step <= state.max_multiplier else 0


@noalloc_helper
def _force_sources(
    points: BipartitePoints, cone: Record, node: CappedNode, context: TaskContext
) -> bool:
    """Force sources until their budget is exceeded. Return whether any was forced."""
    scores, graph, _, _, capped = node
    state = capped.state
    for block in range(len(capped.block_costs)):
        capped.block_costs[block] = 0
    for position in range(len(scores.sinks)):
        capped.position_costs[position] = points.sink_costs[scores.sinks[position]]
        capped.block_costs[position // BLOCK_SIZE] += capped.position_costs[position]
    initial_budget = state.source_budget
    for source in range(len(capped.forced_depths)):
        if capped.forced_depths[source] != _NOT_FORCED or state.source_budget < 0:
            continue
        if graph.block_counts[source] == NOT_COMPUTED:
            compute_adjacency(scores, graph, signed(source), points.source_allowances[source])
        context.counters.work += _WORK_PER_BLOCK * graph.block_counts[source]
        cost = _sum_partner_costs(graph, source, capped)
        if cost > state.sink_budget and _confirm_partners(
            points, cone, source, cost, node, context
        ):
            capped.forced_depths[source] = cone.depth
            state.source_budget -= points.source_costs[source]
    return bool(state.source_budget < initial_budget)


@noalloc_helper
def _sum_partner_costs(graph: PairGraph, source: int, capped: CappedWorkspace) -> int:
    """Return the cost of the sinks adjacent to `source`, or 0 if their blocks are within budget."""
    total = 0
    for block in range(graph.block_counts[source]):
        total += capped.block_costs[block] if graph.adjacency[source, block] else 0
    if total <= capped.state.sink_budget:
        return 0
    total = 0
    for block in range(graph.block_counts[source]):
        bits = graph.adjacency[source, block]
        sign = 1
        if 2 * _count_bits(bits) > BLOCK_SIZE:  # subtracting the others is faster
            bits ^= _BLOCK_MASK
            sign = -1
            total += capped.block_costs[block]
        while bits:
            total += sign * capped.position_costs[BLOCK_SIZE * block + lowest_bit(bits)]
            bits &= bits - 1
    return total


@noalloc_helper
def _count_bits(bits: int) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@noalloc_helper
def _confirm_partners(
    points: BipartitePoints,
    cone: Record,
    source: int,
    adjacent_cost: int,
    node: CappedNode,
    context: TaskContext,
) -> bool:
    """Return whether the sinks that are truly misordered with `source` exceed their budget."""
    scores, graph, _, assumptions, capped = node
    budget = capped.state.sink_budget
    confirmed_cost = 0
    for block in range(graph.block_counts[source]):
        bits = graph.adjacency[source, block]
        while bits and confirmed_cost <= budget < adjacent_cost:
            if assumptions.state.needs_reload:
                return False
            bit = lowest_bit(bits)
            bits &= bits - 1
            position = BLOCK_SIZE * block + bit
            cost = capped.position_costs[position]
            if cost == 0:  # padding
                continue
            sink = scores.sinks[position]
            context.counters.work += _WORK_PER_CONFIRMED_PAIR
            set_pair(assumptions.pairs, points.source_rows[source], points.sink_rows[sink])
            is_valid = is_misordered(cone, assumptions.pairs)
            is_in_graph = graph.adjacency[source, block] >> bit & 1  # a witness may have removed it
            if not is_valid and is_in_graph and assumptions.state.is_active:
                is_decisive = adjacent_cost - cost <= budget
                is_valid = is_pair_implied(
                    points, cone, source, sink, is_decisive, assumptions, context
                )
                if assumptions.state.has_witness:
                    apply_witness(points, cone, assumptions.lp.vertex, scores, graph)
            confirmed_cost += cost if is_valid else 0
            adjacent_cost -= 0 if is_valid else cost
    return bool(confirmed_cost > budget)
