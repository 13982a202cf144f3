"""Primal heuristics for best subsets: Fisher's rule, forward selection and local search."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from cutline.core.errors import FitError
from cutline.core.statistics.fisher import compute_fisher_rule
from cutline.core.statistics.moments import compute_class_sizes
from cutline.feature_selection.incumbents import Incumbent, SubsetIncumbents
from cutline.feature_selection.problem import Subset
from cutline.feature_selection.separating_sets import SeparatingSetFinder

BASE_NODE_LIMIT = 300  # per subset in the first pass; later passes multiply it
# Fisher's rule must be quick, so it uses a limited number of predictors and rows.
MAX_FISHER_PREDICTORS = 300
MAX_FISHER_ROWS = 20_000
# Above this `max_size`, a minimal separating set may be small enough to be an incumbent.
SEPARATING_SET_SIZE_THRESHOLD = 4


def seed_with_fisher_rules(incumbents: SubsetIncumbents) -> None:
    """Fit Fisher's rule on the best-ranked predictors, in case a limit precedes any search.

    Size 1 and the largest size are always fitted, and geometrically spaced sizes between them
    until a limit is reached.
    """
    problem = incumbents.problem
    max_size = min(incumbents.max_size, problem.row_count // 2, MAX_FISHER_PREDICTORS)
    weight = problem.cost / incumbents.surrogate.mean_cost
    row_indices = np.arange(0, problem.row_count, 1 + problem.row_count // MAX_FISHER_ROWS)
    subsample = replace(problem.rows, weight=weight).take_rows(row_indices)
    if not compute_class_sizes(subsample.positive, subsample.weight).all():
        return

    def evaluate_fisher_rule(size: int) -> None:
        subset = tuple(incumbents.univariate_order[:size].tolist())
        with suppress(FitError):
            rule = compute_fisher_rule(subsample.take_columns(problem.get_columns(subset)))
            incumbents.evaluate_candidate(subset, rule)

    evaluate_fisher_rule(1)
    size = max_size
    while size > 1 and (size == max_size or not incumbents.solver.termination.is_stopped()):
        evaluate_fisher_rule(size)
        size = size * 2 // 3


class LocalSearch:
    """Forward selection, then add, drop and swap moves in ever wider neighborhoods.

    It runs one subset at a time, so that branch and bound can interleave it with its own nodes.
    It solves all predictors together only once the total work has reached `min_full_set_work`.
    """

    def __init__(self, incumbents: SubsetIncumbents, min_full_set_work: int) -> None:
        self._incumbents = incumbents
        self._min_full_set_work = min_full_set_work
        self._full_set_node_limit = BASE_NODE_LIMIT
        self._steps = self._iterate_steps()
        self.visited_size = 0  # every size up to this one has had a subset solved
        self.work = 0

    def run_step(self) -> None:
        solver = self._incumbents.solver
        initial_work = solver.work
        next(self._steps)
        self.work += solver.work - initial_work + 1  # at least 1, so that callers' loops end

    def _iterate_steps(self) -> Iterator[None]:
        yield from self._select_forward()
        for pass_number in count(1):
            self._solve_full_set()
            if pass_number == 1:
                self._find_separating_set()
            yield
            yield from self._search_neighborhoods(pass_number)

    def _select_forward(self) -> Iterator[None]:
        incumbents = self._incumbents
        subset: Subset = ()
        for size in range(1, incumbents.max_size + 1):
            if incumbents.has_full_size(size - 1):
                subset = incumbents.by_size[size - 1].subset
            subset += (int(incumbents.rank_additions(subset, 1)[0]),)
            cutoff = incumbents.by_size[size].cost
            incumbents.solve_subset(subset, cutoff, node_limit=BASE_NODE_LIMIT)
            self.visited_size = size
            yield

    def _solve_full_set(self) -> None:
        """Raise the global lower bound, unless the table is so wide that it would be 0."""
        incumbents = self._incumbents
        problem = incumbents.problem
        is_due = incumbents.solver.work >= self._min_full_set_work
        if is_due and problem.rows.X.shape[1] < problem.row_count:
            self._full_set_node_limit *= 2
            node_limit = self._full_set_node_limit
            full_set = tuple(range(problem.predictor_count))
            incumbents.solve_subset(full_set, incumbents.by_size[-1].cost, node_limit=node_limit)

    def _find_separating_set(self) -> None:
        incumbents = self._incumbents
        max_size = incumbents.max_size
        if max_size <= SEPARATING_SET_SIZE_THRESHOLD or incumbents.get_lower_bound(max_size):
            return
        finder = SeparatingSetFinder(incumbents.surrogate, incumbents.solver)
        if separating := next(finder.iterate_disjoint_sets(), None):
            incumbents.update_incumbents(Incumbent(0, separating.subset, separating.rule))

    def _search_neighborhoods(self, pass_number: int) -> Iterator[None]:
        """Visit each open size: downward on odd passes, and upward on even ones."""
        incumbents = self._incumbents
        width = 2 ** (pass_number // 2)
        is_downward = pass_number % 2 == 1
        sizes = range(1, incumbents.max_size + 1)
        for size in reversed(sizes) if is_downward else sizes:
            is_open = size > incumbents.proven_size
            if is_open and incumbents.by_size[size].cost > incumbents.global_lower_bound:
                for subset in self._iterate_neighbors(size, width, is_downward):
                    cutoff = incumbents.by_size[size].cost
                    incumbents.solve_subset(subset, cutoff, node_limit=BASE_NODE_LIMIT * width)
                    yield

    def _iterate_neighbors(self, size: int, width: int, is_downward: bool) -> Iterator[Subset]:
        """Yield drop and swap moves if `is_downward`, and otherwise add moves."""
        incumbents = self._incumbents
        if is_downward:
            if size < incumbents.max_size:
                yield from self._list_drop_moves(incumbents.get_padded_subset(size + 1), width)
            bases = self._list_drop_moves(incumbents.get_padded_subset(size), width)
        else:
            bases = [incumbents.get_padded_subset(size - 1)]
        for base in bases:
            for predictor in incumbents.rank_additions(base, width).tolist():
                yield (*base, predictor)

    def _list_drop_moves(self, subset: Subset, max_count: int) -> list[Subset]:
        """Return `subset` without each of its `max_count` least important predictors."""
        droppable = self._incumbents.surrogate.sort_by_importance(subset)[:max_count]
        return [tuple(index for index in subset if index != dropped) for dropped in droppable]
