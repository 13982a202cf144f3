"""The search for a linear rule: a root phase that ends most searches, then scheduled rounds."""

import logging
import math
from typing import Any, NamedTuple

from cutline.core.arrays import Floats
from cutline.core.solution import ProofPlan
from cutline.exact.bounds import ProblemBounds
from cutline.exact.boxes.engine import BoxEngine
from cutline.exact.conflicts.engine import ConflictEngine
from cutline.exact.heuristics.annealing import Annealing
from cutline.exact.heuristics.initial_solution import compute_initial_rule
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine
from cutline.exact.partition.bound import PartitionBound
from cutline.exact.portfolio import EnginePortfolio
from cutline.exact.precompilation import EnginePrecompiler
from cutline.exact.presolve.whitening import WhitenedData, whiten_points
from cutline.exact.problem import Problem, SearchGoal
from cutline.exact.search.checkpoint import CheckpointFile
from cutline.exact.search.deepening import IterativeDeepening
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.scheduler import HEURISTIC_ROUND, Scheduler
from cutline.exact.search.stopping import StoppingRule
from cutline.exact.search.termination import UNLIMITED_NODES, Termination
from cutline.exact.search.tree import SearchContext, SearchTree
from cutline.exact.snapshot import Snapshot, SnapshotStore
from cutline.exact.statistics import SearchStatistics
from cutline.exact.subproblems import SubproblemSolver

logger = logging.getLogger(__name__)

type Tree = SearchTree[Incumbent]

_SHORT_SOLVE_WORK = 2_000_000  # about what the initial heuristic would take
_TIE_COLLECTION_WORK = 3_000_000  # the most that is spent to find all optimal rules instead of one
# Once rounding has ended one engine's tree without a proof, the others get this much to do better.
_RETRY_WORK = 1_000_000_000
_RETRY_WORK_RATIO = 4
# Up to these sizes, the box engine gets a short solve before there is a good incumbent.
_SHORT_BOX_SOLVE_FEATURES = 4
_SHORT_BOX_SOLVE_CELLS = 3000
# Data this tall and narrow skip the short solves: one conflict node is slower than the heuristic.
_TALL_POINTS_PER_FEATURE = 2000
_TALL_MAX_FEATURES = 6
# On tall data with so few features, boxes prove the optimum sooner than the many parts are solved.
_UNPARTITIONED_MAX_FEATURES = 3
_NARROW_MAX_FEATURES = 6  # with these, a proof rarely takes more than seconds


class SearchResult(NamedTuple):
    """The bounds of a search, in integer costs without the problem's objective offset."""

    upper_bound: int  # the cost of `best_rule`, or the problem's cutoff if that rule is infeasible
    proof_plan: ProofPlan
    rules: Floats  # non-constant rules of cost `upper_bound`, padded with zeros
    constant_rule: Floats
    data: WhitenedData | None  # None if the search ended before it whitened the points
    work: int
    goal: SearchGoal
    log_proof_work: float | None = None  # the scheduler's forecast

    @property
    def lower_bound(self) -> int:
        return self.proof_plan.bound

    @property
    def best_rule(self) -> Floats:
        """The coefficients, and then the intercept."""
        return self.rules[0, : len(self.constant_rule)] if len(self.rules) else self.constant_rule


def run_search(
    problem: Problem, goal: SearchGoal, termination: Termination, executor: TaskExecutor
) -> SearchResult:
    """Search until `goal` is reached or `termination` stops it."""
    search = Search(problem, goal, SearchContext(termination, executor, SearchStatistics()))
    if search.upper_bound > goal.objective_target:
        search.run()
    return search.get_result()


def _is_tall(data: WhitenedData, max_features: int) -> bool:
    """Return whether `data` has at most `max_features` features, and many points for each."""
    has_many_points = data.point_count > _TALL_POINTS_PER_FEATURE * data.feature_count
    return has_many_points and 0 < data.feature_count <= max_features


