"""The node loop of the cone engine: depth-first branch and bound over cones of coefficients."""

from typing import NamedTuple

from cutline.core.arrays import Floats, Ints
from cutline.exact import proof_log
from cutline.exact.bisection.flow import choose_min_amount
from cutline.exact.cones.assumptions import AssumptionWorkspace, load_assumptions
from cutline.exact.cones.bisection import ConeBisection, bisect_cone, can_bisect
from cutline.exact.cones.branching_rule import (
    SPLIT,
    Subdivision,
    find_symmetric_slot,
    select_subdivision,
)
from cutline.exact.cones.candidate_pairs import CandidatePairs, collect_candidate_pairs
from cutline.exact.cones.capped_bound import (
    CappedNode,
    CappedWorkspace,
    compute_capped_gap,
    release_forced_sources,
)
from cutline.exact.cones.cone import MAX_ASSUMPTIONS, is_subdividable, reset_center
from cutline.exact.cones.flow import (
    Flow,
    allow_all_amounts,
    clear_flow,
    find_lowest_reached_source,
    load_flow,
    reset_demands,
    store_flow,
)
from cutline.exact.cones.matching_bound import compute_matching_bound
from cutline.exact.cones.pair_geometry import PairGeometry, measure_pairs
from cutline.exact.cones.pair_graph import PairGraph, clear_graph, connect_at_center
from cutline.exact.cones.points import BipartitePoints
from cutline.exact.cones.radix_sort import SortWorkspace
from cutline.exact.cones.scores import ConeScores, score_cone, sort_sinks
from cutline.exact.cones.stack import ConeStack, pop_cone, push_pair_branches, push_subdivision
from cutline.exact.cones.threshold_heuristic import propose_direction
from cutline.exact.incumbent import evaluate_candidate, get_cutoff
from cutline.exact.proof_log import log_integer
from cutline.exact.task_context import TaskContext, record_unresolved_node
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.records import Record
from cutline.kernels.simd import signed

_SORT_INTERVAL = 8  # tested blocks per sink, by which time a stale order has cost about one sort
_MAX_SOURCES_TO_TRY_CENTER = 6  # with more sources misordered there, the center seldom improves
_CENTER_PERIOD = 8  # in assumptions
# Branching on pairs suits a node with few candidate sources and a small gap. It replaces a stellar
# subdivision below the first size, and any subdivision below a size that grows while it stalls.
_PAIR_BRANCHING_SIZE = 120
_SIZE_PER_ERROR = 40
_SIZE_PER_STALL = 10
_MAX_DROPPED_ASSUMPTIONS = 2 * MAX_ASSUMPTIONS

_WORK_PER_NODE = 800
_WORK_PER_CELL = 0.1
_WORK_PER_BLOCK_FEATURE = 1.0
_WORK_PER_CANDIDATE = 40
_WORK_PER_SORTED_POINT = 15
_WORK_PER_LP = 1500
_LP_WORK_PER_POINT = 1


class ConeWorkspace(NamedTuple):
    stack: ConeStack
    scores: ConeScores
    graph: PairGraph
    flow: Flow
    candidates: CandidatePairs
    geometry: PairGeometry
    assumptions: AssumptionWorkspace
    sorting: SortWorkspace
    capped: CappedWorkspace
    bisection: ConeBisection


class ConeProblem(NamedTuple):
    signed_rows: Floats  # as in MergedRows
    costs: Ints
    small_cost: float  # of a light point; the unit in which gaps are judged
    points: BipartitePoints


@noalloc_kernel
def search_cones(
    problem: ConeProblem,
    workspace: ConeWorkspace,
    context: TaskContext,
    work_limit: int,
    node_limit: int,
) -> None:
    """Search the cones on the stack, until it is empty or nearly full, or a limit is reached."""
    points = problem.points
    stack = workspace.stack
    cone = stack.current
    counters = context.counters
    feature_count = len(points.columns)
    is_first = True
    while counters.work < work_limit and counters.node_count < node_limit:
        if not pop_cone(stack, feature_count):
            return
        counters.node_count += 1
        _load_node(problem, cone, workspace, is_first, context)
        is_first = False
        while True:
            may_subdivide = not cone.assumption_count
            if may_subdivide and _try_subdivide(problem, cone, workspace, node_limit, context):
                break
            if _try_branch_on_pair(problem, cone, workspace, context):
                break
            if not _try_drop_assumptions(points, cone, workspace):
                incumbent_state = context.incumbent.state
                bound = incumbent_state.cap_limit if incumbent_state.capped_label else cone.bound
                record_unresolved_node(context.state, counters, bound)
                break


