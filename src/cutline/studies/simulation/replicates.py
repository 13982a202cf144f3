"""One block of a simulation's replications, for every condition."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.sample import Sample
from cutline.studies.execution.seeding import make_rng
from cutline.studies.execution.tasks import ReplicateResult
from cutline.studies.fit_status import FitState
from cutline.studies.learners import Learner
from cutline.studies.simulation.contamination import (
    Contamination,
    Design,
    draw_replications,
    make_labels,
)

STATISTICS = ("correct", "correct_clean", "gain", "gain_clean")  # fields of a Condition

MAX_BLOCK_REPLICATIONS = 50
MIN_BLOCK_REPLICATIONS = 5  # unless they exceed MAX_BLOCK_VALUES
MAX_BLOCK_VALUES = 100_000  # random numbers drawn at once
TARGET_BLOCK_COUNT = 20  # so that a short study has blocks for every worker


class _BlockEvaluation(NamedTuple):
    accuracies: Floats  # (replications, 2): on the contaminated and on the clean test set
    state_counts: list[int]
    failure_message: str


@dataclass(frozen=True, slots=True)
class SimulationTask:
    """Returns the fit states and "moments", of shape (conditions, 2, statistics).

    These are the sums and the sums of squares of `STATISTICS` over the block's replications.
    Conditions are ordered by design, contamination, rate and learner.
    """

    designs: list[Design]
    contaminations: list[Contamination]
    rates: list[float]
    learners: list[Learner]
    replications: int
    train_size: float
    seed: int

    @property
    def block_size(self) -> int:
        """Independent of the learners, so that a method's results are too."""
        value_count = max(2 * design.rows * design.columns for design in self.designs)
        balanced_size = max(self.replications // TARGET_BLOCK_COUNT, MIN_BLOCK_REPLICATIONS)
        return max(min(MAX_BLOCK_REPLICATIONS, MAX_BLOCK_VALUES // value_count, balanced_size), 1)

    @property
    def block_count(self) -> int:
        return math.ceil(self.replications / self.block_size)

    def __call__(self, index: int) -> ReplicateResult:
        moments: list[Floats] = []
        evaluations = []
        for train, test in self._generate_samples(index):
            setting = [_evaluate_learner(learner, train, test) for learner in self.learners]
            accuracies = np.array([evaluation.accuracies for evaluation in setting])
            statistics = np.concatenate([accuracies, accuracies - accuracies[0]], axis=2)
            moments.extend(np.stack([statistics, statistics**2], axis=1).sum(axis=2))
            evaluations.extend(setting)
        return {
            "moments": np.array(moments),
            "state_counts": np.array([result.state_counts for result in evaluations]),
            "failure_messages": np.array([result.failure_message for result in evaluations]),
        }

    def _generate_samples(self, block_index: int) -> Iterator[tuple[Floats, Floats]]:
        """Yield each setting's training and test sets, as (replications, rows, columns).

        The test set holds the contaminated rows, followed by the same rows uncontaminated.
        """
        count = min(self.block_size, self.replications - block_index * self.block_size)
        for design in self.designs:
            rng = make_rng(self.seed, block_index, design.rows, design.columns)
            draws = draw_replications(design, count, rng)
            clean = draws.make_observations()
            train_count = 2 * round(self.train_size * design.rows)
            for contamination in self.contaminations:
                outliers = contamination.make_outliers(draws)
                for rate in self.rates:
                    X = np.where(draws.outlier_thresholds[:, :, None] < rate, outliers, clean)
                    test = np.concatenate([X[:, train_count:], clean[:, train_count:]], axis=1)
                    yield np.ascontiguousarray(X[:, :train_count]), test


def _evaluate_learner(learner: Learner, train: Floats, test: Floats) -> _BlockEvaluation:
    """Fit all replications in one batch where the method can, and the others separately."""
    replication_count, train_count, column_count = train.shape
    if fit_batch := learner.get_batch_fit_function():
        coef, intercept = fit_batch(train, make_labels(train_count))
    else:
        coef = np.zeros((replication_count, column_count))
        intercept = np.full(replication_count, np.nan)
    scores = np.matmul(test, coef[:, :, None])[:, :, 0] + intercept[:, None]
    # With continuous draws, only the zero rule puts an observation on the decision boundary.
    is_correct = scores * np.where(make_labels(test.shape[1]), 1.0, -1.0) > 0

    unfitted = np.flatnonzero(np.isnan(intercept))
    state_counts = [0] * len(FitState)
    state_counts[FitState.FITTED] = replication_count - len(unfitted)
    failure_message = ""
    for index in unfitted:
        result = learner.fit_and_evaluate(_make_sample(train[index]), _make_sample(test[index]))
        is_correct[index] = ~result.is_misclassified
        state_counts[result.state] += 1
        failure_message = failure_message or result.failure_message

    by_test_set = is_correct.reshape(replication_count, 2, -1)
    accuracies = np.count_nonzero(by_test_set, axis=2) / by_test_set.shape[2]
    return _BlockEvaluation(accuracies, state_counts, failure_message)


def _make_sample(X: Floats) -> Sample:
    features = tuple(f"x{index + 1}" for index in range(X.shape[1]))
    return Sample(X, make_labels(len(X)), np.ones(len(X)), (0, 1), features)
