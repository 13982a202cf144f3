"""The result of an exact search on each pair of more than two classes."""

from dataclasses import dataclass
from typing import Any

from cutline.core.rule import PairwiseRule
from cutline.core.solution import Solution


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class PairwiseSolution(Solution):
    """A vote of one rule per pair of classes, with a lower bound for all linear k-class rules.

    A linear k-class rule predicts the class with the largest of k linear functions. The vote is
    not one, and does not minimize its own errors. Other attributes are those of `Solution`.

    Attributes
    ----------
    rule : PairwiseRule
        The vote. `coef` and `intercept` have one entry for each pair.
    errors : int or float
        The total cost of the observations that the vote misclassifies, counted exactly.
    lower_bound : int or float
        No linear k-class rule has a lower cost.
    status : str
        "optimal" if `lower_bound` equals `errors`; "pairs optimal" if it does not, although every
        pair's minimum is proven; otherwise what stopped the search of a pair.
    pairs : tuple of Solution
        The solution of each pair, in the order of `rule.pairs`.
    """

    rule: PairwiseRule  # type: ignore[assignment]
    pairs: tuple[Solution, ...]

    @property
    def intercept(self) -> Any:
        return self.rule.intercept
