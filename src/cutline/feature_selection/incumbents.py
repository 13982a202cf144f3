"""The best subset found so far for each size."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.core.rule import LinearRule
from cutline.feature_selection.problem import SelectionProblem, Subset
from cutline.feature_selection.subset_solver import SubsetResult, SubsetSolver
from cutline.feature_selection.surrogate import SurrogateModel


class Incumbent(NamedTuple):
    cost: int
    subset: Subset  # smaller than the size it stands for, until a subset of that size improves it
    rule: LinearRule  # on the columns of `subset`


class SubsetIncumbents:
    """The state that branch and bound shares with the heuristics."""

    def __init__(self, problem: SelectionProblem, solver: SubsetSolver, max_size: int) -> None:
        self.problem = problem
        self.solver = solver
        self.max_size = max_size
        self.surrogate = SurrogateModel(problem)
        self.by_size = [_make_constant_incumbent(problem)] * (max_size + 1)
        self.global_lower_bound = 0  # of all predictors together, so it holds for every subset
        self.size_bounds: dict[int, int] = {}  # each holds for all subsets up to its size
        self.proven_size = 0  # sizes up to this one are finished
        self.univariate_order = self.rank_additions((), problem.predictor_count)
        self._padded_subsets: dict[Subset, Subset] = {}

    def solve_subset(
        self, subset: Subset, cutoff: int, *, minimize: bool = True, node_limit: int | None = None
    ) -> SubsetResult:
        """Call `SubsetSolver.solve_subset`, and record the rule and the bound that it finds."""
        result = self.solver.solve_subset(
            self.problem, subset, cutoff, minimize=minimize, node_limit=node_limit
        )
        if len(subset) == self.problem.predictor_count:
            self.global_lower_bound = max(self.global_lower_bound, result.lower_bound)
        if result.rule is not None:
            self.update_incumbents(Incumbent(result.cost, subset, result.rule))
        return result

    def get_lower_bound(self, size: int) -> int:
        """Return the best known bound on every subset of `size` predictors."""
        bounds = [bound for larger, bound in self.size_bounds.items() if larger >= size]
        return max([self.global_lower_bound, *bounds])

    def update_incumbents(self, candidate: Incumbent) -> None:
        """Accept `candidate` for its own size and each larger one that it improves."""
        for size in range(len(candidate.subset), self.max_size + 1):
            if candidate.cost >= self.by_size[size].cost:
                break
            self.by_size[size] = candidate

    def evaluate_candidate(self, subset: Subset, rule: LinearRule) -> None:
        self.update_incumbents(Incumbent(self.problem.compute_cost(subset, rule), subset, rule))

    def rank_additions(self, subset: Subset, max_count: int) -> Ints:
        """Return up to `max_count` predictors outside `subset`, the most useful first."""
        candidates = np.delete(np.arange(self.problem.predictor_count), subset)
        fit = self.surrogate.fit_subset(subset)
        return self.surrogate.rank_candidates(fit, candidates, max_count)

    def has_full_size(self, size: int) -> bool:
        return len(self.by_size[size].subset) == size

    def get_padded_subset(self, size: int) -> Subset:
        """Return the incumbent subset, extended to exactly `size` predictors."""
        subset = self.by_size[size].subset
        if self.has_full_size(size):
            return subset
        if subset not in self._padded_subsets:
            self._padded_subsets[subset] = self._pad_to_max_size(subset)
        return self._padded_subsets[subset][:size]

    def _pad_to_max_size(self, subset: Subset) -> Subset:
        while len(subset) < self.max_size:
            if self.solver.termination.reason:  # no time remains for a surrogate fit
                additions = self.univariate_order[~np.isin(self.univariate_order, subset)]
            else:
                additions = self.rank_additions(subset, self.max_size - len(subset))
            subset += tuple(additions.tolist())
        return subset


def _make_constant_incumbent(problem: SelectionProblem) -> Incumbent:
    positive_cost = int(problem.cost[problem.rows.positive].sum())
    negative_cost = int(problem.cost[~problem.rows.positive].sum())
    intercept = 1.0 if positive_cost > negative_cost else -1.0
    return Incumbent(min(positive_cost, negative_cost), (), LinearRule(np.zeros(0), intercept))
