"""The options of an exact search, validated once."""

from collections.abc import Callable
from dataclasses import dataclass

from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.limits import TimeLimit
from cutline.core.rule import LinearRule
from cutline.core.solution import Progress
from cutline.exact.search.termination import check_limits
from cutline.runtime.cpus import check_n_jobs
from cutline.runtime.files import PathName


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchOptions:
    """How to search. The first six fields are the arguments of `solve` with the same names."""

    time_limit: TimeLimit = DEFAULT_TIME_LIMIT
    node_limit: int | None = None
    n_jobs: int | None = ALL_CORES
    progress: Callable[[Progress], None] | None = None
    checkpoint: PathName | None = None
    scheduler: str | None = None
    start: LinearRule | None = None  # the initial incumbent
    known_bound: float = 0  # a lower bound that is already proven
    # If set, the search ends once it is known whether the minimum exceeds this cost.
    decision_threshold: float | None = None
    engine: str | None = None  # the name of the only engine to use, where it is applicable

    def __post_init__(self) -> None:
        check_limits(self.time_limit, self.node_limit)
        check_n_jobs(self.n_jobs)
