"""The design matrix of the logistic and SVM solvers: label-signed rows in independent columns."""

from typing import NamedTuple

import numpy as np

from cutline.classical.solvers.linalg import factorize_gram, invert_factor
from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.notes import Note
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import SUBSAMPLE_ROWS_PER_COLUMN, find_independent_columns
from cutline.core.statistics.covariance import SINGULARITY_TOLERANCE, compute_whitener
from cutline.core.statistics.moments import to_frequency_weights
from cutline.core.statistics.row_space import project_to_row_space
from cutline.core.statistics.tolerances import INPUT_RTOL, MIN_RANGE
from cutline.kernels.jit import kernel

CENTER_SUBSAMPLE_ROWS = 9  # the median of these is typical, even beside several outliers
RANK_SUBSAMPLE_ROWS = 1024  # enough to include most rare categories


class DesignMatrix(NamedTuple):
    """Parameters, with the intercept first, give the margins y f(x) = Z @ parameters."""

    sample: Sample  # without rows of weight 0
    Z: Floats  # y (1, x - center), in the kept columns or on the axes; y is -1 or 1
    center: Floats
    kept: Ints | None = None  # None if all columns are kept
    axes: Floats | None = None  # basis of the row space of a wide sample, (n_kept, n_axes)
    notes: tuple[Note, ...] = ()
    preconditioner: Floats | None = None  # a whitener of Z'Z; None unless it has full rank

    @property
    def signs(self) -> Floats:
        return self.Z[:, 0]

    def build_rule(self, parameters: Floats, intercept_shift: float = 0.0) -> LinearRule:
        """Map `parameters` to a rule on the original columns."""
        kept_coef = parameters[1:] if self.axes is None else self.axes @ parameters[1:]
        intercept = float(parameters[0] - kept_coef @ self.center + intercept_shift)
        if self.kept is None:
            return LinearRule(kept_coef, intercept)
        coef = np.zeros(len(self.sample.features))
        coef[self.kept] = kept_coef
        return LinearRule(coef, intercept)


def build_design_matrix(
    sample: Sample, *, standardize: bool = True, use_all_rows: bool = False
) -> DesignMatrix:
    """Build the design matrix.

    `standardize` sets the metric of a wide sample's row space. With `use_all_rows`, the
    preconditioner is that of all rows with their weights, and otherwise that of a subsample.
    """
    if np.count_nonzero(sample.weight) < len(sample.weight):
        sample = sample.take_rows(sample.weight > 0)
    if len(sample.X) > sample.X.shape[1]:
        design = _build_centered_design(sample, sample.X, use_all_rows)
        if design.preconditioner is not None:
            return design
    weight = to_frequency_weights(sample.weight)
    columns = find_independent_columns(sample.X, weight)
    notes = columns.build_notes(sample.features)
    X = sample.X.take(columns.kept, axis=1)
    if len(X) > X.shape[1]:
        design = _build_centered_design(sample, X, use_all_rows)
        return design._replace(kept=columns.kept, notes=notes)
    row_space = project_to_row_space(X, weight, standardize=standardize)
    Z = np.column_stack([np.ones(len(X)), row_space.coordinates])
    Z[~sample.positive] *= -1
    return DesignMatrix(sample, Z, row_space.center, columns.kept, row_space.axes, notes)


def _build_centered_design(sample: Sample, X: Floats, use_all_rows: bool) -> DesignMatrix:
    Z = np.empty((len(X), X.shape[1] + 1))
    center = _compute_center(X)
    _fill_signed_rows(Z, X, sample.positive, center)
    if use_all_rows:
        preconditioner = compute_full_whitener(Z, sample.weight, center)
        return DesignMatrix(sample, Z, center, preconditioner=preconditioner)
    whitener, has_full_rank = compute_subsample_whitener(Z, center)
    return DesignMatrix(sample, Z, center, preconditioner=whitener if has_full_rank else None)


def compute_full_whitener(Z: Floats, weight: Floats, center: Floats) -> Floats | None:
    """Return the whitener of Z' diag(weight) Z, or None unless that clearly has full rank."""
    total_weight = weight.sum()
    is_uniform = weight.min() == weight.max()
    rows = Z if is_uniform else Z * np.sqrt(weight * (len(Z) / total_weight))[:, None]
    with np.errstate(over="ignore", invalid="ignore"):
        whitener, has_full_rank = compute_whitener(
            rows.T @ rows / len(Z), np.append(0, center)[None]
        )
    if not has_full_rank or np.abs(whitener).max() * MIN_RANGE > 1:
        return None
    return whitener / np.sqrt(total_weight)


@kernel
def compute_subsample_whitener(Z: Floats, center: Floats) -> tuple[Floats, bool]:
    """Return the whitener of Z'Z on a subsample, and whether that clearly has full rank.

    The test is that of `compute_whitener`, compiled because its calls would dominate a small fit.
    """
    row_count, column_count = Z.shape
    stride = 1 + row_count // (RANK_SUBSAMPLE_ROWS + SUBSAMPLE_ROWS_PER_COLUMN * column_count)
    is_selected = np.zeros(row_count)
    for i in range(0, row_count, stride):
        is_selected[i] = 1
    factor = factorize_gram(Z, is_selected, np.empty((0, column_count)))
    whitener = invert_factor(factor)
    relative_error = 0.0
    for k in range(1, column_count):
        if factor[k, k] == 0:
            return whitener, False
        squared_error = (factor[0, 0] * (INPUT_RTOL * abs(center[k - 1]) + MIN_RANGE)) ** 2
        inverse_conditional_variance = 0.0
        for j in range(column_count):
            squared_error += SINGULARITY_TOLERANCE * factor[j, k] ** 2
            inverse_conditional_variance += whitener[k, j] ** 2
        relative_error += squared_error * inverse_conditional_variance
    return whitener, relative_error < 1


@kernel
def _fill_signed_rows(Z: Floats, X: Floats, positive: Bools, center: Floats) -> None:
    for i in range(len(X)):
        sign = 1.0 if positive[i] else -1.0
        Z[i, 0] = sign
        for k in range(len(center)):
            Z[i, k + 1] = sign * (X[i, k] - center[k])


@kernel
def _compute_center(X: Floats) -> Floats:
    """Return column medians of a few rows. Unlike a mean, they lose no digits to an outlier."""
    count = min(len(X), CENTER_SUBSAMPLE_ROWS)
    center = np.empty(X.shape[1])
    sorted_values = np.empty(count)
    for k in range(len(center)):
        for index in range(count):  # insertion sort: Numba's own takes seconds to compile
            value = X[index * len(X) // count, k]
            position = index
            while position > 0 and sorted_values[position - 1] > value:
                sorted_values[position] = sorted_values[position - 1]
                position -= 1
            sorted_values[position] = value
        center[k] = sorted_values[count // 2]
    return center
