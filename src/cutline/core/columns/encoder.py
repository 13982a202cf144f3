"""Columns to a feature matrix. Fitting, `cutline predict` and `SavedRule` all use this encoder."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.columns.column import Column
from cutline.core.columns.levels import NO_LEVEL, find_levels, match_levels
from cutline.core.columns.number_format import PLAIN_NUMBERS
from cutline.core.columns.table import Table
from cutline.core.encoding import FeatureEncoding, Predictor
from cutline.core.formatting import (
    MAX_LISTED_VALUES,
    format_count,
    format_list,
    format_row_ranges,
    quote_value,
)
from cutline.core.notes import Note
from cutline.core.sample import MAX_MAGNITUDE

# Columns are transposed in blocks that stay in the processor's cache.
BLOCK_CELLS = 2**16
MIN_BLOCK_ROWS = 1024
INFINITY = re.compile(r"(?i)[+-]?(inf|infinity|∞)")
_NUMBER_CHARACTERS = re.compile(r"[-+\d.,() ]")
_RANGE_REQUIREMENT = f"Values must be finite, and at most {MAX_MAGNITUDE:g} in magnitude."


class EncodedRows(NamedTuple):
    X: Floats
    rows: Bools  # the table's rows that X holds
    notes: list[Note]  # on the requested rows that X lacks


def encode_rows(
    table: Table, encoding: FeatureEncoding, rows: Bools, *, is_strict: bool = False
) -> EncodedRows:
    """Return the features of `rows`.

    A row with a missing value or an unseen level is omitted with a note, or is an error if
    `is_strict`. A cell that contradicts its column's number format is always an error.
    """
    columns = [table.get_column(predictor.column) for predictor in encoding.predictors]
    required_columns = list_required_columns(table, encoding)
    is_incomplete, description = find_incomplete_rows(required_columns, rows)
    if is_strict and is_incomplete.any():
        row = int(is_incomplete.argmax())
        column = next(column for column in required_columns if not column.has_value(row))
        raise table.make_cell_error(column, row, "the value is missing.")
    notes = []
    if is_incomplete.any():
        notes.append(Note("unscored_incomplete_rows", f"Not scored: {description}"))
    is_encoded = rows & ~is_incomplete
    level_indices = _match_all_levels(table, encoding)
    for predictor, column in zip(encoding.predictors, columns, strict=True):
        if not predictor.levels:
            check_numbers(table, column, rows)
            continue
        indices = level_indices[predictor.column]
        is_unseen = rows & ~is_incomplete & (indices == NO_LEVEL) & ~column.is_missing
        if is_unseen.any():
            problem = _describe_unseen_levels(column, predictor, is_unseen)
            if is_strict:
                raise table.make_cell_error(column, int(is_unseen.argmax()), problem)
            text = f"Not scored: {format_row_ranges(is_unseen)}, where {problem}"
            notes.append(Note("unseen_levels", text))
            is_encoded &= ~is_unseen
    return EncodedRows(_build_matrix(table, encoding, level_indices, is_encoded), is_encoded, notes)


def encode_valid_rows(table: Table, encoding: FeatureEncoding, rows: Bools) -> Floats:
    """Return the features of `rows`, which the caller has checked as `encode_rows` does."""
    return _build_matrix(table, encoding, _match_all_levels(table, encoding), rows)


def list_required_columns(table: Table, encoding: FeatureEncoding) -> list[Column]:
    """Return the columns in which a missing value prevents scoring."""
    predictors = encoding.predictors
    return [table.get_column(item.column) for item in predictors if not item.allows_missing]


def find_incomplete_rows(columns: Sequence[Column], rows: Bools) -> tuple[Bools, str]:
    """Return those of `rows` that have a missing value, and a description of them."""
    is_incomplete = np.zeros_like(rows)
    counts = {}
    for column in columns:
        is_missing = column.is_missing
        if is_missing.any() and (is_missing := is_missing & rows).any():
            is_incomplete |= is_missing
            counts[column.name] = int(is_missing.sum())
    names = sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_LISTED_VALUES]
    by_column = ", ".join(f"{quote_value(name)}: {counts[name]:,} missing" for name in names)
    row_count = format_count(int(is_incomplete.sum()), "row")
    ranges = format_row_ranges(is_incomplete)
    return is_incomplete, f"{row_count} with missing values ({by_column}): {ranges}."


def check_numbers(table: Table, column: Column, rows: Bools, advice: str = "") -> None:
    """Raise `InputError` on a text in `rows`, or on a number that is infinite or too large."""
    if column.has_text and (is_text := column.is_text & rows).any():
        problem = _describe_non_number(column, is_text)
        raise table.make_cell_error(column, int(is_text.argmax()), f"{problem} {advice}".strip())
    numbers = column.numbers
    if max(-np.fmin.reduce(numbers, initial=0), np.fmax.reduce(numbers, initial=0)) > MAX_MAGNITUDE:
        is_too_large = rows & (np.abs(numbers) > MAX_MAGNITUDE)
        if is_too_large.any():
            row = int(is_too_large.argmax())
            value = f"{numbers[row]:g}".replace("inf", "Inf")
            raise table.make_cell_error(column, row, f"{value} is invalid. {_RANGE_REQUIREMENT}")


def _match_all_levels(table: Table, encoding: FeatureEncoding) -> dict[str, Ints]:
    return {
        item.column: match_levels(table.get_column(item.column), item.levels, item.codes)
        for item in encoding.predictors
        if item.levels
    }


def _build_matrix(
    table: Table, encoding: FeatureEncoding, level_indices: dict[str, Ints], rows: Bools
) -> Floats:
    # For each feature: numbers and None, or level indices and the level that it indicates.
    sources: list[tuple[Floats | Ints, int | None]] = []
    for predictor in encoding.predictors:
        if predictor.levels:
            levels = predictor.indicated_levels
            sources += [(level_indices[predictor.column], level) for level in levels]
        else:
            sources.append((table.get_column(predictor.column).numbers, None))
    row_indices = np.flatnonzero(rows)
    X = np.empty((len(row_indices), len(sources)))
    block_rows = max(BLOCK_CELLS // len(sources), MIN_BLOCK_ROWS)
    for start in range(0, len(row_indices), block_rows):
        block = X[start : start + block_rows]
        indices = row_indices[start : start + block_rows]
        for feature, (values, level) in enumerate(sources):
            block[:, feature] = values[indices] if level is None else values[indices] == level
    for feature, (predictor, _) in enumerate(encoding.list_feature_sources()):
        if predictor.allows_missing:
            X[table.get_column(predictor.column).is_missing[row_indices], feature] = np.nan
    return X


def _describe_unseen_levels(column: Column, predictor: Predictor, is_unseen: Bools) -> str:
    levels = find_levels(column)
    unseen = levels.get_names(np.flatnonzero(levels.count_rows(is_unseen)))
    return (
        f"{quote_value(column.name)} has an unseen level, {format_list(unseen)}. "
        f"The rule's levels are {format_list(predictor.levels)}."
    )


def _describe_non_number(column: Column, is_text: Bools) -> str:
    text = column.get_text(int(is_text.argmax()))
    if INFINITY.fullmatch(text):
        return f"{text} is invalid. {_RANGE_REQUIREMENT}"
    unit = (column.format.number_format or PLAIN_NUMBERS).unit
    has_digit = any(map(str.isdigit, text))
    problem = f"{quote_value(text)} is not a number."
    has_other_unit = _NUMBER_CHARACTERS.sub("", text) != _NUMBER_CHARACTERS.sub("", unit)
    if unit and has_digit and has_other_unit:
        problem = f"{quote_value(text)} is not a number in the column's unit, {quote_value(unit)}."
        remedy = "Write every value in that unit."
    elif re.fullmatch(r"[+-]?[\d.,]*[.,]\d+", text.replace(unit, "").strip()):
        remedy = (
            "Its decimal mark is ambiguous, or differs from that of other values. "
            "Correct it, or set `decimal` to '.' or ','."
        )
    elif re.fullmatch(r"\d{4}-\d\d-\d\d(T00:00:00)?", text):
        remedy = "A spreadsheet may have converted a number such as 4.5 to this date; retype it."
    elif has_digit:
        remedy = "Write the number alone, in one unit for the whole column."
    else:
        remedy = f"Correct it, or specify `missing` {quote_value(text)} if it is a missing value."
    if is_text.sum() > 1:
        problem += f" The column has text in {format_row_ranges(is_text)}."
    return f"{problem} {remedy}"
