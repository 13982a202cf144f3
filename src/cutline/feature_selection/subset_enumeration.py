"""The best subset under a floor or signs: forward selection, and then every subset in turn."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from cutline.core.formulation import Formulation
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.solution import determine_status
from cutline.exact.constrained_solve import minimize_constrained
from cutline.exact.options import SearchOptions
from cutline.exact.presolve.cost_scaling import MAX_TOTAL_COST
from cutline.exact.presolve.side_constraints import (
    build_constrained_problem,
    scale_constrained_costs,
)
from cutline.exact.problem_search import search_problem
from cutline.exact.search.termination import Termination
from cutline.feature_selection.best_subset import SizeProgress, SubsetSolution
from cutline.feature_selection.problem import Subset

_FORWARD_NODE_LIMIT = 200  # for each candidate of a forward step
_MAX_FORWARD_CANDIDATES = 100  # after the first step, the predictors that did best alone


def enumerate_best_subsets(
    formulation: Formulation,
    sample: Sample,
    blocks: Sequence[Sequence[int]],
    sizes: Sequence[int],
    termination: Termination,
    n_jobs: int | None,
    progress: SizeProgress,
) -> Generator[SubsetSolution]:
    """Like `find_best_subsets`, under the floor and the signs of `formulation`."""
    enumeration = _SubsetEnumeration(sample, blocks, formulation, termination, n_jobs)
    for size in sizes:
        termination.progress_callback = partial(enumeration.report_progress, progress, size)
        yield enumeration.solve_size(size)


class _SubsetEnumeration:
    """Each search only looks below the incumbent. Objectives are in integer cost units."""

    def __init__(
        self,
        sample: Sample,
        blocks: Sequence[Sequence[int]],
        formulation: Formulation,
        termination: Termination,
        n_jobs: int | None,
    ) -> None:
        self._sample = sample
        self._blocks = blocks
        self._formulation = formulation
        self._termination = termination
        self._options = SearchOptions(n_jobs=n_jobs)
        self._scale = scale_constrained_costs(sample, formulation)
        self._best_objective = MAX_TOTAL_COST
        self._best_subset: Subset = (0,)
        self._best_rule = np.zeros(len(sample.features) + 1)  # on all features, and the intercept
        self._ranking: list[int] = []  # the predictors, by their objective alone

    def report_progress(self, progress: SizeProgress, size: int) -> None:
        if self._best_objective < MAX_TOTAL_COST:
            progress(size, self._scale.unscale_bound(self._best_objective, np.inf), 0)

    def solve_size(self, size: int) -> SubsetSolution:
        """Return the best subset of `size`. Successive calls must have increasing sizes."""
        lower_bound = 0
        try:
            self._select_forward(size)
            lower_bound = self._search_all_subsets(size)
        except KeyboardInterrupt:
            self._termination.reason = "interrupted"
        return self._build_solution(size, lower_bound)

    def _is_over(self) -> bool:
        return self._best_objective == 0 or self._termination.is_stopped()

    def _select_forward(self, size: int) -> None:
        if not self._ranking:
            objectives = []
            for predictor in range(len(self._blocks)):
                if self._is_over():
                    return
                objectives.append(self._search_subset((predictor,), MAX_TOTAL_COST, None)[1])
            self._ranking = np.argsort(objectives, kind="stable").tolist()
        while len(selected := self._best_subset) < size:
            for predictor in self._ranking[:_MAX_FORWARD_CANDIDATES]:
                if predictor not in selected and not self._is_over():
                    subset = (*selected, predictor)
                    self._search_subset(subset, self._best_objective, _FORWARD_NODE_LIMIT)
            if self._best_subset == selected:
                return

    def _search_all_subsets(self, size: int) -> int:
        """Return a lower bound for all subsets of `size`: 0, unless each has been searched."""
        if not self._ranking:
            return 0
        min_bound = self._best_objective
        for subset in combinations(self._ranking, size):
            if self._is_over():
                return 0
            min_bound = min(min_bound, self._search_subset(subset, self._best_objective, None)[0])
        return min_bound

    def _search_subset(
        self, subset: Subset, cutoff: int, node_limit: int | None
    ) -> tuple[int, int]:
        """Search below `cutoff`, update the incumbent, and return a lower and an upper bound."""
        columns = self._get_columns(subset)
        problem, scale, start, _ = build_constrained_problem(
            self._sample.take_columns(columns), self._formulation.take_columns(columns), self._scale
        )
        offset = problem.objective_offset
        if cutoff <= offset:
            return cutoff, cutoff
        problem = problem._replace(cutoff=min(cutoff * scale.multiplier - offset, problem.cutoff))
        termination = self._termination.create_child(node_limit)
        result, _ = search_problem(problem, scale, self._options, termination, [start])
        self._termination.add_nodes(termination.node_count)
        if termination.reason == "interrupted":
            self._termination.reason = "interrupted"
        self._termination.is_stopped()
        objective = (result.upper_bound + offset) // scale.multiplier
        if objective < self._best_objective:
            self._best_objective = objective
            self._best_subset = subset
            self._best_rule = np.zeros(len(self._best_rule))
            self._best_rule[[*columns, -1]] = result.best_rule
        return -(-(result.lower_bound + offset) // scale.multiplier), objective

    def _build_solution(self, size: int, lower_bound: int) -> SubsetSolution:
        """Pad the incumbent's subset to `size`, and postsolve its rule."""
        candidates = dict.fromkeys([*self._best_subset, *self._ranking, *range(size)])
        subset = tuple(sorted(list(candidates)[:size]))
        columns = self._get_columns(subset)
        start = LinearRule(self._best_rule[columns], float(self._best_rule[-1]))
        known_bound = self._scale.unscale_bound(lower_bound, np.inf)
        solution = minimize_constrained(
            self._sample.take_columns(columns),
            self._formulation.take_columns(columns),
            SearchOptions(node_limit=1, n_jobs=1, start=start, known_bound=known_bound),
        )
        bound = self._scale.unscale_bound(lower_bound, solution.objective_value)
        status = determine_status(solution.objective_value, bound, self._termination.reason)
        nodes = self._termination.node_count
        solution = replace(solution, lower_bound=bound, status=status, nodes=nodes)
        is_last = self._best_objective == 0 or self._termination.reason is not None
        return SubsetSolution(subset, columns, solution, is_last)

    def _get_columns(self, subset: Subset) -> list[int]:
        return sorted(column for predictor in subset for column in self._blocks[predictor])
