"""A parsed column, in which each cell is a number, a text or missing."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.columns.normalization import (
    DEFAULT_MISSING_CODES,
    MAX_EXACT_INTEGER,
    format_cell,
    normalize_text,
    strip_zero_fraction,
)
from cutline.core.columns.number_format import PERCENT, PLAIN_NUMBERS, NumberFormat

TextIndices = NDArray[np.int32]
Value = float | str
Ranges = tuple[tuple[float, float], ...]


class ColumnFormat(NamedTuple):
    """How to parse the cells of one column."""

    number_format: NumberFormat | None = PLAIN_NUMBERS  # None keeps "0381" and "1E3" as text
    missing_codes: frozenset[str] = DEFAULT_MISSING_CODES
    missing_ranges: Ranges = ()  # inclusive

    def find_missing_numbers(self) -> list[float]:
        if self.missing_codes <= DEFAULT_MISSING_CODES:
            return []
        custom_codes = self.missing_codes - DEFAULT_MISSING_CODES
        numbers = map(PLAIN_NUMBERS.parse_number, custom_codes)
        return sorted(number for number in numbers if number is not None)


@dataclass(frozen=True, slots=True)
class Variable:
    """What an SPSS, Stata or SAS file declares about a column."""

    label: str = ""
    value_labels: Mapping[Value, str] = field(default_factory=dict)
    missing_codes: frozenset[str] = frozenset()
    missing_ranges: Ranges = ()


NO_METADATA = Variable()


@dataclass(slots=True, eq=False)
class Column:
    name: str
    numbers: Floats  # NaN where the cell is a text or missing
    text_indices: TextIndices | None  # an index into `texts`, or -1; None if there is no text
    texts: list[str]
    format: ColumnFormat
    variable: Variable = NO_METADATA
    is_unnamed: bool = False  # the header cell is blank, and `name` gives the position

    @property
    def has_text(self) -> bool:
        return self.text_indices is not None

    @property
    def is_text(self) -> Bools:
        if self.text_indices is None:
            return np.zeros(len(self.numbers), bool)
        return self.text_indices >= 0

    @property
    def is_missing(self) -> Bools:
        is_nan = np.isnan(self.numbers)
        return is_nan if self.text_indices is None else is_nan & (self.text_indices < 0)

    def get_text(self, row: int) -> str:
        if self.text_indices is None or self.text_indices[row] < 0:
            return ""
        return self.texts[self.text_indices[row]]

    def has_value(self, row: int) -> bool:
        return not math.isnan(self.numbers[row]) or bool(self.get_text(row))

    def find_text_rows(self, text: str) -> Bools:
        if self.text_indices is None or text not in self.texts:
            return np.zeros(len(self.numbers), bool)
        return self.text_indices == self.texts.index(text)

    def erase_rows(self, rows: Bools) -> None:
        """Make the cells of `rows` missing, and drop the texts that no longer occur."""
        self.numbers[rows] = np.nan
        if self.text_indices is None:
            return
        self.text_indices[rows] = -1
        is_used = self.count_texts() > 0
        new_indices = np.append(is_used.cumsum() - 1, -1).astype(np.int32)
        self.texts = [self.texts[index] for index in np.flatnonzero(is_used)]
        self.text_indices = new_indices[self.text_indices] if self.texts else None

    def count_texts(self) -> Ints:
        """Return the number of cells that hold each of `texts`."""
        if self.text_indices is None:
            return np.zeros(0, np.int64)
        return np.bincount(self.text_indices + 1, minlength=len(self.texts) + 1)[1:]

    def factorize_values(self) -> tuple[list[Value], Ints]:
        """Return the distinct values, numbers first, and each row's index, or -1 if missing."""
        is_number = ~np.isnan(self.numbers)
        distinct_numbers = np.unique(self.numbers[is_number])
        indices = np.full(len(is_number), -1)
        indices[is_number] = np.searchsorted(distinct_numbers, self.numbers[is_number])
        if self.text_indices is not None:
            indices = np.where(self.is_text, self.text_indices + len(distinct_numbers), indices)
        return [*distinct_numbers.tolist(), *self.texts], indices


