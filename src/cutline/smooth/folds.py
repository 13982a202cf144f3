"""Deterministic folds for the inner cross-validation."""

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.smooth.design import Design

# More folds reduce the noise of a small table, and only cost time in a large one.
MAX_FIVE_FOLD_ROWS = 1000
MAX_THREE_FOLD_CELLS = 150_000
# A larger class is subsampled for tuning. The final fits use all rows.
MAX_CLASS_ROWS = 3000
MIN_CLASS_ROWS_PER_COLUMN = 10
SCORE_DECIMALS = 9  # scores that differ only by rounding error must sort as ties


def select_tuning_rows(design: Design) -> Design:
    """Return rows sorted by class and by a preliminary score, subsampled in a large class.

    Consecutive rows are then similar, so systematic samples of them are stratified.
    """
    mean_row = (design.costs * design.outlier_weights) @ design.rows / design.costs.sum()
    order = (design.rows @ mean_row).round(SCORE_DECIMALS).argsort(kind="stable")
    max_rows = max(MAX_CLASS_ROWS, MIN_CLASS_ROWS_PER_COLUMN * design.rows.shape[1])
    class_indices = []
    class_costs = []
    for is_member in (~design.is_positive, design.is_positive):
        members = order[is_member[order]]
        selected, costs = _subsample_by_cost(design.costs[members], max_rows)
        class_indices.append(members[selected])
        class_costs.append(costs)
    indices = np.concatenate(class_indices)
    return Design(
        rows=design.rows[indices],
        is_positive=design.is_positive[indices],
        costs=np.concatenate(class_costs),
        outlier_weights=design.outlier_weights[indices],
        counts=design.counts[indices],
        groups=None if design.groups is None else design.groups[indices],
    )


def _subsample_by_cost(costs: Floats, max_rows: int) -> tuple[Ints, Floats]:
    """Sample systematically in proportion to `costs`. Return indices, and costs of equal sum."""
    if len(costs) <= max_rows:
        return np.arange(len(costs)), costs
    interval = costs.sum() / max_rows
    positions = (np.arange(max_rows) + 0.5) * interval
    indices, draw_counts = np.unique(costs.cumsum().searchsorted(positions), return_counts=True)
    return indices, draw_counts * interval


def assign_folds(design: Design) -> Floats:
    """Return the fraction of each row that each fold holds out, of shape (n_folds, n_rows).

    Observations go to the folds in rotation, so a row of several is divided among them. A group
    goes to one fold. With a single group there is no fold.
    """
    fold_count = _choose_fold_count(design.rows)
    if design.groups is not None:
        return _assign_group_folds(design, design.groups, fold_count)
    fold_count = min(fold_count, int(design.counts.sum()))
    boundaries = np.concatenate([[0], design.counts.cumsum()])
    cumulative_counts = (boundaries + np.arange(fold_count)[:, None]) // fold_count
    return np.diff(cumulative_counts) / design.counts


def _choose_fold_count(rows: Floats) -> int:
    if len(rows) <= MAX_FIVE_FOLD_ROWS:
        return 5
    return 3 if rows.size <= MAX_THREE_FOLD_CELLS else 2


def _assign_group_folds(design: Design, groups: Ints, max_fold_count: int) -> Floats:
    """Assign groups in rotation, in the order of their class proportions and then their sizes."""
    group_indices = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(group_indices, design.counts)
    if len(sizes) == 1:
        return np.empty((0, len(groups)))
    positive_proportions = np.bincount(group_indices, design.counts * design.is_positive) / sizes
    ranks = np.lexsort((sizes, positive_proportions)).argsort()
    fold_count = min(max_fold_count, len(sizes))
    return (ranks[group_indices] % fold_count == np.arange(fold_count)[:, None]).astype(np.float64)
