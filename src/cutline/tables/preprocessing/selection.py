"""Choosing the predictors: every column, except those that a rule in this module excludes."""

import re
from collections.abc import Collection, Sequence
from enum import Enum

import numpy as np

from cutline.core.arrays import Bools
from cutline.core.columns.column import Column
from cutline.core.columns.messages import make_note
from cutline.core.columns.table import Table
from cutline.core.formatting import format_list, quote_value
from cutline.core.notes import Note
from cutline.tables.preprocessing.identifiers import is_identifier, is_row_counter
from cutline.tables.preprocessing.type_inference import has_dates, is_numeric

SPSS_FILTER_NAME = "filter_$"
# The predicted class and its scores, from predict, DISCRIMINANT and LOGISTIC REGRESSION.
_RESULT_NAMES = (
    (re.compile(r"((?:new )*)predicted"), (r"\1score", r"\1probability")),
    (re.compile(r"Dis_(\d+)"), (r"Dis1_\1", r"Dis2_\1")),
    (re.compile(r"PGR_(\d+)"), (r"PRE_\1",)),
)
_RESULT_LABEL = (
    r"(?i)predicted (group|probabilit|value|{target}\b)|probabilities of membership"
    r"|discriminant scores|fitted values|linear prediction|pr\({target}\)"
)


class Exclusion(Enum):
    """Why a column is not a predictor. The value completes "Excluded ..." in the note."""

    UNNAMED = "for having no name"
    FILTER = "as SPSS's filter (all rows are used)"
    SIDE_TABLE = "as a side table"
    EARLIER_RESULTS = "as results of an earlier analysis"
    EMPTY = "for having no values"
    DATES = "as dates or times"
    SINGLE_TEXT = "for holding one text and blanks (fill these in to use it)"
    REMARKS = "as remarks (text that most rows lack)"
    IDENTIFIER = "as a row identifier or free text"


def select_predictors(
    table: Table,
    candidates: Sequence[Column],
    requested: Collection[Column],
    target: Column,
    rows: Bools,
) -> tuple[list[Column], list[Note]]:
    """Return the `candidates` that can predict, and notes. The `requested` are never excluded."""
    candidates = [
        column for column in candidates if not (column.is_unnamed and column.is_missing.all())
    ]
    by_context = dict.fromkeys(_find_side_tables(table), Exclusion.SIDE_TABLE)
    by_context |= dict.fromkeys(_find_results(candidates, target), Exclusion.EARLIER_RESULTS)
    is_only_column = len(candidates) == 1
    selected = []
    notes = []
    excluded: dict[Exclusion, list[Column]] = {}
    for column in candidates:
        if column not in requested:
            exclusion = by_context.get(column) or _find_exclusion(column, rows, is_only_column)
            if exclusion is not None:
                excluded.setdefault(exclusion, []).append(column)
                continue
        selected.append(column)
        is_unchecked = column in requested or is_only_column
        if is_unchecked and (is_identifier(column) or is_row_counter(column)):
            text = (
                f"{quote_value(column.name)} looks like a row number or identifier. If the rows "
                "are sorted by class, it separates them and predicts nothing."
            )
            notes.append(Note("identifier_predictor", text))
    return selected, notes + [_build_exclusion_note(*item) for item in excluded.items()]


def _build_exclusion_note(exclusion: Exclusion, columns: list[Column]) -> Note:
    names = format_list([column.name for column in columns])
    labels = [column.variable.label for column in columns]
    if all(labels):
        names += f" (labelled {format_list(labels)})"
    text = f"Excluded {exclusion.value}, unless named in `features`: {names}."
    return make_note(f"excluded_{exclusion.name.lower()}", text)


def _find_exclusion(column: Column, rows: Bools, is_only_column: bool) -> Exclusion | None:
    if column.is_unnamed:
        return Exclusion.UNNAMED
    if column.name == SPSS_FILTER_NAME:
        return Exclusion.FILTER
    if not column.has_value(int(rows.argmax())) and column.is_missing[rows].all():
        return Exclusion.EMPTY
    if has_dates(column):
        return Exclusion.DATES
    if column.has_text and not column.variable.value_labels and not is_numeric(column):
        missing_count = np.count_nonzero(column.is_missing[rows])
        if missing_count and len(column.texts) == 1 and np.isnan(column.numbers).all():
            return Exclusion.SINGLE_TEXT
        if 2 * missing_count > rows.sum():
            return Exclusion.REMARKS
    if is_identifier(column) or (not is_only_column and is_row_counter(column)):
        return Exclusion.IDENTIFIER
    return None


def _find_side_tables(table: Table) -> list[Column]:
    """Return the short columns to the right of an empty, unnamed one."""
    side_columns = []
    has_started = False
    is_past_gap = False
    for column in table.columns:
        if column.is_unnamed and column.is_missing.all():
            is_past_gap = has_started
        elif not is_past_gap:
            has_started = True
        elif 2 * np.count_nonzero(~column.is_missing) < table.is_data.sum():
            side_columns.append(column)
    return side_columns


def _find_results(columns: Sequence[Column], target: Column) -> list[Column]:
    """Return the columns that an earlier analysis added, by variable label or by names.

    A single name such as "score" may be a measurement, so it needs its partner.
    """
    label_pattern = re.compile(_RESULT_LABEL.format(target=re.escape(target.name)))
    results = [column for column in columns if label_pattern.match(column.variable.label)]
    by_name = {column.name: column for column in columns}
    for pattern, partner_templates in _RESULT_NAMES:
        for match in filter(None, map(pattern.fullmatch, by_name)):
            partners = [name for name in map(match.expand, partner_templates) if name in by_name]
            if partners:
                results += [by_name[name] for name in (match[0], *partners)]
    return results
