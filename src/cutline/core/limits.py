"""The values of `time_limit`: seconds, which a search uses in full, or a budget of counted work."""

from dataclasses import dataclass, replace
from typing import Final, Literal

from cutline.core.defaults import DEFAULT_TIME_LIMIT

WORK_PER_SECOND = 500_000_000  # on one core, roughly; used for advice, never to stop a search


@dataclass(frozen=True, slots=True)
class WorkBudget:
    """Stops a search once a proof is forecast to be out of reach and the rule has converged."""

    trial_work: int  # spent before a forecast is trusted
    heuristic_work: int  # the least that the heuristic gets before an early stop
    proof_work: int  # a proof is in reach if its forecast is within this
    seconds: float  # a timeout, for a wrong forecast and for solvers that count no work


AUTO: Final = "auto"
type TimeLimit = float | Literal["auto"] | WorkBudget | None

# What AUTO stands for. Eight cores do `proof_work` in about the default time limit.
FIT_BUDGET = WorkBudget(
    trial_work=2_500_000_000,
    heuristic_work=1_500_000_000,
    proof_work=200_000_000_000,
    seconds=DEFAULT_TIME_LIMIT,
)
# For each of the methods in a comparison.
COMPARISON_BUDGET = WorkBudget(
    trial_work=200_000_000, heuristic_work=150_000_000, proof_work=3_000_000_000, seconds=10
)
# For each training set of a validation, which needs a good rule and no proof.
FOLD_BUDGET = WorkBudget(
    trial_work=30_000_000, heuristic_work=50_000_000, proof_work=300_000_000, seconds=10
)


def resolve_time_limit(limit: TimeLimit) -> float | WorkBudget | None:
    return FIT_BUDGET if isinstance(limit, str) and limit == AUTO else limit


def get_seconds(limit: TimeLimit) -> float | None:
    """Return the seconds after which `limit` stops a search at the latest."""
    resolved = resolve_time_limit(limit)
    return resolved.seconds if isinstance(resolved, WorkBudget) else resolved


def replace_seconds(limit: TimeLimit, seconds: float) -> float | WorkBudget:
    """Return a limit of `seconds` that keeps any work budget of `limit`."""
    resolved = resolve_time_limit(limit)
    return replace(resolved, seconds=seconds) if isinstance(resolved, WorkBudget) else seconds


def divide_time_limit(limit: TimeLimit, search_count: int) -> float | WorkBudget | None:
    """Return an equal part of `limit` for each of `search_count` searches."""
    resolved = resolve_time_limit(limit)
    if not isinstance(resolved, WorkBudget):
        return None if resolved is None else resolved / search_count
    return WorkBudget(
        trial_work=resolved.trial_work // search_count,
        heuristic_work=resolved.heuristic_work // search_count,
        proof_work=resolved.proof_work,  # most of the searches may need almost none of it
        seconds=resolved.seconds / search_count,
    )
