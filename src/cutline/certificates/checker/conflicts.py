"""Conflicts: infeasible subsystems, with their Farkas multipliers.

No rule in the box is correct on all points with a positive multiplier and misclassifies all with
a negative one. Any one of three tests proves that: cancellation, a negative combined margin
throughout the box, or a simplex around the origin.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.arithmetic import (
    OVERFLOW_BOUND,
    SAFETY_FACTOR,
    TOLERANCE,
    UNDERFLOW_BOUND,
    compute_rounding_bound,
    is_exactly_canceling,
)
from cutline.certificates.checker.coordinates import Box, Coordinates
from cutline.certificates.checker.steps import Step, StepFailure
from cutline.core.arrays import Bools, Floats, Ints

CHUNK_CELLS = 2**17  # bounds the size of temporary arrays
MAX_RULE_NORM = 0.75  # below 1, with a reserve for the rounding of its own test


class ConflictClaim(NamedTuple):
    """A step's claim that these are conflicts for the rules in `box`."""

    step: Step
    box: Box
    gains: Ints  # what each conflict adds to the bound, and charges to its points
    sizes: Ints
    points: Ints  # of all conflicts, concatenated
    multipliers: Floats


def read_conflicts(step: Step, box: Box, is_fixed_misclassified: Bools) -> ConflictClaim:
    point_count = len(is_fixed_misclassified)
    conflict_count, remainder = divmod(len(step.integers) - len(step.reals), 2)
    step.check_condition(conflict_count >= 0 and remainder == 0)
    gains = step.integers[:conflict_count]
    sizes = step.integers[conflict_count : 2 * conflict_count]
    points = step.integers[2 * conflict_count :]
    size_list = sizes.tolist()  # Python integers cannot overflow
    step.check_condition(sum(size_list) == len(points))
    if conflict_count:
        step.check_condition(min(size_list) > 0 and max(size_list) <= point_count)
        step.check_condition(points.max() < point_count and step.reals.min() > 0)
    multipliers = np.where(is_fixed_misclassified[points], -step.reals, step.reals)
    return ConflictClaim(step, box, gains, sizes, points, multipliers)


def find_conflict_failures(
    claims: list[ConflictClaim], signed_rows: Floats, coordinates: Coordinates | None
) -> Iterator[StepFailure]:
    """Yield the first claim that fails, if any does."""
    sizes = np.concatenate([claim.sizes for claim in claims])
    points = np.concatenate([claim.points for claim in claims])
    multipliers = np.concatenate([claim.multipliers for claim in claims])
    boxes = np.array([claim.box for claim in claims])
    claim_index = np.repeat(np.arange(len(claims)), [len(claim.sizes) for claim in claims])
    starts = sizes.cumsum() - sizes
    is_unproven = np.zeros(len(sizes), np.bool_)
    for conflicts in _group_by_size(sizes, signed_rows.shape[1]):
        entries = starts[conflicts, None] + np.arange(sizes[conflicts[0]])
        is_open = ~_find_canceling(signed_rows[points[entries]], multipliers[entries])
        conflicts, entries = conflicts[is_open], entries[is_open]
        is_unproven[conflicts] = True
        if coordinates is not None and len(conflicts):
            is_unproven[conflicts] = ~_find_valid_in_box(
                coordinates, points[entries], multipliers[entries], boxes[claim_index[conflicts]]
            )
    for conflict in np.flatnonzero(is_unproven):
        entries = starts[conflict] + np.arange(sizes[conflict])
        if not is_exactly_canceling(signed_rows[points[entries]], multipliers[entries]):
            number = conflict - np.searchsorted(claim_index, claim_index[conflict]) + 1
            reason = f"its conflict {number} is not shown to be infeasible"
            yield StepFailure(claims[claim_index[conflict]].step, reason)
            return


