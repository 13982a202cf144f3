"""Moments: the total gain of the rows that meet every condition of a set.

The gains of the 2^k cells of k conditions follow from the moments of their subsets by inclusion and
exclusion. Those of the proper subsets come from tables, so each set reads only the few rows that
meet all conditions of its prefix.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.records import Record, create_record
from cutline.kernels.simd import broadcast_scalar, load_vector, lowest_bit, store_vector, unsigned
from cutline.scorecard.search.data import GAIN_LANES, Gains, SearchData
from cutline.scorecard.search.problem import WORD_BITS
from cutline.scorecard.search.subsets import (
    advance_prefix,
    count_extensions,
    unrank_prefix,
)

_MAX_TABLE_SIZE = 2**24  # moments of one order; those of a larger table are summed from the rows
_TABLE_WORK_QUANTUM = 20_000_000
_WORK_PER_ROW = 4
_BASE_DTYPE = np.dtype([("mask", np.int64), ("word_count", np.int64)])


class MomentTables(NamedTuple):
    """The moments of all sets of at most `len(starts)` candidates, in colexicographic order."""

    values: Gains
    starts: Ints  # the index in `values` of the sets of size k + 1
    binomials: Ints  # n choose k at [k, n]


class RowBuffers(NamedTuple):
    """Consecutive subsets differ in their last member, so the rows of the others are cached."""

    base: Record
    base_members: Ints
    words: Ints  # the nonzero words of the bitset of the rows that meet the base members
    word_indices: Ints
    row_indices: Ints


def create_row_buffers(data: SearchData, set_size: int) -> RowBuffers:
    base = create_record(_BASE_DTYPE)
    base["mask"] = -1  # nothing is cached
    return RowBuffers(
        base=base,
        base_members=np.zeros(set_size, np.int64),
        words=np.empty_like(data.all_rows),
        word_indices=np.empty_like(data.all_rows),
        row_indices=np.empty_like(data.positive_costs),
    )


def create_empty_tables(candidate_count: int) -> MomentTables:
    binomials = np.ones((1, candidate_count), np.int64)
    return MomentTables(np.zeros(GAIN_LANES, np.int32), np.zeros(0, np.int64), binomials)


def extend_tables(
    tables: MomentTables, data: SearchData, is_stopped: Callable[[], bool]
) -> MomentTables:
    """Add the next order. Return `tables` if that is too large, or if the search is stopped."""
    candidate_count = len(data.row_sets)
    order = len(tables.starts) + 1
    table_size = math.comb(candidate_count, order)
    if table_size > _MAX_TABLE_SIZE:
        return tables
    start = len(tables.values) - GAIN_LANES  # the padding allows whole vectors at the end
    values = np.concatenate([tables.values, np.zeros(table_size, np.int32)])
    members = unrank_prefix(0, candidate_count, order)
    buffers = create_row_buffers(data, order)
    position = start
    while position < start + table_size:
        if is_stopped():
            return tables
        position = _fill_table(data, members, values, position, buffers)
    next_binomials = np.append(0, tables.binomials[-1, :-1].cumsum())
    binomials = np.vstack([tables.binomials, next_binomials])
    return MomentTables(values, np.append(tables.starts, start), binomials)


@noalloc_kernel
def _fill_table(
    data: SearchData, members: Ints, values: Gains, position: int, buffers: RowBuffers
) -> int:
    """Fill `values` from `position` for one work quantum, and return the next position."""
    prefix_mask = (1 << (len(members) - 1)) - 1
    work = 0
    while position < len(values) - GAIN_LANES and work < _TABLE_WORK_QUANTUM:
        count = count_extensions(members, len(data.row_sets))
        work += _sum_moments(data, members, prefix_mask, count, values, position, buffers)
        position += count
        advance_prefix(members)
    return position


@noalloc_helper
def load_moments(
    data: SearchData,
    tables: MomentTables,
    members: Ints,
    subset_mask: int,
    count: int,
    output: Gains,
    offset: int,
    buffers: RowBuffers,
) -> int:
    """Write the moments of a subset of `members` with each of the first `count` candidates.

    Bit t of `subset_mask` selects `members[t]`. The moments go to `output[offset:]`, in whole
    vectors. Return the work.
    """
    subset_size = 0
    remaining_mask = subset_mask
    while remaining_mask:
        subset_size += 1
        remaining_mask &= remaining_mask - 1
    if subset_size >= len(tables.starts):
        return _sum_moments(data, members, subset_mask, count, output, offset, buffers)
    start = tables.starts[unsigned(subset_size)]
    remaining_mask = subset_mask
    for length in range(subset_size + 1, 1, -1):
        member = members[unsigned(lowest_bit(remaining_mask))]
        start += tables.binomials[unsigned(length), unsigned(member)]
        remaining_mask &= remaining_mask - 1
    for index in range(0, count, GAIN_LANES):
        store_vector(output, offset + index, load_vector(tables.values, start + index))
    return 0


@noalloc_helper
def _sum_moments(
    data: SearchData,
    members: Ints,
    subset_mask: int,
    count: int,
    output: Gains,
    offset: int,
    buffers: RowBuffers,
) -> int:
    row_count = _list_common_rows(data, members, subset_mask, buffers)
    block_count = (count + GAIN_LANES - 1) // GAIN_LANES
    for block in range(block_count):
        moments = broadcast_scalar(np.int32(0))
        for index in range(row_count):
            row = buffers.row_indices[unsigned(index)]
            moments = moments + load_vector(data.gain_blocks, (block, row, 0))
        store_vector(output, offset + block * GAIN_LANES, moments)
    return len(data.all_rows) + row_count * (block_count + _WORK_PER_ROW)


@noalloc_helper
def _list_common_rows(
    data: SearchData, members: Ints, subset_mask: int, buffers: RowBuffers
) -> int:
    """List the rows that meet all selected `members` in `buffers`, and return their count."""
    if subset_mask == 0:
        for row in range(len(buffers.row_indices)):
            buffers.row_indices[row] = row
        return len(buffers.row_indices)
    last_position = 0
    while subset_mask >> (last_position + 1):
        last_position += 1
    _update_base_rows(data, members, subset_mask ^ (1 << last_position), buffers)
    candidate = unsigned(members[last_position])
    row_count = 0
    for index in range(buffers.base.word_count):
        word = buffers.word_indices[unsigned(index)]
        bits = buffers.words[unsigned(index)] & data.row_sets[candidate, unsigned(word)]
        while bits:
            buffers.row_indices[unsigned(row_count)] = word * WORD_BITS + lowest_bit(bits)
            row_count += 1
            bits &= bits - 1
    return row_count


@noalloc_helper
def _update_base_rows(data: SearchData, members: Ints, base_mask: int, buffers: RowBuffers) -> None:
    """Make `buffers` hold the rows that meet the selected `members`, unless it already does."""
    is_current = buffers.base.mask == base_mask
    for position in range(len(members)):
        if base_mask >> position & 1 and buffers.base_members[position] != members[position]:
            buffers.base_members[position] = members[position]
            is_current = False
    if is_current:
        return
    buffers.base.mask = base_mask
    word_count = 0
    for word in range(len(data.all_rows)):
        bits = data.all_rows[word]
        for position in range(len(members)):
            if base_mask >> position & 1:
                bits &= data.row_sets[unsigned(members[position]), word]
        if bits:
            buffers.words[word_count] = bits
            buffers.word_indices[word_count] = word
            word_count += 1
    buffers.base.word_count = word_count
