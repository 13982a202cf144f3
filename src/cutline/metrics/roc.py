"""The ROC curve of scores, its area (AUC) with DeLong's variance, and its thresholds."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Floats, Ints
from cutline.metrics.design import SamplingDesign, count_effective_groups
from cutline.metrics.intervals import Estimate, compute_auc_score_interval, compute_rate_interval
from cutline.metrics.sorting import compute_sort_order

THRESHOLDS_PER_CLASS = 10  # in a table, at equally spaced quantiles of the class's scores
MIN_DELONG_SIZE = 2  # observations in each class, for a sample variance
MIN_MARGIN = 1e-9  # a smaller margin is the rounding error of a zero variance


@dataclass(frozen=True, slots=True)
class ThresholdMetrics:
    """The rates if a score above `threshold` predicts the second class."""

    threshold: float
    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    youden: float


class RankedClass(NamedTuple):
    scores: Floats  # ascending
    fractions: Floats  # entry k is the fraction of the class's weight in the first k scores

    def compute_fraction_up_to(self, thresholds: Floats) -> Floats:
        return self.fractions[self.scores.searchsorted(thresholds, "right")]

    def compute_midranks(self, values: Floats) -> Floats:
        """Return the fraction below each of `values`, plus half of the fraction equal to it."""
        indices = self.scores.searchsorted(values)
        midranks = self.fractions[indices]
        is_tied = self.scores.take(indices, mode="clip") == values
        midranks[is_tied] += self.compute_fraction_up_to(values[is_tied])
        midranks[is_tied] /= 2
        return midranks

    def select_quantiles(self, count: int) -> Floats:
        indices = self.fractions[1:].searchsorted(np.arange(count + 1) / count)
        return self.scores.take(indices, mode="clip")

    def find_largest_below(self, values: Floats) -> Floats:
        indices = self.scores.searchsorted(values)
        return np.where(indices > 0, self.scores[indices - 1], -np.inf)


class RocCurve:
    """The sorted scores of two classes, which must both be present.

    In sorted order, the negative rows come first, and each class is ascending by score.
    """

    def __init__(self, scores: Floats, positive: Bools, weight: Floats) -> None:
        self._class_rows = (np.flatnonzero(~positive), np.flatnonzero(positive))
        self._class_scores = [scores.take(rows) for rows in self._class_rows]
        self._weight = self._sort_values(weight)
        class_weights = np.split(self._weight, [len(self._class_rows[0])])
        negative_total, self._positive_total = (float(part.sum()) for part in class_weights)
        self._prevalence = self._positive_total / (negative_total + self._positive_total)
        self._positive_weight = class_weights[1]
        self._negatives, self._positives = (
            RankedClass(np.sort(class_scores), _accumulate_fractions(part))
            for class_scores, part in zip(self._class_scores, class_weights, strict=True)
        )

    @cached_property
    def _order(self) -> Ints:
        """The rows in sorted order. Unweighted rows need only their sorted scores."""
        return np.concatenate(
            [
                rows.take(compute_sort_order(scores))
                for rows, scores in zip(self._class_rows, self._class_scores, strict=True)
            ]
        )

    @cached_property
    def _positive_placements(self) -> Floats:
        return self._negatives.compute_midranks(self._positives.scores)

    def compute_auc(self) -> float:
        """Return the probability that a positive row outscores a negative one; ties count half."""
        if self._positive_placements[0] == 1:  # exactly, whatever the rounding of the weights
            return 1.0
        area = self._positive_weight @ self._positive_placements
        return min(float(area / self._positive_total), 1.0)

    def compute_placements(self) -> Floats:
        """Return the fraction of the other class with which each row is correctly ordered."""
        placements = np.empty(len(self._weight))
        placements[self._order] = self._compute_sorted_placements()
        return placements

    def estimate_auc(self, design: SamplingDesign) -> Estimate:
        """Return DeLong's interval for a simple random sample, and otherwise an asymmetric one.

        `design` must be from `make_design`, with the weights of the curve.
        """
        squared_weight = self._weight if design.has_counts else self._weight**2
        groups = None if design.groups is None else self._sort_values(design.groups)
        design = SamplingDesign(self._weight, squared_weight, groups)
        positive = np.repeat([False, True], list(map(len, self._class_rows)))
        auc = self.compute_auc()
        influence = compute_auc_influence(auc, self._compute_sorted_placements(), positive, design)
        margin = design.compute_margin(influence.influence)
        sizes = influence.class_sizes
        if design.is_simple() and min(sizes) >= MIN_DELONG_SIZE and margin >= MIN_MARGIN:
            return Estimate(auc, (max(auc - margin, 0.0), min(auc + margin, 1.0)))
        return build_asymmetric_estimate(auc, margin, sizes)

    def compute_points(self, points_per_class: int) -> tuple[Floats, Floats]:
        """Return false and true positive rates from (0, 0) to (1, 1), at quantiles."""
        scores = [
            part.scores
            if len(part.scores) <= points_per_class
            else part.select_quantiles(points_per_class)
            for part in (self._negatives, self._positives)
        ]
        thresholds = np.unique(np.concatenate([[-np.inf], *scores]))[::-1]
        specificity, sensitivity = self._compute_rates(thresholds)
        return 1 - specificity, sensitivity

    def tabulate_thresholds(
        self, rule_threshold: float, prevalence: float | None
    ) -> list[ThresholdMetrics]:
        """Return `rule_threshold`, that of the largest Youden index, and each class's deciles.

        The predictive values are at `prevalence`, or at that of the sample if it is None.
        """
        parts = (self._negatives, self._positives)
        upper_scores = np.concatenate(
            [
                [self._find_youden_score()],
                *(part.select_quantiles(THRESHOLDS_PER_CLASS) for part in parts),
            ]
        )
        lower_scores = np.maximum(*(part.find_largest_below(upper_scores) for part in parts))
        is_own_gap = (lower_scores <= rule_threshold) & (rule_threshold < upper_scores)
        midpoints = (lower_scores + upper_scores)[np.isfinite(lower_scores) & ~is_own_gap] / 2
        thresholds = np.unique(np.append(midpoints, rule_threshold))
        rows = np.column_stack([thresholds, *self._compute_rates(thresholds)]).tolist()
        return [
            _build_threshold_metrics(
                threshold, sensitivity, specificity, prevalence or self._prevalence
            )
            for threshold, specificity, sensitivity in rows
        ]

    def _sort_values(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the rows' `values` in sorted order."""
        return values if values.min() == values.max() else values.take(self._order)

    def _compute_sorted_placements(self) -> Floats:
        negative_placements = 1 - self._positives.compute_midranks(self._negatives.scores)
        return np.concatenate([negative_placements, self._positive_placements])

    def _compute_rates(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """Return the specificity and the sensitivity at each of `thresholds`."""
        specificity = self._negatives.compute_fraction_up_to(thresholds)
        return specificity, 1 - self._positives.compute_fraction_up_to(thresholds)

    def _find_youden_score(self) -> float:
        """Return the lowest score to predict as positive, for the largest Youden index."""
        scores = self._positives.scores
        specificity = self._negatives.fractions[self._negatives.scores.searchsorted(scores)]
        return float(scores[(specificity - self._positives.fractions[:-1]).argmax()])


class AucInfluence(NamedTuple):
    """An AUC, with its derivative with respect to each row's weight."""

    auc: float
    influence: Floats
    class_sizes: tuple[float, float]  # Kish's effective sizes


def has_both_classes(positive: Bools) -> bool:
    return bool(positive.any() and not positive.all())


def compute_auc_influence(
    auc: float, placements: Floats, positive: Bools, design: SamplingDesign
) -> AucInfluence:
    """The influence includes Bessel's correction for each class, as in DeLong's variance."""
    totals = _sum_by_class(design.weight, positive)
    class_sizes = totals**2 / _sum_by_class(design.squared_weight, positive)
    factors = np.sqrt(class_sizes / np.maximum(class_sizes - 1, 1)) / totals
    influence = placements - auc
    influence *= np.where(positive, factors[1], factors[0])
    if design.groups is not None and not MIN_MARGIN < auc < 1 - MIN_MARGIN:
        # The dependence cannot be estimated, so assume that it is total.
        group_counts = [
            count_effective_groups(np.bincount(design.groups, design.weight * is_member))
            for is_member in (~positive, positive)
        ]
        class_sizes = np.minimum(class_sizes, group_counts)
    return AucInfluence(auc, influence, (float(class_sizes[0]), float(class_sizes[1])))


def build_asymmetric_estimate(
    auc: float, margin: float, class_sizes: tuple[float, float]
) -> Estimate:
    """Return the union of the score interval and a Wilson interval with the variance of `margin`.

    A symmetric interval is too narrow below an AUC near 1, the more so in a small effective sample.
    """
    empirical = compute_rate_interval(auc, math.inf, margin)
    score = compute_auc_score_interval(auc, class_sizes)
    return Estimate(auc, (min(empirical[0], score[0]), max(empirical[1], score[1])))


def _sum_by_class(values: Floats, positive: Bools) -> Floats:
    return np.array([values @ ~positive, values @ positive])


def _accumulate_fractions(weight: Floats) -> Floats:
    fractions = np.zeros(len(weight) + 1)
    weight.cumsum(out=fractions[1:])
    fractions /= fractions[-1]
    return fractions


def _build_threshold_metrics(
    threshold: float, sensitivity: float, specificity: float, prevalence: float
) -> ThresholdMetrics:
    return ThresholdMetrics(
        threshold,
        sensitivity,
        specificity,
        ppv=_compute_fraction(prevalence * sensitivity, (1 - prevalence) * (1 - specificity)),
        npv=_compute_fraction((1 - prevalence) * specificity, prevalence * (1 - sensitivity)),
        youden=sensitivity + specificity - 1,
    )


def _compute_fraction(part: float, remainder: float) -> float:
    return part / (part + remainder) if part + remainder > 0 else math.nan
