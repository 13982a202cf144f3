"""Rejects a study of subsets that is too large to finish, and names the alternatives."""

import math
import time
from collections.abc import Sequence

from cutline.core.errors import OptionError
from cutline.core.sample import Sample
from cutline.studies.fit_status import FitState
from cutline.studies.learners import DEFAULT_FIT_TIME_LIMIT, Learner
from cutline.studies.selection.stepwise import BY_ERRORS, FORWARD

MAX_MODELS = 2**15 - 1  # all subsets of 15 predictors
MAX_STUDY_SECONDS = 3600  # estimated, unless the user's options provide for a longer run
MIN_TRIAL_SECONDS = 0.2
MAX_TRIAL_SECONDS = 2.0
TRIAL_COUNT = 2  # the first trial fit may load or compile kernels

ALTERNATIVES = (
    "Search only for the best subset of each size (`best_subsets`), follow a stepwise path "
    "(`path` forward), limit the size (`max_size`), or use fewer predictors."
)
ALTERNATIVE_OPTIONS = ("best_subsets", "path", "max_size")


def count_all_subsets(predictor_count: int, max_size: int) -> int:
    """Return the number of subsets of up to `max_size` predictors, or raise above `MAX_MODELS`."""
    model_count = 0
    for size in range(1, max_size + 1):
        model_count += math.comb(predictor_count, size)
        if model_count > MAX_MODELS:
            qualifier = f" of size up to {max_size}" if max_size < predictor_count else ""
            raise OptionError(
                f"{predictor_count:,} predictors have more than {MAX_MODELS:,} subsets{qualifier}, "
                f"which is the limit. {ALTERNATIVES}",
                *ALTERNATIVE_OPTIONS,
            )
    return model_count


def count_path_fits(
    predictor_count: int, max_size: int, directions: Sequence[str], criterion: str | None
) -> int:
    """Return an upper bound on the fits of stepwise paths, or raise above `MAX_MODELS`."""
    if criterion != BY_ERRORS:
        return max_size * len(directions)
    fit_count = 0
    for direction in directions:
        step_count = max_size if direction == FORWARD else predictor_count
        fit_count += sum(predictor_count - step for step in range(step_count))
    if fit_count > MAX_MODELS:
        raise OptionError(
            f"This path by errors needs up to {fit_count:,} fits, and the limit is {MAX_MODELS:,}. "
            "Select by Wilks' lambda, or use a forward path with a smaller `max_size`.",
            "max_size",
        )
    return fit_count


def check_estimated_duration(trial_sample: Sample, learner: Learner, fit_count: int) -> None:
    """Raise if `fit_count` fits like that of `trial_sample` would exceed `MAX_STUDY_SECONDS`."""
    has_user_limit = learner.has_option("time_limit") and not learner.has_default_limit
    if has_user_limit or fit_count * DEFAULT_FIT_TIME_LIMIT <= MAX_STUDY_SECONDS:
        return
    max_fit_seconds = max(MAX_STUDY_SECONDS / fit_count, MIN_TRIAL_SECONDS)
    time_limit = min(max_fit_seconds, MAX_TRIAL_SECONDS)
    trial_learner = learner.with_supported_options(time_limit=time_limit)
    for _ in range(TRIAL_COUNT):
        start_time = time.perf_counter()
        state = trial_learner.fit_and_evaluate(trial_sample, trial_sample).state
        if state != FitState.UNPROVEN and time.perf_counter() - start_time < max_fit_seconds:
            return
    sentences = [
        f"This study needs {fit_count:,} fits of {learner.name}, and one of median size did not "
        f"finish in {time_limit:.2g} s, so it could take hours.",
        ALTERNATIVES,
    ]
    if learner.has_default_limit:
        sentences.append("Or limit each search (`time_limit`), and accept unproven counts.")
    sentences.append("With `checkpoint`, a study of any duration runs.")
    raise OptionError(" ".join(sentences), *ALTERNATIVE_OPTIONS, "time_limit", "checkpoint")
