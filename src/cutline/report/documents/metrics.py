"""Tables and sentences for the metrics that `evaluate`, `validate`, `fit` and `compare` share."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.calibration import Calibration
from cutline.core.formatting import format_percent
from cutline.core.results import Cell, ResultTable
from cutline.metrics.diagnostic import Difference, Metrics
from cutline.metrics.intervals import Estimate
from cutline.metrics.reliability import CalibrationCurve
from cutline.metrics.roc import RocCurve, ThresholdMetrics
from cutline.report.documents.document import Chart
from cutline.report.documents.sentences import format_class_label
from cutline.studies.result_tables import convert_to_percent

METRIC_NAMES = {
    "error_rate": "Error rate",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "ppv_at_prevalence": "PPV at prevalence",
    "npv_at_prevalence": "NPV at prevalence",
    "youden": "Youden's index",
    "auc": "AUC",
}
INDEX_METRICS = ("youden", "auc")  # these are not shown as percentages
INDEX_DECIMALS = 3
PERCENT_DECIMALS = 2  # of a table cell
MIN_SHOWN_P_VALUE = 0.001
INTERVAL_HEADINGS = ("95% CI lower", "95% CI upper")
CALIBRATION_CAPTION = (
    "Observations are binned by their predicted probability. If the probabilities are calibrated, "
    "the points are on the diagonal. A line spans a bin's 95% confidence interval."
)


def format_estimate(key: str, value: Estimate) -> str:
    """Format the metric `key`, as in "91.0 % (95% CI 84.2 % to 95.1 %)"."""
    if not value.is_defined:
        return "undefined"
    estimate, lower, upper = (
        f"{number:.{INDEX_DECIMALS}f}" if key in INDEX_METRICS else f"{100 * number:.1f} %"
        for number in (value.estimate, *value.interval)
    )
    return f"{estimate} (95% CI {lower} to {upper})"


def format_p_value(p_value: float) -> str:
    return f"p < {MIN_SHOWN_P_VALUE}" if p_value < MIN_SHOWN_P_VALUE else f"p = {p_value:.2g}"


def describe_metrics(metrics: Metrics, prevalence: float | None = None) -> list[str]:
    """Return sentences on the sensitivity, specificity and AUC, and on `prevalence`."""
    if "auc" not in metrics:
        return []
    texts = {key: format_estimate(key, value) for key, value in metrics.items()}
    sentences = [
        f"Sensitivity {texts['sensitivity']}; specificity {texts['specificity']}; "
        f"AUC {texts['auc']}."
    ]
    if prevalence is not None:
        sentences.append(
            f"At a prevalence of {format_percent(prevalence)}: PPV {texts['ppv_at_prevalence']}; "
            f"NPV {texts['npv_at_prevalence']}."
        )
    return sentences


def build_metrics_table(
    title: str,
    metrics_by_name: Mapping[str, Metrics],
    classes: Sequence[Any],
    prevalence: float | None = None,
) -> ResultTable:
    """Return a row for each metric and name. A single name gets no column."""
    has_name_column = len(metrics_by_name) > 1
    rows: list[list[Cell]] = []
    row_decimals = []
    for key, metric_name in METRIC_NAMES.items():
        label = metric_name if key in INDEX_METRICS else f"{metric_name} %"
        if prevalence is not None:
            label = label.replace("prevalence", f"prevalence {prevalence:g},")
        for name, metrics in metrics_by_name.items():
            if key in metrics:
                numbers = (metrics[key].estimate, *metrics[key].interval)
                cells = [convert_to_cell(key, number) for number in numbers]
                rows.append([label, name, *cells] if has_name_column else [label, *cells])
                row_decimals.append(INDEX_DECIMALS if key in INDEX_METRICS else PERCENT_DECIMALS)
    columns = ["Metric", "Rule"] if has_name_column else ["Metric"]
    note = ""
    if len(classes) == 2:
        note = (
            f"The positive class is {classes[1]}. PPV and NPV are the positive and negative "
            "predictive values at the sample's prevalence, unless another is stated."
        )
    return ResultTable(title, [*columns, "Estimate", *INTERVAL_HEADINGS], rows, note, row_decimals)


def build_confusion_table(
    title: str, matrices: Mapping[str, Floats], classes: Sequence[Any], note: str = ""
) -> ResultTable:
    has_name_column = len(matrices) > 1
    rows: list[list[Cell]] = []
    for name, matrix in matrices.items():
        for label, counts in zip(classes, matrix.tolist(), strict=True):
            cells = [str(label), *counts]
            rows.append([name, *cells] if has_name_column else cells)
    columns = ["Rule", "Actual"] if has_name_column else ["Actual"]
    return ResultTable(title, [*columns, *(f"Predicted {label}" for label in classes)], rows, note)


def build_differences_table(
    title: str, key: str, differences: Sequence[Difference], note: str
) -> ResultTable:
    """Return a row for each pair's difference in the metric `key`."""
    rows: list[list[Cell]] = []
    for pair in differences:
        cells = [convert_to_cell(key, number) for number in (pair.difference, *pair.interval)]
        rows.append([pair.first, pair.second, *cells, pair.p_value])
    note += " The intervals are not adjusted for multiple comparisons."
    return ResultTable(
        title, ("First", "Second", "Difference", *INTERVAL_HEADINGS, "p"), rows, note
    )


