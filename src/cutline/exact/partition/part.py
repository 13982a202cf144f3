"""A node of the binary tree of parts."""

from collections.abc import Iterator
from dataclasses import dataclass

from cutline.core.arrays import Bools, Ints
from cutline.exact.partition.deepening import GAP_DIVISOR, MIN_TREE_WORK, WORK_GROWTH, PartDeepening

_MERGE_WORK_FACTOR = 10  # a union's first target, against the next targets of its halves


@dataclass(slots=True, eq=False)
class Part:
    """A set of points. Its bound is the sum over its halves until its own search reaches that."""

    members: Ints  # point indices; a view of the parent's, so all parts share one array
    parent: Part | None
    upper_bound: int  # the cost of the best rule known for these points
    lower_bound: int = 0
    halves: tuple[Part, ...] = ()
    deepening: PartDeepening | None = None
    expected_work: int = 0  # of its next target; 0 until it has been searched
    is_closed: bool = False  # its bound cannot rise any more

    @property
    def is_ready_to_merge(self) -> bool:
        """Whether it has been searched as a whole, so that its parent may be."""
        return self.is_closed or (not self.halves and self.expected_work > 0)

    def estimate_first_work(self) -> int:
        halves_work = sum(half.expected_work for half in self.halves)
        return max(_MERGE_WORK_FACTOR * halves_work, WORK_GROWTH * MIN_TREE_WORK)

    def compute_priority(self) -> float:
        """Return the expected gain per unit of work, or 0 if no gain is possible."""
        if self.deepening is not None:
            return self.deepening.compute_priority(self.lower_bound)
        gap = max(self.upper_bound - self.lower_bound, 0)
        return gap / GAP_DIVISOR / self.estimate_first_work()

    def split_work(self, max_jobs: int, work_quantum: int) -> int:
        """Split any open tree into tasks of about `work_quantum`. Return the number of jobs."""
        tree = None if self.deepening is None else self.deepening.get_open_tree(self.lower_bound)
        if tree is None:
            return 1
        remaining_work = max(tree.work, self.expected_work - tree.work)
        tree.split_tasks(min(remaining_work // work_quantum, max_jobs))
        return min(len(tree.tasks), max_jobs)

    def partition_members(self, mask: Bools) -> tuple[Ints, Ints]:
        """Move the members in `mask` to the front, and return views of both groups."""
        first, second = self.members[mask], self.members[~mask]
        self.members[: len(first)] = first
        self.members[len(first) :] = second
        return self.members[: len(first)], self.members[len(first) :]

    def raise_bound(self, bound: int) -> None:
        """Set `lower_bound`, and add the increase to that of every ancestor."""
        increase = bound - self.lower_bound
        part: Part | None = self
        while part is not None:
            part.lower_bound += increase
            part = part.parent

    def iterate_descendants(self) -> Iterator[Part]:
        pending = list(self.halves)
        while pending:
            part = pending.pop()
            pending += part.halves
            yield part
