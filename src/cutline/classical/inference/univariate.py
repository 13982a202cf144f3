"""Descriptive statistics and a one-way analysis of variance of each predictor."""

from typing import NamedTuple

import numpy as np

from cutline.classical.inference.distributions import compute_f_p_value
from cutline.core.arrays import Floats
from cutline.core.sample import Sample
from cutline.core.statistics.moments import (
    build_class_masks,
    compute_class_sizes,
    compute_mean_and_std,
)
from cutline.core.statistics.tolerances import INPUT_RTOL


class GroupStatistics(NamedTuple):
    sizes: Floats
    means: Floats  # shape (n_classes, n_features)
    deviations: Floats  # standard deviations with divisor n - 1; NaN for a class of size 1


class FeatureTests(NamedTuple):
    """Tests of equal class means, with NaN for a constant feature."""

    wilks_lambda: Floats
    F: Floats
    df2: float
    p: Floats


def compute_group_statistics(sample: Sample) -> GroupStatistics:
    sizes = compute_class_sizes(sample.class_indices, sample.weight)
    means = np.empty((len(sizes), len(sample.features)))
    stds = np.empty_like(means)
    for index, mask in enumerate(build_class_masks(sample.class_indices)):
        means[index], stds[index] = compute_mean_and_std(sample.X, sample.weight * mask)
    stds[stds <= INPUT_RTOL * np.abs(means)] = 0
    bessel_corrections = np.sqrt(sizes / np.where(sizes > 1, sizes - 1, np.nan))
    return GroupStatistics(sizes, means, stds * bessel_corrections[:, None])


def compute_sums_of_squares(groups: GroupStatistics) -> tuple[Floats, Floats]:
    """Return each feature's within-class and between-class sums of squares."""
    within = (groups.sizes - 1) @ np.nan_to_num(groups.deviations) ** 2
    offsets = groups.means - groups.means[0]
    offsets[np.abs(offsets) <= INPUT_RTOL * np.abs(groups.means[0])] = 0
    offsets -= groups.sizes @ offsets / groups.sizes.sum()
    return within, groups.sizes @ offsets**2


def compute_feature_tests(groups: GroupStatistics) -> FeatureTests:
    within, between = compute_sums_of_squares(groups)
    df1 = len(groups.sizes) - 1
    df2 = float(groups.sizes.sum() - len(groups.sizes))
    with np.errstate(divide="ignore", invalid="ignore"):
        F = df2 / df1 * between / within
        return FeatureTests(within / (within + between), F, df2, compute_f_p_value(F, df1, df2))
