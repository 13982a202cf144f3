"""The calibration of a fitted rule: its own model, or Platt scaling corrected for overfitting."""

import math
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.calibration import Calibration
from cutline.core.fit import Fit
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.methods import get_method
from cutline.metrics.design import make_design

MAX_CLASS_ROWS = 5000  # a larger class is subsampled: two parameters need no more
NEWTON_TOLERANCE = 1e-7  # on the decrease of the loss, in nats
MIN_CURVATURE = 1e-12
MIN_SLOPE = 0.05  # log odds per standard deviation; positive, to preserve the order of the scores
MAX_MEAN_LEVERAGE = 0.9  # at 1, the influence of each row would be infinite
LEVERAGE_STEPS = 20
CONSTANT_RTOL = 1e-12  # scores whose relative standard deviation is smaller are constant


@dataclass(frozen=True, slots=True, eq=False)
class TrainingScores:
    """What Platt scaling needs of a fit. It holds no predictor values."""

    scores: Floats
    positive: Bools
    weight: Floats  # sums to the effective sample size
    coefficient_count: int  # of the fitted coefficients, without the intercept

    def fit_calibration(self) -> Calibration:
        """Fit a logistic curve to approximate leave-one-out scores.

        Training scores separate the classes better than new ones do, so a curve that is fitted
        to them is too steep. It serves only to estimate each row's influence on its own score.
        """
        mean = np.average(self.scores, weights=self.weight)
        std = math.sqrt(np.average((self.scores - mean) ** 2, weights=self.weight))
        prior_log_odds = compute_prior_log_odds(self.positive, self.weight)
        if std <= CONSTANT_RTOL * abs(mean):
            return Calibration(0.0, prior_log_odds)
        standardized = (self.scores - mean) / std
        apparent = self._fit_logistic_curve(standardized, Calibration(0.0, prior_log_odds))
        curve = Calibration(MIN_SLOPE, prior_log_odds)
        # With a coefficient for each observation, any labels are separable: that is no evidence.
        shrinkage = max(1 - self.coefficient_count / self.weight.sum(), 0.0)
        if shrinkage * apparent.slope > MIN_SLOPE:
            shifts = self._estimate_optimism(apparent.compute_probabilities(standardized))
            corrected = self._fit_logistic_curve(standardized - shifts / apparent.slope, curve)
            if corrected.slope > shrinkage * apparent.slope:
                intercept = prior_log_odds + shrinkage * (apparent.intercept - prior_log_odds)
                curve = Calibration(shrinkage * apparent.slope, intercept)
            elif corrected.slope > MIN_SLOPE:
                curve = corrected
        slope = curve.slope / std
        return Calibration(float(slope), float(curve.intercept - slope * mean))

    def _estimate_optimism(self, probabilities: Floats) -> Floats:
        """Return how much each row's log odds would fall if the fit excluded it.

        This is one Newton step of a logistic regression, if every row is at the same Mahalanobis
        distance. That distance is the one at which the leverages sum to `coefficient_count`.
        """
        curvatures = np.maximum(probabilities * (1 - probabilities), MIN_CURVATURE)
        total_leverage = min(self.coefficient_count, MAX_MEAN_LEVERAGE * self.weight.sum())
        distance = 0.0
        for _ in range(LEVERAGE_STEPS):  # the sum is concave, so Newton's method rises to the root
            complements = 1 / (1 + distance * curvatures)
            deficit = total_leverage - self.weight @ (1 - complements)
            if deficit < NEWTON_TOLERANCE:
                break
            distance += float(deficit / (self.weight @ (curvatures * complements**2)))
        return distance * (self.positive - probabilities)

    def _fit_logistic_curve(self, scores: Floats, start: Calibration) -> Calibration:
        """Maximize the likelihood of Platt's targets, which stay finite under separation."""
        # Imported here, so that methods with their own probabilities do not load Numba.
        from cutline.metrics.logistic_curve import fit_logistic_curve

        positive_size = self.weight @ self.positive
        negative_size = self.weight @ ~self.positive
        targets = np.where(self.positive, 1 - 1 / (positive_size + 2), 1 / (negative_size + 2))
        parameters = (float(start.slope), float(start.intercept))
        return Calibration(
            *fit_logistic_curve(
                scores, targets, self.weight, parameters, MIN_CURVATURE, NEWTON_TOLERANCE
            )
        )


def calibrate_fit(method: str, fit: Fit, sample: Sample) -> Calibration | None:
    """Return the calibration of a rule fitted to `sample`, or None for more than two classes."""
    return build_calibration(fit, sample.costs, prepare_calibration(method, fit, sample))


def build_calibration(
    fit: Fit, costs: tuple[float, ...], training_scores: TrainingScores | None
) -> Calibration | None:
    """Return the calibration of `fit`, given the result of `prepare_calibration`."""
    if training_scores is not None:
        return training_scores.fit_calibration()
    if len(costs) > 2:
        return None
    shift = math.log(costs[1] / costs[0]) + fit.details.get("score_shift", 0.0)
    return Calibration(1.0, 0.0 - shift)


def prepare_calibration(method: str, fit: Fit, sample: Sample) -> TrainingScores | None:
    """Return the scores that Platt scaling needs, or None if it does not apply to `fit`."""
    if has_own_probabilities(method, fit) or not sample.is_binary:
        return None
    rule = fit.rule
    coefficient_count = len(sample.features)
    if isinstance(rule, LinearRule):
        coefficient_count = int(np.count_nonzero(rule.coef))
    return collect_training_scores(rule.scores(sample.X), sample, coefficient_count)


def has_own_probabilities(method: str, fit: Fit) -> bool:
    """Whether the scores are log odds. Those of a separated logistic regression are not."""
    return get_method(method).has_posteriors and fit.details.get("separation", "none") == "none"


def collect_training_scores(
    scores: Floats, sample: Sample, coefficient_count: int
) -> TrainingScores:
    positive = sample.positive
    weight = sample.weight
    if (weight != 1).any():
        size = make_design(weight, sample.weight_type).compute_effective_size()
        weight = weight * (size / weight.sum())
    if len(scores) <= MAX_CLASS_ROWS:
        return TrainingScores(scores, positive.copy(), weight.copy(), coefficient_count)
    class_rows = []
    class_weights = []
    for is_member in (~positive, positive):
        members = np.flatnonzero(is_member & (weight > 0))
        total = weight @ is_member
        if len(members) > MAX_CLASS_ROWS:
            members = np.random.default_rng(0).choice(members, MAX_CLASS_ROWS, replace=False)
        class_rows.append(members)
        class_weights.append(weight[members] * (total / weight[members].sum()))
    rows = np.concatenate(class_rows)
    return TrainingScores(
        scores[rows], positive[rows], np.concatenate(class_weights), coefficient_count
    )


def compute_prior_log_odds(positive: Bools, weight: Floats) -> float:
    return math.log((weight @ positive) / (weight @ ~positive))
