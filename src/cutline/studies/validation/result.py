"""The result of `validate`."""

import math
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.display import Reported
from cutline.core.results import Cell, ResultTable
from cutline.metrics.diagnostic import Difference, Metrics
from cutline.metrics.intervals import Interval
from cutline.metrics.reliability import CalibrationCurve
from cutline.studies.fit_status import FitStatusCounts
from cutline.studies.validation.out_of_fold import OutOfFoldPredictions, tabulate_predictions


@dataclass(frozen=True, slots=True)
class ResamplingStatistics:
    """Shinmura's statistics. Each range holds the middle 95% of the resamples.

    Attributes
    ----------
    m1, m1_range
        The mean training error over the resamples, and its range.
    m2, m2_range
        The mean error on all resamples pooled, and its range.
    rules : int
        Number of resamples that gave a nonconstant linear rule.
    coefficients : list of list of float
        Percentiles 2.5, 50 and 97.5 of each coefficient, then of the intercept.
    """

    m1: float
    m1_range: Interval
    m2: float
    m2_range: Interval
    rules: int
    coefficients: list[list[float]]


@dataclass(frozen=True, slots=True)
class MethodValidation:
    """One method's errors, as fractions.

    Attributes
    ----------
    error, interval
        The test error and its 95% confidence interval. With costs it is the weighted error
        rate: the cost of the errors, divided by the cost of misclassifying every observation.
    error_rate, error_rate_interval
        The fraction of test observations that are misclassified, whatever their costs.
    metrics : dict of str to Estimate
        The metrics of `evaluate`, over all splits.
    confusion_matrix : ndarray of shape (n_classes, n_classes)
        Actual by predicted class: the mean over the repeats.
    out_of_fold : OutOfFoldPredictions
        A prediction for each observation, from the first split that tested it.
    class_errors : list of float
        The test error rate in each class; with two, 1 - specificity, then 1 - sensitivity.
    training_error : float
        The mean over the training sets, weighted as `error` is.
    fit_status : FitStatusCounts
        Counts of the failed and the unproven fits.
    selected : dict or None
        With `select`, the fraction of splits that selected each feature.
    resampled : ResamplingStatistics or None
        Set by the scheme "shinmura".
    """

    method: str
    error: float
    interval: Interval
    error_rate: float
    error_rate_interval: Interval
    metrics: Metrics
    confusion_matrix: Floats = field(compare=False)
    out_of_fold: OutOfFoldPredictions = field(compare=False, repr=False)
    class_errors: list[float]
    training_error: float
    fit_status: FitStatusCounts
    selected: dict[str, float] | None
    resampled: ResamplingStatistics | None

    def to_dict(self, prevalence: float | None) -> dict[str, Any]:
        """Replace the predictions with their table of thresholds and their calibration curve."""
        curve = self.out_of_fold.compute_calibration_curve()
        return _convert_fields(self, excluded={"out_of_fold"}) | {
            "thresholds": list(map(asdict, self.out_of_fold.tabulate_thresholds(prevalence))),
            "calibration_curve": asdict(curve) if curve else None,
        }


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Validation(Reported):
    """Test errors of one or more methods on the same splits. Index it by a method's name.

    Attributes
    ----------
    methods : list of MethodValidation
    differences, auc_differences : list of Difference
        For each pair of methods: the test of their `error`, and DeLong's test of their AUCs.
    description : str
        The splits, such as "stratified 10-fold cross-validation, repeated 5 times".
    weight_type : str or None
        "sampling" or "frequency"; None if every weight is 1.
    effective_size : float
        Kish's effective sample size of the weights, without the costs.
    replicates, planned : int
        Numbers of completed and of planned splits, which differ if `budget` was exhausted.
    test_errors, training_errors : ndarray of shape (replicates, n_methods)
    """

    scheme: str
    description: str
    classes: tuple[Any, ...]
    costs: tuple[float, ...]
    features: tuple[str, ...]
    rows_used: int
    weight_type: str | None
    effective_size: float
    replicates: int
    planned: int
    seed: int
    prevalence: float | None
    methods: list[MethodValidation]
    differences: list[Difference]
    auc_differences: list[Difference]
    test_errors: Floats
    training_errors: Floats

    def __getitem__(self, method: str) -> MethodValidation:
        return {result.method: result for result in self.methods}[method]

    @property
    def error(self) -> float:
        """The first method's test error."""
        return self.methods[0].error

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        methods = [method.to_dict(self.prevalence) for method in self.methods]
        return _convert_fields(self, excluded={"methods"}) | {"methods": methods}

    def collect_calibration_curves(self) -> dict[str, CalibrationCurve | None]:
        return {item.method: item.out_of_fold.compute_calibration_curve() for item in self.methods}

    def tabulate_scores(self, row_numbers: Ints | None = None) -> ResultTable:
        """Return each observation's out-of-fold score and probability by each method.

        The column "row" holds the index in `X`, or that entry of `row_numbers`.
        """
        predictions = {method.method: method.out_of_fold for method in self.methods}
        return tabulate_predictions(predictions, self.classes, row_numbers)

    def tidy(self) -> ResultTable:
        """Return a table with one row for each split and method."""
        training_errors = self.training_errors.tolist()
        test_errors = self.test_errors.tolist()
        rows: list[list[Cell]] = [
            [split + 1, result.method, training, None if math.isnan(test) else test]
            for split in range(self.replicates)
            for result, training, test in zip(
                self.methods, training_errors[split], test_errors[split], strict=True
            )
        ]
        return ResultTable("Replicates", ("split", "method", "training_error", "test_error"), rows)


def _convert_fields(result: Any, excluded: set[str]) -> dict[str, Any]:
    """Convert a dataclass as `asdict` does, but with arrays as lists, and without `excluded`."""
    names = [item.name for item in fields(result) if item.name not in excluded]
    return {name: _convert_value(getattr(result, name)) for name in names}


def _convert_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list):
        return list(map(_convert_value, value))
    if isinstance(value, dict):
        return {key: _convert_value(item) for key, item in value.items()}
    return _convert_fields(value, set()) if is_dataclass(value) else value
