"""The base class of all estimators: fitting through the method registry, and prediction."""

import warnings
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from cutline.classical.inference.result import Statistics
from cutline.classical.inference.statistics import compute_method_statistics
from cutline.core.arrays import Floats
from cutline.core.calibration import Calibration
from cutline.core.errors import InputError
from cutline.core.evaluation import RuleEvaluation, evaluate_rule
from cutline.core.fit import Fit
from cutline.core.notes import Note, Severity
from cutline.core.rule import (
    LinearRule,
    MulticlassLinearRule,
    PairwiseRule,
    Rule,
    find_predicted_classes,
)
from cutline.core.sample import Sample
from cutline.estimators.validation import (
    check_prediction_data,
    check_training_data,
    set_feature_attributes,
)
from cutline.methods import get_fit_function, get_method, get_option_names, list_formulation_options
from cutline.metrics.platt import build_calibration, prepare_calibration

FINGERPRINT_ROWS = 128  # enough to detect a different sample passed by mistake
CALLER_STACK_LEVEL = 4  # attributes a warning to the caller of `fit`
LINEAR_RULE_TYPES = (LinearRule, MulticlassLinearRule, PairwiseRule)


class FitWarning(UserWarning):
    """The method's own estimate does not exist for these data, and a stated remedy replaces it."""


