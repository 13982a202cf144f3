"""Numbers and lists as they appear in messages and reports."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice

import numpy as np

from cutline.core.arrays import Bools, Ints

MAX_LISTED_VALUES = 20
MAX_LISTED_ROW_RANGES = 100
MAX_QUOTED_CHARACTERS = 60
MIN_RANGE_LENGTH = 4  # shorter runs of rows are listed one by one


def format_number(value: float) -> str:
    """Format a count or a cost with enough digits to distinguish it from its bound."""
    return f"{value:,.12g}"


def format_percent(fraction: float) -> str:
    digits = 3 if fraction >= 0.1 else 2
    return f"{100 * fraction:.{digits}g} %"


def format_count(count: float, noun: str) -> str:
    suffix = "" if count == 1 else "s"
    return f"{format_number(count)} {noun}{suffix}"


def quote_value(value: object) -> str:
    if isinstance(value, str) and len(value) > MAX_QUOTED_CHARACTERS:
        value = f"{value[:MAX_QUOTED_CHARACTERS]}..."
    return repr(value)


def format_list(values: Collection[object]) -> str:
    """Quote and join `values`, with a count of those past `MAX_LISTED_VALUES`."""
    quoted = map(quote_value, islice(values, MAX_LISTED_VALUES))
    return _join_truncated(quoted, len(values) - MAX_LISTED_VALUES)


def format_feature_names(features: Sequence[str], indices: Sequence[int] | Ints) -> str:
    return format_list([features[index] for index in indices])


def format_row_ranges(mask: Bools) -> str:
    """Format the true positions of `mask`, counted from 1, as in "rows 4, 11, 20-25"."""
    ranges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    parts = []
    for start, stop in ranges[:MAX_LISTED_ROW_RANGES].tolist():
        if stop - start >= MIN_RANGE_LENGTH:
            parts.append(f"{start + 1}-{stop}")
        else:
            parts.extend(map(str, range(start + 1, stop + 1)))
    omitted_count = int(np.diff(ranges[MAX_LISTED_ROW_RANGES:]).sum())
    noun = "row" if np.count_nonzero(mask) == 1 else "rows"
    return f"{noun} {_join_truncated(parts, omitted_count)}"


def _join_truncated(parts: Iterable[str], omitted_count: int) -> str:
    text = ", ".join(parts)
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text
