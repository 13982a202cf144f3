"""The cross-validated errors of a scorecard of each size, beside logistic regression."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.analysis.cross_validation import estimate_error
from cutline.analysis.evaluated_fit import EvaluatedFit, ScorecardComparison
from cutline.analysis.progress import ProgressObserver
from cutline.core.formulation import MIN_SENSITIVITY, MIN_SPECIFICITY
from cutline.core.sample import Sample
from cutline.methods import LOGISTIC

_OBJECTIVE_OPTIONS = ("objective", MIN_SENSITIVITY, MIN_SPECIFICITY)


def compare_scorecard(
    result: EvaluatedFit, options: Mapping[str, Any], observer: ProgressObserver
) -> ScorecardComparison:
    """Cross-validate on the folds of `result.cross_validation`. `options` are those of the fit."""
    solution = result.fit.scorecard
    own_estimate = result.cross_validation
    assert solution is not None
    assert own_estimate is not None
    seed = own_estimate.seed
    is_selected = options.get("select_size", False)
    by_size = {}
    for size in solution.by_size:
        if size == solution.size and not is_selected:
            by_size[size] = own_estimate
        elif size > 0:
            size_options = {**options, "max_features": size, "select_size": False}
            by_size[size] = estimate_error(result, size_options, observer, seed)
    selected_size = own_estimate
    if not is_selected:
        selected_size = estimate_error(result, {**options, "select_size": True}, observer, seed)
    dataset = replace(result.dataset, sample=fill_missing_values(result.dataset.sample))
    logistic_options = {name: options[name] for name in _OBJECTIVE_OPTIONS if name in options}
    logistic = estimate_error(
        replace(result, method=LOGISTIC, dataset=dataset), logistic_options, observer, seed
    )
    return ScorecardComparison(by_size, selected_size, logistic)


def fill_missing_values(sample: Sample) -> Sample:
    """Apply the missing-indicator method: NaN becomes 0, and its feature gets an indicator."""
    is_missing = np.isnan(sample.X)
    incomplete = np.flatnonzero(is_missing.any(axis=0))
    names = [f"{sample.features[index]} is missing" for index in incomplete]
    X = np.hstack([np.where(is_missing, 0.0, sample.X), is_missing[:, incomplete]])
    features = (*sample.features, *names)
    return replace(sample, X=np.ascontiguousarray(X), features=features, predictors=())
