"""A method's rule on a data set, with its training errors and statistics."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cutline.analysis.progress import ProgressObserver
from cutline.classical.inference.result import Statistics
from cutline.classical.inference.statistics import compute_method_statistics
from cutline.core.arrays import Bools, Ints
from cutline.core.calibration import Calibration
from cutline.core.defaults import DEFAULT_SEED
from cutline.core.evaluation import RuleEvaluation, evaluate_rule, find_misclassified
from cutline.core.fit import Fit
from cutline.core.formulation import UNCONSTRAINED, Formulation, extract_formulation
from cutline.core.rule import find_predicted_classes
from cutline.core.serialization import SavedRule
from cutline.core.solution import is_zero_error_automatic
from cutline.methods import get_fit_function, get_option_names
from cutline.metrics.platt import calibrate_fit, has_own_probabilities
from cutline.tables.dataset import Dataset

if TYPE_CHECKING:
    from cutline.analysis.selection import PredictorSelection
    from cutline.studies.validation.result import MethodValidation

OptionsByMethod = Mapping[str, Mapping[str, Any]]


class RateEstimate(NamedTuple):
    value: float
    interval: tuple[float, float]  # 95% confidence interval


class CrossValidationEstimate(NamedTuple):
    """A method's cross-validated error. The rates are None if it could not be estimated."""

    description: str  # the resampling scheme, or the reason that there is no estimate
    error_rate: RateEstimate | None = None  # fraction of the observations, without the costs
    weighted_error_rate: RateEstimate | None = None  # fraction of the cost of misclassifying all
    notes: Sequence[str] = ()
    is_interrupted: bool = False
    validation: MethodValidation | None = None  # with the metrics and out-of-fold predictions
    seed: int = DEFAULT_SEED  # of the folds
    is_complete: bool = True  # False if a fold failed, was stopped or was not reached


class ScorecardComparison(NamedTuple):
    """Cross-validated errors on the same folds."""

    by_size: dict[int, CrossValidationEstimate]
    selected_size: CrossValidationEstimate  # with the size chosen inside each fold
    logistic: CrossValidationEstimate


