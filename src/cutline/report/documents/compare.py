"""The report of `cutline compare`. Each section has its own builder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cutline.analysis.comparison import Comparison, describe_failures
from cutline.analysis.evaluated_fit import (
    CrossValidationEstimate,
    EvaluatedFit,
    RateEstimate,
    find_best_fit,
)
from cutline.analysis.ranking import Ranking, rank_methods
from cutline.core.evaluation import BOUNDARY_TOLERANCE
from cutline.core.formatting import format_number, format_percent
from cutline.core.notes import Note
from cutline.core.results import PREDICTOR_HEADING, Cell, ReportContent, ResultTable
from cutline.core.rule import LinearRule, MulticlassLinearRule, PairwiseRule
from cutline.core.score_columns import build_score_columns
from cutline.methods import METHODS, format_method_legend
from cutline.report.documents.document import Document
from cutline.report.documents.evaluated_fit import (
    build_dataset_json,
    build_fit_json,
    build_live_rule,
    collect_scorable_rows,
    format_fitted_equation,
    format_title_suffix,
    get_seed,
    to_table_percent,
)
from cutline.report.documents.methods_paragraph import describe_comparison_methods
from cutline.report.documents.operating_point import (
    build_operating_points_table,
    describe_compared_formulations,
)
from cutline.report.documents.ranking import (
    build_ranking_json,
    build_ranking_table,
    describe_ranking,
)
from cutline.report.documents.sentences import (
    TRIVIAL_SEPARATION,
    describe_costs,
    describe_optimality,
    format_by_class,
    format_class_label,
    format_method_name,
    format_observation_count,
)
from cutline.report.documents.variables import build_variable_labels_table

MAX_NAMED_METHODS = 5  # a sentence counts more methods than this instead of naming them


def build_comparison_document(comparison: Comparison) -> Document:
    results, failures = comparison
    dataset = results[0].dataset
    ranking = rank_methods(results)
    summary = [
        *describe_error_rates(results, ranking),
        *describe_compared_formulations(results),
        *describe_costs(dataset.sample.classes, dataset.sample.costs),
        *describe_rule_status(results),
        *describe_priors(results),
        *describe_failures(failures),
    ]
    methods_table = build_methods_table(ranking.results if ranking else results)
    tables = [
        build_ranking_table(ranking) if ranking else methods_table,
        build_operating_points_table(results),
    ]
    details = [methods_table if ranking else None, build_coefficients_table(results)]
    labels_table = build_variable_labels_table(dataset.coding, dataset.variable_labels)
    notes = collect_notes(results)
    title = f"Methods compared {format_title_suffix(dataset)}"
    data = {"methods": list(map(build_fit_json, results)), "refused": failures, "notes": notes}
    if ranking:
        data |= build_ranking_json(ranking)
    featured = select_featured_fit(results)
    return Document(
        ReportContent(title, summary, [table for table in tables if table], notes),
        build_dataset_json(dataset) | data,
        record_table=methods_table,
        equation=[f"By {format_method_name(featured.method)}:", *format_fitted_equation(featured)],
        rule_tables=[labels_table] if labels_table else [],
        methods=describe_comparison_methods(results),
        details=[table for table in details if table],
        seed=get_seed(results),
        live_rules=[build_live_rule(f"Formula {featured.method}", featured)],
    )


def abbreviate_for_terminal(document: Document) -> Document:
    """Omit the table of every method's coefficients."""
    return replace(
        document, details=[table for table in document.details if table is document.record_table]
    )


def describe_error_rates(results: Sequence[EvaluatedFit], ranking: Ranking | None) -> list[str]:
    """Return the recommendation if there is a ranking, and the lowest training error."""
    training = _describe_lowest_training_error(results)
    if ranking:
        return [*describe_ranking(ranking), training]
    if estimate := find_best_fit(results).cross_validation:
        return [f"{training} The cross-validated error is not available. {estimate.description}"]
    return [training, "The training error is optimistic, so choose a rule by cross-validation."]


