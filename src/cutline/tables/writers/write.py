"""A table to a file, in the format that the file's extension selects."""

from collections.abc import Sequence
from pathlib import Path

from cutline.runtime.files import PathName
from cutline.tables.writers.delimited import Rows, write_csv
from cutline.tables.writers.workbook import open_workbook


def write_table(path: PathName, columns: Sequence[str], rows: Rows, title: str = "Table") -> None:
    """Write one table as xlsx, TSV or CSV. `title` names the sheet."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        with open_workbook(path) as workbook:
            workbook.add_table(title, columns, rows)
    else:
        write_csv(path, columns, rows, "\t" if suffix == ".tsv" else ",")
