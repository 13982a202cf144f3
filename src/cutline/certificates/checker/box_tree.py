"""A spatial branch-and-bound tree, whose boxes cover every rule up to scale."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.arithmetic import is_invertible
from cutline.certificates.checker.box_bound import BoxClaim
from cutline.certificates.checker.conflicts import ConflictClaim
from cutline.certificates.checker.context import ProofContext
from cutline.certificates.checker.coordinates import Box, Coordinates
from cutline.certificates.checker.fork_tree import ForkTreeChecker
from cutline.certificates.checker.misclassified import MisclassifiedPoints, MisclassifiedTracker
from cutline.certificates.checker.steps import Kind, Step
from cutline.certificates.checker.table import WeightCap

MAX_AXES = 20
MAX_OPEN_BOXES = 10_000
MAX_STORED_ANCESTORS = 1000  # they only speed up `MisclassifiedTracker`
EMPTY_RANGE = (np.inf, -np.inf)

# Called with a FLAT step, the points that its box misclassifies, and the proof's bound and cap.
AddObligation = Callable[[Step, MisclassifiedPoints, int, WeightCap | None], None]


class _Node(NamedTuple):
    box: Box
    depth: int


class BoxTreeChecker:
    """A depth-first traversal. Each kind of step has a handler in `_HANDLERS`.

    A handler must account for every rule in its node's box: it either shows that the rule reaches
    the bound, or pushes a box that contains it.
    """

    def __init__(
        self, context: ProofContext, coordinates: Coordinates, add_obligation: AddObligation
    ) -> None:
        self._context = context
        self._axes = coordinates.axes
        self._intercept_axis = len(coordinates.axes)
        self._add_obligation = add_obligation
        self._tracker = MisclassifiedTracker(coordinates.score_ranges)
        self._stack: list[_Node] = []
        self._ancestors: list[Box] = []
        self._branch_depth = 0  # the least depth visited since the latest box claim

    def check_tree(self, faces_step: Step) -> None:
        self._check_faces(faces_step)
        while self._stack:
            step = self._context.read_step()
            node = self._stack.pop()
            self._branch_depth = min(self._branch_depth, node.depth)
            if node.depth < MAX_STORED_ANCESTORS:
                self._ancestors[node.depth :] = [node.box]
            if step.kind not in _HANDLERS:
                raise step.make_error("a box is still open")
            _HANDLERS[step.kind](self, step, node)

    def _check_faces(self, step: Step) -> None:
        """Any direction can be scaled to a maximum norm of 1, onto a face of the cube."""
        axis_count = len(self._axes)
        step.check_condition(axis_count <= MAX_AXES and len(step.integers) == 0)
        step.check_condition(is_invertible(self._axes), "the axes do not span every direction")
        cube = Box((*[-1.0] * axis_count, -np.inf), (*[1.0] * axis_count, np.inf))
        for axis in range(axis_count):
            for sign in (1.0, -1.0):
                self._check_narrowing(step, _Node(cube.replace_range(axis, sign, sign), depth=-1))
        self._stack.reverse()

    def _check_split(self, step: Step, node: _Node) -> None:
        step.check_lengths(2, 1)
        axis, is_upper_first = step.integers.tolist()
        value = step.reals.item()
        box = node.box
        step.check_condition(axis < len(box.low) and is_upper_first <= 1)
        step.check_condition(len(self._stack) < MAX_OPEN_BOXES)
        low, high = box.low[axis], box.high[axis]
        step.check_condition(low <= value <= high, "the split value is outside the box")
        lower, upper = box.split_axis(axis, value)
        first, second = (upper, lower) if is_upper_first else (lower, upper)
        self._stack += (_Node(second, node.depth + 1), _Node(first, node.depth + 1))

    def _check_narrowing(
        self, step: Step, node: _Node, conflicts: ConflictClaim | None = None
    ) -> None:
        step.check_condition(len(step.reals) == 2)
        low, high = step.reals.tolist()
        step.check_condition(low <= high)
        self._defer_claim(step, node, (low, high), conflicts)
        narrowed = node.box.replace_range(self._intercept_axis, low, high)
        self._stack.append(_Node(narrowed, node.depth + 1))

    def _check_closure(
        self, step: Step, node: _Node, conflicts: ConflictClaim | None = None
    ) -> None:
        step.check_condition(len(step.reals) == 0)
        self._defer_claim(step, node, EMPTY_RANGE, conflicts)

    def _check_conflicts(self, step: Step, node: _Node) -> None:
        conflicts = self._context.defer_conflicts(step, node.box)
        next_step = self._context.read_step()
        if next_step.kind == Kind.NARROW:
            self._check_narrowing(next_step, node, conflicts)
        elif next_step.kind == Kind.CLOSED:
            self._check_closure(next_step, node, conflicts)
        else:
            raise next_step.make_error("it cannot use conflicts")

    def _check_fork_subtree(self, step: Step, node: _Node) -> None:
        step.check_lengths(0, 0)
        checker = ForkTreeChecker(self._context, node.box, self._find_misclassified(node))
        checker.check_tree(self._context.read_step())

    def _check_subset_bound(self, step: Step, node: _Node) -> None:
        self._add_obligation(
            step, self._find_misclassified(node), self._context.bound, self._context.points.cap
        )

    def _find_misclassified(self, node: _Node) -> MisclassifiedPoints:
        return self._tracker.find_points(node.box, self._ancestors)

    def _defer_claim(
        self,
        step: Step,
        node: _Node,
        open_range: tuple[float, float],
        conflicts: ConflictClaim | None,
    ) -> None:
        claim = BoxClaim(step, node.box, open_range, conflicts, self._branch_depth)
        self._branch_depth = node.depth + 1
        self._context.defer_box_claim(claim)


_HANDLERS: dict[int, Callable[[BoxTreeChecker, Step, _Node], None]] = {
    Kind.SPLIT: BoxTreeChecker._check_split,
    Kind.NARROW: BoxTreeChecker._check_narrowing,
    Kind.CLOSED: BoxTreeChecker._check_closure,
    Kind.CONFLICTS: BoxTreeChecker._check_conflicts,
    Kind.HANDED: BoxTreeChecker._check_fork_subtree,
    Kind.FLAT: BoxTreeChecker._check_subset_bound,
}
