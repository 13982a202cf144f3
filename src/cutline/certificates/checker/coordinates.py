"""The coordinates of a proof, in which a rule is w = (u, t): a direction and an intercept."""

from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.arithmetic import (
    OVERFLOW_BOUND,
    TOLERANCE,
    UNDERFLOW_BOUND,
    UNIT_ROUNDOFF,
    compute_rounding_bound,
)
from cutline.certificates.checker.steps import Step
from cutline.certificates.checker.sweep import ScoreRanges, make_score_ranges
from cutline.certificates.checker.table import Points
from cutline.core.arrays import Bools, Floats, Ints

MAX_DEPENDENT_COLUMNS = 256
CHUNK_CELLS = 2**20  # bounds the size of temporary arrays
# One tolerance for the margin, one for the move onto the dependencies, and a reserve.
ERROR_BOUND_TOLERANCES = 2.0625
RELATION_SCALE = 2.0**120  # exact, and keeps products clear of underflow
MAX_INVERSE_DEFECT = 0.25
MAX_PERTURBATION = 0.999 * TOLERANCE  # the remainder covers the rounding of its own test


class Box(NamedTuple):
    """The rules w with low <= w <= high. The last axis is the intercept."""

    low: tuple[float, ...]
    high: tuple[float, ...]

    def replace_range(self, axis: int, low: float, high: float) -> Box:
        return Box(
            (*self.low[:axis], low, *self.low[axis + 1 :]),
            (*self.high[:axis], high, *self.high[axis + 1 :]),
        )

    def split_axis(self, axis: int, value: float) -> tuple[Box, Box]:
        """Return the lower and the upper part. Both include `value`."""
        low, high = self
        lower = Box(low, (*high[:axis], value, *high[axis + 1 :]))
        upper = Box((*low[:axis], value, *low[axis + 1 :]), high)
        return lower, upper

    def is_within(self, other: Box) -> bool:
        ranges = zip(other.low, self.low, self.high, other.high, strict=True)
        return all(lower <= low and high <= upper for lower, low, high, upper in ranges)


class Coordinates(NamedTuple):
    """If no |u_k| exceeds 1 and point i is correct, then a_i . w > -error_bound_i.

    If `is_complete` and the point is misclassified, then a_i . w <= error_bound_i. The error bound
    also covers the rounding in any one sum over the entries of u.
    """

    points: Floats  # a; the last column is y
    error_bound: Floats
    signed_rows: Floats  # z in the kept columns, then the dropped ones
    is_in_dependency: Bools  # for each of those columns
    axes: Floats  # the kept columns' coefficients are axes @ u
    is_complete: bool  # no column is dropped
    score_ranges: ScoreRanges


def read_coordinates(step: Step, points: Points, is_varying: Bools) -> Coordinates | None:
    """Check and return the coordinates of a PROOF step, if it has any."""
    axis_count = int(step.integers[1])
    columns = step.integers[2:]
    if axis_count == 0:
        step.check_lengths(2, 0)
        return None
    step.check_condition(axis_count <= len(columns) <= axis_count + MAX_DEPENDENT_COLUMNS)
    step.check_condition(len(step.reals) == len(columns) * (axis_count + 1))
    step.check_condition(
        np.array_equal(np.sort(columns), np.flatnonzero(is_varying)),
        "it does not name each column that varies, once",
    )
    signed_rows = points.signed_rows
    kept = signed_rows[:, np.append(columns[:axis_count], -1)]
    combinations = step.reals.reshape(-1, axis_count + 1)
    axes = combinations[:axis_count].T
    relations = combinations[axis_count:]
    magnitude = np.abs(kept) @ np.abs(axes).sum(axis=1)
    step.check_condition(magnitude.max() < OVERFLOW_BOUND, "its axes are too large")
    if len(relations):
        _check_dependencies(step, kept, signed_rows, columns[axis_count:], relations)
    relative_error = ERROR_BOUND_TOLERANCES * TOLERANCE + compute_rounding_bound(axis_count)
    error_bound = relative_error * magnitude + UNDERFLOW_BOUND
    transformed = np.column_stack((kept @ axes, signed_rows[:, -1]))
    is_used = relations[:, :axis_count].any(axis=0)
    return Coordinates(
        points=transformed,
        error_bound=error_bound,
        signed_rows=signed_rows[:, columns],
        is_in_dependency=np.append(is_used, np.ones(len(relations), bool)),
        axes=axes[:axis_count],
        is_complete=len(relations) == 0,
        score_ranges=make_score_ranges(transformed, error_bound, points.weight),
    )


def _check_dependencies(
    step: Step, kept: Floats, signed_rows: Floats, dropped_columns: Ints, relations: Floats
) -> None:
    chunk_size = 1 + CHUNK_CELLS // (len(relations) * (kept.shape[1] + len(dropped_columns)))
    for start in range(0, len(kept), chunk_size):
        chunk = slice(start, start + chunk_size)
        values = np.hstack((kept[chunk], signed_rows[chunk, dropped_columns]))
        step.check_condition(
            _has_exact_perturbation(values, relations),
            "a column that it drops does not depend on the others",
        )


def _has_exact_perturbation(values: Floats, relations: Floats) -> bool:
    """Return whether relative changes below `TOLERANCE` make all `relations` hold exactly.

    The changes e must solve T e = -T 1, where T holds a point's terms in each relation.
    """
    identity = np.eye(len(relations))
    relations = np.hstack((relations, -identity)) * RELATION_SCALE
    is_trivial = ~((values != 0) @ (relations != 0).T)[:, :, None]  # every term is zero
    terms = values[:, None, :] * relations
    magnitude = np.abs(terms).sum(axis=2, keepdims=True) + is_trivial
    if not UNDERFLOW_BOUND < magnitude.min() <= magnitude.max() < OVERFLOW_BOUND:
        return False
    terms /= magnitude
    # A term is rounded twice, and then once in each addition.
    error = (np.count_nonzero(relations, axis=1)[:, None] + 2) * UNIT_ROUNDOFF
    residual = np.abs(terms.sum(axis=2, keepdims=True)) + error
    inverse = terms.mT @ np.linalg.pinv(terms @ terms.mT + is_trivial * identity, hermitian=True)
    defect = np.abs(terms @ inverse + is_trivial * identity - identity).sum(axis=2).max(axis=1)
    defect += 2 * error.max() * np.abs(inverse).sum(axis=2).max(axis=1)
    propagated_error = 2 * defect * residual.max(axis=(1, 2))
    perturbation = np.abs(inverse) @ (residual + propagated_error[:, None, None])
    return bool(defect.max() < MAX_INVERSE_DEFECT and perturbation.max() < MAX_PERTURBATION)
