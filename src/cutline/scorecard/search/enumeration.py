"""Enumerate the sets of conditions of one size, and bound all sets with one prefix at once."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.records import Record
from cutline.kernels.simd import (
    aligned_zeros,
    broadcast_scalar,
    compare_le,
    load_vector,
    lowest_bit,
    pad_count,
    store_vector,
    unsigned,
    vector_max,
)
from cutline.scorecard.search.data import GAIN_LANES, Gains, SearchData
from cutline.scorecard.search.incumbent import CardIncumbent, get_min_gain, update_min_gains
from cutline.scorecard.search.moments import (
    MomentTables,
    RowBuffers,
    create_row_buffers,
    load_moments,
)
from cutline.scorecard.search.points import PointsWorkspace, restrict_points, search_points
from cutline.scorecard.search.subsets import advance_prefix, count_extensions

_WORK_PER_CELL = 8
_WORK_PER_VECTOR = 3


class CellStack(NamedTuple):
    """The cells of each depth of a prefix. Cell c of depth t has the index 2^t + c."""

    gains: Gains
    # At index * stride + j: the gain of the cell's rows that meet candidate j.
    met_gains: Gains
    stride: int
    buffers: RowBuffers


def create_cell_stack(data: SearchData, size: int) -> CellStack:
    stride = pad_count(len(data.row_sets), GAIN_LANES)
    met_gains = aligned_zeros((2**size * stride,), np.int32)
    buffers = create_row_buffers(data, size)
    return CellStack(np.zeros(2**size, np.int32), met_gains, stride, buffers)


@noalloc_kernel
def search_sets(
    data: SearchData,
    tables: MomentTables,
    members: Ints,
    prefix_count: int,
    stack: CellStack,
    workspace: PointsWorkspace,
    incumbent: CardIncumbent,
    counters: Record,
    work_limit: int,
    node_limit: int,
) -> int:
    """Search `prefix_count` prefixes from the set `members` on, and return how many are complete.

    At a limit, `members` and `workspace.points` hold the position from which to resume.
    """
    update_min_gains(data, incumbent.state)
    stack.gains[1] = data.total_gain
    counters.work += load_moments(
        data, tables, members, 0, len(data.row_sets), stack.met_gains, stack.stride, stack.buffers
    )
    changed_depth = 0
    for completed_count in range(prefix_count):
        for depth in range(changed_depth, len(members) - 1):
            counters.work += _split_cells(data, tables, members, depth, stack)
        if not _search_prefix(data, members, stack, workspace, incumbent, counters, work_limit):
            return completed_count
        counters.node_count += count_extensions(members, len(data.row_sets))
        members[-1] = 0
        changed_depth = advance_prefix(members)
        if counters.work >= work_limit or counters.node_count >= node_limit:
            return completed_count + 1
    return prefix_count


@noalloc_helper
def _split_cells(
    data: SearchData, tables: MomentTables, members: Ints, depth: int, stack: CellStack
) -> int:
    """Split the cells of `depth` by the condition `members[depth]`, and return the work."""
    candidate = members[depth]
    cell_count = 1 << depth
    met_gains = stack.met_gains
    stride = stack.stride
    parent_start = cell_count
    unmet_start = 2 * cell_count
    met_start = 3 * cell_count
    work = 0
    for cell in range(cell_count):
        met_gain = met_gains[unsigned((parent_start + cell) * stride + candidate)]
        stack.gains[unsigned(met_start + cell)] = met_gain
        parent_gain = stack.gains[unsigned(parent_start + cell)]
        stack.gains[unsigned(unmet_start + cell)] = parent_gain - met_gain
        offset = (met_start + cell) * stride
        work += load_moments(
            data, tables, members, cell_count + cell, candidate, met_gains, offset, stack.buffers
        )
    for lane in range(0, candidate, GAIN_LANES):
        _convert_moments_to_cells(met_gains, met_start * stride + lane, stride, depth)
        for cell in range(cell_count):
            parent = load_vector(met_gains, (parent_start + cell) * stride + lane)
            met = load_vector(met_gains, (met_start + cell) * stride + lane)
            store_vector(met_gains, (unmet_start + cell) * stride + lane, parent - met)
        work += cell_count * depth * _WORK_PER_VECTOR
    return work + cell_count * _WORK_PER_CELL


@noalloc_helper
def _convert_moments_to_cells(values: Gains, start: int, stride: int, depth: int) -> None:
    """Apply the Möbius transform (inclusion and exclusion) to 2^depth vectors in place."""
    for position in range(depth):
        bit = 1 << position
        for pair in range(1 << (depth - 1)):
            index = start + (pair + (pair & -bit)) * stride
            difference = load_vector(values, index) - load_vector(values, index + bit * stride)
            store_vector(values, index, difference)


@noalloc_helper
def _search_prefix(
    data: SearchData,
    members: Ints,
    stack: CellStack,
    workspace: PointsWorkspace,
    incumbent: CardIncumbent,
    counters: Record,
    work_limit: int,
) -> bool:
    """Try each last condition from `members[-1]` on, and return whether all are complete."""
    size = len(members)
    extension_count = count_extensions(members, len(data.row_sets))
    first_candidate = members[-1]
    for start in range(first_candidate // GAIN_LANES * GAIN_LANES, extension_count, GAIN_LANES):
        counters.work += len(stack.gains) // 2 * _WORK_PER_VECTOR
        lanes = _find_promising_lanes(stack, start, get_min_gain(incumbent.state, size))
        while lanes:
            candidate = start + lowest_bit(lanes)
            lanes &= lanes - 1
            if candidate >= extension_count:
                break
            if candidate < first_candidate:
                continue
            if candidate != members[-1]:
                workspace.points[:] = 0  # a better incumbent has closed the suspended set
                members[-1] = candidate
            if not _has_required_predictors(data, members):
                continue
            _gather_cell_gains(stack, candidate, workspace.cell_gains)
            min_gain = get_min_gain(incumbent.state, size)
            if not restrict_points(data, members, workspace, min_gain, counters):
                continue
            if not search_points(data, members, workspace, incumbent, counters, work_limit):
                return False
    workspace.points[:] = 0
    return True


@noalloc_helper
def _find_promising_lanes(stack: CellStack, start: int, min_gain: int) -> int:
    """Apply `find_possible_signs` to the last condition, for a vector of candidates at once."""
    cell_count = len(stack.gains) // 2
    plus_gains = minus_gains = broadcast_scalar(np.int32(0))
    for index in range(cell_count, 2 * cell_count):
        gain = stack.gains[unsigned(index)]
        constant_gains = broadcast_scalar(np.int32(max(gain, 0)))
        met_gains = load_vector(stack.met_gains, index * stack.stride + start)
        plus_gains = plus_gains + vector_max(constant_gains, met_gains)
        minus_gains = minus_gains + vector_max(constant_gains, broadcast_scalar(gain) - met_gains)
    return compare_le(broadcast_scalar(np.int32(min_gain)), vector_max(plus_gains, minus_gains))


@noalloc_helper
def _has_required_predictors(data: SearchData, members: Ints) -> bool:
    bits = 0
    for candidate in members:
        bits |= data.required_bits[unsigned(candidate)]
    return bits == data.required_mask


@noalloc_helper
def _gather_cell_gains(stack: CellStack, candidate: int, cell_gains: Ints) -> None:
    cell_count = len(stack.gains) // 2
    for cell in range(cell_count):
        index = cell_count + cell
        met_gain = stack.met_gains[unsigned(index * stack.stride + candidate)]
        cell_gains[unsigned(cell)] = stack.gains[unsigned(index)] - met_gain
        cell_gains[unsigned(index)] = met_gain
