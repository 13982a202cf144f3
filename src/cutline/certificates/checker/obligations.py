"""The bounds still to be proven on sets of points. A proof discharges one, and may add others."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from cutline.certificates.checker.context import ProofContext
from cutline.certificates.checker.misclassified import MisclassifiedPoints
from cutline.certificates.checker.proof import check_proof
from cutline.certificates.checker.steps import CertificateError, Kind, Step
from cutline.certificates.checker.table import Points, WeightCap
from cutline.core.arrays import Ints

MAX_TOTAL_SET_SIZE = 2**26  # bounds the memory of all sets together
SET_OVERHEAD_SIZE = 64  # what a set counts as, besides its points
PROGRESS_INTERVAL = 4096  # steps


class ProofObligations:
    """Reads the steps of a certificate, and tracks its sets and the bound required on each."""

    def __init__(
        self, points: Points, steps: Iterator[Step], progress: Callable[[int], None] | None
    ) -> None:
        self._points = points
        self._steps = steps
        self._progress = progress
        self._sets: list[Ints] = [np.arange(len(points.weight))]
        self._total_set_size = 0
        self._required_bounds: dict[int, int] = {}  # by set index
        self._caps: dict[int, WeightCap | None] = {0: points.cap}  # under which they must hold
        self.step_count = 0

    def check_bound(self, bound: int) -> None:
        """Check that the steps prove `bound` on set 0, and leave no obligation."""
        self._required_bounds = {0: bound} if bound > 0 else {}
        while (step := self._read_optional_step()) is not None:
            self._discharge_obligation(step)
        if any(self._required_bounds.values()):
            raise self._make_incomplete_error()

    def _discharge_obligation(self, step: Step) -> None:
        is_start = step.kind in (Kind.PROOF, Kind.PARTITION)
        step.check_condition(is_start, "it follows a tree that is complete")
        step.check_condition(len(step.integers) >= 2)
        set_index = int(step.integers[0])
        step.check_condition(set_index in self._required_bounds)
        members = self._sets[set_index]
        if step.kind == Kind.PARTITION:
            self._check_partition(step, members, self._required_bounds.pop(set_index))
            return
        cap = self._caps.pop(set_index)
        points = Points(self._points.signed_rows[members], self._points.weight[members], cap)
        context = ProofContext(step, points, self._required_bounds.pop(set_index), self._read_step)
        check_proof(context, partial(self._add_obligation, members))

    def _check_partition(self, step: Step, members: Ints, bound: int) -> None:
        """Require a bound on each part. No rule costs less than the sum over disjoint parts."""
        step.check_condition(len(step.integers) % 2 == 1 and len(step.reals) == 0)
        has_signs = not self._points.signed_rows[-1, -1]  # they are the last points, with y = 0
        is_constrained = has_signs or self._points.cap is not None
        step.check_condition(not is_constrained, "it does not apply under constraints")
        set_indices, part_bounds = step.integers[1:].reshape(2, -1).tolist()
        step.check_condition(sum(part_bounds) >= bound, "its parts add up to less than the bound")
        is_covered = np.zeros(len(members), np.bool_)
        for set_index, part_bound in zip(set_indices, part_bounds, strict=True):
            positions = self._locate_subset(step, members, set_index)
            step.check_condition(not is_covered[positions].any(), "its parts overlap")
            is_covered[positions] = True
            self._require_bound(set_index, part_bound)

    def _locate_subset(self, step: Step, members: Ints, set_index: int) -> Ints:
        """Return the positions in `members` of a set, which must be a proper subset of them."""
        step.check_condition(set_index < len(self._sets))
        subset = self._sets[set_index]
        positions = members.searchsorted(subset)
        step.check_condition(  # which rules out circular proofs
            len(subset) < len(members) and (members.take(positions, mode="clip") == subset).all(),
            "its set is not a proper subset of the proof's",
        )
        return positions

    def _require_bound(self, set_index: int, bound: int) -> None:
        self._required_bounds[set_index] = max(self._required_bounds.get(set_index, 0), bound)
        self._caps[set_index] = None

    def _add_obligation(
        self,
        members: Ints,
        step: Step,
        misclassified: MisclassifiedPoints,
        bound: int,
        cap: WeightCap | None,
    ) -> None:
        """Require on the step's set the part of `bound` that its box does not lose outside it."""
        step.check_lengths(1, 0)
        set_index = step.integers.item()
        positions = self._locate_subset(step, members, set_index)
        inside_weight = int(self._points.weight[members[positions]] @ misclassified.mask[positions])
        remaining_bound = bound - (misclassified.total_weight - inside_weight)
        if cap is None:
            self._require_bound(set_index, remaining_bound)
            return
        previous_bound = self._required_bounds.get(set_index, 0)
        is_outside = misclassified.mask & (self._points.signed_rows[members, -1] == cap.label)
        is_outside[positions] = False
        limit = cap.limit - int(self._points.weight[members] @ is_outside)
        other_bound = remaining_bound - limit
        if limit < 0 or other_bound <= 0:  # the points outside the set close the box
            limit = other_bound = 0
        if previous_cap := self._caps.get(set_index):  # one proof must cover both requirements
            other_bound = max(other_bound, previous_bound - previous_cap.limit)
            limit = max(limit, previous_cap.limit)
        self._required_bounds[set_index] = limit + other_bound
        self._caps[set_index] = cap._replace(limit=limit)

    def _read_step(self) -> Step:
        if (step := self._read_optional_step()) is None:
            raise self._make_incomplete_error()
        return step

    def _read_optional_step(self) -> Step | None:
        """Return the next step that is not a SET, or None at the end of the file."""
        for step in self._steps:
            self.step_count = step.number
            if self._progress and step.number % PROGRESS_INTERVAL == 0:
                self._progress(step.number)
            if step.kind != Kind.SET:
                return step
            self._define_set(step)
        return None

    def _define_set(self, step: Step) -> None:
        members = step.integers.copy()
        step.check_condition(len(members) > 0 and len(step.reals) == 0)
        step.check_condition((np.diff(members) > 0).all())
        step.check_condition(members[-1] < len(self._points.weight))
        self._total_set_size += len(members) + SET_OVERHEAD_SIZE
        reason = "the sets are over the limit on their total size"
        step.check_condition(self._total_set_size <= MAX_TOTAL_SET_SIZE, reason)
        self._sets.append(members)

    def _make_incomplete_error(self) -> CertificateError:
        number = self.step_count + 1
        return CertificateError(f"Step {number} is missing: the proof is not complete.", number)
