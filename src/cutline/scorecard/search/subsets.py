"""Sets of candidates in colexicographic order, each as a descending array of indices.

A prefix is a set without its lowest index, so its own indices are at least 1. In this order, all
sets of the first t candidates precede any other, and the sets with one prefix are adjacent.
"""

import math
from bisect import bisect_right
from functools import partial

import numpy as np

from cutline.core.arrays import Ints
from cutline.kernels.jit import noalloc_helper


def count_prefixes(candidate_count: int, set_size: int) -> int:
    return math.comb(candidate_count - 1, set_size - 1)


def unrank_prefix(rank: int, candidate_count: int, set_size: int) -> Ints:
    """Return the prefix at position `rank`, with one more element to hold the lowest index."""
    members = np.zeros(set_size, np.int64)
    for position, length in enumerate(range(set_size - 1, 0, -1)):
        count_sets = partial(_count_sets, size=length)
        index = bisect_right(range(candidate_count), rank, key=count_sets) - 1
        rank -= count_sets(index)
        members[position] = index + 1
    return members


def _count_sets(candidate_count: int, size: int) -> int:
    return math.comb(candidate_count, size)


@noalloc_helper
def advance_prefix(members: Ints) -> int:
    """Step to the next prefix in `members[:-1]`, and return the first position that changed."""
    length = len(members) - 1
    if length == 0:
        return 0
    position = length - 1
    while position > 0 and members[position] + 1 == members[position - 1]:
        members[position] = length - position
        position -= 1
    members[position] += 1
    return position


@noalloc_helper
def count_extensions(members: Ints, candidate_count: int) -> int:
    """Return how many candidates can follow the prefix in `members[:-1]`."""
    return members[len(members) - 2] if len(members) > 1 else candidate_count
