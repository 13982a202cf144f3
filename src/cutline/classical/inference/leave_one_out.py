"""Leave-one-out scores in closed form, with the priors held fixed.

Removing a row shifts its class mean and is a rank-one downdate of the scatter matrix. Of a row
of weight 3, one observation is removed. Log likelihoods have the shape (n_classes, n_rows), and
omit the terms that all classes share.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.classical.fisher import fit_fisher
from cutline.classical.inference.canonical import compute_mean_distances
from cutline.classical.qda import QuadraticModel, fit_qda
from cutline.classical.validation import CLASS_SIZE_TOLERANCE
from cutline.core.arrays import Bools, Floats
from cutline.core.evaluation import compute_confusion_matrix, compute_margins, sum_weights
from cutline.core.fit import Fit
from cutline.core.rule import MulticlassQuadraticRule
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import find_independent_columns
from cutline.core.statistics.moments import (
    compute_class_sizes,
    compute_mean_and_std,
    split_row_blocks,
)
from cutline.core.statistics.pooling import PooledModel
from cutline.core.statistics.priors import compute_class_offsets

# A downdate that leaves a smaller fraction of the determinant is singular or inaccurate.
MIN_DETERMINANT_RATIO = 1e-6
# A standardized term of a null vector below this fraction of the largest is rounding error.
MIN_NULL_VECTOR_TERM = 1e-6
MAX_REFITS = 50  # bounds the time spent on rows that no formula covers


class LeaveOneOut(NamedTuple):
    errors: float  # the weight of the misclassified rows, without costs
    wrong: Bools
    scores: Floats  # in the shape of the rule's scores
    confusion_matrix: Floats  # total weight, actual class by predicted class


class _Downdate(NamedTuple):
    """The effect of removing each row, whose whitened deviation from its class mean is u."""

    deviation_factor: Floats  # the deviation from the new mean is deviation_factor * u
    coefficient: Floats  # the new whitened scatter is I - coefficient * u u'
    determinant_ratio: Floats  # its determinant; NaN if below MIN_DETERMINANT_RATIO
    df_ratio: Floats  # new degrees of freedom over old


def compute_fisher_leave_one_out(
    sample: Sample, model: PooledModel, priors: Floats
) -> LeaveOneOut | None:
    """Return None if the covariance is regularized, or there are too few observations."""
    df = model.sizes.sum() - len(model.sizes)
    if model.is_regularized or min(model.sizes.min(), df) <= 1 + CLASS_SIZE_TOLERANCE:
        return None
    log_likelihoods = np.empty((len(model.sizes), len(sample.X)))
    mean_distances = compute_mean_distances(model)
    for rows in split_row_blocks(len(sample.X)):
        log_likelihoods[:, rows] = _compute_fisher_likelihoods(sample, model, mean_distances, rows)
    singular_rows = np.flatnonzero(np.isnan(log_likelihoods[0]))
    if len(singular_rows) and model.whitener.shape[1] > 1:
        _, stds = compute_mean_and_std(sample.X, sample.weight)
        for row in singular_rows.tolist():
            log_likelihoods[:, row] = _compute_reduced_rank_likelihoods(sample, model, row, stds)
    return _build_result(sample, log_likelihoods, priors, fit_fisher)


def compute_qda_leave_one_out(
    sample: Sample, model: QuadraticModel, priors: Floats
) -> LeaveOneOut | None:
    """Return None if a covariance is regularized, or a class has too few observations."""
    sizes = compute_class_sizes(sample.class_indices, sample.weight)
    if model.is_regularized or sizes.min() <= 2 + CLASS_SIZE_TOLERANCE:
        return None
    rank = np.count_nonzero(model.whiteners[0].any(axis=1))
    distance_rule = MulticlassQuadraticRule(model.means, model.whiteners, np.zeros(len(sizes)))
    log_likelihoods = distance_rule.scores(sample.X).T
    own_entries = sample.class_indices, np.arange(len(sample.X))
    own_distances = -2 * log_likelihoods[own_entries]
    class_sizes = sizes[sample.class_indices]
    downdate = _compute_downdate(sample.weight, class_sizes, class_sizes - 1, own_distances)
    own_distances *= downdate.df_ratio * downdate.deviation_factor**2 / downdate.determinant_ratio
    log_determinant_changes = np.log(downdate.determinant_ratio) - rank * np.log(downdate.df_ratio)
    log_likelihoods[own_entries] = -(own_distances + log_determinant_changes) / 2
    log_likelihoods -= model.log_determinants[:, None] / 2
    return _build_result(sample, log_likelihoods, priors, fit_qda)


def _compute_downdate(
    weight: Floats, class_sizes: Floats, df: Floats | float, squared_distances: Floats
) -> _Downdate:
    removed_weight = np.minimum(weight, 1)
    deviation_factor = class_sizes / (class_sizes - removed_weight)
    coefficient = removed_weight * deviation_factor / df
    determinant_ratio = 1 - coefficient * squared_distances
    determinant_ratio[~(determinant_ratio > MIN_DETERMINANT_RATIO)] = np.nan
    return _Downdate(deviation_factor, coefficient, determinant_ratio, 1 - removed_weight / df)


def _compute_fisher_likelihoods(
    sample: Sample, model: PooledModel, mean_distances: Floats, rows: slice
) -> Floats:
    """Apply the Sherman-Morrison formula. A row's entries are NaN if its downdate is singular."""
    class_indices = sample.class_indices[rows].astype(np.int64)
    own_entries = class_indices, np.arange(len(class_indices))
    deviations = (sample.X[rows] - model.means[class_indices]) @ model.whitener
    squared_norms = np.einsum("ij,ij->i", deviations, deviations)
    projections = (model.means - model.means[0]) @ model.whitener @ deviations.T
    projections = projections[own_entries] - projections  # on the own mean minus each class's
    df = model.sizes.sum() - len(model.sizes)
    downdate = _compute_downdate(sample.weight[rows], model.sizes[class_indices], df, squared_norms)
    distances = squared_norms + 2 * projections + mean_distances.take(class_indices, axis=1)
    distances += (
        downdate.coefficient / downdate.determinant_ratio * (squared_norms + projections) ** 2
    )
    distances[own_entries] = (
        downdate.deviation_factor**2 * squared_norms / downdate.determinant_ratio
    )
    return -downdate.df_ratio / 2 * distances


