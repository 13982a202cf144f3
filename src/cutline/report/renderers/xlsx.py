"""A document as an xlsx workbook: the summary, a sheet for each table, and live formulas."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from rich.cells import cell_len

from cutline.core.results import ResultTable
from cutline.report.documents.document import Document
from cutline.report.renderers.formulas import add_live_rule
from cutline.report.renderers.text import format_table
from cutline.tables.writers.workbook import MAX_SHEET_ROWS, Workbook, open_workbook

# Widths are in characters.
SUMMARY_WIDTH = 120
MIN_COLUMN_WIDTH = 11
MAX_COLUMN_WIDTH = 50
COLUMN_PADDING = 2
MEASURED_ROWS = 200


def write_workbook(path: Path, document: Document) -> None:
    content = document.content
    tables = document.list_tables()
    if document.record_table and document.record_table not in tables:
        tables.append(document.record_table)
    tables += document.sheets
    notes = [*content.notes, *(f"{table.title}: {table.note}" for table in tables if table.note)]
    provenance = [f"{name}: {value}" for name, value in document.provenance]
    paragraphs = [
        content.summary,
        document.equation,
        ["Methods", *document.methods] if document.methods else [],
        provenance,
        notes,
        ["Appendix", *document.appendix] if document.appendix else [],
    ]
    with open_workbook(path) as workbook:
        _add_summary(workbook, content.title, paragraphs)
        for live_rule in document.live_rules:
            add_live_rule(workbook, live_rule)
        for table in tables:
            _add_table(workbook, table)


def _add_summary(workbook: Workbook, title: str, paragraphs: Sequence[Sequence[str]]) -> None:
    sheet = workbook.add_sheet("Summary")
    sheet.set_column(0, 0, SUMMARY_WIDTH, workbook.book.add_format({"text_wrap": True}))
    workbook.write_row(sheet, 0, [title], workbook.bold)
    lines = (line for paragraph in paragraphs if paragraph for line in ("", *paragraph))
    for row, line in enumerate(lines, 1):
        workbook.write_row(sheet, row, [line])


def _add_table(workbook: Workbook, table: ResultTable) -> None:
    """A table that is longer than a sheet continues on the next."""
    measured_rows = [table.columns, *format_table(table, MEASURED_ROWS).rows]
    widths = [
        max(map(cell_len, cells)) + COLUMN_PADDING for cells in zip(*measured_rows, strict=True)
    ]
    rows = iter(table.rows)
    rows_per_sheet = MAX_SHEET_ROWS - 1
    for _ in range(0, max(len(table.rows), 1), rows_per_sheet):
        sheet = workbook.add_table(table.title, table.columns, islice(rows, rows_per_sheet))
        for index, width in enumerate(widths):
            sheet.set_column(index, index, min(max(width, MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH))
