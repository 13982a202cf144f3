"""The result of an exact search, and its progress reports."""

from dataclasses import dataclass, field
from typing import Any, Final, Literal, NamedTuple

from cutline.core.arrays import Floats, Ints
from cutline.core.display import Displayed
from cutline.core.formulation import UNCONSTRAINED, Formulation
from cutline.core.notes import Note
from cutline.core.rule import LinearRule

StopReason = Literal["time limit", "work limit", "node limit", "interrupted"]
Status = Literal["optimal", "precision", "decided", "pairs optimal"] | StopReason
PAIRS_OPTIMAL: Final = "pairs optimal"  # see `PairwiseSolution`


class Progress(NamedTuple):
    """The state of a running search, as passed to its `progress` callback."""

    errors: float
    lower_bound: float
    nodes: int
    seconds: float


class PartProof(NamedTuple):
    """The proof of a lower bound on one part of a partition of the points."""

    members: Ints  # increasing indices of points
    plan: ProofPlan


class ProofPlan(NamedTuple):
    """What a certificate needs to repeat the proof of a lower bound."""

    bound: int  # in the search's integer costs, without the objective offset
    engine_name: str
    engine_parameters: Floats
    parts: tuple[PartProof, ...] = ()  # if any, the bound is their sum, and there is no engine


@dataclass(frozen=True, slots=True, eq=False)
class Solution(Displayed):
    """A linear rule, its exact error count, and a lower bound for all linear rules.

    Attributes
    ----------
    rule : LinearRule
        The best rule found. `coef` and `intercept` are its coefficients, in the units of X.
    classes : tuple
        The two labels, sorted. A positive score predicts the second.
    errors : int or float
        The total cost of the observations that the rule misclassifies, counted exactly. It is an
        int if the weights and costs are whole numbers.
    objective_value : int or float
        What was minimized: `errors` by default, the false positives under `min_sensitivity`, the
        false negatives under `min_specificity`, or 1 minus Youden's index.
    lower_bound : int or float
        No linear rule that meets the constraints has a lower `objective_value`.
    status : str
        "optimal" if `lower_bound` equals `objective_value`. Otherwise what stopped the search:
        "time limit", "work limit" (under `time_limit="auto"`), "node limit", "interrupted", or
        "precision" if floating point cannot resolve the gap.
    nodes : int
        The number of branch-and-bound nodes processed.
    automatic : bool
        Whether the observations are affinely independent, so that any labels give zero errors.
    unused : tuple of int
        The features that are constant or linearly dependent on others. Their coefficients are 0.
    max_features : int or None
        If set, `lower_bound` holds for the rules that use at most this many features.
    notes : tuple of str
        Failures that did not affect the result, such as a checkpoint that could not be written.
    """

    rule: LinearRule
    classes: tuple[Any, ...]
    errors: float
    lower_bound: float
    status: Status
    nodes: int
    automatic: bool
    unused: tuple[int, ...] = ()
    max_features: int | None = None
    notes: tuple[Note, ...] = ()
    proof_plan: ProofPlan | None = field(default=None, repr=False)
    formulation: Formulation = field(default=UNCONSTRAINED, repr=False)
    other_objective: float | None = None  # the objective's value, if that is not `errors`
    log_proof_work: float | None = field(default=None, repr=False)  # the forecast, if there is one

    @property
    def objective_value(self) -> float:
        return self.errors if self.other_objective is None else self.other_objective

    @property
    def coef(self) -> Floats:
        return self.rule.coef

    @property
    def intercept(self) -> float:
        return self.rule.intercept

    @property
    def optimal(self) -> bool:
        return self.status == "optimal"


def determine_status(
    errors: float,
    lower_bound: float,
    stop_reason: StopReason | None,
    decision_threshold: float | None = None,
) -> Status:
    """Return the status of an ended search. "decided": the bounds exclude the threshold."""
    if lower_bound == errors:
        return "optimal"
    if decision_threshold is not None and not lower_bound <= decision_threshold < errors:
        return "decided"
    return stop_reason or "precision"


def is_zero_error_automatic(errors: float, point_count: int, rank: int) -> bool:
    """Return whether a rule has no errors only because any labels could be separated.

    `rank` is that of the `point_count` distinct observations, with a column of ones appended.
    """
    return errors == 0 and rank == point_count
