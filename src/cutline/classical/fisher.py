"""Fisher's linear discriminant (LDA). Scores are log odds plus the log cost ratio."""

from typing import NamedTuple

import numpy as np

from cutline.classical.shrinkage import Shrinkage, estimate_shrunk_model, resolve_shrinkage
from cutline.core.arrays import Bools, Floats
from cutline.core.fit import Fit
from cutline.core.notes import Note
from cutline.core.sample import Sample
from cutline.core.statistics.covariance import compute_whitener
from cutline.core.statistics.fisher import build_fisher_rule, compute_discriminant_function
from cutline.core.statistics.moments import ClassMoments, compute_class_moments
from cutline.core.statistics.pooling import PooledModel, estimate_pooled_model
from cutline.core.statistics.priors import Priors, compute_log_odds_offset, resolve_priors

EQUAL_MEANS_NOTE = Note(
    "equal_means",
    "The classes have equal means, so there is no discriminant direction: "
    "the rule is constant, and predicts the same class for every observation.",
)


class RuleBatch(NamedTuple):
    coef: Floats  # shape (n_batch, n_columns)
    intercept: Floats  # NaN for a degenerate sample, which must be fitted on its own


def fit_fisher(sample: Sample, *, priors: Priors = None, shrinkage: Shrinkage = None) -> Fit:
    """Fit Fisher's rule. `priors` defaults to the class sizes."""
    if shrinkage is None:
        model = estimate_pooled_model(sample)
        return build_fisher_fit(model, resolve_priors(priors, model.sizes), sample.costs)
    intensities = resolve_shrinkage(shrinkage, sample)
    model = estimate_shrunk_model(sample, intensities, is_automatic=isinstance(shrinkage, str))
    fit = build_fisher_fit(model, resolve_priors(priors, model.sizes), sample.costs)
    fit.details["shrinkage"] = intensities.tolist()
    return fit


def build_fisher_fit(model: PooledModel, priors: Floats, costs: tuple[float, ...]) -> Fit:
    rule = build_fisher_rule(model, priors, costs)
    notes = (*model.notes, EQUAL_MEANS_NOTE) if rule.is_constant else model.notes
    return Fit(rule, notes, {"priors": priors.tolist()}, pooled_model=model)


def fit_fisher_batch(
    X: Floats, positive: Bools, *, priors: Priors = None, shrinkage: Shrinkage = None
) -> RuleBatch:
    """Fit each sample of `X`, of shape (n_batch, n_rows, n_columns), to the labels `positive`."""
    if shrinkage is not None:
        return RuleBatch(np.zeros((len(X), X.shape[2])), np.full(len(X), np.nan))
    moments = compute_class_moments(X, positive, np.ones(len(positive)))
    return build_rule_batch(moments, resolve_priors(priors, moments.sizes))


def build_rule_batch(moments: ClassMoments, priors: Floats) -> RuleBatch:
    whitener, is_nonsingular = compute_whitener(moments.pooled_covariance, moments.means)
    function = compute_discriminant_function(moments.means[:, 1], moments.means[:, 0], whitener)
    intercept = function.intercept + compute_log_odds_offset(priors)
    is_valid = is_nonsingular & function.has_distinct_means
    return RuleBatch(function.coef, np.where(is_valid, intercept, np.nan))
