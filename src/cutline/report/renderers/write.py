"""Writing a document in the format that the file's suffix selects."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from cutline.report.documents.document import Chart, Document
from cutline.runtime.files import atomic_write, write_text

HTML_SUFFIXES = (".html", ".htm")
XLSX_SUFFIX = ".xlsx"
JSON_SUFFIX = ".json"
SPREADSHEET_SUFFIXES = (XLSX_SUFFIX, ".csv", ".tsv")
REPORT_SUFFIXES = (*HTML_SUFFIXES, *SPREADSHEET_SUFFIXES, JSON_SUFFIX)


def write_report(path: Path, document: Document) -> None:
    """Write `document` to `path`. Each format's library is imported only if it is needed."""
    suffix = path.suffix.lower()
    if suffix in HTML_SUFFIXES:
        from cutline.report.renderers.html import render_page

        write_text(path, render_page(document))
    elif suffix == XLSX_SUFFIX:
        from cutline.report.renderers.xlsx import write_workbook

        write_workbook(path, document)
    elif suffix == JSON_SUFFIX:
        write_text(path, format_json(document.data) + "\n")
    else:
        from cutline.tables.writers.write import write_table

        table = document.record_table or document.content.tables[0]
        write_table(path, table.columns, table.rows)


def write_chart(path: Path, chart: Chart) -> None:
    """Write `chart` as SVG or PNG, according to the suffix of `path`."""
    from cutline.report.plots.images import render_image

    with atomic_write(path) as file:
        file.write(render_image(chart, path.suffix.lower().removeprefix(".")))


def format_json(data: dict[str, Any]) -> str:
    """Return strict JSON: arrays become lists, and numbers that are not finite become null."""
    return json.dumps(_to_json_value(data), allow_nan=False)


def _to_json_value(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        is_finite = value.dtype.kind in "biuf" and np.isfinite(value).all()
        return value.tolist() if is_finite else _to_json_value(value.tolist())
    if isinstance(value, dict):
        return {str(key): _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
