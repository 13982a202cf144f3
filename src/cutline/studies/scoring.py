"""The scores of a rule that was fitted on one split, on a scale that all splits share."""

import math
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.fit import Fit
from cutline.core.sample import Sample
from cutline.metrics.platt import calibrate_fit, compute_prior_log_odds


class SplitScores(NamedTuple):
    """Everything here derives from the training set alone. `log_odds` needs two classes."""

    scores: Floats  # on the rule's own scale, which differs between splits
    log_odds: Floats | None = None
    # The part of `log_odds` that is due to the class sizes. Holding out a row lowers the prior
    # of its own class, which would bias the pooled AUC: to 0, for a constant rule in leave-one-out.
    prior_log_odds: float = 0.0


def score_fit(method: str, fit: Fit, train: Sample, test: Sample) -> SplitScores:
    scores = fit.rule.scores(test.X)
    calibration = calibrate_fit(method, fit, train)
    if calibration is None:
        return SplitScores(scores)
    if priors := fit.details.get("priors"):
        prior_log_odds = math.log(priors[1] / priors[0])
    else:
        prior_log_odds = compute_prior_log_odds(train.positive, train.weight)
    return SplitScores(scores, calibration.compute_log_odds(scores), prior_log_odds)


def score_majority_rule(train: Sample, test: Sample) -> SplitScores:
    """Return constant scores, for a failed fit. `train` may lack a class."""
    row_count = len(test.X)
    class_costs = np.bincount(train.class_indices, train.row_cost, len(train.classes))
    if not train.is_binary:
        return SplitScores(np.tile(class_costs, (row_count, 1)))
    smoothed_sizes = np.bincount(train.class_indices, train.weight / train.weight.mean(), 2) + 1
    log_odds = math.log(smoothed_sizes[1] / smoothed_sizes[0])
    score = 1.0 if class_costs[1] > class_costs[0] else -1.0
    return SplitScores(np.full(row_count, score), np.full(row_count, log_odds), log_odds)