@noalloc_helper
def _load_node(
    problem: ConeProblem,
    cone: Record,
    workspace: ConeWorkspace,
    is_first: bool,
    context: TaskContext,
) -> None:
    """Score the points for `cone`, and load the flow that it inherits."""
    points = problem.points
    scores = workspace.scores
    graph = workspace.graph
    sink_count = len(points.sink_costs)
    _score_node(points, cone, workspace)
    clear_flow(workspace.flow)
    if is_first or graph.state.tested_block_count > _SORT_INTERVAL * sink_count:
        sort_sinks(points, scores, workspace.sorting)
        reset_demands(points, scores, workspace.flow)
        graph.state.tested_block_count = 0
        context.counters.work += _WORK_PER_SORTED_POINT * sink_count
    is_capped = context.incumbent.state.capped_label != 0
    gap = get_cutoff(context.incumbent.state) - cone.bound
    min_amount = choose_min_amount(gap, problem.small_cost, cone.stall_count)
    workspace.flow.state.min_amount = 1 if is_capped or cone.assumption_count else min_amount
    load_flow(cone, scores, workspace.flow)
    if is_capped:
        release_forced_sources(cone, workspace.capped)
    cell_count = points.source_rows.size + points.sink_rows.size
    context.counters.work += _WORK_PER_NODE + int(_WORK_PER_CELL * cell_count)
    log_integer(context, signed(proof_log.CONE))
    log_integer(context, signed(cone.flow_stop > cone.flow_start))


@noalloc_helper
def _score_node(points: BipartitePoints, cone: Record, workspace: ConeWorkspace) -> None:
    if cone.assumption_count:
        load_assumptions(points, cone, workspace.assumptions)
    else:
        workspace.assumptions.state.is_active = False
        workspace.assumptions.state.needs_reload = False
        reset_center(cone, len(points.columns))
    score_cone(points, cone, workspace.scores)


@noalloc_helper
def _try_drop_assumptions(points: BipartitePoints, cone: Record, workspace: ConeWorkspace) -> bool:
    """Relax a node that ran out of pairs to its whole cone, to be halved along every generator.

    Its flow stays valid. Return False if it has no assumptions, or has dropped too many.
    """
    if not cone.assumption_count or cone.dropped_count >= _MAX_DROPPED_ASSUMPTIONS:
        return False
    cone.dropped_count += cone.assumption_count
    cone.assumption_count = cone.relaxed_mask = 0
    cone.min_assumption_depth = cone.depth + len(points.columns)
    _score_node(points, cone, workspace)
    return True


@noalloc_helper
def _try_subdivide(
    problem: ConeProblem,
    cone: Record,
    workspace: ConeWorkspace,
    node_limit: int,
    context: TaskContext,
) -> bool:
    """Prune or subdivide `cone`. Return False if it should branch on a pair instead."""
    points = problem.points
    candidates = workspace.candidates
    parent_bound = cone.bound
    clear_graph(workspace.graph)
    if _try_prune(points, cone, workspace, context):
        return True
    cone.stall_count = 0 if cone.bound > parent_bound else cone.stall_count + 1

    collect_candidate_pairs(workspace.scores, workspace.flow, candidates)
    block_work = _WORK_PER_BLOCK_FEATURE * len(points.columns) * candidates.state.tested_block_count
    context.counters.work += int(2 * block_work) + _WORK_PER_CANDIDATE * candidates.state.pair_count
    cost_gap = get_cutoff(context.incumbent.state) - cone.bound
    gap = cost_gap / problem.small_cost
    max_source_count = gap if gap < _MAX_SOURCES_TO_TRY_CENTER else _MAX_SOURCES_TO_TRY_CENTER
    is_center_promising = candidates.state.misordered_source_count <= max_source_count
    if is_center_promising and _try_center(problem, cone, workspace, context):
        return True

    if candidates.state.pair_count == 0 or not is_subdividable(cone):
        return False
    size = candidates.state.source_count + _SIZE_PER_ERROR * gap
    pair_gap = cost_gap / _compute_mean_capacity(points, candidates)
    min_size = candidates.state.source_count + _SIZE_PER_ERROR * pair_gap
    measure_pairs(points, cone, candidates, workspace.geometry)
    subdivision = select_subdivision(cone, candidates, workspace.geometry)
    has_stalled = min_size <= _SIZE_PER_STALL * cone.stall_count
    suits_pairs = has_stalled or (subdivision.kind != SPLIT and size < _PAIR_BRANCHING_SIZE)
    if suits_pairs and cone.depth >= cone.min_assumption_depth:
        # The LPs of pair branching need linear tolerances, so the signs are fixed first.
        slot = find_symmetric_slot(cone, candidates, workspace.geometry)
        if not slot:
            return False
        subdivision = Subdivision(SPLIT, slot, 0, 0.0, True)
    store_flow(cone, workspace.scores, workspace.flow)
    needs_engine = suits_pairs or context.incumbent.state.capped_label or subdivision.kind != SPLIT
    if needs_engine or not can_bisect(cone, subdivision.slot):
        push_subdivision(workspace.stack, subdivision, workspace.geometry.anchor, context)
    else:
        bisect_cone(
            points,
            workspace.stack,
            workspace.scores,
            workspace.flow,
            subdivision.slot,
            workspace.bisection,
            node_limit,
            context,
        )
    return True


