"""The report content of `validate` and `permutation_test`."""

from collections.abc import Iterator, Sequence

from cutline.core.formatting import format_number
from cutline.core.notes import Note
from cutline.core.results import Cell, ReportContent, ResultTable
from cutline.core.sample import FREQUENCY_WEIGHTS, SAMPLING_WEIGHTS
from cutline.methods import format_method_legend
from cutline.metrics.intervals import Estimate
from cutline.report.documents import metrics
from cutline.report.documents.content import build_content
from cutline.report.documents.sentences import describe_costs, format_method_name
from cutline.report.documents.study_sentences import (
    format_estimate_name,
    format_rate_name,
)
from cutline.studies.fit_status import build_fit_status_notes
from cutline.studies.result_tables import RESAMPLING_NOTE, convert_to_percent, make_table
from cutline.studies.selection.selectors import BEST_SUBSET, SelectionOptions
from cutline.studies.selection.stepwise import BY_ERRORS
from cutline.studies.validation.permutation import PermutationTest
from cutline.studies.validation.result import MethodValidation, Validation

MAX_HEADLINE_METHODS = 3
SIGNIFICANCE_LEVEL = 0.05


@build_content.register
def build_validation_content(result: Validation) -> ReportContent:
    tables = [
        _build_errors_table(result),
        *_build_metrics_tables(result),
        *_build_differences_tables(result),
        *_build_thresholds_tables(result),
        _build_selection_table(result),
        _build_resampling_table(result),
        _build_coefficients_table(result),
    ]
    return ReportContent(
        f"{format_estimate_name(result).capitalize()} error",
        _build_summary(result),
        [table for table in tables if table.rows],
        _build_notes(result),
    )


@build_content.register
def build_permutation_content(test: PermutationTest) -> ReportContent:
    verdict = "significantly" if test.p_value <= SIGNIFICANCE_LEVEL else "not significantly"
    headline = (
        f"{format_method_name(test.method)}: the training errors, {format_number(test.errors)}, "
        f"are {verdict} fewer than under permuted labels at the 5% level; {test.extreme_count:,} "
        f"of {test.permutations:,} permutations had as few (p = {test.p_value:.3g})."
    )
    record: dict[str, Cell] = {
        "Method": test.method,
        "Errors": test.errors,
        "Permutations": test.permutations,
        "As extreme": test.extreme_count,
        "Undecided": test.undecided,
        "p": test.p_value,
        "p, ties split": test.p_value_ties_split,
    }
    note = "Ties and undecided permutations count as extreme, so p is conservative."
    return ReportContent(
        "Permutation test",
        [headline, *describe_costs(test.classes, test.costs)],
        [make_table("Permutation test", [record], note)],
        build_fit_status_notes(test.fit_status),
    )


def format_nested_estimate(result: Validation, selection: SelectionOptions) -> str:
    """Return the first method's test error, and the `selection` that each fold repeated."""
    if selection.select == BEST_SUBSET:
        procedure = "the best subset"
    else:
        procedure = f"a {selection.select} selection"
    if selection.by == BY_ERRORS:
        procedure += " by errors"
    if selection.size:
        procedure += f" of size {selection.size:,}"
    headline = _format_headline(result, result.methods[0])
    return f"{headline} This is from {result.description}, with {procedure} inside each fold."


def build_incompleteness_notes(result: Validation) -> list[Note]:
    """Return notes on failed fits, unproven fits, and splits that the budget did not reach."""
    notes = build_fit_status_notes(*(method.fit_status for method in result.methods))
    if result.replicates < result.planned:
        text = f"The time budget ended after {result.replicates:,} of {result.planned:,} splits."
        notes.append(Note("budget_exhausted", text))
    return notes


def _has_unequal_costs(result: Validation) -> bool:
    return len(set(result.costs)) > 1


def _build_summary(result: Validation) -> list[str]:
    fitted = [method for method in result.methods if method.fit_status.has_successful_fit]
    ranked = sorted(fitted, key=lambda method: method.error)
    summary = [_format_headline(result, method) for method in ranked[:MAX_HEADLINE_METHODS]]
    if len(result.methods) == 1:
        summary += metrics.describe_metrics(result.methods[0].metrics, result.prevalence)
    summary += describe_costs(result.classes, result.costs)
    if len(fitted) > 1:
        summary.append(_format_significance(result, fitted))
    summary.append(
        f"The estimates come from {result.description}, on {result.rows_used:,} observations."
    )
    if result.methods[0].selected:
        summary.append("The predictors were selected again on the training set of every split.")
    return summary


def _format_headline(result: Validation, method: MethodValidation) -> str:
    prefix = f"{format_method_name(method.method)}: {format_estimate_name(result)}"
    error = metrics.format_estimate("error_rate", Estimate(method.error, method.interval))
    training_error = f"{100 * method.training_error:.1f} %"
    if not _has_unequal_costs(result):
        return f"{prefix} error {error}; training error {training_error}."
    error_rate = metrics.format_estimate("error_rate", method.metrics["error_rate"])
    return (
        f"{prefix} weighted error rate {error} and error rate {error_rate}; training weighted "
        f"error rate {training_error}."
    )


def _format_significance(result: Validation, fitted: Sequence[MethodValidation]) -> str:
    names = {method.method for method in fitted}
    comparisons = []
    for pair in result.differences:
        if pair.is_significant and {pair.first, pair.second} <= names:
            relation = "better" if pair.difference < 0 else "worse"
            comparisons.append(f"{pair.first} is {relation} than {pair.second}")
    if not comparisons:
        return "No difference between the methods is significant at the 5% level."
    return f"Significant at the 5% level: {', '.join(comparisons)}."


