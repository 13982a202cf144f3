"""A file to a sample that is ready to fit, with the schema that encoded it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.columns.column import Column
from cutline.core.columns.encoder import (
    check_numbers,
    encode_rows,
    encode_valid_rows,
    find_incomplete_rows,
    list_required_columns,
)
from cutline.core.columns.levels import find_levels
from cutline.core.columns.messages import make_error
from cutline.core.columns.table import Table
from cutline.core.encoding import FeatureEncoding
from cutline.core.notes import Note
from cutline.core.sample import SAMPLING_WEIGHTS, Sample
from cutline.runtime.files import PathName
from cutline.tables import limits
from cutline.tables.options import DatasetOptions, build_dataset_options
from cutline.tables.preprocessing.column_formats import FormatInference
from cutline.tables.preprocessing.features import build_predictors
from cutline.tables.preprocessing.leakage import detect_target_leakage
from cutline.tables.preprocessing.missing_codes import build_nonresponse_notes
from cutline.tables.preprocessing.number_notes import build_format_notes, build_suspect_code_notes
from cutline.tables.preprocessing.observations import (
    build_declared_weight_note,
    build_unlabelled_notes,
    read_weights,
    select_complete_rows,
)
from cutline.tables.preprocessing.parsing import name_columns, parse_table, reparse_as_text
from cutline.tables.preprocessing.roles import ColumnRoles, assign_roles
from cutline.tables.preprocessing.scorecard_coding import adapt_to_scorecard
from cutline.tables.preprocessing.selection import select_predictors
from cutline.tables.preprocessing.target import Classes, find_classes
from cutline.tables.preprocessing.type_inference import is_numeric
from cutline.tables.raw_table import RawTable, ReadRequest
from cutline.tables.readers.dispatch import read_raw_table
from cutline.tables.readers.source import add_encoding_advice, read_source

Names = str | Sequence[str]

_CATEGORICAL_ADVICE = "If the column holds categories, name it in `categorical`."


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    """A sample and its origin. Row numbers count from 1 below the file's header.

    Attributes
    ----------
    source : str
        The file's name.
    target : str
        The name of the column of class labels.
    sample : Sample
        The fitted observations: `X`, `weight`, `classes`, `features`, `class_indices`, and with
        two classes the mask `positive`.
    coding : FeatureEncoding
        The schema: each predictor's type, number format, unit, levels and missing-value codes.
    rows : ndarray of shape (n_samples,)
        The row number of each observation in `sample`.
    unlabelled : ndarray of shape (n_unlabelled, n_features)
        The features of the complete rows that have no label.
    unlabelled_rows : ndarray of shape (n_unlabelled,)
        Their row numbers.
    incomplete_rows : ndarray
        The numbers of the rows that are excluded for a missing value.
    notes : tuple of str
        Every choice made in reading, and every warning. Each has a `code`.
    group_of_row : ndarray of shape (n_samples,) or None
        An integer for each value of the `group_by` column.
    weights : str or None
        The name of the column of weights, whether specified or declared by the file.
    variable_labels : dict
        The label of each column that has one in an SPSS, Stata or SAS file, by column name.
    """

    source: str
    target: str
    sample: Sample
    coding: FeatureEncoding
    rows: Ints
    unlabelled: Floats
    unlabelled_rows: Ints
    incomplete_rows: Ints
    notes: tuple[Note, ...]
    group_of_row: Ints | None = None
    weights: str | None = None
    variable_labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def X(self) -> Floats:
        """The features, of shape (n_samples, n_features)."""
        return self.sample.X

    @property
    def y(self) -> NDArray[Any]:
        """The class label of each observation."""
        return np.array(self.sample.classes)[self.sample.class_indices]

    @property
    def features(self) -> tuple[str, ...]:
        """The name of each column of `X`."""
        return self.sample.features


def read_dataset(
    path: PathName,
    target: str,
    *,
    features: Names | None = None,
    drop: Names = (),
    categorical: Names = (),
    numeric: Names = (),
    reference: Mapping[str, Any] | Names = (),
    groups: Sequence[object] | None = None,
    positive: object | None = None,
    weights: str | None = None,
    weight_type: str = SAMPLING_WEIGHTS,
    costs: Mapping[Any, float] | None = None,
    group_by: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    missing: Names = (),
    missing_in: Mapping[str, Any] | Names = (),
    not_missing: Names = (),
    for_scorecard: bool = False,
) -> Dataset:
    """Read a table as the commands do. Each keyword is the option of the same name.

    Parameters
    ----------
    path : str or path-like
        Delimited text, a workbook, or an SPSS, Stata, SAS, ARFF or Parquet file, optionally
        gzipped. "-" is standard input.
    target : str
        The column of class labels.
    features : str or sequence of str, optional
        The predictors. Default: every column except identifiers, dates and earlier results.
    drop : str or sequence of str
        Columns to exclude.
    categorical, numeric : str or sequence of str
        Columns to use as categories, or as numbers, whatever their values suggest.
    reference : dict
        The reference level of a categorical predictor, by column. Default: the first level.
    groups : sequence, optional
        The classes to use. Default: all.
    positive : label, optional
        The positive class. With more than two classes, it is set against the rest.
    weights : str, optional
        The column of case weights. Default: the weights that an SPSS or ARFF file declares.
    weight_type : {"sampling", "frequency"}
        Whether resampling keeps a weighted row whole, or splits it into copies.
    costs : dict, optional
        The cost of misclassifying an observation, by class label. Default: 1.
    group_by : str, optional
        A column whose equal values stay on one side of every split.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    encoding, separator, decimal : str, optional
        The text encoding, cell separator and decimal mark. Default: inferred.
    header : int, optional
        The line of column names, from 1, or 0 if there is none. Default: inferred.
    missing : str or sequence of str
        Further missing-value codes of every column.
    missing_in : dict
        One or more missing-value codes, by column.
    not_missing : str or sequence of str
        Default codes such as "NA", and value labels such as "Refused", that are real values.
    for_scorecard : bool, default=False
        Read as `--method scorecard` does: keep the rows with a missing predictor, as NaN, and
        give the reference level of a predictor with three or more levels an indicator too.

    Returns
    -------
    Dataset
        Its `notes` list every choice that was made.

    Raises
    ------
    InputError
        If the file is unreadable, invalid or ambiguous. The message names the row and column,
        and the option that resolves an ambiguity.

    Examples
    --------
    >>> dataset = cutline.read_dataset("iris.csv", "Species", drop="Sepal.Length")
    >>> dataset.X.shape
    (100, 3)
    """
    options = build_dataset_options(
        target,
        features=features,
        drop=drop,
        categorical=categorical,
        numeric=numeric,
        reference=reference,
        groups=groups,
        positive=positive,
        weights=weights,
        weight_type=weight_type,
        costs=costs,
        group_by=group_by,
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header=header,
        missing=missing,
        missing_in=missing_in,
        not_missing=not_missing,
        for_scorecard=for_scorecard,
    )
    source = read_source(path)
    raw_table = read_raw_table(ReadRequest(*source, options.reading, [options.target]))
    return build_dataset(raw_table, source.name, options)


def build_dataset(
    raw_table: RawTable, source: str, options: DatasetOptions, known_levels: Collection[str] = ()
) -> Dataset:
    """Infer the schema and encode the rows. None of `known_levels` marks a summary row."""
    with add_encoding_advice(raw_table.notes):
        names = name_columns(raw_table, source)
        roles = assign_roles(names.lookup, options, raw_table.weight_index)
        inference = FormatInference(raw_table, names.lookup, options.reading)
        formats = [roles.infer_format(index, inference) for index in range(len(raw_table.names))]
        table = parse_table(raw_table, names, formats, known_levels)
        classes = find_classes(table, table.columns[roles.target], options)
        encoding, is_fitted, notes = _infer_schema(raw_table, table, roles, classes, options)
        return _encode_dataset(table, roles, classes, options, encoding, is_fitted, notes)


def _infer_schema(
    raw_table: RawTable, table: Table, roles: ColumnRoles, classes: Classes, options: DatasetOptions
) -> tuple[FeatureEncoding, Bools, list[Note]]:
    """Return the schema, the rows to fit, and notes."""

    def get_columns(indices: Any) -> list[Column]:
        return [table.columns[index] for index in indices if index is not None]

    target = table.columns[roles.target]
    requested = set(get_columns(roles.requested))
    candidates = get_columns(roles.candidates)
    columns, notes = select_predictors(table, candidates, requested, target, classes.is_selected)
    declared_numeric = set(get_columns(roles.numeric))
    numeric = [column for column in columns if column in declared_numeric or is_numeric(column)]
    is_used = classes.is_selected | classes.is_unlabelled
    for column in numeric:
        check_numbers(table, column, is_used, _CATEGORICAL_ADVICE)
    numeric_set = set(numeric)
    reparse_as_text(raw_table, table, [column for column in columns if column not in numeric_set])
    required = get_columns([roles.weight, roles.group])
    if not options.for_scorecard:
        required = columns + required
    is_fitted, row_notes = select_complete_rows(table, required, classes)
    categorical = set(get_columns(roles.categorical))
    references = {table.columns[index]: level for index, level in roles.references.items()}
    predictors, level_notes = build_predictors(
        table, columns, numeric_set, categorical, references, is_fitted
    )
    if options.for_scorecard:
        predictors, level_notes = adapt_to_scorecard(table, predictors, level_notes, is_fitted)
    if not predictors:
        sentences = [f"{table.source} has no column to predict from.", *notes, *level_notes]
        raise make_error(" ".join(sentences))
    notes += build_format_notes(numeric) + build_nonresponse_notes([target, *columns])
    notes += build_suspect_code_notes(numeric, is_used) + level_notes + row_notes
    reading = options.reading
    encoding = FeatureEncoding(
        tuple(predictors), tuple(reading.missing), tuple(reading.not_missing), raw_table.dialect
    )
    return encoding, is_fitted, notes


def _encode_dataset(
    table: Table,
    roles: ColumnRoles,
    classes: Classes,
    options: DatasetOptions,
    encoding: FeatureEncoding,
    is_fitted: Bools,
    schema_notes: list[Note],
) -> Dataset:
    features = encoding.features
    limits.check_feature_shape(table.source, int(table.is_data.sum()), len(features))
    notes = table.notes + classes.notes + schema_notes + build_unlabelled_notes(classes)
    is_incomplete = classes.is_selected & ~is_fitted
    unlabelled = np.empty((0, len(features)))
    is_scored = classes.is_unlabelled
    if classes.is_unlabelled.any():
        unlabelled, is_scored, unscored_notes = encode_rows(table, encoding, classes.is_unlabelled)
        notes += unscored_notes
        columns = list_required_columns(table, encoding)
        is_incomplete |= find_incomplete_rows(columns, classes.is_unlabelled)[0]
    weight = np.ones(is_fitted.sum())
    weight_column = None if roles.weight is None else table.columns[roles.weight]
    if weight_column is not None:
        weight = read_weights(table, weight_column, classes, is_fitted)
        if options.weights is None:
            notes.append(build_declared_weight_note(weight_column, options.weight_type))
    sample = Sample(
        X=encode_valid_rows(table, encoding, is_fitted),
        class_indices=classes.indices[is_fitted],
        weight=weight,
        classes=classes.labels,
        features=features,
        costs=classes.costs,
        weight_type=options.weight_type,
        predictors=tuple(
            predictor.column for predictor in encoding.predictors for _ in predictor.features
        ),
    )
    group_of_row = None
    if roles.group is not None:
        group_of_row = find_levels(table.columns[roles.group]).indices[is_fitted]
    return Dataset(
        source=table.source,
        target=table.columns[roles.target].name,
        sample=sample,
        coding=encoding,
        rows=np.flatnonzero(is_fitted) + 1,
        unlabelled=unlabelled,
        unlabelled_rows=np.flatnonzero(is_scored) + 1,
        incomplete_rows=np.flatnonzero(is_incomplete) + 1,
        notes=(*notes, *detect_target_leakage(sample, encoding)),
        group_of_row=group_of_row,
        weights=None if weight_column is None else weight_column.name,
        variable_labels={
            column.name: column.variable.label for column in table.columns if column.variable.label
        },
    )
