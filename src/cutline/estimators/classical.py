"""Estimators for the classical methods that have posterior probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import Floats
from cutline.core.fit import Fit
from cutline.core.formulation import ERRORS
from cutline.core.sample import Sample
from cutline.core.statistics.priors import Priors, compute_posteriors
from cutline.estimators.base import BaseDiscriminant
from cutline.methods import LOGISTIC, QDA
from cutline.metrics.platt import has_own_probabilities


class ProbabilisticDiscriminant(BaseDiscriminant):
    """An estimator whose scores are log odds, plus the log costs."""

    priors_: Floats

    def __init__(
        self,
        *,
        priors: Priors = None,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_features: int | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.priors = priors
        self.objective = objective
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.max_features = max_features
        self.costs = costs

    @property
    def posterior_costs_(self) -> tuple[float, ...] | None:
        """The costs that `save_rule` stores for the probabilities of more than two classes."""
        has_posteriors = len(self.classes_) > 2 and has_own_probabilities(self.method, self._fit)
        return self._costs if has_posteriors else None

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Compute posterior probabilities. Costs and floors change only `predict`, not these.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite values of the features seen during `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities in the order of `classes_`.
        """
        scores = self.decision_function(X) - self.details_.get("score_shift", 0.0)
        return compute_posteriors(scores, self._costs)

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Compute the logarithm of `predict_proba`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite values of the features seen during `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Log probabilities in the order of `classes_`.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _set_fitted_attributes(self, fit: Fit, sample: Sample) -> None:
        super()._set_fitted_attributes(fit, sample)
        self.priors_ = np.array(fit.details["priors"])


class QuadraticDiscriminant(ProbabilisticDiscriminant):
    """Quadratic discriminant analysis (QDA): normal classes, each with its own covariance.

    Parameters
    ----------
    priors : "equal" or array-like of shape (n_classes,), default=None
        Prior probabilities in the order of `classes_`. None uses the class sizes.
    objective : {"errors", "youden"}, default="errors"
        "youden" gives the two classes equal total costs, as Youden's index does.
    min_sensitivity, min_specificity : float, default=None
        Move the threshold so that out-of-fold and training scores reach this rate.
    max_features : int, default=None
        Use at most this many features, chosen by forward selection on Wilks' lambda.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Attributes
    ----------
    rule_ : QuadraticRule or MulticlassQuadraticRule
        The fitted rule.
    priors_ : ndarray of shape (n_classes,)
        The prior probabilities used.
    classes_ : ndarray of shape (n_classes,)
        Sorted labels. With two, a positive score predicts the second.
    notes_ : tuple of str
        Messages about the fit, such as which features were excluded.
    details_ : dict
        Results specific to the method.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had string column names.

    Examples
    --------
    >>> import cutline
    >>> iris = cutline.paper_table("iris")
    >>> model = cutline.QuadraticDiscriminant().fit(iris.X, iris.positive)
    >>> model.score(iris.X, iris.positive)
    0.97
    """

    method = QDA


class LogisticDiscriminant(ProbabilisticDiscriminant):
    """Unpenalized logistic regression, binary or multinomial, with detection of separation.

    Parameters
    ----------
    priors : "equal" or array-like of shape (n_classes,), default=None
        Prior probabilities in the order of `classes_`. None uses the class sizes.
    objective : {"errors", "youden"}, default="errors"
        "youden" gives the two classes equal total costs, as Youden's index does.
    min_sensitivity, min_specificity : float, default=None
        Move the threshold so that out-of-fold and training scores reach this rate.
    max_features : int, default=None
        Use at most this many features, chosen by forward selection on Wilks' lambda.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        Constant term of the score.
    rule_ : LinearRule or MulticlassLinearRule
        The fitted rule.
    priors_ : ndarray of shape (n_classes,)
        The prior probabilities used.
    separation_ : {"none", "quasi", "complete"}
        Unless "none", no finite estimate exists, and `fit` gives a `FitWarning`.
    classes_ : ndarray of shape (n_classes,)
        Sorted labels. With two, a positive score predicts the second.
    notes_ : tuple of str
        Messages about the fit, such as which features were excluded.
    details_ : dict
        Results specific to the method.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had string column names.

    Examples
    --------
    >>> import cutline
    >>> iris = cutline.paper_table("iris")
    >>> model = cutline.LogisticDiscriminant().fit(iris.X, iris.positive)
    >>> model.separation_
    'none'
    """

    method = LOGISTIC

    separation_: str

    def _set_fitted_attributes(self, fit: Fit, sample: Sample) -> None:
        super()._set_fitted_attributes(fit, sample)
        self.separation_ = fit.details["separation"]
