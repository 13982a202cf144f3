"""Reading a table as release 0.1.0 did, for the rules and certificates that it wrote.

A certificate stores its reading options and its feature names, but not the defaults that chose
those features. The table's fingerprint still decides whether the certificate applies.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.columns.column import Column, ColumnBuilder, ColumnFormat
from cutline.core.columns.normalization import Percentage
from cutline.core.columns.number_inference import infer_number_formats
from cutline.core.encoding import FeatureEncoding, Predictor
from cutline.core.errors import InputError
from cutline.core.notes import Note
from cutline.tables.dataset import Dataset, build_dataset
from cutline.tables.options import DatasetOptions
from cutline.tables.preprocessing.identifiers import has_ambiguous_name
from cutline.tables.preprocessing.parsing import name_columns
from cutline.tables.raw_table import SAMPLE_ROWS, Builders, RawTable, ReadRequest
from cutline.tables.readers.dispatch import read_raw_table

_CHOICE_PAIR = re.compile(r"\s*[1-9]\d?,[1-9]\d?\s*")
_SIMPLE_UNIT = re.compile(r"[^\d\s.]{0,8}")


def build_version1_dataset(
    request: ReadRequest, options: DatasetOptions, features: Sequence[str]
) -> Dataset:
    """Return the dataset with exactly `features`, without the weight and labels of the file."""
    source = request.source
    raw_table = _read_table_with_features(request, features)
    names = name_columns(raw_table, source).lookup
    columns = list(dict.fromkeys(_find_column(feature, names.names) for feature in features))
    numeric = [name for name in columns if name in features]
    categorical = [name for name in columns if name not in features]
    value_labels = [
        label
        for variable in raw_table.variables.values()
        for label in variable.value_labels.values()
    ]
    options = replace(options, reading=replace(options.reading, not_missing=value_labels))
    raw_table = downgrade_raw_table(raw_table, names.get_required_indices(numeric))
    code_indices = names.get_required_indices([options.target, *categorical])
    raw_table = _parse_codes(raw_table, code_indices, options.reading.decimal)
    if options.features is None:
        _check_omitted_predictors(build_dataset(raw_table, source, options), columns)
    pinned = replace(options, features=columns, numeric=numeric, categorical=categorical)
    dataset = build_dataset(raw_table, source, pinned, find_repeated_texts(raw_table))
    return _reorder_levels(dataset, features)


def downgrade_raw_table(raw_table: RawTable, numeric_indices: Collection[int]) -> RawTable:
    """Remove what release 0.1.0 did not read: weights, percent formats and the separator's hint.

    In the columns of `numeric_indices`, a date is the number that the file stores, and 1,3 is 1.3.
    """
    raw_table = replace(raw_table, weight_index=None, separator=",")
    if any(isinstance(cell, Percentage) for cells in raw_table.samples for cell in cells):
        rows = [
            [float(cell) if isinstance(cell, Percentage) else cell for cell in row]
            for row in raw_table.read_rows()
        ]
        raw_table = RawTable.from_rows(
            raw_table.names, rows, notes=raw_table.notes, is_hand_edited=True
        )
    replacements = {}
    for index in numeric_indices:
        if index in raw_table.date_numbers:
            replacements[index] = raw_table.date_numbers[index]
        elif _has_only_choices(raw_table.samples[index]):
            [column] = _load_columns(raw_table, {index: ColumnFormat(None)}).values()
            replacements[index] = list(map(_convert_choice_pair, _list_cells(column)))
    return _replace_columns(raw_table, replacements)


def find_repeated_texts(raw_table: RawTable) -> set[str]:
    """Release 0.1.0 skipped a summary row only if its name was unique."""
    counts = Counter(cell for cells in raw_table.samples for cell in cells if isinstance(cell, str))
    return {text for text, count in counts.items() if count > 1}


def _read_table_with_features(request: ReadRequest, features: Sequence[str]) -> RawTable:
    """Release 0.1.0 may have chosen another sheet or header row: the one with `features`."""
    raw_table = read_raw_table(request)
    names = set(name_columns(raw_table, request.source).lookup.names)
    if all(_find_column(feature, names) in names for feature in features):
        return raw_table
    columns = dict.fromkeys(feature.partition("=")[0] for feature in features)
    return read_raw_table(request._replace(required_names=[*request.required_names, *columns]))


def _find_column(feature: str, names: Collection[str]) -> str:
    """Return the column of a feature such as "site=west"."""
    name = feature
    while name not in names and "=" in name:
        name = name.rpartition("=")[0]
    return name


def _has_only_choices(cells: Sequence[Any]) -> bool:
    """Return whether the cells with a decimal mark, at least one, are all like "1,3"."""
    marked = [cell for cell in cells if isinstance(cell, str) and re.search(r"[.,]\d", cell)]
    return bool(marked) and all(map(_CHOICE_PAIR.fullmatch, marked))


def _convert_choice_pair(cell: Any) -> Any:
    if isinstance(cell, str) and _CHOICE_PAIR.fullmatch(cell):
        return float(cell.replace(",", "."))
    return cell


def _parse_codes(raw_table: RawTable, indices: Sequence[int], decimal: str | None) -> RawTable:
    """Release 0.1.0 read the code 0381 as the number 381, and a labelled NA as missing."""
    number_formats = infer_number_formats(raw_table.samples, decimal, raw_table.separator, {})
    formats = {index: ColumnFormat(number_formats[index]._replace(unit="")) for index in indices}
    columns = _load_columns(raw_table, formats)
    return _replace_columns(
        raw_table, {index: _list_cells(column) for index, column in columns.items()}
    )


def _load_columns(raw_table: RawTable, formats: Mapping[int, ColumnFormat]) -> dict[int, Column]:
    builders = {index: ColumnBuilder(column_format) for index, column_format in formats.items()}
    raw_table.load_columns(builders)
    return {
        index: builder.build_column(raw_table.names[index]) for index, builder in builders.items()
    }


def _list_cells(column: Column) -> list[Any]:
    values, indices = column.factorize_values()
    return [values[index] if index >= 0 else None for index in indices.tolist()]


def _replace_columns(raw_table: RawTable, replacements: Mapping[int, Sequence[Any]]) -> RawTable:
    def load_columns(builders: Builders) -> list[Note]:
        for index in builders.keys() & replacements.keys():
            builders[index].add_cells(replacements[index])
        others = {index: builders[index] for index in builders if index not in replacements}
        return raw_table.load_columns(others) if others else []

    samples = [
        replacements[index][:SAMPLE_ROWS] if index in replacements else sample
        for index, sample in enumerate(raw_table.samples)
    ]
    return replace(raw_table, samples=samples, load_columns=load_columns)


def _check_omitted_predictors(default: Dataset, columns: Sequence[str]) -> None:
    for predictor in default.coding.predictors:
        if predictor.column not in columns and not _is_formerly_excluded(predictor):
            raise InputError(f"The certificate does not cover the column {predictor.column!r}.")


def _is_formerly_excluded(predictor: Predictor) -> bool:
    """Release 0.1.0 excluded a gas named NO, titres, and numbers in a unit such as kg/m2."""
    if predictor.number_format and not _SIMPLE_UNIT.fullmatch(predictor.number_format.unit):
        return True
    return has_ambiguous_name(predictor.column) or any(":" in level for level in predictor.levels)


def _reorder_levels(dataset: Dataset, features: Sequence[str]) -> Dataset:
    """Release 0.1.0 sorted numbers before texts: 1, 2, 3, 2a."""
    positions = {feature: position for position, feature in enumerate(features)}
    predictors = []
    for predictor in dataset.coding.predictors:
        ranks = {
            level: positions.get(f"{predictor.column}={level}", -1) for level in predictor.levels
        }
        levels = tuple(sorted(ranks, key=ranks.__getitem__))
        predictors.append(replace(predictor, levels=levels))
    coding = replace(dataset.coding, predictors=tuple(predictors))
    if list(coding.features) != list(features):
        return dataset
    X = _recode_indicators(dataset.X, dataset.coding, features)
    return replace(
        dataset,
        sample=replace(dataset.sample, X=X, features=coding.features),
        coding=coding,
        unlabelled=_recode_indicators(dataset.unlabelled, dataset.coding, features),
    )


def _recode_indicators(X: Floats, coding: FeatureEncoding, features: Sequence[str]) -> Floats:
    """Return the columns `features`, which may indicate a reference level of `coding`."""
    columns = dict(zip(coding.features, X.T, strict=True))
    for predictor in coding.predictors:
        if predictor.levels:
            indicator_sum = np.sum([columns[feature] for feature in predictor.features], axis=0)
            columns[f"{predictor.column}={predictor.levels[0]}"] = 1 - indicator_sum
    return np.column_stack([columns[feature] for feature in features])
