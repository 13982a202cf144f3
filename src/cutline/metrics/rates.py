"""Rates that are ratios of sums over the cells of a confusion matrix.

Cell `2 * k` holds the correct observations of class k, and cell `2 * k + 1` the misclassified.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, ClassIndices, Floats
from cutline.metrics.design import (
    Resampling,
    SamplingDesign,
    compute_cluster_margin,
    count_effective_groups,
)
from cutline.metrics.intervals import (
    NORMAL_QUANTILE,
    UNDEFINED,
    Estimate,
    EstimatePair,
    compute_rate_interval,
)

MAX_EXACT_INTEGER = 2**53
TRUE_NEGATIVES, FALSE_POSITIVES, TRUE_POSITIVES, FALSE_NEGATIVES = np.eye(4)


class Ratio(NamedTuple):
    """A rate, as the coefficient of each cell in its numerator and in its denominator."""

    numerator: Floats
    denominator: Floats


SENSITIVITY = Ratio(TRUE_POSITIVES, TRUE_POSITIVES + FALSE_NEGATIVES)
FALSE_POSITIVE_RATE = Ratio(FALSE_POSITIVES, FALSE_POSITIVES + TRUE_NEGATIVES)
PPV = Ratio(TRUE_POSITIVES, TRUE_POSITIVES + FALSE_POSITIVES)
NPV = Ratio(TRUE_NEGATIVES, TRUE_NEGATIVES + FALSE_NEGATIVES)


@dataclass(frozen=True, slots=True, eq=False)
class CellTotals:
    """The sufficient statistics of every rate and its interval. The last axis is the cell."""

    weight: Floats  # of the distinct test observations
    squared_weight: Floats
    by_group: Floats | None = None
    by_split: Floats | None = None  # if set, the estimates are from its sum
    resampling: Resampling | None = None

    def estimate_rate(self, ratio: Ratio) -> Estimate:
        """Return Wilson's interval at the smallest of the effective sample sizes."""
        totals = self.weight if self.by_split is None else self.by_split.sum(axis=0)
        if not totals @ ratio.denominator > 0:
            return UNDEFINED
        rate = float(totals @ ratio.numerator / (totals @ ratio.denominator))
        denominator = self.weight @ ratio.denominator
        size = float(denominator**2 / (self.squared_weight @ ratio.denominator**2))
        influence = self._compute_influence(ratio)
        # Unlike Kish's size, this margin allows for weights that depend on the outcome.
        margins = [NORMAL_QUANTILE * math.sqrt(self.squared_weight @ influence**2)]
        if self.by_group is not None:
            group_sizes = self.by_group @ ratio.denominator
            margins.append(compute_cluster_margin(self.by_group @ influence, group_sizes))
            if rate in (0, 1):  # the dependence cannot be estimated, so assume that it is total
                size = min(size, count_effective_groups(group_sizes))
        if self.resampling and self.by_split is not None:
            residuals = self.by_split @ (ratio.numerator - rate * ratio.denominator)
            margins.append(self.resampling.compute_margin(residuals / (totals @ ratio.denominator)))
        return Estimate(rate, compute_rate_interval(rate, size, max(margins)))

    def estimate_pair(self, first: Ratio, second: Ratio) -> EstimatePair:
        """Estimate rates of disjoint cells, which are correlated only through the groups."""
        pair = EstimatePair(self.estimate_rate(first), self.estimate_rate(second))
        if self.by_group is None or not (pair.first.is_defined and pair.second.is_defined):
            return pair
        first_residuals = self.by_group @ self._compute_influence(first)
        second_residuals = self.by_group @ self._compute_influence(second)
        norm = np.linalg.norm(first_residuals) * np.linalg.norm(second_residuals)
        # A positive correlation would narrow the intervals, on the evidence of few groups.
        correlation = min(float(first_residuals @ second_residuals / norm), 0.0) if norm else 0.0
        return pair._replace(correlation=correlation)

    def _compute_influence(self, ratio: Ratio) -> Floats:
        """Return the derivative of `ratio` with respect to the weight of each cell."""
        denominator = self.weight @ ratio.denominator
        rate = self.weight @ ratio.numerator / denominator
        return (ratio.numerator - rate * ratio.denominator) / denominator


def build_error_ratio(costs: Sequence[float]) -> Ratio:
    """Return the cost of the errors over the cost of misclassifying every observation."""
    cell_costs = np.array(costs, np.float64).repeat(2)
    error_costs = cell_costs.copy()
    error_costs[::2] = 0
    return Ratio(error_costs, cell_costs)


def convert_to_counts(totals: Floats) -> NDArray[Any]:
    """Return `totals` as integers if all are whole numbers that a float holds exactly."""
    is_integral = not (totals % 1).any() and totals.max() < MAX_EXACT_INTEGER
    return totals.astype(np.int64) if is_integral else totals


def sum_cells(
    errors: Bools | Floats, class_indices: ClassIndices, class_count: int, design: SamplingDesign
) -> CellTotals:
    """Sum the test rows. `errors` is a mask, or the fraction of each row's tests that failed."""

    def sum_by_key(keys: ClassIndices, weight: Floats, key_count: int) -> Floats:
        if errors.dtype == bool:
            return np.bincount(2 * keys + errors, weight, 2 * key_count).astype(float, copy=False)
        error_weight = weight * errors
        parts = (weight - error_weight, error_weight)
        return np.column_stack([np.bincount(keys, part, key_count) for part in parts]).ravel()

    class_indices = class_indices.astype(np.int64, copy=False)
    by_group = None
    if design.groups is not None:
        group_count = int(design.groups.max()) + 1
        keys = design.groups * class_count + class_indices
        by_group = sum_by_key(keys, design.weight, group_count * class_count)
        by_group = by_group.reshape(group_count, -1)
    totals = sum_by_key(class_indices, design.weight, class_count)
    if design.has_counts:
        return CellTotals(totals, totals, by_group)
    return CellTotals(
        totals, sum_by_key(class_indices, design.squared_weight, class_count), by_group
    )
