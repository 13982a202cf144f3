"""FAST-MCD: a randomized search for the subset of minimum covariance determinant."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cutline.classical.robust.concentration import (
    MIN_IMPROVEMENT,
    START_REGULARIZATION,
    concentrate_random_starts,
    find_singular_column,
    improve_subset,
)
from cutline.classical.solvers.linalg import factorize_gram, invert_factor
from cutline.core.arrays import Floats

# Local minima multiply with the dimension, so the number of random starts grows with it.
STARTS_PER_COLUMN = 15
MIN_STARTS = 40
MAX_STARTS = 300
# Bounds starts * columns^2, as the cost of one start is quadratic in the columns.
MAX_START_WORK = MAX_STARTS * 30**2
INITIAL_STEPS = 2  # enough to rank starts (Rousseeuw and Van Driessen, 1999)
MAX_STEPS = 200  # a safeguard; the steps converge long before
CANDIDATE_COUNT = 10  # starts that are iterated to convergence
# The random starts use a small subsample, and each later stage a larger one.
FIRST_STAGE_ROWS = 300
FIRST_STAGE_ROWS_PER_COLUMN = 5
STAGE_GROWTH_FACTOR = 6
# The fraction of a large class that is near enough to the subset's boundary to cross it.
BOUNDARY_FRACTION = 0.1
LOG_DETERMINANT_DECIMALS = 6  # subsets that agree to these decimals are duplicates
MIN_LOG_DETERMINANT = -1e9  # replaces -inf, so that differences are defined


class Subset(NamedTuple):
    factor: Floats  # Cholesky factor of the Gram matrix of its rows (1, x)
    log_determinant: float  # of its scatter matrix; -inf if that is singular
    weight: Floats  # the weight that it includes of each row


class _Stage(NamedTuple):
    Z: Floats
    weight: Floats
    subset_size: float


def find_mcd_subset(Z: Floats, weight: Floats, subset_size: float, seed: int) -> Subset:
    """Return a locally optimal subset of the robustly standardized rows (1, x) in `Z`."""
    column_count = Z.shape[1]
    stages = _build_stages(Z, weight, subset_size, seed)
    draws = _draw_starts(seed, column_count)
    factors, log_determinants = concentrate_random_starts(*stages[0], draws, INITIAL_STEPS)
    best_starts = _select_best_distinct(log_determinants.tolist(), CANDIDATE_COUNT - 1)
    # The identity selects the rows nearest the medians, a start with a breakdown point of 1/2.
    candidates = [np.eye(column_count), *factors[best_starts]]
    for stage in stages:
        subsets = [_refine_candidate(stage, factor) for factor in candidates]
        values = [subset.log_determinant for subset in subsets]
        ranking = _select_best_distinct(values, len(subsets) // 2 + 1)
        candidates = [subsets[index].factor for index in ranking]
    return subsets[ranking[0]]


def _build_stages(Z: Floats, weight: Floats, subset_size: float, seed: int) -> list[_Stage]:
    """Return growing subsamples of under half the rows, followed by all rows."""
    stages = []
    row_count = FIRST_STAGE_ROWS + FIRST_STAGE_ROWS_PER_COLUMN * Z.shape[1]
    while 2 * row_count < len(Z):
        rng = np.random.default_rng([seed, row_count])
        rows = np.sort(rng.choice(len(Z), row_count, replace=False))
        stage_size = subset_size * weight[rows].sum() / weight.sum()
        stages.append(_Stage(Z[rows], weight[rows], stage_size))
        row_count *= STAGE_GROWTH_FACTOR
    return [*stages, _Stage(Z, weight, subset_size)]


@lru_cache
def _draw_starts(seed: int, column_count: int) -> Floats:
    start_count = min(max(STARTS_PER_COLUMN * (column_count - 1), MIN_STARTS), MAX_STARTS)
    start_count = min(start_count, max(CANDIDATE_COUNT, MAX_START_WORK // column_count**2))
    return np.random.default_rng(seed).random((start_count, column_count + 1))


def _select_best_distinct(values: list[float], count: int) -> list[int]:
    """Return the indices of the `count` smallest `values`, with the first of any duplicates."""
    minimum = max(min(values), MIN_LOG_DETERMINANT)
    first_indices: dict[float, int] = {}
    for index, value in enumerate(values):
        first_indices.setdefault(round(value - minimum, LOG_DETERMINANT_DECIMALS), index)
    return [first_indices[value] for value in sorted(first_indices)[:count]]


def _refine_candidate(stage: _Stage, factor: Floats) -> Subset:
    no_base = np.empty((0, len(factor)))
    if find_singular_column(factor):
        factor = factor + START_REGULARIZATION * np.eye(len(factor))
    if len(stage.Z) * BOUNDARY_FRACTION < FIRST_STAGE_ROWS:
        return Subset(*improve_subset(*stage, no_base, factor, MAX_STEPS))
    best = Subset(*improve_subset(*stage, no_base, factor, INITIAL_STEPS))
    while not find_singular_column(best.factor):
        trial = _improve_near_boundary(stage, best.factor)
        if not trial.log_determinant < best.log_determinant - MIN_IMPROVEMENT:
            break
        best = trial
    return best


def _improve_near_boundary(stage: _Stage, factor: Floats) -> Subset:
    """Improve the subset over the rows near its boundary, with all other rows fixed."""
    Z, weight, subset_size = stage
    whitened = Z @ invert_factor(factor)
    order = np.einsum("ij,ij->i", whitened, whitened).argsort()
    boundary = weight[order].cumsum().searchsorted(subset_size)
    half_width = int(BOUNDARY_FRACTION * len(Z) / 2)
    first_free = max(boundary - half_width, 0)
    fixed_rows = order[:first_free]
    free_rows = np.sort(order[first_free : boundary + half_width])
    subset_weight = np.zeros(len(Z))
    subset_weight[fixed_rows] = weight[fixed_rows]
    base = factorize_gram(Z, subset_weight, np.empty((0, len(factor))))
    free_size = subset_size - subset_weight.sum()
    factor, log_determinant, free_weight = improve_subset(
        Z[free_rows], weight[free_rows], free_size, base, factor, MAX_STEPS
    )
    subset_weight[free_rows] = free_weight
    return Subset(factor, log_determinant, subset_weight)
