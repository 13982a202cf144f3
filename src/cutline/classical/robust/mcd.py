"""The MCD rule: Fisher's rule without the outliers of each class's reweighted MCD estimate."""

import math
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.classical.robust.concentration import find_singular_column
from cutline.classical.robust.corrections import (
    compute_consistency_factor,
    compute_small_sample_factor,
)
from cutline.classical.robust.fast_mcd import Subset, find_mcd_subset
from cutline.classical.robust.trimming import (
    compute_default_cutoff,
    fit_trimmed_fisher,
    resolve_cutoff,
)
from cutline.classical.solvers.linalg import factorize_gram, invert_factor
from cutline.classical.validation import CLASS_SIZE_TOLERANCE, check_class_sizes
from cutline.core.arrays import Floats, Ints
from cutline.core.fit import Fit
from cutline.core.formatting import format_count, format_feature_names
from cutline.core.notes import Note
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import find_independent_columns
from cutline.core.statistics.moments import (
    build_class_masks,
    compute_class_sizes,
    to_frequency_weights,
)
from cutline.core.statistics.priors import Priors
from cutline.core.statistics.tolerances import ARITHMETIC_RTOL, compute_rounding_bound
from cutline.core.validation import check_integer


class ClassEstimate(NamedTuple):
    distances: Floats  # squared distance of each row from the reweighted estimate
    columns: Ints  # the columns in which the distances are measured
    subset_size: float | None = None
    log_determinant: float | None = None  # of the subset's covariance, with divisor size - 1


def fit_mcd(
    sample: Sample, *, priors: Priors = None, cutoff: float | None = None, seed: int = 0
) -> Fit:
    """Fit the MCD rule. `seed` determines the starting subsets."""
    seed = check_integer("seed", seed, 0, sys.maxsize)
    sample = replace(sample, weight=to_frequency_weights(sample.weight))
    check_class_sizes("MCD", sample, compute_class_sizes(sample.class_indices, sample.weight))
    columns = find_independent_columns(sample.X, sample.weight).kept
    max_distance = resolve_cutoff(cutoff, len(columns))
    distances = np.empty(len(sample.X))
    estimates = []
    notes = []
    for label, mask in zip(sample.classes, build_class_masks(sample.class_indices), strict=True):
        estimate = estimate_class(sample.X[mask], sample.weight[mask], columns, seed)
        # Distances in fewer columns are rescaled, so that one cutoff applies to every class.
        scale = compute_default_cutoff(len(columns)) / compute_default_cutoff(len(estimate.columns))
        distances[mask] = scale * estimate.distances
        estimates.append(estimate)
        if len(estimate.columns) < len(columns):
            notes.append(_build_omission_note(label, sample.features, columns, estimate.columns))
    fit = fit_trimmed_fisher(sample, priors, distances, max_distance, tuple(notes))
    fit.details["subset_sizes"] = [estimate.subset_size for estimate in estimates]
    fit.details["log_determinants"] = [estimate.log_determinant for estimate in estimates]
    return fit


def estimate_class(X: Floats, weight: Floats, columns: Ints, seed: int) -> ClassEstimate:
    """Compute the reweighted MCD of one class, omitting `columns` that would make it singular."""
    no_estimate = ClassEstimate(np.zeros(len(X)), columns[:0])
    if len(columns) == 0:
        return no_estimate
    X = X.take(columns, axis=1)
    points, point_weight = _merge_duplicate_rows(X[weight > 0], weight[weight > 0])
    class_size = point_weight.sum()
    if min(len(points), class_size - CLASS_SIZE_TOLERANCE) <= len(columns) + 1:
        return no_estimate
    center, scale = _compute_median_and_mad(points, point_weight)
    used = scale.nonzero()[0]
    while len(used):
        Z = _standardize_rows(points[:, used], center[used], scale[used])
        subset_size = float(math.floor((class_size + len(used) + 1) / 2 + CLASS_SIZE_TOLERANCE))
        subset = find_mcd_subset(Z, point_weight, subset_size, seed)
        if singular_column := find_singular_column(subset.factor):
            used = np.delete(used, singular_column - 1)
            continue
        factor, correction = _reweight_subset(Z, point_weight, subset, subset_size)
        all_rows = _standardize_rows(X[:, used], center[used], scale[used])
        distances = _compute_distances(all_rows, factor) / correction
        log_scale = 2 * np.log(scale[used]).sum() - len(used) * math.log(subset_size - 1)
        log_determinant = subset.log_determinant + float(log_scale)
        return ClassEstimate(distances, columns[used], subset_size, log_determinant)
    return no_estimate


