"""Iterative deepening: trees of one engine with increasing cutoffs.

They give a stopped search its lower bound. Their growth also forecasts the work that the engine
needs to prove the incumbent optimal.
"""

import math
from collections.abc import Callable
from typing import Any

from cutline.exact.search.tree import SearchTree

_TARGET_WORK_GROWTH = 3.0  # from one iteration to the next
_MAX_WORK_RATIO = 16  # to the last iteration; a longer one is restarted with a smaller step
_MIN_INFORMATIVE_WORK = 2_000_000  # less is mostly overhead, and says nothing about growth
_FIRST_STEP_DIVISOR = 4  # with no initial bound, the first cutoff is this part of the upper bound
_RETRY_STEP_DIVISOR = 3


class IterativeDeepening:
    """`create_tree` takes a cutoff. The work grows by `min_work_growth` or more per error."""

    def __init__(
        self,
        create_tree: Callable[[int], SearchTree[Any]],
        reference_cost: float,
        proven_bound: int,
        min_work_growth: float,
    ) -> None:
        self.proven_bound = proven_bound
        self.work = 0
        # Until two iterations have ended, the slope and the forecast are only lower bounds.
        self.has_measured_slope = False
        self._create_tree = create_tree
        self._min_step = max(int(reference_cost), 1)
        self._step = 0  # from the proven bound to the current cutoff
        self._last_work = 0  # of the last finished iteration
        self._slope = 0.0  # of log(work) against the cutoff; 0 while unknown
        self._min_slope = math.log(min_work_growth) / reference_cost
        self._tree: SearchTree[Any] | None = None

    def has_iteration(self, upper_bound: int) -> bool:
        """Choose the next cutoff if none is in progress. Return whether it is below the bound."""
        gap = upper_bound - self.proven_bound
        if self._tree is None:
            if self._step == 0:
                self._step = self._min_step if self.proven_bound else gap // _FIRST_STEP_DIVISOR
            self._step = max(min(self._step, gap // 2), self._min_step)
        return self._step < gap

    def get_tree(self) -> SearchTree[Any]:
        """Return the current iteration, once `has_iteration` has chosen it."""
        if self._tree is None:
            self._tree = self._create_tree(self.proven_bound + self._step)
        return self._tree

    def record_work(self, work: int) -> None:
        """Account for `work` on the current iteration, and choose the next step if it ended."""
        tree = self.get_tree()
        self.work += work
        base_work = max(self._last_work, _MIN_INFORMATIVE_WORK)
        slope = math.log(max(tree.work / base_work, 1)) / self._step
        if tree.is_finished:
            if self._last_work:
                self.has_measured_slope = True
                self._slope = (slope + self._slope) / 2 if self._slope else slope
            self.proven_bound = tree.cutoff
            self._last_work = max(tree.work, 1)
            self._tree = None
            ideal_step = math.log(_TARGET_WORK_GROWTH) / self._slope if self._slope else math.inf
            self._step = max(int(min(ideal_step, 2 * self._step)), 1)
        elif tree.work > _MAX_WORK_RATIO * base_work or self._last_work:
            self._slope = max(self._slope, slope)
            is_stalled = self._last_work and tree.work > _MAX_WORK_RATIO * base_work
            if is_stalled and self._step >= 2 * self._min_step:
                self._step = max(self._step // _RETRY_STEP_DIVISOR, 1)
                self._tree = None

    def forecast_log_work(self, upper_bound: int) -> float | None:
        """Return the logarithm of the work to prove `upper_bound`, or None if it is unknown."""
        if not self._slope:
            return None
        return self._extrapolate_log_work(max(self._slope, self._min_slope), upper_bound)

    def estimate_next_work(self) -> float:
        """Return the work expected of the iteration after the largest so far."""
        open_work = 0 if self._tree is None else self._tree.work
        return _TARGET_WORK_GROWTH * max(self._last_work, open_work)

    def compute_min_log_work(self, upper_bound: int) -> float:
        """Return the forecast under the least growth that the engine can have."""
        return self._extrapolate_log_work(self._min_slope, upper_bound)

    def _extrapolate_log_work(self, slope: float, upper_bound: int) -> float:
        log_work = math.log(max(self._last_work, _MIN_INFORMATIVE_WORK))
        return log_work + slope * (upper_bound - self.proven_bound)
