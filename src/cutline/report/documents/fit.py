"""The report of `cutline fit`. Each section has its own builder."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cutline.analysis.evaluated_fit import CrossValidationEstimate, EvaluatedFit, RateEstimate
from cutline.core.evaluation import BOUNDARY_TOLERANCE, sum_weights
from cutline.core.formatting import format_list, format_number, format_percent, quote_value
from cutline.core.notes import Note
from cutline.core.results import Cell, ReportContent, ResultTable
from cutline.core.rule import LinearRule, find_predicted_classes
from cutline.core.sample import Sample
from cutline.core.score_columns import build_score_columns
from cutline.core.statistics.priors import compute_posteriors
from cutline.methods import METHODS
from cutline.metrics.platt import has_own_probabilities
from cutline.report.documents.document import Document
from cutline.report.documents.equation import format_probability
from cutline.report.documents.evaluated_fit import (
    build_dataset_json,
    build_fit_json,
    build_live_rule,
    collect_scorable_rows,
    format_fitted_equation,
    format_title_suffix,
    get_seed,
    list_predicted_labels,
    to_table_percent,
)
from cutline.report.documents.methods_paragraph import describe_fit_methods
from cutline.report.documents.operating_point import describe_formulation
from cutline.report.documents.pairs import build_pairs_table
from cutline.report.documents.proof_gap import describe_gap
from cutline.report.documents.scorecard import (
    build_card_search_tables,
    build_card_tables,
    build_scorecard_json,
    describe_scorecard_status,
)
from cutline.report.documents.sentences import (
    TRIVIAL_SEPARATION,
    describe_costs,
    describe_optimality,
    format_by_class,
    format_class_label,
    format_observation_count,
    format_row_numbers,
)
from cutline.report.documents.truncation import build_largest_terms_table
from cutline.report.documents.variables import build_variable_labels_table

PROBABILITY_DECIMALS = 4
# Notes that already explain why a predictor's coefficient is 0.
EXCLUSION_NOTE_CODES = ("constant_predictors", "dependent_predictors")


def build_fit_document(result: EvaluatedFit, *, has_methods: bool) -> Document:
    """Return the report. `has_methods` adds the methods section and the probability formula."""
    dataset = result.dataset
    title = f"{METHODS[result.method].title} {format_title_suffix(dataset)}"
    selection = result.selection.result.build_content() if result.selection else None
    opening_sentences, performance_tables = _build_opening(result)
    summary = [
        *opening_sentences,
        *(selection.summary if selection else ()),
        *describe_rule_status(result),
        *describe_assumptions(result),
    ]
    rule_tables = [
        *build_card_tables(result),
        build_largest_terms_table(result.fit.rule, dataset.sample),
        build_variable_labels_table(dataset.coding, dataset.variable_labels),
    ]
    details = [
        *build_card_search_tables(result),
        *(selection.tables if selection else ()),
        build_confusion_table(result),
        build_pairs_table(result.fit, dataset.sample),
        *(result.statistics.tables() if result.statistics else ()),
    ]
    notes = collect_notes(result)
    equation = format_fitted_equation(result)
    data = build_dataset_json(dataset) | build_fit_json(result) | build_scorecard_json(result)
    live_rule = build_live_rule("Formula", result)
    calibration = live_rule.saved.calibration
    probability = format_probability(calibration, result.fit.rule, dataset.sample.classes)
    return Document(
        ReportContent(title, summary, performance_tables, notes),
        data | {"equation": equation, "notes": notes},
        equation=[*equation, *probability] if has_methods else equation,
        rule_tables=[table for table in rule_tables if table],
        methods=describe_fit_methods(result) if has_methods else (),
        details=[table for table in details if table],
        appendix=list(describe_rows(result)),
        appendix_tables=[table] if (table := build_unlabeled_table(result)) else [],
        seed=get_seed([result]),
        live_rules=[live_rule],
    )


def _build_opening(result: EvaluatedFit) -> tuple[list[str], list[ResultTable]]:
    """Return the opening sentences and tables. The test performance precedes the training's."""
    training = _describe_training_error(result)
    formulation = list(describe_formulation(result))
    if result.cross_validation is None:
        return [training, *formulation], []
    # Imported here to keep the studies off the start-up path of a plain fit.
    from cutline.report.documents import performance

    error = _describe_cross_validated_error(result.cross_validation, result.dataset.sample)
    if result.formulation.minimizes_errors:
        sentences = [error, *performance.describe_test_performance(result), training, *formulation]
    else:
        sentences = [*formulation, error, training]
    return sentences, performance.build_performance_tables(result)


