"""The anytime partition bound.

The points are split recursively until each part is easy. The parts are then searched, and two
halves are merged once the search of their union reaches the sum of their bounds. Each round goes
to the parts with the highest expected gain per unit of work, so it is deterministic.
"""

import heapq
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.solution import PartProof, ProofPlan
from cutline.exact.partition.part import Part
from cutline.exact.partition.rounds import PartRound, RoundPlan
from cutline.exact.partition.splitting import select_balanced_split, select_column_split
from cutline.exact.presolve.whitening import WhitenedData, to_whitened_space
from cutline.exact.problem import Problem
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.search.tree import SearchContext

# A part is split while it exceeds all of these.
_MAX_LEAF_ERRORS = 24
_MAX_LEAF_COLUMNS = 2
_MAX_LEAF_POINTS_PER_COLUMN = 4

_CORRECT_POINT_WEIGHT = 0.2  # in the size of a side; a misclassified point has 1 more
_SPLIT_WORK = 400_000
_SPLIT_WORK_PER_VALUE = 30

# The jobs per round grow with the work, as a large round also takes parts of lower priority.
_MIN_JOBS_PER_ROUND = 2
_MAX_JOBS_PER_ROUND = 128
_WORK_PER_EXTRA_JOB = 8_000_000
_MAX_NEW_PARTS_PER_ROUND = 32
_PRIORITY_RANGE = 3  # a part keeps its thread at least within this factor of the highest priority
_MIN_WORK_QUANTUM = 2_000_000
_MAX_WORK_QUANTUM = 30_000_000
_QUANTUM_DIVISOR = 400  # a job gets the total work so far divided by this


class _Split(NamedTuple):
    mask: Bools | None  # the members of one half, or None for a leaf
    work: int


