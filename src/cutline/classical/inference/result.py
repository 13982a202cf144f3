"""The statistics of a fitted rule."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cutline.classical.inference.box_m import BoxM
from cutline.classical.inference.canonical import (
    CanonicalFunctions,
    ClassDistances,
    ClassificationFunctions,
)
from cutline.classical.inference.leave_one_out import LeaveOneOut
from cutline.classical.inference.univariate import FeatureTests, GroupStatistics
from cutline.classical.inference.wald import RegressionStatistics
from cutline.core.arrays import Floats
from cutline.core.display import Reported
from cutline.core.fit import Fit
from cutline.core.results import ResultTable
from cutline.core.statistics.priors import compute_posteriors
from cutline.methods import get_method


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Statistics(Reported):
    """Tests, coefficients and error rates of a fitted rule, shown as tables by `print`.

    A section is None if the method does not have it, or if the data leave it undefined.

    Attributes
    ----------
    confusion_matrix : ndarray of shape (n_classes, n_classes)
        Training observations by actual class (rows) and predicted class (columns).
    sensitivity, specificity : float or None
        Fraction of the second of two classes, and of the first, that is correct in training.
    auc : float or None
        Area under the ROC curve of the training scores of two classes.
    scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
        Score of each observation; with more than two classes, its score for each.
    fit : Fit
        The `rule`, with its `notes` and `details`.
    groups : GroupStatistics or None
        Class sizes, means and standard deviations.
    feature_tests : FeatureTests or None
        One-way analysis of variance of each feature.
    canonical_functions : CanonicalFunctions or None
        Eigenvalues, coefficients and sequential tests, with one entry for each function.
    class_distances : ClassDistances or None
        Mahalanobis distance and F test of each pair of class means.
    classification : ClassificationFunctions or None
        Fisher's classification function of each class.
    box_m : BoxM or None
        Test of equal covariances.
    regression : RegressionStatistics or None
        Logistic estimates, standard errors and tests.
    left_out : LeaveOneOut or None
        Leave-one-out scores and errors.
    undefined_sections : tuple of str
        Names of the sections that the method has, but that are None for these data.
    """

    method: str
    classes: tuple[Any, ...]
    features: tuple[str, ...]
    costs: tuple[float, ...]
    fit: Fit = field(repr=False)
    scores: Floats = field(repr=False)
    confusion_matrix: Floats
    sensitivity: float | None
    specificity: float | None
    auc: float | None
    groups: GroupStatistics | None = None
    feature_tests: FeatureTests | None = None
    canonical_functions: CanonicalFunctions | None = None
    class_distances: ClassDistances | None = None
    classification: ClassificationFunctions | None = None
    box_m: BoxM | None = None
    regression: RegressionStatistics | None = None
    left_out: LeaveOneOut | None = field(default=None, repr=False)
    undefined_sections: tuple[str, ...] = ()

    @property
    def canonical(self) -> CanonicalFunctions | None:
        """`canonical_functions`; for two classes, without the axis of their single function."""
        if self.canonical_functions is None or len(self.classes) > 2:
            return self.canonical_functions
        return self.canonical_functions.get_first_function()

    @property
    def eigenvalues(self) -> Floats | None:
        """The eigenvalue of each canonical function, in descending order."""
        return None if self.canonical_functions is None else self.canonical_functions.eigenvalue

    @property
    def confusion_matrix_cv(self) -> Floats | None:
        """The leave-one-out counterpart of `confusion_matrix`."""
        return None if self.left_out is None else self.left_out.confusion_matrix

    @property
    def distances(self) -> Floats | None:
        """Squared distance of each observation from its class, for a robust method."""
        return self.fit.distances

    @property
    def posteriors(self) -> Floats | None:
        """Probabilities of shape (n_samples, n_classes), if the scores are log odds."""
        if not get_method(self.method).has_posteriors:
            return None
        return compute_posteriors(self.scores, self.costs)

    @property
    def leave_one_out(self) -> float | None:
        """The leave-one-out error rate."""
        if self.left_out is None or self.groups is None:
            return None
        return self.left_out.errors / float(self.groups.sizes.sum())

    def to_dict(self) -> dict[str, Any]:
        """Return the statistics as JSON values, without those of single observations.

        Returns
        -------
        dict
            An undefined or infinite number is None, and an undefined section is omitted.
        """
        values = {
            "sensitivity": self.sensitivity,
            "specificity": self.specificity,
            "auc": self.auc,
            "eigenvalues": self.eigenvalues,
            "confusion_matrix": self.confusion_matrix,
            "confusion_matrix_cv": self.confusion_matrix_cv,
        }
        result = {key: to_json_value(value) for key, value in values.items() if value is not None}
        sections = {
            "groups": self.groups,
            "feature_tests": self.feature_tests,
            "canonical": self.canonical,
            "class_distances": self.class_distances,
            "classification": self.classification,
            "box_m": self.box_m,
            "regression": self.regression,
        }
        for name, section in sections.items():
            if section is not None:
                fields = section._asdict()
                result[name] = {key: to_json_value(value) for key, value in fields.items()}
        if self.left_out is not None:
            result["leave_one_out"] = {"errors": self.left_out.errors, "rate": self.leave_one_out}
        return result

    def tables(self) -> list[ResultTable]:
        """Return the statistics as tables.

        Returns
        -------
        list of ResultTable
            Each has a `title`, `columns`, `rows`, and `to_frame()` for pandas.
        """
        return list(self.build_content().tables)


def to_json_value(value: Any) -> Any:
    """Convert arrays and tuples to lists, and numbers that are not finite to None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
