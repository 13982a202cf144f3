"""The design matrix of the smooth method: distinct rows, robustly standardized."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.statistics.tolerances import compute_rounding_bound
from cutline.exact.presolve.duplicates import merge_rows
from cutline.kernels.simd import aligned_zeros, pad_count

# A column's spread is this quantile of its nonzero absolute deviations from the median. Unlike
# the interquartile range, it is positive for rare indicators and for counts that are mostly 0.
SPREAD_QUANTILE = 0.8
MAX_QUANTILE_ROWS = 2048  # the quantiles of a longer table come from a systematic subsample
WINSORIZING_SPREADS = 1.5  # the mean and standard deviation are of values clipped at this limit
OUTLIER_SPREADS = 5.0  # a row with a larger deviation in any column is downweighted
# Among many heavy-tailed columns most rows have such a deviation, so the limit is at least this
# multiple of the median row's largest deviation.
OUTLIER_MEDIAN_FACTOR = 2.0
MAX_ROW_RMS = 1.5  # a standardized row is shrunk to this root mean square, to bound its leverage

# A table of up to this many distinct rows is taken to be a frequency table.
MAX_FREQUENCY_TABLE_ROWS = 50
UNIT_WEIGHT_QUANTILE = 0.1
MAX_COUNT = 1e9  # observations in a row; sums of counts must fit in int64


class Design(NamedTuple):
    """Weighted rows in canonical order. A rule `coef` is correct on a row if row @ coef > 0."""

    # y * (1, standardized features), padded with zero columns to a multiple of LANES.
    rows: Floats
    is_positive: Bools
    costs: Floats  # of misclassifying the row; about 1 for each observation
    outlier_weights: Floats  # 1, or less for a row with an extreme value
    counts: Ints  # independent observations in the row, which different folds may hold out
    groups: Ints | None


class Standardization(NamedTuple):
    columns: Ints  # indices of the features that are not constant
    center: Floats  # for each of `columns`
    scale: Floats

    def build_rule(self, coef: Floats, feature_count: int) -> LinearRule:
        """Convert `coef`, whose first entry is the intercept, to the units of the features."""
        slopes = coef[1 : 1 + len(self.columns)] / self.scale
        feature_coef = np.zeros(feature_count)
        feature_coef[self.columns] = slopes
        return LinearRule(feature_coef, float(coef[0] - slopes @ self.center))


def build_design(sample: Sample) -> tuple[Design, Standardization]:
    """Return a design that depends neither on the row order nor on how duplicates are stored."""
    distinct, weights = _merge_duplicates(sample)
    frequencies = weights / _estimate_unit_weight(weights)
    columns, medians, spreads = _compute_spreads(distinct.X)
    deviations = distinct.X.take(columns, axis=1)
    deviations -= medians
    deviations /= spreads
    outlier_weights = _compute_outlier_weights(deviations)
    means, stds = _compute_winsorized_moments(deviations, frequencies)
    deviations -= means
    deviations /= stds

    class_costs = np.where(distinct.positive, sample.costs[1], sample.costs[0])
    class_costs /= np.average(class_costs, weights=frequencies)
    design = Design(
        rows=_build_signed_rows(deviations, distinct.positive),
        is_positive=distinct.positive,
        costs=frequencies * class_costs,
        outlier_weights=outlier_weights,
        counts=_count_observations(distinct.X, frequencies),
        groups=distinct.groups,
    )
    return design, Standardization(columns, medians + means * spreads, stds * spreads)


def _merge_duplicates(sample: Sample) -> tuple[Sample, Floats]:
    """Return the sorted rows that differ in features, class or group, and their total weights."""
    groups = () if sample.groups is None else (sample.groups,)
    keys = np.column_stack([sample.X, sample.positive, *groups]).astype(np.float64, copy=False)
    key_sample = Sample(keys, sample.positive, sample.weight, sample.classes, ())
    merged, _ = merge_rows(key_sample, np.ones(len(keys), np.int64))
    return sample.take_rows(merged.row_indices), merged.sample_weights


def _estimate_unit_weight(weights: Floats) -> float:
    """Return the weight of one observation, which sets the strength of the penalty.

    Survey weights in the thousands must not cancel the penalty, nor proportions inflate it.
    """
    index = int(UNIT_WEIGHT_QUANTILE * len(weights))
    unit_weight = max(float(np.partition(weights, index)[index]), weights.max() / MAX_COUNT)
    return min(unit_weight, 1.0) if len(weights) <= MAX_FREQUENCY_TABLE_ROWS else unit_weight


def _count_observations(sorted_X: Floats, frequencies: Floats) -> Ints:
    """Return the number of independent observations that each distinct row is known to hold.

    A weight may come from a survey or a bootstrap, and dividing that row among the folds would
    test on training data. So it is a count only in a frequency table, or where the same feature
    values occur again, as in the other class.
    """
    counts = np.clip(frequencies.round(), 1, MAX_COUNT).astype(np.int64)
    if len(counts) <= MAX_FREQUENCY_TABLE_ROWS or counts.max() == 1:
        return counts
    equals_previous = np.pad((sorted_X[1:] == sorted_X[:-1]).all(axis=1), 1)
    return np.where(equals_previous[:-1] | equals_previous[1:], counts, 1)


def _compute_spreads(X: Floats) -> tuple[Ints, Floats, Floats]:
    """Return the indices of the columns that are not constant, their medians and their spreads."""
    minima = X.min(axis=0)
    maxima = X.max(axis=0)
    ranges = maxima - minima
    columns = np.flatnonzero(ranges > compute_rounding_bound(np.maximum(-minima, maxima)))
    values = np.ascontiguousarray(X[:: 1 + len(X) // MAX_QUANTILE_ROWS].T[columns])
    values.sort()
    row_count = values.shape[1]
    medians = (values[:, row_count // 2] + values[:, (row_count - 1) // 2]) / 2
    deviations = np.abs(values - medians[:, None])
    deviations.sort()
    nonzero_counts = (deviations > compute_rounding_bound(np.abs(medians))[:, None]).sum(axis=1)
    ranks_from_end = ((1 - SPREAD_QUANTILE) * nonzero_counts).astype(np.int64)
    spreads = deviations[np.arange(len(columns)), -1 - ranks_from_end]
    return columns, medians, np.where(nonzero_counts > 0, spreads, ranges[columns])


def _compute_outlier_weights(deviations: Floats) -> Floats:
    """Return 1 for each row, or less if its largest deviation, in spreads, exceeds the limit."""
    largest = np.abs(deviations).max(axis=1, initial=0)
    limit = max(OUTLIER_SPREADS, OUTLIER_MEDIAN_FACTOR * float(np.median(largest)))
    return (limit / np.maximum(largest, limit)) ** 2


def _compute_winsorized_moments(deviations: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return each column's weighted mean and standard deviation after clipping."""
    clipped = deviations.clip(-WINSORIZING_SPREADS, WINSORIZING_SPREADS)
    proportions = weights / weights.sum()
    means = proportions @ clipped
    clipped -= means
    stds = np.sqrt(proportions @ np.square(clipped, out=clipped))
    return means, np.maximum(stds, 1 / MAX_COUNT)


def _build_signed_rows(standardized: Floats, is_positive: Bools) -> Floats:
    """Prepend the intercept's column, and scale each row by its class sign and its shrinkage.

    Shrinking a whole row leaves it on the same side of every decision boundary.
    """
    row_count, column_count = standardized.shape
    mean_squares = (1 + np.einsum("ij,ij->i", standardized, standardized)) / (1 + column_count)
    factors = np.where(is_positive, 1.0, -1.0) / np.maximum(np.sqrt(mean_squares) / MAX_ROW_RMS, 1)
    rows = aligned_zeros((row_count, pad_count(1 + column_count)))
    rows[:, 0] = factors
    np.multiply(standardized, factors[:, None], out=rows[:, 1 : 1 + column_count])
    return rows
