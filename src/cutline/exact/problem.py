"""The presolved problem that a search minimizes, and the goal at which the search may end."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.sample import Sample
from cutline.exact.cost_cap import NO_CAP, CostCap, has_side_constraints
from cutline.exact.presolve.cost_scaling import MAX_TOTAL_COST
from cutline.exact.presolve.duplicates import MergedRows, merge_rows
from cutline.exact.search.engine import INFINITE_COST
from cutline.kernels.jit import noalloc_kernel


class Problem(NamedTuple):
    """Minimize the total cost of the misclassified points, over linear rules.

    Costs are integers. Inside a search, every cost and bound excludes `objective_offset`.
    """

    points: MergedRows
    objective_offset: int  # what every rule pays where both classes share a point
    cutoff: int  # a rule is feasible only if it costs less
    cap: CostCap = NO_CAP

    @property
    def width(self) -> int:
        """The entries of a rule: a coefficient for each feature, and the intercept."""
        return self.points.signed_rows.shape[1]

    @property
    def has_side_constraints(self) -> bool:
        return has_side_constraints(self.points.signed_rows, len(self.points.costs), self.cap)

    def take_points(self, indices: Ints, cutoff: int, cap_limit: int = 0) -> Problem:
        """Return the subproblem on the points at `indices`. Any cap gets the limit `cap_limit`."""
        cap = self.cap._replace(limit=cap_limit)
        return Problem(self.points.take_points(indices), 0, cutoff, cap)

    def find_constant_rule(self) -> tuple[Floats, int]:
        """Return the cheaper of the two constant rules, and its cost."""
        negative_cost, positive_cost = _sum_class_costs(self.points.signed_rows, self.points.costs)
        rule = np.zeros(self.width)
        if label := self.cap.label:
            capped_cost = positive_cost if label > 0 else negative_cost
            if capped_cost <= self.cap.limit:
                rule[-1] = -label
                return rule, self.cap.limit
            rule[-1] = label
            return rule, self.cap.limit + negative_cost + positive_cost - capped_cost
        rule[-1] = 1.0 if positive_cost > negative_cost else -1.0
        return rule, min(negative_cost, positive_cost)


class SearchGoal(NamedTuple):
    """What is known before a search, and what it must establish. The default is optimality."""

    known_bound: int = 0
    objective_target: int = 0  # end with a rule that costs this or less
    bound_target: int = INFINITE_COST  # end with this lower bound
    max_ties: int = 0  # further optimal rules to collect, if that takes little work


def build_problem(sample: Sample, row_costs: Ints, cutoff: int = MAX_TOTAL_COST) -> Problem:
    """Presolve `sample`, given integer `row_costs` and a `cutoff` on the cost of all its rows."""
    points, objective_offset = merge_rows(sample, row_costs)
    return Problem(points, objective_offset, cutoff - objective_offset)


@noalloc_kernel
def _sum_class_costs(signed_rows: Floats, costs: Ints) -> tuple[int, int]:
    negative_cost = positive_cost = 0
    for point in range(len(costs)):
        negative_cost += costs[point] if signed_rows[point, -1] < 0 else 0
        positive_cost += costs[point] if signed_rows[point, -1] > 0 else 0
    return negative_cost, positive_cost
