"""Input validation by scikit-learn's conventions, which calls its slower checks only to raise."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.sample import Sample, check_feature_matrix, fill_masked, make_sample


class CellTypeError(InputError, TypeError):
    """A value that is neither a number nor a string, for which scikit-learn expects TypeError."""


def check_training_data(
    X: Any,
    y: Any,
    sample_weight: Any,
    costs: Mapping[Any, float] | None,
    *,
    allow_nan: bool = False,
) -> tuple[Sample, NDArray[Any]]:
    """Return the sample, and its classes as an array with the dtype of `y`."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    values = _convert_to_matrix(X)
    labels = fill_masked(y)
    if labels.ndim > 1:
        labels = column_or_1d(labels, warn=True)
    features = [str(name) for name in X.columns] if hasattr(X, "columns") else None
    try:
        sample = make_sample(
            values, labels, sample_weight, costs=costs, features=features, allow_nan=allow_nan
        )
    except InputError as error:
        if isinstance(error.__context__, TypeError) and values.dtype == object:
            raise CellTypeError(f"{error} ({error.__context__})") from None
        if labels.dtype.kind == "f" and np.isfinite(labels).all() and len(np.unique(labels)) > 2:
            check_classification_targets(labels)  # raises for a regression target
        raise
    return sample, np.array(sample.classes, labels.dtype)


def set_feature_attributes(estimator: Any, X: Any, feature_count: int) -> None:
    """Set `n_features_in_`, and `feature_names_in_` if `X` has column names."""
    if type(X) is np.ndarray:
        vars(estimator).pop("feature_names_in_", None)
    elif hasattr(X, "columns") and _has_distinct_string_names(names := list(X.columns)):
        estimator.feature_names_in_ = np.array(names, object)
    else:
        validate_data(estimator, X, skip_check_array=True)
    estimator.n_features_in_ = feature_count


def check_prediction_data(estimator: Any, X: Any, *, allow_nan: bool = False) -> Floats:
    """Return `X` as finite floats, after checking that it has the features of the fit."""
    values = _convert_to_matrix(X)
    if hasattr(estimator, "feature_names_in_"):
        names = estimator.feature_names_in_.tolist()
        has_same_features = list(getattr(X, "columns", ())) == names
    else:
        names = None
        has_same_features = type(X) is np.ndarray and values.shape[1] == estimator.n_features_in_
    if not has_same_features:
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return check_feature_matrix(values, names, allow_nan=allow_nan)[0]


def _convert_to_matrix(X: Any) -> NDArray[Any]:
    values = X.to_numpy() if hasattr(X, "to_numpy") else fill_masked(X)
    if values.ndim != 2 or values.size == 0 or values.dtype.kind == "c":
        check_array(X)  # raises scikit-learn's standard message
    if values.dtype.kind == "O" and hasattr(X, "isna"):
        return np.where(X.isna(), np.nan, values)  # pandas' NA cannot be converted to a float
    return values


def _has_distinct_string_names(names: list[Any]) -> bool:
    return all(type(name) is str for name in names) and len(set(names)) == len(names)
