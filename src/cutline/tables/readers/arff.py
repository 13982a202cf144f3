"""Weka's ARFF. Declared types are ignored, as files often declare measurements nominal."""

import re

from cutline.core.encoding import FileDialect
from cutline.core.errors import InputError
from cutline.tables import limits
from cutline.tables.raw_table import RawTable, ReadRequest
from cutline.tables.readers.source import convert_to_utf8

WEIGHT_COLUMN = "instance weight"
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)")
_DATA_SECTION = re.compile(r"(?im)^[ \t]*@data\b")
_SPECIAL_CHARACTER = re.compile("['\"\t%]")
_COMMENT = re.compile(rf"({_QUOTED})|(?<=[\s,])%.*")
_DELIMITED_CELL = re.compile(rf"(?:^|[,\t])\s*+({_QUOTED}|[^,\t]*)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
_WEIGHT = re.compile(r"[\s,]+\{\s*([^{}\s]+)\s*\}$")


def read_arff(request: ReadRequest) -> RawTable:
    source = request.source
    data, notes = convert_to_utf8(request)
    declarations, *body = _DATA_SECTION.split(data.decode(), maxsplit=1)
    if not body:
        raise InputError(f"{source} is an ARFF file without a @data line.")
    names = list(map(_remove_quotes, _ATTRIBUTE.findall(declarations)))
    lines = [line for line in map(_strip_comment, body[0].splitlines()) if line]
    limits.check_shape(source, len(lines), len(names))
    rows = []
    weights = {}
    for index, line in enumerate(lines):
        if line.startswith("{"):
            raise InputError(f"{source} is sparse ARFF, which is not read. Save it as CSV.")
        if line.endswith("}") and (weight := _WEIGHT.search(line)):
            weights[index] = weight[1]
            line = line[: weight.start()]
        rows.append(row := _split_line(line, len(names)))
        if len(row) != len(names):
            raise InputError(
                f"{source}, data row {index + 1}, has {len(row)} cells for {len(names)} attributes."
            )
    weight_index = None
    if weights:
        weight_index = len(names)
        names.append(WEIGHT_COLUMN)
        rows = [[*row, weights.get(index, "1")] for index, row in enumerate(rows)]
    dialect = FileDialect(request.options.encoding)
    return RawTable.from_rows(
        names, rows, notes=notes, weight_index=weight_index, is_text=True, dialect=dialect
    )


def _strip_comment(line: str) -> str:
    if "%" in line:
        line = _COMMENT.sub(r"\1", f" {line}")
    return line.strip()


def _split_line(line: str, attribute_count: int) -> list[str]:
    """Split at commas, which allows unquoted spaces; or else at spaces too, as Weka does."""
    if _SPECIAL_CHARACTER.search(line):
        cells = list(map(_remove_quotes, _DELIMITED_CELL.findall(line)))
    else:
        cells = line.split(",")
    if len(cells) == attribute_count + 1 and not cells[-1]:
        cells.pop()
    if len(cells) == attribute_count:
        return cells
    return list(map(_remove_quotes, _TOKEN.findall(line)))


def _remove_quotes(cell: str) -> str:
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if cell.startswith(("'", '"')) else cell
