"""The estimator for Fisher's linear discriminant, which also transforms to canonical scores."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from cutline.classical.shrinkage import Shrinkage
from cutline.core.arrays import Floats
from cutline.core.fit import Fit
from cutline.core.formulation import ERRORS
from cutline.core.sample import Sample
from cutline.core.statistics.canonical import CanonicalAxes, compute_canonical_axes
from cutline.core.statistics.priors import Priors
from cutline.core.validation import check_integer
from cutline.estimators.classical import ProbabilisticDiscriminant
from cutline.methods import FISHER


class FisherDiscriminant(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ProbabilisticDiscriminant
):
    """Fisher's linear discriminant (LDA): normal classes with a common covariance.

    The pooled covariance has divisor n - n_classes, as in R's `MASS::lda`.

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
    shrinkage : float or "auto", default=None
        From 0 to 1, the weight of a multiple of the identity in the covariance, which depends on
        the units of `X`. "auto" or "ledoit-wolf" shrinks the correlations within each class by
        the Ledoit-Wolf intensity, which does not.
    n_components : int, default=None
        Number of canonical functions that `transform` returns. None gives all: at most
        n_classes - 1 and n_features.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        Constant term of the score.
    rule_ : LinearRule or MulticlassLinearRule
        The fitted rule.
    means_ : ndarray of shape (n_classes, n_features)
        Class means.
    xbar_ : ndarray of shape (n_features,)
        Their prior-weighted mean.
    scalings_ : ndarray of shape (n_features, n_components)
        Raw coefficients of the canonical functions.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Each function's fraction of the between-class variance.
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
    >>> model = cutline.FisherDiscriminant().fit(iris.X, iris.positive)
    >>> model.score(iris.X, iris.positive)
    0.97
    """

    method = FISHER

    means_: Floats

    def __init__(
        self,
        *,
        priors: Priors = None,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_features: int | None = None,
        costs: Mapping[Any, float] | None = None,
        shrinkage: Shrinkage = None,
        n_components: int | None = None,
    ) -> None:
        super().__init__(
            priors=priors,
            objective=objective,
            min_sensitivity=min_sensitivity,
            min_specificity=min_specificity,
            max_features=max_features,
            costs=costs,
        )
        self.shrinkage = shrinkage
        self.n_components = n_components

    @property
    def xbar_(self) -> Floats:
        return self.priors_ @ self.means_

    @property
    def scalings_(self) -> Floats:
        return self._compute_axes().coef.T

    @property
    def explained_variance_ratio_(self) -> Floats:
        return self._compute_axes().variance_fractions

    def transform(self, X: ArrayLike) -> Floats:
        """Compute the canonical scores, which have variance 1 within the classes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite values of the features seen during `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            Scores in descending order of between-class variance, with their origin at `xbar_`.
        """
        values = self._check_features(X)
        return self._compute_axes().compute_scores(values)

    def _fit_sample(self, sample: Sample) -> Fit:
        if self.n_components is not None:
            check_integer("n_components", self.n_components, 1, _count_functions(sample))
        return super()._fit_sample(sample)

    def _set_fitted_attributes(self, fit: Fit, sample: Sample) -> None:
        super()._set_fitted_attributes(fit, sample)
        assert fit.pooled_model is not None
        self.means_ = fit.pooled_model.means
        self._n_features_out = self.n_components or _count_functions(sample)

    def _compute_axes(self) -> CanonicalAxes:
        """Compute them on demand, so that a fit for classification takes no longer."""
        assert self._fit.pooled_model is not None
        axes = compute_canonical_axes(self._fit.pooled_model, self.priors_)
        return axes.resize_axes(self._n_features_out)


def _count_functions(sample: Sample) -> int:
    return min(len(sample.classes) - 1, len(sample.features))
