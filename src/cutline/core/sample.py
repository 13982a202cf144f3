"""Labeled observations, validated once, as every method takes them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cutline.core.arrays import Bools, ClassIndices, Floats, Ints
from cutline.core.errors import InputError, OptionError
from cutline.core.formatting import format_list
from cutline.core.validation import check_choice

MAX_MAGNITUDE = 1e100  # squares and their sums must not overflow
UNIT_COSTS = (1.0, 1.0)  # of two classes
MAX_CLASSES = 1000  # more labels are identifiers or measurements

SAMPLING_WEIGHTS = "sampling"  # a weighted row is one observation
FREQUENCY_WEIGHTS = "frequency"  # a row of weight 3 is three independent observations
WEIGHT_TYPES = (SAMPLING_WEIGHTS, FREQUENCY_WEIGHTS)


@dataclass(frozen=True, slots=True)
class Sample:
    """Finite labeled observations. `make_sample` validates input; this class does not.

    In a fit, a row of weight 3 counts as three rows, and a row of weight 0 is absent.
    `weight_type` determines whether resampling may separate those three, and the sample size
    that intervals use.
    """

    # Only a scorecard's sample may hold NaN, for a missing value.
    X: Floats  # rows by features, C-ordered and writable, so that kernels compile once
    class_indices: ClassIndices  # each row's index in `classes`, or the mask `positive`
    weight: Floats
    classes: tuple[Any, ...]  # sorted labels
    features: tuple[str, ...]
    costs: tuple[float, ...] = ()  # misclassification cost of each class; by default 1
    groups: Ints | None = None  # rows with equal group codes stay on one side of any split
    weight_type: str = SAMPLING_WEIGHTS
    predictors: tuple[str, ...] = ()  # the file's column for each feature; empty for an array

    def __post_init__(self) -> None:
        # Two classes take one byte per row, so that `positive` is a view; more take eight.
        indices = self.class_indices
        if not self.is_binary:
            object.__setattr__(self, "class_indices", indices.astype(np.int64, copy=False))
        elif indices.dtype != np.int8:
            object.__setattr__(self, "class_indices", np.asarray(indices, bool).view(np.int8))
        if not self.costs:
            object.__setattr__(self, "costs", (1.0,) * len(self.classes))

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def has_unit_costs(self) -> bool:
        return self.costs.count(1.0) == len(self.costs)

    @property
    def positive(self) -> Bools:
        """The mask of the second class. Raises `OptionError` if there are more than two."""
        check_two_classes(self.classes, "This analysis")
        return self.class_indices.view(np.bool_)

    @property
    def row_cost(self) -> Floats:
        """The misclassification cost of each row: its weight times its class's cost."""
        if self.has_unit_costs:
            return self.weight
        return self.weight * np.take(self.costs, self.class_indices)

    def take_rows(self, rows: Ints | Bools) -> Sample:
        return replace(
            self,
            X=self.X[rows],
            class_indices=self.class_indices[rows],
            weight=self.weight[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def take_columns(self, columns: Sequence[int]) -> Sample:
        return replace(
            self,
            X=self.X.take(np.asarray(columns, np.int64), axis=1),
            features=tuple(self.features[column] for column in columns),
            predictors=self.predictors and tuple(self.predictors[column] for column in columns),
        )

    def list_predictor_columns(self) -> list[list[int]]:
        """Return the columns of each predictor. A categorical one has several indicators."""
        blocks: dict[str | int, list[int]] = {}
        for column in range(len(self.features)):
            blocks.setdefault(self.predictors[column] if self.predictors else column, []).append(
                column
            )
        return list(blocks.values())

    def take_pair(self, first: int, second: int) -> Sample:
        """Return the sample of the two classes with these indices. `second` is positive."""
        pair = self.take_rows((self.class_indices == first) | (self.class_indices == second))
        return replace(
            pair,
            class_indices=pair.class_indices == second,
            classes=(self.classes[first], self.classes[second]),
            costs=(self.costs[first], self.costs[second]),
        )


def check_two_classes(classes: Sequence[Any], subject: str) -> None:
    """Raise `OptionError` if there are more than two `classes`, which `subject` cannot take."""
    if len(classes) > 2:
        raise OptionError(
            f"Only binary classification is supported. {subject} needs two groups, but there are "
            f"{len(classes):,}: {format_list(classes)}. Select two with `groups` A,B, or set one "
            "against the rest with `positive` A.",
            "groups",
            "positive",
        )


def make_sample(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    costs: Mapping[Any, float] | None = None,
    features: Sequence[str] | None = None,
    weight_type: str = SAMPLING_WEIGHTS,
    allow_nan: bool = False,
) -> Sample:
    """Validate a user's arrays. `costs` maps a label to its misclassification cost."""
    values, feature_names = check_feature_matrix(X, features, allow_nan=allow_nan)
    classes, class_indices = _encode_labels(y, len(values))
    return Sample(
        values,
        class_indices,
        _check_sample_weight(sample_weight, classes, class_indices),
        classes,
        feature_names,
        check_class_costs(costs, classes),
        weight_type=check_choice("weight_type", weight_type, WEIGHT_TYPES),
    )


def check_feature_matrix(
    X: ArrayLike, features: Sequence[str] | None, *, allow_nan: bool = False
) -> tuple[Floats, tuple[str, ...]]:
    """Return `X` as a finite float matrix, and the names of its columns."""
    if features is None and hasattr(X, "columns"):
        features = [str(name) for name in X.columns]
    cells = _convert_to_matrix(X)
    feature_names = tuple(features or [f"x{index + 1}" for index in range(cells.shape[1])])
    values = _convert_to_floats(cells, feature_names)
    checked = np.where(np.isnan(values), 0.0, values) if allow_nan else values
    if not -MAX_MAGNITUDE <= checked.min() <= checked.max() <= MAX_MAGNITUDE:
        row, column = np.argwhere(~(np.abs(checked) <= MAX_MAGNITUDE))[0]
        raise InputError(
            f"X has {_format_value(values[row, column])} in column {feature_names[column]!r} at "
            f"row index {row}; values must be finite and at most {MAX_MAGNITUDE:g} in magnitude."
        )
    return values, feature_names


def check_class_costs(
    costs: Mapping[Any, float] | None, classes: tuple[Any, ...]
) -> tuple[float, ...]:
    """Return `costs` in the order of `classes`. A class that is absent from `costs` costs 1."""
    if costs is None:
        return (1.0,) * len(classes)
    if not isinstance(costs, Mapping):
        raise InputError(f"Costs must map a label to a number, such as {{{classes[1]!r}: 5}}.")
    for label, cost in costs.items():
        if label not in classes:
            raise InputError(f"A cost is given for {label!r}, but the classes are {classes}.")
        if not isinstance(cost, int | float | np.number) or not 0 < cost <= MAX_MAGNITUDE:
            raise InputError(f"The cost for {label!r} is {cost!r}; it must be a positive number.")
    return tuple(float(costs.get(label, 1)) for label in classes)


def fill_masked(values: Any) -> NDArray[Any]:
    """Convert `values` to an array with NaN in masked cells, which `np.asarray` would unmask."""
    if type(values).__name__ == "MaskedArray" and values.mask.any():  # np.ma is slow to import
        return np.where(values.mask, np.nan, np.asarray(values, object))
    return np.asarray(values)


def encode_groups(groups: ArrayLike, row_count: int) -> Ints:
    """Validate a user's group labels, and return an integer code for each row."""
    labels = check_labels("groups", groups, row_count)
    return np.unique(labels.astype(str), return_inverse=True)[1]


def _format_value(value: float) -> str:
    return "NaN" if np.isnan(value) else f"{value:g}"


def _convert_to_matrix(X: ArrayLike) -> NDArray[Any]:
    if hasattr(X, "toarray"):
        raise InputError("X is a sparse matrix; pass X.toarray().")
    try:
        cells = fill_masked(X)
    except ValueError as error:
        raise InputError("The rows of X differ in length.") from error
    if cells.ndim != 2 or cells.size == 0:
        raise InputError(f"X must be a table of rows by columns, but has shape {cells.shape}.")
    if cells.dtype.kind in "cmM":
        raise InputError(f"X holds {cells.dtype} values; it must hold real numbers.")
    return cells


def _convert_to_floats(cells: NDArray[Any], features: Sequence[str]) -> Floats:
    try:
        values = np.ascontiguousarray(cells, np.float64)
    except TypeError, ValueError:
        _check_numeric_cells(cells, features)
        raise
    return values if values.flags.writeable else values.copy()


def _check_numeric_cells(cells: NDArray[Any], features: Sequence[str]) -> None:
    for (row, column), cell in np.ndenumerate(cells.astype(object)):
        try:
            float(cell)
        except TypeError, ValueError:
            raise InputError(
                f"X has {cell!r} in column {features[column]!r} at row index {row}, "
                "which is not a number."
            ) from None


def check_labels(name: str, values: ArrayLike, row_count: int) -> NDArray[Any]:
    labels = fill_masked(values)
    if labels.ndim == 0:
        raise InputError(f"{name} is {labels.item()!r}; it must hold a label for each row of X.")
    if labels.shape not in ((row_count,), (row_count, 1)):
        raise InputError(f"X has {row_count} rows, but {name} has shape {labels.shape}.")
    labels = labels.ravel()
    missing_rows = _find_missing_labels(labels)
    if len(missing_rows):
        raise InputError(f"{name} has no label at row index {missing_rows[0]}.")
    return labels


def _find_missing_labels(labels: NDArray[Any]) -> Ints:
    if labels.dtype.kind in "fmM":
        return np.flatnonzero(np.isnan(labels))
    if labels.dtype.kind == "O":
        return np.flatnonzero([_is_missing(label) for label in labels])
    return np.empty(0, np.int64)


def _is_missing(label: Any) -> bool:
    # pandas' NA has no truth value, so it is identified by its type's name.
    return label is None or type(label).__name__ == "NAType" or label != label


def _encode_labels(y: ArrayLike, row_count: int) -> tuple[tuple[Any, ...], ClassIndices]:
    """Return the sorted distinct labels of `y`, and each row's index among them."""
    labels = check_labels("y", y, row_count)
    # Two comparisons find two classes without sorting the rows.
    is_second = labels != labels[0]
    second_index = is_second.argmax()
    first = labels.item(0)
    if not is_second[second_index]:
        raise InputError(f"y has only one class, {first!r}; two are needed.")
    if np.count_nonzero(labels == labels[second_index]) != np.count_nonzero(is_second):
        return _encode_multiclass_labels(labels)
    classes = _sort_labels([first, labels.item(second_index)])
    return classes, is_second if classes[0] is first else ~is_second


def _encode_multiclass_labels(labels: NDArray[Any]) -> tuple[tuple[Any, ...], ClassIndices]:
    if labels.dtype.kind in "iu" and 0 <= labels.min() <= labels.max() < MAX_CLASSES:
        is_present = np.bincount(labels.astype(np.int64, copy=False)) > 0  # faster than sorting
        return tuple(np.flatnonzero(is_present).tolist()), (is_present.cumsum() - 1).take(labels)
    distinct = set(labels.tolist()) if labels.dtype == object else np.unique(labels).tolist()
    classes = _sort_labels(distinct)
    if len(classes) > MAX_CLASSES or _has_fractions(classes):
        raise InputError(
            f"y has {len(classes):,} different values, such as {classes[-1]!r}, so it looks like "
            "a continuous measurement or an identifier; it must hold class labels."
        )
    return classes, np.array(classes, labels.dtype).searchsorted(labels)


def _has_fractions(labels: Sequence[Any]) -> bool:
    return any(isinstance(label, float) and not label.is_integer() for label in labels)


def _sort_labels(labels: Collection[Any]) -> tuple[Any, ...]:
    try:
        return tuple(sorted(labels))
    except TypeError:
        examples = {type(label).__name__: label for label in labels}.values()
        raise InputError(
            f"y mixes types: {' and '.join(map(repr, examples))} cannot be sorted."
        ) from None


def check_weights(sample_weight: ArrayLike | None, row_count: int) -> Floats:
    if sample_weight is None:
        return np.ones(row_count)
    try:
        weight = np.array(fill_masked(sample_weight), np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold numbers: {error}.") from None
    if weight.shape != (row_count,):
        raise InputError(f"X has {row_count} rows, but sample_weight has shape {weight.shape}.")
    if not 0 <= weight.min() <= weight.max() <= MAX_MAGNITUDE:
        row = np.flatnonzero(~((weight >= 0) & (weight <= MAX_MAGNITUDE)))[0]
        raise InputError(
            f"sample_weight is {_format_value(weight[row])} at row index {row}; "
            f"weights must be finite, not negative and at most {MAX_MAGNITUDE:g}."
        )
    return weight


def _check_sample_weight(
    sample_weight: ArrayLike | None, classes: tuple[Any, ...], class_indices: ClassIndices
) -> Floats:
    weight = check_weights(sample_weight, len(class_indices))
    if sample_weight is None:
        return weight
    class_sizes = np.bincount(class_indices, weight)
    if not class_sizes.all():
        consequence = "one class is left" if len(classes) == 2 else "remove that class's rows"
        raise InputError(
            f"Every sample weight in class {classes[class_sizes.argmin()]!r} is zero: "
            f"{consequence}."
        )
    return weight