class BaseDiscriminant(ClassifierMixin, BaseEstimator):
    """A subclass names its `method`, and takes `costs` and the method's options as parameters."""

    method: ClassVar[str]
    allows_nan: ClassVar[bool] = False
    costs: Mapping[Any, float] | None

    classes_: NDArray[Any]
    rule_: Rule
    coef_: Floats
    intercept_: Floats
    notes_: tuple[str, ...]
    details_: dict[str, Any]
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rule.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite feature values.
        y : array-like of shape (n_samples,)
            Labels of two or more classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Frequencies: a row of weight 3 counts as three observations.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        InputError
            If the data or a parameter is invalid.
        KeyboardInterrupt
            If a search is interrupted. The estimator keeps the best rule found.

        Warns
        -----
        FitWarning
            If a covariance is singular, the classes are separated in logistic regression, or
            `big_m` restricts the solution.
        ConvergenceWarning
            If a limit stops the method before its optimum or its proof.
        """
        sample, classes = check_training_data(
            X, y, sample_weight, self.costs, allow_nan=self.allows_nan
        )
        return self._fit_validated_data(X, sample, classes)

    def _fit_validated_data(self, X: ArrayLike, sample: Sample, classes: NDArray[Any]) -> Self:
        fit = self._fit_sample(sample)
        set_feature_attributes(self, X, len(sample.features))
        self.classes_ = classes
        self._set_fitted_attributes(fit, sample)
        self._emit_warnings(fit)
        if not fit.complete and fit.is_interrupted:
            raise KeyboardInterrupt  # otherwise a grid search would continue with its next fit
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Compute the score of each observation.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite values of the features seen during `fit`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, a positive score predicts `classes_[1]`. With more, the largest
            score predicts its class.
        """
        values = self._check_features(X)
        return self.rule_.scores(values)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the class of each observation.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite values of the features seen during `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels. An exact tie gives the first of the tied classes.
        """
        scores = self.decision_function(X)
        return self.classes_.take(find_predicted_classes(scores))

    def recount(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> RuleEvaluation:
        """Count the errors exactly. An observation on the decision boundary is an error.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite values of the features seen during `fit`.
        y : array-like of shape (n_samples,)
            Labels, which must include all `classes_`.
        sample_weight : array-like of shape (n_samples,), default=None
            Frequency of each row.

        Returns
        -------
        RuleEvaluation
            `errors` and `on_plane` in total, `missed` and `sizes` by class, and `wrong` and
            `scores` by observation.
        """
        sample = self._check_labeled_data(X, y, sample_weight)
        return evaluate_rule(self.rule_, sample)

    def statistics(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Statistics:
        """Compute the tests, coefficients and error rates of the fit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training data, which the estimator does not store.
        y : array-like of shape (n_samples,)
            The training labels.
        sample_weight : array-like of shape (n_samples,), default=None
            The training weights.

        Returns
        -------
        Statistics
            The statistics as attributes; `print` shows them as tables.

        Raises
        ------
        InputError
            If the data are not those passed to `fit`.
        """
        sample = self._check_training_sample("statistics", X, y, sample_weight)
        return compute_method_statistics(self.method, sample, self._fit)

    @property
    def calibration_(self) -> Calibration | None:
        """The map from scores to probabilities that `save_rule` stores; None for over 2 classes."""
        return build_calibration(self._fit, self._costs, self._training_scores)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        needs_two_classes = get_method(self.method).multiclass is None or list_formulation_options(
            vars(self)
        )
        tags.classifier_tags.multi_class = not needs_two_classes
        tags.input_tags.allow_nan = self.allows_nan
        return tags

    def _fit_sample(self, sample: Sample) -> Fit:
        return get_fit_function(self.method)(sample, **self._get_method_options())

    def _get_method_options(self) -> dict[str, Any]:
        names = get_option_names(self.method)
        return {name: value for name, value in vars(self).items() if name in names}

    def _set_fitted_attributes(self, fit: Fit, sample: Sample) -> None:
        """Store the results. A subclass extends this with the attributes of its method."""
        self.rule_ = fit.rule
        self.notes_ = fit.notes
        self.details_ = fit.details
        if isinstance(fit.rule, LINEAR_RULE_TYPES):
            self.coef_ = np.array(fit.rule.coef, copy=None, ndmin=2)
            self.intercept_ = np.array(fit.rule.intercept, ndmin=1)
        self._fit = fit
        self._training_scores = prepare_calibration(self.method, fit, sample)
        self._costs = sample.costs
        self._training_fingerprint = _compute_fingerprint(sample)

    def _emit_warnings(self, fit: Fit) -> None:
        for note in fit.notes:
            if isinstance(note, Note) and note.severity is Severity.WARNING:
                warnings.warn(note, FitWarning, stacklevel=CALLER_STACK_LEVEL)
        if not fit.complete:
            message = self._format_convergence_message(fit)
            warnings.warn(message, ConvergenceWarning, stacklevel=CALLER_STACK_LEVEL)

    def _format_convergence_message(self, fit: Fit) -> str:
        return " ".join(fit.notes)

    def _check_features(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "rule_"):  # check_is_fitted costs more than a small prediction
            check_is_fitted(self, "rule_")
        return check_prediction_data(self, X, allow_nan=self.allows_nan)

    def _check_training_sample(
        self, caller: str, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> Sample:
        sample = self._check_labeled_data(X, y, sample_weight)
        if _compute_fingerprint(sample) != self._training_fingerprint:
            raise InputError(
                f"{caller} needs the X, y and sample_weight that were given to fit. "
                "For other data, use recount."
            )
        return sample

    def _check_labeled_data(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> Sample:
        self._check_features(X)
        sample, _ = check_training_data(X, y, sample_weight, None, allow_nan=self.allows_nan)
        fitted_classes = tuple(self.classes_.tolist())
        if sample.classes != fitted_classes:
            raise InputError(
                f"y has the classes {sample.classes}, but the fit had {fitted_classes}."
            )
        return replace(sample, costs=self._costs)


class ErrorCountingDiscriminant(BaseDiscriminant):
    """An estimator that is judged by its training errors, and stores their exact count."""

    errors_: float
    on_plane_: float

    def _set_fitted_attributes(self, fit: Fit, sample: Sample) -> None:
        super()._set_fitted_attributes(fit, sample)
        evaluation = evaluate_rule(fit.rule, sample)
        self.errors_ = evaluation.errors
        self.on_plane_ = evaluation.on_plane


def _compute_fingerprint(sample: Sample) -> tuple[int, int]:
    """Return the row count, and a checksum of a subsample."""
    row_count = len(sample.X)
    step = 1 + row_count // FINGERPRINT_ROWS
    checksum = 0
    for array in (sample.X, sample.class_indices, sample.weight):
        checksum = zlib.crc32(array[::step].tobytes(), checksum)
    return row_count, checksum
