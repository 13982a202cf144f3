"""SPSS, Stata and SAS files, with their labels, missing values, dates and weights."""

import codecs
import io
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cutline.core.columns.column import Value, Variable
from cutline.core.columns.messages import make_error
from cutline.core.columns.normalization import format_cell, normalize_text
from cutline.core.errors import InputError
from cutline.tables import limits
from cutline.tables.preprocessing.missing_codes import is_declared_missing, is_nonresponse_label
from cutline.tables.raw_table import RawTable, ReadRequest
from cutline.tables.readers.temporal import convert_temporal_cells

# The layout of an SPSS system file, whose weight variable pyreadstat does not report.
SAV_LAYOUT_CODE_OFFSET = 64
SAV_WEIGHT_INDEX_OFFSET = 76
SAV_HEADER_BYTES = 176
SAV_VARIABLE_RECORD_BYTES = 32
SAV_NUMERIC_TYPE = 0


def read_statistical_file(request: ReadRequest, *, extension: str) -> RawTable:
    _, metadata = _call_reader(request, extension, metadataonly=True)
    limits.check_shape(request.source, metadata.number_rows or 0, metadata.number_columns)
    cells_by_name, metadata = _call_reader(request, extension)
    names = list(cells_by_name)
    columns = []
    date_numbers = {}
    for index, name in enumerate(names):
        cells = _convert_cells(cells_by_name[name], name, metadata)
        display_format = metadata.original_variable_types.get(name) or ""
        columns.append(convert_temporal_cells(cells, display_format, extension))
        if columns[index] is not cells:
            date_numbers[index] = cells
    variables = [_read_variable(name, metadata) for name in names]

    def read_rows() -> Iterator[Sequence[Any]]:
        return zip(*map(_apply_value_labels, columns, variables, strict=True), strict=True)

    weight_index = None
    if extension == "sav":
        weight_index = _find_weight_index(request.data, names, metadata)
    return RawTable.from_columns(
        names,
        columns,
        read_rows=read_rows,
        variables=dict(enumerate(variables)),
        weight_index=weight_index,
        date_numbers=date_numbers,
    )


def _call_reader(request: ReadRequest, extension: str, **options: Any) -> tuple[Any, Any]:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{request.source} is an SPSS, Stata or SAS file. "
            "To read it: pip install 'cutline[stats]'"
        ) from None
    readers: dict[str, Any] = {
        "sav": pyreadstat.read_sav,
        "dta": pyreadstat.read_dta,
        "sas7bdat": pyreadstat.read_sas7bdat,
        "xpt": pyreadstat.read_xport,
    }
    if extension != "xpt":
        options["user_missing"] = True
    if request.options.encoding:  # iconv knows iso8859-1, but not its Python alias latin-1
        options["encoding"] = codecs.lookup(request.options.encoding).name.replace("_", "-")
    try:
        return readers[extension](
            io.BytesIO(request.data),
            output_format="dict",
            disable_datetime_conversion=True,
            **options,
        )
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if not isinstance(error, UnicodeError) and "encod" not in str(error):
            raise
        raise make_error(
            f"Cannot decode the text in {request.source} ({error}). Specify `encoding`."
        ) from error


def _convert_cells(cells: list[Any], name: str, metadata: Any) -> list[Any]:
    if metadata.readstat_variable_types[name] == "float":  # single precision: the shortest decimals
        numbers = np.array([cell if type(cell) is float else 0 for cell in cells], np.float32)
        decimals = numbers.astype(str).astype(float).tolist()
        cells = [
            decimal if type(cell) is float else cell
            for cell, decimal in zip(cells, decimals, strict=True)
        ]
    if metadata.missing_user_values.get(name):  # Stata's .a to .z, and SAS's .A to .Z
        cells = [f".{cell}" if type(cell) is str else cell for cell in cells]
    return cells


def _read_variable(name: str, metadata: Any) -> Variable:
    is_numeric = metadata.readstat_variable_types[name] != "string"
    letters = metadata.missing_user_values.get(name, ())
    value_labels: dict[Value, str] = {}
    for code, label in metadata.variable_value_labels.get(name, {}).items():
        if isinstance(code, str):
            code = f".{code}" if is_numeric else normalize_text(code)
        if text := normalize_text(label):
            value_labels[code] = text
    missing_codes = {f".{letter}" for letter in letters}
    missing_ranges = []
    for bounds in metadata.missing_ranges.get(name, ()):
        if bounds["lo"] == bounds["hi"]:
            missing_codes.add(normalize_text(format_cell(bounds["lo"])))
        else:
            missing_ranges.append((bounds["lo"], bounds["hi"]))
    label = normalize_text(metadata.column_names_to_labels.get(name) or "")
    return Variable(label, value_labels, frozenset(missing_codes), tuple(missing_ranges))


def _apply_value_labels(cells: list[Any], variable: Variable) -> list[Any]:
    """Return a categorical column as its labels. A measurement keeps all its codes."""
    labels = variable.value_labels
    if not labels:
        return cells
    values = {
        cell
        for cell in set(cells)
        if cell not in (None, "") and cell == cell and not is_declared_missing(cell, variable)
    }
    has_real_labels = any(
        not is_declared_missing(code, variable) and not is_nonresponse_label(label)
        for code, label in labels.items()
    )
    if not has_real_labels or not values <= labels.keys():
        return cells
    return [labels.get(cell, cell) for cell in cells]


def _find_weight_index(data: bytes, names: list[str], metadata: Any) -> int | None:
    """Return the index of the variable that WEIGHT BY had selected when the file was saved."""
    is_little_endian = data[SAV_LAYOUT_CODE_OFFSET] != 0
    byte_order = "<" if is_little_endian else ">"
    (record_count,) = struct.unpack_from(f"{byte_order}i", data, SAV_WEIGHT_INDEX_OFFSET)
    if record_count <= 0:
        return None
    # A string spans several records, so the variable is identified by its rank among the numeric.
    numeric_count = 0
    offset = SAV_HEADER_BYTES
    for _ in range(record_count):
        _, variable_type, has_label, missing_count = struct.unpack_from(
            f"{byte_order}4i", data, offset
        )
        offset += SAV_VARIABLE_RECORD_BYTES
        if has_label:
            (label_bytes,) = struct.unpack_from(f"{byte_order}i", data, offset)
            offset += 4 + (label_bytes + 3) // 4 * 4
        offset += 8 * abs(missing_count)
        numeric_count += variable_type == SAV_NUMERIC_TYPE
    types = metadata.readstat_variable_types
    numeric_indices = [index for index, name in enumerate(names) if types[name] != "string"]
    return numeric_indices[numeric_count - 1]
