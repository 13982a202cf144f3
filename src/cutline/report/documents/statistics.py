"""The report content of a `Statistics` result."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cutline.classical.inference.box_m import BoxM
from cutline.classical.inference.canonical import (
    CanonicalFunctions,
    ClassDistances,
    ClassificationFunctions,
)
from cutline.classical.inference.result import Statistics, to_json_value
from cutline.classical.inference.univariate import FeatureTests, GroupStatistics
from cutline.classical.inference.wald import RegressionStatistics
from cutline.core.arrays import Floats
from cutline.core.results import ReportContent, ResultTable
from cutline.core.rule import list_class_pairs
from cutline.methods import get_method
from cutline.report.documents.content import build_content

NORMAL_QUANTILE_975 = 1.959963984540054
CONSTANT_LABEL = "(constant)"
# The sections whose absence needs an explanation. The fit's own notes explain separation.
SECTION_TITLES = {
    "canonical_functions": "Wilks' lambda and the canonical functions",
    "box_m": "Box's M",
    "left_out": "leave-one-out errors",
}

Columns = dict[str, Iterable[Any]]  # the cells of each column, by heading


@build_content.register
def build_statistics_content(result: Statistics) -> ReportContent:
    summary = [f"A positive score predicts {result.classes[1]}."]
    if len(result.classes) > 2:
        summary = ["The class with the largest score is predicted."]
    if priors := result.fit.details.get("priors"):
        entries = (f"{label} {p:.4g}" for label, p in zip(result.classes, priors, strict=True))
        summary.append(f"Priors: {', '.join(entries)}.")
    title = f"Statistics of {get_method(result.method).title}"
    return ReportContent(title, summary, list(_build_tables(result)), result.fit.notes)


def _build_tables(result: Statistics) -> Iterator[ResultTable]:
    yield _build_accuracy_table(result)
    if result.confusion_matrix_cv is not None:
        yield _build_classification_results_table(result, result.confusion_matrix_cv)
    if result.groups is not None:
        yield _build_means_table(result, result.groups)
    if result.feature_tests is not None:
        yield _build_feature_tests_table(result, result.feature_tests)
    if result.canonical_functions is not None:
        yield from _build_canonical_tables(result, result.canonical_functions)
    if result.class_distances is not None and len(result.classes) > 2:
        yield _build_distances_table(result, result.class_distances)
    if result.classification is not None:
        yield _build_classification_table(result, result.classification)
    if result.box_m is not None:
        yield _build_box_m_table(result.box_m)
    if result.regression is not None:
        yield _build_estimates_table(result, result.regression)
        yield _build_model_fit_table(result.regression)


def _build_table(title: str, columns: Columns, note: str = "") -> ResultTable:
    rows = list(zip(*columns.values(), strict=True))
    return ResultTable(title, list(columns), to_json_value(rows), note)


def _build_single_row_table(title: str, cells: dict[str, Any], note: str = "") -> ResultTable:
    return _build_table(title, {heading: [cell] for heading, cell in cells.items()}, note)


def _build_accuracy_table(result: Statistics) -> ResultTable:
    cells: dict[str, Any]
    if len(result.classes) == 2:
        negative_label, positive_label = result.classes
        cells = {
            "Sensitivity": result.sensitivity,
            "Specificity": result.specificity,
            "AUC": result.auc,
        }
        note = (
            f"Sensitivity is the fraction of class {positive_label} classified correctly, and "
            f"specificity that of class {negative_label}; these and the AUC are of the training "
            "data."
        )
    else:
        matrix = result.confusion_matrix
        cells = {
            "Accuracy": matrix.trace() / matrix.sum(),
            "Balanced accuracy": (matrix.diagonal() / matrix.sum(axis=1)).mean(),
        }
        note = (
            "Accuracy is the fraction of the training data classified correctly, and balanced "
            "accuracy the mean of that fraction over the classes."
        )
    if result.left_out is not None:
        cells["Leave-one-out errors"] = result.left_out.errors
    titles = [title for name, title in SECTION_TITLES.items() if name in result.undefined_sections]
    if titles:
        note += (
            " Undefined, as a covariance is singular or shrunk, or there are too few observations: "
            f"{'; '.join(titles)}."
        )
    return _build_single_row_table("Accuracy", cells, note)


def _build_classification_results_table(result: Statistics, matrix_cv: Floats) -> ResultTable:
    class_count = len(result.classes)
    counts = np.vstack([result.confusion_matrix, matrix_cv])
    columns: Columns = {
        "Classification": ["Original"] * class_count + ["Cross-validated"] * class_count,
        "Class": list(map(str, result.classes)) * 2,
    }
    for label, column in zip(result.classes, counts.T, strict=True):
        columns[f"Predicted {label}"] = list(map(_simplify_number, column))
    correct = np.append(result.confusion_matrix.diagonal(), matrix_cv.diagonal())
    columns["Correct %"] = 100 * correct / counts.sum(axis=1)
    note = "In cross-validation, each observation is classified by the rule fitted to all others."
    return _build_table("Classification results", columns, note)


def _simplify_number(value: float) -> float:
    return int(value) if value.is_integer() else value


def _build_means_table(result: Statistics, groups: GroupStatistics) -> ResultTable:
    columns: Columns = {"Predictor": result.features}
    sizes = []
    for index, label in enumerate(result.classes):
        columns[f"Mean {label}"] = groups.means[index]
        columns[f"SD {label}"] = groups.deviations[index]
        sizes.append(f"{label} {groups.sizes[index]:.10g}")
    return _build_table("Class means", columns, f"Observations: {', '.join(sizes)}.")


def _build_feature_tests_table(result: Statistics, tests: FeatureTests) -> ResultTable:
    columns: Columns = {
        "Predictor": result.features,
        "Wilks' lambda": tests.wilks_lambda,
        "F": tests.F,
        "p": tests.p,
    }
    note = f"F has {len(result.classes) - 1} and {tests.df2:.10g} degrees of freedom."
    return _build_table("Univariate tests of equal means", columns, note)


def _get_test_values(test: CanonicalFunctions | BoxM) -> dict[str, Any]:
    return {
        "Chi-square": test.chi_square,
        "df": test.df,
        "p": test.chi_square_p,
        "F": test.F,
        "df2": test.df2,
        "p of F": test.F_p,
    }


def _build_canonical_tables(
    result: Statistics, functions: CanonicalFunctions
) -> Iterator[ResultTable]:
    yield _build_eigenvalue_table(result, functions)
    yield _build_wilks_table(functions)
    yield _build_canonical_coefficients_table(result, functions)
    if len(result.classes) > 2:
        columns: Columns = {"Class": map(str, result.classes)}
        columns |= _name_function_columns("Function", functions.centroids)
        yield _build_table("Centroids", columns, "The mean canonical scores of each class.")
        columns = {"Predictor": result.features}
        columns |= _name_function_columns("Function", functions.structure)
        columns |= _name_function_columns("Total", functions.structure_total)
        note = "Correlations with each function's score, within classes and in total."
        yield _build_table("Structure matrix", columns, note)


def _name_function_columns(heading: str, values: Iterable[Any]) -> Columns:
    """Number the `heading` of each function's `values`, unless there is only one function."""
    columns = list(values)
    if len(columns) == 1:
        return {heading: columns[0]}
    return {f"{heading} {number}": column for number, column in enumerate(columns, 1)}


