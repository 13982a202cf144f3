"""The result of a scorecard search: the best card of each size, and what it is optimal among."""

from dataclasses import dataclass
from typing import NamedTuple

from cutline.core.formulation import Formulation
from cutline.core.scorecard import Condition, ScorecardRule
from cutline.core.solution import Status


class SizeResult(NamedTuple):
    """The best card found with at most `size` conditions."""

    size: int
    rule: ScorecardRule
    objective_value: float
    lower_bound: float  # on `objective_value`, for all cards of at most this size

    @property
    def optimal(self) -> bool:
        return self.lower_bound == self.objective_value


@dataclass(frozen=True, slots=True, eq=False)
class ScorecardSolution:
    """`lower_bound` holds for the cards with at most `size` of `candidates`."""

    by_size: dict[int, SizeResult]
    size: int  # `max_features`, or the size that cross-validation selected
    candidates: tuple[Condition, ...]
    max_points: int
    forced_groups: tuple[tuple[int, ...], ...]  # a card tests at least one feature of each
    formulation: Formulation
    status: Status
    nodes: int  # the sets of conditions that were examined
    multiplier: float  # the Lagrange multiplier with which the search bounded a floor

    @property
    def rule(self) -> ScorecardRule:
        return self.by_size[self.size].rule

    @property
    def objective_value(self) -> float:
        return self.by_size[self.size].objective_value

    @property
    def lower_bound(self) -> float:
        return self.by_size[self.size].lower_bound

    @property
    def optimal(self) -> bool:
        return self.by_size[self.size].optimal
