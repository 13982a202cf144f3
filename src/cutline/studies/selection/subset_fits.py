"""Fits on subsets of predictors, warm-started and bounded by the fits of adjacent subsets.

The minimum is monotone: a subset's rule is also a rule of every superset, and a superset's lower
bound also holds for every subset.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.evaluation import BOUNDARY_TOLERANCE, sum_weights
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.studies.execution.runner import ReplicateRunner
from cutline.studies.execution.tasks import ReplicateResult
from cutline.studies.fit_status import FitState, FitStatusCounts
from cutline.studies.learners import Learner
from cutline.studies.selection.predictors import Predictors, Subset, list_maximal_subsets


@dataclass(frozen=True, slots=True)
class ModelFit:
    """One method on one subset. Counts are exact recounts, weighted by the weights and costs.

    Attributes
    ----------
    errors : float
        Training errors.
    objective_value : float
        What the method minimizes; by default, `errors`. Subsets are ranked by it.
    on_plane : float or None
        Observations on the decision boundary, with |f| <= 1e-6; None for an estimator.
    lower_bound : float or None
        On `objective_value`; set only by a method that searches for the minimum.
    optimal : bool
        Whether `objective_value` is the proven minimum over all linear rules.
    resample_errors : float
        Errors on a large resample of the training observations, which is not a test set.
    coef, intercept
        The rule, if it is linear.
    state : {"fitted", "unproven", "failed"}
    reason : str
        The message of a failed fit.
    """

    errors: float
    objective_value: float
    on_plane: float | None
    lower_bound: float | None
    optimal: bool
    resample_errors: float
    coef: list[float] | None
    intercept: float | None
    state: str
    reason: str

    @property
    def has_failed(self) -> bool:
        return self.state == FitState.FAILED.label


@dataclass(slots=True)
class SubsetFitter:
    """Fits one learner on subsets, and caches the fits."""

    sample: Sample
    predictors: Predictors
    learner: Learner
    resample_cost: Floats  # each row's total cost in the large resample
    runner: ReplicateRunner
    fits: dict[Subset, ModelFit] = field(default_factory=dict)
    lower_bounds: dict[Subset, float] = field(default_factory=dict)  # from immediate supersets
    global_lower_bound: float = 0  # of all predictors together, so valid for every subset

    def fit_subsets(self, subsets: Sequence[Subset]) -> list[ModelFit]:
        """Hints come only from earlier calls, so that they do not depend on the workers."""
        new_subsets = [subset for subset in subsets if subset not in self.fits]
        models = [
            (self.predictors.get_columns(subset), self._build_hints(subset))
            for subset in new_subsets
        ]
        task = _SubsetFitTask(self.sample, self.learner, self.resample_cost, models)
        for index, replicate in enumerate(self.runner.run_task(task, len(models))):
            self._store_fit(new_subsets[index], _decode_fit(replicate))
        return [self.fits[subset] for subset in subsets]

    def fit_levels(self, levels: list[list[Subset]]) -> None:
        """Fit `levels`, lists of subsets by ascending size. Bounds propagate down, rules up."""
        if not self.learner.has_option("start"):
            self.fit_subsets([subset for level in levels for subset in level])
            return
        for level in reversed(levels):
            self.fit_subsets(level)
        for level in levels:
            for subset in level:
                self._discard_if_dominated(subset)
            self.fit_subsets(level)

    def count_states(self, subsets: Sequence[Subset]) -> FitStatusCounts:
        status = FitStatusCounts(self.learner.name)
        for subset in subsets:
            fit = self.fits[subset]
            status.add_counts(1, fit.has_failed, fit.state == FitState.UNPROVEN.label, fit.reason)
        return status

    def _store_fit(self, subset: Subset, fit: ModelFit) -> None:
        self.fits[subset] = fit
        if len(subset) == len(self.predictors):
            self.global_lower_bound = fit.lower_bound or 0
        if fit.lower_bound:
            for smaller in list_maximal_subsets(subset):
                self.lower_bounds[smaller] = max(self.lower_bounds.get(smaller, 0), fit.lower_bound)

    def _discard_if_dominated(self, subset: Subset) -> None:
        """Discard a fit that a smaller subset beats, which only a stopped search can give."""
        smaller = self._find_best_smaller_subset(subset)
        if smaller and self.fits[smaller].objective_value < self.fits[subset].objective_value:
            self.lower_bounds[subset] = self.fits.pop(subset).lower_bound or 0

    def _build_hints(self, subset: Subset) -> dict[str, Any]:
        """Return the options `known_bound` and `start`, if the method accepts them."""
        if not self.learner.has_option("start"):
            return {}
        known_bound = max(self.lower_bounds.get(subset, 0), self.global_lower_bound)
        hints: dict[str, Any] = {"known_bound": known_bound}
        if smaller := self._find_best_smaller_subset(subset):
            fit = self.fits[smaller]
            columns = self.predictors.get_columns(subset)
            coef = np.zeros(len(columns))
            coef[np.searchsorted(columns, self.predictors.get_columns(smaller))] = fit.coef
            hints["start"] = LinearRule(coef, fit.intercept or 0.0)
        return hints

    def _find_best_smaller_subset(self, subset: Subset) -> Subset | None:
        """Return the fitted subset with one predictor fewer whose rule has the fewest errors."""
        candidates = [
            smaller
            for smaller in list_maximal_subsets(subset)
            if smaller in self.fits and self.fits[smaller].coef
        ]
        return min(candidates, key=lambda smaller: self.fits[smaller].objective_value, default=None)


@dataclass(frozen=True, slots=True)
class _SubsetFitTask:
    sample: Sample
    learner: Learner
    resample_cost: Floats
    models: list[tuple[list[int], dict[str, Any]]]  # the columns and the hints of each

    def __call__(self, index: int) -> ReplicateResult:
        columns, hints = self.models[index]
        sample = self.sample.take_columns(columns)
        learner = self.learner.restrict_signs(self.sample, columns)
        result = learner.with_supported_options(**hints).fit_and_evaluate(sample, sample)
        errors = sum_weights(sample.row_cost[result.is_misclassified])
        formulation = learner.make_formulation(sample)
        objective_value = formulation.compute_objective_value(sample, result.is_misclassified)
        if formulation.floor and not formulation.floor.is_met(sample, result.is_misclassified):
            objective_value = sum_weights(sample.weight)  # of a failed fit; worse than any rule
        resample_errors = self.resample_cost @ result.is_misclassified
        boundary_count = math.nan
        lower_bound = math.nan
        if result.fit:
            is_on_boundary = np.abs(result.fit.rule.scores(sample.X)) <= BOUNDARY_TOLERANCE
            boundary_count = sum_weights(sample.weight[is_on_boundary])
            if result.fit.solution:
                lower_bound = result.fit.solution.lower_bound
        return {
            "counts": np.array(
                [errors, objective_value, boundary_count, lower_bound, resample_errors]
            ),
            "coefficients": result.get_coefficients(len(columns)),
            "status": np.array([result.state.label, result.failure_message]),
        }


def _decode_fit(replicate: ReplicateResult) -> ModelFit:
    counts = map(_decode_count, replicate["counts"].tolist())
    errors, objective_value, boundary_count, lower_bound, resample_errors = counts
    *coef, intercept = replicate["coefficients"].tolist()
    state, failure_message = replicate["status"].tolist()
    is_linear = not math.isnan(intercept)
    return ModelFit(
        errors=errors,
        objective_value=objective_value,
        on_plane=boundary_count,
        lower_bound=lower_bound,
        optimal=lower_bound is not None and state == FitState.FITTED.label,
        resample_errors=resample_errors,
        coef=coef if is_linear else None,
        intercept=intercept if is_linear else None,
        state=state,
        reason=failure_message,
    )


def _decode_count(value: float) -> Any:
    """Return None for NaN, and an int for a whole number."""
    if math.isnan(value):
        return None
    return int(value) if value.is_integer() else value
