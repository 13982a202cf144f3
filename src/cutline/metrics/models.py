"""One interface to the predictions of any fitted model. scikit-learn is never imported."""

from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools, ClassIndices, Floats
from cutline.core.calibration import Calibration
from cutline.core.errors import InputError
from cutline.core.evaluation import find_misclassified
from cutline.core.rule import Rule
from cutline.core.sample import check_feature_matrix
from cutline.core.serialization import SavedRule, get_feature_count
from cutline.core.solution import Solution

MIN_PROBABILITY = np.finfo(float).tiny  # keeps log odds finite


class ModelPredictions(NamedTuple):
    scores: Floats  # as a rule's: one for each row with two classes, else one for each class
    is_misclassified: Bools
    calibration: Calibration | None = None
    probabilities: Floats | None = None  # of the second class, from a model without `calibration`

    def compute_probabilities(self) -> Floats | None:
        if self.calibration:
            return self.calibration.compute_probabilities(self.scores)
        return self.probabilities

    def take_rows(self, rows: Bools) -> ModelPredictions:
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return ModelPredictions(
            self.scores[rows], self.is_misclassified[rows], self.calibration, probabilities
        )


def get_model_classes(name: str, model: Any) -> tuple[Any, ...]:
    if isinstance(model, SavedRule | Solution):
        return tuple(model.classes)
    if isinstance(model, type) or not hasattr(model, "classes_"):
        raise InputError(
            f"{name} is {model!r}; it must be a fitted classifier, a Solution or a SavedRule."
        )
    return tuple(np.asarray(model.classes_).tolist())


def predict_with_model(model: Any, X: Any, class_indices: ClassIndices) -> ModelPredictions:
    if isinstance(model, SavedRule):
        values = model.encode_features(X)
        return predict_with_rule(model.rule, values, class_indices, model.calibration)
    if isinstance(model, Solution):
        values = check_feature_matrix(X, None)[0]
        if values.shape[1] != (feature_count := get_feature_count(model.rule)):
            raise InputError(f"The rule has {feature_count} features, but X has {values.shape[1]}.")
        return predict_with_rule(model.rule, values, class_indices, None)
    if isinstance(getattr(model, "rule_", None), Rule):
        model.decision_function(X)  # validates the names of the features
        values = check_feature_matrix(X, None, allow_nan=model.allows_nan)[0]
        return predict_with_rule(model.rule_, values, class_indices, model.calibration_)
    return _predict_with_estimator(model, X, class_indices)


def predict_with_rule(
    rule: Rule, X: Floats, class_indices: ClassIndices, calibration: Calibration | None
) -> ModelPredictions:
    _check_row_count(len(X), class_indices)
    return ModelPredictions(rule.scores(X), find_misclassified(rule, X, class_indices), calibration)


def compute_estimator_scores(model: Any, X: Any) -> Floats:
    """Return a two-class estimator's decision function, or its log odds, or else its class."""
    if hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(X), float).ravel()
    if hasattr(model, "predict_proba"):
        return compute_estimator_log_odds(model, X)
    return np.where(np.ravel(model.predict(X)) == model.classes_[1], 1.0, -1.0)


def compute_estimator_log_odds(model: Any, X: Any) -> Floats:
    probabilities = np.asarray(model.predict_proba(X), float)
    log_probabilities = np.log(np.maximum(probabilities, MIN_PROBABILITY))
    return log_probabilities[:, 1] - log_probabilities[:, 0]


def _predict_with_estimator(model: Any, X: Any, class_indices: ClassIndices) -> ModelPredictions:
    classes = np.asarray(model.classes_)
    predicted = np.ravel(model.predict(X))
    _check_row_count(len(predicted), class_indices)
    is_misclassified = predicted != classes[class_indices]
    if len(classes) > 2:
        return ModelPredictions((predicted[:, None] == classes).astype(float), is_misclassified)
    scores = compute_estimator_scores(model, X)
    if not np.isfinite(scores).all():
        row = np.flatnonzero(~np.isfinite(scores))[0]
        raise InputError(f"{type(model).__name__} gives no finite score at row index {row}.")
    probabilities = None
    if hasattr(model, "predict_proba"):
        probabilities = np.asarray(model.predict_proba(X), float)[:, 1]
    return ModelPredictions(scores, is_misclassified, probabilities=probabilities)


def _check_row_count(row_count: int, class_indices: ClassIndices) -> None:
    if row_count != len(class_indices):
        raise InputError(f"X has {row_count} rows, but y has {len(class_indices)} labels.")
