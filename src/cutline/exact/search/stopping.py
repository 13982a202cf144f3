"""When a search with a `WorkBudget` gives up its proof, and when it then stops.

Both depend on counted work alone, so the result is the same on every run.
"""

import math

from cutline.core.limits import WorkBudget
from cutline.exact.search.scheduler import Heuristic

_MIN_WORK_PER_CELL = 400  # on large data, a fixed budget would allow only a few passes
# Early forecasts are noisy. Until this part of `proof_work` is spent, a forecast must exceed it by
# a factor that is inversely proportional to the work so far.
_RELIABLE_FORECAST_FRACTION = 0.2
_CONVERGENCE_RATIO = 2  # of the heuristic's work to that at its last improvement
_MAX_HEURISTIC_RATIO = 2  # to `heuristic_work`, for a heuristic that keeps improving


class StoppingRule:
    """Applies `budget` to a search on data with `cell_count` values."""

    def __init__(self, budget: WorkBudget, cell_count: int) -> None:
        min_work = _MIN_WORK_PER_CELL * cell_count
        self._trial_work = max(budget.trial_work, min_work)
        self._heuristic_work = max(budget.heuristic_work, min_work)
        self._proof_work = max(budget.proof_work, min_work)

    def is_out_of_reach(self, work: int, log_forecast: float) -> bool:
        """Return whether to give up a proof that is forecast to take exp(`log_forecast`)."""
        if work < self._trial_work:
            return False
        tolerance = max(_RELIABLE_FORECAST_FRACTION * self._proof_work / work, 1)
        return work > self._proof_work or log_forecast > math.log(tolerance * self._proof_work)

    def has_converged(self, heuristic: Heuristic) -> bool:
        converged_work = _CONVERGENCE_RATIO * heuristic.last_improvement_work
        max_work = _MAX_HEURISTIC_RATIO * self._heuristic_work
        return heuristic.work >= min(max(converged_work, self._heuristic_work), max_work)
