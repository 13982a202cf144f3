"""A `FeatureEncoding` as the keys of a saved rule that hold the schema."""

import math
from dataclasses import asdict
from typing import Any

from cutline.core.columns.column import Ranges
from cutline.core.columns.number_format import OTHER_MARK, PERCENT, NumberFormat
from cutline.core.encoding import FeatureEncoding, FileDialect, Predictor
from cutline.core.errors import InputError

JsonObject = dict[str, Any]

MAX_JSON_NUMBER = 1e308
NUMERIC, CATEGORICAL = "numeric", "categorical"
_TYPE_NAMES = {
    str: "a string",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    float: "a finite number",
}


def get_value(entry: JsonObject, key: str, expected_type: type, default: Any = None) -> Any:
    """Return `entry[key]` if it has `expected_type`, or `default` if it is absent or null."""
    value = entry.get(key)
    if value is None:
        return default
    is_valid = is_finite_number(value) if expected_type is float else type(value) is expected_type
    if not is_valid:
        raise InputError(f"{key!r} must be {_TYPE_NAMES[expected_type]}.")
    return value


def is_finite_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < MAX_JSON_NUMBER


def write_encoding(encoding: FeatureEncoding) -> JsonObject:
    return {
        "coding": list(map(_write_predictor, encoding.predictors)),
        "missing": list(encoding.missing),
        "not_missing": list(encoding.not_missing),
        "dialect": asdict(encoding.dialect),
    }


def read_encoding(content: JsonObject) -> FeatureEncoding:
    """Invert `write_encoding`. Raises `InputError`, naming the entry, on invalid content."""
    entries = content.get("coding")
    if not isinstance(entries, list) or not entries:
        raise InputError("'coding' must be a list with an entry for each column.")
    predictors = []
    for number, entry in enumerate(entries, 1):
        try:
            predictors.append(_read_predictor(entry))
        except InputError as error:
            raise InputError(f"in entry {number} of 'coding', {error}") from None
    if len({predictor.column for predictor in predictors}) < len(predictors):
        raise InputError("'coding' names a column twice.")
    entry = get_value(content, "dialect", dict, {})
    dialect = FileDialect(
        get_value(entry, "encoding", str),
        get_value(entry, "separator", str),
        get_value(entry, "has_header", bool, True),
    )
    missing = _get_strings(content, "missing")
    not_missing = _get_strings(content, "not_missing")
    return FeatureEncoding(tuple(predictors), missing, not_missing, dialect)


def _write_predictor(predictor: Predictor) -> JsonObject:
    entry: JsonObject = {"column": predictor.column, "label": predictor.label}
    if predictor.is_text:
        entry["type"] = CATEGORICAL
    if (number_format := predictor.number_format) is not None:
        entry["type"] = NUMERIC
        entry["decimal"] = number_format.decimal_mark
        entry["thousands"] = number_format.has_thousands
        entry["unit"] = number_format.unit
        entry["accounting"] = number_format.has_accounting_negatives
        if number_format.unit == PERCENT:
            entry["max_fraction"] = number_format.max_fraction
    entry["levels"] = list(predictor.levels)
    entry["reference_indicator"] = predictor.has_reference_indicator
    entry["allows_missing"] = predictor.allows_missing
    entry["codes"] = dict(predictor.codes)
    entry["missing"] = list(predictor.missing_codes)
    entry["missing_ranges"] = [
        [bound if is_finite_number(bound) else None for bound in bounds]
        for bounds in predictor.missing_ranges
    ]
    return {key: value for key, value in entry.items() if value or key == "column"}


def _read_predictor(entry: Any) -> Predictor:
    if not isinstance(entry, dict) or not isinstance(entry.get("column"), str):
        raise InputError("'column' must be a string.")
    column_type = get_value(entry, "type", str)
    levels = _get_strings(entry, "levels")
    if column_type not in (None, CATEGORICAL if levels else NUMERIC):
        raise InputError(f"'type' must be {CATEGORICAL} with 'levels', and {NUMERIC} without.")
    if "levels" in entry and not 2 <= len(set(levels)) == len(levels):
        raise InputError("'levels' must list two or more different strings.")
    codes = get_value(entry, "codes", dict, {})
    if any(level not in levels for level in codes.values()):
        raise InputError("each of 'codes' must name one of 'levels'.")
    return Predictor(
        column=entry["column"],
        levels=levels,
        codes=codes,
        number_format=_read_number_format(entry) if column_type == NUMERIC else None,
        is_text=column_type == CATEGORICAL,
        missing_codes=_get_strings(entry, "missing"),
        missing_ranges=_read_ranges(get_value(entry, "missing_ranges", list, [])),
        label=get_value(entry, "label", str, ""),
        has_reference_indicator=get_value(entry, "reference_indicator", bool, False),
        allows_missing=get_value(entry, "allows_missing", bool, False),
    )


def _read_number_format(entry: JsonObject) -> NumberFormat:
    decimal_mark = get_value(entry, "decimal", str, "")
    has_thousands = get_value(entry, "thousands", bool, False)
    if (decimal_mark or has_thousands) and decimal_mark not in OTHER_MARK:
        raise InputError("'decimal' must be '.' or ','.")
    return NumberFormat(
        decimal_mark,
        has_thousands,
        get_value(entry, "unit", str, ""),
        get_value(entry, "accounting", bool, False),
        get_value(entry, "max_fraction", float, 1.0),
    )


def _read_ranges(entries: list[Any]) -> Ranges:
    ranges = []
    for bounds in entries:
        is_pair = isinstance(bounds, list) and len(bounds) == 2
        if not is_pair or not all(bound is None or is_finite_number(bound) for bound in bounds):
            raise InputError("'missing_ranges' must list pairs of numbers or null.")
        lower, upper = bounds
        ranges.append((-math.inf if lower is None else lower, math.inf if upper is None else upper))
    return tuple(ranges)


def _get_strings(entry: JsonObject, key: str) -> tuple[str, ...]:
    values = get_value(entry, key, list, [])
    if not all(isinstance(value, str) for value in values):
        raise InputError(f"{key!r} must be a list of strings.")
    return tuple(values)
