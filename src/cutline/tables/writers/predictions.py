"""A table written out again unchanged, with each row's predicted class, score and probability."""

import io
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cutline.core.columns.column import Column
from cutline.core.columns.normalization import Percentage, format_cell
from cutline.core.columns.number_format import PERCENT
from cutline.core.columns.table import Table
from cutline.core.score_columns import build_score_columns
from cutline.tables.scoring import Predictions, ScoringData
from cutline.tables.writers.delimited import print_csv, write_csv
from cutline.tables.writers.write import write_table

OUTPUT_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_TEXTS_IN_NUMERIC_COLUMN = 10  # with more distinct texts, its numbers are codes too
# Text that parses as a number but is more likely a code: 007, +4930123, 1E3, or 16 digits.
_CODE = re.compile(r"\s*(0\d+|\+\d+|\d+[eE]\d+|\d{16,})\s*")


def write_predictions(path: Path | None, data: ScoringData, predictions: Predictions) -> None:
    """Write to a file, or to standard output. CSV keeps its separator and decimal mark."""
    raw_table = data.raw_table
    added_columns: dict[str, list[Any]] = {
        "predicted": predictions.get_labels(),
        **build_score_columns("score", predictions.scores, predictions.classes),
    }
    if predictions.probabilities is not None:
        added_columns |= build_score_columns(
            "probability", predictions.probabilities, predictions.classes
        )
    names = [*raw_table.names, *(_make_unique_name(data.table, name) for name in added_columns)]
    suffix = path.suffix.lower() if path else ""
    cells: Iterable[Any] = raw_table.read_rows()
    if path and suffix == ".xlsx":
        if raw_table.is_text:
            cells = _convert_numbers(cells, data.table)
        write_table(path, names, _append_columns(cells, added_columns.values()), "Predictions")
        return
    decimal_mark = "."
    if raw_table.is_text:
        decimal_mark = _find_decimal_mark(data.table)
    else:
        cells = (map(format_cell, row) for row in cells)
    label_texts = {label: format_cell(label) for label in (*predictions.classes, None)}
    labels, *number_columns = added_columns.values()
    text_columns = [_format_numbers(numbers, decimal_mark) for numbers in number_columns]
    rows = _append_columns(cells, [map(label_texts.__getitem__, labels), *text_columns])
    separator = _choose_separator(suffix, raw_table.separator)
    if path:
        write_csv(path, names, rows, separator)
    else:
        stream = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
        try:
            print_csv(stream, names, rows, separator)
        finally:
            stream.detach()  # so that standard output stays open


def _make_unique_name(table: Table, name: str) -> str:
    while table.names.has_name(name):
        name = f"new {name}"
    return name


def _choose_separator(suffix: str, input_separator: str) -> str:
    if suffix == ".tsv":
        return "\t"
    return "," if suffix == ".csv" and input_separator != ";" else input_separator


def _find_decimal_mark(table: Table) -> str:
    formats = (column.format.number_format for column in table.columns if not column.has_text)
    return "," if any(item and item.decimal_mark == "," for item in formats) else "."


def _format_numbers(numbers: Iterable[float], decimal_mark: str) -> Iterator[str]:
    return (
        "" if math.isnan(value) else repr(value).replace(".", decimal_mark) for value in numbers
    )


def _append_columns(rows: Iterable[Any], columns: Iterable[Iterable[Any]]) -> Iterator[list[Any]]:
    """The input's blank rows at the end have no entry in `columns`, and are dropped."""
    for row, added_cells in zip(rows, zip(*columns, strict=True), strict=False):
        yield [*row, *added_cells]


def _convert_numbers(rows: Iterable[Sequence[str]], table: Table) -> Iterator[list[Any]]:
    for row_index, row in enumerate(rows):
        pairs = zip(row, table.columns, strict=True)
        yield [_convert_cell(text, column, row_index) for text, column in pairs]


def _convert_cell(text: str, column: Column, row_index: int) -> Any:
    """Return a cell of a text file as a number, if a spreadsheet then shows the same value."""
    number = float(column.numbers[row_index])
    number_format = column.format.number_format
    is_mostly_text = len(column.texts) > MAX_TEXTS_IN_NUMERIC_COLUMN
    if number_format is None or is_mostly_text or math.isnan(number):
        is_plain_integer = text.isascii() and text.isdecimal() and not _CODE.fullmatch(text)
        return int(text) if is_plain_integer else text
    if _CODE.fullmatch(text):
        return text
    if number_format.unit == PERCENT:
        return Percentage(number)
    return text if number_format.unit else number
