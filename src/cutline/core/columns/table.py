"""A table's parsed columns, and their lookup by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cutline.core.arrays import Bools
from cutline.core.columns.column import Column
from cutline.core.columns.messages import make_error
from cutline.core.columns.normalization import make_name_key
from cutline.core.columns.number_format import PLAIN_NUMBERS
from cutline.core.errors import InputError
from cutline.core.formatting import format_list, quote_value
from cutline.core.notes import Note

MAX_COMPARED_NAMES = 20_000  # in the search for a similar name
MAX_SUGGESTED_NAMES = 3
GENERATED_NAME = re.compile(r"V\d+")  # of a column in a file without a header


class NameIndex:
    """Finds a column by its name, or by the only name that differs in case or spacing."""

    def __init__(self, source: str, names: Sequence[str]) -> None:
        self.source = source
        self.names = names
        self._exact_indices = {name: index for index, name in enumerate(names)}

    def find_index(self, name: str) -> int | None:
        if name in self._exact_indices:
            return self._exact_indices[name]
        similar = self._indices_by_key.get(make_name_key(name), [])
        return similar[0] if len(similar) == 1 else None

    def has_name(self, name: str) -> bool:
        return self.find_index(name) is not None

    def get_index(self, name: str) -> int:
        if (index := self.find_index(name)) is None:
            raise make_error(self._describe_absent_name(name))
        return index

    def get_required_indices(self, names: Sequence[str]) -> list[int]:
        """Return the index of each of a rule's columns, or name all that are absent."""
        absent = [name for name in names if not self.has_name(name)]
        if len(absent) > 1:
            message = self._describe_absent_name(absent[0])
            raise make_error(f"{message} The rule also needs {format_list(absent[1:])}.")
        return list(map(self.get_index, names))

    def parse_name_lists(self, texts: Sequence[str]) -> list[int]:
        """Return the indices in comma-separated lists of names. A name may contain commas."""
        return [index for text in texts for index in self._parse_name_list(text)]

    def _parse_name_list(self, text: str) -> list[int]:
        if (index := self.find_index(text)) is not None:
            return [index]
        parts = text.split(",")
        max_part_count = 1 + max(name.count(",") for name in self.names)
        indices = []
        start = 0
        while start < len(parts):
            stop = min(start + max_part_count, len(parts))
            while stop > start + 1 and not self.has_name(",".join(parts[start:stop])):
                stop -= 1
            if name := ",".join(parts[start:stop]).strip():
                indices.append(self.get_index(name))
            start = stop
        return indices

    def _describe_absent_name(self, name: str) -> str:
        from difflib import get_close_matches

        sentences = [
            f"{self.source} has no column {quote_value(name)}.",
            f"Its columns are {format_list(self.names)}.",
        ]
        words = re.findall(r"[^\s+;]+", name)
        if len(words) > 1 and all(map(self.has_name, words)):
            return " ".join([*sentences, f"Put commas between names: {','.join(words)}"])
        similar = [other for other in self.names if other.startswith(f"{name} (")]
        similar = similar or get_close_matches(name, self.names[:MAX_COMPARED_NAMES], 1)
        if similar:
            suggestions = " or ".join(map(quote_value, similar[:MAX_SUGGESTED_NAMES]))
            sentences.append(f"Did you mean {suggestions}?")
        if GENERATED_NAME.fullmatch(name) or any(map(_is_numeric_name, self.names)):
            sentences.append(
                "If the file has no header, use `header` 0: the columns are then V1, V2, ..."
            )
        elif len(self.names) == 1:
            sentences.append("If that is several names, specify `separator`.")
        return " ".join(sentences)

    @cached_property
    def _indices_by_key(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            indices.setdefault(make_name_key(name), []).append(index)
        return indices


@dataclass(eq=False)
class Table:
    """Parsed columns with unique names. Index i is row i + 1 below a file's header."""

    names: NameIndex
    columns: list[Column]
    is_data: Bools  # False for empty rows, units, totals and footnotes, whose cells are erased
    notes: list[Note] = field(default_factory=list)
    is_file: bool = True  # otherwise a DataFrame, whose rows are identified by index

    @property
    def source(self) -> str:
        return self.names.source

    def find_column(self, name: str) -> Column | None:
        index = self.names.find_index(name)
        return None if index is None else self.columns[index]

    def get_column(self, name: str) -> Column:
        return self.columns[self.names.get_index(name)]

    def make_cell_error(self, column: Column, row: int, problem: str) -> InputError:
        position = f"row {row + 1} below the header" if self.is_file else f"row index {row}"
        return make_error(
            f"{self.source}, {position}, column {quote_value(column.name)}: {problem}"
        )


def _is_numeric_name(name: str) -> bool:
    return PLAIN_NUMBERS.parse_number(name.partition(" (")[0]) is not None
