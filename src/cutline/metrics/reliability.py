"""The calibration curve: observed proportions against predicted probabilities."""

from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.metrics.design import SamplingDesign
from cutline.metrics.intervals import Estimate
from cutline.metrics.rates import Ratio, sum_cells

MAX_BIN_COUNT = 10
MIN_BIN_COUNT = 2
MIN_BIN_SIZE = 20  # observations
MAX_QUANTILE_ROWS = 20_000  # a subsample of this size is enough to choose the bins


@dataclass(frozen=True, slots=True)
class CalibrationBin:
    weight: float  # the number of observations, if they are unweighted
    predicted: float  # the mean probability of the second class
    observed: Estimate  # the proportion of the second class


@dataclass(frozen=True, slots=True)
class CalibrationCurve:
    brier_score: float  # the mean squared error of the probabilities
    bins: list[CalibrationBin]  # by quantile of the probability


def compute_calibration_curve(
    probabilities: Floats, positive: Bools, design: SamplingDesign
) -> CalibrationCurve:
    size = design.compute_effective_size()
    bin_count = int(np.clip(size // MIN_BIN_SIZE, MIN_BIN_COUNT, MAX_BIN_COUNT))
    rows = slice(None, None, 1 + len(probabilities) // MAX_QUANTILE_ROWS)
    levels = np.arange(1, bin_count) / bin_count
    edges = np.quantile(
        probabilities[rows], levels, method="inverted_cdf", weights=design.weight[rows]
    )
    bin_indices = edges.searchsorted(probabilities)
    probability_sums = np.bincount(bin_indices, design.weight * probabilities, bin_count)
    # With the bins as classes, a bin's rate of `positive` is that class's error rate.
    cells = sum_cells(positive, bin_indices, bin_count, design)
    bins = []
    for index, (negative_cell, positive_cell) in enumerate(
        np.eye(2 * bin_count).reshape(bin_count, 2, -1)
    ):
        ratio = Ratio(positive_cell, negative_cell + positive_cell)
        if weight := float(cells.weight @ ratio.denominator):
            predicted = float(probability_sums[index] / weight)
            bins.append(CalibrationBin(weight, predicted, cells.estimate_rate(ratio)))
    brier_score = float(design.weight @ (probabilities - positive) ** 2 / design.weight.sum())
    return CalibrationCurve(brier_score, bins)
