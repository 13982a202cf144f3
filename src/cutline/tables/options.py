"""The options of `read_dataset`, validated once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from cutline.core.columns.messages import make_error
from cutline.core.columns.normalization import format_cell, normalize_text
from cutline.core.sample import SAMPLING_WEIGHTS, WEIGHT_TYPES
from cutline.core.validation import check_choice
from cutline.tables import limits

_LIST_OPTIONS = ("features", "drop", "categorical", "numeric", "missing", "not_missing")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """How to turn a file into columns. An option that is None is inferred from the file."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None  # the line of the column names, from 1; 0 if there is none
    missing: Sequence[str] = ()
    missing_in: Mapping[str, Sequence[str]] = field(default_factory=dict)
    not_missing: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise make_error(f"`decimal` is {self.decimal!r}; it must be '.' or ','.")
        if self.header is not None and not 0 <= self.header <= limits.MAX_CELLS:
            raise make_error(f"`header` is {self.header}; it must be a line number, or 0 for none.")


@dataclass(frozen=True, slots=True)
class DatasetOptions:
    """The role of each column, and how to read the file."""

    target: str
    features: Sequence[str] | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    reference: Mapping[str, Any] = field(default_factory=dict)
    groups: Sequence[object] | None = None
    positive: object | None = None
    weights: str | None = None
    weight_type: str = SAMPLING_WEIGHTS
    costs: Mapping[Any, float] = field(default_factory=dict)
    group_by: str | None = None
    for_scorecard: bool = False
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        check_choice("weight_type", self.weight_type, WEIGHT_TYPES)


READ_OPTION_NAMES = tuple(item.name for item in fields(ReadOptions))
DATASET_OPTION_NAMES = (
    *(item.name for item in fields(DatasetOptions) if item.name != "reading"),
    *READ_OPTION_NAMES,
)


def build_read_options(**keywords: Any) -> ReadOptions:
    return ReadOptions(**_normalize_keywords(keywords))


def build_dataset_options(target: str, **keywords: Any) -> DatasetOptions:
    """Build the options from the keywords of `read_dataset`. None selects a default."""
    values = _normalize_keywords(keywords)
    reading = ReadOptions(
        **{name: values.pop(name) for name in READ_OPTION_NAMES if name in values}
    )
    return DatasetOptions(str(target), reading=reading, **values)


def _normalize_keywords(keywords: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: value for name, value in keywords.items() if value is not None}
    for name in values.keys() & _LIST_OPTIONS:
        values[name] = _convert_to_texts(values[name])
    for name in values.keys() & {"missing_in", "reference"}:
        values[name] = _convert_to_mapping(name, values[name])
    if "missing_in" in values:
        codes_by_column = values["missing_in"].items()
        values["missing_in"] = {name: _convert_to_texts(codes) for name, codes in codes_by_column}
    if isinstance(values.get("groups"), str):
        values["groups"] = values["groups"].split(",")
    return values


def _convert_to_texts(values: Any) -> tuple[str, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    return tuple(normalize_text(format_cell(value)) for value in values)


def _convert_to_mapping(name: str, value: Any) -> dict[str, Any]:
    """Accept a mapping by column, or the command line's COLUMN=VALUE strings."""
    if isinstance(value, Mapping):
        return {str(column): entry for column, entry in value.items()}
    entries: dict[str, list[str]] = {}
    for text in _convert_to_texts(value):
        column, equals, entry = text.partition("=")
        if not (column and equals):
            raise make_error(f"`{name}` is {text!r}; it must have the form COLUMN=VALUE.")
        entries.setdefault(column.strip(), []).append(entry.strip())
    if name == "reference":
        return {column: levels[-1] for column, levels in entries.items()}
    return entries