class ColumnBuilder:
    """Parses a column block by block, so that its cells are never all held as objects."""

    def __init__(self, column_format: ColumnFormat) -> None:
        self.format = column_format
        self._missing_numbers = column_format.find_missing_numbers()
        self._number_format = column_format.number_format or PLAIN_NUMBERS
        self._blocks: list[tuple[Floats, TextIndices | None]] = []
        self._text_indices: dict[str, int] = {}

    def add_numbers(self, numbers: Floats) -> None:
        """Add cells that the file stores as numbers, with NaN for a missing value."""
        if self._number_format.unit == PERCENT and len(numbers):
            distinct, indices = np.unique(numbers, return_inverse=True)
            self.add_dictionary(distinct.tolist(), indices)
        else:
            self._blocks.append((numbers, None))

    def add_cells(self, cells: Sequence[Any]) -> None:
        """Add cells of any Python type, with None for a missing value."""
        types = set(map(type, cells))
        keeps_integers = int in types and self.format.number_format is None
        if types <= {float, int, type(None)} and not keeps_integers:
            return self.add_numbers(np.array(cells, np.float64))
        if types != {str}:
            cells = list(map(_convert_cell, cells))
        elif (numbers := self._parse_bare_numbers(cells)) is not None:
            return self.add_numbers(numbers)
        distinct = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
        indices = np.fromiter(map(distinct.__getitem__, cells), np.int32, len(cells))
        return self.add_dictionary(list(distinct), indices)

    def add_dictionary(self, distinct: Sequence[Value], indices: NDArray[Any]) -> None:
        """Add the cells `distinct[indices]`, parsing each distinct value once."""
        numbers, text_indices = zip(*map(self._parse_cell, distinct), strict=True)
        block_indices = (
            np.array(text_indices, np.int32)[indices] if max(text_indices) >= 0 else None
        )
        self._blocks.append((np.array(numbers)[indices], block_indices))

    def build_column(self, name: str) -> Column:
        blocks, self._blocks = self._blocks, []
        numbers = np.concatenate([block for block, _ in blocks] or [np.empty(0)])
        for code in self._missing_numbers:
            numbers[numbers == code] = np.nan
        for lower, upper in self.format.missing_ranges:
            numbers[(lower <= numbers) & (numbers <= upper)] = np.nan
        text_indices = None
        if self._text_indices:
            text_indices = np.concatenate(
                [
                    np.full(len(block), -1, np.int32) if indices is None else indices
                    for block, indices in blocks
                ]
            )
        return Column(name, numbers, text_indices, list(self._text_indices), self.format)

    def _parse_bare_numbers(self, cells: Sequence[str]) -> Floats | None:
        """Fast path for a block that holds only numbers without unit or thousands mark."""
        if self.format.number_format is None or self._number_format.unit:
            return None
        joined = "".join(cells)
        if "_" in joined or "n" in joined or "N" in joined:  # `float` accepts 1_0, Inf and NaN
            return None
        if self._number_format.decimal_mark == ",":
            if "." in joined:
                return None
            cells = [cell.replace(",", ".") for cell in cells]
        with suppress(ValueError):
            return np.fromiter(map(float, cells), np.float64, len(cells))
        return None

    def _parse_cell(self, cell: Value) -> tuple[float, int]:
        """Return the cell's number or NaN, and its text index or -1."""
        if not isinstance(cell, str):
            number_format = self._number_format
            if number_format.unit != PERCENT or not abs(cell) > number_format.max_fraction:
                return cell, -1
            cell = format_cell(cell)
        text = normalize_text(cell)
        if text in self.format.missing_codes:
            return math.nan, -1
        if self.format.number_format is not None:
            if (number := self._number_format.parse_number(text)) is not None:
                return number, -1
        elif self._is_missing_number(text):
            return math.nan, -1
        return math.nan, self._text_indices.setdefault(text, len(self._text_indices))

    def _is_missing_number(self, text: str) -> bool:
        """Return whether `text`, in a column of codes, spells a missing number such as 99.0."""
        if self._missing_numbers and strip_zero_fraction(text) in self.format.missing_codes:
            return True
        if not self.format.missing_ranges or (number := PLAIN_NUMBERS.parse_number(text)) is None:
            return False
        return any(lower <= number <= upper for lower, upper in self.format.missing_ranges)


def _convert_cell(cell: Any) -> Value:
    if type(cell) is float or (type(cell) is int and abs(cell) < MAX_EXACT_INTEGER):
        return float(cell)
    return format_cell(cell)
