"""The model of linear discriminant analysis: class means and one pooled covariance."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.notes import Note
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import ColumnPartition, find_independent_columns
from cutline.core.statistics.covariance import (
    build_singularity_note,
    compute_regularized_whitener,
    compute_whitener,
    describe_singularity,
    describe_too_few_observations,
)
from cutline.core.statistics.moments import (
    ClassMoments,
    compute_class_means,
    compute_class_moments,
    compute_class_sizes,
    to_frequency_weights,
)
from cutline.core.statistics.row_space import is_wide, project_to_row_space


class PooledModel(NamedTuple):
    sizes: Floats  # shape (n_classes,)
    means: Floats  # shape (n_classes, n_columns)
    whitener: Floats  # shape (n_columns, n_axes); the row of an excluded column is 0
    notes: tuple[Note, ...] = ()
    is_regularized: bool = False  # by a ridge or by shrinkage, so that tests do not apply


class _Inversion(NamedTuple):
    whitener: Floats  # of the kept columns
    singularity_cause: str | None = None


def estimate_pooled_model(sample: Sample, moments: ClassMoments | None = None) -> PooledModel:
    """Estimate the model without redundant columns, regularized if it is still singular.

    `moments` are those of `sample`, if the caller has computed them.
    """
    weight = to_frequency_weights(sample.weight)
    if is_wide(sample.X, weight):
        return _estimate_wide_model(sample, weight)
    moments = moments or compute_class_moments(sample.X, sample.class_indices, weight)
    whitener, is_nonsingular = compute_whitener(moments.pooled_covariance, moments.means)
    if is_nonsingular:
        return PooledModel(moments.sizes, moments.means, whitener)
    columns = find_independent_columns(sample.X, weight)
    kept_features = tuple(sample.features[column] for column in columns.kept)
    inversion = _invert_pooled_covariance(moments.take_columns(columns.kept), kept_features)
    return _assemble_model(sample, moments.sizes, moments.means, columns, inversion)


def _estimate_wide_model(sample: Sample, weight: Floats) -> PooledModel:
    """Avoid the covariance of all columns, which may not fit in memory."""
    columns = find_independent_columns(sample.X, weight)
    reduced = sample.take_columns(columns.kept.tolist())
    if is_wide(reduced.X, weight):
        inversion = _invert_in_row_space(reduced, weight)
    else:
        moments = compute_class_moments(reduced.X, reduced.class_indices, weight)
        inversion = _invert_pooled_covariance(moments, reduced.features)
    sizes = compute_class_sizes(sample.class_indices, weight)
    means = compute_class_means(sample.X, sample.class_indices, weight)
    return _assemble_model(sample, sizes, means, columns, inversion)


def _invert_pooled_covariance(moments: ClassMoments, features: tuple[str, ...]) -> _Inversion:
    covariance = moments.pooled_covariance
    whitener, is_nonsingular = compute_whitener(covariance, moments.means)
    if is_nonsingular:
        return _Inversion(whitener)
    return _Inversion(
        compute_regularized_whitener(covariance, moments.total_variances),
        describe_singularity(covariance, moments.means, moments.sizes.sum(), features),
    )


def _invert_in_row_space(sample: Sample, weight: Floats) -> _Inversion:
    row_space = project_to_row_space(sample.X, weight)
    moments = compute_class_moments(row_space.coordinates, sample.class_indices, weight)
    whitener = compute_regularized_whitener(moments.pooled_covariance, row_space.total_variances)
    cause = describe_too_few_observations(weight.sum(), len(sample.features))
    return _Inversion(row_space.axes @ whitener, cause)


def _assemble_model(
    sample: Sample, sizes: Floats, means: Floats, columns: ColumnPartition, inversion: _Inversion
) -> PooledModel:
    whitener = np.zeros((len(sample.features), inversion.whitener.shape[1]))
    whitener[columns.kept] = inversion.whitener
    notes = columns.build_notes(sample.features)
    if inversion.singularity_cause is None:
        return PooledModel(sizes, means, whitener, notes)
    singularity_note = build_singularity_note("The pooled covariance", inversion.singularity_cause)
    return PooledModel(sizes, means, whitener, (*notes, singularity_note), is_regularized=True)
