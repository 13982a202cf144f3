"""Computation of the statistics that accompany a fitted rule."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.classical.inference.box_m import BoxM, compute_box_m
from cutline.classical.inference.canonical import (
    compute_canonical_functions,
    compute_class_distance_tests,
    compute_classification_functions,
)
from cutline.classical.inference.leave_one_out import (
    compute_fisher_leave_one_out,
    compute_qda_leave_one_out,
)
from cutline.classical.inference.result import Statistics
from cutline.classical.inference.univariate import compute_feature_tests, compute_group_statistics
from cutline.classical.inference.wald import compute_regression_statistics
from cutline.classical.qda import estimate_quadratic_model
from cutline.core.arrays import Floats
from cutline.core.evaluation import compute_confusion_matrix, find_misclassified
from cutline.core.fit import Fit
from cutline.core.sample import Sample, make_sample
from cutline.core.statistics.moments import (
    compute_class_moments,
    to_frequency_weights,
)
from cutline.core.statistics.priors import Priors
from cutline.core.validation import check_choice
from cutline.methods import FISHER, LOGISTIC, QDA, get_fit_function
from cutline.metrics.roc import RocCurve

Sections = dict[str, Any]  # fields of `Statistics`, by name


def discriminant_statistics(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    method: str = FISHER,
    priors: Priors = None,
    costs: Mapping[Any, float] | None = None,
) -> Statistics:
    """Fit a classical method, and return its tests, coefficients and error rates.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Finite predictor values. A DataFrame supplies the feature names.
    y : array-like of shape (n_samples,)
        Labels of two or more classes.
    sample_weight : array-like of shape (n_samples,), default=None
        Frequencies: a row of weight 3 counts as three observations in every test.
    method : {"fisher", "qda", "logistic"}, default="fisher"
        The method to fit.
    priors : "equal" or array-like of shape (n_classes,), default=None
        Prior probabilities in the order of the sorted labels. None uses the class sizes.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Returns
    -------
    Statistics
        The statistics as attributes; `print` shows them as tables.

    Raises
    ------
    InputError
        If an argument is invalid, or a class is too small for `method`.

    Examples
    --------
    >>> import cutline
    >>> iris = cutline.paper_table("iris")
    >>> cutline.discriminant_statistics(iris.X, iris.positive).leave_one_out
    0.03
    """
    check_choice("method", method, _SECTION_FUNCTIONS)
    sample = make_sample(X, y, sample_weight, costs=costs)
    fit = get_fit_function(method)(sample, priors=priors)
    return compute_method_statistics(method, sample, fit)


def compute_method_statistics(method: str, sample: Sample, fit: Fit) -> Statistics:
    """Compute the training accuracy, and the sections that `method` has."""
    if fit.subset_fit is not None:
        selected = sample.take_columns(fit.details["columns"])
        return compute_method_statistics(method, selected, fit.subset_fit)
    sample = replace(sample, weight=to_frequency_weights(sample.weight))
    is_misclassified = find_misclassified(fit.rule, sample.X, sample.class_indices)
    scores = fit.rule.scores(sample.X)
    matrix = compute_confusion_matrix(scores, is_misclassified, sample.class_indices, sample.weight)
    recalls = (matrix.diagonal() / matrix.sum(axis=1)).tolist()
    sections = _SECTION_FUNCTIONS[method](sample, fit) if method in _SECTION_FUNCTIONS else {}
    if "score_shift" in fit.details:  # these sections describe the rule at its usual threshold
        sections.pop("left_out", None)
        sections.pop("classification", None)
    return Statistics(
        method=method,
        classes=sample.classes,
        features=sample.features,
        costs=sample.costs,
        fit=fit,
        scores=scores,
        confusion_matrix=matrix,
        sensitivity=recalls[1] if sample.is_binary else None,
        specificity=recalls[0] if sample.is_binary else None,
        auc=RocCurve(scores, sample.positive, sample.weight).compute_auc()
        if sample.is_binary
        else None,
        undefined_sections=tuple(name for name, section in sections.items() if section is None),
        **sections,
    )


def _compute_fisher_sections(sample: Sample, fit: Fit) -> Sections:
    priors = np.array(fit.details["priors"])
    groups = compute_group_statistics(sample)
    model = fit.pooled_model
    assert model is not None
    is_testable = not model.is_regularized and model.whitener.any()
    return {
        "groups": groups,
        "feature_tests": compute_feature_tests(groups),
        "canonical_functions": (
            compute_canonical_functions(groups, model, priors) if is_testable else None
        ),
        "class_distances": compute_class_distance_tests(model) if is_testable else None,
        "classification": compute_classification_functions(model, priors),
        "box_m": _compute_kept_box_m(sample, model.whitener) if is_testable else None,
        "left_out": compute_fisher_leave_one_out(sample, model, priors),
    }


def _compute_qda_sections(sample: Sample, fit: Fit) -> Sections:
    groups = compute_group_statistics(sample)
    model = estimate_quadratic_model(sample, sample.weight)
    is_testable = not model.is_regularized and model.whiteners.any()
    return {
        "groups": groups,
        "feature_tests": compute_feature_tests(groups),
        "box_m": _compute_kept_box_m(sample, model.whiteners[0]) if is_testable else None,
        "left_out": compute_qda_leave_one_out(sample, model, np.array(fit.details["priors"])),
    }


def _compute_logistic_sections(sample: Sample, fit: Fit) -> Sections:
    sections: Sections = {"groups": compute_group_statistics(sample)}
    if sample.is_binary:
        sections["regression"] = compute_regression_statistics(sample)
    return sections


def _compute_kept_box_m(sample: Sample, whitener: Floats) -> BoxM | None:
    """Compute Box's M on the columns that `whitener` does not exclude."""
    moments = compute_class_moments(sample.X, sample.class_indices, sample.weight)
    return compute_box_m(moments.take_columns(np.flatnonzero(whitener.any(axis=1))))


_SECTION_FUNCTIONS: dict[str, Callable[[Sample, Fit], Sections]] = {
    FISHER: _compute_fisher_sections,
    QDA: _compute_qda_sections,
    LOGISTIC: _compute_logistic_sections,
}
