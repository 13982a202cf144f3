"""Target leakage: a predictor that separates the classes alone, as a copy of the label would."""

import math

import numpy as np

from cutline.core.arrays import Bools, ClassIndices, Floats
from cutline.core.columns.messages import make_note
from cutline.core.encoding import FeatureEncoding
from cutline.core.formatting import format_list
from cutline.core.notes import Note
from cutline.core.sample import Sample

SCREENED_ROWS = 200  # of each class; nearly every predictor overlaps on these
SIGNIFICANCE_LEVEL = 0.001  # no note on a table that noise would separate more often


def detect_target_leakage(sample: Sample, encoding: FeatureEncoding) -> list[Note]:
    X = sample.X
    class_indices = sample.class_indices
    class_rows = [np.flatnonzero(class_indices == index) for index in range(len(sample.classes))]
    log_labelings = math.lgamma(len(X) + 1) - sum(math.lgamma(len(rows) + 1) for rows in class_rows)
    is_too_small = math.log(2 * X.shape[1] / SIGNIFICANCE_LEVEL) > log_labelings
    if len(encoding.predictors) < 2 or is_too_small:
        return []
    screened = np.concatenate([rows[:: len(rows) // SCREENED_ROWS + 1] for rows in class_rows])
    screened_X = X[screened]
    is_separating = _find_separating_features(screened_X, class_indices[screened])
    is_separating[is_separating] = _find_separating_features(X[:, is_separating], class_indices)
    names = []
    start = 0
    for predictor in encoding.predictors:
        features = slice(start, start + len(predictor.features))
        start = features.stop
        has_disjoint_levels = (
            len(predictor.levels) > 2
            and _has_disjoint_levels(screened_X[:, features], class_indices[screened])
            and _has_disjoint_levels(X[:, features], class_indices)
        )
        if has_disjoint_levels or is_separating[features].any():
            names.append(predictor.column)
    if not names:
        return []
    text = (
        f"Separates the classes by itself: {format_list(names)}. If the label was derived from "
        "such a predictor, or it from the label, exclude it with `drop`."
    )
    return [make_note("target_leakage", text)]


def _find_separating_features(X: Floats, class_indices: ClassIndices) -> Bools:
    """Return the mask of the features in which the ranges of no two classes overlap."""
    class_values = (X[class_indices == index] for index in range(class_indices.max() + 1))
    ranges = np.array([(values.min(axis=0), values.max(axis=0)) for values in class_values])
    ranges.sort(axis=0)
    return (ranges[:-1, 1] < ranges[1:, 0]).all(axis=0)


def _has_disjoint_levels(indicators: Floats, class_indices: ClassIndices) -> bool:
    """Return whether no level occurs in two classes."""
    levels = (indicators == 1) @ np.arange(1, indicators.shape[1] + 1)
    class_of_level = np.zeros(indicators.shape[1] + 1, np.int64)
    class_of_level[levels] = class_indices
    return bool((class_of_level[levels] == class_indices).all())
