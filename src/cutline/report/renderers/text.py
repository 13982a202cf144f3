"""Formatting of numbers, table cells and users' text, shared by all renderers."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from cutline.core.results import Cell, ResultTable
from cutline.report.documents.truncation import truncate_table

SIGNIFICANT_DIGITS = 4
MAX_POSITIONAL_MAGNITUDE = 1e15  # larger values get an exponent
# Cells of these magnitudes keep `CELL_DECIMALS`, because readers may subtract two of them.
MIN_FIXED_POINT_MAGNITUDE = 10
MAX_FIXED_POINT_MAGNITUDE = 1e6
CELL_DECIMALS = 3
MAX_ALIGNED_DECIMALS = 5  # a column that needs more is formatted cell by cell
# Control characters and bidirectional overrides would move the cursor or reorder a line.
_CONTROL_CHARACTER = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class FormattedTable(NamedTuple):
    rows: list[tuple[str, ...]]
    is_numeric: list[bool]  # by column
    note: str


def escape_control_characters(text: object) -> str:
    return _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], str(text))


def format_significant(value: float) -> str:
    """Format `value` with four significant digits, or with all digits of its integer part."""
    if 10**SIGNIFICANT_DIGITS <= abs(value) < MAX_POSITIONAL_MAGNITUDE:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{SIGNIFICANT_DIGITS}g}"  # adding 0.0 removes the sign of -0.0


def format_table(table: ResultTable, max_rows: int) -> FormattedTable:
    """Format the first `max_rows` rows of `table` as escaped text."""
    table = truncate_table(table, max_rows)
    columns = [[row[index] for row in table.rows] for index in range(len(table.columns))]
    if table.row_decimals:
        rows = [
            tuple(_format_cell(cell, decimals) for cell in row)
            for row, decimals in zip(table.rows, table.row_decimals, strict=False)
        ]
    else:
        rows = list(zip(*map(_format_column, columns), strict=True))
    return FormattedTable(
        rows=rows,
        is_numeric=[any(map(_is_number, column)) for column in columns],
        note=escape_control_characters(table.note.strip()),
    )


def _is_number(cell: Cell) -> bool:
    return not isinstance(cell, str | bool | None)


def _format_column(cells: Sequence[Cell]) -> list[str]:
    decimals = _find_common_decimals(cells)
    return [_format_cell(cell, decimals) for cell in cells]


def _find_common_decimals(cells: Sequence[Cell]) -> int | None:
    """Return the decimals that align the floats in `cells`, or None if their scales differ."""
    values = [cell for cell in cells if isinstance(cell, float) and math.isfinite(cell)]
    texts = list(map(_format_float, values))
    has_exponent = any("e" in text for text in texts)
    if has_exponent or any(abs(value) >= MAX_FIXED_POINT_MAGNITUDE for value in values):
        return None
    decimals = max((len(text.partition(".")[2]) for text in texts), default=0)
    return decimals if decimals <= MAX_ALIGNED_DECIMALS else None


def _format_cell(cell: Cell, decimals: int | None) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "-"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return _format_float(cell) if decimals is None else f"{cell + 0.0:,.{decimals}f}"
    return escape_control_characters(cell)


def _format_float(value: float) -> str:
    if MIN_FIXED_POINT_MAGNITUDE <= abs(value) < MAX_FIXED_POINT_MAGNITUDE:
        return f"{value:,.{CELL_DECIMALS}f}".rstrip("0").removesuffix(".")
    return format_significant(value)
