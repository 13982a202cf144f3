"""A saved rule applied to every row of a file."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.columns.column import Column, ColumnFormat
from cutline.core.columns.encoder import encode_rows
from cutline.core.columns.levels import NO_LEVEL, find_levels
from cutline.core.columns.messages import make_error
from cutline.core.columns.normalization import format_cell
from cutline.core.columns.table import NameIndex, Table
from cutline.core.evaluation import find_misclassified
from cutline.core.formatting import format_list, format_row_ranges, quote_value
from cutline.core.notes import Note
from cutline.core.rule import find_predicted_classes
from cutline.core.serialization import SavedRule
from cutline.core.statistics.priors import compute_posteriors
from cutline.runtime.files import PathName
from cutline.tables import limits
from cutline.tables.options import ReadOptions
from cutline.tables.preprocessing.column_formats import FormatInference
from cutline.tables.preprocessing.number_notes import build_format_notes, build_suspect_code_notes
from cutline.tables.preprocessing.parsing import count_rows, name_columns, parse_table
from cutline.tables.preprocessing.target import format_rest_label
from cutline.tables.raw_table import RawTable, ReadRequest
from cutline.tables.readers.dispatch import read_raw_table
from cutline.tables.readers.source import add_encoding_advice, read_source
from cutline.tables.version1 import downgrade_raw_table, find_repeated_texts


class ScoringData(NamedTuple):
    """A file, encoded by the schema of a saved rule."""

    raw_table: RawTable
    table: Table
    X: Floats  # the features of the rows where `is_scored`
    is_scored: Bools  # for every row below the header
    class_indices: Ints  # of each row's label in the rule's classes, or NO_LEVEL
    notes: list[Note]


@dataclass(frozen=True, slots=True, eq=False)
class Predictions:
    """Each array has an entry for every row below the header, except blank rows at the end."""

    classes: tuple[Any, ...]
    scores: Floats  # in the shape of the rule's; NaN where a row is not scored
    predicted: Ints  # the index of the predicted class, or NO_LEVEL
    is_labelled: Bools  # scored, and labelled with one of the classes
    is_misclassified: Bools
    probabilities: Floats | None  # in the shape of `scores`; None if the rule gives none

    def get_labels(self) -> list[Any]:
        """Return each row's predicted class, or None if it is not scored."""
        choices = np.array([*self.classes, None], object)
        return choices[self.predicted].tolist()


def read_scoring_data(saved: SavedRule, path: PathName, options: ReadOptions) -> ScoringData:
    """Read a file by the rule's schema. A missing value or an unseen level gets a note."""
    encoding = saved.coding
    source = read_source(path)
    required_names = [predictor.column for predictor in encoding.predictors]
    raw_table = read_raw_table(ReadRequest(*source, options, required_names, encoding.dialect))
    with add_encoding_advice(raw_table.notes):
        names = name_columns(raw_table, source.name)
        levels = {level for predictor in encoding.predictors for level in predictor.levels}
        parsed_table = raw_table
        if saved.version == 1:
            numeric_names = [item.column for item in encoding.predictors if not item.levels]
            numeric_indices = names.lookup.get_required_indices(numeric_names)
            parsed_table = downgrade_raw_table(raw_table, numeric_indices)
            levels |= find_repeated_texts(raw_table)
        formats = _build_formats(saved, parsed_table, names.lookup, options)
        table = parse_table(parsed_table, names, formats, levels)
        limits.check_feature_shape(source.name, len(table.is_data), len(encoding.features))
        X, is_scored, unscored_notes = encode_rows(table, encoding, table.is_data)
        if not is_scored.any():
            sentences = [f"{source.name} has no row that can be scored.", *unscored_notes]
            raise make_error(" ".join(sentences))
    numeric = [table.get_column(item.column) for item in encoding.predictors if not item.levels]
    notes = table.notes + build_format_notes(numeric)
    notes += build_suspect_code_notes(numeric, table.is_data) + unscored_notes
    class_indices = np.full(len(is_scored), NO_LEVEL)
    if saved.target and (target := table.find_column(saved.target)):
        class_indices = _match_classes(target, saved.classes)
        is_unknown = is_scored & ~target.is_missing & (class_indices == NO_LEVEL)
        if is_unknown.any():
            text = (
                f"Not counted as correct or misclassified: {format_row_ranges(is_unknown)}, where "
                f"{quote_value(target.name)} is not a class of the rule, "
                f"{format_list(saved.classes)}."
            )
            notes.append(Note("unknown_labels", text))
    return ScoringData(raw_table, table, X, is_scored, class_indices, notes)