class PartitionBound:
    """A lower bound on `problem` that rises with each round. `data` is its whitened form."""

    def __init__(self, problem: Problem, data: WhitenedData) -> None:
        self.work = 0
        self._problem = problem
        self._data = data
        self._root = Part(np.flatnonzero(data.costs), None, INFINITE_COST)
        self._unsplit_parts = [self._root]  # a stack, so that the first leaves come early
        self._new_leaves: list[Part] = []
        self._priorities: dict[Part, float] = {}  # of the parts that may be searched further
        self._proofs: dict[Part, PartProof] = {}  # of the disjoint parts that make up the bound

    @property
    def lower_bound(self) -> int:
        return self._root.lower_bound

    @property
    def is_finished(self) -> bool:
        """Whether only a search of all points together can raise the bound."""
        return not (self._unsplit_parts or self._new_leaves or self._priorities)

    def build_proof_plan(self) -> ProofPlan:
        parts = tuple(self._proofs.values())
        return ProofPlan(self.lower_bound, "", np.empty(0), parts)

    def run_round(self, rule: Floats, context: SearchContext) -> None:
        """Split or search some parts. `rule` is the best known, on the original columns."""
        if self._unsplit_parts and len(self._new_leaves) < _MAX_NEW_PARTS_PER_ROUND:
            self._split_parts(rule, context)
        elif self._new_leaves:
            leaves, self._new_leaves = self._new_leaves, []
            plan = RoundPlan(dict.fromkeys(leaves, 1), self._choose_work_quantum(), np.inf)
            self._search_parts(plan, rule, context)
        elif self._priorities:
            self._search_parts(self._plan_round(), rule, context)

    def _choose_work_quantum(self) -> int:
        return min(max(self.work // _QUANTUM_DIVISOR, _MIN_WORK_QUANTUM), _MAX_WORK_QUANTUM)

    def _plan_round(self) -> RoundPlan:
        """Give the jobs of a round to the parts in the order of their priorities."""
        priorities = self._priorities
        quantum = self._choose_work_quantum()
        max_jobs = min(_MIN_JOBS_PER_ROUND + self.work // _WORK_PER_EXTRA_JOB, _MAX_JOBS_PER_ROUND)
        free_jobs = max_jobs
        job_counts = {}
        for part in heapq.nlargest(max_jobs, priorities, key=priorities.__getitem__):
            job_counts[part] = part.split_work(free_jobs, quantum)
            free_jobs -= job_counts[part]
            if free_jobs == 0:
                break
        # With few jobs, a short round soon gives trees to split.
        quantum = max(quantum * (max_jobs - free_jobs) // max_jobs, _MIN_WORK_QUANTUM)
        selected = [priorities[part] for part in job_counts]
        return RoundPlan(job_counts, quantum, min(selected[0] / _PRIORITY_RANGE, selected[-1]))

    def _split_parts(self, rule: Floats, context: SearchContext) -> None:
        parts = self._unsplit_parts[-_MAX_NEW_PARTS_PER_ROUND:]
        del self._unsplit_parts[-_MAX_NEW_PARTS_PER_ROUND:]
        whitened_rule = to_whitened_space(self._data, rule)
        jobs = [partial(self._find_split, part, rule, whitened_rule) for part in parts]
        splits = context.executor.run_local_jobs(jobs, context.termination.is_stopped)
        for part, split in zip(parts, splits, strict=True):
            if split is None:
                return
            self.work += split.work
            if split.mask is not None:
                halves = part.partition_members(split.mask)
                part.halves = tuple(self._create_part(members, part, rule) for members in halves)
                self._unsplit_parts += part.halves
            elif part is not self._root:
                self._new_leaves.append(part)

    def _find_split(self, part: Part, rule: Floats, whitened_rule: Floats) -> _Split:
        work = _SPLIT_WORK + _SPLIT_WORK_PER_VALUE * len(part.members) * len(rule)
        return _Split(self._select_split(part, rule, whitened_rule), work)

    def _create_part(self, members: Ints, parent: Part, rule: Floats) -> Part:
        rows = self._data.signed_rows[members]
        costs = self._data.costs[members]
        error_masks = (rows @ rule <= 0, rows[:, -1] > 0, rows[:, -1] < 0)
        return Part(members, parent, min(int(costs @ mask) for mask in error_masks))

    def _select_split(self, part: Part, rule: Floats, whitened_rule: Floats) -> Bools | None:
        """Return the members of one half of `part`, or None if it is a leaf."""
        if part.upper_bound <= _MAX_LEAF_ERRORS * self._data.reference_cost:
            return None
        rows = self._data.signed_rows[part.members]
        costs = self._data.costs[part.members]
        X = rows[:, :-1] * rows[:, -1:]
        column_count = np.count_nonzero((X[0] != X).any(axis=0))
        is_narrow = column_count <= _MAX_LEAF_COLUMNS and part is not self._root
        if is_narrow or len(X) <= _MAX_LEAF_POINTS_PER_COLUMN * column_count:
            return None
        mask = select_column_split(X, costs * (_CORRECT_POINT_WEIGHT + (rows @ rule <= 0)))
        if mask is None:
            whitened_rows = self._data.whitened_rows[part.members]
            mask = select_balanced_split(whitened_rows, costs, whitened_rule)
        return mask if mask.any() and not mask.all() else None

    def _search_parts(self, plan: RoundPlan, rule: Floats, context: SearchContext) -> None:
        part_round = PartRound(self._problem, self._data.reference_cost, rule, plan)
        searched_parts = part_round.run_jobs(context)
        self.work += part_round.work
        # Halves come before their union, whose merge would discard them.
        for part in sorted(searched_parts, key=lambda part: len(part.members)):
            self._record_result(part)

    def _record_result(self, part: Part) -> None:
        deepening = part.deepening
        assert deepening is not None
        plan = deepening.solver.proof_plan
        part.upper_bound = deepening.solver.upper_bound
        part.expected_work = deepening.expected_work
        if plan.bound >= part.lower_bound and plan.bound > 0:
            for descendant in part.iterate_descendants():
                self._proofs.pop(descendant, None)
                self._priorities.pop(descendant, None)
            part.halves = ()
            self._proofs[part] = PartProof(np.sort(part.members), plan)
            part.raise_bound(plan.bound)
        self._update_priorities(part)

    def _update_priorities(self, part: Part) -> None:
        """Update `part` and its ancestors, whose bounds include its own."""
        while part.parent is not None:
            if not part.is_closed and all(half.is_ready_to_merge for half in part.halves):
                self._priorities[part] = part.compute_priority()
                if self._priorities[part] == 0:
                    self._close_part(part)
            part = part.parent

    def _close_part(self, part: Part) -> None:
        for closed in (part, *part.iterate_descendants()):
            closed.is_closed = True
            self._priorities.pop(closed, None)
