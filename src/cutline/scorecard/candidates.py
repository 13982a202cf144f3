"""The candidate conditions of a sample."""

import math
from collections.abc import Sequence

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.errors import OptionError
from cutline.core.sample import Sample
from cutline.core.scorecard import IS_MISSING, Condition
from cutline.exact.search.termination import Termination
from cutline.scorecard.options import ScorecardOptions
from cutline.scorecard.search.problem import CardProblem
from cutline.scorecard.search.ranking import rank_candidates
from cutline.scorecard.thresholds import compute_round_thresholds

DEFAULT_QUANTILE_COUNT = 9
MAX_CANDIDATE_CELLS = 2 * 10**9  # candidates times rows
# By default, the thresholds that forward selection takes in this many steps are kept. More would
# raise the test error of small samples, and the proof time of large ones.
_SCREENING_STEPS_PER_ROOT_ROW = 0.25
_MIN_SCREENING_STEPS = 6
_MAX_SCREENING_STEPS = 40


def list_conditions(sample: Sample, options: ScorecardOptions) -> list[Condition]:
    """Return the conditions on every feature that is not excluded. No weight may be 0."""
    conditions = []
    for feature in range(len(sample.features)):
        if feature not in options.excluded_features:
            conditions += _list_feature_conditions(sample, feature, options)
    if len(conditions) * len(sample.X) > MAX_CANDIDATE_CELLS:
        raise OptionError(
            f"There are {len(conditions):,} candidate conditions for {len(sample.X):,} rows; their "
            f"product is limited to {MAX_CANDIDATE_CELLS:,}. Use fewer `thresholds` or predictors.",
            "thresholds",
        )
    used_features = {condition.feature for condition in conditions}
    for group in options.forced_groups:
        if used_features.isdisjoint(group):
            name = sample.features[group[0]]
            raise OptionError(
                f"include names {name!r}, but no condition on it splits the observations.",
                "include",
            )
    return conditions


def screen_conditions(
    conditions: Sequence[Condition],
    problem: CardProblem,
    sample: Sample,
    options: ScorecardOptions,
    termination: Termination,
) -> list[int]:
    """Return the indices of the candidates. Only thresholds at default quantiles are dropped."""
    indices = np.arange(len(conditions))
    kept_features = set(options.thresholds).union(
        *options.forced_groups, _find_two_valued_features(sample.X).tolist()
    )
    is_optional = np.array(
        [
            condition.operator in (">", "<=") and condition.feature not in kept_features
            for condition in conditions
        ],
        np.bool_,
    )
    step_count = round(_SCREENING_STEPS_PER_ROOT_ROW * math.sqrt(sample.weight.sum()))
    step_count = min(max(step_count, _MIN_SCREENING_STEPS), _MAX_SCREENING_STEPS)
    step_count = max(step_count, options.max_conditions)
    if options.quantile_count is not None or is_optional.sum() <= step_count:
        return indices.tolist()
    merged = problem.take_candidates(indices)

    def is_stopped(completed_steps: int) -> bool:
        # Even after a timeout, the first card needs conditions that complement each other.
        return completed_steps >= options.max_conditions and termination.is_stopped()

    multiplier = merged.compute_default_multiplier()
    order = rank_candidates(merged, multiplier, step_count, is_stopped=is_stopped)
    return indices[~is_optional | np.isin(indices, order[:step_count])].tolist()


def _list_feature_conditions(
    sample: Sample, feature: int, options: ScorecardOptions
) -> list[Condition]:
    is_present = ~np.isnan(sample.X[:, feature])
    values = sample.X[is_present, feature]
    if not len(values):
        return []
    has_missing = not is_present.all()
    # With missing values, a comparison's opposite is not its complement, so both are candidates.
    conditions = [Condition(feature, IS_MISSING, None)] if has_missing else []
    if feature not in options.thresholds and _is_indicator(values):
        levels = (1.0, 0.0) if has_missing else (1.0,)
        return [Condition(feature, "==", level) for level in levels] + conditions
    thresholds = options.thresholds.get(feature)
    if thresholds is None:
        count = options.quantile_count or DEFAULT_QUANTILE_COUNT
        thresholds = compute_round_thresholds(values, sample.weight[is_present], count)
    lowest, highest = values.min(), values.max()
    for threshold in thresholds:
        if lowest <= threshold < highest:
            conditions.append(Condition(feature, ">", threshold))
            if has_missing:
                conditions.append(Condition(feature, "<=", threshold))
    return conditions


def _find_two_valued_features(X: Floats) -> Ints:
    lowest = np.fmin.reduce(X)
    highest = np.fmax.reduce(X)
    is_interior = (lowest < X) & (highest > X)
    return np.flatnonzero(~is_interior.any(axis=0))


def _is_indicator(values: Floats) -> bool:
    """Return whether `values` has both 0 and 1, and nothing else."""
    one_count = np.count_nonzero(values == 1)
    return bool(0 < one_count < len(values) and one_count == np.count_nonzero(values))
