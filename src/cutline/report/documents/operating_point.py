"""A rule's sensitivity and specificity in training, beside those in cross-validation."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cutline.analysis.evaluated_fit import EvaluatedFit
from cutline.core.formatting import format_percent
from cutline.core.results import Cell, ResultTable
from cutline.report.documents.evaluated_fit import to_table_percent
from cutline.report.documents.formulation import (
    describe_constraints,
    describe_unvalidated_floor,
    format_objective_value,
)
from cutline.report.documents.sentences import format_class_label

if TYPE_CHECKING:
    from cutline.metrics.diagnostic import Metrics

CLASS_INDICES = {"sensitivity": 1, "specificity": 0}


def describe_formulation(result: EvaluatedFit) -> Iterator[str]:
    """Yield the rates that the objective concerns, then the objective and the constraints."""
    formulation = result.formulation
    sample = result.dataset.sample
    if not formulation.minimizes_errors:
        yield from _describe_operating_point(result)
    if result.fit.scorecard is None:  # a scorecard's status states them
        yield from describe_constraints(formulation, sample.features)


def _describe_operating_point(result: EvaluatedFit) -> Iterator[str]:
    # Imported here to keep the studies off the start-up path of a plain fit.
    from cutline.report.documents.metrics import format_estimate

    formulation = result.formulation
    sample = result.dataset.sample
    metrics = _get_metrics(result)
    for key, class_index in CLASS_INDICES.items():
        label = format_class_label(sample.classes[class_index])
        rates = f"{format_percent(_compute_training_rate(result, key))} in training"
        if metrics is not None:
            rates += f", {format_estimate(key, metrics[key])} in cross-validation"
        yield f"{key.capitalize()} ({label}): {rates}."
    yield f"In training: {format_objective_value(formulation, result.objective_value)}."
    if metrics is None:
        yield from describe_unvalidated_floor(formulation)


def describe_compared_formulations(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    """Yield the objective and constraints, and the methods that cannot follow the signs."""
    formulations = [result.formulation for result in results]
    formulation = next((item for item in formulations if item.signs), formulations[0])
    yield from describe_constraints(formulation, results[0].dataset.sample.features)
    unsigned = [result.method for result in results if result.formulation.signs is None]
    if formulation.signs and unsigned:
        yield f"The signs do not apply to {', '.join(unsigned)}."
    if floor := formulation.floor:
        yield f"A rule can miss the floor on new observations: check its CV {floor.metric} below."
    if all(_get_metrics(result) is None for result in results):
        yield from describe_unvalidated_floor(formulation)


def build_operating_points_table(results: Sequence[EvaluatedFit]) -> ResultTable | None:
    if results[0].formulation.minimizes_errors:
        return None
    headings = ["Method"]
    for key in CLASS_INDICES:
        headings += [f"Training {key} %", f"CV {key} %"]
    rows = []
    for result in results:
        metrics = _get_metrics(result)
        row: list[Cell] = [result.method]
        for key in CLASS_INDICES:
            row.append(to_table_percent(_compute_training_rate(result, key)))
            row.append(None if metrics is None else to_table_percent(metrics[key].estimate))
        rows.append(row)
    return ResultTable("Sensitivity and specificity", headings, rows)


def _compute_training_rate(result: EvaluatedFit, key: str) -> float:
    class_index = CLASS_INDICES[key]
    return 1 - result.evaluation.missed[class_index] / result.evaluation.sizes[class_index]


def _get_metrics(result: EvaluatedFit) -> Metrics | None:
    if result.cross_validation and result.cross_validation.validation:
        return result.cross_validation.validation.metrics
    return None
