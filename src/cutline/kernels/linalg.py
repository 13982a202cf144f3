"""Linear algebra on vectors that are padded with zeros to a multiple of `LANES`."""

import math

from cutline.core.arrays import Floats
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    lane_sum,
    load_vector,
    multiply_add,
    store_vector,
)


@noalloc_helper
def dot_row(matrix: Floats, row: int, vector: Floats) -> float:
    """Return `matrix[row] @ vector`.

    An unpadded matrix needs spare rows: the zeros of `vector` cancel what is read past the row.
    """
    total = broadcast_scalar(0.0)
    for k in range(0, matrix.shape[1], LANES):
        total = multiply_add(load_vector(matrix, (row, k)), load_vector(vector, k), total)
    return lane_sum(total)


@noalloc_helper
def dot_vectors(left: Floats, right: Floats) -> float:
    """Return `left @ right`."""
    total = broadcast_scalar(0.0)
    for k in range(0, len(left), LANES):
        total = multiply_add(load_vector(left, k), load_vector(right, k), total)
    return lane_sum(total)


@noalloc_helper
def combine_rows(matrix: Floats, row_count: int, factors: Floats, out: Floats) -> None:
    """Set `out` to `factors[:row_count] @ matrix[:row_count]`."""
    for k in range(0, matrix.shape[1], LANES):
        total = broadcast_scalar(0.0)
        for row in range(row_count):
            factor = broadcast_scalar(factors[row])
            total = multiply_add(load_vector(matrix, (row, k)), factor, total)
        store_vector(out, k, total)


@noalloc_helper
def add_multiple(target: Floats, factor: float, source: Floats) -> None:
    """Add `factor * source` to `target`."""
    factors = broadcast_scalar(factor)
    for k in range(0, len(source), LANES):
        total = multiply_add(load_vector(source, k), factors, load_vector(target, k))
        store_vector(target, k, total)


@noalloc_helper
def scale_vector(vector: Floats, factor: float) -> None:
    for k in range(0, len(vector), LANES):
        store_vector(vector, k, load_vector(vector, k) * broadcast_scalar(factor))


@noalloc_helper
def zero_vector(vector: Floats) -> None:
    for k in range(0, len(vector), LANES):
        store_vector(vector, k, broadcast_scalar(0.0))


@noalloc_helper
def orthogonalize_row(basis: Floats, rank: int, projections: Floats) -> float:
    """Orthogonalize `basis[rank]` against the orthonormal rows before it, and return its norm.

    `projections` receives the component along each of those rows. The second Gram-Schmidt pass
    removes the rounding error of the first.
    """
    vector = basis[rank]
    for pass_index in range(2):
        for row in range(rank):
            projection = dot_row(basis, row, vector)
            add_multiple(vector, -projection, basis[row])
            projections[row] = projections[row] + projection if pass_index else projection
    return math.sqrt(dot_row(basis, rank, vector))
