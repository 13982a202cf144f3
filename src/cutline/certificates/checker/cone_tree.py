"""A spatial branch-and-bound tree, whose cones cover the coefficients of every rule."""

from collections.abc import Callable, Sequence

import numpy as np

from cutline.certificates.checker.cone import (
    RAY,
    SEGMENT,
    SYMMETRIC,
    Assumption,
    Cone,
    create_root_cones,
    split_between_rays,
    split_generator,
    subdivide_at_anchor,
)
from cutline.certificates.checker.cone_claim import ConeClaim, concatenate_paths, read_cone_claim
from cutline.certificates.checker.cone_flow import find_flow_failures
from cutline.certificates.checker.cone_pairs import (
    MAX_COLUMNS,
    MAX_VALUE,
    find_pair_failures,
    is_in_range,
)
from cutline.certificates.checker.context import ProofContext
from cutline.certificates.checker.steps import CertificateError, Kind, Step, raise_first_failure
from cutline.core.arrays import Floats

MAX_POINTS = 2**24  # so that the key of a pair in a flow fits in 64 bits
MAX_DEPTH = 4000
MAX_ANCESTOR_SIZE = 2**24  # integers in the steps of a cone's ancestors, which stay in memory
MAX_PENDING_SIZE = 2**17  # integers in the queue, besides those
CLAIM_OVERHEAD_SIZE = 64  # what a claim counts as, besides its integers
# With positions in this range, vectors that are in range neither underflow nor overflow in a split.
MIN_POSITION = 2.0**-64
MAX_RAY_POSITION = 2.0**64


class ConeTreeChecker:
    """A depth-first traversal. Each cone has a CONE step, and then one that closes or divides it.

    The pairs and flows of the CONE steps are queued, to be checked in batches.
    """

    def __init__(self, context: ProofContext) -> None:
        self._context = context
        self._signed_rows = _drop_constant_columns(context.points.signed_rows)
        self._stack: list[tuple[Cone, ConeClaim | None]] = []  # with the parent's claim
        self._ancestors: list[ConeClaim] = []  # the latest claim is the last
        self._ancestor_size = 0
        self._claims: list[ConeClaim] = []
        self._pending_size = 0

    def check_tree(self, root_step: Step) -> None:
        self._push_cones(self._read_root_cones(root_step), None)
        try:
            while self._stack:
                self._check_cone(*self._stack.pop())
        except CertificateError:
            self._check_pending_claims()  # a queued step is earlier, so its failure has priority
            raise
        self._check_pending_claims()

    def _read_root_cones(self, step: Step) -> list[Cone]:
        rows = self._signed_rows[:, :-1]
        point_count, column_count = rows.shape
        step.check_lengths(0, column_count)
        step.check_condition((step.reals > 0).all())
        step.check_condition(
            1 <= column_count <= MAX_COLUMNS
            and point_count <= MAX_POINTS
            and is_in_range(rows, MAX_VALUE).all(),
            "the table is outside the limits of a tree of cones",
        )
        return create_root_cones(step.reals, self._find_required_signs())

    def _find_required_signs(self) -> tuple[int, ...]:
        """Return for each column the sign whose violation alone reaches the bound, or 0."""
        is_sign = self._signed_rows[:, -1] == 0  # each column has at most one such point
        sign_rows = self._signed_rows[is_sign & (self._context.weight >= self._context.bound), :-1]
        return tuple(np.sign(sign_rows.sum(axis=0)).astype(int).tolist())

    def _check_cone(self, cone: Cone, parent: ConeClaim | None) -> None:
        step = self._context.read_step()
        step.check_condition(step.kind == Kind.CONE, "a cone is still open")
        claim = read_cone_claim(step, cone, parent, len(self._context.weight))
        self._defer_claim(claim)
        step = self._context.read_step()
        if step.kind == Kind.PRUNE_CONE:
            step.check_lengths(0, 0)
            reason = "the cone's flow is less than the bound"
            step.check_condition(claim.flow_value >= self._context.bound, reason)
        elif step.kind in _SUBDIVISION_READERS:
            self._push_cones(_SUBDIVISION_READERS[step.kind](step, cone, self._context), claim)
        else:
            raise step.make_error("a cone is still open")

    def _push_cones(self, cones: Sequence[Cone], parent: ConeClaim | None) -> None:
        self._stack += [(cone, parent) for cone in reversed(cones)]

    def _defer_claim(self, claim: ConeClaim) -> None:
        while len(self._ancestors) > claim.depth:
            self._ancestor_size -= len(self._ancestors.pop().step.integers)
        self._ancestors.append(claim)
        self._ancestor_size += len(claim.step.integers)
        claim.step.check_condition(
            claim.depth <= MAX_DEPTH and self._ancestor_size <= MAX_ANCESTOR_SIZE,
            "its ancestors are over the limit on their number or size",
        )
        self._claims.append(claim)
        self._pending_size += CLAIM_OVERHEAD_SIZE + len(claim.step.integers)
        # Each batch repeats the ancestors. Outgrowing them keeps the total time linear.
        if self._pending_size > MAX_PENDING_SIZE + self._ancestor_size:
            self._check_pending_claims()
            self._claims = self._ancestors.copy()

    def _check_pending_claims(self) -> None:
        claims = self._claims
        self._claims = []
        self._pending_size = 0
        if claims:
            paths = concatenate_paths(claims)
            failures = find_pair_failures(claims, paths, self._signed_rows)
            raise_first_failure(failures + find_flow_failures(claims, paths, self._context.weight))


