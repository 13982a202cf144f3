"""A user's scikit-learn estimator in a study. scikit-learn is imported only if one is passed."""

import math
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools
from cutline.core.errors import FitError, InputError
from cutline.core.fit import Fit
from cutline.core.sample import Sample
from cutline.metrics.models import compute_estimator_log_odds, compute_estimator_scores
from cutline.metrics.platt import collect_training_scores, compute_prior_log_odds
from cutline.studies.scoring import SplitScores


class EstimatorResult(NamedTuple):
    is_misclassified: Bools
    fit: Fit | None  # that of the final estimator, if it is one of cutline's
    scores: SplitScores | None


def prepare_estimator(estimator: Any, seed: int) -> Any:
    """Return a clone in which `random_state=None` is `seed` and `n_jobs=-1` is 1, at any depth."""
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise InputError(f"{estimator!r} is neither a method's name nor an estimator object.")
    from sklearn.base import clone

    overrides = {}
    for path, value in estimator.get_params().items():
        name = path.rpartition("__")[2]
        if name == "random_state" and value is None:
            overrides[path] = seed
        elif name == "n_jobs" and value == -1:
            overrides[path] = 1
    return clone(estimator).set_params(**overrides)


def evaluate_estimator(
    estimator: Any, train: Sample, test: Sample, needs_scores: bool
) -> EstimatorResult:
    """Fit a clone on `train`, and classify the rows of `test`."""
    from cutline.studies.weighted_classifier import (
        UnsupportedEstimatorError,
        find_final_estimator,
        fit_estimator,
    )

    try:
        model = fit_estimator(estimator, train)
        predicted = np.ravel(model.predict(test.X.copy()))  # an estimator may modify its input
        scores = _score_estimator(model, train, test) if needs_scores and train.is_binary else None
    except UnsupportedEstimatorError:
        raise
    except Exception as error:
        raise FitError(f"{type(error).__name__}: {error}") from error
    classes = np.array(train.classes)
    if not np.isin(predicted, classes).all():
        raise InputError(f"{type(estimator).__name__} predicts values other than the labels.")
    is_misclassified = predicted != classes[test.class_indices]
    if needs_scores and not train.is_binary:
        scores = SplitScores((predicted[:, None] == classes).astype(float))
    fit = getattr(find_final_estimator(model), "_fit", None)
    return EstimatorResult(is_misclassified, fit if isinstance(fit, Fit) else None, scores)


def _score_estimator(model: Any, train: Sample, test: Sample) -> SplitScores:
    """Use the estimator's own probabilities, or else calibrate its scores on `train`."""
    scores = compute_estimator_scores(model, test.X.copy())
    if not np.isfinite(scores).all():
        raise ValueError("The estimator's scores are not finite.")
    if hasattr(model, "predict_proba"):
        log_odds = compute_estimator_log_odds(model, test.X.copy())
        if _has_costs_in_weights(model):
            log_odds -= math.log(train.costs[1] / train.costs[0])
        return SplitScores(scores, log_odds)
    training_scores = compute_estimator_scores(model, train.X.copy())
    calibration = collect_training_scores(
        training_scores, train, train.X.shape[1]
    ).fit_calibration()
    prior_log_odds = compute_prior_log_odds(train.positive, train.weight)
    return SplitScores(scores, calibration.compute_log_odds(scores), prior_log_odds)


def _has_costs_in_weights(model: Any) -> bool:
    """Whether the costs reached the final estimator as weights, which scale its odds."""
    from sklearn.utils.validation import has_fit_parameter

    from cutline.studies.weighted_classifier import find_final_estimator

    final = find_final_estimator(model)
    if model.costs is None or getattr(final, "costs", None) == model.costs:
        return False
    return bool(has_fit_parameter(final, "sample_weight"))