def build_thresholds_table(
    title: str,
    thresholds: Sequence[ThresholdMetrics],
    note: str,
    prevalence: float | None = None,
    calibration: Calibration | None = None,
) -> ResultTable:
    """With `calibration`, a column gives the probability at each threshold."""
    columns = ["Threshold", "Sensitivity %", "Specificity %", "PPV %", "NPV %", "Youden's index"]
    rows: list[list[Cell]] = []
    for item in thresholds:
        rates = map(convert_to_percent, (item.sensitivity, item.specificity, item.ppv, item.npv))
        rows.append([item.threshold, *rates, convert_to_cell("youden", item.youden)])
    if calibration:
        columns.insert(1, "Probability")
        scores = np.array([item.threshold for item in thresholds])
        for row, probability in zip(rows, calibration.compute_probabilities(scores), strict=True):
            row.insert(1, round(float(probability), INDEX_DECIMALS))
    if prevalence is not None:
        note += f" PPV and NPV are at a prevalence of {format_percent(prevalence)}."
    note += " The rates at a threshold that is chosen from this table are optimistic."
    return ResultTable(title, columns, rows, note)


def build_curve_charts(
    roc_curves: Mapping[str, RocCurve | None],
    calibration_curves: Mapping[str, CalibrationCurve | None],
    classes: Sequence[Any],
    source: str,
) -> list[Chart]:
    """Return the ROC and calibration charts of predictions that `source` names, as "test"."""
    charts = []
    if defined_rocs := {name: curve for name, curve in roc_curves.items() if curve}:
        draw = partial(_draw_roc_chart, defined_rocs, classes)
        caption = f"Sensitivity and specificity of the {source} predictions at every threshold."
        charts.append(Chart(f"ROC curve ({source})", draw, caption))
    if defined := {name: curve for name, curve in calibration_curves.items() if curve}:
        draw = partial(_draw_calibration_chart, defined, classes)
        charts.append(Chart(f"Calibration ({source})", draw, CALIBRATION_CAPTION))
    return charts


def describe_threshold(quantity: str, classes: Sequence[Any]) -> str:
    return f"{quantity} above the threshold predicts {format_class_label(classes[-1])}."


def _draw_roc_chart(curves: Mapping[str, RocCurve], classes: Sequence[Any], ax: Any) -> Any:
    from cutline.report.plots.performance import draw_roc_curves  # imports Matplotlib

    return draw_roc_curves(curves, classes, ax)


def _draw_calibration_chart(
    curves: Mapping[str, CalibrationCurve], classes: Sequence[Any], ax: Any
) -> Any:
    from cutline.report.plots.performance import draw_calibration_curves  # imports Matplotlib

    return draw_calibration_curves(curves, classes, ax)


def convert_to_cell(key: str, number: float) -> Cell:
    if key not in INDEX_METRICS:
        return convert_to_percent(number)
    return None if np.isnan(number) else round(number, INDEX_DECIMALS) + 0.0
