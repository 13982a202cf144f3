"""A scorecard: integer points for yes/no conditions, and a threshold on their total."""

from dataclasses import dataclass
from typing import Final, Literal

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints

type Operator = Literal[">", "<=", "==", "is missing"]
IS_MISSING: Final = "is missing"
OPERATORS = (">", "<=", "==", IS_MISSING)


@dataclass(frozen=True, slots=True)
class Condition:
    """The test ``x[feature] operator value``. A missing value meets only "is missing"."""

    feature: int
    operator: Operator
    value: float | None  # None for "is missing"

    def evaluate_rows(self, X: Floats) -> Bools:
        """Return the mask of the rows of `X` that meet the condition."""
        values = X[:, self.feature]
        if self.value is None:
            return np.isnan(values)
        if self.operator == ">":
            return values > self.value
        if self.operator == "<=":
            return values <= self.value
        return values == self.value


@dataclass(frozen=True, slots=True)
class ScorecardItem(Condition):
    """A condition, and the points of an observation that meets it."""

    points: int


@dataclass(frozen=True, slots=True)
class ScorecardRule:
    """A rule that predicts the second class if the total points are at least `threshold`.

    Parameters
    ----------
    items : tuple of ScorecardItem
        Each has `feature` (a column index), `operator`, `value` and `points`.
    threshold : int
        The lowest total that predicts the second class.

    Examples
    --------
    >>> rule = ScorecardRule((ScorecardItem(0, ">", 60.0, 2), ScorecardItem(1, "==", 1.0, 1)), 2)
    >>> rule.compute_totals(np.array([[70.0, 1.0], [45.0, 1.0]]))
    array([3, 1])
    """

    items: tuple[ScorecardItem, ...]
    threshold: int

    @property
    def is_constant(self) -> bool:
        """Whether the card has no conditions, so that all observations get the same score."""
        return not self.items

    def compute_totals(self, X: Floats) -> Ints:
        """Add up the points of each observation.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            NaN marks a missing value.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        totals = np.zeros(len(X), np.int64)
        for item in self.items:
            totals += item.points * item.evaluate_rows(X)
        return totals

    def scores(self, X: Floats) -> Floats:
        """Evaluate ``total - threshold + 0.5``, which is never 0.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            A positive score predicts the second class.
        """
        return self.convert_totals(self.compute_totals(X))

    def convert_totals(self, totals: Ints) -> Floats:
        """Return the scores of `totals`."""
        return totals.astype(np.float64) - (self.threshold - 0.5)

    def compute_magnitudes(self, X: Floats) -> Floats:
        """Return zeros, because the scores have no rounding error."""
        return np.zeros(len(X))
