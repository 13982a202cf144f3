"""A stable sort of float32 keys that allocates nothing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Ints
from cutline.kernels.jit import noalloc_helper

_DIGIT_BITS = 8
_DIGIT_MASK = (1 << _DIGIT_BITS) - 1
_KEY_SHIFT = 32  # an entry has the key above the index
_INDEX_MASK = (1 << _KEY_SHIFT) - 1
_SIGN_BIT = 1 << 31


class SortWorkspace(NamedTuple):
    keys: NDArray[np.float32]  # the input
    order: Ints  # the output
    scratch: Ints
    offsets: Ints


def create_sort_workspace(capacity: int) -> SortWorkspace:
    return SortWorkspace(
        np.empty(capacity, np.float32),
        np.empty(capacity, np.int64),
        np.empty(capacity, np.int64),
        np.empty(_DIGIT_MASK + 1, np.int64),
    )


@noalloc_helper
def sort_keys(workspace: SortWorkspace, count: int) -> None:
    """Write the indices of the first `count` keys, by ascending key, to `workspace.order`."""
    keys, entries, scratch, offsets = workspace
    for index in range(count):
        bits = np.int64(np.float32(keys[index]).view(np.int32))
        rank = bits ^ (bits >> _KEY_SHIFT | _SIGN_BIT)  # increases with the key
        entries[index] = rank << _KEY_SHIFT | index
    for shift in range(_KEY_SHIFT, 2 * _KEY_SHIFT, _DIGIT_BITS):
        for digit in range(len(offsets)):
            offsets[digit] = 0
        for index in range(count):
            offsets[entries[index] >> shift & _DIGIT_MASK] += 1
        total = 0
        for digit in range(len(offsets)):
            total += offsets[digit]
            offsets[digit] = total - offsets[digit]
        for index in range(count):
            digit = entries[index] >> shift & _DIGIT_MASK
            scratch[offsets[digit]] = entries[index]
            offsets[digit] += 1
        entries, scratch = scratch, entries
    for index in range(count):
        entries[index] &= _INDEX_MASK
