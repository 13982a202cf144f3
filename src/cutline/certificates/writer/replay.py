"""Repeat the proof of a search's lower bound, sequentially and with a log."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import cast

import numpy as np

from cutline.certificates.checker.steps import Kind
from cutline.certificates.writer.blocks import BlockWriter, DiscardingWriter
from cutline.certificates.writer.cone_translator import translate_cone_log
from cutline.certificates.writer.log_translator import LogTranslator
from cutline.certificates.writer.replanning import ensure_checkable_plan
from cutline.core.arrays import Floats, Ints
from cutline.core.solution import PartProof, ProofPlan
from cutline.exact.boxes.coplanar import CoplanarSubproblem
from cutline.exact.driver import Search
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine
from cutline.exact.portfolio import get_engine_type
from cutline.exact.presolve.dependent_columns import find_dropped_columns
from cutline.exact.presolve.duplicates import MergedRows
from cutline.exact.presolve.whitening import WhitenedData, whiten_points
from cutline.exact.problem import Problem, SearchGoal
from cutline.exact.search.engine import Task, TaskResult
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import UNLIMITED_NODES, Termination
from cutline.exact.search.tree import SearchContext
from cutline.exact.statistics import SearchStatistics

_WORK_QUANTUM = 10_000_000  # bounds the size of one log
_MIN_WORK_PER_CELL = 100  # resuming a task reads all the data
_INITIAL_LOG_CAPACITY = 2**21


class BoundNotReachedError(Exception):
    """Rounding kept the replay `deficit` integer cost units below its bound."""

    def __init__(self, deficit: int) -> None:
        super().__init__(deficit)
        self.deficit = deficit


@dataclass(slots=True)
class _Obligation:
    """A lower bound to prove on a set of points."""

    set_id: int
    members: Ints  # indices into the points of the whole problem
    bound: int = 0
    cap_limit: int = 0


class ProofReplay:
    """Writes the steps that prove a bound on `problem`. `progress` gets the bytes written."""

    def __init__(
        self, writer: BlockWriter, problem: Problem, progress: Callable[[int], None] | None
    ) -> None:
        self._writer = writer
        self._problem = problem
        self._progress = progress
        self._point_ids = _compute_point_ids(problem.points)
        self._obligations: dict[bytes, _Obligation] = {}  # by subproblem key
        self._set_count = 0
        self._log_capacity = _INITIAL_LOG_CAPACITY

    def write_proof(self, plan: ProofPlan) -> None:
        """Prove `plan.bound`, which may have been lowered after a `BoundNotReachedError`."""
        if plan.parts:
            self._write_partition(plan)
        else:
            members = np.arange(len(self._problem.points.costs))
            self._prove_set(_Obligation(0, members, plan.bound), self._problem, plan)

    def _write_partition(self, plan: ProofPlan) -> None:
        parts = list(plan.parts)
        if plan.bound < sum(part.plan.bound for part in parts):
            parts = [part for part in map(self._lower_to_reachable, parts) if part.plan.bound > 0]
        bounds = [part.plan.bound for part in parts]
        if sum(bounds) < plan.bound:
            raise BoundNotReachedError(plan.bound - sum(bounds))
        set_ids = [self._define_set(part.members) for part in parts]
        self._writer.add_step(Kind.PARTITION, (0, *set_ids, *bounds))
        for set_id, part in zip(set_ids, parts, strict=True):
            problem = self._problem.take_points(part.members, part.plan.bound)
            self._prove_set(_Obligation(set_id, part.members, part.plan.bound), problem, part.plan)

    def _lower_to_reachable(self, part: PartProof) -> PartProof:
        """Return `part` with the bound that its replay reaches, found without writing a step."""
        plan = part.plan
        problem = self._problem.take_points(part.members, plan.bound)
        while plan.bound > 0:
            try:
                ProofReplay(DiscardingWriter(), problem, None).write_proof(plan)
            except BoundNotReachedError as error:
                plan = plan._replace(bound=plan.bound - error.deficit)
            else:
                break
        return part._replace(plan=plan)

    def _define_set(self, members: Ints) -> int:
        self._writer.add_step(Kind.SET, np.sort(self._point_ids[members]))
        self._set_count += 1
        return self._set_count

    def _prove_set(self, obligation: _Obligation, problem: Problem, plan: ProofPlan) -> None:
        data = whiten_points(problem.points, lambda: False, problem.cap)
        assert data is not None
        self._prove_obligation(obligation, data, plan)
        self._prove_subproblems()

    def _prove_subproblems(self) -> None:
        """Prove the coplanar subproblems, largest first, as each may add others."""
        context = SearchContext(Termination(None, None), TaskExecutor(1), SearchStatistics())
        subproblem_bounds: dict[bytes, int] = {}
        while self._obligations:
            obligation = self._obligations.pop(max(self._obligations, key=len))
            if obligation.bound <= obligation.cap_limit:
                continue
            problem = self._problem.take_points(
                obligation.members, obligation.bound, obligation.cap_limit
            )
            search = Search(problem, SearchGoal(), context, subproblem_bounds=subproblem_bounds)
            search.run()
            result = search.get_result()
            if problem.cap.round_up(result.lower_bound) < obligation.bound:
                raise BoundNotReachedError(obligation.bound - result.lower_bound)
            assert result.data is not None
            plan = ensure_checkable_plan(
                problem, result.proof_plan._replace(bound=obligation.bound)
            )
            self._prove_obligation(obligation, result.data, plan)

    def _prove_obligation(
        self, obligation: _Obligation, data: WhitenedData, plan: ProofPlan
    ) -> None:
        engine = get_engine_type(plan.engine_name)(data, plan.engine_parameters)
        point_ids = _compute_point_ids(data)
        translator = LogTranslator(self._writer, point_ids, obligation.bound, data.feature_count)
        header = engine.build_proof_header()
        if header.has_axes:
            self._write_axes(obligation.set_id, engine.data, header.relations)
        else:
            self._writer.add_step(Kind.PROOF, (obligation.set_id, 0))
        if header.intercept_ranges:
            translator.open_root_boxes(header.intercept_ranges)
        if header.cone_extents:
            self._writer.add_step(Kind.ROOT_CONES, (), header.cone_extents)

        task: Task | None = engine.create_root_task()
        while task is not None:
            result = self._run_logged_task(engine, task, obligation.bound)
            set_ids = [
                self._add_obligation(obligation, cast(CoplanarSubproblem, subproblem))
                for subproblem in result.subproblems
            ]
            log = result.log[: result.log_size]
            if header.cone_extents:
                translate_cone_log(self._writer, point_ids, log)
            else:
                translator.translate_log(log, set_ids)
            if self._progress:
                self._progress(self._writer.byte_count)
            task = result.remaining_task

    def _write_axes(self, set_id: int, data: WhitenedData, relations: Floats) -> None:
        """Open a proof with each axis, and each dropped column, as a function of kept columns."""
        feature_count = data.feature_count
        dropped = find_dropped_columns(data)
        functions = data.axes[:, :feature_count].T.copy()
        functions[:, 0] -= functions @ data.centers
        if len(dropped):
            functions = np.vstack((functions, -relations[:, data.columns]))
        integers = (set_id, feature_count, *data.columns[1:], *dropped)
        self._writer.add_step(Kind.PROOF, integers, np.roll(functions, -1, axis=1))

    def _run_logged_task(
        self, engine: LinearEngine, task: Task, bound: int
    ) -> TaskResult[Incumbent]:
        """Run `task` for one quantum, repeating it with a larger log if that overflows."""
        work_limit = max(_WORK_QUANTUM, _MIN_WORK_PER_CELL * engine.cell_count)
        while True:
            incumbent = engine.create_incumbent(bound)
            task_copy = deepcopy(task)  # a run may overwrite the task's buffers
            result = engine.run_task(
                task_copy, incumbent, work_limit, UNLIMITED_NODES, self._log_capacity
            )
            proven_bound = min(incumbent.upper_bound, result.unresolved_bound)
            if proven_bound < bound:
                raise BoundNotReachedError(bound - proven_bound)
            if result.log_size <= self._log_capacity:
                return result
            self._log_capacity = 2 * result.log_size

    def _add_obligation(self, parent: _Obligation, subproblem: CoplanarSubproblem) -> int:
        """Record the bound that `subproblem` must have, and return the id of its set."""
        members = parent.members[subproblem.members]
        key = subproblem._replace(members=members).key
        obligation = self._obligations.get(key)
        if obligation is None:
            set_id = self._define_set(members)
            obligation = _Obligation(set_id, members, cap_limit=subproblem.cap_limit)
            self._obligations[key] = obligation
        obligation.bound = max(obligation.bound, parent.bound - subproblem.fixed_cost)
        return obligation.set_id


def _compute_point_ids(points: MergedRows | WhitenedData) -> Ints:
    """Return each point's id in the file: its rank among those with a cost, in presolve's order."""
    return np.cumsum(points.costs > 0) - 1
