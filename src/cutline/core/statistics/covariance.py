"""Inversion of covariance matrices, and ridge regularization of singular ones.

A whitener of a covariance S is a matrix W such that W W' is the inverse of S.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Floats
from cutline.core.errors import FitError
from cutline.core.formatting import format_feature_names
from cutline.core.notes import Note, Severity
from cutline.core.statistics.tolerances import INPUT_RTOL

# A covariance is singular if other columns explain all but this fraction of a column's variance.
SINGULARITY_TOLERANCE = 1e-11
# The fraction of each column's total variance that regularization adds to its variance.
RIDGE_FRACTION = 1e-4
# A smaller triangular matrix is inverted faster by one LAPACK call than by blocks.
MIN_BLOCK_INVERSION_SIZE = 40
# Loadings below this fraction of the largest are not named as a cause of singularity.
MIN_REPORTED_LOADING = 1e-3


def compute_whitener(covariance: Floats, means: Floats) -> tuple[Floats, Bools]:
    """Return the upper triangular whitener of `covariance`, and whether it is nonsingular.

    It is nonsingular if each column, given the others, varies by more than its numerical error.
    `means` has one row for each class within which `covariance` was computed. Both arguments
    may have leading batch axes.
    """
    try:
        whitener = _invert_upper_triangular(np.linalg.cholesky(covariance, upper=True))
    except np.linalg.LinAlgError:
        return np.zeros_like(covariance), np.zeros(covariance.shape[:-2], bool)
    variances = covariance.diagonal(axis1=-2, axis2=-1)
    inverse_conditional_variances = np.vecdot(whitener, whitener)
    error_variances = SINGULARITY_TOLERANCE * variances + _compute_rounding_variances(means)
    return whitener, np.vecdot(inverse_conditional_variances, error_variances) < 1


def compute_regularized_whitener(covariance: Floats, total_variances: Floats) -> Floats:
    """Return the whitener of `covariance` with a ridge proportional to `total_variances`."""
    regularized = covariance + RIDGE_FRACTION * np.diag(total_variances)
    whitener, _ = compute_whitener(regularized, np.zeros((1, len(covariance))))
    if not whitener.any():
        raise FitError("The covariance cannot be inverted: the values are too close to each other.")
    return whitener


def build_singularity_note(subject: str, cause: str) -> Note:
    return Note(
        "singular_covariance",
        f"{subject} is singular: {cause}. It was regularized by adding {RIDGE_FRACTION:g} of "
        "each predictor's total variance to the diagonal.",
        Severity.WARNING,
    )


def describe_singularity(
    covariance: Floats, means: Floats, size: float, features: tuple[str, ...]
) -> str:
    """Name the cause of a singular `covariance` of `size` observations about class `means`."""
    constant = np.flatnonzero(covariance.diagonal() <= _compute_rounding_variances(means))
    if len(constant):
        verb = "is" if len(constant) == 1 else "are"
        scope = "in that class" if len(means) == 1 else "within each class"
        return f"{format_feature_names(features, constant)} {verb} constant {scope}"
    if size - len(means) < len(features):
        return describe_too_few_observations(size, len(features))
    std = np.sqrt(covariance.diagonal())
    eigenvectors = np.linalg.eigh(covariance / np.outer(std, std)).eigenvectors
    loadings = np.abs(eigenvectors[:, 0])
    involved = np.flatnonzero(loadings > MIN_REPORTED_LOADING * loadings.max())
    return f"a combination of {format_feature_names(features, involved)} is constant, or nearly so"


def describe_too_few_observations(size: float, column_count: int) -> str:
    return f"{size:g} observations are too few for {column_count} predictors"


def _compute_rounding_variances(means: Floats) -> Floats:
    return INPUT_RTOL**2 * np.vecdot(means.mT, means.mT)


def _invert_upper_triangular(upper: NDArray[Any]) -> NDArray[Any]:
    """Invert by recursive blocks: NumPy's general inverse does eight times the arithmetic."""
    if upper.shape[-1] < MIN_BLOCK_INVERSION_SIZE:
        return np.linalg.inv(upper)
    half = upper.shape[-1] // 2
    top_left = _invert_upper_triangular(upper[..., :half, :half])
    bottom_right = _invert_upper_triangular(upper[..., half:, half:])
    inverse = np.zeros_like(upper)
    inverse[..., :half, :half] = top_left
    inverse[..., half:, half:] = bottom_right
    inverse[..., :half, half:] = -top_left @ upper[..., :half, half:] @ bottom_right
    return inverse
