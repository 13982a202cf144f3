"""Building the schema: each predictor's number format or levels, and its missing-value codes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from cutline.core.arrays import Bools
from cutline.core.columns.column import Column
from cutline.core.columns.levels import NO_LEVEL, Levels, find_levels
from cutline.core.columns.messages import make_error, make_note
from cutline.core.columns.normalization import DEFAULT_MISSING_CODES, format_cell
from cutline.core.columns.number_format import PERCENT, PLAIN_NUMBERS, NumberFormat
from cutline.core.columns.table import Table
from cutline.core.encoding import Predictor
from cutline.core.errors import InputError
from cutline.core.formatting import format_list, format_row_ranges, quote_value
from cutline.core.notes import Note
from cutline.tables import limits
from cutline.tables.preprocessing.identifiers import has_sparse_levels
from cutline.tables.preprocessing.type_inference import has_only_integers
from cutline.tables.raw_table import SAMPLE_ROWS

MIN_ROWS_PER_LEVEL = 5  # with fewer, a level of one row is unremarkable
MAX_SPELLINGS_PER_LEVEL = 10  # bounds the distinct values that are worth merging into levels
FRACTION_MARGIN = 2  # a stored fraction may exceed the training percentages by this factor
MIN_GROUPED_MAGNITUDE = 1_000
_REGION_CODE = re.compile(r"[A-Z]{2}")


def build_predictors(
    table: Table,
    columns: Sequence[Column],
    numeric: Collection[Column],
    categorical: Collection[Column],
    references: Mapping[Column, Any],
    rows: Bools,
) -> tuple[list[Predictor], list[Note]]:
    """Describe each column that is not `numeric` by its levels in `rows`.

    The user has declared the `categorical` columns, so they may have many sparse levels.
    """
    predictors = []
    notes = []
    for column in columns:
        if column in numeric:
            predictors.append(_make_predictor(column, number_format=_build_stored_format(column)))
            continue
        levels = _find_limited_levels(table, column)
        used = np.flatnonzero(levels.count_rows(rows)).tolist()
        _check_level_count(table, column, len(used), rows, is_declared=column in categorical)
        if column in references:
            used = _move_reference_first(table, column, levels, used, references[column])
        names = tuple(map(format_cell, levels.get_names(used)))
        notes += levels.notes + _build_coding_notes(column, names)
        if len(names) > 1:
            notes += _build_level_warnings(column, levels, rows)
            codes = {
                code: format_cell(levels.names[level])
                for code, level in levels.codes.items()
                if level in used
            }
            predictors.append(_make_predictor(column, levels=names, codes=codes, is_text=True))
    _check_unique_features(table, predictors)
    return predictors, notes


def _make_predictor(column: Column, **fields: Any) -> Predictor:
    return Predictor(
        column.name,
        missing_codes=tuple(sorted(column.format.missing_codes - DEFAULT_MISSING_CODES)),
        missing_ranges=column.format.missing_ranges,
        label=column.variable.label,
        **fields,
    )


def _build_stored_format(column: Column) -> NumberFormat:
    """Return the number format without the marks that the column's values do not exercise."""
    number_format = column.format.number_format or PLAIN_NUMBERS
    if number_format.has_thousands or number_format.unit == PERCENT:
        magnitude = float(np.fmax.reduce(np.abs(column.numbers), initial=0))
        if number_format.unit == PERCENT:
            number_format = number_format._replace(max_fraction=max(FRACTION_MARGIN * magnitude, 1))
        if magnitude < MIN_GROUPED_MAGNITUDE:
            number_format = number_format._replace(has_thousands=False)
    first_numbers = column.numbers[:SAMPLE_ROWS]
    if not number_format.has_thousands and has_only_integers(first_numbers):
        return number_format._replace(decimal_mark="")
    return number_format