def describe_rule_status(result: EvaluatedFit) -> Iterator[str]:
    """Yield whether the rule is optimal, and any reason that it is uninformative."""
    fit = result.fit
    if fit.solution:
        yield describe_optimality(fit.solution)
        yield from describe_gap(
            fit.solution, result.dataset.sample, METHODS[result.method].is_exact
        )
    elif fit.scorecard:
        yield from describe_scorecard_status(fit.scorecard, result.dataset.coding)
    elif not fit.complete:
        yield "The method was stopped before its own optimum; this is its best rule so far."
    if result.is_trivially_separable():
        yield TRIVIAL_SEPARATION
    if isinstance(fit.rule, LinearRule) and fit.rule.is_constant and fit.rule.intercept:
        labels = list(map(format_class_label, result.dataset.sample.classes))
        predicted_index = int(fit.rule.intercept > 0)
        yield (
            f"The rule is constant: it always predicts {labels[predicted_index]}, and so "
            f"misclassifies every observation of {labels[1 - predicted_index]}."
        )


def describe_assumptions(result: EvaluatedFit) -> Iterator[str]:
    """Yield the priors and the misclassification costs, where they apply."""
    sample = result.dataset.sample
    if "priors" in result.fit.details:
        yield f"Priors: {format_by_class(sample.classes, result.fit.details['priors'])}."
    yield from describe_costs(sample.classes, sample.costs)


def describe_rows(result: EvaluatedFit) -> Iterator[str]:
    """Yield the rows that are misclassified, excluded as outliers, or on the boundary."""
    sample = result.dataset.sample
    row_numbers = result.dataset.rows
    if len(result.misclassified_rows):
        yield f"Misclassified: {format_row_numbers(result.misclassified_rows)}."
    if result.fit.set_aside is not None:
        outliers = format_row_numbers(row_numbers[result.fit.set_aside])
        yield f"Excluded as outliers, but counted in the training error: {outliers}."
    if result.fit.scorecard:  # no total is on its boundary
        return
    boundary_count = format_observation_count(result.evaluation.on_plane, sample)
    criterion = "|f| <=" if sample.is_binary else "within"
    yield f"On the decision boundary ({criterion} {BOUNDARY_TOLERANCE:g}): {boundary_count}."
    tied_rows = row_numbers[result.find_ties() & (sample.weight > 0)]
    if len(tied_rows):
        cause = "either class, because f is 0" if sample.is_binary else "any class, because f ties"
        yield f"Counted as errors in {cause} within rounding: {format_row_numbers(tied_rows)}."


def build_confusion_table(result: EvaluatedFit) -> ResultTable:
    """Count the predictions by class. A score of zero predicts neither, so it has a column."""
    sample = result.dataset.sample
    is_tied = result.find_ties()
    headings = [f"Predicted {label}" for label in sample.classes]
    row_outcomes = np.where(
        is_tied, len(headings), find_predicted_classes(result.evaluation.scores)
    )
    if is_tied.any():
        headings.append("Neither (f = 0)" if sample.is_binary else "Tied")
    rows: list[list[Cell]] = []
    for class_index, label in enumerate(sample.classes):
        class_size = result.evaluation.sizes[class_index]
        error_count = result.evaluation.missed[class_index]
        is_member = sample.class_indices == class_index
        weights, outcomes = sample.weight[is_member], row_outcomes[is_member]
        counts = [sum_weights(weights[outcomes == column]) for column in range(len(headings))]
        rows.append([str(label), *counts, class_size, to_table_percent(error_count / class_size)])
    columns = ["Actual", *headings, "Total", "Error rate %"]
    note = "These are the training data." if result.cross_validation else ""
    return ResultTable("Confusion table", columns, rows, note)


