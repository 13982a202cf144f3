"""The report content of `simulate`."""

from statistics import fmean

from cutline.core.results import Cell, ReportContent, ResultTable
from cutline.report.documents.content import build_content
from cutline.report.documents.sentences import format_method_name
from cutline.studies.fit_status import build_fit_status_notes
from cutline.studies.result_tables import make_table
from cutline.studies.simulation.result import Simulation

PROBABILITY_DIGITS = 4


@build_content.register
def build_simulation_content(result: Simulation) -> ReportContent:
    summary = [_format_headline(result, kind) for kind in result.outliers]
    summary.append(
        f"Each value is the mean of {result.replications:,} replications that train on "
        f"{100 * result.train_size:g} % of the observations and test on the rest."
    )
    return ReportContent(
        "Simulation under contamination",
        summary,
        [_build_accuracy_table(result, kind) for kind in result.outliers],
        build_fit_status_notes(*(condition.fit_status for condition in result.conditions)),
    )


def _format_headline(result: Simulation, kind: str) -> str:
    """Summarize the highest rate of contamination, averaged over the designs."""
    rate = max(condition.rate for condition in result.conditions)
    conditions = result.where(contamination=kind, rate=rate)
    accuracies: dict[str, list[float]] = {}
    for condition in conditions:
        accuracies.setdefault(condition.method, []).append(condition.correct_clean)
    errors = ", ".join(
        f"{format_method_name(method)} {100 * (1 - fmean(values)):.2f} %"
        for method, values in accuracies.items()
    )
    design_count = len(conditions) // len(accuracies)
    scope = f", over the {design_count} designs," if design_count > 1 else ""
    bayes_error = 1 - fmean(condition.optimal for condition in conditions)
    return (
        f"With {100 * rate:g} % {result.outliers[kind]}, the mean error on a clean test set{scope} "
        f"is: {errors}. The Bayes error is {100 * bayes_error:.2f} %."
    )


def _build_accuracy_table(result: Simulation, kind: str) -> ResultTable:
    records: list[dict[str, Cell]] = [
        {
            "Class size": condition.rows,
            "Predictors": condition.columns,
            "Distance": condition.distance,
            "Outliers %": round(100 * condition.rate, 6),
            "Method": condition.method,
            "Optimal": round(condition.optimal, PROBABILITY_DIGITS),
            "Contaminated": round(condition.correct, PROBABILITY_DIGITS),
            "SE": round(condition.correct_se, PROBABILITY_DIGITS),
            "Clean": round(condition.correct_clean, PROBABILITY_DIGITS),
            "Clean SE": round(condition.correct_clean_se, PROBABILITY_DIGITS),
        }
        for condition in result.where(contamination=kind)
    ]
    return make_table(
        f"Probability of correct classification: {result.outliers[kind]}",
        records,
        "Contaminated and Clean are the test set with and without its contamination. Optimal is "
        "the Bayes rule's probability on clean observations.",
    )