def predict_rows(saved: SavedRule, data: ScoringData) -> Predictions:
    rule_scores = saved.rule.scores(data.X)
    scores = np.full((len(data.is_scored), *rule_scores.shape[1:]), np.nan)
    scores[data.is_scored] = rule_scores
    predicted = np.full(len(data.is_scored), NO_LEVEL)
    predicted[data.is_scored] = find_predicted_classes(rule_scores)
    is_labelled = data.is_scored & (data.class_indices != NO_LEVEL)
    is_misclassified = np.zeros_like(is_labelled)
    if is_labelled.any():
        class_indices = np.maximum(data.class_indices[data.is_scored], 0)
        is_misclassified[data.is_scored] = find_misclassified(saved.rule, data.X, class_indices)
    rows = slice(count_rows(data.raw_table, data.table))
    return Predictions(
        saved.classes,
        scores[rows],
        predicted[rows],
        is_labelled[rows],
        (is_misclassified & is_labelled)[rows],
        _compute_probabilities(saved, scores[rows]),
    )


def _compute_probabilities(saved: SavedRule, scores: Floats) -> Floats | None:
    if saved.posterior_costs is not None:
        return compute_posteriors(scores, tuple(saved.posterior_costs))
    return saved.calibration.compute_probabilities(scores) if saved.calibration else None


def _build_formats(
    saved: SavedRule, raw_table: RawTable, names: NameIndex, options: ReadOptions
) -> list[ColumnFormat]:
    """Take the predictors' formats from the schema, and infer those of the other columns."""
    encoding = saved.coding
    indices = names.get_required_indices([predictor.column for predictor in encoding.predictors])
    options = replace(
        options,
        missing=(*options.missing, *encoding.missing),
        not_missing=(*options.not_missing, *encoding.not_missing),
    )
    inference = FormatInference(raw_table, names, options, encoding.get_number_formats(indices))
    formats = list(map(inference.infer_format, range(len(raw_table.names))))
    for index, predictor in zip(indices, encoding.predictors, strict=True):
        stored = encoding.make_column_format(predictor, inference.number_formats[index])
        file_codes = inference.find_column_codes(
            index, predictor.levels, use_labels=saved.version > 1
        )
        formats[index] = stored._replace(
            missing_codes=stored.missing_codes.union(options.missing, file_codes),
            missing_ranges=stored.missing_ranges + formats[index].missing_ranges,
        )
    if saved.target and (target_index := names.find_index(saved.target)) is not None:
        target_format = formats[target_index]
        codes = target_format.missing_codes.difference(map(format_cell, saved.classes))
        formats[target_index] = target_format._replace(missing_codes=codes)
    return formats


def _match_classes(target: Column, classes: tuple[Any, ...]) -> Ints:
    levels = find_levels(target)
    class_of_level = np.full(len(levels.names) + 1, NO_LEVEL)  # the last entry is for no label
    matches = [levels.find_level(label) for label in classes]
    if (
        classes[0] == format_rest_label(classes[-1])
        and len(classes) == 2
        and matches[0] == NO_LEVEL
    ):
        class_of_level[:-1] = 0
    for class_index, level in enumerate(matches):
        if level != NO_LEVEL:
            class_of_level[level] = class_index
    return class_of_level[levels.indices]
