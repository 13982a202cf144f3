"""Okwonu's contaminated normal model: two classes of unit variance, apart on the first axis."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats

VARIANCE = "variance"
SHIFT = "shift"
LABELS = "labels"
CONTAMINATION_KINDS = (VARIANCE, SHIFT, LABELS)


class Design(NamedTuple):
    rows: int  # observations in each class, for training and testing together
    columns: int
    distance: float  # Mahalanobis distance between the class means


class RandomDraws(NamedTuple):
    """Common random numbers for every kind and rate of contamination. The classes alternate."""

    noise: Floats  # (replications, rows, columns)
    means: Floats  # (rows,), on the first axis
    outlier_thresholds: Floats  # (replications, rows); a row is an outlier at any higher rate

    def make_observations(self) -> Floats:
        X = self.noise.copy()
        X[:, :, 0] += self.means
        return X


def draw_replications(design: Design, count: int, rng: np.random.Generator) -> RandomDraws:
    """A rate marks that fraction of each class, with randomized rounding to keep its mean."""
    row_count = 2 * design.rows
    ranks = np.broadcast_to(np.arange(design.rows)[:, None], (count, design.rows, 2))
    thresholds = (rng.permuted(ranks, axis=1) + rng.random((count, 1, 2))) / design.rows
    return RandomDraws(
        noise=rng.standard_normal((count, row_count, design.columns)),
        means=np.where(make_labels(row_count), design.distance / 2, -design.distance / 2),
        outlier_thresholds=thresholds.reshape(count, row_count),
    )


def make_labels(row_count: int) -> Bools:
    return np.arange(row_count) % 2 == 1


@dataclass(frozen=True, slots=True)
class Contamination:
    kind: str
    inflation: float  # factor on the outliers' variance
    shift: float  # of the outliers' mean, in standard deviations

    def make_outliers(self, draws: RandomDraws) -> Floats:
        """Return the values that each row takes if it is an outlier."""
        if self.kind == VARIANCE:
            outlier_draws = draws._replace(noise=draws.noise * np.sqrt(self.inflation))
        elif self.kind == SHIFT:
            outlier_draws = draws._replace(means=draws.means + self.shift)
        else:
            outlier_draws = draws._replace(means=-draws.means)
        return outlier_draws.make_observations()

    def format_description(self) -> str:
        return {
            VARIANCE: f"outliers with {self.inflation:g} times the variance",
            SHIFT: f"outliers shifted by {self.shift:g} standard deviations along the first axis",
            LABELS: "mislabeled observations",
        }[self.kind]
