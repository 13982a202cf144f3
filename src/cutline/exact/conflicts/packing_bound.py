"""A lower bound from a greedy packing of conflicts, all found in one run of the dual simplex.

Every rule misclassifies a member of each conflict. Each conflict is charged the least residual
cost among its members, so the charges add up to a lower bound. A row with no residual cost leaves
the basis, and the simplex continues from there.
"""

from cutline.core.arrays import Floats
from cutline.exact import proof_log
from cutline.exact.conflicts.dual_simplex import (
    extract_conflict,
    find_most_violated_row,
    load_entering_row,
    release_excluded_rows,
    reset_basis,
    try_pivot,
)
from cutline.exact.conflicts.farkas import (
    is_infeasible_in_box,
    is_infeasible_in_original_space,
    is_origin_enclosed,
    refine_multipliers,
)
from cutline.exact.conflicts.workspace import (
    BOUND_CONSTRAINT,
    FIXED_CORRECT,
    FIXED_MISCLASSIFIED,
    FREE,
    NO_ROW,
    PRICING_BATCH,
    Conflict,
    Constraints,
    SimplexWorkspace,
)
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.proof_log import log_float, log_integer
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, Records

_PRICING_BLOCK = 512  # partial pricing: the next block is priced once this one is feasible
_HARD_PRICING_WEIGHT = 1e6  # rows that cannot be given up enter first

# Activity ranks rows for branching, as VSIDS ranks variables in a SAT solver.
_ACTIVITY_DECAY = 0.9  # per node
_ACTIVITY_INCREMENT = 4.0  # per conflict, shared in proportion to the multipliers
_ACTIVITY_OFFSET = 0.01  # ranks rows with no activity by their multipliers
_BRANCHING_SCORE_SCALE = 1e9  # scores are integers, so that rounding noise does not break ties

# Pivot tolerances, relative to the largest |alpha|. The fine one is tried if verification fails.
_COARSE_PIVOT_RTOL = 1e-9
_FINE_PIVOT_RTOL = 1e-15
_MAX_ROW_ERROR_RTOL = 0.01  # the most that a row's error bound adds to the coarse tolerance

# More pivots than these plus the row count, without a conflict, mean that the simplex is cycling.
_BASE_PIVOT_LIMIT = 1000
_PIVOT_LIMIT_PER_DIMENSION = 50

# Fixed work of one pricing pass and of one verification.
_PRICING_WORK = 120
_VERIFICATION_WORK = 50

# Results of `_verify_conflict`.
_VERIFIED = 0
_ROW_EXCLUDED = 1
_UNVERIFIED = 2


@noalloc_helper
def _start_packing(
    constraints: Constraints, state: Record, remaining_cutoff: int, is_complete: bool
) -> None:
    """Restore the residual costs and the pricing weights for a new node."""
    weights = constraints.pricing_weights
    for index in range(state.row_count):
        row = constraints.rows[index]
        row.activity *= _ACTIVITY_DECAY
        max_cost = state.cap_slack if row.capped_cost else remaining_cutoff - state.cap_slack - 1
        if row.status == FREE and row.cost <= max_cost:
            row.residual_cost = row.cost
            # Active rows enter last, which leaves them available for more conflicts.
            weights[index] = 1 / (1 + row.activity) ** 2
        else:
            row.residual_cost = INFINITE_COST
            # If columns were dropped, a misclassified row does not constrain the whitened rule.
            is_constraint = is_complete or row.status != FIXED_MISCLASSIFIED
            weights[index] = _HARD_PRICING_WEIGHT if is_constraint else 0.0
    for index in range(state.row_count, (state.row_count + PRICING_BATCH - 1) & -PRICING_BATCH):
        weights[index] = 0.0
    state.is_packing = True
    state.packed_cost = 0
    state.branching_row = NO_ROW
    state.branching_score = 0
    state.block_start = 0
    state.pivot_count = 0


@noalloc_helper
def _exclude_member(
    constraints: Constraints, members: Records, member_count: int, status: int
) -> bool:
    """Exclude the last member with `status`, if there is one. This only weakens the bound."""
    for m in range(member_count - 1, -1, -1):
        if constraints.rows[members[m].row].status == status:
            constraints.pricing_weights[members[m].row] = 0.0
            return True
    return False


@noalloc_helper
def _verify_conflict(
    data: WhitenedData,
    constraints: Constraints,
    inverse: Floats,
    conflict: Conflict,
    member_count: int,
    is_in_box: bool,
) -> int:
    """Try the Farkas checks, cheapest first."""
    rows = constraints.rows
    if is_in_box and is_infeasible_in_box(data.error_bounds, constraints, conflict, member_count):
        return _VERIFIED
    if is_infeasible_in_original_space(data.signed_rows, rows, conflict, member_count):
        return _VERIFIED
    has_full_basis = data.is_complete and member_count > len(inverse)
    if has_full_basis and is_origin_enclosed(data.error_bounds, constraints, inverse, conflict):
        return _VERIFIED
    # A misclassified row may lie on the boundary, so a conflict that has one can be feasible.
    if _exclude_member(constraints, conflict.members, member_count, FIXED_MISCLASSIFIED):
        return _ROW_EXCLUDED
    if not refine_multipliers(data.signed_rows, rows, conflict, member_count):
        return _UNVERIFIED
    if is_infeasible_in_original_space(data.signed_rows, rows, conflict, member_count):
        return _VERIFIED
    return _UNVERIFIED


