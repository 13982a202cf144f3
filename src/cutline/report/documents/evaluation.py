"""The report content of `evaluate`."""

from collections.abc import Iterator

from cutline.core.formatting import format_count
from cutline.core.results import ReportContent, ResultTable
from cutline.metrics.result import Evaluation
from cutline.report.documents import metrics
from cutline.report.documents.content import build_charts, build_content
from cutline.report.documents.document import Chart


@build_content.register
def build_evaluation_content(result: Evaluation) -> ReportContent:
    tables = [table for table in _build_tables(result) if table.rows]
    return ReportContent("Test performance", list(_build_summary(result)), tables, result.notes)


@build_charts.register
def build_evaluation_charts(result: Evaluation) -> list[Chart]:
    roc_curves = {model.name: model.roc_curve for model in result.models}
    calibration_curves = result.collect_calibration_curves()
    return metrics.build_curve_charts(roc_curves, calibration_curves, result.classes, "test")


def _build_summary(result: Evaluation) -> Iterator[str]:
    observations = format_count(result.rows_used, "observation")
    if round(result.effective_size) != result.rows_used:
        observations += f" (effective sample size {result.effective_size:,.0f})"
    for model in result.models:
        subject = f" of {model.name}" if len(result.models) > 1 else ""
        error_rate = metrics.format_estimate("error_rate", model.metrics["error_rate"])
        yield f"Test error{subject}: {error_rate}, on {observations}."
        yield from metrics.describe_metrics(model.metrics, result.prevalence)
    for metric_name, test_name, differences in (
        ("error rates", "paired test", result.differences),
        ("AUCs", "DeLong's test", result.auc_differences),
    ):
        for pair in differences[: len(result.models) - 1]:  # the pairs with the first model
            verdict = "differ" if pair.is_significant else "do not differ"
            yield (
                f"The {metric_name} of {pair.first} and {pair.second} {verdict} significantly at "
                f"the 5% level ({test_name}, {metrics.format_p_value(pair.p_value)})."
            )


def _build_tables(result: Evaluation) -> Iterator[ResultTable]:
    classes = result.classes
    metrics_by_name = {model.name: model.metrics for model in result.models}
    yield metrics.build_metrics_table("Metrics", metrics_by_name, classes, result.prevalence)
    matrices = {model.name: model.confusion_matrix for model in result.models}
    yield metrics.build_confusion_table("Confusion matrix", matrices, classes)
    note = "The first rule's error rate minus the second's, in points."
    yield metrics.build_differences_table(
        "Error differences", "error_rate", result.differences, note
    )
    note = "The first rule's AUC minus the second's, with DeLong's test."
    yield metrics.build_differences_table("AUC differences", "auc", result.auc_differences, note)
    yield from build_thresholds_tables(result)


def build_thresholds_tables(result: Evaluation) -> list[ResultTable]:
    note = f"{metrics.describe_threshold('A score', result.classes)} The rule's own threshold is 0."
    return [
        metrics.build_thresholds_table(
            f"Thresholds of {model.name}" if len(result.models) > 1 else "Thresholds",
            model.thresholds,
            note,
            result.prevalence,
            model.predictions.calibration,
        )
        for model in result.models
        if model.thresholds
    ]
