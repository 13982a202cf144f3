"""The interface of a file reader: a `ReadRequest` in, a `RawTable` out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cutline.core.columns.column import ColumnBuilder, Variable
from cutline.core.encoding import FileDialect
from cutline.core.notes import Note
from cutline.tables.options import ReadOptions

SAMPLE_ROWS = 1_000  # the first rows of a column determine its format

Builders = Mapping[int, ColumnBuilder]  # by column index


class ReadRequest(NamedTuple):
    source: str  # the file's name, for messages
    data: bytes
    options: ReadOptions
    required_names: Sequence[str]  # columns that identify the header row and the sheet
    training_dialect: FileDialect = FileDialect()


@dataclass(eq=False)
class RawTable:
    """The cells below a file's header, before any interpretation."""

    names: list[str]  # as written
    samples: Sequence[Sequence[Any]]  # the first SAMPLE_ROWS cells of each column
    # Adds every cell of the requested columns to their builders, and returns notes.
    load_columns: Callable[[Builders], list[Note]]
    read_rows: Callable[[], Iterable[Sequence[Any]]]  # the cells as `predict` copies them
    notes: list[Note] = field(default_factory=list)
    variables: Mapping[int, Variable] = field(default_factory=dict)
    weight_index: int | None = None  # the column that the file declares as case weights
    # By column index: the numbers that an SPSS, Stata or SAS file stores for dates and durations.
    date_numbers: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    is_hand_edited: bool = False  # so rows of units, totals or footnotes may occur
    is_text: bool = False  # every cell is a string
    separator: str = ","
    dialect: FileDialect = field(default_factory=FileDialect)

    @classmethod
    def from_rows(cls, names: list[str], rows: Sequence[Sequence[Any]], **fields: Any) -> RawTable:
        """Wrap rows that are in memory. Each has a cell for every name, or None."""
        columns = list(zip(*rows, strict=True)) or [()] * len(names)
        return cls.from_columns(names, columns, **{"read_rows": lambda: rows, **fields})

    @classmethod
    def from_columns(
        cls, names: list[str], columns: Sequence[Sequence[Any]], **fields: Any
    ) -> RawTable:
        def load_columns(builders: Builders) -> list[Note]:
            for index, builder in builders.items():
                builder.add_cells(columns[index])
            return []

        return cls(names, [cells[:SAMPLE_ROWS] for cells in columns], load_columns, **fields)
