"""The node loop of the box engine: spatial branch and bound on boxes of rules."""

from typing import NamedTuple

from cutline.core.arrays import Floats, Ints
from cutline.exact import proof_log
from cutline.exact.bisection.workspace import MAX_BISECTION_DEPTH, Bisection
from cutline.exact.boxes.active_points import (
    ActivePointStack,
    PointRange,
    collect_points,
    estimate_typical_radius,
    filter_active_points,
    get_point_range,
    has_point_capacity,
    select_candidates,
)
from cutline.exact.boxes.bisection import bisect_box
from cutline.exact.boxes.box import (
    MAX_DEPTH,
    BoxStack,
    prepare_next_box,
    push_halves,
    try_defer_box,
    update_center,
)
from cutline.exact.boxes.coplanar import (
    NOT_COPLANAR,
    CoplanarWorkspace,
    find_common_plane,
    record_subproblem,
)
from cutline.exact.boxes.intercept_bound import (
    BOTH_CLASSES,
    compute_intercept_histogram,
    tighten_intercept_bounds,
)
from cutline.exact.boxes.matching_bound import MatchingWorkspace, compute_matching_bound
from cutline.exact.boxes.max_flow import MAX_VERTICES
from cutline.exact.boxes.side_constraints import (
    evaluate_capped_center,
    has_sign_violation,
    match_equal_points,
    tighten_by_class,
)
from cutline.exact.boxes.subproblem import (
    MAX_SUBPROBLEM_POINTS,
    build_box_subproblem,
    solve_box_subproblem,
)
from cutline.exact.conflicts.workspace import SimplexWorkspace
from cutline.exact.incumbent import (
    estimate_evaluation_work,
    evaluate_candidate,
    get_cutoff,
    store_candidate,
    update_incumbent,
)
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.proof_log import log_float, log_integer
from cutline.exact.task_context import TaskContext, record_unresolved_node
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.linalg import zero_vector
from cutline.kernels.records import Record
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    load_vector,
    multiply_add,
    store_vector,
    vector_abs,
)

# Bounds. A point correct at the center by more than this fraction of its radius adds little.
_CANDIDATE_RADIUS_FRACTION = 0.3
_ALL_POINTS_RADIUS_FRACTION = 2.0  # selects every active point, with a margin for rounding
_MAX_MATCHED_POINTS = 160  # times 4 per feature; with more, splitting is cheaper than matching
_CROWDED_POINTS = 2 * MAX_VERTICES  # more are matched in batches, which weakens the bound

# The primal heuristic. With many features one split moves the center little, so it runs less often.
_HEURISTIC_MAX_GAP = 200  # reference costs; with a larger gap the box is still too wide
_HEURISTIC_FEW_FEATURES = 4
_HEURISTIC_DEPTH_PERIOD = 4

# Subproblems. The conflict engine is faster on a box with few points and few errors to spare.
_STALL_FRACTION = 0.97  # a box that keeps more of its parent's active points has stalled
_SUBPROBLEM_MAX_ERRORS = 4
_SUBPROBLEM_POINTS_PER_FEATURE = 24
_SUBPROBLEM_BASE_NODES = 16
_SUBPROBLEM_NODES_PER_STALL = 8
_SUBPROBLEM_LAST_RESORT_NODES = 10_000  # for a box that cannot be split
_MIN_INTERCEPT_RTOL = 1e-13  # a narrower range of intercepts is at the precision limit
_OUTLIER_RADIUS = 16  # in typical radii; such a point need not lie on a common hyperplane

# Branching.
_MIN_AXIS_WEIGHT = 0.01  # so that a wide axis is split eventually, even if no point varies on it
_AXIS_SAMPLE_SIZE = 64
_UNLIMITED_RADIUS = 1e300
_FIRST_CUT_FRACTION = 0.4713  # off center, to keep faces away from the hyperplanes of tied points
_REVISIT_SHRINKAGE = 4  # if the intercept range shrank more, the box is filtered again, not split
_INTERCEPT_SPLIT_RADII = 8  # a range wider than this many typical radii holds separate optima

# The work of a node, apart from its bounds.
_NODE_WORK = 500
_WORK_PER_COLLECTED_POINT = 8
_WORK_PER_PARENT_POINT = 3
_WORK_PER_ACTIVE_POINT = 4


class BoxWorkspace(NamedTuple):
    stack: BoxStack
    points: ActivePointStack
    histogram: Ints
    matching: MatchingWorkspace
    coplanar: CoplanarWorkspace
    simplex: SimplexWorkspace
    to_whitened: Floats  # of the box subproblem
    scratch: Floats  # a padded vector of the box's dimension
    bisection: Bisection
    max_bisected_points: int  # see `compute_max_bisected_points`


