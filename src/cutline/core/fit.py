"""The result that every method returns."""

from dataclasses import dataclass, field, replace
from typing import Any

from cutline.core.arrays import Floats, Ints
from cutline.core.rule import Rule
from cutline.core.scorecard_solution import ScorecardSolution
from cutline.core.solution import Solution
from cutline.core.statistics.pooling import PooledModel


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """A fitted rule. It holds no error count: those come from `core.evaluation`."""

    rule: Rule
    notes: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)  # JSON values, such as the priors
    solution: Solution | None = None  # only if the rule claims the minimum over all linear rules
    complete: bool = True  # False if a limit stopped the method before its own optimum
    set_aside: Ints | None = None  # indices of the rows that a robust method excluded as outliers
    distances: Floats | None = None  # a robust method's squared distance of each row to its class
    pooled_model: PooledModel | None = None  # the means and covariance behind a Fisher rule
    scorecard: ScorecardSolution | None = None  # the claim that goes with a `ScorecardRule`
    pair_fits: tuple[Fit, ...] = ()  # for a `PairwiseRule`, the fit of each of its pairs
    subset_fit: Fit | None = None  # after a forward selection, the fit on `details["columns"]`

    @property
    def is_interrupted(self) -> bool:
        """Whether the method caught an interrupt, which must also end any loop over fits."""
        status = self.solution.status if self.solution else self.details.get("status")
        return status == "interrupted"

    def remove_solution(self) -> Fit:
        """Return the fit without its claim of a minimum, which a change of problem invalidates."""
        if self.solution is None:
            return self
        status = {"status": "interrupted"} if self.is_interrupted else {}
        return replace(self, solution=None, details=self.details | status)

    def record_score_shift(self, shift: float) -> Fit:
        """Return the fit with `shift` added to `details["score_shift"]`, which posteriors undo."""
        total = self.details.get("score_shift", 0.0) + shift
        return replace(self, details=self.details | {"score_shift": total})
