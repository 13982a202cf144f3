"""Rows that people type around their data: units, headings, summaries and footnotes."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from cutline.core.arrays import Bools
from cutline.core.columns.normalization import normalize_text
from cutline.core.columns.table import Table
from cutline.core.formatting import format_list, format_row_ranges
from cutline.core.notes import Note
from cutline.tables.preprocessing.summary_rows import find_summary_rows

MAX_FOOTNOTE_ROWS = 20
MAX_UNIT_ROWS = 3  # survey tools put the question and a key below each name
UNIT_SEARCH_ROWS = 20
MIN_UNIT_COLUMNS = 2  # a single text above numbers may be a typo
NUMBER_PREFIX = re.compile(r"[+-]?[.,]?\d+([.,]\d|$)")


def skip_non_data_rows(table: Table, header: Sequence[str], known_levels: Collection[str]) -> None:
    """Erase those rows, clear them in `table.is_data`, and add notes."""
    if not any(column.has_text for column in table.columns):
        return
    _skip_rows(table, _find_repeated_headers(table, header), "repeated_header", "a repeated header")
    _skip_rows(table, _find_unit_rows(table), "unit_rows", "units or part of the header")
    _skip_rows(table, _find_footnotes(table, known_levels), "footnote_rows", "a footnote")
    _skip_rows(table, _find_headings(table), "heading_rows", "a heading or comment")
    _skip_rows(table, find_summary_rows(table, known_levels), "summary_rows", "a summary")


def _skip_rows(table: Table, rows: Bools, code: str, reason: str) -> None:
    if not rows.any():
        return
    texts = {
        column.texts[index]: None
        for column in table.columns
        if column.text_indices is not None
        for index in column.text_indices[rows & column.is_text]
    }
    text = f"Skipped as {reason}: {format_row_ranges(rows)} ({format_list(texts)})."
    table.notes.append(Note(code, text))
    table.is_data[rows] = False
    for column in table.columns:
        column.erase_rows(rows)


def _find_repeated_headers(table: Table, header: Sequence[str]) -> Bools:
    """Concatenated files, and pages, repeat the names."""
    pairs = zip(table.columns, map(normalize_text, header), strict=True)
    named_columns = [(column, name) for column, name in pairs if name]
    rows = np.full(len(table.is_data), len(named_columns) > 1)
    for column, name in named_columns:
        rows &= column.find_text_rows(name)
        if not rows.any():
            break
    return rows


def _find_unit_rows(table: Table) -> Bools:
    """Find first rows without a number that hold the only texts of several numeric columns."""
    rows = np.flatnonzero(table.is_data)[:UNIT_SEARCH_ROWS].tolist()
    is_unit_row = np.zeros_like(table.is_data)
    for depth, last_row in enumerate(rows[:-1][:MAX_UNIT_ROWS], 1):
        if not all(np.isnan(column.numbers[last_row]) for column in table.columns):
            break
        unit_count = 0
        for column in table.columns:
            texts = [column.get_text(row) for row in rows[:depth]]
            unit_count += (
                all(text and not NUMBER_PREFIX.match(text) for text in texts)
                and column.is_text.sum() == depth
                and not np.isnan(column.numbers[rows[depth:]]).all()
            )
        if unit_count >= MIN_UNIT_COLUMNS:
            is_unit_row[rows[:depth]] = True
            break
    return is_unit_row


def _find_footnotes(table: Table, known_levels: Collection[str]) -> Bools:
    """Find last rows whose only cell is a text that occurs nowhere else."""
    is_footnote = np.zeros_like(table.is_data)
    if len(table.columns) == 1:
        return is_footnote
    for row in np.flatnonzero(table.is_data)[:1:-1][:MAX_FOOTNOTE_ROWS].tolist():
        filled = [column for column in table.columns if column.has_value(row)]
        text = filled[0].get_text(row)
        if len(filled) > 1 or not text or text in known_levels:
            break
        # Directly below the data, a single word may be a mistyped number.
        is_word = table.is_data[row - 1] and " " not in text and any(map(str.isalnum, text))
        if is_word or filled[0].find_text_rows(text).sum() > 1:
            break
        is_footnote[row] = True
    return is_footnote


def _find_headings(table: Table) -> Bools:
    """Find rows that hold nothing but a text in a numeric first column."""
    first_column, *other_columns = table.columns
    rows = first_column.is_text
    if len(other_columns) < 2 or 2 * rows.sum() > table.is_data.sum():
        return np.zeros_like(rows)
    for column in other_columns:
        if not rows.any():
            break
        rows &= column.is_missing
    return rows