class BoxBound(NamedTuple):
    gap: int  # from the lower bound to the cutoff; the box is pruned unless it is positive
    candidates: PointRange
    is_crowded: bool  # whether the candidates were too many for one matching


@noalloc_helper
def pop_box(
    data: WhitenedData, stack: BoxStack, points: ActivePointStack, counters: Record
) -> bool:
    """Pop the top box and compute its active points and fixed cost. Return whether it stalled."""
    stack.state.size -= 1
    size = stack.state.size
    box = stack.boxes[size]
    parent = get_point_range(box)
    start = parent.start
    if parent.stop == 0:
        for axis in range(len(data.columns) - 1):
            update_center(box, axis)
        parent = collect_points(data, box, points)
        start = box.fixed_cost = box.capped_cost = 0
        counters.work += _WORK_PER_COLLECTED_POINT * len(data.costs)
    elif size > 0 and stack.boxes[size - 1].points_stop == parent.stop:
        start = parent.stop  # the sibling still needs the parent's points
    parent_count = parent.stop - parent.start
    for axis in range(len(data.columns) - 1):
        shift, shrinkage = update_center(box, axis)
        if shrinkage or axis == box.branching_axis:  # a bisection may have split several axes
            filter_active_points(data, box, points, parent, start, axis, (shift, shrinkage))
            parent = get_point_range(box)
    active_count = box.points_stop - box.points_start
    counters.node_count += 1
    counters.work += _NODE_WORK + _WORK_PER_PARENT_POINT * parent_count
    counters.work += _WORK_PER_ACTIVE_POINT * active_count
    return active_count > _STALL_FRACTION * parent_count


@noalloc_helper
def _log_intercept_range(box: Record, intercept: int, context: TaskContext) -> None:
    log_integer(context, proof_log.TIGHTEN)
    log_float(context, box.low[intercept])
    log_float(context, box.high[intercept])


@noalloc_helper
def bound_box(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    remaining_cutoff: int,
    histogram: Ints,
    matching: MatchingWorkspace,
    context: TaskContext,
) -> BoxBound:
    """Apply the lower bounds in turn, and tighten the box's intercept range.

    `remaining_cutoff` is the cutoff less the box's fixed cost. A new bound belongs here.
    """
    counters = context.counters
    feature_count = intercept = len(data.columns) - 1
    gap = remaining_cutoff
    active = get_point_range(box)
    if gap <= 0 or has_sign_violation(data, box, 1.0):
        counters.pruned_by_fixed_cost += 1
        return BoxBound(0, active, False)

    candidates = select_candidates(data, box, points, active, _CANDIDATE_RADIUS_FRACTION)
    if data.cap.label:
        if not tighten_by_class(data, box, points, candidates, gap, histogram):
            counters.pruned_by_intercept_bound += 1
            return BoxBound(0, candidates, False)
        candidates = select_candidates(data, box, points, active, _CANDIDATE_RADIUS_FRACTION)
    is_crowded = candidates.stop - candidates.start > _CROWDED_POINTS
    if is_crowded:
        if (
            tighten_intercept_bounds(
                box, intercept, points, candidates, gap, histogram, BOTH_CLASSES
            )
            >= gap
        ):
            counters.pruned_by_intercept_bound += 1
            return BoxBound(0, candidates, is_crowded)
        _log_intercept_range(box, intercept, context)
        candidates = select_candidates(data, box, points, candidates, _CANDIDATE_RADIUS_FRACTION)

    if data.cap.label:
        gap -= match_equal_points(data, points, candidates, context)
    candidate_count = candidates.stop - candidates.start
    if feature_count > 1 and candidate_count < _MAX_MATCHED_POINTS << 2 * feature_count:
        gap -= compute_matching_bound(data, box, points, candidates, gap, matching, context)
        if gap <= 0:
            counters.pruned_by_matching_bound += 1
            return BoxBound(gap, candidates, is_crowded)

    gap -= tighten_intercept_bounds(
        box, intercept, points, candidates, gap, histogram, BOTH_CLASSES
    )
    if gap <= 0:
        counters.pruned_by_intercept_bound += 1
    return BoxBound(gap, candidates, is_crowded)


@noalloc_helper
def is_heuristic_due(box: Record, feature_count: int, gap: int, reference_cost: float) -> bool:
    has_moved = feature_count <= _HEURISTIC_FEW_FEATURES or box.depth % _HEURISTIC_DEPTH_PERIOD == 0
    return (has_moved or box.stall_count > 0) and gap < _HEURISTIC_MAX_GAP * reference_cost


