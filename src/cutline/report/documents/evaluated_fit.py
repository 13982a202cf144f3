"""The parts of a document that `fit` and `compare` share: JSON objects and row-wise data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cutline.analysis.evaluated_fit import CrossValidationEstimate, EvaluatedFit
from cutline.core.arrays import Floats
from cutline.core.defaults import DEFAULT_SEED
from cutline.core.rule import find_predicted_classes
from cutline.core.serialization import convert_rule_to_dict
from cutline.report.documents.document import LiveRule
from cutline.report.documents.equation import format_dataset_equation
from cutline.report.documents.pairs import build_pairs_json
from cutline.report.documents.variables import format_variable
from cutline.tables.dataset import Dataset


class ScorableRows(NamedTuple):
    """The complete rows of a data set, labeled or not, in the order of the file."""

    row_numbers: list[int]
    labels: list[Any]  # None for a row without a label
    X: Floats


class Prediction(NamedTuple):
    """The result for a row without a label. The field names are JSON keys."""

    row: int
    predicted: Any
    score: float | list[float]  # with more than two classes, one for each


def format_title_suffix(dataset: Dataset) -> str:
    target = format_variable(dataset.target, dataset.variable_labels)
    return f"for {target} in {Path(dataset.source).name}"


def get_seed(results: Sequence[EvaluatedFit]) -> int:
    """Return the seed of the folds and of any randomized method, which is one option."""
    for result in results:
        if result.cross_validation and result.cross_validation.validation:
            return result.cross_validation.seed
    return max(result.options.get("seed", DEFAULT_SEED) for result in results)


def format_fitted_equation(result: EvaluatedFit) -> list[str]:
    return format_dataset_equation(result.fit.rule, result.dataset)


def to_table_percent(fraction: float) -> float:
    """Convert a rate to a table cell, rounded to a hundredth of a percentage point."""
    return round(100 * fraction, 2)


def build_live_rule(title: str, result: EvaluatedFit) -> LiveRule:
    return LiveRule(title, result.to_saved_rule(), result.dataset.sample, result.dataset.rows)


def collect_scorable_rows(dataset: Dataset) -> ScorableRows:
    sample = dataset.sample
    row_numbers = np.concatenate([dataset.rows, dataset.unlabelled_rows])
    labels = np.full(len(row_numbers), None)
    labels[: len(dataset.rows)] = np.array(sample.classes, object)[sample.class_indices]
    X = np.vstack([sample.X, dataset.unlabelled])
    order = row_numbers.argsort(kind="stable")
    return ScorableRows(row_numbers[order].tolist(), labels[order].tolist(), X[order])


def predict_unlabeled_rows(result: EvaluatedFit) -> list[Prediction]:
    dataset = result.dataset
    scores = result.fit.rule.scores(dataset.unlabelled)
    labels = list_predicted_labels(scores, dataset.sample.classes)
    row_numbers = dataset.unlabelled_rows.tolist()
    return list(map(Prediction, row_numbers, labels, scores.tolist(), strict=True))


def list_predicted_labels(scores: Floats, classes: Sequence[Any]) -> list[Any]:
    return [classes[index] for index in find_predicted_classes(scores).tolist()]


def build_dataset_json(dataset: Dataset) -> dict[str, Any]:
    sample = dataset.sample
    return {
        "target": dataset.target,
        "classes": sample.classes,
        "features": sample.features,
        "variable_labels": dict(dataset.variable_labels),
        "costs": sample.costs,
        "rows_used": len(dataset.rows),
        "incomplete_rows": dataset.incomplete_rows,
    }


def build_fit_json(result: EvaluatedFit) -> dict[str, Any]:
    fit = result.fit
    data = {
        "method": result.method,
        **result.get_training_counts(),
        "objective_value": result.objective_value,
        "formulation": result.formulation.to_options(),
        **convert_rule_to_dict(fit.rule),
        "complete": fit.complete,
        "seconds": result.seconds,
        "errors_by_class": result.evaluation.missed,
        "misclassified_rows": result.misclassified_rows,
        "unlabelled": [prediction._asdict() for prediction in predict_unlabeled_rows(result)],
        "details": fit.details,
        "statistics": result.statistics.to_dict() if result.statistics else {},
        "notes": fit.notes,
    }
    if solution := fit.solution:
        data.update(status=solution.status, nodes=solution.nodes, automatic=solution.automatic)
    if result.selection:
        data["selection"] = result.selection.result.to_dict()
    if fit.pair_fits:
        data["pairs"] = build_pairs_json(fit, result.dataset.sample)
    if fit.set_aside is not None:
        data["set_aside_rows"] = result.dataset.rows[fit.set_aside]
    if result.cross_validation:
        data["unseen"] = _build_estimate_json(result.cross_validation, result)
        if validation := result.cross_validation.validation:  # leave-one-out takes precedence
            data["statistics"].setdefault("confusion_matrix_cv", validation.confusion_matrix)
    return data


def _build_rates_json(estimate: CrossValidationEstimate) -> dict[str, Any]:
    metrics = estimate.validation.metrics if estimate.validation else {}
    return {
        key: {"estimate": metrics[key].estimate, "interval": metrics[key].interval}
        for key in ("sensitivity", "specificity")
        if key in metrics
    }


def _build_estimate_json(estimate: CrossValidationEstimate, result: EvaluatedFit) -> dict[str, Any]:
    error_rate, interval = estimate.error_rate or (None, None)
    weighted_rate, weighted_interval = estimate.weighted_error_rate or (None, None)
    return {
        "how": estimate.description,
        "share": error_rate,
        "interval": interval,
        "cost": None if weighted_rate is None else weighted_rate * result.max_cost,
        "weighted_error_rate": weighted_rate,
        "weighted_interval": weighted_interval,
        **_build_rates_json(estimate),
        "notes": estimate.notes,
    }
