"""Lower bounds for the sizes that branch and bound has not finished.

For each size, iterative deepening shows that the cell bound of every subset reaches a target.
A target below the incumbent's cost prunes far more than the proof of optimality can.
"""

from collections.abc import Generator, Iterator

from cutline.core.arrays import Ints
from cutline.feature_selection.cell_bound import CellBound
from cutline.feature_selection.incumbents import SubsetIncumbents
from cutline.feature_selection.problem import Subset

MAX_SIZE = 32  # larger subsets have about the cell bound of all predictors
GAP_DIVISOR = 8  # a target is above the bound by the gap divided by this


class SizeBoundSearch:
    """Raises `SubsetIncumbents.size_bounds`, one node at a time."""

    def __init__(self, incumbents: SubsetIncumbents, cell_bound: CellBound) -> None:
        self.work = 0
        self._incumbents = incumbents
        self._cell_bound = cell_bound
        sizes = range(1, min(incumbents.max_size, MAX_SIZE) + 1)
        self._searches = {size: self._deepen_size(size) for size in sizes}
        self._work_by_size = dict.fromkeys(sizes, 0)

    def run_step(self) -> bool:
        """Expand one node of an open size. Return False if no size can gain."""
        sizes = [size for size in self._searches if size > self._incumbents.proven_size]
        if not sizes:
            return False
        # The smallest open sizes gain most, so each size gets half the work of the one before.
        size = min(sizes, key=lambda size: self._work_by_size[size] * 2**size)
        initial_work = self._cell_bound.work
        try:
            next(self._searches[size])
        except StopIteration:
            del self._searches[size]
        work = self._cell_bound.work - initial_work + 1
        self._work_by_size[size] += work
        self.work += work
        return True

    def _deepen_size(self, size: int) -> Iterator[None]:
        """Raise the bound of `size` until it is the least cell bound of its subsets."""
        incumbents = self._incumbents
        while (gap := incumbents.by_size[size].cost - incumbents.get_lower_bound(size)) > 0:
            target = incumbents.get_lower_bound(size) + 1 + (gap - 1) // GAP_DIVISOR
            bound = yield from self._bound_node((), incumbents.univariate_order, size, target)
            incumbents.size_bounds[size] = bound
            if bound < target:
                return

    def _bound_node(
        self, included: Subset, candidates: Ints, missing_count: int, target: int
    ) -> Generator[None, None, int]:
        """Return the least cell bound of the node's subsets, or `target` if that is less."""
        yield
        if missing_count == 1:
            return min(target, int(self._cell_bound.bound_additions(included, candidates).min()))
        open_count = self._cell_bound.count_open_suffixes(included, candidates, target)
        for index in range(min(open_count, len(candidates) - missing_count + 1)):
            child = (*included, int(candidates[index]))
            target = yield from self._bound_node(
                child, candidates[index + 1 :], missing_count - 1, target
            )
        return target