def _compute_reduced_rank_likelihoods(
    sample: Sample, model: PooledModel, row: int, stds: Floats
) -> Floats:
    """Score a `row` without which one column is redundant, such as the only row of a category.

    The refit would exclude that column. Equivalently, the row is moved along that column onto the
    hyperplane that holds all other rows, within which the whitened scatter is unchanged.
    Returns NaN if the downdate is singular for another reason.
    """
    class_index = int(sample.class_indices[row])
    from_means = (sample.X[row] - model.means) @ model.whitener
    deviation = from_means[class_index].copy()
    null_vector = model.whitener @ deviation
    column = _find_redundant_column(sample, row, np.abs(null_vector) * stds)
    if column is None:
        return np.full(len(model.sizes), np.nan)
    removed_weight = min(sample.weight[row], 1)
    own_size = model.sizes[class_index]
    from_means[class_index] *= own_size / (own_size - removed_weight)
    displacement = (from_means[class_index] @ deviation) / null_vector[column]
    from_means -= displacement * model.whitener[column]
    df_ratio = 1 - removed_weight / (model.sizes.sum() - len(model.sizes))
    return -df_ratio / 2 * np.vecdot(from_means, from_means)


def _find_redundant_column(sample: Sample, row: int, null_vector_terms: Floats) -> int | None:
    """Return the one column that becomes constant or dependent without `row`, if there is one."""
    support = np.flatnonzero(null_vector_terms > MIN_NULL_VECTOR_TERM * null_vector_terms.max())
    columns = find_independent_columns(sample.X[:, support], _remove_observation(sample, row))
    redundant = np.delete(support, columns.kept)
    return int(redundant[0]) if len(redundant) == 1 else None


def _remove_observation(sample: Sample, row: int) -> Floats:
    """Return the sample's weights without one observation of `row`."""
    weight = sample.weight.copy()
    weight[row] = max(weight[row] - 1, 0)
    return weight


def _build_result(
    sample: Sample, log_likelihoods: Floats, priors: Floats, fit_function: Callable[..., Fit]
) -> LeaveOneOut | None:
    """Add priors and costs to `log_likelihoods`, and refit for each row that has a NaN."""
    refit_rows = np.flatnonzero(np.isnan(log_likelihoods).any(axis=0))
    if len(refit_rows) > MAX_REFITS:
        return None
    scores = log_likelihoods.T + compute_class_offsets(priors, sample.costs)
    if sample.is_binary:
        scores = scores[:, 1] - scores[:, 0]
    for row in refit_rows.tolist():
        fit = fit_function(replace(sample, weight=_remove_observation(sample, row)), priors=priors)
        scores[row] = fit.rule.scores(sample.X[row, None])[0]
    is_misclassified = ~(compute_margins(scores, sample.class_indices) > 0)
    return LeaveOneOut(
        sum_weights(sample.weight[is_misclassified]),
        is_misclassified,
        scores,
        compute_confusion_matrix(scores, is_misclassified, sample.class_indices, sample.weight),
    )
