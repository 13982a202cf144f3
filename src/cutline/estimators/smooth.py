"""The estimator for the smoothed 0-1 loss."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from numpy.typing import ArrayLike

from cutline.core.formulation import ERRORS, Signs
from cutline.core.sample import encode_groups
from cutline.estimators.base import BaseDiscriminant
from cutline.estimators.validation import check_training_data
from cutline.methods import SMOOTH


class SmoothDiscriminant(BaseDiscriminant):
    """A linear rule that minimizes a smoothed, regularized 0-1 loss, for a low test error.

    The smoothing and the penalty are tuned by inner cross-validation. The loss is bounded, so
    outliers have little influence. The fit is deterministic.

    Parameters
    ----------
    signs : sequence or dict, default=None
        +1 for a coefficient that must be nonnegative, -1 for nonpositive, and 0 for
        unconstrained: one for each feature, or by feature name.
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
        Coefficients, in the units of `X`. They are not log odds ratios.
    intercept_ : ndarray of shape (1,)
        Constant term of the score.
    rule_ : LinearRule
        The fitted rule.
    classes_ : ndarray of shape (n_classes,)
        Sorted labels. A positive score predicts the second.
    notes_ : tuple of str
        Messages about the fit, such as which features were excluded.
    details_ : dict
        `inner_folds`, and for each of the `candidates` its `shape`, `penalty` and `weight`.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had string column names.

    Examples
    --------
    >>> import cutline
    >>> banknotes = cutline.paper_table("banknote")
    >>> model = cutline.SmoothDiscriminant().fit(banknotes.X, banknotes.positive)
    >>> model.score(banknotes.X, banknotes.positive)
    0.995
    """

    method = SMOOTH

    def __init__(
        self,
        *,
        signs: Signs | None = None,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_features: int | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.signs = signs
        self.objective = objective
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.max_features = max_features
        self.costs = costs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune and fit the rule.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite feature values.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight 3 gives the same rule as three copies of it.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label, such as those of one patient, stay in one inner fold.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        InputError
            If the data or a parameter is invalid.
        """
        sample, classes = check_training_data(X, y, sample_weight, self.costs)
        if groups is not None:
            sample = replace(sample, groups=encode_groups(groups, len(sample.X)))
        return self._fit_validated_data(X, sample, classes)
