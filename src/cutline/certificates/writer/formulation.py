"""Write the proof of a bound under an objective or constraints, for each subset of predictors."""

import math
from collections.abc import Callable

import numpy as np

from cutline.certificates.checker.formulation import MAX_SUBSETS, list_proof_subsets
from cutline.certificates.checker.steps import Kind
from cutline.certificates.writer.blocks import BlockWriter
from cutline.certificates.writer.replanning import ensure_checkable_plan
from cutline.certificates.writer.replay import BoundNotReachedError, ProofReplay
from cutline.core.arrays import Floats
from cutline.core.errors import OptionError
from cutline.core.evaluation import find_misclassified
from cutline.core.sample import Sample
from cutline.core.solution import ProofPlan, Solution
from cutline.exact.driver import run_search
from cutline.exact.presolve.side_constraints import (
    ConstrainedProblem,
    build_constrained_problem,
    scale_constrained_costs,
)
from cutline.exact.problem import Problem, SearchGoal
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination


class FormulationProof:
    """The proof for `solution`. Its bounds are in multiples of `unit`, with no class multiplier."""

    def __init__(self, sample: Sample, solution: Solution) -> None:
        self._sample = sample
        self._solution = solution
        self._formulation = solution.formulation.take_constraints()
        self._weighted_sample = solution.formulation.apply_objective(sample)
        self._scale = scale_constrained_costs(self._weighted_sample, self._formulation)
        self._is_misclassified = find_misclassified(solution.rule, sample.X, sample.positive)
        self.unit = self._scale.unit

    def compute_initial_bound(self) -> int:
        """Return the bound that the search proved, if a certificate can repeat its proof."""
        if (plan := self._solution.proof_plan) is not None:
            problem, scale, _, _ = self._build_problem(list(range(len(self._sample.features))))
            return -(-(plan.bound + problem.objective_offset) // scale.multiplier)
        if not self._solution.optimal:
            return 0  # a limit left subsets open, and proving them could take any time
        is_counted = self._is_misclassified
        if floor := self._formulation.floor:
            is_counted = is_counted & ~floor.find_capped_rows(self._sample)
        bound = int(self._scale.row_costs[is_counted].sum())
        if bound:
            self._check_subset_count()
        return bound

    def convert_bound(self, bound: int) -> float:
        """Return `bound` as a value of the objective."""
        cost = self._formulation.compute_objective_value(
            self._weighted_sample, self._is_misclassified
        )
        formulation = self._solution.formulation
        return formulation.convert_cost(self._sample, self._scale.unscale_bound(bound, cost))

    def write_steps(
        self, writer: BlockWriter, bound: int, progress: Callable[[int], None] | None
    ) -> None:
        for columns in list_proof_subsets(self._sample, self._formulation) if bound else ():
            problem, scale, _, multipliers = self._build_problem(columns)
            signs = self._formulation.take_columns(columns).signs or [0] * len(columns)
            writer.add_step(
                Kind.PROBLEM, multipliers, _get_sign_lengths(problem)[np.nonzero(signs)]
            )
            if bound <= problem.objective_offset:
                continue
            target = bound * scale.multiplier - problem.objective_offset
            try:
                plan = self._solution.proof_plan or _plan_proof(problem, target)
                plan = ensure_checkable_plan(problem, plan._replace(bound=target))
                ProofReplay(writer, problem, progress).write_proof(plan)
            except BoundNotReachedError as error:
                raise BoundNotReachedError(max(error.deficit // scale.multiplier, 1)) from None

    def _build_problem(self, columns: list[int]) -> ConstrainedProblem:
        return build_constrained_problem(
            self._weighted_sample.take_columns(columns),
            self._formulation.take_columns(columns),
            self._scale,
        )

    def _check_subset_count(self) -> None:
        predictor_count = len(self._sample.list_predictor_columns())
        size = self._formulation.max_features or predictor_count
        if (subset_count := math.comb(predictor_count, size)) > MAX_SUBSETS:
            raise OptionError(
                f"max_features is {size}, which allows {subset_count:,} subsets. A certificate has "
                f"a proof for each, and its limit is {MAX_SUBSETS:,}.",
                "max_features",
            )


def _plan_proof(problem: Problem, target: int) -> ProofPlan:
    """Search below `target`, to learn which engine proves it."""
    problem = problem._replace(cutoff=target)
    result = run_search(problem, SearchGoal(), Termination(None, None), TaskExecutor(1))
    if (deficit := target - problem.cap.round_up(result.lower_bound)) > 0:
        raise BoundNotReachedError(deficit)
    return result.proof_plan


def _get_sign_lengths(problem: Problem) -> Floats:
    """Return, for each column, the length of its sign row, or 0."""
    rows = problem.points.signed_rows
    return np.asarray(np.abs(rows[rows[:, -1] == 0, :-1]).sum(axis=0))
