"""Prior probabilities and costs, and their effect on a rule whose scores are log odds."""

import math
from collections.abc import Sequence

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.errors import OptionError
from cutline.core.rule import LinearRule
from cutline.core.sample import UNIT_COSTS, Sample
from cutline.core.statistics.moments import compute_class_sizes

Priors = str | Sequence[float] | Floats | None

TIE_TOLERANCE = 1e-12  # smaller log odds are rounding error


def resolve_priors(priors: Priors, sizes: Floats) -> Floats:
    """Return probabilities proportional to `priors`, or to the class `sizes` if it is None."""
    if priors is None:
        return sizes / sizes.sum()
    if isinstance(priors, str) and priors == "equal":
        return np.full(len(sizes), 1 / len(sizes))
    message = "priors is {!r}; it must be 'equal' or one positive number for each class."
    try:
        values = np.array(priors, float)
    except TypeError, ValueError:
        raise OptionError(message.format(priors), "priors") from None
    if values.shape != sizes.shape or not all(0 < value < math.inf for value in values.tolist()):
        raise OptionError(message.format(priors), "priors")
    return values / values.sum()


def compute_class_offsets(priors: Floats, costs: tuple[float, ...]) -> Floats:
    """Return the term to add to each class's log likelihood to get its Bayes score."""
    return np.log(priors) + np.log(costs)


def compute_log_odds_offset(priors: Floats, costs: tuple[float, ...] = UNIT_COSTS) -> float:
    """Return the second of two classes' offset minus the first's."""
    return float(np.log(priors[1] / priors[0] * (costs[1] / costs[0])))


def break_tie(score: float) -> float:
    """Resolve a tie in favor of the first class, as a score of 0 is an error for both."""
    return float(score) if abs(score) > TIE_TOLERANCE else -TIE_TOLERANCE


def break_class_ties(offsets: Floats) -> Floats:
    """Resolve ties between classes that differ only in `offsets` in favor of the lowest index."""
    return offsets - offsets.max() - TIE_TOLERANCE * np.arange(len(offsets))


def build_constant_rule(column_count: int, score: float) -> LinearRule:
    return LinearRule(np.zeros(column_count), break_tie(score))


def build_majority_rule(sample: Sample) -> LinearRule:
    """Return the constant rule of minimum cost, with score 1 or, also in a tie, -1."""
    first_cost, second_cost = compute_class_sizes(sample.positive, sample.row_cost)
    return build_constant_rule(sample.X.shape[1], 1.0 if second_cost > first_cost else -1.0)


def compute_posteriors(scores: Floats, costs: tuple[float, ...] = UNIT_COSTS) -> Floats:
    """Return probabilities of shape (n_rows, n_classes), from `scores` that include log `costs`."""
    if scores.ndim == 1:
        log_odds = scores - math.log(costs[1] / costs[0])
        return np.exp(-np.logaddexp(0, np.column_stack([log_odds, -log_odds])))
    likelihoods = scores - np.log(costs)
    likelihoods -= likelihoods.max(axis=1, keepdims=True)
    np.exp(likelihoods, out=likelihoods)
    return likelihoods / likelihoods.sum(axis=1, keepdims=True)
