"""Rows of totals, means and other statistics among the data.

A name such as "Total" or "Max" may also be a level or a person, so it is not enough. Consecutive
rows with such names are a summary if one of them holds the sum, mean or median of the rows above,
or if they cannot be observations.
"""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.columns.column import Column
from cutline.core.columns.normalization import format_cell, make_level_key
from cutline.core.columns.table import Table

MIN_SUMMARIZED_ROWS = 2
MAX_SUMMARY_ROWS = 1_000  # a name that occurs more often is a level
MAX_SEARCHED_TEXTS = 10_000  # a column with more is searched only at the end of the table
MAX_NAME_LENGTH = 40
STATISTIC_RTOL = 1e-9  # covers the order of summation
_AGGREGATES: dict[str, Callable[[Floats], Any]] = {
    r"(sub)?totals?|totale|sum|summe|gesamt|合計": np.sum,
    r"mean|average|avg|mittelwert|moyenne|media|平均": np.mean,
    r"median": np.median,
}
_OTHER_STATISTICS = (
    r"mode|n|count|min(imum)?|max(imum)?|range|var(iance)?|cv|iqr|sem?|sd|標準偏差"
    r"|st(andar)?d?\.? ?(dev|deviation|error)?"
)
_STATISTIC_NAME = re.compile(rf"(?i)\b({'|'.join(_AGGREGATES)}|{_OTHER_STATISTICS})\b")


class _Candidate(NamedTuple):
    column: Column
    name: str
    rows: Ints


def find_summary_rows(table: Table, known_levels: Collection[str]) -> Bools:
    candidates = _find_candidates(table, set(map(make_level_key, known_levels)))
    is_summary = np.zeros_like(table.is_data)
    is_candidate = np.zeros_like(table.is_data)
    for candidate in candidates:
        is_candidate[candidate.rows] = True
    for candidate in candidates:
        if all(_is_summary(table, candidate, row, is_candidate) for row in candidate.rows.tolist()):
            is_summary[candidate.rows] = True
    if not is_summary.any():
        return is_summary
    # A name is a statistic only if each of its rows is in a run that has a confirmed summary.
    run_ids = np.cumsum(~is_candidate & table.is_data)
    confirmed_runs = run_ids[is_summary]
    for candidate in candidates:
        follows_summary = np.isin(run_ids[candidate.rows], confirmed_runs)
        if follows_summary.all() and _is_in_summary_column(candidate, candidates, is_summary):
            is_summary[candidate.rows] = True
    return is_summary


def _find_candidates(table: Table, level_keys: set[str]) -> list[_Candidate]:
    candidates = []
    for column in table.columns:
        if not column.has_text:
            continue
        counts = column.count_texts()
        first_index = 0
        if len(column.texts) > MAX_SEARCHED_TEXTS:
            first_index = len(column.texts) - MAX_SUMMARY_ROWS
        for index, text in enumerate(column.texts[first_index:], first_index):
            if len(text) > MAX_NAME_LENGTH or not _STATISTIC_NAME.search(text):
                continue
            is_rare = counts[index] <= min(MAX_SUMMARY_ROWS, len(table.is_data) / 3 + 1)
            if is_rare and make_level_key(text) not in level_keys:
                rows = np.flatnonzero(column.text_indices == index)
                candidates.append(_Candidate(column, text, rows))
            if len(candidates) > MAX_SUMMARY_ROWS:
                return []
    return candidates


def _is_in_summary_column(
    candidate: _Candidate, candidates: list[_Candidate], is_summary: Bools
) -> bool:
    return any(
        other.column is candidate.column and is_summary[other.rows].all() for other in candidates
    )


def _is_summary(table: Table, candidate: _Candidate, row: int, is_candidate: Bools) -> bool:
    is_observation = table.is_data & ~is_candidate
    rows_above = np.flatnonzero(is_observation[:row])
    if len(rows_above) < MIN_SUMMARIZED_ROWS:
        return False
    is_footer = len(candidate.rows) == 1 and not is_observation[row:].any()
    if is_footer and _is_invalid_observation(table, candidate, rows_above):
        return True
    boundaries = np.flatnonzero(~is_observation[: rows_above[-1]])
    group_rows = rows_above[rows_above > boundaries.max(initial=-1)]
    return any(
        _has_aggregate_values(table, row, rows, aggregate)
        for pattern, aggregate in _AGGREGATES.items()
        if re.search(rf"(?i)\b({pattern})\b", candidate.name)
        for rows in (group_rows, rows_above)
        if len(rows) >= MIN_SUMMARIZED_ROWS
    )


def _is_invalid_observation(table: Table, candidate: _Candidate, rows_above: Ints) -> bool:
    """Return whether a last row is below a gap, is incomplete, or has its name among numbers."""
    if not _STATISTIC_NAME.fullmatch(candidate.name.rstrip(".:").removeprefix("Grand ")):
        return False
    row = int(candidate.rows[0])
    if not table.is_data[rows_above[-1] : row].all():
        return True
    if len(candidate.name) > 1 and not candidate.column.is_text[rows_above].any():
        return True
    first_row = int(rows_above[0])
    return any(
        column.has_value(first_row) and not column.has_value(row) for column in table.columns
    )


def _has_aggregate_values(
    table: Table, row: int, rows: Ints, aggregate: Callable[[Floats], Any]
) -> bool:
    """Return whether most numbers in `row` equal the aggregate of `rows`, to the digits shown."""
    matches = []
    for column in table.columns:
        value = float(column.numbers[row])
        numbers = column.numbers[rows]
        numbers = numbers[~np.isnan(numbers)]
        if not np.isfinite(value) or not len(numbers) or (numbers == value).all():
            continue  # a group's own code in its summary row proves nothing
        decimal_count = len(format_cell(value).partition(".")[2])
        tolerance = 0.5 * 10.0**-decimal_count + STATISTIC_RTOL * abs(value)
        matches.append(abs(aggregate(numbers) - value) <= tolerance)
    return 2 * sum(matches) > len(matches)
