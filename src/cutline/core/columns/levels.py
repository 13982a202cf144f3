"""The levels of a categorical column, and the one definition of which value is which level."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Ints
from cutline.core.columns.column import Column, Value
from cutline.core.columns.normalization import (
    format_cell,
    make_level_key,
    normalize_text,
    strip_zero_fraction,
)
from cutline.core.columns.number_format import PERCENT, PLAIN_NUMBERS, NumberFormat
from cutline.core.errors import InputError
from cutline.core.formatting import MAX_LISTED_VALUES, format_list, format_row_ranges, quote_value
from cutline.core.notes import Note

Level = int | float | str
NO_LEVEL = -1

_LEVEL_FORMATS = (PLAIN_NUMBERS, NumberFormat(","), NumberFormat(unit=PERCENT))
_LEADING_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_DECIMAL_NUMBER = re.compile(r"-?\d+[.,]\d+")


class LevelMatcher:
    """Maps a value to a level index by its spelling; a stored number also matches by value."""

    def __init__(
        self, spellings: Mapping[str, int], number_format: NumberFormat | None = None
    ) -> None:
        self._by_text = spellings
        self._by_key = {_make_match_key(text): index for text, index in spellings.items()}
        formats = _LEVEL_FORMATS if number_format is None else (number_format, *_LEVEL_FORMATS)
        numbers = {text: _parse_level(text, formats) for text in spellings}
        counts = Counter(numbers.values())
        self.by_number = {
            number: spellings[text]
            for text, number in numbers.items()
            if number is not None and counts[number] == 1
        }

    @classmethod
    def from_levels(
        cls, levels: Sequence[Any], number_format: NumberFormat | None = None
    ) -> LevelMatcher:
        return cls({format_cell(level): index for index, level in enumerate(levels)}, number_format)

    def find_level(self, value: Any) -> int:
        text = format_cell(value)
        if text in self._by_text:
            return self._by_text[text]
        index = self._by_key.get(_make_match_key(text), NO_LEVEL)
        if index == NO_LEVEL and not isinstance(value, str):
            return self.by_number.get(value, NO_LEVEL)
        return index


@dataclass(frozen=True, slots=True, eq=False)
class Levels:
    """The levels that a column holds."""

    names: list[Level]  # value labels replace their codes, and keep the codes' order
    indices: Ints  # each row's level, or NO_LEVEL if the value is missing
    codes: dict[str, int]  # the level of each code that has a value label
    notes: list[Note]

    def find_level(self, name: object) -> int:
        """Return the index of a level that the user names by its label, code or value."""
        text = normalize_text(format_cell(name))
        number = PLAIN_NUMBERS.parse_number(text)
        values = [text] if number is None else [text, number]
        matchers = LevelMatcher.from_levels(self.names), LevelMatcher(self.codes)
        matches = (matcher.find_level(value) for value in values for matcher in matchers)
        return next((index for index in matches if index != NO_LEVEL), NO_LEVEL)

    def count_rows(self, rows: Bools) -> Ints:
        """Return the number of `rows` at each level."""
        return np.bincount(self.indices[rows] + 1, minlength=len(self.names) + 1)[1:]

    def get_names(self, indices: Sequence[int] | Ints) -> list[Level]:
        return [self.names[index] for index in indices]


def find_levels(column: Column) -> Levels:
    """Return the sorted levels. Spellings of one level are merged under the most frequent."""
    values, value_indices = column.factorize_values()
    counts = np.bincount(value_indices + 1, minlength=len(values) + 1)[1:].tolist()
    names = [get_level_name(column, value) for value in values]
    groups: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        groups.setdefault(_make_match_key(format_cell(name)), []).append(index)
    for group in groups.values():
        group.sort(key=lambda index: (-counts[index], format_cell(names[index])))
    sort_keys = _make_sort_keys(values)
    sorted_groups = sorted(groups.values(), key=lambda group: sort_keys[group[0]])

    level_of_value = np.full(len(values) + 1, NO_LEVEL)  # the last entry is for missing values
    notes: list[Note] = []
    for level, group in enumerate(sorted_groups):
        level_of_value[group] = level
        variants = [index for index in group if names[index] != names[group[0]]]
        if variants and len(notes) < MAX_LISTED_VALUES:
            rows = format_row_ranges(np.isin(value_indices, variants))
            text = (
                f"In {quote_value(column.name)}, {format_list([names[k] for k in variants])} "
                f"({rows}) is merged with {quote_value(names[group[0]])}."
            )
            notes.append(Note("merged_levels", text))
    codes = {
        format_cell(value): int(level_of_value[index])
        for index, value in enumerate(values)
        if value in column.variable.value_labels
    }
    level_names = [names[group[0]] for group in sorted_groups]
    return Levels(level_names, level_of_value[value_indices], codes, notes)


def get_level_name(column: Column, value: Value) -> Level:
    if value in column.variable.value_labels:
        return column.variable.value_labels[value]
    if isinstance(value, str):
        return strip_zero_fraction(value)
    return (column.format.number_format or PLAIN_NUMBERS).format_level(value)


def match_levels(column: Column, levels: Sequence[Any], codes: Mapping[str, str]) -> Ints:
    """Return each row's index in `levels`, or NO_LEVEL if its value is missing or unseen.

    `codes` maps the codes of the training file to their value labels, which are in `levels`.
    """
    values, value_indices = column.factorize_values()
    matcher = LevelMatcher.from_levels(levels, column.format.number_format)
    value_labels = column.variable.value_labels
    matches = np.array([matcher.find_level(value_labels.get(value, value)) for value in values])
    if value_labels and not codes:  # the training file had the bare codes
        by_code = np.array([matcher.find_level(value) for value in values])
        matches = np.where(matches == NO_LEVEL, by_code, matches)
    elif codes and not value_labels:
        code_matcher = LevelMatcher({code: levels.index(level) for code, level in codes.items()})
        by_code = np.array([code_matcher.find_level(value) for value in values])
        matches = _combine_matches(column, matches, by_code)
    return np.append(matches, NO_LEVEL).astype(np.int64)[value_indices]


def _combine_matches(column: Column, by_label: Ints, by_code: Ints) -> Ints:
    """Accept labels and codes alike, unless a value is one level's label and another's code."""
    if not ((by_label != by_code) & (by_label != NO_LEVEL) & (by_code != NO_LEVEL)).any():
        return np.maximum(by_label, by_code)
    complete = [matches for matches in (by_label, by_code) if NO_LEVEL not in matches]
    if len(complete) != 1:
        raise InputError(
            f"The values of column {quote_value(column.name)} may be codes or value labels, "
            "which name different levels. Score a file that has the value labels."
        )
    return complete[0]


def _make_match_key(text: str) -> str:
    key = make_level_key(text)
    return key.replace(",", ".") if _DECIMAL_NUMBER.fullmatch(key) else key


def _parse_level(text: str, formats: Sequence[NumberFormat]) -> float | None:
    numbers = (number_format.parse_number(text) for number_format in formats)
    return next((number for number in numbers if number is not None), None)


def _make_sort_keys(values: list[Value]) -> list[tuple[float, str]]:
    """Sort texts alphabetically; if any value is a number, by leading number first: 2, 3+, 10."""
    numbers = [
        _parse_level(value, _LEVEL_FORMATS) if isinstance(value, str) else value for value in values
    ]
    texts = list(map(format_cell, values))
    if all(number is None for number in numbers):
        return [(0.0, text) for text in texts]
    keys = []
    for number, text in zip(numbers, texts, strict=True):
        if number is None:
            leading = _LEADING_NUMBER.match(text)
            number = float(leading[0]) if leading else np.inf
        keys.append((number, text))
    return keys
