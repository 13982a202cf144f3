"""The node loop of the conflict engine: depth-first branching on the rows of conflicts.

In the first branch a row is classified correctly. In the second it is misclassified, which adds
its cost and constrains the rule with the opposite sign.
"""

from cutline.core.arrays import Floats
from cutline.exact import proof_log
from cutline.exact.conflicts.packing_bound import compute_packing_bound
from cutline.exact.conflicts.workspace import (
    FIRST_BRANCH,
    FIXED_CORRECT,
    FIXED_MISCLASSIFIED,
    FREE,
    IMPLIED,
    NO_ROW,
    SECOND_BRANCH,
    Constraints,
    SimplexWorkspace,
    add_point,
)
from cutline.exact.incumbent import (
    estimate_evaluation_work,
    evaluate_candidate,
    get_cutoff,
    is_correct,
    store_candidate,
)
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.proof_log import log_integer
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.task_context import TaskContext, record_unresolved_node
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.linalg import combine_rows
from cutline.kernels.records import Record, Records


@noalloc_helper
def set_row_status(constraints: Constraints, state: Record, index: int, status: int) -> None:
    """Set the status of row `index`, and keep its sign and the fixed cost consistent with it."""
    row = constraints.rows[index]
    is_misclassified = status == FIXED_MISCLASSIFIED
    if is_misclassified != (row.status == FIXED_MISCLASSIFIED):
        state.fixed_cost += row.cost if is_misclassified else -row.cost
        state.cap_slack -= row.capped_cost if is_misclassified else -row.capped_cost
        for k in range(len(constraints.matrix)):
            constraints.matrix[k, index] = -constraints.matrix[k, index]
    row.status = status


@noalloc_kernel
def load_constraints(
    data: WhitenedData, constraints: Constraints, state: Record, trail: Records
) -> None:
    """Add a row for each point with a cost, and apply the decisions of `trail`."""
    for point in range(len(data.costs)):
        if data.costs[point]:
            for k in range(len(constraints.matrix)):
                constraints.matrix[k, state.row_count] = data.whitened_rows[point, k]
            add_point(data, constraints, state, point)
    state.cap_slack = data.cap.limit
    for depth in range(len(trail)):
        status = FIXED_MISCLASSIFIED if trail[depth].kind == SECOND_BRANCH else FIXED_CORRECT
        set_row_status(constraints, state, trail[depth].row, status)
    state.depth = len(trail)


@noalloc_helper
def evaluate_relaxation(
    data: WhitenedData, rows: Records, state: Record, whitened_rule: Floats, context: TaskContext
) -> int:
    """Offer the simplex's rule to the incumbent, and return the row to branch on, or NO_ROW.

    A node with no conflict is a leaf, unless rounding makes the rule misclassify a free row.
    """
    candidate = context.incumbent.candidate
    store_candidate(data, whitened_rule, candidate)
    cost = evaluate_candidate(data.signed_rows, data.costs, context.incumbent)
    context.counters.work += estimate_evaluation_work(len(data.costs), data.signed_rows.shape[1])
    if state.branching_row != NO_ROW:
        return state.branching_row
    for index in range(state.row_count):
        row = rows[index]
        if row.status == FREE and not is_correct(data.signed_rows, row.point, candidate):
            return index
    lower_bound = state.fixed_cost + state.cap_slack
    if lower_bound < cost:
        record_unresolved_node(context.state, context.counters, lower_bound)
    return NO_ROW


@noalloc_helper
def fix_rows_by_bound(
    rows: Records, state: Record, trail: Records, remaining_cutoff: int, context: TaskContext
) -> bool:
    """Fix as correct the rows whose residual cost would close the gap, as in reduced-cost fixing.

    Returns whether any row was fixed.
    """
    initial_depth = state.depth
    for index in range(state.row_count):
        row = rows[index]
        is_soft = row.status == FREE and row.residual_cost < INFINITE_COST
        if is_soft and state.packed_cost + row.residual_cost >= remaining_cutoff:
            row.status = FIXED_CORRECT
            trail[state.depth].row = index
            trail[state.depth].kind = IMPLIED
            state.depth += 1
    fixed_count = state.depth - initial_depth
    context.counters.rows_fixed_by_bound += fixed_count
    if fixed_count and len(context.log):
        log_integer(context, proof_log.FIX_ROWS)
        log_integer(context, fixed_count)
        for depth in range(initial_depth, state.depth):
            log_integer(context, rows[trail[depth].row].point)
    return fixed_count > 0


@noalloc_helper
def backtrack_trail(constraints: Constraints, state: Record, trail: Records) -> bool:
    """Move to the deepest open second branch. Return False if the task has none left."""
    state.is_packing = False
    while state.depth > state.root_depth:
        decision = trail[state.depth - 1]
        if decision.kind == FIRST_BRANCH:
            decision.kind = SECOND_BRANCH
            set_row_status(constraints, state, decision.row, FIXED_MISCLASSIFIED)
            return True
        set_row_status(constraints, state, decision.row, FREE)
        state.depth -= 1
    return False


@noalloc_kernel
def search_conflicts(
    data: WhitenedData,
    workspace: SimplexWorkspace,
    to_whitened: Floats,
    context: TaskContext,
    work_limit: int,
    node_limit: int,
) -> bool:
    """Search until the counters reach a limit, and return whether the subtree is finished.

    `rule @ to_whitened` maps a rule on the workspace's rows to the whitened space.
    """
    state, constraints, basis, _, trail = workspace
    counters = context.counters
    # A node may overrun the limit by as much again, so that only long nodes are paused.
    pause_limit = 2 * work_limit - counters.work
    while counters.work < work_limit and counters.node_count < node_limit:
        remaining_cutoff = get_cutoff(context.incumbent.state) - state.fixed_cost
        if not 0 <= state.cap_slack < remaining_cutoff:
            remaining_cutoff = 0  # the fixed rows of one class are enough to prune the node
        is_root = state.depth == 0 and not state.is_in_box
        gap = remaining_cutoff
        if remaining_cutoff > 0:
            compute_packing_bound(data, workspace, remaining_cutoff, pause_limit, context)
            gap -= state.packed_cost
            if is_root:
                context.state.root_bound = state.packed_cost if gap > 0 else remaining_cutoff
            if state.is_packing:
                return False
            counters.node_count += 1

        row = NO_ROW
        if remaining_cutoff <= 0:
            counters.pruned_by_fixed_cost += 1
        elif gap <= 0:
            counters.pruned_by_packing_bound += 1
        else:
            row = state.branching_row
            has_conflict = row != NO_ROW
            if is_root or not has_conflict:
                combine_rows(to_whitened, len(to_whitened), basis.rule, basis.scratch)
                row = evaluate_relaxation(data, constraints.rows, state, basis.scratch, context)
            can_fix = has_conflict and gap <= data.reference_cost
            if can_fix and fix_rows_by_bound(
                constraints.rows, state, trail, remaining_cutoff, context
            ):
                continue  # conflicts can share the fixed rows, so the node is packed again

        if row == NO_ROW:
            log_integer(context, proof_log.LEAF)
            if not backtrack_trail(constraints, state, trail):
                return True
        else:
            log_integer(context, proof_log.BRANCH)
            log_integer(context, constraints.rows[row].point)
            trail[state.depth].row = row
            trail[state.depth].kind = FIRST_BRANCH
            state.depth += 1
            set_row_status(constraints, state, row, FIXED_CORRECT)
    return False
