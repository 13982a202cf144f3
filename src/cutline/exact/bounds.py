"""The best rule and the best lower bound that are known for one problem."""

from typing import cast

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.solution import ProofPlan
from cutline.exact.conflicts.engine import ConflictEngine
from cutline.exact.incumbent import Incumbent, create_incumbent
from cutline.exact.linear_engine import LinearEngine
from cutline.exact.problem import Problem
from cutline.exact.search.tree import SearchTree

_NO_PARAMETERS = np.empty(0)


class ProblemBounds:
    """The base class of the searches. `proof_plan` says how to reproduce the lower bound."""

    def __init__(
        self, problem: Problem, cutoff: int, known_bound: int = 0, max_ties: int = 0
    ) -> None:
        self.problem = problem
        self.proof_plan = ProofPlan(known_bound, ConflictEngine.name, _NO_PARAMETERS)
        self.constant_rule, constant_cost = problem.find_constant_rule()
        cutoff = min(constant_cost, cutoff)
        self.incumbent = create_incumbent(problem.width, cutoff, max_ties, problem.cap)

    @property
    def lower_bound(self) -> int:
        return self.proof_plan.bound

    @property
    def upper_bound(self) -> int:
        return self.incumbent.upper_bound

    @property
    def best_rule(self) -> Floats:
        """The coefficients, and then the intercept."""
        rules = self.incumbent.best_rules
        return rules[0, : self.problem.width] if len(rules) else self.constant_rule

    def try_rule(self, rule: Floats) -> None:
        points = self.problem.points
        self.incumbent.try_rule(points.signed_rows, points.costs, rule)

    def update_lower_bound(self, tree: SearchTree[Incumbent]) -> None:
        """Adopt the bound that `tree` has proven, if it is higher."""
        bound = tree.compute_lower_bound(self.upper_bound)
        if bound > self.lower_bound:
            engine = cast(LinearEngine, tree.engine)
            self.proof_plan = ProofPlan(bound, engine.name, engine.parameters)
