"""Notes on the numeric predictors: how they were read, and codes that may be missing values."""

from collections.abc import Iterator, Sequence

import numpy as np

from cutline.core.arrays import Bools
from cutline.core.columns.column import Column
from cutline.core.columns.messages import make_note
from cutline.core.columns.number_format import PERCENT, PLAIN_NUMBERS, NumberFormat
from cutline.core.formatting import MAX_LISTED_VALUES, format_list, format_row_ranges, quote_value
from cutline.core.notes import Note

COMMON_MISSING_CODES = frozenset({-9999, -999, -99, -9, -1, 99, 999, 9999, 99999})
SHORT_CODES = (-9, -1, 99)  # a single occurrence of these is an ordinary extreme value
# The serial numbers of 2010-01-01 and 2035-01-01.
MIN_RECENT_SERIAL = 40_179
MAX_RECENT_SERIAL = 49_310
OUTLIER_FACTOR = 3  # a code exceeds every other magnitude by this factor


def build_format_notes(columns: Sequence[Column]) -> list[Note]:
    names_by_description: dict[str, list[str]] = {}
    for column in columns:
        for description in _describe_format(column.format.number_format or PLAIN_NUMBERS):
            names_by_description.setdefault(description, []).append(column.name)
    notes = []
    for description, names in names_by_description.items():
        subject = "all numbers" if len(names) == len(columns) > 2 else format_list(names)
        notes.append(Note("number_format", f"Read with {description}: {subject}."))
    return notes


def build_suspect_code_notes(columns: Sequence[Column], rows: Bools) -> list[Note]:
    notes = []
    for column in columns:
        minimum = np.fmin.reduce(column.numbers)
        maximum = np.fmax.reduce(column.numbers)
        extremes = {minimum, maximum}
        if MIN_RECENT_SERIAL <= minimum < maximum <= MAX_RECENT_SERIAL:
            text = (
                f"{quote_value(column.name)} is used as a number, but may hold a spreadsheet's "
                "date serial numbers. If so, exclude it with `drop`."
            )
            notes.append(make_note("possible_date_serials", text))
        for code in sorted(map(int, extremes & COMMON_MISSING_CODES)):
            if _is_isolated_code(column, code, rows):
                code_rows = format_row_ranges(rows & (column.numbers == code))
                text = (
                    f"In {quote_value(column.name)}, {code} ({code_rows}) is used as a number. "
                    f"If it is a missing value, specify `missing` {code}, or `missing_in`."
                )
                notes.append(make_note("suspect_missing_code", text))
    return notes[:MAX_LISTED_VALUES]


def _is_isolated_code(column: Column, code: int, rows: Bools) -> bool:
    is_code = column.numbers == code
    others = column.numbers[~is_code]
    if code == -1:  # next to 0 or 1, it is part of a scale
        is_near = others <= 1
    elif code == -9 or (code < 0 and not (others < 0).any()):
        is_near = others < 0
    else:
        is_near = np.abs(others) > abs(code) / OUTLIER_FACTOR
    min_count = 2 if code in SHORT_CODES else 1
    return not is_near.any() and bool(np.count_nonzero(is_code & rows) >= min_count)


def _describe_format(number_format: NumberFormat) -> Iterator[str]:
    has_decimal_comma = number_format.decimal_mark == ","
    if has_decimal_comma:
        yield "a decimal comma"
    if number_format.has_thousands:
        yield f"{'a point' if has_decimal_comma else 'a comma'} between thousands"
    if number_format.unit == PERCENT:
        yield "percentages as fractions (45% is 0.45)"
    elif number_format.unit:
        yield f"the unit {quote_value(number_format.unit)} removed"
    if number_format.has_accounting_negatives:
        yield "parentheses or a final minus for negative numbers"
