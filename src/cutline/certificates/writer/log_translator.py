"""Translate an engine's proof log into certificate steps, omitting what the proof does not need."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cutline.certificates.checker.steps import Kind
from cutline.certificates.writer.blocks import BlockWriter
from cutline.core.arrays import Ints
from cutline.exact import proof_log

_NO_INTEGERS = np.empty(0, np.int64)
_CONFLICT_TREE_ENTRIES = (proof_log.CONFLICT, proof_log.BRANCH, proof_log.LEAF, proof_log.FIX_ROWS)


class LogTranslator:
    """Writes the steps of one proof of `bound`. `point_ids` numbers the points as the file does."""

    def __init__(
        self, writer: BlockWriter, point_ids: Ints, bound: int, intercept_axis: int
    ) -> None:
        self._writer = writer
        self._point_ids = point_ids
        self._bound = bound
        self._intercept_axis = intercept_axis
        self._intercept_ranges: list[tuple[float, float]] = []  # of the open boxes
        # Since the last node: the cost of each conflict, and its (point, multiplier) pairs.
        self._conflict_costs: list[int] = []
        self._conflict_members: list[Ints] = []
        self._matchings: list[Ints] = []  # since the last box
        # The steps of a box subproblem, buffered until it is known to have closed its box.
        self._subproblem_steps: list[tuple[Kind, ArrayLike, ArrayLike]] | None = None

    def open_root_boxes(self, intercept_ranges: Sequence[tuple[float, float]]) -> None:
        self._writer.add_step(Kind.FACES, (), intercept_ranges[0])
        self._intercept_ranges = list(intercept_ranges)

    def translate_log(self, log: Ints, set_ids: Sequence[int]) -> None:
        """Translate the log of one task. `set_ids` numbers its coplanar subproblems."""
        integers = log.data  # indexing a memoryview is faster, and gives Python numbers
        reals = log.view(np.float64).data
        index = 0
        while index < len(log):
            kind = integers[index]
            start = stop = index + 1
            if kind not in _CONFLICT_TREE_ENTRIES:
                self._end_subproblem(is_closed=kind != proof_log.ABANDON_SUBPROBLEM)
            match kind:
                case proof_log.CONFLICT:
                    stop = start + 2 + 2 * integers[start + 1]
                    self._add_conflict(integers[start], log[start + 2 : stop])
                case proof_log.BRANCH:
                    stop = start + 1
                    self._add_node(Kind.FORK, self._point_ids[integers[start]], ())
                case proof_log.LEAF:
                    self._add_packing(Kind.LEAF, _NO_INTEGERS)
                case proof_log.FIX_ROWS:
                    stop = start + 1 + integers[start]
                    fixed_ids = np.sort(self._point_ids[log[start + 1 : stop]])
                    self._add_packing(Kind.SURE, np.append(len(fixed_ids), fixed_ids))
                case proof_log.MATCHING:
                    stop = start + 1 + 3 * integers[start]
                    self._matchings.append(log[start + 1 : stop])
                case proof_log.PRUNE_BOX:
                    self._close_box(Kind.CLOSED, self._pop_matching())
                case proof_log.TIGHTEN:
                    stop = start + 2
                    self._tighten_box((reals[start], reals[start + 1]))
                case proof_log.BEGIN_SUBPROBLEM:
                    self._subproblem_steps = [(Kind.HANDED, (), ())]
                case proof_log.COPLANAR:
                    stop = start + 1
                    self._close_box(Kind.FLAT, set_ids[integers[start]])
                case proof_log.SPLIT:
                    stop = start + 3
                    self._split_box(integers[start], reals[start + 1], integers[start + 2])
            index = stop
        self._end_subproblem(is_closed=True)

    def _close_box(self, kind: Kind, integers: ArrayLike) -> None:
        self._writer.add_step(kind, integers)
        self._intercept_ranges.pop()

    def _tighten_box(self, intercept_range: tuple[float, float]) -> None:
        if intercept_range != self._intercept_ranges[-1]:
            self._writer.add_step(Kind.NARROW, self._pop_matching(), intercept_range)
        self._intercept_ranges[-1] = intercept_range
        self._matchings.clear()

    def _split_box(self, axis: int, cut: float, is_upper_first: int) -> None:
        self._writer.add_step(Kind.SPLIT, (axis, is_upper_first), cut)
        low, high = lower = upper = self._intercept_ranges.pop()
        if axis == self._intercept_axis:
            lower = (low, cut)
            upper = (cut, high)
        self._intercept_ranges += (lower, upper) if is_upper_first else (upper, lower)

    def _pop_matching(self) -> Ints:
        """Return the rows of positive ids, negative ids and flows, and forget the matchings."""
        edges = np.concatenate([_NO_INTEGERS, *self._matchings]).reshape(-1, 3)
        self._matchings.clear()
        columns = edges[edges[:, 2] > 0].T
        columns[:2] = self._point_ids[columns[:2]]
        return columns

    def _add_conflict(self, cost: int, members: Ints) -> None:
        points = members.data[::2]
        if len(set(points)) < len(points):  # the checker would charge a repeated point twice
            unique_points, inverse = np.unique(members[::2], return_inverse=True)
            multipliers = np.bincount(inverse, members[1::2].view(np.float64))
            members = np.column_stack((unique_points, multipliers.view(np.int64))).ravel()
        self._conflict_costs.append(min(cost, self._bound))
        self._conflict_members.append(members)

    def _add_packing(self, kind: Kind, prefix: Ints) -> None:
        sizes = [len(members) // 2 for members in self._conflict_members]
        members = np.concatenate([_NO_INTEGERS, *self._conflict_members])
        header = np.array(self._conflict_costs + sizes, np.int64)
        integers = np.concatenate((prefix, header, self._point_ids[members[::2]]))
        self._add_node(kind, integers, members.view(np.float64)[1::2])

    def _add_node(self, kind: Kind, integers: ArrayLike, reals: ArrayLike) -> None:
        self._clear_conflicts()
        if self._subproblem_steps is None:
            self._writer.add_step(kind, integers, reals)
        else:
            self._subproblem_steps.append((kind, integers, reals))

    def _end_subproblem(self, is_closed: bool) -> None:
        if self._subproblem_steps is None:
            return
        if is_closed:
            for step in self._subproblem_steps:
                self._writer.add_step(*step)
            self._intercept_ranges.pop()
        self._subproblem_steps = None
        self._clear_conflicts()

    def _clear_conflicts(self) -> None:
        self._conflict_costs.clear()
        self._conflict_members.clear()
