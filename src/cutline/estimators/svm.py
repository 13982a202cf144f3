"""The estimator for the linear support vector machine."""

from collections.abc import Mapping
from typing import Any

from cutline.core.formulation import ERRORS
from cutline.estimators.base import BaseDiscriminant
from cutline.methods import SVM


class MarginDiscriminant(BaseDiscriminant):
    """The linear support vector machine, with hinge loss and an unpenalized intercept.

    Parameters
    ----------
    C : float, default=1.0
        Weight of the hinge loss. `inf` gives the hard margin, which needs separable classes.
    standardize : bool, default=True
        Whether the margin is measured in standard deviations or in the units of `X`.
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
    >>> model = cutline.MarginDiscriminant().fit(iris.X, iris.positive)
    >>> model.score(iris.X, iris.positive)
    0.96
    """

    method = SVM

    def __init__(
        self,
        *,
        C: float = 1.0,
        standardize: bool = True,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_features: int | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.C = C
        self.standardize = standardize
        self.objective = objective
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.max_features = max_features
        self.costs = costs
