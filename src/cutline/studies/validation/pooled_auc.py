"""The AUC of a validation: the folds of each repeat are pooled, and the repeats are averaged."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.metrics import roc
from cutline.metrics.design import Resampling, SamplingDesign
from cutline.metrics.diagnostic import Difference, build_difference
from cutline.metrics.intervals import (
    UNDEFINED,
    Estimate,
)
from cutline.studies.execution.tasks import ReplicateResult

LOG_RATIO_DECIMALS = 9  # rounding keeps the scores of constant rules tied across folds


class PooledAuc(NamedTuple):
    """A method's AUC, with its errors by row and by split."""

    auc: float
    influence: Floats
    split_residuals: Floats
    design: SamplingDesign
    class_sizes: tuple[float, float]

    def build_estimate(self, resampling: Resampling | None) -> Estimate:
        margin = self._compute_margin(self.influence, self.split_residuals, resampling)
        return roc.build_asymmetric_estimate(self.auc, margin, self.class_sizes)

    def compare_auc(
        self, other: PooledAuc, names: tuple[str, str], resampling: Resampling | None
    ) -> Difference:
        residuals = self.split_residuals - other.split_residuals
        margin = self._compute_margin(self.influence - other.influence, residuals, resampling)
        return build_difference(names, self.auc - other.auc, margin)

    def _compute_margin(
        self, influence: Floats, split_residuals: Floats, resampling: Resampling | None
    ) -> float:
        split_margin = resampling.compute_margin(split_residuals) if resampling else 0.0
        return max(self.design.compute_margin(influence), split_margin)


class AucAccumulator:
    """Sums DeLong's placement values by row, and by split and class."""

    def __init__(self, positive: Bools, method_count: int, fold_count: int) -> None:
        self._positive = positive
        self._fold_count = fold_count
        self._pending: list[ReplicateResult] = []
        self._row_weights = np.zeros(len(positive))
        self._row_sums = np.zeros((method_count, len(positive)))
        self._split_weights: list[Floats] = []  # for each repeat, of shape (folds, 2)
        self._split_sums: list[Floats] = []  # for each repeat, of shape (methods, folds, 2)

    def add_replicate(self, replicate: ReplicateResult) -> None:
        self._pending.append(replicate)
        if len(self._pending) == self._fold_count:
            self._pool_folds()

    def compute_aucs(self, design: SamplingDesign) -> list[PooledAuc]:
        """Return each method's AUC, or an empty list if no repeat has tested both classes."""
        if self._pending:
            self._pool_folds()
        if not self._split_weights:
            return []
        split_weights = np.concatenate(self._split_weights)
        class_totals = split_weights.sum(axis=0)
        design = design.take_fractions(np.minimum(self._row_weights / design.weight, 1))
        placements = self._row_sums / np.where(self._row_weights > 0, self._row_weights, 1)
        aucs = []
        for index, split_sums in enumerate(np.concatenate(self._split_sums, axis=1)):
            auc = min(float(split_sums[:, 1].sum() / class_totals[1]), 1.0)
            residuals = (split_sums - auc * split_weights) / class_totals
            # If a split is a whole repeat, each class alone has all of the split's deviation.
            split_residuals = residuals[:, 1] if self._fold_count == 1 else residuals.sum(axis=1)
            _, influence, class_sizes = roc.compute_auc_influence(
                auc, placements[index], self._positive, design
            )
            aucs.append(PooledAuc(auc, influence, split_residuals, design, class_sizes))
        return aucs

    def _pool_folds(self) -> None:
        folds, self._pending = self._pending, []
        rows = np.concatenate([fold["test_rows"] for fold in folds])
        weight = np.concatenate([fold["row_weights"] for fold in folds])
        positive = self._positive[rows]
        if not roc.has_both_classes(positive):
            return
        log_ratios = np.hstack(
            [fold["row_log_odds"] - fold["prior_log_odds"][:, None] for fold in folds]
        ).round(LOG_RATIO_DECIMALS)
        fold_indices = np.repeat(np.arange(len(folds)), [len(fold["test_rows"]) for fold in folds])
        keys = 2 * fold_indices + positive
        split_sums = np.empty((len(log_ratios), len(folds), 2))
        for index, scores in enumerate(log_ratios):
            placements = weight * roc.RocCurve(scores, positive, weight).compute_placements()
            self._row_sums[index] += np.bincount(rows, placements, len(self._positive))
            split_sums[index] = np.bincount(keys, placements, 2 * len(folds)).reshape(-1, 2)
        self._row_weights += np.bincount(rows, weight, len(self._positive))
        self._split_weights.append(np.bincount(keys, weight, 2 * len(folds)).reshape(-1, 2))
        self._split_sums.append(split_sums)


def estimate_pooled_auc(
    aucs: list[PooledAuc], method_index: int, resampling: Resampling | None
) -> Estimate:
    return aucs[method_index].build_estimate(resampling) if aucs else UNDEFINED