def _build_eigenvalue_table(result: Statistics, functions: CanonicalFunctions) -> ResultTable:
    columns: Columns = {
        "Eigenvalue": functions.eigenvalue,
        "Canonical correlation": functions.canonical_correlation,
    }
    if len(result.classes) == 2:
        columns["Mahalanobis D^2"] = functions.mahalanobis_d2
        for label, centroid in zip(result.classes, functions.centroids.T, strict=True):
            columns[f"Centroid {label}"] = centroid
        return _build_table("Canonical function", columns)
    columns = {"Function": range(1, len(functions.eigenvalue) + 1)} | columns
    columns["% of variance"] = 100 * functions.variance_fraction
    columns["Cumulative %"] = 100 * functions.variance_fraction.cumsum()
    return _build_table("Canonical functions", columns)


def _build_wilks_table(functions: CanonicalFunctions) -> ResultTable:
    columns: Columns = {"Wilks' lambda": functions.wilks_lambda, **_get_test_values(functions)}
    columns["df2"] = map(_simplify_number, functions.df2)
    note = "The chi-square is Bartlett's approximation; F is exact for normal classes."
    if (count := len(functions.eigenvalue)) > 1:
        ranges = [f"{first} through {count}" for first in range(1, count)]
        columns = {"Functions": [*ranges, str(count)]} | columns
        note = (
            "Each row tests that the class means are equal on those functions. The chi-square is "
            "Bartlett's approximation, and F is Rao's."
        )
    return _build_table("Multivariate test of equal means", columns, note)


