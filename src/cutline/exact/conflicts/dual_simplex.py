"""Steps of a dual simplex method that seeks a rule with a score of at least 1 on every row."""

from cutline.core.arrays import Floats
from cutline.exact.conflicts.workspace import NO_ROW, PRICING_BATCH, Basis, Constraints
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.linalg import add_multiple, combine_rows, dot_vectors, zero_vector
from cutline.kernels.records import Records
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    compare_le,
    lane_max,
    load_vector,
    lowest_bit,
    multiply_add,
    store_vector,
    vector_abs,
    vector_max,
)

_MIN_FEASIBLE_SCORE = 0.5  # only the sign matters, so a row need not reach 1
_MIN_DUAL = 1e-12  # the ratio test divides by the duals
_FIBONACCI_MULTIPLIER = 40503  # 2^16 divided by the golden ratio


@noalloc_helper
def reset_basis(basis: Basis) -> None:
    """Free every slot, and set the rule to 0."""
    zero_vector(basis.rule)
    for slot in range(len(basis.inverse)):
        zero_vector(basis.inverse[slot])
        basis.inverse[slot, slot] = 1.0
        basis.row_indices[slot] = NO_ROW
        basis.is_free_slot[slot] = 1.0
    for slot in range(len(basis.duals)):  # perturbed, so that degenerate pivots cannot cycle
        perturbation = (slot * _FIBONACCI_MULTIPLIER & 0xFFFF) / 0x10000
        basis.initial_duals[slot] = basis.duals[slot] = 1.0 + perturbation


@noalloc_helper
def _find_first_at_least(values: Floats, start: int, threshold: float) -> int:
    for index in range(start, len(values), LANES):
        mask = compare_le(broadcast_scalar(threshold), load_vector(values, index))
        if mask:
            return index + lowest_bit(mask)
    return start


@noalloc_helper
def find_most_violated_row(constraints: Constraints, rule: Floats, start: int, stop: int) -> int:
    """Return the row from `start` to `stop` with the largest weighted violation, or NO_ROW."""
    matrix = constraints.matrix
    maxima = broadcast_scalar(0.0)
    for row in range(start, stop, PRICING_BATCH):
        # Four independent accumulators hide the latency of the multiply-add.
        first = second = third = fourth = broadcast_scalar(_MIN_FEASIBLE_SCORE)
        for k in range(len(matrix)):
            factor = broadcast_scalar(-rule[k])
            first = multiply_add(load_vector(matrix, (k, row)), factor, first)
            second = multiply_add(load_vector(matrix, (k, row + LANES)), factor, second)
            third = multiply_add(load_vector(matrix, (k, row + 2 * LANES)), factor, third)
            fourth = multiply_add(load_vector(matrix, (k, row + 3 * LANES)), factor, fourth)
        index = row
        for violation in (first, second, third, fourth):
            weighted = violation * load_vector(constraints.pricing_weights, index)
            store_vector(constraints.violations, index, weighted)
            maxima = vector_max(maxima, weighted)
            index += LANES
    maximum = lane_max(maxima)
    return _find_first_at_least(constraints.violations, start, maximum) if maximum > 0 else NO_ROW


@noalloc_helper
def load_entering_row(matrix: Floats, row: int, basis: Basis) -> float:
    """Express `row` in the basis as `basis.alpha`, and return the largest |alpha|."""
    dimension = len(matrix)
    for k in range(dimension):
        basis.entering_row[k] = matrix[k, row]
    combine_rows(basis.inverse, dimension, basis.entering_row, basis.alpha)
    maxima = broadcast_scalar(0.0)
    for slot in range(0, dimension, LANES):
        maxima = vector_max(maxima, vector_abs(load_vector(basis.alpha, slot)))
    return lane_max(maxima)


@inline_helper
def try_pivot(basis: Basis, row: int, pivot_tolerance: float) -> bool:
    """Pivot the loaded `row` into the basis. Return False if no slot can leave: a conflict."""
    dimension = len(basis.inverse)
    alpha = basis.alpha
    duals = basis.duals
    scores = basis.scratch

    # Prefer the free slot with the largest pivot element.
    maxima = broadcast_scalar(0.0)
    for slot in range(0, dimension, LANES):
        score = vector_abs(load_vector(alpha, slot)) * load_vector(basis.is_free_slot, slot)
        store_vector(scores, slot, score)
        maxima = vector_max(maxima, score)
    if lane_max(maxima) > pivot_tolerance:
        leaving = _find_first_at_least(scores, 0, lane_max(maxima))
        for slot in range(0, dimension, LANES):
            store_vector(duals, slot, load_vector(basis.initial_duals, slot))
    else:  # the ratio test
        maxima = broadcast_scalar(0.0)
        for slot in range(0, dimension, LANES):
            excess = load_vector(alpha, slot) - broadcast_scalar(pivot_tolerance)
            score = excess / load_vector(duals, slot)
            store_vector(scores, slot, score)
            maxima = vector_max(maxima, score)
        if not lane_max(maxima) > 0:
            return False
        leaving = _find_first_at_least(scores, 0, lane_max(maxima))
        step = duals[leaving] / alpha[leaving]
        for slot in range(0, dimension, LANES):
            dual = load_vector(duals, slot)
            dual = multiply_add(load_vector(alpha, slot), broadcast_scalar(-step), dual)
            store_vector(duals, slot, vector_max(dual, broadcast_scalar(_MIN_DUAL)))
        duals[leaving] = step

    violation = 1 - dot_vectors(basis.entering_row, basis.rule)
    reciprocal_pivot = 1 / alpha[leaving]
    for k in range(dimension):
        entry = basis.inverse[k, leaving] * reciprocal_pivot
        add_multiple(basis.inverse[k], -entry, alpha)
        basis.inverse[k, leaving] = entry
        basis.rule[k] += violation * entry
    basis.row_indices[leaving] = row
    basis.is_free_slot[leaving] = 0.0
    return True


@noalloc_helper
def extract_conflict(basis: Basis, row: int, pivot_tolerance: float, members: Records) -> int:
    """Write the conflict of the loaded `row` with the basis to `members`, and return its size."""
    count = 0
    for slot in range(len(basis.inverse)):
        members[count].row = basis.row_indices[slot]
        members[count].multiplier = -basis.alpha[slot]
        count += basis.alpha[slot] < -pivot_tolerance  # branch-free compaction
    members[count].row = row
    members[count].multiplier = 1.0
    return count + 1


@noalloc_helper
def release_excluded_rows(pricing_weights: Floats, basis: Basis) -> None:
    """Free the slots of the basic rows whose pricing weight is 0."""
    for slot in range(len(basis.row_indices)):
        row = basis.row_indices[slot]
        if row != NO_ROW and pricing_weights[row] == 0:
            basis.row_indices[slot] = NO_ROW
            basis.is_free_slot[slot] = 1.0
