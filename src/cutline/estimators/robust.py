"""Estimators for the robust rules."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from cutline.core.arrays import Floats, Ints
from cutline.core.fit import Fit
from cutline.core.formulation import ERRORS
from cutline.core.sample import Sample
from cutline.core.statistics.priors import Priors
from cutline.estimators.classical import ProbabilisticDiscriminant
from cutline.methods import FILTER, MCD


class TrimmedDiscriminant(ProbabilisticDiscriminant):
    """An estimator that fits Fisher's rule after it has excluded outliers."""

    cutoff_: float
    set_aside_: Ints
    distances_: Floats

    def _set_fitted_attributes(self, fit: Fit, sample: Sample) -> None:
        super()._set_fitted_attributes(fit, sample)
        assert fit.set_aside is not None
        assert fit.distances is not None
        self.cutoff_ = fit.details["cutoff"]
        self.set_aside_ = fit.set_aside
        self.distances_ = fit.distances


class FilterDiscriminant(TrimmedDiscriminant):
    """Okwonu's filter rule: Fisher's rule without the observations far from their class mean.

    Parameters
    ----------
    cutoff : float, default=None
        Squared distance beyond which an observation is excluded as an outlier. None uses the
        0.975 quantile of chi-square.
    iterate : bool, default=False
        Whether to filter the remaining observations again until none is excluded.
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
    coef_ : ndarray of shape (1, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,)
        Constant term of the score.
    rule_ : LinearRule
        The fitted rule.
    priors_ : ndarray of shape (n_classes,)
        The prior probabilities used.
    cutoff_ : float
        The cutoff used.
    set_aside_ : ndarray of shape (n_outliers,)
        Indices of the training observations excluded as outliers.
    distances_ : ndarray of shape (n_samples,)
        Squared distance of each training observation from its class.
    classes_ : ndarray of shape (n_classes,)
        Sorted labels. A positive score predicts the second.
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
    >>> model = cutline.FilterDiscriminant().fit(iris.X, iris.positive)
    >>> round(model.cutoff_, 2)
    11.14
    """

    method = FILTER

    def __init__(
        self,
        *,
        cutoff: float | None = None,
        iterate: bool = False,
        priors: Priors = None,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_features: int | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        super().__init__(
            priors=priors,
            objective=objective,
            min_sensitivity=min_sensitivity,
            min_specificity=min_specificity,
            max_features=max_features,
            costs=costs,
        )
        self.cutoff = cutoff
        self.iterate = iterate


class RobustDiscriminant(TrimmedDiscriminant):
    """Fisher's rule without the outliers found by the minimum covariance determinant (MCD).

    Unlike the distances of `FilterDiscriminant`, these are not masked by a cluster of outliers.

    Parameters
    ----------
    cutoff : float, default=None
        Squared distance beyond which an observation is excluded as an outlier. None uses the
        0.975 quantile of chi-square.
    random_state : int, RandomState instance or None, default=0
        Determines the starting subsets of the search.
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
    coef_ : ndarray of shape (1, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,)
        Constant term of the score.
    rule_ : LinearRule
        The fitted rule.
    priors_ : ndarray of shape (n_classes,)
        The prior probabilities used.
    cutoff_ : float
        The cutoff used.
    set_aside_ : ndarray of shape (n_outliers,)
        Indices of the training observations excluded as outliers.
    distances_ : ndarray of shape (n_samples,)
        Squared distance of each training observation from its class.
    classes_ : ndarray of shape (n_classes,)
        Sorted labels. A positive score predicts the second.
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
    >>> model = cutline.RobustDiscriminant().fit(iris.X, iris.positive)
    >>> model.details_["subset_sizes"]
    [27.0, 27.0]
    """

    method = MCD

    def __init__(
        self,
        *,
        cutoff: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
        priors: Priors = None,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_features: int | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        super().__init__(
            priors=priors,
            objective=objective,
            min_sensitivity=min_sensitivity,
            min_specificity=min_specificity,
            max_features=max_features,
            costs=costs,
        )
        self.cutoff = cutoff
        self.random_state = random_state

    def _get_method_options(self) -> dict[str, Any]:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(np.iinfo(np.int32).max)
        return super()._get_method_options() | {"seed": seed}
