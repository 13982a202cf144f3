"""The cross-validated performance that opens the reports of `fit` and `compare`."""

from collections.abc import Iterator, Sequence

from cutline.analysis.evaluated_fit import EvaluatedFit
from cutline.analysis.ranking import rank_methods
from cutline.core.results import ResultTable
from cutline.report.documents import metrics
from cutline.report.documents.document import Chart
from cutline.report.documents.ranking import describe_majority_rule

MAX_CHARTED_METHODS = 3


def describe_test_performance(result: EvaluatedFit) -> Iterator[str]:
    """Yield the sensitivity, specificity and AUC, and the comparison with the majority class."""
    if validation := result.get_validation():
        yield from metrics.describe_metrics(validation.metrics)
    if ranking := rank_methods([result]):
        yield describe_majority_rule(ranking)


def build_performance_tables(result: EvaluatedFit) -> list[ResultTable]:
    validation = result.get_validation()
    if validation is None:
        return []
    classes = result.dataset.sample.classes
    return [
        metrics.build_metrics_table(
            "Cross-validated metrics", {result.method: validation.metrics}, classes
        ),
        metrics.build_confusion_table(
            "Cross-validated predictions", {result.method: validation.confusion_matrix}, classes
        ),
    ]


def build_cross_validation_charts(results: Sequence[EvaluatedFit]) -> list[Chart]:
    """Return the ROC and calibration charts of the best methods' out-of-fold predictions."""
    ranking = rank_methods(results)
    if ranking is None:
        return []
    predictions = {
        result.method: validation.out_of_fold
        for result in ranking.results[:MAX_CHARTED_METHODS]
        if (validation := result.get_validation())
    }
    return metrics.build_curve_charts(
        {method: item.compute_roc_curve() for method, item in predictions.items()},
        {method: item.compute_calibration_curve() for method, item in predictions.items()},
        results[0].dataset.sample.classes,
        "out-of-fold",
    )
