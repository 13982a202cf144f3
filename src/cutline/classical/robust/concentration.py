"""Kernels that reduce the covariance determinant of a subset of rows (C-steps and exchanges).

`Z` holds the rows (1, x). A subset is given by `subset_weight`, the part of each row's `weight`
that it includes, with sum `subset_size`. `factor` is the Cholesky factor R of the subset's Gram
matrix. A row's leverage |z R^-1|^2 increases with its Mahalanobis distance from the subset.
"""

import math

import numpy as np

from cutline.classical.solvers.linalg import factorize_gram, invert_factor
from cutline.core.arrays import Floats, Ints
from cutline.kernels.jit import jit_helper, kernel

MIN_IMPROVEMENT = 1e-8  # a smaller decrease of the log determinant is rounding error
# Relative perturbation that orders equal leverages by row index, not by rounding error.
TIE_BREAK_PERTURBATION = 1e-7
# A subset is singular if its conditional standard deviation, in robust units, is below this.
SINGULARITY_TOLERANCE = 1e-7
# Added to the diagonal of a starting factor, which may be singular.
START_REGULARIZATION = 1e-3
# Bounds the leave-one-out leverage of a row whose own leverage is near 1.
MIN_LEVERAGE_COMPLEMENT = 1e-3


@kernel
def concentrate_random_starts(
    Z: Floats, weight: Floats, subset_size: float, draws: Floats, step_count: int
) -> tuple[Floats, Floats]:
    """Return the factors and log determinants after `step_count` C-steps from each start.

    Each row of `draws` holds uniform numbers in [0, 1) that select the rows of one start.
    """
    row_count, column_count = Z.shape
    factors = np.empty((len(draws), column_count, column_count))
    log_determinants = np.empty(len(draws))
    no_base = np.empty((0, column_count))
    order = np.arange(row_count)
    subset_weight = np.empty(row_count)
    leverages = np.empty(row_count)
    for start in range(len(draws)):
        subset_weight[:] = 0
        for draw in draws[start]:
            subset_weight[int(draw * row_count)] = 1
        factor = factorize_gram(Z, subset_weight, no_base)
        for k in range(column_count):
            factor[k, k] += START_REGULARIZATION
        for _ in range(step_count):
            _compute_leverages(np.dot(Z, invert_factor(factor)), leverages)
            _select_smallest(leverages, weight, subset_size, order, subset_weight)
            factor = factorize_gram(Z, subset_weight, no_base)
            if find_singular_column(factor):
                break
        log_determinants[start] = _compute_log_determinant(factor)
        for j in range(column_count):  # an array assignment takes much longer to compile
            for k in range(column_count):
                factors[start, j, k] = factor[j, k]
    return factors, log_determinants


@kernel
def improve_subset(
    Z: Floats, weight: Floats, subset_size: float, base: Floats, factor: Floats, max_steps: int
) -> tuple[Floats, float, Floats]:
    """Start from the subset nearest to `factor`, and stop when no exchange of two rows improves.

    `base` is the factor of further rows that are fixed in the subset. Returns the subset's
    factor, log determinant and weights.
    """
    row_count = len(Z)
    order = np.arange(row_count)
    leverages = np.empty(row_count)
    subset_weight = np.zeros(row_count)
    trial_weight = np.empty(row_count)
    log_determinant = np.inf
    is_concentrating = True
    whitened = np.dot(Z, invert_factor(factor))
    for _ in range(max_steps):
        _compute_leverages(whitened, leverages)
        if is_concentrating:
            # Leave-one-out leverages escape shallow local minima at which a plain C-step stops.
            for i in range(row_count):
                leverages[i] /= max(1 - subset_weight[i] * leverages[i], MIN_LEVERAGE_COMPLEMENT)
            _select_smallest(leverages, weight, subset_size, order, trial_weight)
        elif not _apply_best_exchange(whitened, leverages, weight, subset_weight, trial_weight):
            break
        trial_factor = factorize_gram(Z, trial_weight, base)
        trial_log_determinant = _compute_log_determinant(trial_factor)
        if trial_log_determinant < log_determinant - MIN_IMPROVEMENT:
            factor = trial_factor
            log_determinant = trial_log_determinant
            subset_weight, trial_weight = trial_weight, subset_weight
            is_concentrating = True
            if find_singular_column(factor):
                break
            whitened = np.dot(Z, invert_factor(factor))
        elif is_concentrating:
            is_concentrating = False
        else:
            break
    return factor, log_determinant, subset_weight


