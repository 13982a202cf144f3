"""Detection of constant columns, and of columns that are linear functions of earlier ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.formatting import format_feature_names
from cutline.core.notes import Note
from cutline.core.statistics.covariance import compute_whitener
from cutline.core.statistics.moments import BLOCK_ROWS, split_row_blocks
from cutline.core.statistics.tolerances import ARITHMETIC_RTOL, INPUT_RTOL, compute_rounding_bound

MAX_EXPLAINED_COLUMNS = 8  # further dependent columns share one note
# Rows per column in the subsample, so that independent columns rarely look dependent on it.
SUBSAMPLE_ROWS_PER_COLUMN = 4
# A column with a larger residual, relative to its own variation, is never dependent. Beside a
# large offset, the rounding error bound alone can exceed the whole variation.
MAX_RELATIVE_RESIDUAL = 1e-2
# A term of a linear relation is reported if it exceeds the error bound by this factor.
SIGNIFICANT_TERM_FACTOR = 10
# A second Gram-Schmidt pass removes the rounding error of the first.
ORTHOGONALIZATION_PASSES = 2


class ColumnPartition(NamedTuple):
    kept: Ints
    constant: Ints
    dependent: dict[int, Ints]  # maps a column to the kept columns of which it is a function

    def build_notes(self, features: Sequence[str]) -> tuple[Note, ...]:
        """Return notes that name the excluded columns."""
        notes = []
        if len(self.constant):
            names = format_feature_names(features, self.constant)
            text = f"Excluded as constant, up to rounding error: {names}."
            notes.append(Note("constant_predictors", text))
        dependent = list(self.dependent)
        for column in dependent[:MAX_EXPLAINED_COLUMNS]:
            names = format_feature_names(features, self.dependent[column])
            text = f"Excluded as dependent: {features[column]!r} is a linear function of {names}."
            notes.append(Note("dependent_predictors", text))
        if remaining := dependent[MAX_EXPLAINED_COLUMNS:]:
            text = f"Also excluded as dependent: {format_feature_names(features, remaining)}."
            notes.append(Note("dependent_predictors", text))
        return tuple(notes)


def find_independent_columns(X: Floats, weight: Floats | None = None) -> ColumnPartition:
    """Partition the columns of `X` into kept, constant and dependent. Ignore rows of weight 0.

    With no more observations than columns, dependence holds for any values, so none is reported.
    """
    if weight is not None and not weight.all():
        X = X[weight > 0]
    minima = X.min(axis=0)
    maxima = X.max(axis=0)
    is_constant = maxima - minima <= compute_rounding_bound(np.maximum(-minima, maxima))
    varying = (~is_constant).nonzero()[0]
    observation_count = len(X) if weight is None else max(len(X), weight.sum())
    if not 1 < len(varying) < observation_count:
        return ColumnPartition(varying, is_constant.nonzero()[0], {})

    relations = _find_relations(X, varying, (maxima - minima)[varying])
    dependent = {}
    for position, terms in relations.items():
        if len(terms):
            dependent[int(varying[position])] = varying[terms]
        else:
            is_constant[varying[position]] = True
    kept = np.delete(varying, list(relations)) if relations else varying
    return ColumnPartition(kept, is_constant.nonzero()[0], dependent)


def _find_relations(X: Floats, columns: Ints, ranges: Floats) -> dict[int, Ints]:
    """Map each redundant position in `columns` to the positions that determine it.

    Columns that are independent on a subsample are independent on all rows.
    """
    stride = 1 + len(X) // (BLOCK_ROWS + SUBSAMPLE_ROWS_PER_COLUMN * len(columns))
    subsample = X[::stride, columns]
    if _has_nonsingular_covariance(subsample):
        return {}
    center, scale = _compute_robust_scaling(subsample, ranges)
    relations = _orthogonalize_columns(
        *_factorize_columns(subsample, np.arange(len(columns)), center, scale)
    )
    if relations and stride > 1:
        return _orthogonalize_columns(*_factorize_columns(X, columns, center, scale))
    return relations


def _has_nonsingular_covariance(X: Floats) -> bool:
    """Test a sufficient condition for independence, at a fraction of the cost of QR."""
    deviations = X - X[0]
    deviations -= deviations.sum(axis=0) / len(X)
    covariance = deviations.T @ deviations / len(X)
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(compute_whitener(covariance, X[:1])[1])


def _compute_robust_scaling(X: Floats, ranges: Floats) -> tuple[Floats, Floats]:
    """Return each column's median, and the median of its nonzero absolute deviations."""
    center = np.sort(X, axis=0)[len(X) // 2]
    deviations = np.sort(np.abs(X - center), axis=0)
    nonzero_counts = np.count_nonzero(deviations > compute_rounding_bound(np.abs(center)), axis=0)
    scale = deviations[-1 - nonzero_counts // 2, np.arange(X.shape[1])]
    return center, np.where(nonzero_counts, scale, ranges)


def _factorize_columns(
    X: Floats, columns: Ints, center: Floats, scale: Floats
) -> tuple[Floats, Floats]:
    """Return the R factor of the standardized rows (1, x), and the error norm of each column.

    Rows are scaled to a maximum of 1. That preserves every dependency, and prevents one extreme
    row from making all columns nearly parallel.
    """
    r_factor = np.empty((0, len(columns) + 1))
    squared_errors = np.zeros(len(columns) + 1)
    input_errors = INPUT_RTOL * np.append(0, np.abs(center) / scale)
    for rows in split_row_blocks(len(X)):
        standardized = (X[rows, columns] - center) / scale
        block = np.column_stack([np.ones(len(standardized)), standardized])
        block /= np.abs(block).max(axis=1, keepdims=True)
        errors = ARITHMETIC_RTOL * np.abs(block) + input_errors * block[:, :1]
        squared_errors += np.square(errors).sum(axis=0)
        r_factor = np.asarray(np.linalg.qr(np.vstack([r_factor, block]), mode="r"))
    return r_factor, np.sqrt(squared_errors)


def _orthogonalize_columns(r_factor: Floats, column_errors: Floats) -> dict[int, Ints]:
    """Find redundant columns by Gram-Schmidt, in the form that `_find_relations` returns.

    Column 0 of `r_factor` is the intercept. A column that it alone determines has no terms.
    """
    column_count = r_factor.shape[1]
    basis = np.zeros((column_count, len(r_factor)))
    inverse_factor = np.zeros((column_count, column_count))  # basis vectors in terms of columns
    column_norms = np.linalg.norm(r_factor, axis=0)
    variations = np.linalg.norm(r_factor[1:], axis=0)
    relations = {}
    for index, column in enumerate(r_factor.T):
        if index > 0 and variations[index] <= column_errors[index]:
            relations[index - 1] = np.empty(0, np.int64)
            continue
        residual = column.copy()
        coefficients = np.eye(1, column_count, index)[0]
        for _ in range(ORTHOGONALIZATION_PASSES):
            projections = basis[:index] @ residual
            residual -= projections @ basis[:index]
            coefficients -= projections @ inverse_factor[:index]
        residual_norm = np.sqrt(residual @ residual)
        error_bound = np.abs(coefficients) @ column_errors
        if residual_norm > min(error_bound, MAX_RELATIVE_RESIDUAL * variations[index]):
            basis[index] = residual / residual_norm
            inverse_factor[index] = coefficients / residual_norm
        else:
            terms = np.abs(coefficients[1:index]) * column_norms[1:index]
            threshold = min(SIGNIFICANT_TERM_FACTOR * error_bound, terms.max(initial=0))
            relations[index - 1] = np.flatnonzero(terms >= threshold)
    return relations
