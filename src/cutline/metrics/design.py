"""How test observations were sampled, and the margins that follow from their dependence."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.sample import FREQUENCY_WEIGHTS
from cutline.metrics.intervals import NORMAL_QUANTILE, compute_t_margin


@dataclass(frozen=True, slots=True, eq=False)
class SamplingDesign:
    """The weights of the test rows, and the groups within which rows are dependent."""

    weight: Floats
    squared_weight: Floats  # the sum of the squared weights of each row's observations
    groups: Ints | None = None  # codes from 0

    @property
    def has_counts(self) -> bool:
        """Whether every observation has weight 1, so that a row's weight is their count."""
        return self.squared_weight is self.weight

    def take_rows(self, rows: Ints | Bools) -> SamplingDesign:
        groups = None if self.groups is None else self.groups[rows]
        weight = self.weight[rows]
        return SamplingDesign(
            weight, weight if self.has_counts else self.squared_weight[rows], groups
        )

    def take_fractions(self, fractions: Floats) -> SamplingDesign:
        """Return the design that has only these `fractions` of each row's observations."""
        return SamplingDesign(self.weight * fractions, self.squared_weight * fractions, self.groups)

    def scale_weights(self, factors: Floats) -> SamplingDesign:
        return SamplingDesign(self.weight * factors, self.squared_weight * factors**2, self.groups)

    def is_simple(self) -> bool:
        """Whether the observations are independent, and all have the same weight."""
        return self.groups is None and bool(self.has_counts or np.ptp(self.weight) == 0)

    def compute_effective_size(self) -> float:
        """Return Kish's effective sample size, which ignores the groups."""
        return float(self.weight.sum() ** 2 / self.squared_weight.sum())

    def compute_margin(self, influence: Floats) -> float:
        """Return the margin of `weight @ influence`: the cluster-robust one, if that is wider."""
        margin = NORMAL_QUANTILE * math.sqrt(self.squared_weight @ influence**2)
        if self.groups is None:
            return margin
        residuals = np.bincount(self.groups, self.weight * influence)
        return max(margin, compute_cluster_margin(residuals, np.bincount(self.groups, self.weight)))


class Resampling(NamedTuple):
    """Splits whose training sets overlap, as in repeated cross-validation."""

    test_train_ratio: float
    unit_count: int  # of the sampling units that are split

    def compute_margin(self, residuals: Floats) -> float:
        """Return the margin of Nadeau and Bengio's corrected t interval.

        `residuals` are the splits' additive contributions to the error of an estimate.
        `test_train_ratio` keeps the margin from tending to 0 as the splits are repeated.
        """
        split_count = len(residuals)
        if split_count < 2:
            return 0.0
        split_variance = float(np.var(residuals * split_count, ddof=1))
        variance = (1 / split_count + self.test_train_ratio) * split_variance
        return compute_t_margin(variance, min(split_count, self.unit_count) - 1)


def make_design(weight: Floats, weight_type: str, groups: Ints | None = None) -> SamplingDesign:
    """Frequencies that are not integers cannot count observations, and act as sampling weights."""
    is_frequency = weight_type == FREQUENCY_WEIGHTS and not (weight % 1).any()
    return SamplingDesign(
        weight, weight if is_frequency or (weight == 1).all() else weight**2, groups
    )


def count_effective_groups(group_sizes: Floats) -> float:
    return float(group_sizes.sum() ** 2 / (group_sizes @ group_sizes))


def compute_cluster_margin(residuals: Floats, group_sizes: Floats) -> float:
    """Return the margin of an estimate whose error is the sum of the groups' `residuals`."""
    if np.count_nonzero(group_sizes) < 2:
        return math.inf
    degrees_of_freedom = max(count_effective_groups(group_sizes) - 1, 1)
    variance = float(residuals @ residuals) * (1 + 1 / degrees_of_freedom)
    return compute_t_margin(variance, degrees_of_freedom)
