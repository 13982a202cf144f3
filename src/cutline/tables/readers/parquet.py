"""Apache Parquet."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from cutline.core.columns.column import ColumnBuilder
from cutline.core.notes import Note
from cutline.tables import limits
from cutline.tables.raw_table import SAMPLE_ROWS, Builders, RawTable, ReadRequest
from cutline.tables.readers.arrow import convert_floats

BATCH_ROWS = 2**14


def read_parquet(request: ReadRequest) -> RawTable:
    file = parquet.ParquetFile(pa.BufferReader(request.data))
    metadata = file.metadata
    limits.check_shape(request.source, metadata.num_rows, metadata.num_columns)
    row_groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_file_size(request.source, sum(group.total_byte_size for group in row_groups))
    table = file.read()
    columns = list(map(_cast_to_python_type, table.columns))

    def load_columns(builders: Builders) -> list[Note]:
        for index, builder in builders.items():
            _add_column(builder, columns[index])
        return []

    def read_rows() -> Iterator[Sequence[Any]]:
        for start in range(0, table.num_rows, BATCH_ROWS):
            batch = (column[start : start + BATCH_ROWS].to_pylist() for column in columns)
            yield from zip(*batch, strict=True)

    samples = [column[:SAMPLE_ROWS].to_pylist() for column in columns]
    return RawTable(table.column_names, samples, load_columns, read_rows)


def _cast_to_python_type(column: Any) -> Any:
    """Cast a column to a type whose values Python represents as they were written."""
    if pa.types.is_float32(column.type):
        return column.cast(pa.string()).cast(pa.float64())  # the shortest decimals
    if getattr(column.type, "unit", None) != "ns":
        return column
    # Only pandas has nanosecond objects.
    if pa.types.is_timestamp(column.type):
        microsecond_type = pa.timestamp("us", column.type.tz)
    else:
        microsecond_type = pa.time64("us") if pa.types.is_time(column.type) else pa.duration("us")
    try:
        return column.cast(microsecond_type)
    except pa.ArrowInvalid:  # the cast would lose digits
        return column.cast(pa.string())


def _add_column(builder: ColumnBuilder, column: Any) -> None:
    is_integer = pa.types.is_integer(column.type) and builder.format.number_format is not None
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())  # correctly rounded
    if is_integer or pa.types.is_floating(column.type):
        for chunk in column.cast(pa.float64(), safe=False).chunks:
            builder.add_numbers(convert_floats(chunk))
    else:
        for start in range(0, len(column), BATCH_ROWS):
            builder.add_cells(column[start : start + BATCH_ROWS].to_pylist())
