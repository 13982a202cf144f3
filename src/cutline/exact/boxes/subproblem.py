"""Solve a box with the conflict engine, in coordinates where the box is the unit cube."""

from cutline.core.arrays import Floats
from cutline.exact import proof_log
from cutline.exact.boxes.active_points import ActivePointStack, PointRange
from cutline.exact.boxes.side_constraints import find_first_sign_row
from cutline.exact.conflicts.branching import search_conflicts
from cutline.exact.conflicts.workspace import (
    BOUND_CONSTRAINT,
    Constraints,
    SimplexWorkspace,
    add_constraint,
    add_point,
)
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.proof_log import log_integer
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.linalg import dot_row, zero_vector
from cutline.kernels.records import Record

MAX_SUBPROBLEM_POINTS = 1024
_WORK_LIMIT = 20_000_000  # splitting the box is likely to be cheaper than a longer search
_BOUND_RELAXATION = 1e-3  # so that a conflict with a relaxed bound holds strictly inside the box


@noalloc_helper
def build_box_subproblem(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    point_range: PointRange,
    constraints: Constraints,
    state: Record,
    to_whitened: Floats,
) -> None:
    """Load the points and the bounds of `box`, whose rules become (v, 1) with all |v_k| <= 1.

    Fills `to_whitened`, the matrix that maps such a rule back.
    """
    matrix = constraints.matrix
    last = len(matrix) - 1
    state.row_count = state.depth = state.root_depth = 0
    state.fixed_cost = box.fixed_cost
    state.cap_slack = data.cap.limit - box.capped_cost
    state.is_packing = False
    state.is_in_box = True

    fixed_axis = 0
    for k in range(last + 1):
        zero_vector(to_whitened[k])
        if box.low[k] == box.high[k]:
            fixed_axis = k
    for k in range(last + 1):
        to_whitened[last, k] = (box.low[k] + box.high[k]) / 2
    for k in range(last):
        axis = k if k < fixed_axis else k + 1
        to_whitened[k, axis] = (box.high[axis] - box.low[axis]) / 2

    for position in range(point_range.start, point_range.stop):
        point = int(points.indices[position])
        for k in range(last):
            axis = k if k < fixed_axis else k + 1
            matrix[k, state.row_count] = data.whitened_rows[point, axis] * to_whitened[k, axis]
        intercept_term = data.whitened_rows[point, last] * to_whitened[last, last]
        matrix[last, state.row_count] = points.scores[position] + intercept_term
        add_point(data, constraints, state, point)
    for point in range(find_first_sign_row(data), len(data.costs)):
        for k in range(last + 1):
            matrix[k, state.row_count] = dot_row(data.whitened_rows, point, to_whitened[k])
        add_point(data, constraints, state, point)
    for axis in range(last):
        for sign in (1.0, -1.0):
            for k in range(last):
                matrix[k, state.row_count] = sign if k == axis else 0.0
            matrix[last, state.row_count] = 1 + _BOUND_RELAXATION
            add_constraint(constraints, state, BOUND_CONSTRAINT, 0)


@noalloc_helper
def solve_box_subproblem(
    data: WhitenedData,
    simplex: SimplexWorkspace,
    to_whitened: Floats,
    node_limit: int,
    context: TaskContext,
) -> bool:
    """Search the loaded subproblem for up to `node_limit` nodes. Return whether it is closed."""
    counters = context.counters
    log_integer(context, proof_log.BEGIN_SUBPROBLEM)
    # An unresolved leaf does not weaken the task's bound: the box is split instead.
    outer_unresolved_bound = context.state.unresolved_bound
    context.state.unresolved_bound = INFINITE_COST
    work_limit = counters.work + _WORK_LIMIT
    node_limit += counters.node_count
    is_finished = search_conflicts(data, simplex, to_whitened, context, work_limit, node_limit)
    is_closed = is_finished and context.state.unresolved_bound == INFINITE_COST
    context.state.unresolved_bound = outer_unresolved_bound
    if is_closed:
        counters.solved_box_subproblems += 1
    else:
        counters.abandoned_box_subproblems += 1
        log_integer(context, proof_log.ABANDON_SUBPROBLEM)
    return is_closed