def describe_rule_status(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    """Yield whether the minimum is proven, and any reason that a rule is uninformative."""
    for result in results:
        if METHODS[result.method].is_exact and (solution := result.fit.solution):
            measure = "error count" if result.dataset.sample.has_unit_costs else "cost"
            if not solution.formulation.minimizes_errors:
                measure = f"objective ({solution.formulation.objective_name})"
            yield (
                f"The {measure} of {format_method_name(result.method)} is "
                f"{format_number(solution.objective_value)}. {describe_optimality(solution)}"
            )
    if find_best_fit(results).is_trivially_separable():
        yield TRIVIAL_SEPARATION
    for class_index, label in enumerate(results[0].dataset.sample.classes):
        methods = [
            result.method
            for result in results
            if result.evaluation.missed[class_index] == result.evaluation.sizes[class_index]
        ]
        if methods:
            yield (
                f"Every observation of {format_class_label(label)} is misclassified by "
                f"{_format_methods(methods, results)}."
            )


def describe_priors(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    classes = results[0].dataset.sample.classes
    methods_by_priors = _group_methods(
        (format_by_class(classes, result.fit.details["priors"]), result.method)
        for result in results
        if "priors" in result.fit.details
    )
    for priors, methods in methods_by_priors.items():
        yield f"Priors ({', '.join(methods)}): {priors}."


def build_methods_table(results: Sequence[EvaluatedFit]) -> ResultTable:
    """Return one row per method. Columns that are empty for every method are omitted."""
    records = list(map(_build_method_record, results))
    columns = [
        heading
        for heading in records[0]
        if any(record[heading] not in ("", None) for record in records)
    ]
    rows = [[record[heading] for heading in columns] for record in records]
    note = " ".join(_describe_columns(results))
    note += format_method_legend(result.method for result in results)
    return ResultTable("Methods side by side", columns, rows, note)


def build_coefficients_table(results: Sequence[EvaluatedFit]) -> ResultTable | None:
    sample = results[0].dataset.sample
    columns = {
        result.method: [*rule.coef.tolist(), float(rule.intercept)]
        for result in results
        if isinstance(rule := result.fit.rule, LinearRule)
    }
    if not columns:
        return None
    rows = list(zip([*sample.features, "(constant)"], *columns.values(), strict=True))
    note = f"A positive score means {sample.classes[1]}. Each method has its own scale."
    return ResultTable("Coefficients", [PREDICTOR_HEADING, *columns], rows, note)


def build_scores_table(results: Sequence[EvaluatedFit]) -> ResultTable:
    """Return every method's score for each scorable row."""
    dataset = results[0].dataset
    row_numbers, labels, X = collect_scorable_rows(dataset)
    columns = {"row": row_numbers, "class": labels}
    for result in results:
        scores = result.fit.rule.scores(X)
        columns |= build_score_columns(result.method, scores, dataset.sample.classes)
    return ResultTable("Scores", list(columns), list(zip(*columns.values(), strict=True)))


def collect_notes(results: Sequence[EvaluatedFit]) -> list[str]:
    """Return each note once, prefixed with its methods unless it applies to all."""
    notes: list[str] = list(results[0].dataset.notes)
    methods_by_note = _group_methods(
        (note, result.method)
        for result in results
        for note in result.fit.notes
        if note not in notes
    )
    for note, methods in methods_by_note.items():
        notes.append(note if len(methods) == len(results) else _prefix_note(note, methods))
    for result in results:
        if result.cross_validation:
            notes.extend(result.cross_validation.notes)
    return list(dict.fromkeys(notes))


def _prefix_note(note: str, methods: Sequence[str]) -> str:
    text = f"{', '.join(methods)}: {note}"
    return Note(note.code, text, note.severity, note.options) if isinstance(note, Note) else text


def _describe_lowest_training_error(results: Sequence[EvaluatedFit]) -> str:
    best = find_best_fit(results)
    sample, min_errors = best.dataset.sample, best.evaluation.errors
    best_methods = [result.method for result in results if result.evaluation.errors == min_errors]
    methods = _format_methods(best_methods, results)
    total = format_observation_count(sum(best.evaluation.sizes), sample)
    rate = format_percent(best.weighted_error_rate)
    if sample.has_unit_costs:
        return (
            f"Lowest training error: {format_number(min_errors)} of {total} ({rate}), by {methods}."
        )
    return (
        f"Lowest training cost: {format_number(min_errors)} on {total} (weighted error rate "
        f"{rate}), by {methods}."
    )


def _build_method_record(result: EvaluatedFit) -> dict[str, Cell]:
    evaluation = result.evaluation
    estimate = result.cross_validation or CrossValidationEstimate("")
    record: dict[str, Cell] = {
        "Method": result.method,
        "Errors": sum(evaluation.missed),
        "Error rate %": to_table_percent(result.error_rate),
        "CV error rate %": _to_rate_cell(estimate.error_rate),
    }
    if not result.dataset.sample.has_unit_costs:
        record["Cost"] = evaluation.errors
        record["Weighted error rate %"] = to_table_percent(result.weighted_error_rate)
        record["CV weighted error rate %"] = _to_rate_cell(estimate.weighted_error_rate)
    sample = result.dataset.sample
    headings = ["False positives", "False negatives"]
    if not sample.is_binary:
        headings = [f"Errors in {label}" for label in sample.classes]
    return record | {
        **dict(zip(headings, evaluation.missed, strict=True)),
        "On boundary": evaluation.on_plane,
        "AUC": result.statistics.auc if result.statistics else None,
        "Status": _get_status(result),
    }


def _to_rate_cell(rate: RateEstimate | None) -> Cell:
    return None if rate is None else to_table_percent(rate.value)


def _get_status(result: EvaluatedFit) -> str:
    if result.fit.solution and result.fit.solution.optimal:
        return "proven"
    if result.fit.solution and result.fit.complete and result.fit.pair_fits:
        return "pairs proven"
    return "" if result.fit.complete else "stopped"


def _describe_columns(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    sample = results[0].dataset.sample
    if sample.is_binary:
        yield f"Positive class: {sample.classes[1]}."
        yield f"On boundary: observations with |f| <= {BOUNDARY_TOLERANCE:g}; f = 0 is an error."
    else:
        yield f"On boundary: margins within {BOUNDARY_TOLERANCE:g} of 0; a tie is an error."
    if not all(result.fit.complete for result in results):
        yield "Stopped: the best rule so far, not the method's optimum; see --time-limit."
    methods_by_scheme = _group_methods(
        (result.cross_validation.description, result.method)
        for result in results
        if result.cross_validation
    )
    for scheme, methods in methods_by_scheme.items():
        scope = f" ({', '.join(methods)})" if len(methods) < len(results) else ""
        yield f"CV{scope}: {scheme.rstrip('.')}."


def select_featured_fit(results: Sequence[EvaluatedFit]) -> EvaluatedFit:
    """Return the best rule that can be applied by hand, or else the best of all."""
    if ranking := rank_methods(results):
        return (_select_linear_fits(ranking.results) or ranking.results)[0]
    return find_best_fit(_select_linear_fits(results) or results)


def _select_linear_fits(results: Sequence[EvaluatedFit]) -> list[EvaluatedFit]:
    linear_types = LinearRule | MulticlassLinearRule | PairwiseRule
    return [result for result in results if isinstance(result.fit.rule, linear_types)]


def _format_methods(methods: Sequence[str], results: Sequence[EvaluatedFit]) -> str:
    if len(methods) == len(results) > 1:
        return "every method"
    if len(methods) > MAX_NAMED_METHODS:
        return f"{len(methods)} methods"
    return ", ".join(map(format_method_name, methods))


def _group_methods(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Group (text, method) pairs by their text, in order of first occurrence."""
    methods_by_text: dict[str, list[str]] = {}
    for text, method in pairs:
        methods_by_text.setdefault(text, []).append(method)
    return methods_by_text
