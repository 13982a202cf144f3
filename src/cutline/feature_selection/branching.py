"""Branch and bound over predictors, each of which is included or excluded.

A subset cannot cost less than a superset. So each node excludes its most important predictors,
one per child, until the exact search proves that the remaining set cannot beat the incumbent.
The cell bound and the rank bound discard most subsets without an exact search.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from cutline.core.arrays import Ints
from cutline.feature_selection import rank_bound
from cutline.feature_selection.cell_bound import CellBound, create_cell_bound
from cutline.feature_selection.full_set_bound import MIN_WORK_BEFORE_LONG_SEARCH, FullSetBound
from cutline.feature_selection.heuristics import LocalSearch, seed_with_fisher_rules
from cutline.feature_selection.incumbents import SubsetIncumbents
from cutline.feature_selection.problem import Subset
from cutline.feature_selection.pruned_sets import PrunedSets
from cutline.feature_selection.size_bounds import SizeBoundSearch
from cutline.feature_selection.subset_solver import SETUP_WORK, SubsetResult
from cutline.kernels.compilation import get_running_time

MAX_SUPERSET_SIZE = 48  # a larger set is too slow to bound, and too likely to separate
FISHER_CELL_THRESHOLD = 50_000  # on a larger table, a limit may precede the first search

# The local search's fraction of all work: until it has visited each size, then while a proof of
# all sizes may be near, and beyond `LATE_WORK_THRESHOLD`, when good incumbents matter more.
INITIAL_HEURISTIC_FRACTION = 0.6
EARLY_HEURISTIC_FRACTION = 0.05
LATE_HEURISTIC_FRACTION = 0.3
LATE_WORK_THRESHOLD = 1_000_000
SIZE_BOUND_FRACTION = 0.2  # of all work, for the bounds of the open sizes
# While cells bound those sizes, the slow search on all predictors waits for this much work.
FULL_SET_WORK_PER_VALUE = 4

# A superset is solved only if its surrogate loss divided by the cutoff reaches a threshold.
# The threshold rises after a failure to prune, and falls after a success or a skip.
INITIAL_LOSS_RATIO = 2.0
FAILURE_FACTOR = 1.06
SUCCESS_FACTOR = 1.02
SKIP_FACTOR = 1.001

# A superset gets half the estimated work of its leaves, but no more than that of this many
# leaves plus the total work so far divided by `TOTAL_WORK_DIVISOR`.
SUPERSET_WORK_IN_LEAVES = 10
TOTAL_WORK_DIVISOR = 50
MAX_COUNTED_LEAVES = 10**9

# The work of a superset's root node is its rows times its squared size, divided by this.
ROOT_PRODUCTS_PER_WORK_UNIT = 250

# Rank bounds run on threads in batches. The batch does not depend on the number of threads.
TASKS_PER_BATCH = 8
NODES_PER_TASK = 16
RANK_BOUNDS_PER_WORK_UNIT = 100


class Node(NamedTuple):
    included: Subset
    candidates: Ints  # predictors that are neither included nor excluded


class SubsetBranchAndBound:
    """Proves one size at a time. The sizes must be requested in increasing order."""

    def __init__(self, incumbents: SubsetIncumbents) -> None:
        problem = incumbents.problem
        self._incumbents = incumbents
        self._solver = incumbents.solver
        self._surrogate = incumbents.surrogate
        self._pruned_sets = PrunedSets()
        self._rank_bound: rank_bound.RankBound | None = None
        if problem.row_count <= rank_bound.MAX_ROWS:
            self._rank_bound = rank_bound.RankBound(problem, incumbents.univariate_order)
        self._cell_bound = create_cell_bound(problem)
        self._size_bound_search: SizeBoundSearch | None = None
        min_full_set_work = 0
        if self._cell_bound and self._cell_bound.is_few_valued.all():
            self._size_bound_search = SizeBoundSearch(incumbents, self._cell_bound)
            min_full_set_work = FULL_SET_WORK_PER_VALUE * problem.rows.X.size
        self._local_search = LocalSearch(incumbents, min_full_set_work)
        self._full_set_bound = FullSetBound(incumbents)
        self._max_superset_size = min(MAX_SUPERSET_SIZE, problem.row_count // 2)
        self._min_loss_ratio = INITIAL_LOSS_RATIO
        self._leaf_count = 0  # solved, or discarded by the cell bound
        self._leaf_work = 0
        self._size = 0
        self._unresolved_bound = 0  # the least bound of the leaves that rounding left open

    @property
    def _cutoff(self) -> int:
        return self._incumbents.by_size[self._size].cost

    def solve_size(self, size: int) -> int:
        """Return a lower bound on all subsets of `size` predictors.

        It equals the incumbent's cost unless rounding left a subset open. Raises
        `SearchStoppedError` at a limit.
        """
        incumbents = self._incumbents
        self._size = size
        self._unresolved_bound = self._cutoff
        self._find_initial_incumbent()
        stack = [self._expand_node(Node((), incumbents.univariate_order))]
        while stack and self._cutoff > incumbents.global_lower_bound:
            self._solver.check_limits()
            while self._local_search.work < self._compute_heuristic_work_limit():
                self._local_search.run_step()
            self._raise_size_bounds()
            self._full_set_bound.run_due_rounds()
            if child := next(stack[-1], None):
                stack.append(self._expand_node(child))
            else:
                stack.pop()
        incumbents.proven_size = size
        return max(min(self._unresolved_bound, self._cutoff), incumbents.get_lower_bound(size))

    def _raise_size_bounds(self) -> None:
        search = self._size_bound_search
        while search and search.work < SIZE_BOUND_FRACTION * self._solver.work:
            self._solver.check_limits()
            if not search.run_step():
                return

    def _find_initial_incumbent(self) -> None:
        is_large = self._incumbents.problem.rows.X.size > FISHER_CELL_THRESHOLD
        if is_large and self._local_search.visited_size == 0:
            seed_with_fisher_rules(self._incumbents)
        while self._local_search.visited_size < self._size:
            self._local_search.run_step()

    def _compute_heuristic_work_limit(self) -> float:
        work = self._solver.work
        if self._local_search.visited_size < self._incumbents.max_size:
            return INITIAL_HEURISTIC_FRACTION * work
        early_work = min(work, LATE_WORK_THRESHOLD)
        late_work = work - early_work
        return EARLY_HEURISTIC_FRACTION * early_work + LATE_HEURISTIC_FRACTION * late_work

    def _expand_node(self, node: Node) -> Iterator[Node]:
        """Yield the children lazily, so that each is bounded with the latest incumbent."""
        included, candidates = node
        missing_count = self._size - len(included)
        if missing_count == 0:
            self._solve_leaf(included)
            return
        if missing_count == 1:
            candidates = self._apply_rank_bound(self._apply_cell_bound(node)).candidates
        kept_count = max(self._max_superset_size - len(included), missing_count)
        if len(candidates) > kept_count:
            if included and missing_count > 1:
                fit = self._surrogate.fit_subset(included)
                candidates = self._surrogate.rank_candidates(fit, candidates, len(candidates))
            child_count = len(candidates) - kept_count
            yield from self._branch_in_order(Node(included, candidates), child_count)
            candidates = candidates[child_count:]
        yield from self._branch_by_importance(Node(included, candidates))

    def _branch_in_order(self, node: Node, child_count: int) -> Iterator[Node]:
        """Yield a child for each of the first `child_count` candidates, with no superset bound."""
        included, candidates = node
        batch_size = TASKS_PER_BATCH * NODES_PER_TASK
        for start in range(0, child_count, batch_size):
            children = [
                Node((*included, int(candidates[index])), candidates[index + 1 :])
                for index in range(start, min(start + batch_size, child_count))
            ]
            if self._rank_bound and len(included) + 2 == self._size:
                children = [self._apply_cell_bound(child) for child in children]
                children = self._apply_rank_bound_in_parallel(children)
                self._solver.work += len(children) * len(candidates) // RANK_BOUNDS_PER_WORK_UNIT
            yield from (child for child in children if len(child.candidates))

    def _branch_by_importance(self, node: Node) -> Iterator[Node]:
        """Branch on the most important candidate until the remaining superset is pruned."""
        included, candidates = node
        missing_count = self._size - len(included)
        while len(candidates) > missing_count:
            superset = (*included, *candidates.tolist())
            if self._pruned_sets.has_superset(superset):
                return
            leaf_count = math.comb(len(candidates), missing_count)
            open_count = self._count_open_children(Node(included, candidates))
            if open_count == 0 or self._is_enumeration_cheaper(superset, leaf_count):
                yield from self._enumerate_children(Node(included, candidates), open_count)
                return
            fit = self._surrogate.fit_subset(superset)
            if self._try_prune_superset(superset, fit.loss, leaf_count):
                return
            importance = self._surrogate.compute_importance(fit)
            predictor = int(candidates[importance[candidates].argmax()])
            candidates = candidates[candidates != predictor]
            yield Node((*included, predictor), candidates)
        if len(candidates) == missing_count:
            self._solve_leaf((*included, *candidates.tolist()))

    def _enumerate_children(self, node: Node, open_count: int) -> Iterator[Node]:
        """Yield the first `open_count` children. The cell bound has pruned the others."""
        included, candidates = node
        missing_count = self._size - len(included)
        pruned_count = math.comb(len(candidates) - open_count, missing_count)
        self._leaf_count += min(pruned_count, MAX_COUNTED_LEAVES)
        for index in range(min(open_count, len(candidates) - missing_count + 1)):
            yield Node((*included, int(candidates[index])), candidates[index + 1 :])

    def _is_enumeration_cheaper(self, superset: Subset, leaf_count: int) -> bool:
        """Return whether the leaves take less work than one attempt to prune `superset`."""
        if self._cell_bound is None:
            return False
        return self._estimate_leaf_work(leaf_count) < self._estimate_root_work(superset)

    def _estimate_root_work(self, superset: Subset) -> int:
        product_count = self._incumbents.problem.row_count * len(superset) ** 2
        return SETUP_WORK + product_count // ROOT_PRODUCTS_PER_WORK_UNIT

    def _count_open_children(self, node: Node) -> int:
        """Return how many children, in the order of the candidates, the cell bound leaves open."""
        if self._cell_bound is None:
            return len(node.candidates)
        with self._charge_cell_work(self._cell_bound):
            return self._cell_bound.count_open_suffixes(*node, self._cutoff)

    def _apply_cell_bound(self, node: Node) -> Node:
        """Filter the candidates of a node that lacks exactly one predictor."""
        if self._cell_bound is None:
            return node
        self._solver.check_limits()
        with self._charge_cell_work(self._cell_bound):
            is_open = self._cell_bound.bound_additions(*node) < self._cutoff
        self._leaf_count += len(is_open) - int(is_open.sum())
        return Node(node.included, node.candidates[is_open])

    @contextmanager
    def _charge_cell_work(self, cell_bound: CellBound) -> Iterator[None]:
        initial_work = cell_bound.work
        yield
        self._solver.work += cell_bound.work - initial_work
        self._leaf_work += cell_bound.work - initial_work

    def _apply_rank_bound(self, node: Node) -> Node:
        """Filter the candidates of a node that lacks exactly one predictor."""
        if self._rank_bound is None or len(node.candidates) == 0:
            return node
        cutoff = max(self._cutoff, 1)
        candidates = self._rank_bound.filter_candidates(node.included, node.candidates, cutoff)
        return Node(node.included, candidates)

    def _apply_rank_bound_in_parallel(self, nodes: list[Node]) -> list[Node]:
        termination = self._solver.termination

        def apply_before_deadline(task_nodes: list[Node]) -> list[Node]:
            return [
                node
                if termination.reason or get_running_time() > termination.deadline
                else self._apply_rank_bound(node)
                for node in task_nodes
            ]

        tasks = [
            partial(apply_before_deadline, nodes[index::TASKS_PER_BATCH])
            for index in range(TASKS_PER_BATCH)
        ]
        results = self._solver.executor.run_local_jobs(tasks, termination.is_stopped)
        self._solver.check_limits()
        filtered = list(nodes)
        for index, task_nodes in enumerate(results):
            filtered[index::TASKS_PER_BATCH] = task_nodes or []
        return filtered

    def _solve_leaf(self, subset: Subset) -> None:
        if self._pruned_sets.has_superset(subset):
            return
        initial_work = self._solver.work
        result = self._search_leaf(subset)
        self._leaf_count += 1
        self._leaf_work += self._solver.work - initial_work
        if result.lower_bound < self._cutoff:
            self._solver.check_limits()
            self._unresolved_bound = min(self._unresolved_bound, result.lower_bound)

    def _search_leaf(self, subset: Subset) -> SubsetResult:
        """Minimize on `subset`. If that is slow, first get a bound in case a limit ends it."""
        incumbents = self._incumbents
        if not self._full_set_bound.is_ready_for_long_search:
            node_work = incumbents.problem.row_count * len(subset)
            node_limit = 1 + MIN_WORK_BEFORE_LONG_SEARCH // node_work
            initial_node_count = self._solver.termination.node_count
            result = incumbents.solve_subset(subset, self._cutoff, node_limit=node_limit)
            if self._solver.termination.node_count - initial_node_count < node_limit:
                return result
            self._full_set_bound.run_rounds(MIN_WORK_BEFORE_LONG_SEARCH)
        return incumbents.solve_subset(subset, self._cutoff)

    def _try_prune_superset(self, superset: Subset, loss: float, leaf_count: int) -> bool:
        """Solve `superset` if its surrogate `loss` is high. Return whether it is pruned."""
        cutoff = self._cutoff
        if loss < self._min_loss_ratio * cutoff:
            self._min_loss_ratio /= SKIP_FACTOR
            return False
        work_limit = self._compute_superset_work_limit(leaf_count)
        if self._cell_bound and work_limit < self._estimate_root_work(superset):
            return False
        node_limit = 1 + work_limit // len(superset)
        result = self._incumbents.solve_subset(
            superset, cutoff, minimize=False, node_limit=node_limit
        )
        if result.lower_bound < cutoff:
            self._min_loss_ratio = min(
                self._min_loss_ratio * FAILURE_FACTOR, loss / max(cutoff, 1) * FAILURE_FACTOR**2
            )
            return False
        self._min_loss_ratio /= SUCCESS_FACTOR
        self._pruned_sets.add_set(superset)
        return True

    def _compute_superset_work_limit(self, leaf_count: int) -> int:
        max_work = self._estimate_leaf_work(SUPERSET_WORK_IN_LEAVES)
        max_work += self._solver.work // TOTAL_WORK_DIVISOR
        return min(self._estimate_leaf_work(leaf_count) // 2, max_work)

    def _estimate_leaf_work(self, leaf_count: int) -> int:
        return self._leaf_work * min(leaf_count, MAX_COUNTED_LEAVES) // max(self._leaf_count, 1)