class Search(ProblemBounds):
    """The bounds on one problem, and the steps that improve them. They hold at any interrupt.

    `subproblem_bounds` is the cache of `SubproblemSolver`. Only a nested search is given one.
    """

    # Set once the points are whitened.
    _portfolio: EnginePortfolio
    _annealing: Annealing

    def __init__(
        self,
        problem: Problem,
        goal: SearchGoal,
        context: SearchContext,
        forced_engine: type[LinearEngine] | None = None,
        subproblem_bounds: dict[bytes, int] | None = None,
    ) -> None:
        super().__init__(problem, problem.cutoff, goal.known_bound, goal.max_ties)
        self._goal = goal
        self._context = context
        self._forced_engine = forced_engine
        self._is_nested = subproblem_bounds is not None
        self._subproblem_bounds = {} if subproblem_bounds is None else subproblem_bounds
        self._objective_target = max(goal.objective_target, goal.known_bound)
        self._data: WhitenedData | None = None
        self._main_tree: Tree | None = None
        self._scheduler: Scheduler | None = None  # set if the root phase did not end the search
        self._partition: PartitionBound | None = None
        self._subproblems: SubproblemSolver | None = None
        self._stopping_rule: StoppingRule | None = None
        self._precompiler = EnginePrecompiler(context.executor)
        self._root_work = 0
        self._max_work = math.inf

    @property
    def work(self) -> int:
        return self._scheduler.work if self._scheduler else self._root_work

    def get_result(self) -> SearchResult:
        return SearchResult(
            upper_bound=self.upper_bound,
            proof_plan=self.proof_plan,
            rules=self.incumbent.best_rules,
            constant_rule=self.constant_rule,
            data=self._data,
            work=self.work,
            goal=self._goal,
            log_proof_work=self._scheduler.log_forecast if self._scheduler else None,
        )

    def run(self, checkpoint: CheckpointFile | None = None) -> None:
        """Search until the goal or a limit is reached, resuming from and saving `checkpoint`."""
        data = self._run_presolve()
        if data is None:
            return
        store = None if checkpoint is None else SnapshotStore(checkpoint, data)
        self._main_tree = None if store is None else self._restore_snapshot(store)
        try:
            self._start_search()
            while self._scheduler and not self._is_over():
                if store is not None and store.file.is_save_due():
                    self._save_snapshot(store)
                self._run_round(self._scheduler)
        finally:
            self._precompiler.close()
            if store is not None:
                self._save_snapshot(store)

    def advance_search(self, work_limit: int) -> bool:
        """Start or continue the search for about `work_limit`. Return whether it ran to its end."""
        stop_work = self.work + work_limit
        if self._data is None and self._run_presolve() is not None:
            self._start_search()
        while self._scheduler and not self._is_over():
            if self.work >= stop_work:
                return False
            self._run_round(self._scheduler)
        return self._context.termination.reason is None

    def _run_presolve(self) -> WhitenedData | None:
        if self.upper_bound == 0 and len(self.incumbent.best_rules) == 0:
            return None
        is_stopped = self._context.termination.is_stopped
        self._data = whiten_points(self.problem.points, is_stopped, self.problem.cap)
        if self._data is not None:
            self._portfolio = EnginePortfolio(self._data, self.incumbent, self._forced_engine)
        return self._data

    def _start_search(self) -> None:
        """Run the root phase, and create the scheduler unless that ends the search."""
        if self._is_over():
            return
        data = self._portfolio.data
        root_tree = self._create_tree(ConflictEngine)
        trees: dict[type[LinearEngine], Tree] = {ConflictEngine: root_tree}
        self._start_precompilation()
        is_resumed = self._main_tree is not None
        if not is_resumed and self._solve_root(trees):
            return

        self._annealing = Annealing(data)
        self._annealing.run_first_epoch(compute_initial_rule(data), self.incumbent)
        self._start_precompilation()
        engine_types = self._portfolio.rank_engines()
        if not is_resumed and self._try_collect_ties(engine_types, trees):
            return
        self.incumbent.disable_ties()
        first_type = engine_types[0]
        self._main_tree = self._main_tree or trees.get(first_type) or self._create_tree(first_type)

        initial_bounds = dict.fromkeys([type(self._main_tree.engine), *engine_types], 0)
        if ConflictEngine in initial_bounds:
            initial_bounds[ConflictEngine] = root_tree.root_bound
        is_plain = not (self._is_nested or self._forced_engine or data.has_side_constraints)
        if is_plain and not _is_tall(data, _UNPARTITIONED_MAX_FEATURES):
            self._partition = PartitionBound(self.problem, data)
        budget = self._context.termination.budget
        if budget is not None and not self._is_nested:
            self._stopping_rule = StoppingRule(budget, data.whitened_rows.size)
        self._scheduler = Scheduler(
            self._main_tree,
            initial_bounds,
            self._create_tree,
            self._annealing,
            self._partition,
            is_resumed=is_resumed,
            is_narrow=data.feature_count <= _NARROW_MAX_FEATURES,
        )

    def _start_precompilation(self) -> None:
        if not self._is_nested:  # only `run` ends the child processes
            self._precompiler.start_if_cold(self._portfolio)

    def _is_over(self) -> bool:
        """Return whether the goal is reached, rounding defeats it, or a limit stops the search."""
        if self.upper_bound <= self._objective_target:
            return True
        if self.lower_bound >= min(self.incumbent.cutoff, self._goal.bound_target):
            return True
        scheduler = self._scheduler
        if scheduler and (scheduler.work > self._max_work or not scheduler.list_open_engines()):
            return True
        return self._context.termination.is_stopped()

    def _create_tree(self, engine_type: type[Any], cutoff: int = INFINITE_COST) -> Tree:
        self._precompiler.wait_for_engine(engine_type)
        engine = self._portfolio.get_engine(engine_type)
        return SearchTree(engine, [engine.create_root_task()], min(cutoff, self._goal.bound_target))

    def _solve_root(self, trees: dict[type[LinearEngine], Tree]) -> bool:
        """Run short solves, adding their trees to `trees`. Return whether the search is over."""
        data = self._portfolio.data
        feature_count = data.feature_count
        is_spatial_forced = self._forced_engine not in (None, ConflictEngine)
        if is_spatial_forced or _is_tall(data, _TALL_MAX_FEATURES):
            return False
        root_tree = trees[ConflictEngine]
        if self._try_short_solve(root_tree, _SHORT_SOLVE_WORK, node_limit=1):
            return True
        has_few_errors = root_tree.root_bound <= feature_count * data.reference_cost
        suits_boxes = 1 < feature_count <= _SHORT_BOX_SOLVE_FEATURES and not has_few_errors
        if not (suits_boxes and self._portfolio.has_box_engine):
            return self._try_short_solve(root_tree, _SHORT_SOLVE_WORK)
        if data.whitened_rows.size >= _SHORT_BOX_SOLVE_CELLS:
            return False
        trees[BoxEngine] = self._create_tree(BoxEngine)
        return self._try_short_solve(trees[BoxEngine], _SHORT_SOLVE_WORK)

    def _try_collect_ties(
        self, engine_types: list[type[LinearEngine]], trees: dict[type[LinearEngine], Tree]
    ) -> bool:
        """Run a short solve that finds all optimal rules. Return whether the search is over."""
        engine_type = next((type_ for type_ in engine_types if type_.can_collect_ties), None)
        if engine_type is None or not self.incumbent.state["are_ties_enabled"]:
            return False
        if engine_type not in trees:
            trees[engine_type] = self._create_tree(engine_type)
        return self._try_short_solve(trees[engine_type], _TIE_COLLECTION_WORK)

    def _try_short_solve(
        self, tree: Tree, work_limit: int, node_limit: int = UNLIMITED_NODES
    ) -> bool:
        """Run `tree` briefly on this thread, and return whether the search is then over."""
        if self._is_over():
            return True
        initial_work = tree.work
        if tree.tasks:
            tree.run_inline(self.incumbent, work_limit, node_limit, self._context)
        if not tree.tasks:
            self._solve_subproblems(tree)
        self._root_work += tree.work - initial_work
        self.update_lower_bound(tree)
        return (tree.is_finished and self.lower_bound >= self.upper_bound) or self._is_over()

    def _run_round(self, scheduler: Scheduler) -> None:
        """Run the round that `scheduler` assigns, unless the stopping rule gives up the proof."""
        bounds = (self.lower_bound, self.upper_bound)
        assignment = scheduler.assign_round(min(self.upper_bound, self._goal.bound_target))
        self._main_tree = scheduler.main_tree
        stopping_rule = self._stopping_rule
        if stopping_rule and stopping_rule.is_out_of_reach(scheduler.work, scheduler.log_forecast):
            if stopping_rule.has_converged(self._annealing):
                self._context.termination.reason = "work limit"
                return
            assignment = HEURISTIC_ROUND
        if assignment.tree is not None:
            activity = assignment.tree.engine.name
            self._run_tree_round(assignment.tree, assignment.deepening)
        elif assignment.is_relaxation:
            activity = "partition"
            self._run_partition_round()
        else:
            activity = "annealing"
            rule = self._portfolio.compute_reference_rule()
            self._annealing.run_round(rule, self.incumbent, self._context)
        if bounds != (self.lower_bound, self.upper_bound):
            logger.debug(
                "Bounds %d to %d on %d points after work %d, from %s",
                self.lower_bound,
                self.upper_bound,
                len(self.problem.points.costs),
                self.work,
                activity,
            )

    def _run_tree_round(self, tree: Tree, deepening: IterativeDeepening | None) -> None:
        initial_work = tree.work
        if tree.tasks:
            context = self._context
            if deepening is not None:
                context = context._replace(earlier_work=deepening.work - tree.work)
            tree.run_round(self.upper_bound, self.incumbent.merge_from, context)
        self._solve_subproblems(tree)
        self.update_lower_bound(tree)
        if deepening is not None:
            deepening.record_work(tree.work - initial_work)
        elif tree.is_finished:
            self._max_work = min(self._max_work, _RETRY_WORK_RATIO * self.work + _RETRY_WORK)

    def _run_partition_round(self) -> None:
        assert self._partition is not None
        self._partition.run_round(self.best_rule, self._context)
        if self._partition.lower_bound > self.lower_bound:
            self.proof_plan = self._partition.build_proof_plan()

    def _solve_subproblems(self, tree: Tree) -> None:
        if not tree.pending_subproblems:
            return
        if self._subproblems is None:
            self._subproblems = SubproblemSolver(
                self.problem, self.incumbent, self._subproblem_bounds, self._create_nested_search
            )
        self._subproblems.solve_pending_subproblems(tree)

    def _create_nested_search(self, problem: Problem) -> Search:
        context = self._context._replace(earlier_work=self._context.earlier_work + self.work)
        return Search(problem, SearchGoal(), context, self._forced_engine, self._subproblem_bounds)

    def _save_snapshot(self, store: SnapshotStore) -> None:
        store.save_snapshot(Snapshot(self.incumbent.best_rules, self.proof_plan, self._main_tree))

    def _restore_snapshot(self, store: SnapshotStore) -> Tree | None:
        """Adopt the stored rules and bound, and return the stored main tree."""
        snapshot = store.load_snapshot()
        if snapshot is None:
            return None
        for rule in snapshot.rules:
            self.try_rule(rule)
        bound = min(snapshot.proof_plan.bound, self.upper_bound)
        if bound > self.lower_bound:
            self.proof_plan = snapshot.proof_plan._replace(bound=bound)
        self._objective_target = max(self._objective_target, bound)
        logger.info("Resuming from %s", store.file.path)
        return snapshot.main_tree
