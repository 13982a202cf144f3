"""The time, work and node limits of a search, and the reason that it stopped."""

import math
from collections.abc import Callable
from numbers import Integral, Real

from cutline.core.errors import OptionError
from cutline.core.limits import TimeLimit, WorkBudget, get_seconds, resolve_time_limit
from cutline.core.solution import StopReason
from cutline.kernels.compilation import get_running_time

UNLIMITED_NODES = 2**60
_PROGRESS_INTERVAL = 0.1  # seconds


def check_limits(time_limit: TimeLimit, node_limit: int | None) -> None:
    """Raise `OptionError` unless each limit is positive or None."""
    seconds = get_seconds(time_limit)
    # The built-in types come first, because testing for an abstract type is slow.
    is_number = isinstance(seconds, (int, float, Real))
    if seconds is not None and not (is_number and seconds > 0):
        raise OptionError(
            f"time_limit is {time_limit!r}; it must be positive seconds, 'auto', or None.",
            "time_limit",
        )
    if node_limit is not None and not (isinstance(node_limit, (int, Integral)) and node_limit > 0):
        raise OptionError(
            f"node_limit is {node_limit!r}; it must be a positive count, or None.", "node_limit"
        )


class Termination:
    """Limits that run from construction, on a clock that excludes compilation."""

    def __init__(self, time_limit: TimeLimit, node_limit: int | None) -> None:
        check_limits(time_limit, node_limit)
        self.start_time = get_running_time()
        self.deadline = self.start_time + (get_seconds(time_limit) or math.inf)
        limit = resolve_time_limit(time_limit)
        self.budget = limit if isinstance(limit, WorkBudget) else None
        self._remaining_work = self.budget.proof_work if self.budget else math.inf
        self.node_count = 0
        self.remaining_nodes = min(int(node_limit or UNLIMITED_NODES), UNLIMITED_NODES)
        self.reason: StopReason | None = None
        self.progress_callback: Callable[[], None] | None = None
        self._last_progress_time = self.start_time

    def create_child(self, node_limit: int | None = None) -> Termination:
        """Return limits for a nested search, within these. The caller adds its nodes here."""
        child = Termination(None, None)
        child.deadline = self.deadline
        child.remaining_nodes = min(node_limit or UNLIMITED_NODES, self.remaining_nodes)
        child.progress_callback = self.progress_callback
        return child

    def add_nodes(self, count: int) -> None:
        self.node_count += count
        self.remaining_nodes -= count

    def add_work(self, work: int) -> None:
        """Count the work of a search that has no forecast, and so uses all of `proof_work`."""
        self._remaining_work -= work

    def is_stopped(self) -> bool:
        """Update `reason`, and call `progress_callback` if it is due."""
        now = get_running_time()
        if self.progress_callback and now > self._last_progress_time + _PROGRESS_INTERVAL:
            self._last_progress_time = now
            self.progress_callback()
        if self.reason is None:
            if now > self.deadline:
                self.reason = "time limit"
            elif self.remaining_nodes <= 0:
                self.reason = "node limit"
            elif self._remaining_work <= 0:
                self.reason = "work limit"
        return self.reason is not None