def _find_limited_levels(table: Table, column: Column) -> Levels:
    if len(column.numbers) > limits.MAX_LEVELS:
        value_count = len(column.factorize_values()[0])
        if value_count > MAX_SPELLINGS_PER_LEVEL * limits.MAX_LEVELS:
            raise _make_level_limit_error(table, column, value_count)
    return find_levels(column)


def _check_level_count(
    table: Table, column: Column, level_count: int, rows: Bools, *, is_declared: bool
) -> None:
    if level_count > limits.MAX_LEVELS:
        raise _make_level_limit_error(table, column, level_count)
    if not is_declared and has_sparse_levels(level_count, int(rows.sum())):
        raise make_error(
            f"{table.source}, column {quote_value(column.name)}, has {level_count} different texts "
            f"or codes in {rows.sum()} rows. Exclude it with `drop`, or name it in `categorical` "
            "or `numeric`."
        )


def _make_level_limit_error(table: Table, column: Column, level_count: int) -> InputError:
    return make_error(
        f"{table.source}, column {quote_value(column.name)}, has {level_count:,} levels; "
        f"the limit is {limits.MAX_LEVELS:,}. Exclude it with `drop`."
    )


def _move_reference_first(
    table: Table, column: Column, levels: Levels, used: list[int], reference: Any
) -> list[int]:
    level = levels.find_level(reference)
    if level not in used:
        raise make_error(
            f"{table.source}, column {quote_value(column.name)}, has no level "
            f"{quote_value(reference)} for `reference`. "
            f"Its levels are {format_list(levels.get_names(used))}."
        )
    return [level, *(other for other in used if other != level)]


def _build_coding_notes(column: Column, levels: Sequence[str]) -> list[Note]:
    name = quote_value(column.name)
    reference = quote_value(levels[0])
    if len(levels) == 1:
        return [Note("constant_category", f"Excluded as constant: {name} is always {reference}.")]
    text = (
        f"{name} is coded as indicators of {format_list(levels[1:])}, "
        f"with reference level {reference}."
    )
    return [Note("indicator_coding", text)]


def _build_level_warnings(column: Column, levels: Levels, rows: Bools) -> list[Note]:
    """Point out a dash that may be missing, an NA that may not be, and possible typos."""
    name = quote_value(column.name)
    counts = levels.count_rows(rows)
    level_count = np.count_nonzero(counts)
    if rows.sum() < MIN_ROWS_PER_LEVEL * level_count:
        return []
    notes = []
    dash = levels.find_level("-")
    if level_count > 2 and dash != NO_LEVEL and levels.find_level("+") == NO_LEVEL:
        dash_rows = format_row_ranges(levels.indices == dash)
        text = (
            f"In {name}, '-' ({dash_rows}) is used as a level. "
            "If it is a missing value, specify `missing` '-'."
        )
        notes.append(make_note("dash_level", text))
        counts[dash] = 0
    has_region_codes = all(_REGION_CODE.fullmatch(str(level)) for level in levels.names)
    if has_region_codes and "NA" in column.format.missing_codes and column.is_missing.any():
        text = f"If NA is a level of {name} and not a missing value, specify `not_missing` NA."
        notes.append(make_note("possible_na_level", text))
    if len(singletons := np.flatnonzero(counts == 1)):
        singleton_rows = format_row_ranges(rows & np.isin(levels.indices, singletons))
        text = (
            f"In {name}, a level with one observation is always fitted without error; check the "
            f"spelling of {format_list(levels.get_names(singletons))} ({singleton_rows})."
        )
        notes.append(Note("singleton_levels", text))
    return notes


def _check_unique_features(table: Table, predictors: Sequence[Predictor]) -> None:
    counts = Counter(name for predictor in predictors for name in predictor.features)
    repeated = [name for name, count in counts.items() if count > 1]
    if repeated:
        name = quote_value(repeated[0])
        raise InputError(f"{table.source} would have two features {name}. Rename one column.")
