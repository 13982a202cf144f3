"""Validation of the plots' arguments. A model is a rule, a solution, a fit or an estimator."""

from collections.abc import Mapping
from typing import Any

from cutline.core.errors import InputError
from cutline.core.rule import Rule
from cutline.core.sample import Sample, make_sample
from cutline.core.scorecard import ScorecardRule
from cutline.core.serialization import get_feature_count


def check_sample(X: Any, y: Any, sample_weight: Any, *, feature_count: int | None = None) -> Sample:
    sample = X if isinstance(X, Sample) else make_sample(X, y, sample_weight)
    if feature_count not in (None, len(sample.features)):
        raise InputError(
            f"This plot needs {feature_count} features, but X has {len(sample.features)}."
        )
    return sample


def to_named_models(models: Any) -> dict[str, Any]:
    return dict(models) if isinstance(models, Mapping) else {"rule": models}


def extract_rule(model: Any, sample: Sample) -> Rule:
    """Return the rule of `model`, after checking that it matches the features of `sample`."""
    rule = get_model_attribute(model, "rule")
    if not isinstance(rule, Rule):
        raise InputError(f"Give a rule, a solution or a fitted cutline estimator, not {model!r}.")
    feature_count = get_feature_count(rule)
    if isinstance(rule, ScorecardRule):
        feature_count = max(feature_count, len(sample.features))
    if feature_count != len(sample.features):
        raise InputError(
            f"The rule has {feature_count} features, but X has {len(sample.features)}."
        )
    fitted_names = tuple(getattr(model, "feature_names_in_", sample.features))
    if fitted_names != sample.features and set(fitted_names) == set(sample.features):
        raise InputError(f"The columns of X must be in the order of the fit: {fitted_names}.")
    return rule


def is_proven_optimal(model: Any) -> bool:
    return getattr(get_model_attribute(model, "solution"), "optimal", False)


def get_model_attribute(model: Any, name: str) -> Any:
    """Return an estimator's fitted attribute, a result's attribute, or else `model` itself."""
    return getattr(model, f"{name}_", getattr(model, name, model))