@dataclass(frozen=True, slots=True, eq=False)
class EvaluatedFit:
    method: str
    dataset: Dataset
    fit: Fit
    evaluation: RuleEvaluation
    seconds: float
    statistics: Statistics | None  # None if their computation was interrupted
    cross_validation: CrossValidationEstimate | None = None
    selection: PredictorSelection | None = None  # if it chose the predictors of `dataset`
    scorecard_comparison: ScorecardComparison | None = None
    formulation: Formulation = UNCONSTRAINED
    options: Mapping[str, Any] = field(default_factory=dict)  # the keywords given to the method

    @property
    def objective_value(self) -> float:
        if self.formulation.minimizes_errors:
            return self.evaluation.errors
        return self.formulation.compute_objective_value(self.dataset.sample, self.evaluation.wrong)

    @property
    def error_rate(self) -> float:
        """The fraction of the observations that are misclassified, without the costs."""
        return sum(self.evaluation.missed) / sum(self.evaluation.sizes)

    @property
    def max_cost(self) -> float:
        """The cost of misclassifying every observation."""
        return float(self.dataset.sample.row_cost.sum())

    @property
    def weighted_error_rate(self) -> float:
        return self.evaluation.errors / self.max_cost

    @property
    def misclassified_rows(self) -> Ints:
        """The row numbers in the file of the misclassified observations."""
        return self.dataset.rows[self.evaluation.wrong & (self.dataset.sample.weight > 0)]

    @property
    def is_interrupted(self) -> bool:
        if self.cross_validation and self.cross_validation.is_interrupted:
            return True
        return self.fit.is_interrupted or self.statistics is None

    def get_validation(self) -> MethodValidation | None:
        """Return the cross-validated metrics and predictions, or None if there are none."""
        return self.cross_validation.validation if self.cross_validation else None

    def with_selection(self, selection: PredictorSelection) -> EvaluatedFit:
        """Return a copy without leave-one-out results, as they do not repeat the `selection`."""
        statistics = self.statistics and replace(self.statistics, left_out=None)
        return replace(self, selection=selection, statistics=statistics)

    def is_trivially_separable(self) -> bool:
        """Return whether the rule has no errors on rows that any labels would make separable."""
        if self.fit.solution:
            return self.fit.solution.automatic
        if self.fit.scorecard:  # a card is not a linear function of the predictors
            return False
        sample = self.dataset.sample
        is_present = sample.weight > 0
        if self.evaluation.errors or is_present.sum() > len(sample.features) + 1:
            return False
        points = np.unique(sample.X[is_present], axis=0)
        ranges = np.ptp(points, axis=0)
        differences = (points[1:] - points[0]) / np.where(ranges > 0, ranges, 1)
        rank = int(np.linalg.matrix_rank(differences))
        return is_zero_error_automatic(self.evaluation.errors, len(points), rank + 1)

    def find_ties(self) -> Bools:
        """Return the mask of rows with a score of zero, which are errors under either label."""
        is_misclassified = self.evaluation.wrong
        errors = self.dataset.sample.take_rows(is_misclassified)
        is_tied = is_misclassified.copy()
        predicted = find_predicted_classes(self.evaluation.scores[is_misclassified])
        is_tied[is_misclassified] = find_misclassified(self.fit.rule, errors.X, predicted)
        return is_tied

    def get_training_counts(self) -> dict[str, Any]:
        """Return the counts that a saved rule and the JSON output share."""
        counts = {"errors": self.evaluation.errors, "on_plane": self.evaluation.on_plane}
        if not self.formulation.minimizes_errors:
            counts["objective_value"] = self.objective_value
        if solution := self.fit.solution or self.fit.scorecard:
            counts["lower_bound"] = np.asarray(solution.lower_bound).item()
            counts["optimal"] = solution.optimal
        return counts

    def to_saved_rule(self) -> SavedRule:
        dataset = self.dataset
        training = {"rows_used": len(dataset.rows), **self.get_training_counts()}
        classes = dataset.sample.classes
        has_class_posteriors = len(classes) > 2 and has_own_probabilities(self.method, self.fit)
        return SavedRule(
            self.fit.rule,
            classes,
            self.method,
            dataset.coding,
            dataset.target,
            training,
            posterior_costs=dataset.sample.costs if has_class_posteriors else None,
            calibration=self.compute_calibration(),
        )

    def compute_calibration(self) -> Calibration | None:
        """Return the map from the rule's scores to probabilities; None for over two classes."""
        return calibrate_fit(self.method, self.fit, self.dataset.sample)


def evaluate_method(
    method: str, dataset: Dataset, options: Mapping[str, Any], observer: ProgressObserver
) -> EvaluatedFit:
    """Fit `method` with the keyword `options`, and evaluate its rule on the training data."""
    given_options = options
    if "progress" in get_option_names(method):
        options = {**options, "progress": partial(observer.report_search, method)}
    sample = dataset.sample
    start_time = time.perf_counter()
    fit = get_fit_function(method)(sample, **options)
    seconds = time.perf_counter() - start_time
    evaluation = evaluate_rule(fit.rule, sample)
    try:
        statistics = compute_method_statistics(method, sample, fit)
    except KeyboardInterrupt:
        statistics = None
    formulation = extract_formulation(sample, options)
    return EvaluatedFit(
        method,
        dataset,
        fit,
        evaluation,
        seconds,
        statistics,
        formulation=formulation,
        options=given_options,
    )


def find_best_fit(results: Sequence[EvaluatedFit]) -> EvaluatedFit:
    """Return the first of `results` with the lowest training cost."""
    return min(results, key=lambda result: result.evaluation.errors)
