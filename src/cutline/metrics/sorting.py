"""An indirect sort of floats that is several times as fast as `argsort` on large arrays."""

import numpy as np

from cutline.core.arrays import Floats, Ints

MIN_PACKED_SORT_SIZE = 2000  # below this, the extra passes cost more than they save
SIGN_SHIFT = 63
MAGNITUDE_MASK = 2**SIGN_SHIFT - 1


def compute_sort_order(values: Floats) -> Ints:
    """Return the indices that sort `values`, with ties in any order.

    NumPy sorts values much faster than indices, so each index replaces the lowest bits of its
    value. A stable sort, which is linear on nearly sorted data, then applies those bits.
    """
    if len(values) < MIN_PACKED_SORT_SIZE:
        return values.argsort()
    index_mask = 2 ** len(values).bit_length() - 1
    bits = np.ascontiguousarray(values, np.float64).view(np.int64)
    keys = bits >> SIGN_SHIFT
    keys &= MAGNITUDE_MASK
    keys ^= bits  # integers in the order of the floats
    keys &= ~index_mask
    keys |= np.arange(len(values))
    keys.sort()
    keys &= index_mask
    return keys.take(values.take(keys).argsort(kind="stable"))
