"""The linear SVM on many rows, solved on a working set of the rows near the margin."""

import math

import numpy as np

from cutline.classical.solvers.augmented_lagrangian import (
    VIOLATION_FACTOR,
    minimize_hinge_loss,
    minimize_with_shrinking,
)
from cutline.core.arrays import Bools, Floats

# Bounds on the error of the margins, in the result and in a starting point.
TOLERANCE = 1e-11
START_TOLERANCE = 5e-3
SUBSAMPLE_STRIDE = 7  # a prime, in case the classes alternate
MIN_ROWS_PER_COLUMN = 150  # with fewer, a working set saves nothing
# Working set sizes, as multiples of sqrt(Z.size): the sampling error of a subsample's margins
# leaves that order of rows in doubt.
COARSE_SIZE_FACTOR = 6
FINE_SIZE_FACTOR = 1
MAX_BAND_WIDTH = 2.5  # every row is active at the start, where all margins are 0
MIN_BAND_WIDTH = 1e-3

MIN_SHRINKING_COLUMNS = 100  # with fewer, a pass over all rows costs less than the bookkeeping
# Before shrinking, a Newton step on a subsample replaces the costly first step on all rows.
START_ROWS_PER_COLUMN = 4


def solve_svm(Z: Floats, cost: Floats, C: float) -> tuple[Floats, bool]:
    """Return the optimal parameters for the signed rows `Z`, and whether the solver converged."""
    row_count, column_count = Z.shape
    stride = row_count // (START_ROWS_PER_COLUMN * column_count)
    is_tall = row_count >= MIN_ROWS_PER_COLUMN * column_count
    if column_count < MIN_SHRINKING_COLUMNS or stride < 2 or is_tall:
        return _solve_by_subsampling(Z, cost, C, TOLERANCE)
    stride |= 1  # odd, in case the classes alternate
    parameters = np.zeros(column_count)
    subsample = Z[::stride].copy()
    subsample_cost = stride * cost[::stride]
    minimize_hinge_loss(
        subsample, subsample_cost, C, parameters, MAX_BAND_WIDTH, TOLERANCE, max_steps=1
    )
    return parameters, minimize_with_shrinking(Z, cost, C, parameters, MAX_BAND_WIDTH, TOLERANCE)


def _solve_by_subsampling(
    Z: Floats, cost: Floats, C: float, tolerance: float
) -> tuple[Floats, bool]:
    """Solve on a subsample recursively, and then on working sets of all rows."""
    row_count, column_count = Z.shape
    if row_count < MIN_ROWS_PER_COLUMN * column_count:
        parameters = np.zeros(column_count)
        return parameters, minimize_hinge_loss(Z, cost, C, parameters, MAX_BAND_WIDTH, tolerance)
    subsample_cost = SUBSAMPLE_STRIDE * cost[::SUBSAMPLE_STRIDE]
    parameters, _ = _solve_by_subsampling(
        Z[::SUBSAMPLE_STRIDE].copy(), subsample_cost, C, START_TOLERANCE
    )
    coarse_size = int(COARSE_SIZE_FACTOR * math.sqrt(Z.size))
    has_converged = _refine_parameters(Z, cost, C, parameters, coarse_size, START_TOLERANCE)
    if tolerance < START_TOLERANCE:
        fine_size = int(FINE_SIZE_FACTOR * math.sqrt(Z.size))
        has_converged = _refine_parameters(Z, cost, C, parameters, fine_size, tolerance)
    return parameters, has_converged


def _refine_parameters(
    Z: Floats, cost: Floats, C: float, parameters: Floats, size: int, tolerance: float
) -> bool:
    """Update `parameters` in place, from a working set of the `size` rows nearest the margin.

    The reduced problem is a relaxation. Its optimum is that of all rows if no row outside the
    working set crosses the margin; those that do are added.
    """
    start = parameters.copy()
    slacks = 1 - Z @ parameters
    distances = np.abs(slacks)
    has_loss = slacks > 0
    is_working = has_loss.copy() if math.isinf(C) else np.zeros(len(Z), bool)
    while True:
        max_distance = np.partition(distances, size)[size]
        is_working |= distances <= max_distance
        reduced_rows, reduced_cost = _reduce_problem(Z, cost, is_working, has_loss)
        band_width = min(max(max_distance, MIN_BAND_WIDTH), MAX_BAND_WIDTH)
        has_converged = minimize_hinge_loss(
            reduced_rows, reduced_cost, C, parameters, band_width, tolerance
        )
        slacks = 1 - Z @ parameters
        crossings = np.where(has_loss, -slacks, slacks)
        is_violated = ~is_working & (crossings > VIOLATION_FACTOR * tolerance)
        if not is_violated.any():
            return has_converged
        if np.count_nonzero(is_violated) > size:  # the start was too far from the optimum
            size = min(2 * size, len(Z) - 1)
            parameters[:] = start
        else:
            is_working |= is_violated


def _reduce_problem(
    Z: Floats, cost: Floats, is_working: Bools, has_loss: Bools
) -> tuple[Floats, Floats]:
    """Return the working rows and costs, with the other rows that have loss merged into one."""
    working_rows = is_working.nonzero()[0]
    rows = Z.take(working_rows, axis=0)
    merged_costs = cost * (has_loss & ~is_working)
    merged_cost = merged_costs.sum()
    if merged_cost == 0:
        return rows, cost[working_rows]
    mean_row = merged_costs @ Z / merged_cost
    return np.vstack([rows, mean_row]), np.append(cost[working_rows], merged_cost)
