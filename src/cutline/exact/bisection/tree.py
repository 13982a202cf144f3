"""The depth-first bisection of one node of a spatial engine.

Its nodes only halve a parameter and augment the parent's flow, so they cost a fraction of the
engine's. It stops at the first node that needs more, and the engine resumes with the open nodes.
"""

from cutline.exact.bisection.augmentation import maximize_flow
from cutline.exact.bisection.branching_rule import (
    estimate_gains,
    is_dominated_by_ties,
    select_best_slot,
)
from cutline.exact.bisection.flow import roll_back_flow
from cutline.exact.bisection.graph import NONE, halve_slot
from cutline.exact.bisection.proof import log_child, log_pruning, log_split
from cutline.exact.bisection.quantization import compute_mean_radius
from cutline.exact.bisection.region import LinearScores
from cutline.exact.bisection.workspace import MAX_BISECTION_DEPTH, Bisection
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import signed

_MAX_WORK = 5_000_000
_MAX_HALVINGS = 6  # of one slot; its int16 slopes are then too coarse
# A box that stalls may be coplanar. A cone's ties are recognized directly.
_MAX_BOX_STALLS = 5
_MAX_CONE_STALLS = 10
# After this many splits per slot, a subtree that is forecast to be this high repays a new graph.
_STALE_DEPTH_PER_SLOT = 1
_MIN_HEIGHT_TO_REBUILD = 8

# The margin up to which a pair is near adapts, so that a node has about the target number of them.
_INITIAL_NEAR_MARGIN = 0.5  # in mean radii
_MAX_NEAR_MARGIN = 8000
_MAX_NEAR_MARGIN_GROWTH = 1.5
_NEAR_MARGIN_EXPONENT = 0.35
_TARGET_PAIR_COUNT = 20

_WORK_PER_NODE = 200
_WORK_PER_PAIR = 30


@noalloc_helper
def bisect_region(
    scores: LinearScores, bisection: Bisection, slot: int, node_limit: int, context: TaskContext
) -> int:
    """Halve the region at `slot`, and its parts until all are pruned. Then return 0.

    Otherwise return the depth of the node at which it stopped. That node is open, and so is the
    upper child at each of `bisection.levels` where the path goes through the lower one.
    """
    flow = bisection.flow
    levels = bisection.levels
    counters = context.counters
    counters.bisections += 1
    work_limit = counters.work + _MAX_WORK
    near_margin = 1 + signed(_INITIAL_NEAR_MARGIN * compute_mean_radius(bisection.graph))
    depth = stall_count = signed(0)
    while True:
        if flow.gap > 0:
            _split_node(bisection, levels[depth], slot, stall_count, near_margin, context)
            depth += 1
        else:
            depth = _unwind_path(bisection, depth)
            if depth == 0:
                return depth
        if counters.work >= work_limit or counters.node_count >= node_limit:
            return depth
        level = levels[depth - 1]
        _enter_child(bisection, level)
        counters.node_count += 1
        counters.bisected_nodes += 1
        counters.work += _WORK_PER_NODE
        log_size = context.state.log_size
        log_child(bisection, context)
        is_complete = maximize_flow(scores, bisection, context)
        if flow.gap <= 0:
            counters.pruned_by_matching_bound += 1
            log_pruning(bisection, context)
            continue
        stall_count = 0 if flow.gap < level.gap else level.stall_count + 1
        slot = signed(NONE)
        if is_complete and _is_worth_splitting(bisection, depth, stall_count):
            slot, near_margin = _select_slot(scores, bisection, stall_count, counters)
        if slot == NONE or bisection.graph.halving_counts[slot] == _MAX_HALVINGS:
            context.state.log_size = log_size  # the engine logs this node
            return depth


@noalloc_helper
def _split_node(
    bisection: Bisection,
    level: Record,
    slot: int,
    stall_count: int,
    near_margin: int,
    context: TaskContext,
) -> None:
    level.slot = slot
    level.low = bisection.region.low[slot]
    level.high = bisection.region.high[slot]
    level.anchor = bisection.region.anchor[slot]
    level.change_count = bisection.flow.change_count
    level.gap = bisection.flow.gap
    level.stall_count = stall_count
    level.near_margin = near_margin if bisection.is_cone else 0
    level.is_upper = False
    log_split(bisection, level, context)


@noalloc_helper
def _enter_child(bisection: Bisection, level: Record) -> None:
    region = bisection.region
    middle = (level.low + level.high) / 2
    region.low[level.slot] = middle if level.is_upper else level.low
    region.high[level.slot] = level.high if level.is_upper else middle
    if not level.low < 0 < level.high:
        region.anchor[level.slot] = level.high if level.is_upper else level.low
    bisection.graph.near_margin = level.near_margin
    halve_slot(bisection.graph, level.slot, level.is_upper, False)


@noalloc_helper
def _unwind_path(bisection: Bisection, depth: int) -> int:
    """Return to the last split with an open upper child, and return that child's depth, or 0."""
    region = bisection.region
    while depth:
        level = bisection.levels[depth - 1]
        region.low[level.slot] = level.low
        region.high[level.slot] = level.high
        region.anchor[level.slot] = level.anchor
        halve_slot(bisection.graph, level.slot, level.is_upper, True)
        if not level.is_upper:
            level.is_upper = True
            roll_back_flow(bisection.flow, level.change_count)
            break
        depth -= 1
    return depth


@noalloc_helper
def _is_worth_splitting(bisection: Bisection, depth: int, stall_count: int) -> bool:
    max_stall_count = _MAX_CONE_STALLS if bisection.is_cone else _MAX_BOX_STALLS
    gap = bisection.flow.gap
    mean_gain = (bisection.levels[0].gap - gap) / depth
    is_stale = depth >= _STALE_DEPTH_PER_SLOT * bisection.graph.bounded_count
    needs_new_graph = is_stale and gap > _MIN_HEIGHT_TO_REBUILD * mean_gain
    return depth < MAX_BISECTION_DEPTH and stall_count < max_stall_count and not needs_new_graph


@noalloc_helper
def _select_slot(
    scores: LinearScores, bisection: Bisection, stall_count: int, counters: Record
) -> tuple[int, int]:
    """Return the slot to halve, or NONE if none would help, and the children's near margin."""
    graph = bisection.graph
    if not bisection.is_cone:
        return select_best_slot(graph, graph.weights), graph.near_margin
    estimates = bisection.estimates
    estimate_gains(scores, bisection)
    counters.work += _WORK_PER_PAIR * estimates.pair_count
    slot = select_best_slot(graph, estimates.gains)
    if slot != NONE and not bisection.region.low[slot] < 0 < bisection.region.high[slot]:
        tied_influence = estimates.tied_influences[slot]
        if is_dominated_by_ties(tied_influence, estimates.influences[slot], stall_count):
            slot = signed(NONE)
    growth = (_TARGET_PAIR_COUNT / (1 + estimates.pair_count)) ** _NEAR_MARGIN_EXPONENT
    growth = growth if growth < _MAX_NEAR_MARGIN_GROWTH else _MAX_NEAR_MARGIN_GROWTH
    near_margin = 1 + signed(growth * graph.near_margin)
    return slot, near_margin if near_margin < _MAX_NEAR_MARGIN else _MAX_NEAR_MARGIN
