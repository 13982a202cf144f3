"""Cholesky factorization of weighted Gram matrices, for the logistic, SVM and MCD kernels.

A factor is an upper triangular R with R'R equal to the Gram matrix. Its inverse is a whitener.
Loops over a triangle use unsigned indices: without the test for negative ones, they vectorize.
"""

import math

import numpy as np

from cutline.core.arrays import Floats
from cutline.kernels.jit import jit_helper, kernel

CACHE_BLOCK_ROWS = 256  # a block of this many rows stays in the processor's cache
# A Cholesky pivot below this fraction of its diagonal entry has lost too many digits.
MIN_RELATIVE_PIVOT = 1e-10
# Floating-point operations per kernel call. Python handles an interrupt only between calls.
WORK_PER_CALL = 2e9
MIN_STEPS_PER_CALL = 2


def compute_steps_per_call(Z: Floats) -> int:
    """Return how many steps, each of one Gram matrix of `Z`, fit in `WORK_PER_CALL`."""
    return MIN_STEPS_PER_CALL + int(WORK_PER_CALL / (Z.size * Z.shape[1]))


@kernel
def factorize_gram(Z: Floats, weight: Floats, base: Floats) -> Floats:
    """Return the factor of base' base + Z' diag(weight) Z.

    `base` is upper triangular, or has no rows.
    """
    column_count = Z.shape[1]
    gram = np.zeros((column_count, column_count))
    for i in range(len(base)):
        for j in range(i, column_count):
            if base[i, j] != 0:  # the base of the SVM is diagonal
                for k in range(np.uint64(j), np.uint64(column_count)):
                    gram[j, k] += base[i, j] * base[i, k]
    _accumulate_gram(gram, Z, weight)
    if _factorize_in_place(gram):
        return gram
    return _factorize_by_rotations(Z, weight, base)


@kernel
def invert_factor(factor: Floats) -> Floats:
    """Return the inverse of `factor`, with a zero row for each zero pivot."""
    size = len(factor)
    inverse = np.zeros((size, size))
    for j in range(size - 1, -1, -1):
        if factor[j, j] > 0:
            inverse[j, j] = 1 / factor[j, j]
            for i in range(j + 1, size):
                _subtract_row(inverse, j, i, factor[j, i] * inverse[j, j])
    return inverse


@jit_helper
def solve_with_whitener(whitener: Floats, vector: Floats) -> Floats:
    return np.dot(whitener, np.dot(vector, whitener))


@jit_helper
def solve_with_factor(factor: Floats, vector: Floats) -> Floats:
    """Solve R'R x = `vector` by substitution, with 0 for the unknown of each zero pivot."""
    size = len(factor)
    solution = vector.copy()
    for j in range(size):
        value = solution[j] / factor[j, j] if factor[j, j] > 0 else 0.0
        solution[j] = value
        for k in range(np.uint64(j + 1), np.uint64(size)):
            solution[k] -= value * factor[j, k]
    for j in range(size - 1, -1, -1):
        value = solution[j]
        for k in range(np.uint64(j + 1), np.uint64(size)):
            value -= factor[j, k] * solution[k]
        solution[j] = value / factor[j, j] if factor[j, j] > 0 else 0.0
    return solution


@jit_helper
def _accumulate_gram(gram: Floats, Z: Floats, weight: Floats) -> None:
    row_count, column_count = Z.shape
    block = np.empty((min(row_count, CACHE_BLOCK_ROWS), column_count))
    filled_count = 0
    for i in range(row_count):
        if weight[i] > 0:
            scale = math.sqrt(weight[i])
            for k in range(column_count):
                block[filled_count, k] = scale * Z[i, k]
            filled_count += 1
        if filled_count == CACHE_BLOCK_ROWS or (filled_count > 0 and i == row_count - 1):
            product = np.dot(block[:filled_count].T, block[:filled_count])
            for j in range(column_count):
                for k in range(column_count):
                    gram[j, k] += product[j, k]
            filled_count = 0


@jit_helper
def _subtract_row(triangle: Floats, target: int, source: int, multiplier: float) -> None:
    for k in range(np.uint64(max(source, target)), np.uint64(len(triangle))):
        triangle[target, k] -= multiplier * triangle[source, k]


@jit_helper
def _eliminate_four_rows(gram: Floats, target: int, first: int) -> None:
    """Apply four rows of the factor to row `target`, with one store per entry in place of four."""
    a, b, c, d = gram[first], gram[first + 1], gram[first + 2], gram[first + 3]
    a_scale, b_scale, c_scale, d_scale = a[target], b[target], c[target], d[target]
    row = gram[target]
    for k in range(np.uint64(target), np.uint64(len(gram))):
        row[k] = row[k] - a_scale * a[k] - b_scale * b[k] - c_scale * c[k] - d_scale * d[k]


@jit_helper
def _factorize_in_place(gram: Floats) -> bool:
    """Replace `gram` with its Cholesky factor. Return whether every pivot was accurate."""
    size = len(gram)
    for j in range(size):
        diagonal = gram[j, j]
        unrolled_count = j - j % 4
        for i in range(0, unrolled_count, 4):
            _eliminate_four_rows(gram, j, i)
        for i in range(unrolled_count, j):
            _subtract_row(gram, j, i, gram[i, j])
        for i in range(j):
            gram[j, i] = 0
        if not gram[j, j] > MIN_RELATIVE_PIVOT * diagonal:
            return False
        scale = 1 / math.sqrt(gram[j, j])
        for k in range(j, size):
            gram[j, k] *= scale
    return True


@jit_helper
def _factorize_by_rotations(Z: Floats, weight: Floats, base: Floats) -> Floats:
    """Compute the factor by Givens rotations, which do not square the condition number."""
    column_count = Z.shape[1]
    factor = base.copy() if len(base) else np.zeros((column_count, column_count))
    row = np.empty(column_count)
    for i in range(len(Z)):
        if not weight[i] > 0:
            continue
        for k in range(column_count):
            row[k] = math.sqrt(weight[i]) * Z[i, k]
        for j in range(column_count):
            if row[j] == 0:
                continue
            norm = math.hypot(factor[j, j], row[j])
            cosine = factor[j, j] / norm
            sine = row[j] / norm
            for k in range(j, column_count):
                previous = factor[j, k]
                factor[j, k] = cosine * previous + sine * row[k]
                row[k] = cosine * row[k] - sine * previous
    return factor
