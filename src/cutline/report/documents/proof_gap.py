"""What an unproven search has established, and what would lead to a proof."""

import math
from collections.abc import Iterator

from cutline.core.formatting import format_count, format_percent
from cutline.core.limits import FIT_BUDGET, WORK_PER_SECOND
from cutline.core.sample import Sample
from cutline.core.solution import Solution

_MAX_USEFUL_CORE_HOURS = 2  # with a longer forecast, more time is not suggested
_SECONDS_PER_HOUR = 3600
_LOG_MAX_USEFUL_WORK = math.log(_MAX_USEFUL_CORE_HOURS * _SECONDS_PER_HOUR * WORK_PER_SECOND)
# The work of a proof on one subset is about this for each observation, times the growth for each
# predictor.
_SUBSET_WORK_PER_OBSERVATION = 10
_SUBSET_WORK_GROWTH = 8
_MAX_SUGGESTED_SIZE = 5
_MAX_SUBSETS_WORK = FIT_BUDGET.seconds * WORK_PER_SECOND  # short searches keep only one core busy


def describe_gap(solution: Solution, sample: Sample, can_prove_subsets: bool) -> Iterator[str]:
    """Yield the bounds of a stopped search as error rates, and after a limit any advice."""
    if solution.status not in ("time limit", "work limit", "interrupted"):
        return
    if solution.other_objective is None:
        total_cost = sample.row_cost.sum()
        rate_name = (
            "error rate" if (sample.row_cost == sample.weight).all() else "weighted error rate"
        )
        yield (
            f"The lowest possible {rate_name} is between "
            f"{format_percent(solution.lower_bound / total_cost)} and "
            f"{format_percent(solution.errors / total_cost)}."
        )
    if solution.status == "interrupted":
        return
    log_forecast = solution.log_proof_work
    if log_forecast is None or log_forecast <= _LOG_MAX_USEFUL_WORK:
        yield _suggest_more_time(solution.status)
    else:
        yield "A proof is out of reach: more time would narrow the gap only slightly."
    if can_prove_subsets and (size := _choose_provable_size(solution, sample)):
        yield (
            f"For a proven rule on the best {format_count(size, 'predictor')}, repeat the command "
            f"with --max-features {size}."
        )


def _suggest_more_time(status: str) -> str:
    if status == "work limit":
        return f"A longer search may close the gap: add --time-limit {_SECONDS_PER_HOUR}."
    return "A higher --time-limit may close the gap."


def _choose_provable_size(solution: Solution, sample: Sample) -> int:
    """Return the most predictors whose best subset the default limit should prove, or 0."""
    if not sample.is_binary:
        return 0
    predictor_count = len(sample.list_predictor_columns())
    columns_per_predictor = len(sample.features) / predictor_count
    max_size = min((solution.max_features or predictor_count) - 1, _MAX_SUGGESTED_SIZE)
    for size in range(max_size, 0, -1):
        log_work = math.log(math.comb(predictor_count, size) * len(sample.X))
        log_work += size * columns_per_predictor * math.log(_SUBSET_WORK_GROWTH)
        if log_work <= math.log(_MAX_SUBSETS_WORK / _SUBSET_WORK_PER_OBSERVATION):
            return size
    return 0