@kernel
def find_singular_column(factor: Floats) -> int:
    """Return the first column that earlier ones determine on the subset, or 0 if none is."""
    for k in range(1, len(factor)):
        if factor[k, k] <= SINGULARITY_TOLERANCE * factor[0, 0]:
            return k
    return 0


@jit_helper
def _compute_log_determinant(factor: Floats) -> float:
    """Return the log determinant of the subset's scatter matrix."""
    if find_singular_column(factor):
        return -np.inf
    log_determinant = 0.0
    for k in range(1, len(factor)):
        log_determinant += 2 * math.log(factor[k, k])
    return log_determinant


@jit_helper
def _compute_leverages(whitened: Floats, leverages: Floats) -> None:
    for i in range(len(leverages)):
        squared_norm = 0.0
        for k in range(whitened.shape[1]):
            squared_norm += whitened[i, k] ** 2
        leverages[i] = squared_norm


@jit_helper
def _select_smallest(
    keys: Floats, weight: Floats, subset_size: float, order: Ints, subset_weight: Floats
) -> None:
    """Fill `subset_weight` with the rows of smallest `keys`, by weighted quickselect.

    Invariant: the rows order[:low] are in the subset, and the rows order[high:] are not.
    """
    perturbation = TIE_BREAK_PERTURBATION / len(keys)
    for i in range(len(keys)):
        keys[i] *= 1 + perturbation * i
        subset_weight[i] = 0
    low = 0
    high = len(keys)
    remaining_size = subset_size
    while low < high and remaining_size > 0:
        split, weight_below = _partition_rows(keys, weight, order, low, high)
        if weight_below > remaining_size:
            high = split
            continue
        for position in range(low, split):
            subset_weight[order[position]] = weight[order[position]]
        pivot = order[split]
        subset_weight[pivot] = min(weight[pivot], remaining_size - weight_below)
        remaining_size = remaining_size - weight_below - weight[pivot]
        low = split + 1


@jit_helper
def _partition_rows(
    keys: Floats, weight: Floats, order: Ints, low: int, high: int
) -> tuple[int, float]:
    """Partition order[low:high]. Return the pivot's position and the weight before it."""
    middle = (low + high) // 2
    pivot = order[middle]
    order[middle] = order[high - 1]
    pivot_key = keys[pivot]
    split = low
    weight_below = 0.0
    for position in range(low, high - 1):  # branch-free: the comparison is unpredictable
        row = order[position]
        order[position] = order[split]
        order[split] = row
        is_below = keys[row] < pivot_key
        split += is_below
        weight_below += weight[row] * is_below
    order[high - 1] = order[split]
    order[split] = pivot
    return split, weight_below


@jit_helper
def _apply_best_exchange(
    whitened: Floats, leverages: Floats, weight: Floats, subset_weight: Floats, trial_weight: Floats
) -> bool:
    """Set `trial_weight` to the subset after the best exchange. Return whether one improves.

    Moving weight d from row i to row j multiplies the determinant by
    (1 - d h_ii) (1 + d h_jj) + (d h_ij)^2, and the first term alone rules out most pairs.
    """
    row_count = len(weight)
    min_outside_leverage = np.inf
    for j in range(row_count):
        trial_weight[j] = subset_weight[j]
        if subset_weight[j] < weight[j]:
            min_outside_leverage = min(min_outside_leverage, leverages[j])
    best_ratio = 1.0
    best_amount = 0.0
    leaving_row = entering_row = 0
    for i in range(row_count):
        if subset_weight[i] == 0:
            continue
        if min_outside_leverage * (1 - subset_weight[i] * leverages[i]) >= leverages[i]:
            continue
        for j in range(row_count):
            amount = min(subset_weight[i], weight[j] - subset_weight[j])
            ratio = (1 - amount * leverages[i]) * (1 + amount * leverages[j])
            if ratio < best_ratio:
                cross_leverage = 0.0
                for k in range(whitened.shape[1]):
                    cross_leverage += whitened[i, k] * whitened[j, k]
                ratio += (amount * cross_leverage) ** 2
                if ratio < best_ratio - MIN_IMPROVEMENT:
                    best_ratio = ratio
                    best_amount = amount
                    leaving_row = i
                    entering_row = j
    trial_weight[leaving_row] -= best_amount
    trial_weight[entering_row] += best_amount
    return best_amount > 0
