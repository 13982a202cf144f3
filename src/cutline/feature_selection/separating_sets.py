"""Minimal separating sets: predictors that separate the classes, while no proper subset does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints
from cutline.core.rule import LinearRule
from cutline.core.solution import Solution
from cutline.feature_selection.problem import Subset
from cutline.feature_selection.subset_solver import SubsetSolver, maximize_margin
from cutline.feature_selection.surrogate import SurrogateModel

# Forward selection adds one more predictor per step for each this many that it has selected.
FORWARD_STEP_DIVISOR = 32


class SeparatingRule(NamedTuple):
    subset: Subset
    rule: LinearRule  # on the columns of `subset`


class SeparatingSetFinder:
    """Proposes small sets with the surrogate model, and decides each with the exact search."""

    def __init__(self, surrogate: SurrogateModel, solver: SubsetSolver) -> None:
        self._surrogate = surrogate
        self._solver = solver
        self._problem = surrogate.problem
        self.undecided_count = 0  # sets left open by rounding, which count as not separating

    def iterate_disjoint_sets(self) -> Iterator[SeparatingRule]:
        """Yield disjoint minimal sets until the remaining predictors do not separate."""
        candidates = np.arange(self._problem.predictor_count)
        while minimal := self._find_minimal_set(candidates):
            yield minimal
            candidates = np.delete(candidates, candidates.searchsorted(minimal.subset))

    def make_solution(self, separating: SeparatingRule) -> Solution:
        """Return the recounted maximum-margin rule on the set."""
        rows = self._problem.select_predictors(separating.subset)
        solution = maximize_margin(rows, separating.rule)
        if solution.status == "interrupted":
            raise KeyboardInterrupt
        return solution

    def _find_minimal_set(self, candidates: Ints) -> SeparatingRule | None:
        if self._problem.objective_offset or not len(candidates):
            return None
        full_set = tuple(candidates.tolist())
        # A set with as many predictors as rows nearly always separates, so it is tested last.
        if len(candidates) < self._problem.row_count and not self._find_separating_rule(full_set):
            return None
        separating = self._select_forward(candidates) or self._find_separating_rule(full_set)
        return self._eliminate_backward(separating) if separating else None

    def _find_separating_rule(self, subset: Subset) -> SeparatingRule | None:
        result = self._solver.solve_subset(self._problem, subset, cutoff=1)
        if result.rule is not None:
            return SeparatingRule(subset, result.rule)
        if result.lower_bound == 0:
            self._solver.check_limits()
            self.undecided_count += 1
        return None

    def _select_forward(self, candidates: Ints) -> SeparatingRule | None:
        """Add the best-ranked candidates until the subset separates."""
        subset: Subset = ()
        fit = self._surrogate.fit_subset(subset)
        while len(candidates) and len(subset) < self._problem.row_count:
            self._solver.check_limits()
            step_size = 1 + len(subset) // FORWARD_STEP_DIVISOR
            for predictor in self._surrogate.rank_candidates(fit, candidates, step_size).tolist():
                subset = (*subset, predictor)
                candidates = candidates[candidates != predictor]
            fit = self._surrogate.fit_subset(subset)
            if self._surrogate.is_separating(fit) and (
                separating := self._find_separating_rule(subset)
            ):
                return separating
        return None

    def _eliminate_backward(self, separating: SeparatingRule) -> SeparatingRule:
        """Remove predictors in batches of halving size, down to one at a time.

        One pass at size 1 suffices: a predictor that a set needs is needed by each of its subsets.
        """
        if len(separating.subset) <= self._problem.row_count:
            removal_order = self._surrogate.sort_by_importance(separating.subset)
            batch_size = 1
        else:
            removal_order = separating.subset
            batch_size = len(removal_order) // 2
        while batch_size:
            for start in range(0, len(removal_order), batch_size):
                removed = set(removal_order[start : start + batch_size])
                remaining = tuple(index for index in separating.subset if index not in removed)
                if remaining:
                    separating = self._find_separating_rule(remaining) or separating
            removal_order = separating.subset
            batch_size //= 2
        return SeparatingRule(tuple(sorted(separating.subset)), separating.rule)
