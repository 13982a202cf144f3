"""Counters of what each engine and each bound did, reported through `logging`."""

import logging
import operator

import numpy as np

from cutline.kernels.records import Record

logger = logging.getLogger(__name__)

# To add a counter, name it here and increment `counters.<name>` in a kernel.
COUNTER_NAMES = (
    "node_count",
    # A deterministic measure of time, in about nanoseconds. All scheduling is based on it.
    "work",
    "pruned_by_fixed_cost",
    "pruned_by_intercept_bound",
    "pruned_by_matching_bound",
    "pruned_by_packing_bound",
    "solved_box_subproblems",
    "abandoned_box_subproblems",
    "coplanar_boxes",
    "deferred_boxes",
    "bisections",
    "bisected_nodes",
    "stellar_subdivisions",
    "pair_branchings",
    "linear_programs",
    "rows_fixed_by_bound",
    "unverified_conflicts",
    "unresolved_nodes",
)
COUNTERS_DTYPE = np.dtype([(name, np.int64) for name in COUNTER_NAMES])


class SearchStatistics:
    """The counters of all tasks of a search, summed by engine."""

    def __init__(self) -> None:
        self._totals: dict[str, tuple[int, ...]] = {}

    def add_counters(self, engine_name: str, counters: Record) -> None:
        values = counters.item()
        if engine_name in self._totals:
            values = tuple(map(operator.add, self._totals[engine_name], values, strict=True))
        self._totals[engine_name] = values

    def to_dict(self) -> dict[str, dict[str, int]]:
        """Return the value of each counter, by engine name and counter name."""
        return {
            engine_name: dict(zip(COUNTER_NAMES, values, strict=True))
            for engine_name, values in self._totals.items()
        }

    def log_summary(self) -> None:
        """Log the nonzero counters of each engine at level INFO."""
        if not logger.isEnabledFor(logging.INFO):
            return
        for engine_name, counters in self.to_dict().items():
            fields = " ".join(f"{name}={value}" for name, value in counters.items() if value)
            logger.info("Engine %s: %s", engine_name, fields)