def _group_by_size(sizes: Ints, column_count: int) -> Iterator[Ints]:
    """Yield the indices of conflicts of equal size, in chunks."""
    for size in np.unique(sizes).tolist():
        conflicts = np.flatnonzero(sizes == size)
        chunk_size = 1 + CHUNK_CELLS // (size * column_count)
        yield from np.split(conflicts, range(chunk_size, len(conflicts), chunk_size))


def _find_canceling(signed_rows: Floats, multipliers: Floats) -> Bools:
    """Mark the conflicts for which floating point proves `is_exactly_canceling`.

    `signed_rows` is conflict by point by column.
    """
    absolute_rows = np.abs(signed_rows)
    residual = (multipliers[:, None] @ signed_rows)[:, 0]
    max_residual = TOLERANCE * (multipliers[:, None] @ absolute_rows)[:, 0]
    magnitude = (np.abs(multipliers)[:, None] @ absolute_rows)[:, 0]
    relative_error = compute_rounding_bound(signed_rows.shape[1]) / SAFETY_FACTOR
    error_bound = relative_error * magnitude + UNDERFLOW_BOUND
    is_canceled = (np.abs(residual) + error_bound < max_residual) & (magnitude < OVERFLOW_BOUND)
    return np.asarray((is_canceled | ~signed_rows.any(axis=1)).all(axis=1))


def _find_valid_in_box(
    coordinates: Coordinates, points: Ints, multipliers: Floats, boxes: Floats
) -> Bools:
    """Apply the other two tests. `boxes` is conflict by (low, high) by axis.

    Each box's rules are parametrized by v, with a maximum norm of 1, so that the margins times the
    multipliers are `terms @ v`. On a face, v is 1 on the face's axis, which carries the center.
    """
    rows = coordinates.points[points]
    point_count, axis_count = rows.shape[1:]
    low, high = boxes[:, 0, None], boxes[:, 1, None]
    is_face_axis = (low == high) & ((low == high).cumsum(axis=2) == 1)
    center_margin = rows @ ((low + high) / 2).mT
    half_width = (high - low) / 2
    terms = multipliers[:, :, None] * np.where(is_face_axis, center_margin, rows * half_width)
    magnitude = (np.abs(multipliers)[:, None] @ np.abs(rows) @ np.maximum(-low, high).mT)[:, 0, 0]
    error_bound = (
        (np.abs(multipliers) * coordinates.error_bound[points]).sum(axis=1)
        + compute_rounding_bound(point_count + axis_count) * magnitude
        + UNDERFLOW_BOUND
    )
    combined = terms.sum(axis=1)
    max_margin = np.where(is_face_axis[:, 0], combined, np.abs(combined)).sum(axis=1)
    is_valid = max_margin + error_bound < 0
    has_valid_signs = coordinates.is_complete | (multipliers > 0).all(axis=1)
    is_testable = (magnitude < OVERFLOW_BOUND) & has_valid_signs
    if point_count == axis_count + 1:
        is_open = is_testable & ~is_valid
        max_term = error_bound + np.abs(combined).sum(axis=1)
        is_valid[is_open] = _find_enclosing(terms[is_open, :axis_count], max_term[is_open])
    return np.asarray(is_valid & is_testable)


def _find_enclosing(basis: Floats, max_term: Floats) -> Bools:
    """Mark each basis for which |basis @ v| <= max_term implies a maximum norm of v below 1."""
    identity = np.eye(basis.shape[1])
    is_regular = np.linalg.slogdet(basis.mT).sign != 0
    # Any matrix is sound, as its defect is tested. Transposing gives an accurate left inverse.
    inverse = np.linalg.inv(np.where(is_regular[:, None, None], basis.mT, identity)).mT
    defect = np.abs(inverse @ basis - identity).sum(axis=2)
    norm_bound = defect + np.abs(inverse).sum(axis=2) * max_term[:, None]
    return np.asarray((norm_bound < MAX_RULE_NORM).all(axis=1))
