"""One out-of-fold prediction for each observation: that of the first split that tested it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, ClassIndices, Floats, Ints
from cutline.core.calibration import convert_to_probabilities
from cutline.core.results import ResultTable
from cutline.metrics.design import Resampling, SamplingDesign
from cutline.metrics.diagnostic import Difference, compare_error_rates
from cutline.metrics.reliability import CalibrationCurve, compute_calibration_curve
from cutline.metrics.roc import RocCurve, ThresholdMetrics, has_both_classes


@dataclass(frozen=True, slots=True, eq=False)
class OutOfFoldPredictions:
    """A method's predictions for the observations that a split tested.

    Attributes
    ----------
    rows : ndarray of shape (n_tested,)
        Their indices in `X`.
    splits : ndarray of shape (n_tested,)
        The index of the first split that tested each.
    is_misclassified : ndarray of shape (n_tested,)
    scores : ndarray of shape (n_tested,) or None
        The score by that split's rule, whose scale differs between splits. With more than two
        classes, this and `probabilities` are None.
    probabilities : ndarray of shape (n_tested,) or None
        The probability of the second class, calibrated on that split's training set.
    """

    rows: Ints
    splits: Ints
    class_indices: ClassIndices
    is_misclassified: Bools
    scores: Floats | None
    log_odds: Floats | None
    design: SamplingDesign
    resampling: Resampling | None

    @property
    def probabilities(self) -> Floats | None:
        return None if self.log_odds is None else convert_to_probabilities(self.log_odds)

    def compute_roc_curve(self) -> RocCurve | None:
        """Return the curve of `probabilities`, or None if they or a class are absent."""
        probabilities = self.probabilities
        positive = self.class_indices == 1
        if probabilities is None or not has_both_classes(positive):
            return None
        return RocCurve(probabilities, positive, self.design.weight)

    def tabulate_thresholds(self, prevalence: float | None = None) -> list[ThresholdMetrics]:
        """Return the rates at about 20 thresholds on the probability, including 0.5."""
        curve = self.compute_roc_curve()
        return curve.tabulate_thresholds(0.5, prevalence) if curve else []

    def compute_calibration_curve(self) -> CalibrationCurve | None:
        if (probabilities := self.probabilities) is None:
            return None
        return compute_calibration_curve(probabilities, self.class_indices == 1, self.design)


def compare_predictions(
    names: tuple[str, str],
    first: OutOfFoldPredictions,
    second: OutOfFoldPredictions,
    costs: tuple[float, ...],
) -> Difference:
    """Test the weighted error rates of two runs with the same splits, on the rows of both."""
    _, first_rows, second_rows = np.intersect1d(first.rows, second.rows, return_indices=True)
    errors = first.is_misclassified[first_rows], second.is_misclassified[second_rows]
    class_costs = np.take(costs, first.class_indices[first_rows])
    design = first.design.take_rows(first_rows).scale_weights(class_costs)
    margin = 0.0
    if first.resampling:
        fractions = design.weight / design.weight.sum()
        differences = errors[0].astype(float) - errors[1]
        residuals = fractions * (differences - fractions @ differences)
        margin = first.resampling.compute_margin(np.bincount(first.splits[first_rows], residuals))
    return compare_error_rates(names, errors, design, margin)


def tabulate_predictions(
    predictions: dict[str, OutOfFoldPredictions], classes: tuple[Any, ...], row_numbers: Ints | None
) -> ResultTable:
    """Return a row for each observation. `row_numbers` replace the indices in `X`, if given."""
    first = next(iter(predictions.values()))
    columns: dict[str, Any] = {
        "row": first.rows if row_numbers is None else row_numbers[first.rows],
        "class": np.array(classes, object)[first.class_indices],
        "split": first.splits + 1,
    }
    if (first.design.weight != 1).any():
        columns["weight"] = first.design.weight
    for name, method in predictions.items():
        suffix = f"_{name}" if len(predictions) > 1 else ""
        columns[f"misclassified{suffix}"] = method.is_misclassified.astype(int)
        if method.scores is not None:
            columns[f"score{suffix}"] = method.scores
            columns[f"probability{suffix}"] = method.probabilities
    rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    return ResultTable("Out-of-fold scores", list(columns), rows)
