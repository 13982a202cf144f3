"""The methods of a comparison, ranked by their cross-validated error."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.analysis.evaluated_fit import EvaluatedFit
from cutline.core.formulation import compute_youden_costs
from cutline.metrics.diagnostic import Difference
from cutline.metrics.intervals import Estimate
from cutline.studies.validation.out_of_fold import compare_predictions
from cutline.studies.validation.result import MethodValidation

MAJORITY_RULE_NAME = "majority class"
RANKING_DECIMALS = 12  # errors that differ only by rounding are tied


class Ranking(NamedTuple):
    """Errors are weighted by the costs. Each difference is the best method's minus another's."""

    results: list[EvaluatedFit]  # best first; those without an estimate are last
    errors: list[Estimate]  # of the `results` that have an estimate
    is_balanced: bool  # the classes have equal weight, as the objective is not the error count
    differences: list[Difference]  # in the order of `results`
    majority_class_index: int  # of the constant rule with the lowest cost
    majority_error: float
    majority_difference: Difference

    @property
    def best(self) -> EvaluatedFit:
        return self.results[0]


def rank_methods(results: Sequence[EvaluatedFit]) -> Ranking | None:
    """Rank by error, and break ties by AUC. Return None if no method was cross-validated."""
    validations = {
        result.method: result.cross_validation.validation
        for result in results
        if result.cross_validation and result.cross_validation.validation
    }
    if not validations:
        return None
    sample = results[0].dataset.sample
    is_balanced = not results[0].formulation.minimizes_errors
    if is_balanced:
        sample = replace(sample, costs=compute_youden_costs(sample))
    compute_error = _compute_balanced_error if is_balanced else _get_weighted_error
    errors = {method: compute_error(validation) for method, validation in validations.items()}
    ranked_methods = sorted(
        validations, key=lambda method: _compute_sort_key(errors[method], validations[method])
    )
    best_method, *other_methods = ranked_methods
    best = validations[best_method].out_of_fold
    differences = [
        compare_predictions(
            (best_method, method), best, validations[method].out_of_fold, sample.costs
        )
        for method in other_methods
    ]
    class_costs = np.bincount(sample.class_indices, sample.row_cost)
    majority_index = int(class_costs.argmax())
    majority = replace(best, is_misclassified=best.class_indices != majority_index)
    result_by_method = {result.method: result for result in results}
    unranked = [result for result in results if result.method not in validations]
    return Ranking(
        results=[*(result_by_method[method] for method in ranked_methods), *unranked],
        errors=[errors[method] for method in ranked_methods],
        is_balanced=is_balanced,
        differences=differences,
        majority_class_index=majority_index,
        majority_error=float(np.delete(class_costs, majority_index).sum() / class_costs.sum()),
        majority_difference=compare_predictions(
            (best_method, MAJORITY_RULE_NAME), best, majority, sample.costs
        ),
    )


def _get_weighted_error(validation: MethodValidation) -> Estimate:
    return Estimate(validation.error, validation.interval)


def _compute_balanced_error(validation: MethodValidation) -> Estimate:
    youden = validation.metrics["youden"]
    lower, upper = youden.interval
    return Estimate((1 - youden.estimate) / 2, ((1 - upper) / 2, (1 - lower) / 2))


def _compute_sort_key(error: Estimate, validation: MethodValidation) -> tuple[float, float]:
    auc = validation.metrics.get("auc")
    tie_breaker = -auc.estimate if auc and auc.is_defined else 0.0
    return round(error.estimate, RANKING_DECIMALS), tie_breaker
