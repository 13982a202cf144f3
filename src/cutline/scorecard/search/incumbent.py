"""The best card that a task knows, and the exact recount that replaces it."""

import math
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, create_record
from cutline.kernels.simd import unsigned
from cutline.scorecard.search.data import NO_LIMIT, SearchData
from cutline.scorecard.search.problem import WORD_BITS

_MIN_GAIN = -(2.0**31)
INCUMBENT_DTYPE = np.dtype(
    [
        ("cost", np.int64),
        ("total_points", np.int64),  # 0 if the card has fewer conditions, so that no tie beats it
        ("threshold", np.int64),
        ("min_gain_to_tie", np.int64),
        ("min_gain_to_improve", np.int64),
    ]
)


class CardIncumbent(NamedTuple):
    """A cutoff, and the card that attains it. The points are 0 until the task finds a card."""

    state: Record
    members: Ints
    points: Ints


def create_card_incumbent(size: int, cost: int, total_points: int) -> CardIncumbent:
    state = create_record(INCUMBENT_DTYPE)
    state["cost"] = cost
    state["total_points"] = total_points
    return CardIncumbent(state, np.zeros(size, np.int64), np.zeros(size, np.int64))


@noalloc_helper
def update_min_gains(data: SearchData, state: Record) -> None:
    state.min_gain_to_tie = _compute_min_gain(data, state.cost)
    next_lower_cost = (state.cost - 1) // data.cost_unit * data.cost_unit
    state.min_gain_to_improve = _compute_min_gain(data, next_lower_cost)


@noalloc_helper
def _compute_min_gain(data: SearchData, cost: int) -> int:
    return math.ceil(max(data.gain_offset - cost * data.cost_scale, _MIN_GAIN))


@noalloc_helper
def get_min_gain(state: Record, total_points: int) -> int:
    """Return the gain that a card with at least `total_points` needs to replace the incumbent."""
    if total_points < state.total_points:
        return state.min_gain_to_tie
    return state.min_gain_to_improve


@noalloc_helper
def count_cell_costs(data: SearchData, members: Ints, cell_costs: Ints) -> None:
    """Sum the negative and the positive costs of each cell. Bit t of a cell is `members[t]`."""
    cell_costs[:] = 0
    for row in range(len(data.positive_costs)):
        word = unsigned(row // WORD_BITS)
        cell = 0
        for position in range(len(members)):
            is_met = (data.row_sets[unsigned(members[position]), word] >> (row % WORD_BITS)) & 1
            cell |= is_met << position
        cell_costs[unsigned(cell), 0] += data.negative_costs[row]
        cell_costs[unsigned(cell), 1] += data.positive_costs[row]


@noalloc_helper
def find_best_threshold(
    data: SearchData, cell_costs: Ints, cell_totals: Ints, histogram: Ints
) -> tuple[int, int]:
    """Return the least feasible cost and its threshold. Ties go to fewer false negatives."""
    lowest = highest = 0
    missed_cost = 0
    for cell in range(len(cell_totals)):
        lowest = min(lowest, cell_totals[cell])
        highest = max(highest, cell_totals[cell])
        missed_cost += cell_costs[cell, 1]
    level_count = highest - lowest + 2
    histogram[: 2 * level_count] = 0
    for cell in range(len(cell_totals)):
        level = cell_totals[cell] - lowest
        histogram[2 * level] += cell_costs[cell, 0]
        histogram[2 * level + 1] += cell_costs[cell, 1]
    false_positive_cost = 0
    best_cost = best_threshold = -1
    for level in range(level_count - 1, -1, -1):
        false_positive_cost += histogram[2 * level]
        missed_cost -= histogram[2 * level + 1]
        cost = false_positive_cost
        if data.max_missed_cost == NO_LIMIT:
            cost += missed_cost
        elif missed_cost > data.max_missed_cost:
            continue
        has_fewer_missed = histogram[2 * level + 1] > 0
        if best_cost < 0 or cost < best_cost or (cost == best_cost and has_fewer_missed):
            best_cost = cost
            best_threshold = level + lowest
    return best_cost, best_threshold


@noalloc_helper
def update_incumbent(
    data: SearchData,
    incumbent: CardIncumbent,
    members: Ints,
    points: Ints,
    cost: int,
    threshold: int,
) -> None:
    """Keep a card if it has a lower cost than the incumbent, or an equal cost and fewer points."""
    state = incumbent.state
    total_points = 0
    for value in points:
        total_points += abs(value)
    if cost > state.cost or (cost == state.cost and total_points >= state.total_points):
        return
    state.cost = cost
    state.total_points = total_points
    state.threshold = threshold
    update_min_gains(data, state)
    for position in range(len(members)):
        incumbent.members[position] = members[position]
        incumbent.points[position] = points[position]
