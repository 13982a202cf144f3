"""Coordinates in the row space, for matrices with more columns than observations."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.statistics.covariance import compute_whitener
from cutline.core.statistics.moments import compute_mean_and_std
from cutline.core.statistics.tolerances import ARITHMETIC_RTOL, INPUT_RTOL

# Limits an upper bound on the Gram matrix's condition number, so that the basis from its
# Cholesky factor is orthonormal to about 1e-10.
MAX_CHOLESKY_CONDITION = 1e7


class RowSpace(NamedTuple):
    coordinates: Floats  # (X - center) @ axes
    center: Floats
    axes: Floats  # shape (n_columns, n_axes)
    # The total variance (divisor n - 1) of a standardized column, repeated for each axis.
    total_variances: Floats


def is_wide(X: Floats, weight: Floats) -> bool:
    """Return whether `X` has more columns than observations."""
    return X.shape[1] > len(X) and X.shape[1] > weight.sum()


def project_to_row_space(X: Floats, weight: Floats, *, standardize: bool = True) -> RowSpace:
    """Express `X`, which has no constant column, in an orthonormal basis of its centered rows."""
    center, std = compute_mean_and_std(X, weight)
    scale = std if standardize else np.ones(len(std))
    scaled = X - center
    scaled /= scale
    rounding_error = INPUT_RTOL * float(np.linalg.norm(center / scale))
    # The centered rows have a weighted sum of 0, so the others span the row of largest weight.
    is_spanning = weight > 0
    is_spanning[weight.argmax()] = False
    basis = _compute_basis_by_cholesky(scaled[is_spanning], rounding_error)
    if basis is None:
        basis = _compute_basis_by_svd(scaled[weight > 0], rounding_error)
    size = weight.sum()
    total_variances = np.full(basis.shape[1], size / (size - 1))
    coordinates = scaled @ basis
    basis /= scale[:, None]
    return RowSpace(coordinates, center, basis, total_variances)


def _compute_basis_by_cholesky(rows: Floats, rounding_error: float) -> Floats | None:
    """Orthonormalize `rows` at a fraction of the cost of an SVD, if they are well conditioned."""
    gram = rows @ rows.T
    with np.errstate(over="ignore", invalid="ignore"):
        whitener, is_nonsingular = compute_whitener(gram, np.zeros((1, len(gram))))
        inverse_trace = np.vdot(whitener, whitener)
        is_well_conditioned = inverse_trace * gram.trace() < MAX_CHOLESKY_CONDITION
        exceeds_rounding = inverse_trace * rounding_error**2 < 1
    return (
        rows.T @ whitener if is_nonsingular and is_well_conditioned and exceeds_rounding else None
    )


def _compute_basis_by_svd(rows: Floats, rounding_error: float) -> Floats:
    basis, singular_values, _ = np.linalg.svd(rows.T, full_matrices=False)
    error_bound = ARITHMETIC_RTOL * singular_values[0] + rounding_error
    return basis[:, singular_values >= min(error_bound, singular_values[0])]
