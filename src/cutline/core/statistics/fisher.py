"""Fisher's linear discriminant functions, from the class means and a pooled covariance."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.rule import LinearRule, MulticlassLinearRule
from cutline.core.sample import Sample
from cutline.core.statistics.pooling import PooledModel, estimate_pooled_model
from cutline.core.statistics.priors import (
    Priors,
    break_class_ties,
    build_constant_rule,
    compute_class_offsets,
    compute_log_odds_offset,
    resolve_priors,
)
from cutline.core.statistics.tolerances import INPUT_RTOL


class DiscriminantFunction(NamedTuple):
    """The log likelihood ratio of a mean m against a reference mean r."""

    coef: Floats  # S^-1 (m - r)
    intercept: Floats  # -coef . (r + m) / 2
    has_distinct_means: Bools  # the Mahalanobis distance exceeds its rounding error


def compute_discriminant_function(
    mean: Floats, reference_mean: Floats, whitener: Floats
) -> DiscriminantFunction:
    """The arguments, and so the result, may have leading axes of classes or of a batch."""
    mean_sum = reference_mean + mean
    whitened_difference = np.vecmat(mean - reference_mean, whitener)
    coef = np.matvec(whitener, whitened_difference)
    squared_distance = np.vecdot(whitened_difference, whitened_difference)
    squared_magnitude = 1 + np.vecdot(mean_sum * mean_sum, np.vecdot(whitener, whitener))
    has_distinct_means = squared_distance > INPUT_RTOL**2 * squared_magnitude
    return DiscriminantFunction(coef, -np.vecdot(coef, mean_sum) / 2, has_distinct_means)


def build_fisher_rule(
    model: PooledModel, priors: Floats, costs: tuple[float, ...]
) -> LinearRule | MulticlassLinearRule:
    """Return Fisher's rule, which is constant if all class means are equal."""
    if len(priors) == 2:
        return _build_binary_rule(model, compute_log_odds_offset(priors, costs))
    function = compute_discriminant_function(model.means, priors @ model.means, model.whitener)
    offsets = compute_class_offsets(priors, costs)
    if not function.has_distinct_means.any():
        return MulticlassLinearRule(np.zeros_like(function.coef), break_class_ties(offsets))
    return MulticlassLinearRule(function.coef, function.intercept + offsets)


def compute_fisher_rule(sample: Sample, priors: Priors = None) -> LinearRule:
    """Return Fisher's rule for a `sample` of two classes."""
    model = estimate_pooled_model(sample)
    offset = compute_log_odds_offset(resolve_priors(priors, model.sizes), sample.costs)
    return _build_binary_rule(model, offset)


def _build_binary_rule(model: PooledModel, log_odds_offset: float) -> LinearRule:
    first_mean, second_mean = model.means
    function = compute_discriminant_function(second_mean, first_mean, model.whitener)
    if not function.has_distinct_means:
        return build_constant_rule(len(function.coef), log_odds_offset)
    return LinearRule(function.coef, float(function.intercept) + log_odds_offset)