@noalloc_helper
def _compute_mean_capacity(points: BipartitePoints, candidates: CandidatePairs) -> float:
    """Return the most flow that a candidate pair can carry, on average."""
    total = 0.0
    for pair in candidates.pairs[: candidates.state.pair_count]:
        source_cost = points.source_costs[pair.source]
        sink_cost = points.sink_costs[pair.sink]
        total += source_cost if source_cost < sink_cost else sink_cost
    return total / candidates.state.pair_count


@noalloc_helper
def _try_branch_on_pair(
    problem: ConeProblem, cone: Record, workspace: ConeWorkspace, context: TaskContext
) -> bool:
    """Prune `cone`, or branch on a pair that its center misorders. Return False if none is left."""
    points = problem.points
    assumptions = workspace.assumptions
    if not cone.assumption_count:
        load_assumptions(points, cone, assumptions)
    if workspace.flow.state.min_amount > 1:
        allow_all_amounts(workspace.flow)
    while True:
        connect_at_center(points, cone, workspace.scores, workspace.graph)
        if _try_prune(points, cone, workspace, context):
            return True
        if not assumptions.state.needs_reload:
            break
        _score_node(points, cone, workspace)
    # A rejected pair is on an augmenting path at the center, which then seldom improves.
    is_center_due = assumptions.state.score == 0 or cone.assumption_count % _CENTER_PERIOD == 0
    if is_center_due and _try_center(problem, cone, workspace, context):
        return True
    if assumptions.state.score == 0 or cone.assumption_count == MAX_ASSUMPTIONS:
        return False
    store_flow(cone, workspace.scores, workspace.flow)
    push_pair_branches(workspace.stack, points, assumptions, context)
    return True


@noalloc_helper
def _try_prune(
    points: BipartitePoints, cone: Record, workspace: ConeWorkspace, context: TaskContext
) -> bool:
    """Compute `cone.bound`, and return whether it reaches the cutoff.

    Under a cap, a lower value is only an estimate that guides the branching.
    """
    _, scores, graph, flow, _, _, assumptions, _, capped, _ = workspace
    counters = context.counters
    cutoff = get_cutoff(context.incumbent.state)
    initial_block_count = graph.state.tested_block_count
    initial_lp_count = counters.linear_programs
    if context.incumbent.state.capped_label:
        node = CappedNode(scores, graph, flow, assumptions, capped)
        cone.bound = cutoff - compute_capped_gap(points, cone, node, context)
    else:
        cone.bound = compute_matching_bound(
            points, cone, scores, graph, flow, assumptions, cutoff, context
        )
    block_count = graph.state.tested_block_count - initial_block_count
    lp_work = _WORK_PER_LP + _LP_WORK_PER_POINT * len(workspace.sorting.keys)
    counters.work += int(_WORK_PER_BLOCK_FEATURE * len(points.columns) * block_count)
    counters.work += lp_work * (counters.linear_programs - initial_lp_count)
    if cone.bound < cutoff:
        return False
    counters.pruned_by_matching_bound += 1
    log_integer(context, signed(proof_log.PRUNE_CONE))
    return True


@noalloc_helper
def _try_center(
    problem: ConeProblem, cone: Record, workspace: ConeWorkspace, context: TaskContext
) -> bool:
    """Offer the best rule along the center to the incumbent. Return whether that prunes `cone`."""
    incumbent = context.incumbent
    pivot = find_lowest_reached_source(workspace.scores, workspace.flow)
    context.counters.work += _WORK_PER_SORTED_POINT * len(workspace.sorting.keys)
    center = workspace.scores.center
    initial_bound = incumbent.state.upper_bound
    if propose_direction(problem.points, center, pivot, workspace.sorting, incumbent):
        evaluate_candidate(problem.signed_rows, problem.costs, incumbent)
    if incumbent.state.capped_label:
        has_improved = incumbent.state.upper_bound < initial_bound
        return has_improved and _try_prune(problem.points, cone, workspace, context)
    return cone.bound >= get_cutoff(incumbent.state)
