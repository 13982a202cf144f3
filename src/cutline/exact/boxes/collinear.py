"""Collinear groups: points that differ in one column only, such as age within equal answers.

Where that column's coefficient is near 0, a decision boundary contains whole groups, and no box is
small enough to decide them. But the sign of the coefficient orders every group. So boxes are split
at 0 on its axis, and on each side the misordered pairs within a group are known exactly.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.presolve.whitening import WhitenedData
from cutline.kernels.records import Records

NO_AXIS = -1

_SUBSAMPLE_SIZE = 256
_MIN_MEAN_GROUP_SIZE = 4  # shorter groups add too few pairs to repay finding them
# Below this value of points * 4^features, choosing axes takes longer than the search it saves,
# unless a column has few values.
_SMALL_SEARCH_SIZE = 60_000
_FEW_VALUES = 10
_MAX_KEY = 2**14 - 1  # a key adds a rank and a group index of this size, and fits in an int16
_ZERO_RTOL = 2.0**-48  # the error bounds cover a change this small in the axes many times over

# `key` increases along a group, and the keys of different groups do not interleave.
_MEMBER_DTYPE = np.dtype([("key", np.int16), ("first_key", np.int16), ("last_key", np.int16)])


class CollinearGroups(NamedTuple):
    axis: int  # whose coordinate is the column's coefficient, or NO_AXIS if there are no groups
    members: Records  # one for each point


NO_GROUPS = CollinearGroups(NO_AXIS, np.zeros(0, _MEMBER_DTYPE))


def is_small_search(data: WhitenedData, value_counts: Ints) -> bool:
    """Return whether the boxes are so few that choosing their axes does not pay."""
    if data.feature_count < 2:
        return True
    is_small = data.point_count * 4**data.feature_count < _SMALL_SEARCH_SIZE
    return is_small and min(value_counts.tolist()) > _FEW_VALUES


def count_distinct_values(data: WhitenedData) -> Ints:
    """Return the number of distinct values of each kept feature in a subsample."""
    rows = data.signed_rows[: data.point_count : 1 + data.point_count // _SUBSAMPLE_SIZE]
    values = rows.T[data.columns[1:]] * rows[:, -1]
    values.sort()
    return np.asarray(1 + np.add.reduce(values[:, 1:] != values[:, :-1], axis=1))


def find_collinear_groups(
    data: WhitenedData, relations: Floats
) -> tuple[WhitenedData, CollinearGroups]:
    """Group the points along the feature with the most values, if one axis is its coefficient.

    Returns `data` with the rounding noise in that feature's axes set to 0, and the groups.
    """
    point_count = data.point_count
    value_counts = count_distinct_values(data)
    if is_small_search(data, value_counts):
        return data, NO_GROUPS
    *_, runner_up, feature = value_counts.argsort().tolist()
    if value_counts[runner_up] * _MIN_MEAN_GROUP_SIZE > min(point_count, _SUBSAMPLE_SIZE):
        return data, NO_GROUPS
    loadings = np.abs(data.axes[feature + 1, : data.feature_count])
    axis = int(loadings.argmax())
    if np.sort(loadings)[-2] > _ZERO_RTOL * loadings[axis]:
        return data, NO_GROUPS
    column = data.columns[feature + 1]
    if relations[:, column].any():
        return data, NO_GROUPS  # a dropped column's coefficient would add to this one

    rows = data.signed_rows[:point_count]
    values = np.roll(rows * rows[:, -1:], -column, axis=1)
    values[:, 0] *= np.sign(data.axes[feature + 1, axis])
    members = _assign_keys(values)
    if members is None:
        return data, NO_GROUPS
    axes = data.axes.copy()
    axes[feature + 1] *= np.arange(axes.shape[1]) == axis
    return data._replace(axes=axes), CollinearGroups(axis, members)


def _assign_keys(values: Floats) -> Records | None:
    """Group the rows that differ only in the first column. Return None if groups are too many."""
    point_count = len(values)
    order = np.lexsort(values.T)
    is_group_start = np.append(True, (np.diff(values[order, 1:], axis=0) != 0).any(axis=1))
    group = is_group_start.cumsum() - 1
    if group[-1] > min(point_count // _MIN_MEAN_GROUP_SIZE, _MAX_KEY):
        return None
    keys = np.arange(point_count) * _MAX_KEY // point_count + group
    members = np.empty(point_count, _MEMBER_DTYPE)
    members["key"][order] = keys
    members["first_key"][order] = keys[is_group_start][group]
    members["last_key"][order] = keys[np.roll(is_group_start, -1)][group]
    return members
