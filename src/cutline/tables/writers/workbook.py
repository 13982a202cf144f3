"""Tables to xlsx. Text is written as text, never as a formula."""

import datetime
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any

from cutline.core.columns.normalization import Percentage, format_cell
from cutline.core.errors import InputError, OutputError
from cutline.runtime.files import PathName, atomic_write

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
MAX_SHEET_NAME_LENGTH = 31
MAX_DIGITS = 15  # of a number in a spreadsheet
MIN_DATE = datetime.date(1900, 3, 1)  # spreadsheets lack earlier dates, or disagree on them
MIN_COLUMN_WIDTH = 12
MAX_COLUMN_WIDTH = 40
PERCENT_FORMAT = "0.0#%"
_TEMPORAL_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class Workbook:
    """An xlsx file that is being written. `book` is XlsxWriter's, for formats and formulas."""

    def __init__(self, book: Any) -> None:
        self.book = book
        self.bold = book.add_format({"bold": True})
        self._percent_style = book.add_format({"num_format": PERCENT_FORMAT})
        self._temporal_styles = {
            cell_type: book.add_format({"num_format": code})
            for cell_type, code in _TEMPORAL_FORMATS.items()
        }

    def add_sheet(self, title: str) -> Any:
        """Add a sheet under the nearest name to `title` that is valid and unused."""
        stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", title).strip() or "Sheet"
        used_names = {sheet.name.lower() for sheet in self.book.worksheets()}
        name = stem[:MAX_SHEET_NAME_LENGTH]
        copy_number = 1
        while name.lower() in used_names:
            copy_number += 1
            suffix = f" {copy_number}"
            name = stem[: MAX_SHEET_NAME_LENGTH - len(suffix)] + suffix
        return self.book.add_worksheet(name)

    def add_table(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Any:
        """Add a sheet with a bold, frozen header, and return it."""
        sheet = self.add_sheet(title)
        sheet.freeze_panes(1, 0)
        for index, name in enumerate(columns[:MAX_SHEET_COLUMNS]):
            width = min(max(len(name) + 2, MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH)
            sheet.set_column(index, index, width)
        self.write_row(sheet, 0, columns, self.bold)
        for row_index, row in enumerate(rows, 1):
            self.write_row(sheet, row_index, row)
        return sheet

    def write_row(self, sheet: Any, row: int, cells: Sequence[Any], style: Any = None) -> None:
        """Write cells from the first column on. `row` counts from 0."""
        if row >= MAX_SHEET_ROWS or len(cells) > MAX_SHEET_COLUMNS:
            raise InputError(
                f"An xlsx sheet holds {MAX_SHEET_ROWS:,} rows and {MAX_SHEET_COLUMNS:,} columns, "
                "and this table has more. Write CSV instead."
            )
        for column, cell in enumerate(cells):
            if cell is None or cell == "" or cell != cell:
                continue
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell, style)
            elif isinstance(cell, Percentage):
                sheet.write_number(row, column, cell, self._percent_style)
            elif _is_storable_number(cell):
                sheet.write_number(row, column, cell, style)
            elif _is_storable_temporal(cell):
                sheet.write_datetime(row, column, cell, self._temporal_styles[type(cell)])
            else:
                _write_text(sheet, row, column, format_cell(cell), style)


@contextmanager
def open_workbook(path: PathName) -> Iterator[Workbook]:
    """Yield a workbook that is saved atomically. Write each sheet's rows from the top down."""
    import xlsxwriter

    with atomic_write(path) as file, TemporaryDirectory() as scratch_directory:
        options = {
            "constant_memory": True,
            "tmpdir": scratch_directory,
            "strings_to_formulas": False,
        }
        buffer = io.BytesIO()
        book = xlsxwriter.Workbook(buffer, options)
        yield Workbook(book)
        try:
            book.close()
        except xlsxwriter.exceptions.XlsxFileError as error:
            raise OutputError(f"Cannot write {path}: {error}.") from error
        file.write(buffer.getbuffer())


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if len(text) > MAX_CELL_CHARACTERS:
        raise InputError(f"Row {row} has a text that is too long for xlsx. Write CSV instead.")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter's own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text, style)


def _is_storable_number(cell: Any) -> bool:
    """Return whether a spreadsheet holds `cell` as a number without losing digits."""
    if isinstance(cell, float):
        return math.isfinite(cell)
    if isinstance(cell, Decimal):
        return len(cell.normalize().as_tuple().digits) <= MAX_DIGITS
    return hasattr(cell, "__index__") and abs(cell) < 10**MAX_DIGITS


def _is_storable_temporal(cell: Any) -> bool:
    if type(cell) not in _TEMPORAL_FORMATS or getattr(cell, "tzinfo", None) is not None:
        return False
    if isinstance(cell, datetime.timedelta):
        return cell >= datetime.timedelta()
    return isinstance(cell, datetime.time) or cell.toordinal() >= MIN_DATE.toordinal()
