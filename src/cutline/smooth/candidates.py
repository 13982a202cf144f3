"""The candidate objectives, and their minimization by continuation from logistic regression."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.smooth.design import Design
from cutline.smooth.newton import (
    INTERMEDIATE_SHAPE,
    LOGISTIC_SHAPE,
    SIGMOID_SHAPE,
    Objective,
    minimize_objective,
)

INTERCEPT_PENALTY = 1e-3  # keeps the intercept finite in a fold that lacks a class
EFFECT_SIZE_OFFSET = 0.2  # added to each relative effect size, so that the penalties are bounded
# The tolerance on the objective is the largest of three. Sampling error moves the objective by
# about 0.5 for each coefficient, so more accuracy would not lower the test error.
ABSOLUTE_TOLERANCE = 0.05
RELATIVE_TOLERANCE = 2e-4  # per unit of total cost
TOLERANCE_PER_COEFFICIENT = 0.01


class Candidate(NamedTuple):
    shape: float  # of the loss
    penalty: float  # on the squared standardized coefficients
    # The earlier candidate whose solution is the starting point and sets the adaptive penalties.
    # None starts from 0, with equal penalties.
    parent: int | None
    prior_weight: float
    # Extreme values can be typos or the signal itself, so only some candidates downweight them.
    uses_outlier_weights: bool = False


# The losses of shape > 0 are not convex, so each starts from a smoother relative's solution.
# A smaller penalty lets the coefficients grow, which sharpens the loss toward the 0-1 loss.
CANDIDATES = (
    Candidate(LOGISTIC_SHAPE, 4.0, parent=None, prior_weight=0.5, uses_outlier_weights=True),
    Candidate(LOGISTIC_SHAPE, 4.0, parent=0, prior_weight=0.5, uses_outlier_weights=True),
    Candidate(INTERMEDIATE_SHAPE, 3.0, parent=1, prior_weight=2.0, uses_outlier_weights=True),
    Candidate(INTERMEDIATE_SHAPE, 0.3, parent=2, prior_weight=1.0),
    Candidate(SIGMOID_SHAPE, 0.3, parent=2, prior_weight=1.0),
    Candidate(SIGMOID_SHAPE, 0.02, parent=4, prior_weight=0.25),
)


class TrainingSet:
    """The rows of a design with the given `costs`, on which the candidates are fitted."""

    def __init__(self, design: Design, costs: Floats, signs: Floats, feature_count: int) -> None:
        # Copying the rows in use makes every later pass over them contiguous.
        self._rows = design.rows if costs.all() else design.rows[costs > 0]
        self._costs = costs[costs > 0]
        self._downweighted_costs = self._costs * design.outlier_weights[costs > 0]
        self._signs = signs
        self._features = slice(1, 1 + feature_count)
        self._tolerance = max(
            ABSOLUTE_TOLERANCE,
            RELATIVE_TOLERANCE * float(costs.sum()),
            TOLERANCE_PER_COEFFICIENT * min(feature_count, len(self._rows)),
        )
        # The features are centered, so this is proportional to the difference of the class means.
        mean_differences = self._downweighted_costs @ self._rows
        self._marginal_effects = _compute_relative_sizes(mean_differences[self._features])

    def fit_path(self) -> Floats:
        """Return the coefficients of each of `CANDIDATES`, one in each row."""
        path = np.zeros((len(CANDIDATES), self._rows.shape[1]))
        for index, candidate in enumerate(CANDIDATES):
            start = path[index if candidate.parent is None else candidate.parent]
            path[index] = self.fit_candidate(candidate, path, start)
        return path

    def fit_candidate(self, candidate: Candidate, path: Floats, start: Floats) -> Floats:
        """Minimize from `start`. `path` holds the coefficients of the candidate's parent."""
        penalties = np.full(len(start), INTERCEPT_PENALTY)
        penalties[self._features] = candidate.penalty
        if candidate.parent is not None:
            penalties[self._features] *= self._compute_penalty_factors(path[candidate.parent])
        costs = self._downweighted_costs if candidate.uses_outlier_weights else self._costs
        objective = Objective(self._rows, costs, candidate.shape, penalties, self._signs)
        return minimize_objective(objective, start, self._tolerance)

    def _compute_penalty_factors(self, coef: Floats) -> Floats:
        """Return adaptive ridge factors: large if a feature is weak both alone and in `coef`."""
        effects = (self._marginal_effects + _compute_relative_sizes(coef[self._features])) / 2
        return (effects + EFFECT_SIZE_OFFSET) ** -2


def _compute_relative_sizes(values: Floats) -> Floats:
    """Return the absolute `values` divided by their mean, or ones if all are 0."""
    sizes = np.abs(values)
    total = sizes.sum()
    return sizes / total * len(sizes) if total > 0 else np.ones(len(sizes))
