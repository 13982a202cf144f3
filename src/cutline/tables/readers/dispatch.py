"""Choosing a file's reader by its first bytes, so that pipes and wrong extensions work.

To add a format, write a module with a function from `ReadRequest` to `RawTable` (see
`RawTable.from_rows`), and add an entry to `FILE_FORMATS`. Import a slow library inside a function,
so that only a file of that format pays for it.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cutline.core.columns.messages import make_error
from cutline.core.errors import InputError
from cutline.tables.raw_table import RawTable, ReadRequest
from cutline.tables.readers.arff import read_arff
from cutline.tables.readers.delimited import read_delimited
from cutline.tables.readers.readstat import read_statistical_file


class TableFormat(NamedTuple):
    description: str
    signature: bytes  # a regular expression for the first bytes
    read: Callable[[ReadRequest], RawTable]
    has_sheets: bool = False


def _read_workbook(request: ReadRequest) -> RawTable:
    from cutline.tables.readers.spreadsheet import read_workbook

    return read_workbook(request)


def _read_parquet(request: ReadRequest) -> RawTable:
    from cutline.tables.readers.parquet import read_parquet

    return read_parquet(request)


def _make_statistical_format(description: str, signature: bytes, extension: str) -> TableFormat:
    return TableFormat(description, signature, partial(read_statistical_file, extension=extension))


FILE_FORMATS = (
    TableFormat("a workbook", rb"PK\x03\x04|\xd0\xcf\x11\xe0", _read_workbook, has_sheets=True),
    TableFormat("Parquet", rb"PAR1[\x00-\x08\x15]", _read_parquet),
    _make_statistical_format("an SPSS file", rb"\$FL[23]", "sav"),
    _make_statistical_format("a Stata file", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", "dta"),
    _make_statistical_format("a SAS file", rb"\x00{12}\xc2\xea\x81\x60", "sas7bdat"),
    _make_statistical_format("a SAS transport file", rb"HEADER RECORD\*{7}LIB", "xpt"),
    TableFormat("ARFF", rb"(?i)(\xef\xbb\xbf)?(\s*+%.*+)*+\s*+@relation\s", read_arff),
    TableFormat("delimited text", rb"", read_delimited),  # last: it matches any file
)
UNSUPPORTED_FORMATS = {
    "JSON": rb'\s*(\[\s*)?\{\s*"',
    "HTML or XML": rb"(?i)\s*<(!doctype |html[ >]|\?xml |table[ >])",
}


def read_raw_table(request: ReadRequest) -> RawTable:
    source = request.source
    if not request.data or request.data.isspace():
        raise InputError(f"{source} is empty.")
    for description, signature in UNSUPPORTED_FORMATS.items():
        if re.match(signature, request.data):
            raise InputError(f"{source} is {description}, which is not read. Save it as CSV.")
    file_format = next(entry for entry in FILE_FORMATS if re.match(entry.signature, request.data))
    if request.options.sheet is not None and not file_format.has_sheets:
        raise make_error(f"`sheet` is specified, but {source} is not a workbook.")
    try:
        return file_format.read(request)
    except BaseException as error:
        if not _is_library_error(error):
            raise
        raise InputError(f"Cannot read {source} as {file_format.description}: {error}") from error


def _is_library_error(error: BaseException) -> bool:
    """Each library has its own undocumented errors for a damaged file."""
    if isinstance(error, InputError | MemoryError):
        return False
    # A panic in calamine's Rust code raises a BaseException whose class cannot be imported.
    return isinstance(error, Exception) or type(error).__name__ == "PanicException"
