"""The fast path for long text tables, which parses with Apache Arrow on all cores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from cutline.core.arrays import Floats
from cutline.core.columns.column import ColumnFormat
from cutline.core.columns.normalization import DEFAULT_MISSING_CODES
from cutline.core.columns.number_format import OTHER_MARK
from cutline.tables.raw_table import Builders

THREAD_BLOCK_BYTES = 2**19
CHECKED_ROWS = 100  # of each column; a later cell that is no number sends its block to `csv`
_DICTIONARY_TYPE = pa.dictionary(pa.int32(), pa.string())


class BlockReader:
    """Parses regular blocks of a text table to the values that the `csv` module would give."""

    def __init__(
        self, builders: Builders, samples: Sequence[Sequence[str]], separator: str
    ) -> None:
        from pyarrow import csv

        formats = {index: builder.format for index, builder in builders.items()}
        marks = [item.number_format.decimal_mark for item in formats.values() if item.number_format]
        decimal_mark = max(OTHER_MARK, key=marks.count)
        numeric_indices = {
            index
            for index, column_format in formats.items()
            if _has_bare_numbers(samples[index], column_format, decimal_mark)
        }
        code_sets = [formats[index].missing_codes for index in numeric_indices]
        missing_codes = frozenset.intersection(*code_sets or [DEFAULT_MISSING_CODES])
        column_types = {
            str(index): pa.float64() if index in numeric_indices else _DICTIONARY_TYPE
            for index in builders
        }
        self._builders = list(builders.values())
        self._read_csv = csv.read_csv
        self._options = (
            csv.ReadOptions(
                column_names=list(map(str, range(len(samples)))), block_size=THREAD_BLOCK_BYTES
            ),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=column_types,
                include_columns=list(column_types),
                null_values=[*missing_codes, *(f" {code}" for code in missing_codes)],
                decimal_point=decimal_mark,
            ),
        )
        # Unlike `csv`, Arrow takes a quote after a space as part of the cell.
        self._spaced_quotes = (f'{separator} "'.encode(), b'  "', b'\n "')

    def add_block(self, block: bytes) -> int:
        """Add the block's rows and return their count. If it is irregular, add none."""
        if b'"' in block and any(quote in block for quote in self._spaced_quotes):
            return 0
        try:
            table = self._read_csv(pa.BufferReader(block), *self._options)
        except pa.ArrowInvalid:
            return 0
        line_count = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        if table.num_rows != line_count + (not block.endswith(b"\n")):
            return 0
        for builder, column in zip(self._builders, table.columns, strict=True):
            if column.type == _DICTIONARY_TYPE:
                for chunk in column.chunks:
                    indices = np.from_dlpack(chunk.indices)
                    builder.add_dictionary(chunk.dictionary.to_pylist(), indices)
            else:
                builder.add_numbers(np.concatenate(list(map(convert_floats, column.chunks))))
        return table.num_rows


def convert_floats(array: Any) -> Floats:
    """Return a float64 array with NaN for null. `to_numpy` would import pandas."""
    validity, values = array.buffers()
    stop = array.offset + len(array)
    numbers = np.frombuffer(values, np.float64, stop)
    if array.null_count:
        is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=stop, bitorder="little")
        numbers = np.where(is_valid, numbers, np.nan)
    return numbers[array.offset :]


def _has_bare_numbers(cells: Sequence[str], column_format: ColumnFormat, decimal_mark: str) -> bool:
    """Return whether Arrow can parse the first cells, except the first, which may be a unit."""
    number_format = column_format.number_format
    if number_format is None or number_format.unit or number_format.decimal_mark != decimal_mark:
        return False
    stripped = map(str.strip, cells[1:CHECKED_ROWS])
    filled = [cell for cell in stripped if cell not in column_format.missing_codes]
    return bool(filled) and all(
        OTHER_MARK[decimal_mark] not in cell and number_format.parse_number(cell) is not None
        for cell in filled
    )
