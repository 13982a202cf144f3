"""A raw table to a `Table`: unique names, parsed columns, and the rows that are data."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools
from cutline.core.columns.column import NO_METADATA, Column, ColumnBuilder, ColumnFormat
from cutline.core.columns.messages import make_error
from cutline.core.columns.normalization import format_cell, normalize_text
from cutline.core.columns.table import NameIndex, Table
from cutline.core.formatting import format_list, format_row_ranges
from cutline.core.notes import Note
from cutline.tables.preprocessing.non_data_rows import NUMBER_PREFIX, skip_non_data_rows
from cutline.tables.raw_table import RawTable


class ColumnNames(NamedTuple):
    lookup: NameIndex
    unnamed_indices: set[int]
    notes: list[Note]


def name_columns(raw_table: RawTable, source: str) -> ColumnNames:
    """Give each column a unique name. Every copy of a repeated name is numbered."""
    names = list(map(normalize_text, raw_table.names))
    if not all(names) and raw_table.is_hand_edited:
        names = _fill_from_second_header_row(names, raw_table)
    unnamed_indices = {index for index, name in enumerate(names) if not name}
    names = [name or f"column {number}" for number, name in enumerate(names, 1)]
    counts = Counter(names)
    copy_numbers = {name: 0 for name, count in counts.items() if count > 1}
    for index, name in enumerate(names):
        while name in copy_numbers and names[index] in counts:
            copy_numbers[name] += 1
            names[index] = f"{name} ({copy_numbers[name]})"
    notes = []
    if copy_numbers:
        text = f"Columns that share a name are numbered (1), (2), ...: {format_list(copy_numbers)}."
        notes.append(Note("repeated_names", text))
    if not names or not len(raw_table.samples[0]):
        raise _make_no_rows_error(source, raw_table.notes)
    return ColumnNames(NameIndex(source, names), unnamed_indices, notes)


def parse_table(
    raw_table: RawTable,
    names: ColumnNames,
    formats: Sequence[ColumnFormat],
    known_levels: Collection[str] = (),
) -> Table:
    """Parse all columns. A row is never taken for a total because of one of `known_levels`."""
    builders = dict(enumerate(map(ColumnBuilder, formats)))
    notes = raw_table.notes + raw_table.load_columns(builders)
    columns = []
    for index, builder in builders.items():
        column = builder.build_column(names.lookup.names[index])
        column.variable = raw_table.variables.get(index, NO_METADATA)
        column.is_unnamed = index in names.unnamed_indices
        columns.append(column)
    is_data = _find_filled_rows(columns)
    is_inner_blank = ~is_data & np.logical_or.accumulate(is_data[::-1])[::-1]
    if is_inner_blank.any():
        notes.append(Note("empty_rows", f"Skipped as empty: {format_row_ranges(is_inner_blank)}."))
    table = Table(names.lookup, columns, is_data, notes)
    if raw_table.is_hand_edited:
        skip_non_data_rows(table, raw_table.names, known_levels)
    if not is_data.any():
        raise _make_no_rows_error(table.source, notes)
    notes += names.notes
    return table


def reparse_as_text(raw_table: RawTable, table: Table, columns: Collection[Column]) -> None:
    """Restore the spelling of codes, such as 007 or 1E3, that were parsed as numbers."""
    builders: Mapping[int, ColumnBuilder] = {
        table.names.get_index(column.name): ColumnBuilder(
            column.format._replace(number_format=None)
        )
        for column in columns
        if column.format.number_format is not None and not np.isnan(column.numbers).all()
    }
    if builders:
        raw_table.load_columns(builders)
    for index, builder in builders.items():
        column = table.columns[index]
        parsed = builder.build_column(column.name)
        parsed.erase_rows(~table.is_data)
        column.numbers = parsed.numbers
        column.text_indices = parsed.text_indices
        column.texts = parsed.texts
        column.format = parsed.format


def count_rows(raw_table: RawTable, table: Table) -> int:
    """Count the rows below the header, except blank ones at the end. A row of NA is not blank."""
    row_count = int(np.flatnonzero(table.is_data)[-1]) + 1
    if row_count == len(table.is_data) or not raw_table.is_hand_edited:
        return len(table.is_data)
    trailing_rows = enumerate(islice(raw_table.read_rows(), row_count, None), row_count + 1)
    filled_numbers = (
        number
        for number, row in trailing_rows
        if any(normalize_text(format_cell(cell)) for cell in row)
    )
    return max(filled_numbers, default=row_count)


def _fill_from_second_header_row(names: list[str], raw_table: RawTable) -> list[str]:
    """Take blank names from the next row, if it has no number and the row after it has several."""
    rows = list(islice(zip(*raw_table.samples, strict=True), 2))
    texts = [[normalize_text(format_cell(cell)) for cell in row] for row in rows]
    number_counts = [sum(bool(NUMBER_PREFIX.match(text)) for text in row) for row in texts]
    if len(rows) < 2 or number_counts[0] > 0 or number_counts[1] < 2:
        return names
    return [name or below for name, below in zip(names, texts[0], strict=True)]


def _find_filled_rows(columns: Sequence[Column]) -> Bools:
    is_filled = np.zeros(len(columns[0].numbers), bool)
    for column in columns:
        is_filled |= ~column.is_missing
        if is_filled.all():
            break
    return is_filled


def _make_no_rows_error(source: str, notes: Sequence[Note]) -> Exception:
    advice = "The table needs a row for each observation; `header` selects the line of names."
    return make_error(" ".join([f"{source} has no rows below its header.", *notes, advice]))
