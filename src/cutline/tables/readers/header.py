"""Finding the row of column names below titles and export details."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from cutline.core.columns.normalization import format_cell, make_name_key
from cutline.core.formatting import format_count
from cutline.core.notes import Note
from cutline.tables.raw_table import ReadRequest

MAX_SEARCHED_ROWS = 200
MAX_SEARCHED_CELLS = 20_000
MAX_TITLE_CELLS = 2  # an export detail is a key and a value
NO_HEADER = -1
_LETTER = re.compile(r"[^\W\d]")

Rows = Sequence[Sequence[Any]]


class Header(NamedTuple):
    row_index: int  # NO_HEADER if the table has none
    match_count: int  # of the required names

    def get_names(self, rows: Rows) -> list[str]:
        if self.row_index == NO_HEADER:
            return [f"V{index + 1}" for index in range(max(map(len, rows), default=0))]
        return list(map(format_cell, rows[self.row_index])) if self.row_index < len(rows) else []

    def build_notes(self) -> list[Note]:
        if self.row_index < 1:
            return []
        text = (
            f"The header is on line {self.row_index + 1}, below "
            f"{format_count(self.row_index, 'skipped line')}. Row 1 is line {self.row_index + 2}."
        )
        return [Note("header_line", text)]


def find_header(rows: Rows, request: ReadRequest) -> Header:
    """Return the first row that has the most required names and is not a title.

    If no row has a required name, return the first row with the most words.
    """
    line = request.options.header
    if line == 0:
        return Header(NO_HEADER, 0)
    required_keys = set(map(make_name_key, request.required_names))
    row_indices = range(min(len(rows), MAX_SEARCHED_ROWS)) if line is None else [line - 1]
    table_width = max(map(len, rows), default=0)
    best_index = 0
    best_score = (0, -1)
    cell_count = 0
    for row_index in row_indices:
        texts = map(format_cell, rows[row_index] if row_index < len(rows) else ())
        filled = [text for text in texts if text]
        score = _score_row(filled, required_keys)
        # A class label may equal the target's name, so a later row replaces only a title.
        if score > best_score and (score[0] != best_score[0] or _is_title(best_score, score[1])):
            best_index = row_index
            best_score = score
        is_final = best_score[0] == len(required_keys) and not _is_title(best_score, table_width)
        cell_count += len(filled)
        if is_final or cell_count > MAX_SEARCHED_CELLS:
            break
    if line is None and best_score[0] == 0 and not request.training_dialect.has_header:
        return Header(NO_HEADER, 0)
    return Header(best_index, best_score[0])


def _score_row(texts: list[str], required_keys: set[str]) -> tuple[int, int]:
    """Return the count of required names, and of cells; without such a name, of words."""
    if match_count := len(required_keys.intersection(map(make_name_key, texts))):
        return match_count, len(texts)
    return 0, sum(_LETTER.search(text) is not None for text in texts)


def _is_title(score: tuple[int, int], width: int) -> bool:
    """Return whether a row with `score` is too narrow to be the header of `width` cells."""
    match_count, cell_count = score
    if match_count == 0 or cell_count <= MAX_TITLE_CELLS:
        return cell_count < width
    return cell_count < width - 1  # a column of row names has no name
