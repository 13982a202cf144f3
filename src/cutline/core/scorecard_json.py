"""A scorecard and its conditions as JSON values, for saved rules and certificates."""

from dataclasses import asdict
from typing import Any

from cutline.core.encoding_json import JsonObject, is_finite_number
from cutline.core.errors import InputError
from cutline.core.scorecard import IS_MISSING, OPERATORS, Condition, ScorecardItem, ScorecardRule

MAX_MAGNITUDE = 10**9  # of points and thresholds, so that totals are exact in any arithmetic


def write_scorecard(rule: ScorecardRule) -> JsonObject:
    return {"items": [asdict(item) for item in rule.items], "threshold": rule.threshold}


def read_scorecard(entry: JsonObject, feature_count: int) -> ScorecardRule:
    """Invert `write_scorecard`. Raises `InputError`, naming the key, on invalid content."""
    if not isinstance(entry.get("items"), list):
        raise InputError("'items' of a scorecard must be a list.")
    items = [
        ScorecardItem(
            **asdict(read_condition(item, feature_count)), points=_read_integer(item, "points")
        )
        for item in entry["items"]
    ]
    return ScorecardRule(tuple(items), _read_integer(entry, "threshold"))


def read_condition(entry: Any, feature_count: int) -> Condition:
    if not isinstance(entry, dict) or entry.get("operator") not in OPERATORS:
        raise InputError(f"each condition's 'operator' must be one of {', '.join(OPERATORS)}.")
    feature = _read_integer(entry, "feature")
    if not 0 <= feature < feature_count:
        raise InputError(f"'feature' is {feature}; it must be from 0 to {feature_count - 1}.")
    if entry["operator"] == IS_MISSING:
        return Condition(feature, IS_MISSING, None)
    if not is_finite_number(entry.get("value")):
        raise InputError("each comparison's 'value' must be a finite number.")
    return Condition(feature, entry["operator"], float(entry["value"]))


def _read_integer(entry: JsonObject, key: str) -> int:
    value = entry.get(key)
    if type(value) is not int or abs(value) > MAX_MAGNITUDE:
        raise InputError(f"{key!r} must be an integer of magnitude at most {MAX_MAGNITUDE:,}.")
    return value
