"""Quadratic discriminant analysis: normal classes, each with its own covariance."""

from typing import NamedTuple

import numpy as np

from cutline.classical.validation import check_class_sizes
from cutline.core.arrays import Floats
from cutline.core.fit import Fit
from cutline.core.notes import Note
from cutline.core.rule import MulticlassQuadraticRule, QuadraticRule
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import find_independent_columns
from cutline.core.statistics.covariance import (
    build_singularity_note,
    compute_regularized_whitener,
    compute_whitener,
    describe_singularity,
    describe_too_few_observations,
)
from cutline.core.statistics.moments import (
    compute_class_means,
    compute_class_moments,
    compute_class_sizes,
    to_frequency_weights,
)
from cutline.core.statistics.priors import (
    Priors,
    break_class_ties,
    break_tie,
    compute_class_offsets,
    compute_log_odds_offset,
    resolve_priors,
)
from cutline.core.statistics.row_space import is_wide, project_to_row_space


class QuadraticModel(NamedTuple):
    means: Floats  # shape (n_classes, n_columns)
    whiteners: Floats  # shape (n_classes, n_columns, n_axes); 0 for an excluded column
    log_determinants: Floats  # of the class covariances
    notes: tuple[Note, ...] = ()
    is_regularized: bool = False


class _Inversions(NamedTuple):
    whiteners: Floats  # of the kept columns
    log_determinants: Floats
    singularity_causes: list[str | None]  # None for a class that needs no regularization


def fit_qda(sample: Sample, *, priors: Priors = None) -> Fit:
    """Fit the quadratic rule. `priors` defaults to the class sizes."""
    weight = to_frequency_weights(sample.weight)
    sizes = compute_class_sizes(sample.class_indices, weight)
    class_priors = resolve_priors(priors, sizes)
    check_class_sizes("QDA", sample, sizes)
    model = estimate_quadratic_model(sample, weight)
    rule = _build_rule(model, class_priors, sample.costs)
    return Fit(rule, model.notes, {"priors": class_priors.tolist()})


def _build_rule(
    model: QuadraticModel, priors: Floats, costs: tuple[float, ...]
) -> QuadraticRule | MulticlassQuadraticRule:
    if len(priors) > 2:
        constants = compute_class_offsets(priors, costs) - model.log_determinants / 2
        return MulticlassQuadraticRule(model.means, model.whiteners, break_class_ties(constants))
    log_determinant_ratio = model.log_determinants[0] - model.log_determinants[1]
    constant = compute_log_odds_offset(priors, costs) + log_determinant_ratio / 2
    return QuadraticRule(model.means, model.whiteners, break_tie(constant))


def estimate_quadratic_model(sample: Sample, weight: Floats) -> QuadraticModel:
    """Estimate the model with the frequencies `weight`, regularized where it is singular."""
    if not is_wide(sample.X, weight):
        moments = compute_class_moments(sample.X, sample.class_indices, weight)
        whiteners, is_nonsingular = compute_whitener(
            moments.class_covariances, moments.means[:, None]
        )
        if is_nonsingular.all():
            return QuadraticModel(moments.means, whiteners, _compute_log_determinants(whiteners))
    return _estimate_singular_model(sample, weight)


def _estimate_singular_model(sample: Sample, weight: Floats) -> QuadraticModel:
    columns = find_independent_columns(sample.X, weight)
    reduced = sample.take_columns(columns.kept.tolist())
    if is_wide(reduced.X, weight):
        inversions = _invert_in_row_space(reduced, weight)
    else:
        inversions = _invert_class_covariances(reduced, weight)
    singularity_notes = tuple(
        build_singularity_note(f"The covariance of class {label!r}", cause)
        for label, cause in zip(sample.classes, inversions.singularity_causes, strict=True)
        if cause is not None
    )
    axis_count = inversions.whiteners.shape[2]
    # A rule has at least one axis, even if no column is kept.
    whiteners = np.zeros((len(sample.classes), len(sample.features), max(axis_count, 1)))
    whiteners[:, columns.kept, :axis_count] = inversions.whiteners
    return QuadraticModel(
        compute_class_means(sample.X, sample.class_indices, weight),
        whiteners,
        inversions.log_determinants,
        columns.build_notes(sample.features) + singularity_notes,
        is_regularized=bool(singularity_notes),
    )


def _invert_class_covariances(sample: Sample, weight: Floats) -> _Inversions:
    moments = compute_class_moments(sample.X, sample.class_indices, weight)
    whiteners = np.empty_like(moments.scatters)
    causes: list[str | None] = []
    for class_index, covariance in enumerate(moments.class_covariances):
        mean = moments.means[class_index, None]
        whitener, is_nonsingular = compute_whitener(covariance, mean)
        if is_nonsingular:
            causes.append(None)
        else:
            whitener = compute_regularized_whitener(covariance, moments.total_variances)
            size = moments.sizes[class_index]
            causes.append(describe_singularity(covariance, mean, size, sample.features))
        whiteners[class_index] = whitener
    return _Inversions(whiteners, _compute_log_determinants(whiteners), causes)


def _invert_in_row_space(sample: Sample, weight: Floats) -> _Inversions:
    """Outside the row space every covariance equals the ridge, which cancels in the scores."""
    row_space = project_to_row_space(sample.X, weight)
    moments = compute_class_moments(row_space.coordinates, sample.class_indices, weight)
    whiteners = np.array(
        [
            compute_regularized_whitener(covariance, row_space.total_variances)
            for covariance in moments.class_covariances
        ]
    )
    return _Inversions(
        row_space.axes @ whiteners,
        _compute_log_determinants(whiteners),
        [describe_too_few_observations(size, len(sample.features)) for size in moments.sizes],
    )


def _compute_log_determinants(triangular_whiteners: Floats) -> Floats:
    return -2 * np.log(triangular_whiteners.diagonal(axis1=1, axis2=2)).sum(axis=1)
