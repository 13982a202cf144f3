"""The state that the trees of one proof share, and its queue of deferred arithmetic checks."""

from collections.abc import Callable

import numpy as np

from cutline.certificates.checker.box_bound import BoxClaim, find_box_failures
from cutline.certificates.checker.conflicts import (
    ConflictClaim,
    find_conflict_failures,
    read_conflicts,
)
from cutline.certificates.checker.coordinates import Box, read_coordinates
from cutline.certificates.checker.steps import Step, StepFailure, raise_first_failure
from cutline.certificates.checker.table import Points

MAX_PENDING_SIZE = 2**19  # numbers in the queue, which bounds its memory
STEP_OVERHEAD_SIZE = 256  # what a step counts as, besides its integers


class ProofContext:
    """Tree checkers test a step's structure at once, and queue its arithmetic to be vectorized."""

    def __init__(
        self, proof_step: Step, points: Points, bound: int, read_step: Callable[[], Step]
    ) -> None:
        self.weight = points.weight
        self.read_step = read_step
        # Every cost is a multiple of the weights' GCD, so exceeding the next lower one suffices.
        divisor = int(np.gcd.reduce(points.weight))
        if (cap := points.cap) is not None:  # so that a cost under the cap is such a multiple too
            excess = cap.limit % divisor
            points = points._replace(cap=cap._replace(limit=cap.limit - excess))
            bound -= excess
        self.points = points
        self.bound = (bound - 1) // divisor * divisor + 1
        y = points.signed_rows[:, -1]
        constant_cost = _compute_constant_cost(points)
        reason = "a constant rule costs less than the bound"
        proof_step.check_condition(constant_cost >= bound, reason)
        X = (points.signed_rows * y[:, None])[y != 0]
        is_varying = (X[0] != X).any(axis=0) | points.signed_rows[y == 0].any(axis=0)
        self.coordinates = read_coordinates(proof_step, points, is_varying)
        self.is_fixed = np.zeros(len(y), np.bool_)  # by a FORK or SURE on the current path
        self.is_fixed_misclassified = np.zeros(len(y), np.bool_)
        self._signed_rows = points.signed_rows[:, np.append(np.flatnonzero(is_varying), -1)]
        self._box_claims: list[BoxClaim] = []
        self._conflict_claims: list[ConflictClaim] = []
        self._pending_size = 0

    def defer_box_claim(self, claim: BoxClaim) -> None:
        claim.step.check_condition(len(claim.step.integers) % 3 == 0)
        self._box_claims.append(claim)
        self._count_pending_step(claim.step)

    def defer_conflicts(self, step: Step, box: Box) -> ConflictClaim:
        claim = read_conflicts(step, box, self.is_fixed_misclassified)
        self._conflict_claims.append(claim)
        self._count_pending_step(step)
        return claim

    def check_pending_claims(self) -> None:
        """Empty the queue, and raise `CertificateError` for the first of its steps that fails."""
        failures: list[StepFailure] = []
        if self._conflict_claims:
            failures += find_conflict_failures(
                self._conflict_claims, self._signed_rows, self.coordinates
            )
        if self._box_claims:
            assert self.coordinates is not None
            failures += find_box_failures(
                self._box_claims, self.coordinates, self.bound, self.points.cap
            )
        self._box_claims = []
        self._conflict_claims = []
        self._pending_size = 0
        raise_first_failure(failures)

    def _count_pending_step(self, step: Step) -> None:
        self._pending_size += STEP_OVERHEAD_SIZE + len(step.integers)
        if self._pending_size > MAX_PENDING_SIZE:
            self.check_pending_claims()


def _compute_constant_cost(points: Points) -> int:
    """Return the least cost of a feasible rule whose coefficients are all 0."""
    y = points.signed_rows[:, -1]
    if points.cap is None:
        return int(min(points.weight[y > 0].sum(), points.weight[y < 0].sum()))
    label, limit = points.cap
    if points.weight[y == label].sum() <= limit:
        return limit
    return limit + int(points.weight[y == -label].sum())
