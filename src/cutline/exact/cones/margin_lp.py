"""A dense dual simplex that maximizes a pair's margin over a cone cut by halfspaces.

The variables are the cone's t_s. Affine functions of them are vectors by slot, with the constant in
slot 0. The result is only a proposal: `pair_test` checks the multipliers.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.cones.cone import MAX_ASSUMPTIONS, MAX_FEATURES, RAY, SYMMETRIC
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import LANES, broadcast_scalar, load_vector, multiply_add, store_vector

_MAX_RAY_LENGTH = 1e4
_MAX_PIVOTS = 200
_FEASIBILITY_TOLERANCE = 1e-10  # the functions are normalized to generators of unit 1-norm
_MIN_PIVOT = 1e-9
_COST_PERTURBATION = 1e-17
OBJECTIVE_ROW = 0


class MarginLp(NamedTuple):
    """Row 0 of `functions` is the objective, and each other row must be at least 0."""

    functions: Floats
    # The functions, and then the distance of each t_s from its two limits, in nonbasic variables.
    tableau: Floats
    nonbasic_rows: Ints  # by column of `tableau`
    multipliers: Floats  # for each row of `functions`, at the optimum
    vertex: Floats  # the optimal t_s


def create_margin_lp() -> MarginLp:
    return MarginLp(
        functions=np.zeros((MAX_ASSUMPTIONS + 1, MAX_FEATURES)),
        tableau=np.zeros((MAX_ASSUMPTIONS + 1 + 2 * MAX_FEATURES, MAX_FEATURES)),
        nonbasic_rows=np.zeros(MAX_FEATURES, np.int64),
        multipliers=np.zeros(MAX_ASSUMPTIONS + 1),
        vertex=np.zeros(MAX_FEATURES),
    )


@noalloc_helper
def get_limits(kind: int) -> tuple[float, float]:
    low = -1.0 if kind == SYMMETRIC else 0.0
    high = _MAX_RAY_LENGTH if kind == RAY else 1.0
    return low, high


@noalloc_helper
def maximize_margin(cone: Record, slot_count: int, function_count: int, lp: MarginLp) -> float:
    """Return the maximum of the objective, or a negative upper bound on it."""
    row_count = _load_tableau(cone, slot_count, function_count, lp)
    tableau = lp.tableau
    for _ in range(_MAX_PIVOTS):
        leaving = OBJECTIVE_ROW
        min_value = -_FEASIBILITY_TOLERANCE
        for row in range(1, row_count):
            if tableau[row, 0] < min_value:
                leaving = row
                min_value = tableau[row, 0]
        if leaving == OBJECTIVE_ROW or tableau[OBJECTIVE_ROW, 0] < -_FEASIBILITY_TOLERANCE:
            break
        entering = 0
        min_ratio = np.inf
        for column in range(1, slot_count):
            if tableau[leaving, column] > _MIN_PIVOT:
                # The perturbation breaks ties toward the largest pivot.
                cost = _COST_PERTURBATION - tableau[OBJECTIVE_ROW, column]
                ratio = cost / tableau[leaving, column]
                if ratio < min_ratio:
                    entering = column
                    min_ratio = ratio
        if entering == 0:
            break
        _pivot_tableau(tableau, row_count, leaving, entering)
        lp.nonbasic_rows[entering] = leaving

    for row in range(function_count):
        lp.multipliers[row] = 0.0
    for slot in range(1, slot_count):
        row = lp.nonbasic_rows[slot]
        if row < function_count and tableau[OBJECTIVE_ROW, slot] < 0:
            lp.multipliers[row] = -tableau[OBJECTIVE_ROW, slot]
        low, _ = get_limits(cone.kinds[slot])
        lp.vertex[slot] = low + tableau[function_count + 2 * slot - 2, 0]
    return tableau[OBJECTIVE_ROW, 0]


@noalloc_helper
def _load_tableau(cone: Record, slot_count: int, function_count: int, lp: MarginLp) -> int:
    """Start at the vertex of the cone that maximizes the objective. Return the row count."""
    tableau = lp.tableau
    row_count = function_count + 2 * (slot_count - 1)
    for row in range(row_count):
        for column in range(0, MAX_FEATURES, LANES):
            store_vector(tableau, (row, column), broadcast_scalar(0.0))
    for row in range(function_count):
        tableau[row, 0] = lp.functions[row, 0]
    for slot in range(1, slot_count):
        low, high = get_limits(cone.kinds[slot])
        is_at_high = lp.functions[OBJECTIVE_ROW, slot] > _COST_PERTURBATION
        value = high if is_at_high else low
        direction = -1.0 if is_at_high else 1.0
        for row in range(function_count):
            tableau[row, 0] += value * lp.functions[row, slot]
            tableau[row, slot] = direction * lp.functions[row, slot]
        low_row = function_count + 2 * slot - 2
        tableau[low_row, 0] = value - low
        tableau[low_row, slot] = direction
        tableau[low_row + 1, 0] = high - value
        tableau[low_row + 1, slot] = -direction
        lp.nonbasic_rows[slot] = low_row + is_at_high
    return row_count


@noalloc_helper
def _pivot_tableau(tableau: Floats, row_count: int, leaving: int, entering: int) -> None:
    inverse = 1 / tableau[leaving, entering]
    first = load_vector(tableau, (leaving, 0))
    second = load_vector(tableau, (leaving, LANES))
    for row in range(row_count):
        factor = tableau[row, entering] * inverse
        step = broadcast_scalar(-factor)
        store_vector(tableau, (row, 0), multiply_add(first, step, load_vector(tableau, (row, 0))))
        store_vector(
            tableau, (row, LANES), multiply_add(second, step, load_vector(tableau, (row, LANES)))
        )
        tableau[row, entering] = factor