def _drop_constant_columns(signed_rows: Floats) -> Floats:
    """Return the columns that do not cancel in every pair, and then y."""
    y = signed_rows[:, -1]
    X = (signed_rows * y[:, None])[y != 0]
    return signed_rows[:, np.append(np.flatnonzero((X[:1] != X).any(axis=0)), -1)]


def _read_generator_split(step: Step, cone: Cone, _: ProofContext) -> Sequence[Cone]:
    step.check_lengths(2, 1)
    slot, is_upper_first = step.integers.tolist()
    position = step.reals.item()
    kind = cone.get_kind(slot)
    step.check_condition(kind in (SYMMETRIC, SEGMENT, RAY) and is_upper_first <= 1)
    if kind == SYMMETRIC:
        is_inside = position == 0
    else:
        is_inside = MIN_POSITION <= position < (MAX_RAY_POSITION if kind == RAY else 1)
    step.check_condition(is_inside, "the position is out of range")
    lower, upper = split_generator(cone, slot, position)
    return (upper, lower) if is_upper_first else (lower, upper)


def _read_ray_split(step: Step, cone: Cone, _: ProofContext) -> Sequence[Cone]:
    step.check_lengths(2, 1)
    slot, other_slot = step.integers.tolist()
    position = step.reals.item()
    are_rays = cone.get_kind(slot) == cone.get_kind(other_slot) == RAY
    step.check_condition(are_rays and slot != other_slot, "it does not name two rays")
    step.check_condition(MIN_POSITION <= position < 1, "the position is out of range")
    return split_between_rays(cone, slot, other_slot, position)


def _read_stellar_subdivision(step: Step, cone: Cone, _: ProofContext) -> Sequence[Cone]:
    step.check_lengths(1, 0)
    anchor_mask = step.integers.item()
    slots = [slot for slot in range(anchor_mask.bit_length()) if anchor_mask >> slot & 1]
    are_segments = all(cone.get_kind(slot) == SEGMENT for slot in slots)
    step.check_condition(are_segments, "its anchor has a slot that is not a segment")
    pyramids = subdivide_at_anchor(cone, slots)
    step.check_condition(pyramids, "the cone has only rays")
    return pyramids


def _read_pair_branch(step: Step, cone: Cone, context: ProofContext) -> Sequence[Cone]:
    step.check_lengths(2, 0)
    source, sink = step.integers.tolist()
    step.check_condition(max(source, sink) < len(context.weight))
    return [
        cone._replace(assumptions=(*cone.assumptions, Assumption(source, sink, sign)))
        for sign in (1, -1)
    ]


# Each checks a step's operands, and returns cones that cover the given one, in the file's order.
_SUBDIVISION_READERS: dict[int, Callable[[Step, Cone, ProofContext], Sequence[Cone]]] = {
    Kind.SPLIT_CONE: _read_generator_split,
    Kind.SPLIT_RAYS: _read_ray_split,
    Kind.SUBDIVIDE_CONE: _read_stellar_subdivision,
    Kind.BRANCH_ON_PAIR: _read_pair_branch,
}
