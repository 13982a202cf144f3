"""The options that define a scorecard problem, validated once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from cutline.core.defaults import DEFAULT_MAX_CONDITIONS
from cutline.core.errors import OptionError
from cutline.core.formatting import format_list
from cutline.core.formulation import Formulation
from cutline.core.validation import check_integer

MAX_CONDITIONS = 12  # each set of conditions has 2^k cells
MAX_POINTS = 100
MAX_THRESHOLDS = 1_000  # for one feature

# A feature's index or name. A categorical predictor's name stands for all its indicators.
type FeatureKey = int | str
type FeatureKeys = FeatureKey | Sequence[FeatureKey]
type Thresholds = int | Mapping[FeatureKey, Sequence[float]]


@dataclass(frozen=True, slots=True)
class ScorecardOptions:
    formulation: Formulation
    max_conditions: int
    max_points: int
    quantile_count: int | None  # None selects the default candidates
    thresholds: dict[int, list[float]]  # by feature, for those that the user has set
    forced_groups: tuple[tuple[int, ...], ...]
    excluded_features: frozenset[int]


def make_scorecard_options(
    features: Sequence[str],
    formulation: Formulation,
    max_points: int,
    thresholds: Thresholds | None,
    include: FeatureKeys | None,
    exclude: FeatureKeys | None,
) -> ScorecardOptions:
    """Raise `OptionError` if an option is invalid for `features`, or contradicts another."""
    max_features = formulation.max_features or DEFAULT_MAX_CONDITIONS
    max_conditions = check_integer("max_features", max_features, 1, MAX_CONDITIONS)
    forced_groups = _find_feature_groups("include", include, features)
    excluded = frozenset().union(*_find_feature_groups("exclude", exclude, features))
    _check_forced_groups(forced_groups, excluded, max_conditions, features)
    quantile_count = None
    thresholds_by_feature: dict[int, list[float]] = {}
    if isinstance(thresholds, Mapping):
        for key, values in thresholds.items():
            feature = _find_numeric_feature(key, features)
            thresholds_by_feature[feature] = _check_thresholds(key, values)
    elif thresholds is not None:
        quantile_count = check_integer("thresholds", thresholds, 1, MAX_THRESHOLDS)
    return ScorecardOptions(
        formulation,
        max_conditions,
        check_integer("max_points", max_points, 1, MAX_POINTS),
        quantile_count,
        thresholds_by_feature,
        forced_groups,
        excluded,
    )


def _find_feature_groups(
    option: str, keys: Any, features: Sequence[str]
) -> tuple[tuple[int, ...], ...]:
    if keys is None:
        return ()
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        keys = [keys]
    return tuple(dict.fromkeys(_find_features(option, key, features) for key in keys))


def _find_features(option: str, key: Any, features: Sequence[str]) -> tuple[int, ...]:
    if isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < len(features):
        return (int(key),)
    if key in features:
        return (features.index(key),)
    if indicators := [index for index, name in enumerate(features) if name.startswith(f"{key}=")]:
        return tuple(indicators)
    raise OptionError(
        f"{option} names {key!r}; the predictors are {format_list(features)}.", option
    )


def _find_numeric_feature(key: Any, features: Sequence[str]) -> int:
    feature = _find_features("thresholds", key, features)[0]
    if isinstance(key, str) and key not in features:
        raise OptionError(
            f"thresholds names {key!r}, which is categorical: each of its levels is already a "
            "candidate condition. Only a numeric predictor takes thresholds.",
            "thresholds",
        )
    return feature


def _check_forced_groups(
    groups: Sequence[Sequence[int]],
    excluded: frozenset[int],
    max_conditions: int,
    features: Sequence[str],
) -> None:
    if len(groups) > max_conditions:
        raise OptionError(
            f"include names {len(groups)} predictors, but `max_features` is {max_conditions}.",
            "include",
            "max_features",
        )
    seen: set[int] = set()
    for group in groups:
        if repeated := seen.intersection(group):
            raise OptionError(f"include names {features[min(repeated)]!r} twice.", "include")
        if excluded.issuperset(group):
            name = features[group[0]]
            raise OptionError(f"include and `exclude` both name {name!r}.", "include", "exclude")
        seen.update(group)


def _check_thresholds(key: Any, values: Any) -> list[float]:
    try:
        numbers = np.array(values, np.float64)
    except TypeError, ValueError:
        numbers = np.array(np.nan)
    if numbers.ndim != 1 or len(numbers) > MAX_THRESHOLDS or not np.isfinite(numbers).all():
        raise OptionError(
            f"thresholds has {values!r} for {key!r}; it must be a list of at most "
            f"{MAX_THRESHOLDS:,} finite numbers.",
            "thresholds",
        )
    return np.unique(numbers).tolist()
