"""Inferring each column's `ColumnFormat` from its first cells, its metadata and the options."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from cutline.core.columns.column import NO_METADATA, ColumnFormat, Variable
from cutline.core.columns.normalization import (
    DEFAULT_MISSING_CODES,
    MAX_EXACT_INTEGER,
    format_cell,
)
from cutline.core.columns.number_format import NumberFormat
from cutline.core.columns.number_inference import infer_number_formats
from cutline.core.columns.table import NameIndex
from cutline.tables.options import ReadOptions
from cutline.tables.preprocessing.identifiers import has_sparse_levels
from cutline.tables.preprocessing.missing_codes import (
    find_nonresponse_codes,
    is_declared_missing,
    list_labelled_spellings,
)
from cutline.tables.raw_table import RawTable

MIN_CODE_DIGITS = 3  # the day 07 remains a number
_POSSIBLE_CODE = re.compile(r"\n\s*(0\d\d|\d{16})")


class FormatInference:
    """Infers the formats of a raw table's columns, one column at a time."""

    def __init__(
        self,
        raw_table: RawTable,
        names: NameIndex,
        options: ReadOptions,
        training_formats: Mapping[int, NumberFormat] | None = None,
    ) -> None:
        self._raw_table = raw_table
        self._options = options
        self._common_codes = DEFAULT_MISSING_CODES.union(options.missing)
        self._codes_by_index: dict[int, set[str]] = {}
        for name, codes in options.missing_in.items():
            self._codes_by_index.setdefault(names.get_index(name), set()).update(codes)
        self.number_formats = infer_number_formats(
            raw_table.samples, options.decimal, raw_table.separator, training_formats or {}
        )

    def infer_format(self, index: int) -> ColumnFormat:
        """Return the format of a column whose role the user has not specified."""
        column_format = self.infer_numeric_format(index)
        variable = self._get_variable(index)
        has_string_codes = any(
            isinstance(code, str) and not code.startswith(".") for code in variable.value_labels
        )
        if has_string_codes or _has_digit_codes(self._raw_table.samples[index], column_format):
            return column_format._replace(number_format=None)
        return column_format

    def infer_predictor_format(self, index: int) -> ColumnFormat:
        """Return the format of a requested predictor. Digits that rarely repeat are a number."""
        column_format = self.infer_format(index)
        sample = self._raw_table.samples[index]
        if column_format.number_format is None and has_sparse_levels(len(set(sample)), len(sample)):
            return self.infer_numeric_format(index)
        return column_format

    def infer_text_format(self, index: int) -> ColumnFormat:
        return self.infer_numeric_format(index, is_text=True)._replace(number_format=None)

    def infer_numeric_format(self, index: int, *, is_text: bool = False) -> ColumnFormat:
        variable = self._get_variable(index)
        codes = self._common_codes
        if variable is NO_METADATA and not (self._options.not_missing or self._codes_by_index):
            return ColumnFormat(self.number_formats[index], codes)
        kept_codes = set(map(format_cell, variable.value_labels))
        if self._options.not_missing and (is_text or not self._has_only_numbers(index)):
            kept_codes.update(self._options.not_missing)
        if kept_codes:
            codes = codes - kept_codes.difference(self._options.missing)
        if column_codes := self.find_column_codes(index):
            codes = codes | column_codes
        return ColumnFormat(self.number_formats[index], codes, variable.missing_ranges)

    def find_column_codes(
        self, index: int, levels: Collection[str] = (), *, use_labels: bool = True
    ) -> set[str]:
        """Return the missing-value codes of this column alone. Its `levels` are never missing."""
        codes = self._codes_by_index.get(index, set())
        variable = self._get_variable(index)
        if variable is NO_METADATA:
            return codes
        declared = [code for code in variable.value_labels if is_declared_missing(code, variable)]
        codes = codes | variable.missing_codes | list_labelled_spellings(declared, variable, levels)
        if use_labels and variable.value_labels:
            nonresponse = find_nonresponse_codes(variable, self._raw_table.samples[index])
            not_missing = [*self._options.not_missing, *levels]
            codes |= list_labelled_spellings(nonresponse, variable, not_missing)
        return codes

    def _get_variable(self, index: int) -> Variable:
        return self._raw_table.variables.get(index, NO_METADATA)

    def _has_only_numbers(self, index: int) -> bool:
        """Return whether the column is numeric, so that NA in it cannot be a level."""
        texts = {format_cell(cell).strip() for cell in self._raw_table.samples[index]}
        numbers = list(map(self.number_formats[index].parse_number, texts - self._common_codes))
        return bool(numbers) and None not in numbers


def _has_digit_codes(sample: Sequence[Any], column_format: ColumnFormat) -> bool:
    """Return whether all cells are digits, and a float would lose a leading zero or a digit."""
    with suppress(TypeError):  # a fast path for strings
        if not _POSSIBLE_CODE.search("\n" + "\n".join(sample)):
            return False
    texts = (format_cell(cell).strip() for cell in sample)
    has_code = False
    for text in texts:
        if text.isdecimal():
            has_code = has_code or _is_digit_code(text)
        elif text not in column_format.missing_codes:
            return False
    return has_code


def _is_digit_code(digits: str) -> bool:
    if len(digits) < MIN_CODE_DIGITS:
        return False
    return digits.startswith("0") or float(digits) >= MAX_EXACT_INTEGER