@noalloc_helper
def evaluate_center(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    candidates: PointRange,
    histogram: Ints,
    rule: Floats,
    context: TaskContext,
) -> None:
    """Offer the center of `box`, with its best intercept, to the incumbent. `rule` is scratch."""
    incumbent = context.incumbent
    intercept = len(data.columns) - 1
    low = box.low[intercept]
    high = box.high[intercept]
    if has_sign_violation(data, box, 0.0):
        return
    candidates = select_candidates(data, box, points, candidates, 0.0)
    if data.cap.label:
        evaluate_capped_center(data, box, points, candidates, histogram, rule, context)
        return
    bin_count = compute_intercept_histogram(
        points, candidates, low, high, True, histogram, BOTH_CLASSES
    )
    best_bin = 0
    for index in range(bin_count):
        best_bin = index if histogram[index] < histogram[best_bin] else best_bin
    if box.fixed_cost + histogram[best_bin] >= incumbent.state.upper_bound:
        return

    for k in range(intercept):
        rule[k] = box.center[k]
    rule[intercept] = low + (best_bin + 1) * (high - low) / bin_count
    store_candidate(data, rule, incumbent.candidate)
    if incumbent.state.are_ties_enabled:  # ties need the hash that only a full evaluation gives
        evaluate_candidate(data.signed_rows, data.costs, incumbent)
        width = data.signed_rows.shape[1]
        context.counters.work += estimate_evaluation_work(len(data.costs), width)
        return
    cost = box.fixed_cost
    for position in range(candidates.start, candidates.stop):
        point = points.indices[position]
        score = points.scores[position] + data.whitened_rows[point, intercept] * rule[intercept]
        cost += data.costs[point] if score <= data.error_bounds[point] else 0
    update_incumbent(incumbent, cost, 0)


@noalloc_helper
def choose_subproblem_node_limit(
    box: Record,
    feature_count: int,
    has_few_errors: bool,
    is_resuming_deferred: bool,
    is_at_precision_limit: bool,
) -> int:
    """Return the nodes that the conflict engine may spend on `box`: 0 to skip it."""
    active_count = box.points_stop - box.points_start
    if active_count > MAX_SUBPROBLEM_POINTS:
        return 0
    if is_at_precision_limit:
        return _SUBPROBLEM_LAST_RESORT_NODES
    max_points = 2 * feature_count
    if has_few_errors and (box.stall_count > 1 or is_resuming_deferred):
        max_points = _SUBPROBLEM_POINTS_PER_FEATURE * feature_count
    if active_count > max_points:
        return 0
    return _SUBPROBLEM_BASE_NODES + _SUBPROBLEM_NODES_PER_STALL * box.stall_count


@noalloc_helper
def select_branching_axis(
    data: WhitenedData, box: Record, points: ActivePointStack, max_radius: float, scores: Floats
) -> int:
    """Return the axis that adds most to the radii of the active points. `scores` is scratch.

    Each radius counts up to `max_radius`, so that outliers do not attract every split.
    """
    feature_count = len(data.columns) - 1
    start, _, stop = get_point_range(box)
    stride = 1 if max_radius == _UNLIMITED_RADIUS else 1 + (stop - start) // _AXIS_SAMPLE_SIZE
    for k in range(0, feature_count, LANES):
        weights = broadcast_scalar(_MIN_AXIS_WEIGHT)
        for position in range(start, stop, stride):
            radius = points.radii[position]
            damping = broadcast_scalar(max_radius / (radius if radius > max_radius else max_radius))
            row = load_vector(data.whitened_rows, (points.indices[position], k))
            weights = multiply_add(vector_abs(row), damping, weights)
        store_vector(scores, k, weights * load_vector(box.half_width, k))
    axis = 0
    for k in range(feature_count):
        axis = k if scores[k] > scores[axis] else axis
    zero_vector(scores)
    return axis


@noalloc_helper
def suits_bisection(box: Record, candidates: PointRange, max_points: int) -> bool:
    """Return whether `box` has few candidates, all matched in one batch, and depth to spare."""
    start, middle, stop = candidates
    is_matched = 0 < middle - start <= MAX_VERTICES and 0 < stop - middle <= MAX_VERTICES
    has_depth = box.depth + MAX_BISECTION_DEPTH < MAX_DEPTH
    return is_matched and has_depth and stop - start <= max_points


@noalloc_helper
def push_children(
    stack: BoxStack, axis: int, group_axis: int, reference_rule: Floats, context: TaskContext
) -> None:
    """Split the box just popped on `axis`. The child on the side of `reference_rule` is on top."""
    box = stack.boxes[stack.state.size]
    low = box.low[axis]
    width = box.high[axis] - low
    is_first_cut = width == 2 and axis != group_axis  # collinear groups need the cut at exactly 0
    cut = low + width * (_FIRST_CUT_FRACTION if is_first_cut else 0.5)
    is_upper_first = cut <= reference_rule[axis]
    push_halves(stack, axis, cut, is_upper_first)
    log_integer(context, proof_log.SPLIT)
    log_integer(context, axis)
    log_float(context, cut)
    log_integer(context, int(is_upper_first))


