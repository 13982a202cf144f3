"""The map from a two-class rule's score to a probability."""

from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats


@dataclass(frozen=True, slots=True)
class Calibration:
    """The log odds of the second class are ``slope * score + intercept``, without the costs."""

    slope: float
    intercept: float

    def compute_log_odds(self, scores: Floats) -> Floats:
        return self.slope * scores + self.intercept

    def compute_probabilities(self, scores: Floats) -> Floats:
        """Return the probability of the second class at each of `scores`."""
        return convert_to_probabilities(self.compute_log_odds(scores))


def convert_to_probabilities(log_odds: Floats) -> Floats:
    with np.errstate(over="ignore"):  # an infinite denominator gives the correct limit, 0
        return 1 / (1 + np.exp(-log_odds))
