"""The proportion of the second class at each total of a scorecard."""

from typing import NamedTuple

import numpy as np

from cutline.core.calibration import Calibration
from cutline.core.evaluation import sum_weights
from cutline.core.sample import Sample
from cutline.core.scorecard import ScorecardRule
from cutline.metrics.design import make_design
from cutline.metrics.intervals import compute_rate_interval


class TotalRisk(NamedTuple):
    """The observations with one total. The counts are weighted."""

    total: int
    observations: float
    positives: float
    risk: float  # positives / observations
    interval: tuple[float, float]  # Wilson's 95% confidence interval of `risk`
    probability: float  # from the rule's calibration, which rises smoothly with the total


def compute_total_risks(
    rule: ScorecardRule, sample: Sample, calibration: Calibration
) -> list[TotalRisk]:
    """Return an entry for each total that occurs in `sample`, in ascending order."""
    totals = rule.compute_totals(sample.X)
    design = make_design(sample.weight, sample.weight_type)
    is_present = sample.weight > 0
    levels = np.unique(totals[is_present])
    probabilities = calibration.compute_probabilities(rule.convert_totals(levels))
    risks = []
    for total, probability in zip(levels.tolist(), probabilities.tolist(), strict=True):
        has_total = is_present & (totals == total)
        observations = sum_weights(sample.weight[has_total])
        positives = sum_weights(sample.weight[has_total & sample.positive])
        risk = positives / observations
        interval = compute_rate_interval(risk, design.take_rows(has_total).compute_effective_size())
        risks.append(TotalRisk(total, observations, positives, risk, interval, probability))
    return risks
