"""The rows of a conflict search, and the state of the dual simplex that runs on them."""

import math
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.presolve.whitening import WhitenedData
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import LANES, aligned_zeros, pad_count

PRICING_BATCH = 4 * LANES  # rows that one iteration of the pricing loop scores
BOUND_CONSTRAINT = -1  # the `point` of a row that confines the rule to a box
NO_ROW = -1

# The `status` of a row.
FREE = 0
FIXED_CORRECT = 1
FIXED_MISCLASSIFIED = 2

# The `kind` of a decision on the trail.
FIRST_BRANCH = 0  # the row is correct; its second branch is still open
SECOND_BRANCH = 1  # the row is misclassified
IMPLIED = 2  # the row is correct; the bound prunes the other branch

DECISION_DTYPE = np.dtype([("row", np.int64), ("kind", np.int64)])
_MEMBER_DTYPE = np.dtype([("row", np.int64), ("multiplier", np.float64)])
_ROW_DTYPE = np.dtype(
    [
        ("point", np.int64),
        ("cost", np.int64),
        ("status", np.int64),
        ("capped_cost", np.int64),  # `cost` if the point's class is under a CostCap, or else 0
        ("residual_cost", np.int64),  # the part of the cost that no packed conflict has used
        ("scale", np.float64),  # the factor that normalized the point's coordinates
        ("activity", np.float64),  # a decaying sum of its shares in conflicts
    ]
)
_STATE_DTYPE = np.dtype(
    [
        ("row_count", np.int64),
        ("depth", np.int64),  # decisions on the trail
        ("root_depth", np.int64),  # decisions that this task never undoes
        ("fixed_cost", np.int64),  # of the points that are misclassified throughout the node
        ("cap_slack", np.int64),  # the limit of a CostCap, less its class's part of fixed_cost
        ("packed_cost", np.int64),  # the packing bound, in addition to fixed_cost
        ("branching_row", np.int64),
        ("branching_score", np.int64),
        ("block_start", np.int64),  # the first row of the block being priced
        ("pivot_count", np.int64),  # since the last conflict
        ("is_packing", np.bool_),  # whether the packing of the current node is unfinished
        ("is_in_box", np.bool_),  # whether this is a subproblem of the box engine
    ],
    align=True,
)


class Constraints(NamedTuple):
    """One constraint `row @ rule >= 1` for each point."""

    matrix: Floats  # coordinate by row; rows have norm 1, and misclassified rows are negated
    rows: Records
    pricing_weights: Floats  # 0 excludes a row from the current packing
    violations: Floats  # times the pricing weights


class Basis(NamedTuple):
    """The basis of the dual simplex, with one slot per coordinate."""

    row_indices: Ints  # NO_ROW in a free slot
    inverse: Floats  # coordinate by slot
    is_free_slot: Floats  # 1 or 0, as a factor for vector arithmetic
    duals: Floats
    initial_duals: Floats
    rule: Floats  # the primal solution
    entering_row: Floats
    alpha: Floats  # the entering row as a combination of the basic rows
    scratch: Floats


class Conflict(NamedTuple):
    """The latest conflict, and buffers as wide as the original columns for verifying it."""

    members: Records  # the entering row is the last
    residual: Floats
    magnitudes: Floats
    scratch_vector: Floats
    scratch_matrix: Floats


class SimplexWorkspace(NamedTuple):
    state: Record
    constraints: Constraints
    basis: Basis
    conflict: Conflict
    trail: Records  # the decisions from the root to the current node


def create_simplex_workspace(data: WhitenedData, max_rows: int) -> SimplexWorkspace:
    dimension = len(data.columns)
    capacity = pad_count(max_rows, PRICING_BATCH)
    # Each group of arrays is one allocation, because aligning is slow relative to a small search.
    by_row = aligned_zeros((dimension + 2, capacity))
    by_slot = aligned_zeros((dimension + 7, pad_count(dimension + 1)))
    by_column = np.zeros((2 * dimension + 4, pad_count(data.signed_rows.shape[1] + 1)))
    rows = np.zeros(capacity, _ROW_DTYPE)
    members = np.empty(dimension + 1, _MEMBER_DTYPE)
    return SimplexWorkspace(
        create_record(_STATE_DTYPE),
        Constraints(by_row[:dimension], rows, by_row[dimension], by_row[dimension + 1]),
        Basis(np.empty(dimension, np.int64), by_slot[:dimension], *by_slot[dimension:]),
        Conflict(members, by_column[0], by_column[1], by_column[2], by_column[3:]),
        np.empty(capacity, DECISION_DTYPE),
    )


@noalloc_helper
def add_constraint(constraints: Constraints, state: Record, point: int, cost: int) -> None:
    """Append the row whose coordinates are already in `matrix[:, state.row_count]`."""
    matrix = constraints.matrix
    index = state.row_count
    squared_norm = 0.0
    for k in range(len(matrix)):
        squared_norm += matrix[k, index] * matrix[k, index]
    scale = 1 / math.sqrt(squared_norm)
    for k in range(len(matrix)):
        matrix[k, index] *= scale
    row = constraints.rows[index]
    row.point = point
    row.cost = cost
    row.capped_cost = 0
    row.status = FIXED_CORRECT if point == BOUND_CONSTRAINT else FREE
    row.scale = scale
    row.activity = 0.0
    state.row_count += 1


@noalloc_helper
def add_point(data: WhitenedData, constraints: Constraints, state: Record, point: int) -> None:
    """Like `add_constraint`, for a point of `data`."""
    add_constraint(constraints, state, point, data.costs[point])
    if data.signed_rows[point, -1] * data.cap.label > 0:
        constraints.rows[state.row_count - 1].capped_cost = data.costs[point]
