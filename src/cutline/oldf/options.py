"""The options that the four models share."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cutline.core.arrays import Bools
from cutline.core.limits import TimeLimit, get_seconds, replace_seconds
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.solution import Progress, Solution
from cutline.core.validation import check_choice, check_range
from cutline.exact.options import SearchOptions
from cutline.exact.search.termination import check_limits
from cutline.exact.solve import minimize_errors
from cutline.kernels.compilation import get_running_time

BUILTIN_SOLVER = "builtin"
HIGHS_SOLVER = "highs"
SOLVERS = (BUILTIN_SOLVER, HIGHS_SOLVER)

DEFAULT_BIG_M = 10_000.0  # the paper's value
MIN_BIG_M = 2  # below this, even the constant rule is infeasible
MAX_BIG_M = 1e12
MIN_TIME_LIMIT = 1e-3  # seconds for a phase that starts past the deadline


@dataclass(slots=True)
class OldfOptions:
    """Validated options. `time_limit` runs from `start_time`, over all phases of a fit."""

    big_m: float
    solver: str
    time_limit: TimeLimit
    node_limit: int | None = None
    n_jobs: int = 1
    progress: Callable[[Progress], None] | None = None
    start_time: float = field(default_factory=get_running_time)

    def __post_init__(self) -> None:
        check_choice("solver", self.solver, SOLVERS)
        check_range("big_m", self.big_m, MIN_BIG_M, MAX_BIG_M)
        check_limits(self.time_limit, self.node_limit)

    def get_remaining_time(self) -> float | None:
        seconds = get_seconds(self.time_limit)
        if seconds is None:
            return None
        return max(seconds - (get_running_time() - self.start_time), MIN_TIME_LIMIT)


def run_exact_search(
    sample: Sample,
    options: OldfOptions,
    hard_rows: Bools | None = None,
    initial_rule: LinearRule | None = None,
) -> Solution:
    """Minimize the errors in the remaining time, with all `hard_rows` classified correctly."""
    seconds = options.get_remaining_time()
    search_options = SearchOptions(
        start=initial_rule,
        time_limit=None if seconds is None else replace_seconds(options.time_limit, seconds),
        node_limit=options.node_limit,
        n_jobs=options.n_jobs,
        progress=options.progress,
    )
    return minimize_errors(sample, search_options, hard_rows)
