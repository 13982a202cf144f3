"""Coplanar subproblems: all active points of a box lie on one hyperplane.

No split decides such points. But a small tilt of the hyperplane realizes any rule on them, so they
form the same problem in fewer dimensions, which is solved once for all the boxes that meet it.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.exact.boxes.active_points import ActivePointStack, get_point_range
from cutline.exact.heuristics.repair import repair_signs
from cutline.exact.presolve.whitening import WhitenedData, to_original_space
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.linalg import dot_row, orthogonalize_row, scale_vector, zero_vector
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import pad_count

NOT_COPLANAR = -1

_PLANE_TOLERANCE = 8  # a point within this many error bounds of a hyperplane lies on it
_MIN_NORMAL_NORM = 0.1  # a shorter projection of the box's center is not near the box
_HASH_MULTIPLIER = 1_000_003
_MIN_TILT_RATIO = 1e-30  # keeps the hyperplane's factor positive
# A task records between these numbers of subproblems, within the memory for their member masks.
_MIN_CAPACITY = 2
_MAX_CAPACITY = 128
_MAX_MASK_BYTES = 4_000_000

_STATE_DTYPE = np.dtype([("count", np.int64)])
_ENTRY_DTYPE = np.dtype(
    [("fixed_cost", np.int64), ("cap_limit", np.int64), ("member_hash", np.int64)]
)


class CoplanarSubproblem(NamedTuple):
    """Points on a hyperplane. The boxes that met it cost `fixed_cost` plus its minimum, or more."""

    members: Ints
    plane: Floats  # a rule in the box engine's coordinates
    fixed_cost: int
    cap_limit: int = 0  # what the fixed points leave of a CostCap

    @property
    def key(self) -> bytes:
        return np.append(self.members, self.cap_limit).tobytes()

    def lift_rule(self, data: WhitenedData, member_rule: Floats) -> Floats:
        """Tilt the hyperplane toward `member_rule` on the members, without crossing other points.

        Both `member_rule` and the result are in the original space.
        """
        plane = to_original_space(data, self.plane)
        others = data.signed_rows[np.setdiff1d(np.flatnonzero(data.costs), self.members)]
        others = others[others @ member_rule != 0]
        max_ratio = np.abs((others @ member_rule) / (others @ plane)).max(initial=_MIN_TILT_RATIO)
        return repair_signs(data.signed_rows, 2 * max_ratio * plane + member_rule)


class CoplanarWorkspace(NamedTuple):
    """The subproblems that one task has met. The entry at `state.count` is under construction."""

    state: Record
    entries: Records
    is_member: Bools  # subproblem by point
    planes: Floats
    basis: Floats

    def list_subproblems(self, data: WhitenedData) -> list[CoplanarSubproblem]:
        return [
            CoplanarSubproblem(
                _drop_idle_sign_rows(data.signed_rows, np.flatnonzero(self.is_member[index])),
                self.planes[index, : len(data.columns)].copy(),
                int(self.entries[index]["fixed_cost"]),
                int(self.entries[index]["cap_limit"]),
            )
            for index in range(self.state["count"])
        ]


def _drop_idle_sign_rows(signed_rows: Floats, members: Ints) -> Ints:
    """Remove the sign rows of the columns that are constant among the other `members`."""
    if len(members) == 0 or signed_rows[members[-1], -1]:
        return members
    rows = signed_rows[members]
    is_observation = rows[:, -1] != 0
    values = (rows * rows[:, -1:])[is_observation]
    is_varying = (values != values[:1]).any(axis=0)
    return members[is_observation | rows[:, is_varying].any(axis=1)]


def create_coplanar_workspace(data: WhitenedData) -> CoplanarWorkspace:
    dimension = len(data.columns)
    capacity = min(max(_MAX_MASK_BYTES // data.point_count, _MIN_CAPACITY), _MAX_CAPACITY)
    return CoplanarWorkspace(
        create_record(_STATE_DTYPE),
        np.empty(capacity, _ENTRY_DTYPE),
        np.empty((capacity, data.point_count), np.bool_),
        np.empty((capacity, pad_count(dimension))),
        np.zeros((dimension, pad_count(dimension))),
    )


@noalloc_helper
def find_common_plane(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    max_radius: float,
    workspace: CoplanarWorkspace,
) -> bool:
    """Return whether a hyperplane near `box` contains its active points up to `max_radius`.

    If so, it is the plane of the entry under construction.
    """
    dimension = len(data.columns)
    basis = workspace.basis
    plane = workspace.planes[workspace.state.count]
    projections = plane  # unused until the last step
    start, _, stop = get_point_range(box)
    stride = 1 + (stop - start) // (2 * dimension)  # distant points reach full rank soonest
    rank = 0
    for offset in range(stride):
        for position in range(start + offset, stop, stride):
            point = points.indices[position]
            for k in range(dimension):
                basis[rank, k] = data.whitened_rows[point, k]
            norm = orthogonalize_row(basis, rank, projections)
            is_independent = norm > _PLANE_TOLERANCE * data.error_bounds[point]
            if is_independent and points.radii[position] <= max_radius:
                scale_vector(basis[rank], 1 / norm)
                rank += 1
                if rank == dimension:
                    return False
    for k in range(dimension):
        basis[rank, k] = (box.low[k] + box.high[k]) / 2
    norm = orthogonalize_row(basis, rank, projections)
    zero_vector(plane)
    for k in range(dimension):
        plane[k] = basis[rank, k]
    return norm > _MIN_NORMAL_NORM


@noalloc_helper
def record_subproblem(data: WhitenedData, box: Record, workspace: CoplanarWorkspace) -> int:
    """Record the subproblem of the plane from `find_common_plane`, and return its index.

    Returns NOT_COPLANAR if the plane costs more on the other points than the box is proven to.
    """
    state, entries, is_member, planes, _ = workspace
    rows = data.whitened_rows
    intercept = len(data.columns) - 1
    new = state.count
    fixed_cost = plane_cost = member_hash = outside_count = 0
    cap_limit = data.cap.limit
    for i in range(len(data.costs)):
        cost = data.costs[i]
        score = dot_row(rows, i, planes[new])
        is_member[new, i] = cost > 0 and abs(score) <= _PLANE_TOLERANCE * data.error_bounds[i]
        if is_member[new, i]:
            member_hash = member_hash * _HASH_MULTIPLIER + i + 1
        elif cost:
            outside_count += 1
            plane_cost += cost if score < 0 else 0
            label = rows[i, intercept]
            max_score = label * (box.high[intercept] if label > 0 else box.low[intercept])
            for k in range(intercept):
                max_score += rows[i, k] * box.center[k] + abs(rows[i, k]) * box.half_width[k]
            if max_score + data.error_bounds[i] <= 0:
                fixed_cost += cost
                cap_limit -= cost if label * data.cap.label > 0 else 0
    if plane_cost > fixed_cost or outside_count == 0 or cap_limit < 0:
        return NOT_COPLANAR

    for index in range(new):
        if entries[index].member_hash != member_hash or entries[index].cap_limit != cap_limit:
            continue
        has_same_members = True
        for i in range(len(data.costs)):
            has_same_members &= is_member[new, i] == is_member[index, i]
        if has_same_members:
            if fixed_cost < entries[index].fixed_cost:
                entries[index].fixed_cost = fixed_cost
                for k in range(intercept + 1):
                    planes[index, k] = planes[new, k]
            return index
    entries[new].fixed_cost = fixed_cost
    entries[new].cap_limit = cap_limit
    entries[new].member_hash = member_hash
    state.count += 1
    return new
