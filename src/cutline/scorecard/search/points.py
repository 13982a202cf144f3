"""Branch and bound over the points of one set of conditions."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import unsigned
from cutline.scorecard.search.bounds import (
    EITHER_LARGER,
    FIRST_LARGER,
    MINUS,
    PLUS,
    SECOND_LARGER,
    compute_group_bound,
    find_possible_orders,
    find_possible_signs,
    get_order_shift,
)
from cutline.scorecard.search.data import SearchData
from cutline.scorecard.search.incumbent import (
    CardIncumbent,
    count_cell_costs,
    find_best_threshold,
    get_min_gain,
    update_incumbent,
)

_PAIR_SIZE = 2  # with at most this many fixed points, the group bound repeats the pair bounds
_WORK_PER_NODE = 40


class PointsWorkspace(NamedTuple):
    max_points: int
    # The path of the search: the value last tried at each depth, then zeros.
    points: Ints
    cell_gains: Ints
    cell_totals: Ints
    cell_costs: Ints
    sign_masks: Ints
    pair_orders: Ints
    gain_histogram: Ints
    cost_histogram: Ints


def create_points_workspace(points: Ints, max_points: int) -> PointsWorkspace:
    size = len(points)
    level_count = size * max_points + 2
    return PointsWorkspace(
        max_points=max_points,
        points=points,
        cell_gains=np.zeros(2**size, np.int64),
        cell_totals=np.zeros(2**size, np.int64),
        cell_costs=np.zeros((2**size, 2), np.int64),
        sign_masks=np.zeros(size, np.int64),
        pair_orders=np.zeros((size, size), np.int64),
        gain_histogram=np.zeros(level_count, np.int64),
        cost_histogram=np.zeros(2 * level_count, np.int64),
    )


@noalloc_helper
def restrict_points(
    data: SearchData, members: Ints, workspace: PointsWorkspace, min_gain: int, counters: Record
) -> bool:
    """Find the possible signs and orders of the points, and return whether any remain."""
    cell_gains = workspace.cell_gains
    for position in range(len(members)):
        counters.work += len(cell_gains)
        sign_mask = find_possible_signs(cell_gains, position, min_gain)
        sign = data.signs[unsigned(members[position])]
        if sign != 0:
            sign_mask &= PLUS if sign > 0 else MINUS
        if sign_mask == 0:
            return False
        workspace.sign_masks[position] = sign_mask
    for second in range(1, len(members)):
        for first in range(second):
            counters.work += len(cell_gains)
            orders = find_possible_orders(cell_gains, workspace.sign_masks, first, second, min_gain)
            if orders == 0:
                return False
            workspace.pair_orders[second, first] = orders
    return True


@noalloc_helper
def search_points(
    data: SearchData,
    members: Ints,
    workspace: PointsWorkspace,
    incumbent: CardIncumbent,
    counters: Record,
    work_limit: int,
) -> bool:
    """Continue from `workspace.points`, and return whether the search ended before `work_limit`."""
    points = workspace.points
    size = len(members)
    depth = 0
    while depth + 1 < size and points[depth + 1] != 0:
        _fill_cell_totals(workspace, depth)
        depth += 1
    has_cell_costs = False
    while depth >= 0:
        if not _advance_points(workspace, depth):
            depth -= 1
            continue
        counters.work += _WORK_PER_NODE + len(workspace.cell_gains)
        if _is_promising(workspace, depth, incumbent.state):
            if depth + 1 < size:
                depth += 1
                continue
            if not has_cell_costs:
                count_cell_costs(data, members, workspace.cell_costs)
                counters.work += size * len(data.positive_costs)
                has_cell_costs = True
            cost, threshold = find_best_threshold(
                data, workspace.cell_costs, workspace.cell_totals, workspace.cost_histogram
            )
            update_incumbent(data, incumbent, members, points, cost, threshold)
        if counters.work >= work_limit:
            return False
    return True


@noalloc_helper
def _advance_points(workspace: PointsWorkspace, depth: int) -> bool:
    """Step `points[depth]` to its next possible value in 1, -1, 2, -2, ..., or back to 0."""
    value = workspace.points[depth]
    while value != -workspace.max_points:
        value = -value if value > 0 else 1 - value
        if _is_possible(workspace, depth, value):
            workspace.points[depth] = value
            return True
    workspace.points[depth] = 0
    return False


@noalloc_helper
def _is_possible(workspace: PointsWorkspace, depth: int, value: int) -> bool:
    is_negative = int(value < 0)
    if not workspace.sign_masks[unsigned(depth)] >> is_negative & 1:
        return False
    for position in range(depth):
        other = workspace.points[position]
        order = EITHER_LARGER  # equal magnitudes satisfy both orders
        if abs(other) != abs(value):
            order = FIRST_LARGER if abs(other) > abs(value) else SECOND_LARGER
        order <<= get_order_shift(int(other < 0), is_negative)
        if workspace.pair_orders[unsigned(depth), position] & order != order:
            return False
    return True


@noalloc_helper
def _fill_cell_totals(workspace: PointsWorkspace, depth: int) -> None:
    totals = workspace.cell_totals
    bit = 1 << depth
    for cell in range(bit):
        totals[unsigned(bit + cell)] = totals[unsigned(cell)] + workspace.points[unsigned(depth)]


@noalloc_helper
def _is_promising(workspace: PointsWorkspace, depth: int, state: Record) -> bool:
    """Return whether a card that starts with `points[:depth + 1]` could replace the incumbent."""
    _fill_cell_totals(workspace, depth)
    points = workspace.points
    fixed_count = depth + 1
    if fixed_count <= _PAIR_SIZE and fixed_count < len(points):
        return True
    min_total_points = len(points) - fixed_count
    for position in range(fixed_count):
        min_total_points += abs(points[position])
    bound = compute_group_bound(
        workspace.cell_gains, workspace.cell_totals, points, fixed_count, workspace.gain_histogram
    )
    return bound >= get_min_gain(state, min_total_points)
