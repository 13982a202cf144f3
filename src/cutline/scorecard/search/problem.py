"""The scorecard problem in integers: a 0/1 matrix of candidates, costs and constraints."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Ints

WORD_BITS = 64


class Card(NamedTuple):
    """A solution: a row is positive if its points add up to at least `threshold`."""

    cost: int
    candidates: tuple[int, ...]
    points: tuple[int, ...]
    threshold: int

    @property
    def total_points(self) -> int:
        return sum(map(abs, self.points))

    @property
    def objective(self) -> tuple[int, int, int]:
        """What the search minimizes, in lexicographic order."""
        return self.cost, len(self.points), self.total_points


@dataclass(frozen=True, slots=True, eq=False)
class CardProblem:
    """Minimize the cost of the errors, or that of the false positives under `max_missed_cost`."""

    is_met: Bools  # candidates by rows
    positive_costs: Ints  # of each row, if it is predicted negative
    negative_costs: Ints  # of each row, if it is predicted positive
    signs: Ints  # of each candidate's points: +1, -1, or 0 for either
    required_bits: Ints  # bit k is set if the candidate belongs to the k-th forced predictor
    max_points: int
    max_missed_cost: int | None = None  # the limit on the cost of the false negatives

    @property
    def required_mask(self) -> int:
        return int(np.bitwise_or.reduce(self.required_bits))

    def take_candidates(self, candidates: Ints) -> CardProblem:
        """Return the problem on `candidates`, in their order, with identical rows merged."""
        is_met = self.is_met[candidates]
        if len(candidates):
            words = pack_bits(is_met.T)
            order = np.lexsort(words.T)
            is_first = np.append(True, (words[order[1:]] != words[order[:-1]]).any(axis=1))
        else:
            order = np.arange(is_met.shape[1])
            is_first = order == 0
        starts = np.flatnonzero(is_first)
        return replace(
            self,
            is_met=is_met.take(order[starts], axis=1),
            positive_costs=np.add.reduceat(self.positive_costs[order], starts),
            negative_costs=np.add.reduceat(self.negative_costs[order], starts),
            signs=self.signs[candidates],
            required_bits=self.required_bits[candidates],
        )

    def compute_default_multiplier(self) -> float:
        """Return the weight of a false negative's cost. Under a limit, it balances the classes."""
        if self.max_missed_cost is None:
            return 1.0
        return max(int(self.negative_costs.sum()), 1) / max(int(self.positive_costs.sum()), 1)

    def compute_cell_bound(self) -> int:
        """Return a lower bound for cards of any size: each row gets its cheaper prediction."""
        if self.max_missed_cost is None:
            return int(np.minimum(self.positive_costs, self.negative_costs).sum())
        return int(self.negative_costs[self.positive_costs > self.max_missed_cost].sum())

    def create_constant_card(self) -> Card:
        """Return a feasible card of the least size, which predicts the same class for all rows."""
        bits, first_indices = np.unique(self.required_bits, return_index=True)
        candidates = tuple(first_indices[bits != 0].tolist())
        points = tuple(int(self.signs[candidate]) or 1 for candidate in candidates)
        lowest_total = sum(value for value in points if value < 0)
        highest_total = sum(value for value in points if value > 0)
        missed_cost = int(self.positive_costs.sum())
        all_positive = Card(int(self.negative_costs.sum()), candidates, points, lowest_total)
        if self.max_missed_cost is None:
            cost = missed_cost
        elif missed_cost <= self.max_missed_cost:
            cost = 0
        else:
            return all_positive
        all_negative = Card(cost, candidates, points, highest_total + 1)
        return all_negative if cost <= all_positive.cost else all_positive


def pack_bits(flags: Bools) -> Ints:
    """Return each row of `flags` as a bitset of 64-bit words."""
    row_count, bit_count = flags.shape
    word_count = -(-bit_count // WORD_BITS)  # rounded up
    padded = np.zeros((row_count, word_count * WORD_BITS), np.bool_)
    padded[:, :bit_count] = flags
    return np.packbits(padded, axis=1, bitorder="little").view("<i8")