def _reweight_subset(
    Z: Floats, weight: Floats, subset: Subset, subset_size: float
) -> tuple[Floats, float]:
    """Return the Gram factor of the inliers of `subset`, and the correction of their covariance."""
    class_size = weight.sum()
    column_count = Z.shape[1] - 1
    raw_correction = compute_consistency_factor(subset_size / class_size, column_count)
    raw_correction *= compute_small_sample_factor(class_size, column_count, is_reweighted=False)
    raw_distances = _compute_distances(Z, subset.factor) / raw_correction
    is_inlier = raw_distances <= compute_default_cutoff(column_count)
    inlier_weight = np.where(is_inlier, weight, subset.weight)
    correction = compute_consistency_factor(inlier_weight.sum() / class_size, column_count)
    correction *= compute_small_sample_factor(class_size, column_count, is_reweighted=True)
    return factorize_gram(Z, inlier_weight, np.empty((0, Z.shape[1]))), correction


def _merge_duplicate_rows(X: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Return the sorted distinct rows and their weights, which do not depend on row order."""
    order = X[:, 0].argsort()
    if (np.diff(X[order, 0]) == 0).any():
        order = np.lexsort(X.T[::-1])
    X = X[order]
    run_starts = np.append(True, (X[1:] != X[:-1]).any(axis=1)).nonzero()[0]
    return X[run_starts], np.add.reduceat(weight[order], run_starts)


def _compute_median_and_mad(X: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """The median absolute deviation is 0 where half of the weight is at one value."""
    median = _compute_lower_medians(X, weight)
    mad = _compute_lower_medians(np.abs(X - median), weight)
    return median, np.where(mad > compute_rounding_bound(np.abs(median)), mad, 0.0)


def _compute_lower_medians(X: Floats, weight: Floats) -> Floats:
    if (weight == weight[0]).all():
        return np.sort(X.T)[:, (len(X) - 1) // 2]
    order = X.T.argsort()
    half_weight = weight.sum() * (0.5 - ARITHMETIC_RTOL)
    positions = (weight[order].cumsum(axis=1) >= half_weight).argmax(axis=1)
    columns = np.arange(X.shape[1])
    return X[order[columns, positions], columns]


def _standardize_rows(X: Floats, center: Floats, scale: Floats) -> Floats:
    """Return the rows (1, (x - center) / scale)."""
    Z = np.ones((len(X), len(center) + 1))
    Z[:, 1:] = (X - center) / scale
    return Z


def _compute_distances(Z: Floats, factor: Floats) -> Floats:
    """Return squared Mahalanobis distances from the rows whose Gram matrix has this `factor`."""
    whitened = Z @ invert_factor(factor)[:, 1:]
    degrees_of_freedom = factor[0, 0] ** 2 - 1
    return degrees_of_freedom * np.einsum("ij,ij->i", whitened, whitened)


def _build_omission_note(
    label: object, features: tuple[str, ...], columns: Ints, used_columns: Ints
) -> Note:
    if len(used_columns) == 0:
        return Note(
            "mcd_too_few_observations",
            f"Class {label!r} has too few distinct observations for an MCD of "
            f"{format_count(len(columns), 'predictor')}, so none is excluded as an outlier.",
        )
    names = format_feature_names(features, np.setdiff1d(columns, used_columns))
    return Note(
        "mcd_omitted_predictors",
        f"The MCD of class {label!r} detects outliers without {names}: in over half of the "
        "class, each is constant or a linear function of other predictors. The rule still "
        "uses them.",
    )