def _build_canonical_coefficients_table(
    result: Statistics, functions: CanonicalFunctions
) -> ResultTable:
    def append_empty_cell(values: Floats) -> list[list[Any]]:
        return [[*function_values, None] for function_values in values]

    columns: Columns = {"Predictor": [*result.features, CONSTANT_LABEL]}
    columns |= _name_function_columns("Raw", np.column_stack([functions.raw, functions.constant]))
    columns |= _name_function_columns("Standardized", append_empty_cell(functions.standardised))
    note = (
        f"Scores increase from {result.classes[0]} toward {result.classes[-1]}; other programs may "
        "give the opposite sign. Raw coefficients give the score a within-class variance of 1, "
        "and standardized ones are per pooled SD."
    )
    if len(result.classes) == 2:
        columns["Structure"] = append_empty_cell(functions.structure)[0]
        columns["Structure (total)"] = append_empty_cell(functions.structure_total)[0]
        note += " Structure is the correlation with the score, within classes and in total."
    return _build_table("Canonical coefficients", columns, note)


def _build_distances_table(result: Statistics, distances: ClassDistances) -> ResultTable:
    first, second = np.transpose(list_class_pairs(len(result.classes)))
    labels = np.array(list(map(str, result.classes)))
    columns: Columns = {
        "Class": labels[first],
        "Other class": labels[second],
        "Mahalanobis D^2": distances.mahalanobis_d2[first, second],
        "F": distances.F[first, second],
        "p": distances.p[first, second],
    }
    note = (
        f"F has {distances.df} and {distances.df2:.10g} degrees of freedom. The p values are not "
        "adjusted for multiple comparisons."
    )
    return _build_table("Pairwise distances", columns, note)


def _build_classification_table(
    result: Statistics, functions: ClassificationFunctions
) -> ResultTable:
    columns: Columns = {"Predictor": [*result.features, CONSTANT_LABEL]}
    for index, label in enumerate(result.classes):
        columns[f"Class {label}"] = [*functions.coef[index], functions.constants[index]]
    note = (
        "The largest function gives the most probable class. Constants include priors, not costs."
    )
    return _build_table("Classification functions", columns, note)


def _build_box_m_table(test: BoxM) -> ResultTable:
    cells = {"M": test.M, **_get_test_values(test)}
    cells["df2"] = _simplify_number(test.df2)
    note = "A small p indicates unequal covariances, or classes that are not normal."
    return _build_single_row_table("Box's test of equal covariances", cells, note)


def _build_estimates_table(result: Statistics, regression: RegressionStatistics) -> ResultTable:
    coef = regression.estimates[1:]
    half_widths = NORMAL_QUANTILE_975 * regression.standard_errors[1:]
    with np.errstate(over="ignore"):
        columns: Columns = {
            "Predictor": [CONSTANT_LABEL, *result.features],
            "Estimate": regression.estimates,
            "SE": regression.standard_errors,
            "z": regression.z,
            "p": regression.p,
            "Odds ratio": [None, *np.exp(coef)],
            "95% CI lower": [None, *np.exp(coef - half_widths)],
            "95% CI upper": [None, *np.exp(coef + half_widths)],
        }
    note = (
        f"Log odds of {result.classes[1]} per unit, with Wald tests, and Wald intervals for the "
        "odds ratios. The constant is the estimate before any adjustment for priors or costs."
    )
    return _build_table("Logistic estimates", columns, note)


def _build_model_fit_table(regression: RegressionStatistics) -> ResultTable:
    cells = {
        "Deviance": regression.deviance,
        "Null deviance": regression.null_deviance,
        "df": regression.df,
        "p": regression.likelihood_ratio_p,
        "AIC": regression.aic,
        "Nagelkerke R^2": regression.nagelkerke_r2,
    }
    note = "p is from the likelihood ratio test of all predictors."
    return _build_single_row_table("Logistic fit", cells, note)
