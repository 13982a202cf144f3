"""A tree that branches on whether a point is classified correctly, within one box of rules."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.context import ProofContext
from cutline.certificates.checker.coordinates import Box
from cutline.certificates.checker.misclassified import MisclassifiedPoints
from cutline.certificates.checker.steps import Kind, Step
from cutline.core.arrays import Ints


class _Decision(NamedTuple):
    points: Ints
    fixed_cost: int  # before the decision
    has_open_branch: bool  # the branch that misclassifies the points is still to come


class ForkTreeChecker:
    """A depth-first traversal. Each kind of step has a handler in `_HANDLERS`."""

    def __init__(self, context: ProofContext, box: Box, misclassified: MisclassifiedPoints) -> None:
        """`misclassified` has the points that every rule in `box` misclassifies."""
        self._context = context
        self._box = box
        self._is_misclassified_in_box = misclassified.mask
        self._fixed_cost = misclassified.total_weight
        self._trail: list[_Decision] = []

    def check_tree(self, step: Step) -> None:
        """Check the tree whose root is `step`, and read no step beyond it."""
        while True:
            if step.kind not in _HANDLERS:
                raise step.make_error("a branch is still open")
            _HANDLERS[step.kind](self, step)
            if not self._trail:
                return
            step = self._context.read_step()

    def _check_fork(self, step: Step) -> None:
        step.check_lengths(1, 0)
        self._fix_as_correct(self._read_free_points(step, step.integers), has_open_branch=True)

    def _check_bound_fixing(self, step: Step) -> None:
        stop = 1 + int(step.integers[:1].sum())
        step.check_condition(1 < stop <= len(step.integers))
        points = self._read_free_points(step, step.integers[1:stop])
        self._check_packing(step._replace(integers=step.integers[stop:]), points)
        self._fix_as_correct(points, has_open_branch=False)

    def _check_leaf(self, step: Step) -> None:
        self._check_packing(step, step.integers[:0])
        self._backtrack_to_open_branch()

    def _read_free_points(self, step: Step, points: Ints) -> Ints:
        is_fixed = self._context.is_fixed
        step.check_condition(points.max() < len(is_fixed) and not is_fixed[points].any())
        return points.copy()  # a view would keep the whole block in memory

    def _fix_as_correct(self, points: Ints, *, has_open_branch: bool) -> None:
        self._trail.append(_Decision(points, self._fixed_cost, has_open_branch))
        self._context.is_fixed[points] = True

    def _backtrack_to_open_branch(self) -> None:
        """Enter the deepest open branch. If there is none, the trail ends up empty."""
        context = self._context
        while self._trail:
            points, fixed_cost, has_open_branch = self._trail.pop()
            if has_open_branch:
                self._trail.append(_Decision(points, fixed_cost, has_open_branch=False))
                context.is_fixed_misclassified[points] = True
                is_uncounted = ~self._is_misclassified_in_box[points]
                self._fixed_cost = fixed_cost + int(context.weight[points] @ is_uncounted)
                return
            context.is_fixed[points] = False
            context.is_fixed_misclassified[points] = False

    def _check_packing(self, step: Step, tested_points: Ints) -> None:
        """Check that the conflicts reach the bound, given an error on any one of `tested_points`.

        With no `tested_points` they must reach it alone. Each conflict contains a misclassified
        free point, so it charges its gain to all of its free points.
        """
        context = self._context
        conflicts = context.defer_conflicts(step, self._box)
        is_free = ~context.is_fixed[conflicts.points]
        charges = defaultdict(int, dict.fromkeys(tested_points.tolist(), 0))
        free_gains = conflicts.gains.repeat(conflicts.sizes)[is_free].tolist()
        for point, gain in zip(conflicts.points[is_free].tolist(), free_gains, strict=True):
            charges[point] += gain
        charged_points = np.fromiter(charges, np.int64, len(charges))
        weights = context.weight[charged_points]
        # A charged point must not also count as misclassified throughout the box.
        double_counted = int(weights @ self._is_misclassified_in_box[charged_points])
        required_gain = context.bound - self._fixed_cost + double_counted
        fatal_weights = self._compute_fatal_weights(charged_points, required_gain)
        if fatal_weights is None:
            return
        tested = zip(tested_points.tolist(), context.weight[tested_points].tolist(), strict=True)
        min_residual = min((weight - charges[point] for point, weight in tested), default=0)
        step.check_condition(
            sum(conflicts.gains.tolist()) + min_residual >= required_gain,
            "its conflicts cost less than the bound",
        )
        # A point may be overcharged if an error on it alone would reach the bound.
        loads = zip(charges.values(), weights.tolist(), fatal_weights, strict=True)
        step.check_condition(
            all(charge <= weight or weight >= fatal for charge, weight, fatal in loads),
            "its conflicts overlap, and use more than a point's weight",
        )

    def _compute_fatal_weights(self, points: Ints, required_gain: int) -> list[int] | None:
        """Return the weight from which an error on each of `points` would close the branch.

        Returns None if a cap has closed it already.
        """
        signed_rows, weight, cap = self._context.points
        if cap is None:
            return [required_gain] * len(points)
        is_capped = signed_rows[:, -1] == cap.label
        is_counted = self._context.is_fixed_misclassified | self._is_misclassified_in_box
        is_counted[points] = False  # as in `required_gain`
        slack = cap.limit - int(weight[is_capped & is_counted].sum())
        if not 0 <= slack < required_gain:
            return None
        return [slack + 1 if flag else required_gain - slack for flag in is_capped[points].tolist()]


_HANDLERS = {
    int(Kind.FORK): ForkTreeChecker._check_fork,
    int(Kind.SURE): ForkTreeChecker._check_bound_fixing,
    int(Kind.LEAF): ForkTreeChecker._check_leaf,
}
