"""The cells that an xlsx or ods sheet displays as percentages, which calamine does not report."""

import posixpath
import re
import zipfile
from collections.abc import Iterator

Position = tuple[int, int]  # row index and column index

BUILT_IN_PERCENT_FORMATS = {"9", "10"}
MAX_REPEAT_COUNT = 2**20  # of an ods row or cell; a sheet has no more
_FORMAT_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_RELATIONSHIP_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def find_percent_cells(archive: zipfile.ZipFile, sheet_name: str) -> Iterator[Position]:
    parts = archive.namelist()
    if "content.xml" in parts:
        yield from _find_ods_cells(archive.read("content.xml"), sheet_name)
    elif "xl/styles.xml" in parts and "xl/workbook.xml" in parts:
        yield from _find_xlsx_cells(archive, sheet_name)


def _find_xlsx_cells(archive: zipfile.ZipFile, sheet_name: str) -> Iterator[Position]:
    styles = _find_percent_styles(archive.read("xl/styles.xml"))
    if not styles or (sheet_path := _find_sheet_path(archive, sheet_name)) is None:
        return
    pattern = rf'<(?:\w+:)?c(?=[^>]* s="(?:{"|".join(styles)})")[^>]* r="([A-Z]+)(\d+)"'
    for letters, row_number in re.findall(pattern.encode(), archive.read(sheet_path)):
        column_number = 0
        for letter in letters:
            column_number = 26 * column_number + letter - ord("A") + 1
        yield int(row_number) - 1, column_number - 1


def _find_percent_styles(styles_xml: bytes) -> list[str]:
    from xml.etree import ElementTree

    root = ElementTree.fromstring(styles_xml)
    format_ids = BUILT_IN_PERCENT_FORMATS.union(
        entry.get("numFmtId", "")
        for entry in root.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _FORMAT_LITERAL.sub("", entry.get("formatCode", ""))
    )
    styles = enumerate(root.iterfind("{*}cellXfs/{*}xf"))
    return [str(index) for index, style in styles if style.get("numFmtId") in format_ids]


def _find_sheet_path(archive: zipfile.ZipFile, sheet_name: str) -> str | None:
    from xml.etree import ElementTree

    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == sheet_name)
    for relationship in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels")):
        if relationship.get("Id") == sheet.get(_RELATIONSHIP_ID):
            return posixpath.join("xl", relationship.get("Target", "")).lstrip("/")
    return None


def _find_ods_cells(content_xml: bytes, sheet_name: str) -> Iterator[Position]:
    if b'value-type="percentage"' not in content_xml:
        return
    from xml.etree import ElementTree

    tables = ElementTree.fromstring(content_xml).iter(f"{_ODS_TABLE}table")
    table = next(table for table in tables if table.get(f"{_ODS_TABLE}name") == sheet_name)
    row_start = 0
    for row in table.iter(f"{_ODS_TABLE}table-row"):
        row_stop = row_start + _get_repeat_count(row.attrib, "rows")
        column_start = 0
        for cell in row:
            column_stop = column_start + _get_repeat_count(cell.attrib, "columns")
            if cell.get(_ODS_VALUE_TYPE) == "percentage":
                for row_index in range(row_start, row_stop):
                    yield from ((row_index, index) for index in range(column_start, column_stop))
            column_start = column_stop
        row_start = row_stop


def _get_repeat_count(attributes: dict[str, str], axis: str) -> int:
    return min(int(attributes.get(f"{_ODS_TABLE}number-{axis}-repeated", 1)), MAX_REPEAT_COUNT)
