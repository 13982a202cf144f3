"""The input of the subset searches: distinct rows, integer costs and numbered predictors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Ints
from cutline.core.evaluation import find_misclassified
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.exact.presolve.cost_scaling import CostScale, scale_costs
from cutline.exact.presolve.duplicates import merge_rows

Subset = tuple[int, ...]  # predictor indices


@dataclass(frozen=True, slots=True)
class SelectionProblem:
    """A sample in a form that is invariant to row order and to repeats in place of weights.

    Every cost and bound in this package is an integer on `cost_scale`, less `objective_offset`.
    """

    rows: Sample  # distinct rows, each of weight 1
    cost: Ints  # of misclassifying each row
    objective_offset: int  # incurred by every rule, on equal rows with opposite labels
    cost_scale: CostScale
    blocks: Sequence[Sequence[int]]  # the columns of each predictor, sorted by first column

    @property
    def row_count(self) -> int:
        return len(self.cost)

    @property
    def predictor_count(self) -> int:
        return len(self.blocks)

    def get_columns(self, subset: Iterable[int]) -> list[int]:
        """Return the sorted column indices of the predictors in `subset`."""
        if self.predictor_count == len(self.rows.features):
            return sorted(subset)
        return sorted(column for predictor in subset for column in self.blocks[predictor])

    def select_predictors(self, subset: Subset) -> Sample:
        return self.rows.take_columns(self.get_columns(subset))

    def compute_cost(self, subset: Subset, rule: LinearRule) -> int:
        """Return the exact cost of `rule`, whose coefficients are for the columns of `subset`."""
        X = self.select_predictors(subset).X
        return int(self.cost @ find_misclassified(rule, X, self.rows.positive))

    def convert_to_errors(self, cost: int, max_errors: float = np.inf) -> float:
        """Convert an integer `cost` to a lower bound in the user's units, up to `max_errors`."""
        return self.cost_scale.unscale_bound(cost + self.objective_offset, max_errors)


def make_selection_problem(sample: Sample, blocks: Sequence[Sequence[int]]) -> SelectionProblem:
    """Merge the duplicate rows of `sample`. `blocks` lists the columns of each predictor."""
    cost_scale = scale_costs(sample)
    merged, objective_offset = merge_rows(sample, cost_scale.row_costs)
    positive = merged.signed_rows[: len(merged.row_indices), -1] > 0
    rows = Sample(
        sample.X.take(merged.row_indices, axis=0),
        positive,
        np.ones(len(positive)),
        sample.classes,
        sample.features,
    )
    return SelectionProblem(rows, merged.costs, objective_offset, cost_scale, blocks)
