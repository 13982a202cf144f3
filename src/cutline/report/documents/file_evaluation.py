"""The report of `cutline evaluate`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from cutline.analysis.file_evaluation import FileEvaluation
from cutline.core.formatting import format_count, format_percent
from cutline.core.sample import SAMPLING_WEIGHTS
from cutline.core.serialization import SavedRule
from cutline.metrics.result import Evaluation
from cutline.report.documents.document import Document
from cutline.report.documents.equation import format_probability, format_saved_equation
from cutline.report.documents.evaluation import (
    build_evaluation_charts,
    build_evaluation_content,
    build_thresholds_tables,
)
from cutline.report.documents.method_descriptions import METHOD_DESCRIPTIONS
from cutline.report.documents.methods_paragraph import KISH_SENTENCE, describe_outcome
from cutline.report.documents.variables import build_variable_labels_table, format_variable


def build_file_evaluation_document(
    result: FileEvaluation, rules: Mapping[str, SavedRule], rule_path: str
) -> Document:
    """Report on `rules`. The first is the subject, and was loaded from `rule_path`."""
    evaluation = result.evaluation
    saved = next(iter(rules.values()))
    content = build_evaluation_content(evaluation)
    target = format_variable(result.roles.target, result.variable_labels)
    title = f"{content.title} of {Path(rule_path).name} for {target} in {Path(result.path).name}"
    thresholds_tables = build_thresholds_tables(evaluation)
    tables = [table for table in content.tables if table not in thresholds_tables]
    labels_table = build_variable_labels_table(saved.coding, result.variable_labels)
    paragraphs = [_describe_data(result, target), _describe_rules(rules), _describe_tests(result)]
    return Document(
        replace(content, title=title, tables=tables),
        {"source": result.path, "target": result.roles.target, **evaluation.to_dict()},
        build_evaluation_charts(evaluation),
        equation=[
            *format_saved_equation(saved),
            *format_probability(saved.calibration, saved.rule, saved.classes),
        ],
        rule_tables=[labels_table] if labels_table else [],
        methods=[" ".join(sentences) for sentences in paragraphs],
        appendix_tables=thresholds_tables,
    )


def _describe_data(result: FileEvaluation, target: str) -> Iterator[str]:
    evaluation = result.evaluation
    roles = result.roles
    weighting = f", with {roles.weights} as {roles.weight_type} weights" if roles.weights else ""
    rows = format_count(evaluation.rows_used, "row")
    yield f"The test set was {rows} of {Path(result.path).name}{weighting}."
    class_sizes = evaluation.confusion_matrix.sum(axis=1).tolist()
    yield describe_outcome(target, evaluation.classes, class_sizes)
    if result.excluded_row_count:
        excluded = format_count(result.excluded_row_count, "row")
        yield f"The analysis excluded {excluded} with missing or unknown values."


def _describe_rules(rules: Mapping[str, SavedRule]) -> Iterator[str]:
    for name, saved in rules.items():
        origin = ""
        if saved.method in METHOD_DESCRIPTIONS:
            origin = f" by {METHOD_DESCRIPTIONS[saved.method]}"
        if isinstance(row_count := saved.training.get("rows_used"), int):
            origin = f" to {format_count(row_count, 'row')}{origin}"
        if origin:
            yield f"The rule {name!r} had been fitted{origin}."
    yield "No coefficient, threshold or calibration was refitted to the test set."


def _describe_tests(result: FileEvaluation) -> Iterator[str]:
    evaluation = result.evaluation
    yield "The 95% confidence intervals of proportions are Wilson's."
    if len(evaluation.classes) == 2:
        yield from _describe_binary_intervals(evaluation)
    if result.roles.weights and result.roles.weight_type == SAMPLING_WEIGHTS:
        yield KISH_SENTENCE
    if result.roles.group_by:
        yield f"They are widened to a cluster-robust variance by {result.roles.group_by}."
    if evaluation.differences:
        auc_test = ", and AUCs by DeLong's test" if evaluation.auc_differences else ""
        yield (
            f"Error rates were compared by Agresti and Min's method for paired proportions"
            f"{auc_test}, without adjustment for multiplicity."
        )


def _describe_binary_intervals(evaluation: Evaluation) -> Iterator[str]:
    yield "That of Youden's index combines those of sensitivity and specificity (MOVER)."
    if evaluation.prevalence is not None:
        prevalence = format_percent(evaluation.prevalence)
        yield f"So do those of the predictive values at a prevalence of {prevalence}."
    design = evaluation.models[0].rows.design
    if design.is_simple():
        yield (
            "That of the AUC is DeLong's; where DeLong's variance is 0 or undefined, it is "
            "Newcombe's score interval."
        )
    else:
        yield "That of the AUC is asymmetric, and contains Newcombe's score interval."
