"""Saved rules evaluated on a labeled file."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.columns.column import Column
from cutline.core.columns.encoder import find_incomplete_rows
from cutline.core.columns.levels import NO_LEVEL, find_levels
from cutline.core.errors import InputError, OptionError
from cutline.core.formatting import format_list, quote_value
from cutline.core.notes import Note, Severity
from cutline.core.sample import SAMPLING_WEIGHTS
from cutline.core.serialization import SavedRule
from cutline.metrics.design import make_design
from cutline.metrics.evaluation import LabeledRows, check_same_classes, evaluate_predictions
from cutline.metrics.models import predict_with_rule
from cutline.metrics.result import Evaluation
from cutline.tables.options import ReadOptions
from cutline.tables.preprocessing.observations import check_weight_column
from cutline.tables.scoring import ScoringData, read_scoring_data


class ColumnRoles(NamedTuple):
    """The columns of a test file other than the predictors."""

    target: str
    weights: str | None = None  # by default, the column that the file declares, if any
    weight_type: str = SAMPLING_WEIGHTS
    group_by: str | None = None


class FileEvaluation(NamedTuple):
    evaluation: Evaluation
    path: str
    roles: ColumnRoles  # `weights` names the column that was used, even if the file declared it
    variable_labels: dict[str, str]
    excluded_row_count: int


def evaluate_file(
    rules: Mapping[str, SavedRule],
    path: str,
    roles: ColumnRoles,
    options: ReadOptions,
    prevalence: float | None,
) -> FileEvaluation:
    """Evaluate `rules` on the labeled rows of `path` that all of them can score."""
    classes = check_same_classes({name: saved.classes for name, saved in rules.items()})
    data_by_rule = {
        name: read_scoring_data(replace(saved, target=roles.target), path, options)
        for name, saved in rules.items()
    }
    data = next(iter(data_by_rule.values()))
    is_scored = np.logical_and.reduce([item.is_scored for item in data_by_rule.values()])
    notes = list(dict.fromkeys(note for item in data_by_rule.values() for note in item.notes))
    target = _get_column(data, roles.target, "target")
    weight_column = _find_weight_column(data, roles)
    group_column = _get_column(data, roles.group_by, "group_by") if roles.group_by else None
    required = [column for column in (target, weight_column, group_column) if column]
    is_incomplete, description = find_incomplete_rows(required, is_scored)
    if is_incomplete.any():
        notes.append(Note("incomplete_rows", f"Excluded {description}"))
    is_used = is_scored & ~is_incomplete & (data.class_indices != NO_LEVEL)
    if not is_used.any():
        raise InputError(
            f"{path} has no complete row whose {quote_value(target.name)} is a class of the rule, "
            f"{format_list(classes)}."
        )
    if weight_column and not roles.weights:
        text = f"Weighted by {quote_value(weight_column.name)}, as the file declares."
        notes.append(Note("declared_weights", text))
    weight = _read_weights(data, weight_column, is_used)
    groups = find_levels(group_column).indices[is_used] if group_column else None
    class_indices = data.class_indices[is_used]
    predictions = {
        name: predict_with_rule(
            rules[name].rule,
            item.X[is_used[item.is_scored]],
            class_indices,
            rules[name].calibration,
        )
        for name, item in data_by_rule.items()
    }
    rows = LabeledRows(classes, class_indices, make_design(weight, roles.weight_type, groups))
    result = evaluate_predictions(predictions, rows, prevalence)
    notes.extend(_detect_training_data(rules, result))
    return FileEvaluation(
        replace(result, notes=[*notes, *result.notes]),
        path,
        roles._replace(weights=weight_column.name if weight_column else None),
        {item.name: item.variable.label for item in data.table.columns if item.variable.label},
        int(np.count_nonzero(~is_used)),
    )


def _detect_training_data(rules: Mapping[str, SavedRule], result: Evaluation) -> Iterator[Note]:
    """Warn if a rule has its training row count and error count, as on its training file."""
    for name, saved in rules.items():
        matrix = result[name].confusion_matrix
        counts = (result.rows_used, matrix.sum() - matrix.trace())
        if counts == (saved.training.get("rows_used"), saved.training.get("errors")):
            text = (
                f"{quote_value(name)} has the same numbers of rows and errors here as in training. "
                "If this is its training file, these figures are optimistic, and are not a test."
            )
            yield Note("possible_training_data", text, Severity.WARNING)


def _get_column(data: ScoringData, name: str, option: str) -> Column:
    column = data.table.find_column(name)
    if column is None:
        raise OptionError(
            f"{data.table.source} has no column {quote_value(name)} for `{option}`. Its columns "
            f"are {format_list(data.raw_table.names)}.",
            option,
        )
    return column


def _find_weight_column(data: ScoringData, roles: ColumnRoles) -> Column | None:
    if roles.weights:
        return _get_column(data, roles.weights, "weights")
    declared_index = data.raw_table.weight_index
    return None if declared_index is None else data.table.columns[declared_index]


def _read_weights(data: ScoringData, column: Column | None, is_used: Bools) -> Floats:
    if column is None:
        return np.ones(np.count_nonzero(is_used))
    check_weight_column(data.table, column, is_used)
    return column.numbers[is_used]
