"""What an adapter returns."""

from typing import NamedTuple

from cutline.core.rule import LinearRule


class SolverResult(NamedTuple):
    is_optimal: bool  # according to the solver
    claimed_errors: float | None = None
    rule: LinearRule | None = None  # in the units of X
    lower_bound: float | None = None
    seconds: float | None = None  # only from an adapter that times itself


class UnsupportedProblemError(Exception):
    """The solver does not accept this table."""
