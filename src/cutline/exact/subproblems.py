"""The nested searches that close a tree's coplanar subproblems, a bounded amount at a time."""

from collections.abc import Callable
from typing import Protocol, cast

from cutline.core.arrays import Floats
from cutline.exact.boxes.coplanar import CoplanarSubproblem
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine
from cutline.exact.problem import Problem
from cutline.exact.search.tree import SearchTree

_SETUP_WORK = 500_000
# One call may spend this much, or a part of the tree's work, so that other engines get their turn.
_WORK_LIMITS = (5_000_000, 200_000_000)
_TREE_WORK_DIVISOR = 4


class NestedSearch(Protocol):
    @property
    def work(self) -> int: ...

    @property
    def lower_bound(self) -> int: ...

    @property
    def upper_bound(self) -> int: ...

    @property
    def best_rule(self) -> Floats: ...

    def advance_search(self, work_limit: int) -> bool: ...


class SubproblemSolver:
    """`known_bounds` caches lower bounds by a subproblem's sample rows and cap, across searches."""

    def __init__(
        self,
        problem: Problem,
        incumbent: Incumbent,
        known_bounds: dict[bytes, int],
        create_search: Callable[[Problem], NestedSearch],
    ) -> None:
        self._problem = problem
        self._incumbent = incumbent
        self._known_bounds = known_bounds
        self._create_search = create_search
        self._paused_searches: dict[tuple[bytes, int], NestedSearch] = {}  # by rows and cutoff

    def solve_pending_subproblems(self, tree: SearchTree[Incumbent]) -> None:
        """Work on the pending subproblems of `tree`, most promising first."""
        min_work, max_work = _WORK_LIMITS
        work_limit = tree.work + min(max(tree.work // _TREE_WORK_DIVISOR, min_work), max_work)
        for subproblem in sorted(tree.pending_subproblems.values(), key=lambda s: s.fixed_cost):
            cutoff = min(self._incumbent.upper_bound, tree.cutoff) - subproblem.fixed_cost
            row_indices = self._problem.points.row_indices[subproblem.members]
            rows = subproblem._replace(members=row_indices).key
            if self._known_bounds.get(rows, 0) < cutoff:
                if tree.work >= work_limit:
                    return
                if not self._try_finish(tree, subproblem, (rows, cutoff), work_limit - tree.work):
                    return
            tree.close_subproblem(subproblem.key, self._known_bounds.get(rows, 0))

    def _try_finish(
        self,
        tree: SearchTree[Incumbent],
        subproblem: CoplanarSubproblem,
        key: tuple[bytes, int],
        work_limit: int,
    ) -> bool:
        """Search `subproblem`, and offer its rule to the incumbent. Return whether it ended."""
        rows, cutoff = key
        search = self._paused_searches.pop(key, None)
        if search is None:
            problem = self._problem.take_points(subproblem.members, cutoff, subproblem.cap_limit)
            search = self._create_search(problem)
            tree.work += _SETUP_WORK
        initial_work = search.work
        is_finished = search.advance_search(work_limit)
        tree.work += search.work - initial_work
        cap = self._problem.cap._replace(limit=subproblem.cap_limit)
        self._known_bounds[rows] = max(
            cap.round_up(search.lower_bound), self._known_bounds.get(rows, 0)
        )
        if search.upper_bound < cutoff:
            points = self._problem.points
            rule = subproblem.lift_rule(cast(LinearEngine, tree.engine).data, search.best_rule)
            self._incumbent.try_rule(points.signed_rows, points.costs, rule)
        if not is_finished:
            self._paused_searches[key] = search
        return is_finished