def _build_notes(result: Validation) -> list[Note]:
    notes = build_incompleteness_notes(result)
    if result.weight_type == SAMPLING_WEIGHTS:
        text = (
            "Rates use the sampling weights. Each observation stays whole in a split, and the "
            f"effective sample size is {result.effective_size:,.0f}. If the weights are counts, "
            "set `weight_type` to frequency."
        )
        notes.append(Note("sampling_weights", text, options=("weight_type",)))
    elif result.weight_type == FREQUENCY_WEIGHTS:
        text = "The weights are frequencies: a row of integer weight k counts as k observations."
        notes.append(Note("frequency_weights", text))
    return notes


def _build_errors_table(result: Validation) -> ResultTable:
    headings = ["Method", "Error rate %", "95% CI lower", "95% CI upper"]
    if _has_unequal_costs(result):
        headings += ["Weighted error rate %", "Weighted CI lower", "Weighted CI upper"]
    training_heading = "Training weighted %" if _has_unequal_costs(result) else "Training %"
    is_binary = len(result.classes) == 2
    if is_binary:
        headings += ["1 - specificity %", "1 - sensitivity %"]
    else:
        headings += [f"Error {label} %" for label in result.classes]
    headings += [training_heading, "Failed", "Unproven"]
    rows: list[list[Cell]] = []
    for method in result.methods:
        rates = [method.error_rate, *method.error_rate_interval]
        if _has_unequal_costs(result):
            rates += [method.error, *method.interval]
        rates += [*method.class_errors, method.training_error]
        status = method.fit_status
        rows.append(
            [method.method, *map(convert_to_percent, rates), status.failed, status.unproven]
        )
    note = "The confidence intervals allow for the overlap between splits."
    if is_binary:
        note = f"The positive class is {result.classes[1]}. {note}"
    note += format_method_legend(method.method for method in result.methods)
    return ResultTable("Errors", headings, rows, note)


def _build_metrics_tables(result: Validation) -> Iterator[ResultTable]:
    if len(result.classes) == 2:  # otherwise the only metric is in the table of errors
        by_method = {method.method: method.metrics for method in result.methods}
        yield metrics.build_metrics_table("Metrics", by_method, result.classes, result.prevalence)
    matrices = {method.method: method.confusion_matrix for method in result.methods}
    note = "The test observations of all folds; with repeats, the mean over the repeats."
    yield metrics.build_confusion_table("Confusion matrix", matrices, result.classes, note)


def _build_differences_tables(result: Validation) -> Iterator[ResultTable]:
    note = (
        f"The first method's {format_rate_name(result.costs)} minus the second's, in points, on "
        "the same splits."
    )
    yield metrics.build_differences_table("Differences", "error_rate", result.differences, note)
    note = "The first method's AUC minus the second's: DeLong's test, allowing for the splits."
    yield metrics.build_differences_table("AUC differences", "auc", result.auc_differences, note)


def _build_thresholds_tables(result: Validation) -> Iterator[ResultTable]:
    """Yield the table of the method with the lowest error."""
    best = min(result.methods, key=lambda method: method.error)
    title = f"Thresholds of {best.method}" if len(result.methods) > 1 else "Thresholds"
    note = metrics.describe_threshold("An out-of-fold probability", result.classes)
    thresholds = best.out_of_fold.tabulate_thresholds(result.prevalence)
    yield metrics.build_thresholds_table(title, thresholds, note, result.prevalence)


def _build_selection_table(result: Validation) -> ResultTable:
    by_method = [method.selected for method in result.methods if method.selected]
    frequencies = {name: [selected[name] for selected in by_method] for name in result.features}
    names = [name for name in result.features if any(frequencies[name])]
    names.sort(key=lambda name: -sum(frequencies[name]))
    rows: list[list[Cell]] = [[name, *map(convert_to_percent, frequencies[name])] for name in names]
    headings = ["Predictor", *(method.method for method in result.methods)]
    return ResultTable("Selection frequency, % of splits", headings, rows)


def _build_resampling_table(result: Validation) -> ResultTable:
    rows: list[list[Cell]] = []
    for method in result.methods:
        if statistics := method.resampled:
            rates = (statistics.m1, *statistics.m1_range, statistics.m2, *statistics.m2_range)
            rows.append([method.method, *map(convert_to_percent, (*rates, method.error))])
    return ResultTable(
        f"Shinmura's resamples: {format_rate_name(result.costs)}, %",
        ("Method", "M1", "M1 2.5 %", "M1 97.5 %", "M2", "M2 2.5 %", "M2 97.5 %", "Out-of-bag"),
        rows,
        RESAMPLING_NOTE,
    )


def _build_coefficients_table(result: Validation) -> ResultTable:
    terms = (*result.features, "Intercept")
    rows: list[list[Cell]] = []
    for method in result.methods:
        if method.resampled and method.resampled.coefficients:
            for term, percentiles in zip(terms, method.resampled.coefficients, strict=True):
                rows.append([method.method, term, *percentiles, method.resampled.rules])
    return ResultTable(
        "Coefficients over the resamples",
        ("Method", "Predictor", "2.5 %", "Median", "97.5 %", "Rules"),
        rows,
        "In the data's units, with each rule scaled so that its standardized coefficients have "
        f"norm 1. A positive score predicts {result.classes[1]}.",
    )
