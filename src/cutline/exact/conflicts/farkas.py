"""Verify conflicts under rounding. An unverified conflict never prunes.

A conflict is an infeasible subsystem with its Farkas certificate: rows and positive multipliers
whose combination vanishes. Each of the three predicates below is a sufficient proof. They read the
first `member_count` members of the conflict.
"""

from cutline.core.arrays import Floats
from cutline.core.evaluation import TOLERANCE, UNIT_ROUNDOFF
from cutline.exact.conflicts.workspace import (
    BOUND_CONSTRAINT,
    FIXED_MISCLASSIFIED,
    Conflict,
    Constraints,
)
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.linalg import add_multiple, orthogonalize_row, scale_vector, zero_vector
from cutline.kernels.records import Records
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    compare_le,
    lane_sum,
    load_vector,
    multiply_add,
    store_vector,
    vector_abs,
)

_MAX_CONTRACTION = 0.5  # any value below 1 is a proof; the remainder covers rounding


@noalloc_helper
def is_infeasible_in_original_space(
    signed_rows: Floats, rows: Records, conflict: Conflict, member_count: int
) -> bool:
    """Return whether the members cancel in every original column, to within the tolerance.

    A correct row exceeds 0 by the tolerance of its terms, and a misclassified row may exceed it by
    as much. Also sets `conflict.residual` and `conflict.magnitudes`.
    """
    width = signed_rows.shape[1]
    rounding = broadcast_scalar((member_count + 3) * UNIT_ROUNDOFF)
    is_cancelled = True
    for k in range(0, width, LANES):
        residual = magnitude = tolerance = broadcast_scalar(0.0)
        for m in range(member_count):
            member = conflict.members[m]
            row = rows[member.row]
            if row.point == BOUND_CONSTRAINT:
                continue
            sign = -1.0 if row.status == FIXED_MISCLASSIFIED else 1.0
            factor = broadcast_scalar(sign * member.multiplier * row.scale)
            term = load_vector(signed_rows, (row.point, k)) * factor
            residual = residual + term
            magnitude = magnitude + vector_abs(term)
            signed_tolerance = broadcast_scalar(sign * TOLERANCE)
            tolerance = multiply_add(vector_abs(term), signed_tolerance, tolerance)
        store_vector(conflict.residual, k, residual)
        store_vector(conflict.magnitudes, k, magnitude)
        error = multiply_add(magnitude, rounding, vector_abs(residual))
        lane_mask = (1 << (width - k if width - k < LANES else LANES)) - 1
        is_cancelled &= (compare_le(error, tolerance) & lane_mask) == lane_mask
    return is_cancelled and conflict.magnitudes[width - 1] > 0


@noalloc_helper
def is_infeasible_in_box(
    error_bounds: Floats, constraints: Constraints, conflict: Conflict, member_count: int
) -> bool:
    """Return whether the combination is negative for every rule (v, 1) with all |v_k| <= 1."""
    dimension = len(constraints.matrix)
    rounding = 4 * dimension * dimension * UNIT_ROUNDOFF
    combination = conflict.scratch_vector
    zero_vector(combination)
    maximum = 0.0
    for m in range(member_count):
        member = conflict.members[m]
        row = constraints.rows[member.row]
        if row.point != BOUND_CONSTRAINT:
            maximum += member.multiplier * (error_bounds[row.point] * row.scale + rounding)
            for k in range(dimension):
                combination[k] += member.multiplier * constraints.matrix[k, member.row]
    for k in range(dimension - 1):
        maximum += abs(combination[k])
    return maximum + combination[dimension - 1] < 0


@noalloc_helper
def is_origin_enclosed(
    error_bounds: Floats, constraints: Constraints, inverse: Floats, conflict: Conflict
) -> bool:
    """Return whether a full basis and the entering row enclose the origin despite their errors.

    Suppose that a rule with largest entry 1 scores no member below minus its error bound. The
    members nearly cancel, so no score is large either. But `inverse`, the inverse of the basis,
    maps small scores to a small rule, which is a contradiction.
    """
    dimension = len(constraints.matrix)
    rounding = 4 * dimension * dimension * UNIT_ROUNDOFF
    members = conflict.members
    member_rows = conflict.scratch_matrix
    total_error = 0.0
    for m in range(dimension + 1):
        row = constraints.rows[members[m].row]
        if row.point == BOUND_CONSTRAINT:
            return False
        total_error += members[m].multiplier * (error_bounds[row.point] * row.scale + rounding)
        zero_vector(member_rows[m])
        for k in range(dimension):
            member_rows[m, k] = constraints.matrix[k, members[m].row]
    for k in range(dimension):
        residual = 0.0
        for m in range(dimension + 1):
            residual += members[m].multiplier * member_rows[m, k]
        total_error += abs(residual)

    negated_unit = conflict.scratch_vector
    zero_vector(negated_unit)
    for k in range(dimension):
        max_entry = 0.0  # a bound on entry k of the rule
        negated_unit[k] = -1.0
        for j in range(0, dimension, LANES):
            defect = load_vector(negated_unit, j)
            for m in range(dimension):
                factor = broadcast_scalar(inverse[k, m])
                defect = multiply_add(load_vector(member_rows, (m, j)), factor, defect)
            max_entry += lane_sum(vector_abs(defect))
        negated_unit[k] = 0.0
        for m in range(dimension):
            max_entry += abs(inverse[k, m]) * total_error / members[m].multiplier
        if not max_entry < _MAX_CONTRACTION:
            return False
    return True


@noalloc_helper
def refine_multipliers(
    signed_rows: Floats, rows: Records, conflict: Conflict, member_count: int
) -> bool:
    """Reduce the residual by least squares, and return whether the multipliers stay positive.

    `is_infeasible_in_original_space` must have set the residual. Columns are weighted as the
    tolerance weights them, and the last multiplier is held fixed.
    """
    members, residual, magnitudes, projections, basis = conflict
    inverse_factor = basis[member_count:]
    corrections = residual  # overwritten once the residual has been read
    last = member_count - 1
    for m in range(member_count):
        row = rows[members[m].row]
        if row.point == BOUND_CONSTRAINT:
            return False
        factor = members[m].multiplier * row.scale
        if row.status == FIXED_MISCLASSIFIED:
            factor = -factor
        zero_vector(basis[m])
        for k in range(signed_rows.shape[1]):
            value = factor * signed_rows[row.point, k] if m < last else residual[k]
            basis[m, k] = value / magnitudes[k] if magnitudes[k] else 0.0
        norm = orthogonalize_row(basis, m, projections)
        coefficients = inverse_factor[m] if m < last else corrections
        zero_vector(coefficients)
        coefficients[m] = 1.0
        for j in range(m):
            add_multiple(coefficients, -projections[j], inverse_factor[j])
        if m < last:
            scale_vector(basis[m], 1 / norm)
            scale_vector(coefficients, 1 / norm)
    for m in range(last):
        members[m].multiplier *= 1 + corrections[m]
        if not members[m].multiplier > 0:
            return False
    return True
