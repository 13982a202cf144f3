"""Which rows are fitted, and with which weights."""

import math
from collections.abc import Sequence

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.columns.column import Column
from cutline.core.columns.encoder import check_numbers, find_incomplete_rows
from cutline.core.columns.messages import make_error, make_note
from cutline.core.columns.table import Table
from cutline.core.formatting import format_count, format_percent, format_row_ranges, quote_value
from cutline.core.notes import Note
from cutline.core.sample import FREQUENCY_WEIGHTS
from cutline.tables.preprocessing.target import Classes

# Excluded rows get a note if their class proportion differs by this much, at the 5% level.
MIN_PROPORTION_DIFFERENCE = 0.1
MIN_Z_SCORE = 1.96


def select_complete_rows(
    table: Table, columns: Sequence[Column], classes: Classes
) -> tuple[Bools, list[Note]]:
    """Return the rows of any class that have a value in all `columns`, and notes."""
    is_incomplete, description = find_incomplete_rows(columns, classes.is_selected)
    is_fitted = classes.is_selected & ~is_incomplete
    cause = f"after excluding {description} Exclude a column with `drop`."
    _check_all_classes(table, classes, is_fitted, cause)
    if not is_incomplete.any():
        return is_fitted, []
    notes = [Note("incomplete_rows", f"Excluded {description}")]
    if is_incomplete.sum() > is_fitted.sum():
        text = "That is most rows. To keep them, exclude the most incomplete columns with `drop`."
        notes.append(make_note("mostly_incomplete", text))
    return is_fitted, notes + _compare_class_proportions(classes, is_fitted, is_incomplete)


def check_weight_column(table: Table, column: Column, rows: Bools) -> None:
    check_numbers(table, column, rows)
    is_negative = rows & (column.numbers < 0)
    if is_negative.any():
        row = int(is_negative.argmax())
        raise table.make_cell_error(column, row, f"the weight {column.numbers[row]:g} is negative.")


def read_weights(table: Table, column: Column, classes: Classes, is_fitted: Bools) -> Floats:
    check_weight_column(table, column, is_fitted)
    _check_all_classes(table, classes, is_fitted & (column.numbers > 0), "with a positive weight.")
    return column.numbers[is_fitted]


def build_declared_weight_note(column: Column, weight_type: str) -> Note:
    text = f"Weighted by {quote_value(column.name)}, as the file declares; `drop` removes it."
    if weight_type != FREQUENCY_WEIGHTS:
        text += " If the weights count identical observations, specify `weight_type` frequency."
    return make_note("declared_weights", text)


def build_unlabelled_notes(classes: Classes) -> list[Note]:
    is_unlabelled = classes.is_unlabelled
    if not is_unlabelled.any():
        return []
    row_count = format_count(int(is_unlabelled.sum()), "row")
    text = f"Not fitted: {row_count} without a label ({format_row_ranges(is_unlabelled)})."
    notes = [Note("unlabelled_rows", text)]
    if classes.is_selected.sum() == len(classes.labels) < is_unlabelled.sum():
        text = "If a label is only in the first row of its group, fill it down."
        notes.append(Note("labels_not_filled_down", text))
    return notes


def _check_all_classes(table: Table, classes: Classes, rows: Bools, cause: str) -> None:
    for index, label in enumerate(classes.labels):
        if not ((classes.indices == index) & rows).any():
            raise make_error(f"{table.source} has no row of class {quote_value(label)} {cause}")


def _compare_class_proportions(
    classes: Classes, is_fitted: Bools, is_incomplete: Bools
) -> list[Note]:
    """Apply the two-proportion z-test to the class whose proportion differs most."""
    class_count = len(classes.labels)
    proportions = np.array(
        [
            np.bincount(classes.indices[rows], minlength=class_count) / rows.sum()
            for rows in (is_fitted, is_incomplete, classes.is_selected)
        ]
    )
    index = 1 if class_count == 2 else int(np.abs(proportions[0] - proportions[1]).argmax())
    fitted, excluded, pooled = proportions[:, index].tolist()
    variance = pooled * (1 - pooled) * (1 / is_fitted.sum() + 1 / is_incomplete.sum())
    if abs(fitted - excluded) < max(MIN_PROPORTION_DIFFERENCE, MIN_Z_SCORE * math.sqrt(variance)):
        return []
    text = (
        f"Class {quote_value(classes.labels[index])} is {format_percent(excluded)} of the rows "
        f"excluded, but {format_percent(fitted)} of those fitted. The values are not "
        "missing completely at random, so the rule and its error rate may be biased."
    )
    return [Note("informative_missingness", text)]