@noalloc_helper
def _charge_conflict(
    constraints: Constraints, state: Record, members: Records, member_count: int
) -> int:
    """Add a conflict to the packing, update the branching row, and return the cost charged."""
    charge = INFINITE_COST // 2  # if all members are hard; adding it cannot overflow
    multiplier_sum = 0.0
    for m in range(member_count):
        residual_cost = constraints.rows[members[m].row].residual_cost
        charge = residual_cost if residual_cost < charge else charge
        multiplier_sum += members[m].multiplier if residual_cost < INFINITE_COST else 0.0
    state.packed_cost += charge
    for m in range(member_count):
        index = members[m].row
        row = constraints.rows[index]
        if row.residual_cost == INFINITE_COST:
            continue
        fraction = members[m].multiplier / multiplier_sum
        score = int(_BRANCHING_SCORE_SCALE * (row.activity + _ACTIVITY_OFFSET) * fraction)
        if score >= state.branching_score:
            state.branching_row = index
            state.branching_score = score
        row.activity += _ACTIVITY_INCREMENT * fraction
        row.residual_cost -= charge
        if row.residual_cost <= 0:
            constraints.pricing_weights[index] = 0.0
    return charge


@noalloc_helper
def _log_conflict(
    rows: Records, members: Records, member_count: int, charge: int, context: TaskContext
) -> None:
    point_count = 0
    for m in range(member_count):
        point_count += rows[members[m].row].point != BOUND_CONSTRAINT
    log_integer(context, proof_log.CONFLICT)
    log_integer(context, charge)
    log_integer(context, point_count)
    for m in range(member_count):
        row = rows[members[m].row]
        if row.point != BOUND_CONSTRAINT:
            log_integer(context, row.point)
            log_float(context, members[m].multiplier * row.scale)


@noalloc_helper
def compute_packing_bound(
    data: WhitenedData,
    workspace: SimplexWorkspace,
    remaining_cutoff: int,
    work_limit: int,
    context: TaskContext,
) -> None:
    """Raise `state.packed_cost` until it reaches `remaining_cutoff` or the rest is feasible.

    If `counters.work` reaches `work_limit` first, `state.is_packing` stays set, and the next call
    resumes the packing.
    """
    state, constraints, basis, conflict, _ = workspace
    counters = context.counters
    dimension = len(basis.inverse)
    row_count = state.row_count
    pivot_limit = _BASE_PIVOT_LIMIT + _PIVOT_LIMIT_PER_DIMENSION * dimension + row_count
    if not state.is_packing:
        _start_packing(constraints, state, remaining_cutoff, data.is_complete)
        reset_basis(basis)
    counters.work += 2 * row_count
    feasible_count = 0  # rows priced since the last violated one
    while counters.work < work_limit:
        start = state.block_start
        stop = start + _PRICING_BLOCK if start + 2 * _PRICING_BLOCK < row_count else row_count
        counters.work += _PRICING_WORK + (stop - start + 6 * dimension) * (dimension + 4) // 20
        if state.packed_cost >= remaining_cutoff:
            state.is_packing = False
            return
        entering = find_most_violated_row(constraints, basis.rule, start, stop)
        if entering == NO_ROW:
            feasible_count += stop - start
            state.block_start = stop if stop < row_count else 0
            if feasible_count >= row_count:
                state.is_packing = False
                return
            continue
        feasible_count = 0

        max_alpha = load_entering_row(constraints.matrix, entering, basis)
        row = constraints.rows[entering]
        error = 0.0 if row.point == BOUND_CONSTRAINT else data.error_bounds[row.point] * row.scale
        error = error if error < _MAX_ROW_ERROR_RTOL else _MAX_ROW_ERROR_RTOL
        state.pivot_count += 1
        is_cycling = state.pivot_count >= pivot_limit
        for attempt in range(2):
            rtol = _FINE_PIVOT_RTOL if attempt else _COARSE_PIVOT_RTOL + error
            tolerance = max_alpha if is_cycling else max_alpha * rtol
            if not is_cycling and try_pivot(basis, entering, tolerance):
                break
            count = extract_conflict(basis, entering, tolerance, conflict.members)
            counters.work += _VERIFICATION_WORK + count * data.signed_rows.shape[1]
            verdict = _verify_conflict(
                data, constraints, basis.inverse, conflict, count, state.is_in_box
            )
            if verdict == _VERIFIED:
                charge = _charge_conflict(constraints, state, conflict.members, count)
                if len(context.log):
                    _log_conflict(constraints.rows, conflict.members, count, charge, context)
            elif verdict == _UNVERIFIED:
                if attempt == 0:
                    continue
                counters.unverified_conflicts += 1
                if not _exclude_member(constraints, conflict.members, count, FREE):
                    _exclude_member(constraints, conflict.members, count, FIXED_CORRECT)
            release_excluded_rows(constraints.pricing_weights, basis)
            state.pivot_count = 0
            break
