"""Spreadsheets: xlsx, xlsb, xls and ods."""

import io
import zipfile
from typing import Any, NamedTuple

from python_calamine import (
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from cutline.core.columns.messages import make_note
from cutline.core.columns.normalization import Percentage, format_cell, make_name_key
from cutline.core.encoding import FileDialect
from cutline.core.errors import InputError
from cutline.core.formatting import format_list, quote_value
from cutline.tables import limits
from cutline.tables.raw_table import RawTable, ReadRequest
from cutline.tables.readers.header import MAX_SEARCHED_ROWS, NO_HEADER, Header, find_header
from cutline.tables.readers.percent_cells import find_percent_cells

Rows = list[list[Any]]

# The stream that holds an encrypted xlsx file inside an OLE container.
_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")


class _Sheet(NamedTuple):
    cells: Any  # calamine's sheet
    merged_ranges: list[Any]
    header: Header


def read_workbook(request: ReadRequest) -> RawTable:
    archive = _open_archive(request)
    try:
        if archive is None and _ENCRYPTED_STREAM_NAME in request.data:
            raise PasswordError
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(request.data))
    except PasswordError:
        raise InputError(
            f"{request.source} is protected by a password. Save a copy without one."
        ) from None
    is_ods = archive is not None and "content.xml" in archive.namelist()
    sheet = _select_sheet(workbook, request, has_merged_ranges=not is_ods)
    rows = _read_rows(sheet.cells, sheet.merged_ranges)
    if archive is not None:
        _mark_percentages(rows, archive, sheet.cells.name)
    body_start = sheet.header.row_index + 1

    def read_rows() -> Rows:
        error_rows = sheet.cells.to_python(skip_empty_area=False, preserve_errors=True)
        return list(
            map(_restore_error_cells, rows[body_start:], error_rows[body_start:], strict=True)
        )

    notes = sheet.header.build_notes()
    if request.options.sheet is None and len(workbook.sheet_names) > 1:
        others = [name for name in workbook.sheet_names if name != sheet.cells.name]
        name = quote_value(sheet.cells.name)
        text = f"Sheet {name} is read; `sheet` selects {format_list(others)}."
        notes.insert(0, make_note("selected_sheet", text))
    return RawTable.from_rows(
        sheet.header.get_names(rows),
        rows[body_start:],
        read_rows=read_rows,
        notes=notes,
        is_hand_edited=True,
        dialect=FileDialect(has_header=sheet.header.row_index != NO_HEADER),
    )


def _open_archive(request: ReadRequest) -> zipfile.ZipFile | None:
    """Return the zip archive of an xlsx, xlsb or ods file, or None for xls."""
    if not request.data.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(request.data))
    limits.check_unpacked_size(request.source, sum(part.file_size for part in archive.infolist()))
    if not any(part == "content.xml" or "workbook" in part.lower() for part in archive.namelist()):
        raise InputError(f"{request.source} is a zip archive, not a workbook. Extract the table.")
    return archive


def _select_sheet(
    workbook: CalamineWorkbook, request: ReadRequest, *, has_merged_ranges: bool
) -> _Sheet:
    """Return the first sheet that has the required columns and is not a codebook."""
    best_sheet = None
    best_score = (-1, False)
    for name in _list_sheet_names(workbook, request):
        cells = workbook.get_sheet_by_name(name, load_merged_cells=has_merged_ranges)
        if cells.end is None:
            continue
        limits.check_shape(request.source, cells.end[0] + 1, cells.end[1] + 1, is_sheet=True)
        merged_ranges = list(cells.merged_cell_ranges or ()) if has_merged_ranges else []
        head = _read_rows(cells, merged_ranges, MAX_SEARCHED_ROWS + (request.options.header or 0))
        header = find_header(head, request)
        score = (header.match_count, header.match_count > 0 and _has_data(head, header, request))
        if score > best_score:
            best_sheet = _Sheet(cells, merged_ranges, header)
            best_score = score
        if best_score == (len(request.required_names), True):
            break
    if best_sheet is None:
        scope = "" if request.options.sheet is None else " on that sheet"
        raise InputError(f"{request.source} has no cells{scope}.")
    return best_sheet


def _has_data(rows: Rows, header: Header, request: ReadRequest) -> bool:
    """Return False for a codebook, in which only other unique names follow a required name."""
    required_keys = set(map(make_name_key, request.required_names))
    keys = map(make_name_key, header.get_names(rows))
    index = next(index for index, key in enumerate(keys) if key in required_keys)
    cells = [row[index] for row in rows[header.row_index + 1 :] if row[index] is not None]
    return len(set(cells)) < len(cells) or not all(isinstance(cell, str) for cell in cells)


def _list_sheet_names(workbook: CalamineWorkbook, request: ReadRequest) -> list[str]:
    if request.options.sheet is None:
        sheets = [item for item in workbook.sheets_metadata if item.typ == SheetTypeEnum.WorkSheet]
        visible = [sheet for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        return [sheet.name for sheet in visible or sheets]
    names = workbook.sheet_names
    requested = format_cell(request.options.sheet)
    matches = [
        *(name for name in names if name == requested),
        *(name for name in names if make_name_key(name) == make_name_key(requested)),
        *(name for number, name in enumerate(names, 1) if str(number) == requested),
    ]
    if not matches:
        raise InputError(
            f"{request.source} has no sheet {requested!r}. Its sheets are {format_list(names)}."
        )
    return matches[:1]


def _read_rows(cells: Any, merged_ranges: list[Any], row_count: int | None = None) -> Rows:
    """Return the rows from A1 on. A vertically merged cell gives its value to each of its rows."""
    rows = cells.to_python(skip_empty_area=False, nrows=row_count, empty_as_none=True)
    for (top, left), (bottom, right) in merged_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


def _mark_percentages(rows: Rows, archive: zipfile.ZipFile, sheet_name: str) -> None:
    for row_index, column_index in find_percent_cells(archive, sheet_name):
        row = rows[row_index] if row_index < len(rows) else []
        if column_index < len(row) and type(row[column_index]) in (int, float):
            row[column_index] = Percentage(row[column_index])


def _restore_error_cells(row: list[Any], error_row: list[Any]) -> list[Any]:
    return [
        original.value if isinstance(original, CellError) else cell
        for cell, original in zip(row, error_row, strict=True)
    ]
