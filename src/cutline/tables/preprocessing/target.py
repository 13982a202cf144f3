"""The classes, from the target column and the options `groups` and `positive`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Ints
from cutline.core.columns.column import Column
from cutline.core.columns.levels import NO_LEVEL, Levels, find_levels
from cutline.core.columns.messages import make_error, make_note
from cutline.core.columns.normalization import format_cell
from cutline.core.columns.table import Table
from cutline.core.errors import InputError
from cutline.core.formatting import (
    format_count,
    format_list,
    quote_value,
)
from cutline.core.notes import Note
from cutline.core.sample import check_class_costs
from cutline.tables import limits
from cutline.tables.options import DatasetOptions
from cutline.tables.preprocessing.stray_labels import describe_stray_labels, format_class_sizes


@dataclass(frozen=True, slots=True, eq=False)
class Classes:
    labels: tuple[Any, ...]
    is_selected: Bools  # the rows of any class
    indices: Ints  # each row's index in `labels`, or NO_LEVEL
    is_unlabelled: Bools
    costs: tuple[float, ...]
    notes: list[Note]


def format_rest_label(positive_label: Any) -> str:
    """Return the label of the class that joins all but the positive one."""
    return f"not {positive_label}"


def find_classes(table: Table, target: Column, options: DatasetOptions) -> Classes:
    location = f"{table.source}, column {quote_value(target.name)},"
    if len(target.numbers) > limits.MAX_LABELS:
        value_count = len(target.factorize_values()[0])
        if value_count > limits.MAX_LABELS:
            raise InputError(f"{location} has {value_count:,} different values, so not classes.")
    levels = find_levels(target)
    is_unlabelled = table.is_data & (levels.indices == NO_LEVEL)
    selected = _select_levels(levels, options, location)
    _check_class_count(levels, selected, is_unlabelled, options, location)
    class_levels = _assign_levels(levels, selected, options, location)
    labels = _make_labels(levels, class_levels)
    class_of_level = np.full(len(levels.names) + 1, NO_LEVEL)  # the last entry is for no label
    label_by_level = {}
    notes = list(levels.notes)
    for index, (label, members) in enumerate(zip(labels, class_levels, strict=True)):
        class_of_level[members] = index
        if len(members) == 1:
            label_by_level[members[0]] = label
        else:
            text = f"Class {quote_value(label)} joins {format_list(levels.get_names(members))}."
            notes.append(Note("joined_classes", text))
    indices = class_of_level[levels.indices]
    is_selected = indices != NO_LEVEL
    if len(selected) < len(levels.names):
        notes.append(_build_unselected_note(levels, is_selected))
    costs = {
        label_by_level.get(levels.find_level(name), name): cost
        for name, cost in options.costs.items()
    }
    class_costs = check_class_costs(costs, labels)
    return Classes(labels, is_selected, indices, is_unlabelled, class_costs, notes)


def _assign_levels(
    levels: Levels, selected: list[int], options: DatasetOptions, location: str
) -> list[list[int]]:
    """Return the levels of each class. With `positive`, the first class joins all others."""
    if options.positive is None:
        return [[level] for level in selected]
    positive = _get_level(levels, options.positive, "positive", location)
    if positive not in selected:
        raise make_error(
            f"`positive` is {quote_value(options.positive)}, which is not in `groups`."
        )
    return [[level for level in selected if level != positive], [positive]]


def _get_level(levels: Levels, label: object, option: str, location: str) -> int:
    level = levels.find_level(label)
    if level == NO_LEVEL:
        raise make_error(
            f"{location} has no label {quote_value(label)} for `{option}`. "
            f"Its labels are {format_list(levels.names)}."
        )
    return level


def _select_levels(levels: Levels, options: DatasetOptions, location: str) -> list[int]:
    if options.groups is None:
        return list(range(len(levels.names)))
    selected = sorted({_get_level(levels, label, "groups", location) for label in options.groups})
    if len(selected) < 2:
        labels = format_list(options.groups)
        raise make_error(f"`groups` needs at least two different labels, but has {labels}.")
    return selected


def _check_class_count(
    levels: Levels,
    selected: list[int],
    is_unlabelled: Bools,
    options: DatasetOptions,
    location: str,
) -> None:
    if len(selected) < 2:
        content = f"only one class, {quote_value(levels.names[0])}" if selected else "no labels"
        message = f"{location} has {content}; two classes are needed."
        if is_unlabelled.any():
            row_count = format_count(int(is_unlabelled.sum()), "row")
            message += (
                f" It is empty, or a code such as NA, in {row_count}; "
                "`not_missing` makes such a code a label."
            )
        raise make_error(message)
    is_unconfirmed = len(selected) > 2 and options.groups is None and options.positive is None
    if is_unconfirmed and (cause := describe_stray_labels(levels)):
        raise make_error(
            f"{location} has {len(selected):,} classes: {format_class_sizes(levels)}. {cause} "
            "Otherwise list the classes to use with `groups` A,B,C, or set one against the rest "
            "with `positive` A."
        )


def _make_labels(levels: Levels, class_levels: list[list[int]]) -> tuple[Any, ...]:
    labels = [levels.names[members[0]] for members in class_levels]
    if len(class_levels[0]) > 1:
        return format_rest_label(labels[1]), format_cell(labels[1])
    has_mixed_types = len({isinstance(label, str) for label in labels}) > 1
    return tuple(map(format_cell, labels) if has_mixed_types else labels)


def _build_unselected_note(levels: Levels, is_selected: Bools) -> Note:
    counts = levels.count_rows(~is_selected)
    names = format_list(levels.get_names(np.flatnonzero(counts)))
    text = f"Excluded by `groups`: {format_count(int(counts.sum()), 'row')} of {names}."
    return make_note("unselected_classes", text)