def build_unlabeled_table(result: EvaluatedFit) -> ResultTable | None:
    dataset = result.dataset
    if not len(dataset.unlabelled):
        return None
    scores = result.fit.rule.scores(dataset.unlabelled)
    columns = {
        "Row": dataset.unlabelled_rows.tolist(),
        "Predicted": list_predicted_labels(scores, dataset.sample.classes),
        **build_score_columns("Score f", scores, dataset.sample.classes),
    }
    if calibration := result.compute_calibration():
        probabilities = calibration.compute_probabilities(scores).round(PROBABILITY_DECIMALS)
        columns[f"P({dataset.sample.classes[1]})"] = probabilities.tolist()
    rows = list(zip(*columns.values(), strict=True))
    return ResultTable("Rows without a label", list(columns), rows)


def build_scores_table(result: EvaluatedFit) -> ResultTable:
    """Return one record per scorable row, for a CSV or xlsx report."""
    sample = result.dataset.sample
    row_numbers, labels, X = collect_scorable_rows(result.dataset)
    scores = result.fit.rule.scores(X)
    misclassified_rows = set(result.misclassified_rows.tolist())
    columns: dict[str, list[Any]] = {
        "row": row_numbers,
        "class": labels,
        "predicted": list_predicted_labels(scores, sample.classes),
        **build_score_columns("score", scores, sample.classes),
        "misclassified": [
            None if label is None else row_number in misclassified_rows
            for row_number, label in zip(row_numbers, labels, strict=True)
        ],
    }
    has_posteriors = has_own_probabilities(result.method, result.fit)
    if calibration := result.compute_calibration():
        heading = "posterior" if has_posteriors else "probability"
        columns[f"{heading} {sample.classes[1]}"] = calibration.compute_probabilities(
            scores
        ).tolist()
    elif has_posteriors:
        posteriors = compute_posteriors(scores, sample.costs)
        columns |= build_score_columns("posterior", posteriors, sample.classes)
    return ResultTable("Scores", list(columns), list(zip(*columns.values(), strict=True)))


def collect_notes(result: EvaluatedFit) -> list[str]:
    notes = list(dict.fromkeys([*result.dataset.notes, *result.fit.notes]))
    if unused_names := _find_unexplained_zero_coefficients(result, notes):
        text = f"Not in the equation, as the coefficient is 0: {format_list(unused_names)}."
        notes.append(Note("zero_coefficient", text))
    if result.cross_validation:
        notes.extend(result.cross_validation.notes)
    return notes


def _find_unexplained_zero_coefficients(result: EvaluatedFit, notes: Sequence[str]) -> list[str]:
    rule = result.fit.rule
    if not isinstance(rule, LinearRule) or rule.is_constant:
        return []
    explanations = " ".join(
        note for note in notes if isinstance(note, Note) and note.code in EXCLUSION_NOTE_CODES
    )
    names = [result.dataset.sample.features[index] for index in np.flatnonzero(rule.coef == 0)]
    return [name for name in names if quote_value(name) not in explanations]


def _describe_training_error(result: EvaluatedFit) -> str:
    sample, evaluation = result.dataset.sample, result.evaluation
    total = format_observation_count(sum(evaluation.sizes), sample)
    counts = f"Training error: {format_number(sum(evaluation.missed))} of {total} misclassified"
    error_rate = format_percent(result.error_rate)
    if sample.has_unit_costs:
        return f"{counts} ({error_rate})."
    return (
        f"{counts} (error rate {error_rate}), at a cost of {format_number(evaluation.errors)} "
        f"(weighted error rate {format_percent(result.weighted_error_rate)})."
    )


def _describe_cross_validated_error(estimate: CrossValidationEstimate, sample: Sample) -> str:
    if estimate.error_rate is None or estimate.weighted_error_rate is None:
        return f"The cross-validated error is not available. {estimate.description}"
    if sample.has_unit_costs:
        return f"Cross-validated error: {_format_rate(estimate.error_rate, estimate.description)}."
    return (
        f"Cross-validated error: error rate {_format_rate(estimate.error_rate)}, weighted error "
        f"rate {_format_rate(estimate.weighted_error_rate, estimate.description)}."
    )


def _format_rate(rate: RateEstimate, *remarks: str) -> str:
    lower, upper = map(format_percent, rate.interval)
    details = "; ".join([f"95% CI {lower} to {upper}", *remarks])
    return f"{format_percent(rate.value)} ({details})"
