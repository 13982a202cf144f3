"""Split a set of points in two, so that the halves are easier and their minima add up to much.

A split only determines how strong the bound is. Every partition gives a valid one.
"""

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.kernels.jit import noalloc_kernel
from cutline.kernels.linalg import add_multiple, dot_row

MAX_EXAMINED_POINTS = 2048  # a larger set gets its column from a subsample, or is dealt by margin

# A column split is scored by the columns that it removes, divided by the bound that it loses.
_MIN_COLUMN_SCORE = 1.5
_MIN_SPLIT_LOSS = 0.05  # even a split that detaches one point loses its error

_PROBE_RULE_COUNT = 128
_PROBE_DISTANCES = (0.6, 4.5)  # from the reference rule, in standard deviations of its scores
_REFERENCE_RULE_WEIGHT = 3.0
_BALANCING_PASSES = 4


def select_column_split(X: Floats, weights: Floats) -> Bools | None:
    """Return the points that have the most frequent value of one column, or None if none pays.

    That column is constant on one side, and on both if it is an indicator. Other columns may be
    too, such as the indicators of the same factor. `weights` measure the size of a side.
    """
    stride = 1 + len(X) // MAX_EXAMINED_POINTS
    subsample = X[::stride]
    modes, value_counts = _find_modes(subsample)
    columns = np.flatnonzero(value_counts > 1)
    if len(columns) == 0:
        return None
    is_mode = (subsample[:, columns] == modes[columns]).astype(np.float64)
    sides = np.hstack((is_mode, 1 - is_mode))
    mode_counts = sides.T @ is_mode  # side by column
    is_constant = mode_counts == sides.sum(axis=0)[:, None]
    is_constant |= (mode_counts == 0) & (value_counts[columns] == 2)
    fractions = (weights[::stride] @ sides / weights[::stride].sum()).reshape(2, -1)
    removed_counts = (fractions * is_constant.sum(axis=1).reshape(2, -1)).sum(axis=0)
    # The best rule of a side gains on the best common rule about as the root of the side's size.
    scores = removed_counts / (np.sqrt(fractions).sum(axis=0) - 1 + _MIN_SPLIT_LOSS)
    if scores.max() < _MIN_COLUMN_SCORE:
        return None
    column = columns[scores.argmax()]
    return np.asarray(X[:, column] == modes[column])


def select_balanced_split(whitened_rows: Floats, costs: Ints, whitened_rule: Floats) -> Bools:
    """Return one of two halves on which the rules near `whitened_rule` have similar costs.

    If every rule had equal costs on both halves, their minima would add up to that of the whole.
    So this minimizes the discrepancy of the costs over random probe rules.
    """
    margins = whitened_rows @ whitened_rule
    is_positive = whitened_rows[:, -1] > 0
    mask = np.empty(len(costs), np.bool_)
    if len(costs) > MAX_EXAMINED_POINTS:
        mask[np.lexsort((margins, is_positive))] = np.arange(len(costs)) % 2 == 0
        return mask
    errors = _find_probe_errors(whitened_rows, margins)
    errors -= errors.mean(axis=1, keepdims=True)
    errors[:, 0] = _REFERENCE_RULE_WEIGHT * (margins <= 0)
    errors[:, 1] = is_positive  # the errors of the two constant rules
    errors[:, 2] = ~is_positive
    vectors = errors * costs[:, None]
    order = np.argsort(-np.vecdot(vectors, vectors), kind="stable")
    signs = np.zeros(len(costs))
    _balance_vectors(vectors[order], np.zeros(_PROBE_RULE_COUNT), signs)
    mask[order] = signs > 0
    return mask


def _find_modes(X: Floats) -> tuple[Floats, Ints]:
    """Return the most frequent value of each column, and its number of distinct values."""
    sorted_values = np.sort(X, axis=0)
    is_run_start = np.ones(X.shape, np.bool_)
    is_run_start[1:] = sorted_values[1:] != sorted_values[:-1]
    positions = np.arange(len(X))[:, None]
    run_lengths = positions - np.maximum.accumulate(positions * is_run_start, axis=0)
    modes = sorted_values[run_lengths.argmax(axis=0), np.arange(X.shape[1])]
    return modes, is_run_start.sum(axis=0)


def _find_probe_errors(whitened_rows: Floats, margins: Floats) -> Floats:
    """Return 1 for each point and each random perturbation of the rule that misclassifies it."""
    point_count, dimension = whitened_rows.shape
    scale = np.std(margins * whitened_rows[:, -1]) / np.sqrt(dimension)
    distances = scale * np.linspace(*_PROBE_DISTANCES, _PROBE_RULE_COUNT)
    directions = np.random.default_rng(point_count).normal(size=(dimension, _PROBE_RULE_COUNT))
    return (margins[:, None] + whitened_rows @ (directions * distances) <= 0).astype(np.float64)


@noalloc_kernel
def _balance_vectors(vectors: Floats, signed_sum: Floats, signs: Floats) -> None:
    """Choose `signs`, which start at 0, by coordinate descent on the norm of `signed_sum`."""
    for _ in range(_BALANCING_PASSES):
        for index in range(len(signs)):
            add_multiple(signed_sum, -signs[index], vectors[index])
            signs[index] = -1.0 if dot_row(vectors, index, signed_sum) > 0 else 1.0
            add_multiple(signed_sum, signs[index], vectors[index])
