"""Shrinkage of the pooled covariance, with the targets of scikit-learn's LDA.

A number shrinks toward the identity times the mean variance. "auto" shrinks each class's
covariance toward its own diagonal, by the Ledoit-Wolf intensity of its standardized rows.
"""

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.errors import FitError
from cutline.core.formatting import format_feature_names
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import ColumnPartition
from cutline.core.statistics.covariance import (
    RIDGE_FRACTION,
    build_singularity_note,
    compute_whitener,
)
from cutline.core.statistics.moments import (
    build_class_masks,
    compute_class_moments,
    compute_mean_and_std,
    to_frequency_weights,
)
from cutline.core.statistics.pooling import PooledModel, estimate_pooled_model
from cutline.core.statistics.row_space import is_wide, project_to_row_space
from cutline.core.statistics.tolerances import INPUT_RTOL
from cutline.core.validation import check_choice, check_range

Shrinkage = float | str | None

LEDOIT_WOLF_NAMES = ("auto", "ledoit-wolf")


def resolve_shrinkage(shrinkage: float | str, sample: Sample) -> Floats:
    """Return the shrinkage intensity of each class, from 0 to 1."""
    if not isinstance(shrinkage, str):
        return np.full(len(sample.classes), check_range("shrinkage", shrinkage, 0, 1))
    check_choice("shrinkage", shrinkage, LEDOIT_WOLF_NAMES)
    weight = to_frequency_weights(sample.weight)
    masks = build_class_masks(sample.class_indices) & (weight > 0)
    return np.array([compute_ledoit_wolf_intensity(sample.X[mask], weight[mask]) for mask in masks])


def compute_ledoit_wolf_intensity(X: Floats, weight: Floats) -> float:
    """Return Ledoit and Wolf's (2004) intensity for the correlation matrix of `X`."""
    mean, std = _compute_mean_and_exact_std(X, weight)
    is_varying = std > 0
    standardized = (X[:, is_varying] - mean[is_varying]) / std[is_varying]
    size = weight.sum()
    fourth_moment = weight @ np.vecdot(standardized, standardized) ** 2 / size
    standardized *= np.sqrt(weight / size)[:, None]
    # Both Gram matrices have the correlation matrix's norm, and the smaller is cheaper.
    factor = standardized if len(X) < X.shape[1] else standardized.T
    squared_norm = np.square(factor @ factor.T).sum()
    distance_to_target = squared_norm - standardized.shape[1]
    if distance_to_target <= INPUT_RTOL * squared_norm:
        return 1.0  # the correlation matrix equals the target
    return float(np.clip((fourth_moment - squared_norm) / size / distance_to_target, 0, 1))


def estimate_shrunk_model(sample: Sample, intensities: Floats, is_automatic: bool) -> PooledModel:
    """Estimate the model with each class's covariance shrunk by its entry of `intensities`."""
    if intensities.max() < INPUT_RTOL:
        return estimate_pooled_model(sample)
    weight = to_frequency_weights(sample.weight)
    class_weights = build_class_masks(sample.class_indices) * weight
    sizes = class_weights.sum(axis=1)
    class_statistics = [_compute_mean_and_exact_std(sample.X, row) for row in class_weights]
    means, stds = map(np.array, zip(*class_statistics, strict=True))
    degrees_of_freedom = max(sizes.sum() - len(sizes), INPUT_RTOL)
    diagonal = intensities * sizes @ stds**2 / degrees_of_freedom
    if not is_automatic:
        diagonal[:] = diagonal.mean()

    _, total_std = _compute_mean_and_exact_std(sample.X, weight)
    kept = np.flatnonzero(total_std)
    notes = ColumnPartition(kept, np.flatnonzero(total_std == 0), {}).build_notes(sample.features)
    if len(singular := kept[diagonal[kept] == 0]):
        diagonal[singular] = RIDGE_FRACTION * total_std[singular] ** 2
        cause = f"{format_feature_names(sample.features, singular)} cannot vary within a class"
        notes += (build_singularity_note("The shrunk covariance", cause),)
    scatter_factors = (1 - intensities) / degrees_of_freedom
    whitener = _compute_shrunk_whitener(sample, weight, kept, diagonal[kept], scatter_factors)
    return PooledModel(sizes, means, whitener, notes, is_regularized=True)


def _compute_shrunk_whitener(
    sample: Sample, weight: Floats, columns: Ints, diagonal: Floats, scatter_factors: Floats
) -> Floats:
    """Whiten diag(`diagonal`) + the sum of `scatter_factors` times the scatters of `columns`."""
    scale = np.sqrt(diagonal)
    coordinates = sample.X[:, columns] / scale
    axes = None
    if is_wide(coordinates, weight):  # the class means differ only within the row space
        coordinates, _, axes, _ = project_to_row_space(coordinates, weight, standardize=False)
    scatters = compute_class_moments(coordinates, sample.class_indices, weight).scatters
    axis_count = coordinates.shape[1]
    covariance = np.eye(axis_count) + np.tensordot(scatter_factors, scatters, 1)
    axis_whitener, is_nonsingular = compute_whitener(covariance, np.zeros((1, axis_count)))
    if not is_nonsingular:
        raise FitError("The shrunk covariance is still singular; use a larger shrinkage.")
    whitener = np.zeros((len(sample.features), axis_count))
    whitener[columns] = (axis_whitener if axes is None else axes @ axis_whitener) / scale[:, None]
    return whitener


def _compute_mean_and_exact_std(X: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and standard deviation, which is 0 if it is rounding error."""
    mean, std = compute_mean_and_std(X, weight)
    return mean, np.where(std > INPUT_RTOL * np.abs(mean), std, 0.0)
