"""The `Engine` that finds the best card with a given number of conditions."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from cutline.core.arrays import Ints
from cutline.exact.search.engine import INFINITE_COST, TaskResult
from cutline.exact.statistics import COUNTERS_DTYPE
from cutline.kernels.records import create_record
from cutline.scorecard.search.data import SearchData
from cutline.scorecard.search.enumeration import create_cell_stack, search_sets
from cutline.scorecard.search.incumbent import CardIncumbent, create_card_incumbent
from cutline.scorecard.search.moments import MomentTables
from cutline.scorecard.search.points import create_points_workspace
from cutline.scorecard.search.subsets import count_prefixes, unrank_prefix

_MAX_PREFIXES_PER_CALL = 2**60
_MIN_PREFIXES_TO_SPLIT = 2_000  # fewer take less time than starting a task


@dataclass(frozen=True, slots=True, eq=False)
class PrefixRange:
    """The task of searching the sets whose prefixes have the ranks `start` to `stop - 1`."""

    start: int
    stop: int
    # Where the search of the first prefix was suspended.
    last_candidate: int = 0
    points: Ints | None = None

    def get_split_depth(self) -> float:
        length = self.stop - self.start
        return -math.log2(length) if length >= _MIN_PREFIXES_TO_SPLIT else math.inf

    def split(self) -> tuple[Self, Self]:
        middle = (self.start + self.stop) // 2
        return replace(self, stop=middle), type(self)(middle, self.stop)


@dataclass(frozen=True, slots=True, eq=False)
class ScorecardEngine:
    """Searches the cards with exactly `size` conditions.

    Its cutoffs come from `encode_cutoff`, so that the tree also shares the tie-break on the points.
    """

    name: ClassVar[str] = "scorecard"
    min_work_growth: ClassVar[float] = 1.0  # every set is visited, whatever the cutoff

    data: SearchData
    tables: MomentTables
    size: int
    max_points: int

    @property
    def cell_count(self) -> int:
        return self.data.gain_blocks.size + self.tables.values.size

    @property
    def reference_cost(self) -> float:
        return self.data.cost_unit

    @property
    def has_large_tasks(self) -> bool:
        return False

    @property
    def _points_radix(self) -> int:
        return self.size * self.max_points + 2

    def encode_cutoff(self, cost: int, total_points: int) -> int:
        """Return an integer that orders cards by their cost, and then by their total points."""
        return cost * self._points_radix + min(total_points, self._points_radix - 1)

    def create_root_task(self) -> PrefixRange:
        return PrefixRange(0, count_prefixes(len(self.data.row_sets), self.size))

    def create_incumbent(self, cutoff: int) -> CardIncumbent:
        return create_card_incumbent(self.size, *divmod(cutoff, self._points_radix))

    def run_task(
        self,
        task: PrefixRange,
        incumbent: CardIncumbent,
        work_limit: int,
        node_limit: int,
        log_capacity: int = 0,
    ) -> TaskResult[CardIncumbent]:
        """There is no proof log, because the checker of a certificate enumerates by itself."""
        members = unrank_prefix(task.start, len(self.data.row_sets), self.size)
        members[-1] = task.last_candidate
        points = np.zeros(self.size, np.int64) if task.points is None else task.points.copy()
        counters = create_record(COUNTERS_DTYPE)
        start = task.start + search_sets(
            self.data,
            self.tables,
            members,
            min(task.stop - task.start, _MAX_PREFIXES_PER_CALL),
            create_cell_stack(self.data, self.size),
            create_points_workspace(points, self.max_points),
            incumbent,
            counters,
            work_limit,
            node_limit,
        )
        remaining_task = PrefixRange(start, task.stop, int(members[-1]), points)
        return TaskResult(
            remaining_task=remaining_task if start < task.stop else None,
            incumbent=incumbent,
            counters=counters,
            subproblems=(),
            unresolved_bound=INFINITE_COST,
            root_bound=0,
            log=np.zeros(0, np.int64),
            log_size=0,
        )
