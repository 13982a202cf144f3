"""Okwonu's filter rule: Fisher's rule on the rows near the mean of their class."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.classical.fisher import RuleBatch, build_rule_batch
from cutline.classical.robust.trimming import (
    CUTOFF_PROBABILITY,
    fit_trimmed_fisher,
    resolve_cutoff,
    trim_sample,
)
from cutline.core.arrays import Bools, Floats
from cutline.core.fit import Fit
from cutline.core.notes import Note, Severity
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import find_independent_columns
from cutline.core.statistics.covariance import compute_whitener
from cutline.core.statistics.moments import (
    ClassMoments,
    build_class_masks,
    compute_class_distances,
    compute_class_moments,
    to_frequency_weights,
)
from cutline.core.statistics.pooling import estimate_pooled_model
from cutline.core.statistics.priors import Priors, resolve_priors
from cutline.core.statistics.row_space import is_wide
from cutline.core.validation import check_boolean

DEFAULT_CUTOFF_NOTE = Note(
    "default_cutoff",
    f"The paper gives no cutoff. This one is cutline's choice: the {CUTOFF_PROBABILITY} quantile "
    "of chi-square, with one degree of freedom for each predictor used.",
)


class _ClassDistances(NamedTuple):
    distances: Floats  # squared Mahalanobis distance of each row from its class mean
    degrees_of_freedom: int  # the number of independent columns
    notes: tuple[Note, ...] = ()
    moments: ClassMoments | None = None  # of all columns, if they were computed


def fit_filter(
    sample: Sample, *, priors: Priors = None, cutoff: float | None = None, iterate: bool = False
) -> Fit:
    """Fit the filter rule. With `iterate`, filter the remaining rows until none is excluded."""
    iterate = check_boolean("iterate", iterate)
    weight = to_frequency_weights(sample.weight)
    if weight is not sample.weight:
        sample = replace(sample, weight=weight)
    distances, degrees_of_freedom, notes, moments = _measure_distances(sample)
    max_distance = resolve_cutoff(cutoff, degrees_of_freedom)
    if iterate:
        distances, notes = _iterate_filter(sample, distances, max_distance)
    if cutoff is None:
        notes += (DEFAULT_CUTOFF_NOTE,)
    return fit_trimmed_fisher(sample, priors, distances, max_distance, notes, moments)


def fit_filter_batch(
    X: Floats,
    positive: Bools,
    *,
    priors: Priors = None,
    cutoff: float | None = None,
    iterate: bool = False,
) -> RuleBatch:
    """Fit each sample of `X`, of shape (n_batch, n_rows, n_columns), to the labels `positive`."""
    max_distance = resolve_cutoff(cutoff, X.shape[2])
    iterate = check_boolean("iterate", iterate)
    moments = compute_class_moments(X, positive, np.ones(len(positive)))
    class_priors = resolve_priors(priors, moments.sizes)
    is_kept = np.ones(X.shape[:2], bool)
    is_valid = np.ones(len(X), bool)
    while True:
        whiteners, is_nonsingular = compute_whitener(
            moments.class_covariances, moments.means[:, :, None]
        )
        distances = compute_class_distances(X, positive, moments.means, whiteners)
        is_inlier = is_kept & (distances <= max_distance)
        is_valid &= is_nonsingular.all(axis=1)
        for class_mask in build_class_masks(positive):
            is_valid &= is_inlier[:, class_mask].any(axis=1)
        has_converged = (is_inlier == is_kept)[is_valid].all()
        is_kept = is_inlier | ~is_valid[:, None]  # an invalid sample must keep nonempty classes
        moments = compute_class_moments(X, positive, is_kept.astype(float))
        if has_converged or not iterate:
            rules = build_rule_batch(moments, class_priors)
            return RuleBatch(rules.coef, np.where(is_valid, rules.intercept, np.nan))


def _iterate_filter(
    sample: Sample, distances: Floats, cutoff: float
) -> tuple[Floats, tuple[Note, ...]]:
    """Return the final distances and notes. An outlier keeps the distance that excluded it."""
    while True:
        trimmed = trim_sample(sample, distances, cutoff)
        latest = _measure_distances(trimmed)
        distances = np.where(distances > cutoff, distances, latest.distances)
        if not trimmed.weight[distances > cutoff].any():
            return distances, latest.notes


def _measure_distances(sample: Sample) -> _ClassDistances:
    X = sample.X
    moments = None
    if not is_wide(X, sample.weight):
        moments = compute_class_moments(X, sample.class_indices, sample.weight)
        whiteners, is_nonsingular = compute_whitener(
            moments.class_covariances, moments.means[:, None]
        )
        if is_nonsingular.all():
            distances = compute_class_distances(X, sample.class_indices, moments.means, whiteners)
            return _ClassDistances(distances, X.shape[1], (), moments)
    kept = find_independent_columns(X, sample.weight).kept
    if len(kept) == 0:
        return _ClassDistances(np.zeros(len(X)), 0)
    if len(kept) < X.shape[1]:
        return _measure_distances(sample.take_columns(kept.tolist()))._replace(moments=None)
    return _measure_with_pooled_fallback(sample, moments)


def _measure_with_pooled_fallback(sample: Sample, moments: ClassMoments | None) -> _ClassDistances:
    """Use the pooled covariance for each class whose own covariance is singular."""
    pooled = estimate_pooled_model(sample, moments)
    whiteners = np.array([pooled.whitener] * len(sample.classes))
    notes = []
    for class_index, label in enumerate(sample.classes):
        if moments is not None:
            whitener, is_nonsingular = compute_whitener(
                moments.class_covariances[class_index], moments.means[class_index, None]
            )
            if is_nonsingular:
                whiteners[class_index] = whitener
                continue
        text = (
            f"The covariance of class {label!r} is singular, so the filter uses the pooled "
            "covariance for its distances."
        )
        notes.append(Note("singular_covariance", text, Severity.WARNING))
    distances = compute_class_distances(sample.X, sample.class_indices, pooled.means, whiteners)
    return _ClassDistances(distances, sample.X.shape[1], tuple(notes), moments)
