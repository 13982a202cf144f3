"""Proof steps, and the error that names the first one that fails."""

from enum import IntEnum
from typing import NamedTuple

from cutline.core.arrays import Floats, Ints

MALFORMED = "its numbers are malformed"


class CertificateError(ValueError):
    """The certificate is damaged, is for another table, or does not prove its claim.

    Attributes
    ----------
    step : int or None
        The number of the first step that fails, or None if the fault is in no step.
    """

    def __init__(self, message: str, step: int | None = None) -> None:
        super().__init__(message)
        self.step = step


class Kind(IntEnum):
    """The kinds of step. Their values are part of the file format."""

    SET = 0  # defines a set of points
    PROOF = 1  # starts the proof of a bound on a set
    FORK = 2  # branches on whether a point is classified correctly
    LEAF = 3  # closes such a branch with a packing of conflicts
    FACES = 4  # covers all directions with the faces of a cube
    SPLIT = 5  # bisects a box
    NARROW = 6  # tightens a box's intercept range
    CLOSED = 7  # closes a box with a matching and an intercept sweep
    HANDED = 8  # closes a box with a tree of forks
    FLAT = 9  # closes a box with a bound on a smaller set, to be proven later
    CONFLICTS = 10  # adds conflicts to the next NARROW or CLOSED
    SURE = 11  # fixes points as correct, because an error on any would reach the bound
    PROBLEM = 12  # under a formulation, starts the steps for the next subset of predictors
    PARTITION = 13  # proves a bound on a set by bounds on disjoint subsets, to be proven later
    ROOT_CONES = 14  # covers all coefficient vectors with the cones over the faces of a box
    CONE = 15  # augments a cone's flow; one of the next five kinds follows
    PRUNE_CONE = 16  # closes the cone with its flow
    SPLIT_CONE = 17  # splits the range of one generator
    SPLIT_RAYS = 18  # splits the cone at a new ray between two rays
    SUBDIVIDE_CONE = 19  # divides the cone into pyramids with a common apex
    BRANCH_ON_PAIR = 20  # branches on whether a pair of points is ordered


class Step(NamedTuple):
    number: int  # counted from 1
    kind: int
    integers: Ints  # nonnegative
    reals: Floats  # finite

    def make_error(self, reason: str) -> CertificateError:
        message = f"Step {self.number} ({Kind(self.kind).name}) fails: {reason}."
        return CertificateError(message, self.number)

    def check_condition(self, condition: object, reason: str = MALFORMED) -> None:
        if not condition:
            raise self.make_error(reason)

    def check_lengths(self, integer_count: int, real_count: int) -> None:
        self.check_condition(len(self.integers) == integer_count and len(self.reals) == real_count)


class StepFailure(NamedTuple):
    step: Step
    reason: str


def raise_first_failure(failures: list[StepFailure]) -> None:
    """Raise `CertificateError` for the earliest step among `failures`, if there are any."""
    if failures:
        step, reason = min(failures, key=lambda failure: failure.step.number)
        raise step.make_error(reason)
