"""Show that no card costs less than a target, by enumerating all sets of conditions in NumPy.

Every number is a whole multiple of a common power of two and has at most 53 bits, so the
floating-point sums are exact. Cell c of a set holds the rows that meet its condition t if and only
if bit t of c is set. Arrays of cell costs have the shape (2, sets, cells): the costs of the
negative rows, then those of the positive ones.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints

_BATCH_CELLS = (
    2**20
)  # sets that pass the first bounds are collected, to search their points at once
_CACHED_POINT_VECTORS = 4096


@dataclass(frozen=True, slots=True, eq=False)
class Enumeration:
    is_met: Bools  # rows by candidates
    costs: Floats  # of each row's negative and of its positive observations, of shape (2, rows)
    signs: Ints  # of each candidate's points, or 0
    forced: Bools  # groups by candidates
    max_points: int
    target: int  # a card refutes the claim if it costs less
    # If set, only false positives count, and the false negatives may cost at most this.
    max_missed_cost: int | None
    multiplier: float  # a power of two; 1 if there is no `max_missed_cost`

    def has_cheaper_card(self, size: int, report_sets: Callable[[int], None]) -> bool:
        """Return whether a card of exactly `size` conditions costs less than `target`."""
        batch: list[tuple[Ints, Floats]] = []
        batch_cells = 0
        for sets, cell_costs in self._iterate_sets(size):
            report_sets(len(sets))
            is_open = self._find_open_sets(sets, cell_costs)
            if len(is_open):
                batch.append((sets[is_open], cell_costs[:, is_open]))
                batch_cells += len(is_open) << size
            if batch_cells >= _BATCH_CELLS:
                if self._search_batch(batch):
                    return True
                batch.clear()
                batch_cells = 0
        return bool(batch) and self._search_batch(batch)

    def is_proven_by_cells(self) -> bool:
        """Return whether the target holds even if each row can have its own prediction."""
        if self.max_missed_cost is None:
            return bool(self.costs.min(axis=0).sum() >= self.target)
        return bool(self.costs[0, self.costs[1] > self.max_missed_cost].sum() >= self.target)

    @property
    def _gain_limit(self) -> float:
        """A cheaper card has a higher gain: multiplier * true positives - false positives."""
        required_cost = self.costs[1].sum() - (self.max_missed_cost or 0)
        return float(self.multiplier * required_cost - self.target)

    def _compute_gains(self, cell_costs: Floats) -> Floats:
        return self.multiplier * cell_costs[1] - cell_costs[0]

    def _iterate_sets(self, size: int) -> Iterator[tuple[Ints, Floats]]:
        """Yield the sets of `size` candidates with their cell costs, some at a time."""
        candidate_count = self.is_met.shape[1]
        if size <= 1:
            for members in combinations(range(candidate_count), size):
                cells = self._find_cells(members)
                cell_costs = [np.bincount(cells, costs, 2**size) for costs in self.costs]
                yield np.array([members], np.int64), np.array(cell_costs)[:, None]
            return
        for prefix in combinations(range(candidate_count - 2), size - 2):
            yield self._extend_by_pairs(prefix)

    def _find_cells(self, members: tuple[int, ...]) -> Ints:
        return self.is_met[:, members] @ (1 << np.arange(len(members)))

    def _extend_by_pairs(self, prefix: tuple[int, ...]) -> tuple[Ints, Floats]:
        """Return the sets that add two later candidates to `prefix`, and their cell costs."""
        start = prefix[-1] + 1 if prefix else 0
        later = self.is_met[:, start:]
        cells = self._find_cells(prefix)
        cell_count = 2 ** len(prefix)
        products = np.empty((2, later.shape[1], later.shape[1], cell_count))
        totals = np.empty((2, 1, cell_count))
        for cell in range(cell_count):
            rows = np.flatnonzero(cells == cell)
            indicators = later[rows].astype(np.float64)
            costs = self.costs[:, rows]
            products[..., cell] = (indicators.T * costs[:, None]) @ indicators
            totals[:, 0, cell] = costs.sum(axis=1)
        first, second = np.triu_indices(later.shape[1], 1)
        both = products[:, first, second]
        only_first = products[:, first, first] - both
        only_second = products[:, second, second] - both
        neither = totals - both - only_first - only_second
        prefixes = np.tile(np.array(prefix, np.int64), (len(first), 1))
        sets = np.column_stack([prefixes, start + first, start + second])
        return sets, np.concatenate([neither, only_first, only_second, both], axis=2)

    def _find_open_sets(self, sets: Ints, cell_costs: Floats) -> Ints:
        """Return the indices of the sets that neither the cell bound nor monotonicity excludes."""
        gains = self._compute_gains(cell_costs)
        gain_limit = self._gain_limit
        indices = np.flatnonzero(gains.clip(min=0).sum(axis=1) > gain_limit)
        indices = indices[self.forced[:, sets[indices]].any(axis=2).all(axis=0)]
        for position in range(sets.shape[1]):
            if not len(indices):
                break
            pairs = gains[indices].reshape(len(indices), -1, 2, 2**position)
            constant_gains = pairs.sum(axis=2, keepdims=True).clip(min=0)
            bounds_by_sign = np.maximum(pairs, constant_gains).sum(axis=(1, 3))
            indices = indices[bounds_by_sign.max(axis=1) > gain_limit]
        return indices

    def _search_batch(self, batch: list[tuple[Ints, Floats]]) -> bool:
        sets = np.concatenate([sets for sets, _ in batch])
        cell_costs = np.concatenate([cell_costs for _, cell_costs in batch], axis=1)
        return self._search_points((), self.signs[sets], cell_costs, self._gain_limit)

    def _search_points(
        self, points: tuple[int, ...], signs: Ints, cell_costs: Floats, gain_limit: float
    ) -> bool:
        """Return whether any of the sets has a cheaper card that starts with `points`."""
        if len(points) == signs.shape[1]:
            return self._has_cheaper_threshold(points, cell_costs)
        # Each combination of the remaining conditions gets its own threshold.
        gains = self._compute_gains(cell_costs).reshape(-1, 2 ** (len(points) + 1))
        for value in (*range(-self.max_points, 0), *range(1, self.max_points + 1)):
            extended = (*points, value)
            group_gains = (_build_predictions(extended).T @ gains.T).max(axis=0)
            bounds = group_gains.reshape(len(signs), -1).sum(axis=1)
            is_open = (bounds > gain_limit) & (signs[:, len(points)] * value >= 0)
            if is_open.any() and self._search_points(
                extended, signs[is_open], cell_costs[:, is_open], gain_limit
            ):
                return True
        return False

    def _has_cheaper_threshold(self, points: tuple[int, ...], cell_costs: Floats) -> bool:
        predictions = _build_predictions(points)
        false_positives = cell_costs[0] @ predictions
        false_negatives = cell_costs[1] @ (1 - predictions)
        if self.max_missed_cost is None:
            return bool((false_positives + false_negatives < self.target).any())
        is_feasible = false_negatives <= self.max_missed_cost
        return bool((is_feasible & (false_positives < self.target)).any())


@lru_cache(maxsize=_CACHED_POINT_VECTORS)
def _build_predictions(points: tuple[int, ...]) -> Floats:
    """Return whether each cell is positive under each distinct threshold, as 0 or 1."""
    totals = np.zeros(1)
    for value in points:
        totals = np.concatenate([totals, totals + value])
    thresholds = np.append(np.unique(totals), math.inf)
    return (totals[:, None] >= thresholds).astype(np.float64)