@noalloc_kernel
def search_boxes(
    data: WhitenedData,
    workspace: BoxWorkspace,
    reference_rule: Floats,
    context: TaskContext,
    work_limit: int,
    node_limit: int,
) -> None:
    """Search the stack depth first, until it is empty, a limit is reached or a buffer is full."""
    stack, points, histogram, matching, coplanar, simplex, to_whitened, scratch, _, _ = workspace
    counters = context.counters
    incumbent_state = context.incumbent.state
    point_count = len(data.costs)
    feature_count = intercept = len(data.columns) - 1
    while counters.work < work_limit and counters.node_count < node_limit:
        is_coplanar_full = coplanar.state.count == len(coplanar.entries)
        if is_coplanar_full or not prepare_next_box(stack, incumbent_state):
            return
        box = stack.boxes[stack.state.size - 1]
        if not has_point_capacity(box, point_count, len(points.indices)):
            return
        has_stalled = pop_box(data, stack, points, counters)

        # Bound.
        remaining_cutoff = get_cutoff(incumbent_state) - box.fixed_cost
        initial_width = box.high[intercept] - box.low[intercept]
        bound = bound_box(data, box, points, remaining_cutoff, histogram, matching, context)
        if bound.gap <= 0:
            log_integer(context, proof_log.PRUNE_BOX)
            continue
        if bound.gap == 1 and incumbent_state.is_collecting_ties and try_defer_box(stack):
            counters.deferred_boxes += 1
            continue
        _log_intercept_range(box, intercept, context)
        width = box.high[intercept] - box.low[intercept]

        # Look for a better rule.
        if is_heuristic_due(box, feature_count, bound.gap, data.reference_cost):
            evaluate_center(data, box, points, bound.candidates, histogram, scratch, context)

        # Try to close the box with the conflict engine.
        box.stall_count = box.stall_count + 1 if has_stalled else 0
        is_resuming = stack.state.is_resuming_deferred
        is_too_narrow = width < _MIN_INTERCEPT_RTOL * abs(box.low[intercept])
        is_at_precision_limit = box.depth >= MAX_DEPTH or is_too_narrow
        has_few_errors = remaining_cutoff <= _SUBPROBLEM_MAX_ERRORS * data.reference_cost
        subproblem_nodes = choose_subproblem_node_limit(
            box, feature_count, has_few_errors, is_resuming, is_at_precision_limit
        )
        active = get_point_range(box)
        if subproblem_nodes:
            rows = select_candidates(data, box, points, active, _ALL_POINTS_RADIUS_FRACTION)
            build_box_subproblem(
                data, box, points, rows, simplex.constraints, simplex.state, to_whitened
            )
            if solve_box_subproblem(data, simplex, to_whitened, subproblem_nodes, context):
                continue

        # Try to close it as a coplanar subproblem.
        max_radius = typical_radius = estimate_typical_radius(points.radii, active)
        is_stuck = box.stall_count > (feature_count if is_resuming else 0)
        outlier_radius = _OUTLIER_RADIUS * typical_radius
        if is_stuck and find_common_plane(data, box, points, outlier_radius, coplanar):
            counters.work += point_count * (4 + 2 * feature_count)
            index = record_subproblem(data, box, coplanar)
            if index != NOT_COPLANAR:
                counters.coplanar_boxes += 1
                log_integer(context, proof_log.COPLANAR)
                log_integer(context, index)
                continue
            max_radius = _UNLIMITED_RADIUS  # outliers are in the way, so branching must decide them

        # Branch.
        if is_at_precision_limit:
            record_unresolved_node(context.state, counters, box.fixed_cost)
            continue
        box.depth += 1
        box.branching_axis = select_branching_axis(data, box, points, max_radius, scratch)
        if _REVISIT_SHRINKAGE * width < initial_width:
            stack.state.size += 1
            continue
        is_wide = width > _INTERCEPT_SPLIT_RADII * typical_radius
        axis = intercept if is_wide and (bound.is_crowded or has_stalled) else box.branching_axis
        may_bisect = axis != intercept and not incumbent_state.are_ties_enabled
        if may_bisect and suits_bisection(box, bound.candidates, workspace.max_bisected_points):
            bisect_box(
                data,
                stack,
                matching.network,
                typical_radius,
                remaining_cutoff,
                workspace.bisection,
                node_limit,
                context,
            )
        else:
            push_children(stack, axis, matching.groups.axis, reference_rule, context)
