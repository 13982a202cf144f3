"""Formulas for 95% confidence intervals. A margin is the half-width of such an interval."""

import math
from dataclasses import dataclass
from typing import NamedTuple

type Interval = tuple[float, float]

UPPER_PROBABILITY = 0.975
NORMAL_QUANTILE = 1.959963984540054  # at UPPER_PROBABILITY
BISECTION_STEPS = 40


@dataclass(frozen=True, slots=True)
class Estimate:
    """A point estimate and its 95% confidence interval. All are NaN if it is undefined."""

    estimate: float
    interval: Interval

    @property
    def is_defined(self) -> bool:
        return not math.isnan(self.estimate)

    @property
    def lower_margin(self) -> float:
        return self.estimate - self.interval[0]

    @property
    def upper_margin(self) -> float:
        return self.interval[1] - self.estimate

    def compute_complement(self) -> Estimate:
        """Return the estimate of 1 minus this proportion."""
        return Estimate(1 - self.estimate, (1 - self.interval[1], 1 - self.interval[0]))


UNDEFINED = Estimate(math.nan, (math.nan, math.nan))


class EstimatePair(NamedTuple):
    """Two proportions, combined by the method of variance estimates recovery (MOVER)."""

    first: Estimate
    second: Estimate
    correlation: float = 0.0

    def estimate_difference(self) -> Estimate:
        """Return `first - second`, with Newcombe's hybrid score interval."""
        first, second = self.first, self.second
        difference = first.estimate - second.estimate
        lower = difference - self._combine_margins(first.lower_margin, second.upper_margin)
        upper = difference + self._combine_margins(first.upper_margin, second.lower_margin)
        return Estimate(difference, (lower, upper))

    def estimate_posterior(self, prior: float) -> Estimate:
        """Return Bayes' posterior for the likelihood ratio `first / second`."""
        joint = prior * self.first.estimate
        marginal = joint + (1 - prior) * self.second.estimate
        if not marginal > 0:
            return UNDEFINED
        prior_odds = prior / (1 - prior)
        min_odds = prior_odds * self._compute_ratio_lower_limit(self.first, self.second)
        min_inverse_odds = self._compute_ratio_lower_limit(self.second, self.first) / prior_odds
        return Estimate(joint / marginal, (min_odds / (1 + min_odds), 1 / (1 + min_inverse_odds)))

    def _combine_margins(self, first: float, second: float) -> float:
        return math.sqrt(max(first**2 + second**2 - 2 * self.correlation * first * second, 0.0))

    def _compute_ratio_lower_limit(self, numerator: Estimate, denominator: Estimate) -> float:
        """Solve Donner and Zou's quadratic, in a form that allows a proportion of 0."""
        constant = numerator.estimate**2 - numerator.lower_margin**2
        if constant <= 0:
            return 0.0
        quadratic = denominator.estimate**2 - denominator.upper_margin**2
        covariance = self.correlation * numerator.lower_margin * denominator.upper_margin
        linear = numerator.estimate * denominator.estimate - covariance
        return constant / (linear + math.sqrt(max(linear**2 - quadratic * constant, 0.0)))


def compute_t_margin(variance: float, degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(degrees_of_freedom, UPPER_PROBABILITY) * math.sqrt(variance))


def compute_p_value(difference: float, margin: float) -> float:
    """Return the two-sided normal p-value that is 0.05 where `difference` equals `margin`."""
    if margin == 0:
        return 1.0 if difference == 0 else 0.0
    return math.erfc(NORMAL_QUANTILE * abs(difference) / margin / math.sqrt(2))


def compute_rate_interval(rate: float, sample_size: float, min_margin: float = 0.0) -> Interval:
    """Return Wilson's interval, with `sample_size` reduced if `min_margin` implies fewer trials."""
    if min_margin > 0 and 0 < rate < 1:
        equivalent_size = NORMAL_QUANTILE**2 * rate * (1 - rate) / min_margin**2
        sample_size = min(sample_size, equivalent_size)
    if sample_size == 0:
        return 0.0, 1.0
    shrinkage = NORMAL_QUANTILE**2 / sample_size
    center = rate + shrinkage / 2
    half_width = math.sqrt(shrinkage * max(rate * (1 - rate), 0) + shrinkage**2 / 4)
    lower = (center - half_width) / (1 + shrinkage)
    upper = (center + half_width) / (1 + shrinkage)
    return min(max(lower, 0.0), rate), max(min(upper, 1.0), rate)


def compute_paired_margin(difference: float, disagreement_rate: float, sample_size: float) -> float:
    """Return Agresti and Min's margin for the difference of two rates on the same observations."""
    adjusted_size = sample_size + 2
    second_moment = (disagreement_rate * sample_size + 1) / adjusted_size
    mean = difference * sample_size / adjusted_size
    return NORMAL_QUANTILE * math.sqrt((second_moment - mean**2) / adjusted_size)


def compute_difference_interval(difference: float, margin: float) -> Interval:
    return max(difference - margin, -1.0), min(difference + margin, 1.0)


def compute_auc_score_interval(auc: float, class_sizes: tuple[float, float]) -> Interval:
    """Return Newcombe's score interval, which has a positive width even if `auc` is 0 or 1."""
    return _find_auc_lower_limit(auc, class_sizes), 1 - _find_auc_lower_limit(1 - auc, class_sizes)


def _find_auc_lower_limit(auc: float, class_sizes: tuple[float, float]) -> float:
    """Find where `auc` is one margin away, under Hanley and McNeil's symmetrized variance."""
    mean_size = sum(class_sizes) / 2
    lower, upper = 0.0, auc
    for _ in range(BISECTION_STEPS):
        limit = (lower + upper) / 2
        dependence = (mean_size - 1) * ((1 - limit) / (2 - limit) + limit / (1 + limit))
        variance = limit * (1 - limit) * (1 + dependence) / math.prod(class_sizes)
        if (auc - limit) ** 2 > NORMAL_QUANTILE**2 * variance:
            lower = limit
        else:
            upper = limit
    return lower
