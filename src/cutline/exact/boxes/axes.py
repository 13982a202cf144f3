"""Choose the axes along which boxes are split.

A pair of points bounds a box best if they differ on few axes. So the axes are the original
features, decorrelated only where they are strongly correlated. The feature with the most values is
residualized on the others, so that its coefficient is a single axis (see `collinear`).
"""

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.boxes.collinear import count_distinct_values, is_small_search
from cutline.exact.presolve.whitening import WhitenedData

_MIN_SINGULAR_VALUE = 0.8  # of the unit axes; smaller ones make boxes long and thin
_SUBSAMPLE_SIZE = 4096
_NEAR_BOUNDARY_DIVISOR = 5  # the origin is the mean of the fifth of the points nearest the boundary
_MAX_COORDINATE = 8  # limits the influence of outliers on the origin


def choose_axis_transform(data: WhitenedData, whitened_rule: Floats) -> tuple[Floats, Floats]:
    """Return a matrix for `transform_axes`, and `whitened_rule` in the new coordinates.

    There the rule lies on the first face of the cube, and its intercept is about 0.
    """
    feature_count = data.feature_count
    features = slice(feature_count)
    transform = np.eye(feature_count + 1)
    direction = whitened_rule[features]
    value_counts = count_distinct_values(data)
    if not is_small_search(data, value_counts):
        transform[features, features] = _compute_feature_axes(data, value_counts)
        direction = np.linalg.solve(transform[features, features], direction).astype(float)

    order = (-np.abs(direction)).argsort()
    axes = (transform[features, features] * np.copysign(1, direction))[:, order]
    transform[features, features] = axes
    origin = _estimate_boundary_center(data, whitened_rule)
    transform[feature_count, features] = -origin @ transform[features, features]
    transformed_rule = np.zeros(feature_count + 1)
    transformed_rule[features] = np.abs(direction[order] / (direction[order[0]] or 1))
    return transform, transformed_rule


def _compute_feature_axes(data: WhitenedData, value_counts: Ints) -> Floats:
    """Return unit columns close to the original features, in the whitened space."""
    axes = data.axes[1:, : data.feature_count]
    axes = axes / np.abs(axes).max(axis=1, keepdims=True)
    columns = np.linalg.inv(axes)[:, value_counts.argsort()[:-1]]
    left, singular_values, right = np.linalg.svd(columns / np.linalg.norm(columns, axis=0))
    left[:, :-1] = left[:, :-1] * np.maximum(singular_values, _MIN_SINGULAR_VALUE) @ right
    return np.asarray(left / np.linalg.norm(left, axis=0))


def _estimate_boundary_center(data: WhitenedData, whitened_rule: Floats) -> Floats:
    """Return the mean of the points near the decision boundary of `whitened_rule`."""
    rows = data.whitened_rows[: data.point_count : 1 + data.point_count // _SUBSAMPLE_SIZE]
    count = min(max(2 * data.feature_count, len(rows) // _NEAR_BOUNDARY_DIVISOR), len(rows) - 1)
    nearest = rows[np.abs(rows @ whitened_rule).argpartition(count)[:count]]
    return nearest[:, -1] @ nearest[:, :-1].clip(-_MAX_COORDINATE, _MAX_COORDINATE) / count
