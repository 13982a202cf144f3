"""A search on one small set of points, which proves one target at a time and can pause anywhere.

Hundreds of these are open at once, so it has no scheduler and one engine.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

from cutline.exact.bounds import ProblemBounds
from cutline.exact.heuristics.annealing import Annealing
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine
from cutline.exact.portfolio import EnginePortfolio
from cutline.exact.presolve.whitening import whiten_points
from cutline.exact.problem import Problem
from cutline.exact.search.engine import INFINITE_COST, Engine, TaskResult
from cutline.exact.search.termination import UNLIMITED_NODES
from cutline.exact.search.tree import SearchContext, SearchTree
from cutline.exact.subproblems import SubproblemSolver

_SETUP_WORK = 600_000  # whitening, and creating an engine
_ANNEALING_DIVISOR = 16  # of a part's work, annealing gets about one in this many units
_CALL_WORK = 100_000  # the interpreter's share of one call of an engine


class PartSolver(ProblemBounds):
    """The bounds on `problem`, and the tree for the current target.

    `context` is not shared with other parts. It counts the nodes, and has no limits.
    """

    def __init__(self, problem: Problem, context: SearchContext) -> None:
        super().__init__(problem, INFINITE_COST)
        self.context = context
        self.tree: SearchTree[Incumbent] | None = None
        self.work = _SETUP_WORK
        create_search = partial(PartSolver, context=context)
        self._subproblems = SubproblemSolver(problem, self.incumbent, {}, create_search)

    @property
    def engine_type(self) -> type[LinearEngine]:
        return self._portfolio.rank_engines()[0]

    @cached_property
    def _portfolio(self) -> EnginePortfolio:
        data = whiten_points(self.problem.points, lambda: False)
        assert data is not None
        return EnginePortfolio(data, self.incumbent, None)

    @cached_property
    def _annealing(self) -> Annealing:
        return Annealing(self._portfolio.data)

    def improve_rule(self) -> None:
        """Run annealing from the best rule, unless it is ahead of its share of the work."""
        annealing = self._annealing
        initial_work = annealing.work
        if annealing.data.feature_count == 0 or initial_work * _ANNEALING_DIVISOR > self.work:
            return
        rule = self._portfolio.compute_reference_rule()
        if initial_work == 0:
            annealing.run_first_epoch(rule, self.incumbent)
        else:
            annealing.run_round(rule, self.incumbent, self.context)
        self.work += annealing.work - initial_work

    def start_tree(self, target: int) -> SearchTree[Incumbent]:
        """Replace the tree by one that proves `target`, or finds the minimum if that is less."""
        engine = self._portfolio.get_engine(self.engine_type)
        self.tree = SearchTree(engine, [engine.create_root_task()], target)
        return self.tree

    def advance_tree(self, tree: SearchTree[Incumbent], work_limit: int) -> None:
        """Run a task of the current `tree` for about `work_limit`, or else its subproblems."""
        if tree.tasks:
            (job,) = self.create_task_jobs(tree, 1, work_limit, UNLIMITED_NODES)
            self.record_task_results(tree, [job()])
            return
        initial_work = tree.work
        self._subproblems.solve_pending_subproblems(tree)
        tree.work += _CALL_WORK
        self._record_progress(tree, initial_work)

    def create_task_jobs(
        self, tree: SearchTree[Incumbent], job_count: int, work_limit: int, node_limit: int
    ) -> list[Callable[[], TaskResult[Incumbent]]]:
        """Return up to `job_count` independent jobs on the open tasks of the current `tree`."""
        jobs = tree.create_jobs(self.upper_bound, work_limit, node_limit)
        return [partial(_run_task_job, job, tree.engine) for job in jobs[:job_count]]

    def record_task_results(
        self, tree: SearchTree[Incumbent], results: Sequence[TaskResult[Incumbent] | None]
    ) -> None:
        initial_work = tree.work
        tree.record_results(results, self.incumbent.merge_from, self.context)
        self._record_progress(tree, initial_work)

    def _record_progress(self, tree: SearchTree[Incumbent], initial_work: int) -> None:
        self.work += tree.work - initial_work
        self.update_lower_bound(tree)

    def advance_search(self, work_limit: int) -> bool:
        """Search up to the problem's cutoff, as a `NestedSearch`. Return whether that is done."""
        if self.upper_bound == 0:
            return True
        tree = self.tree or self.start_tree(self.problem.cutoff)
        self.advance_tree(tree, work_limit)
        return tree.is_finished


def _run_task_job(
    job: Callable[[Engine[Incumbent]], TaskResult[Incumbent]], engine: Engine[Incumbent]
) -> TaskResult[Incumbent]:
    result = job(engine)
    result.counters["work"] += _CALL_WORK
    return result
