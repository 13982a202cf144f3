"""Rising targets for one part, and the bound that the next is expected to gain per unit of work."""

from collections.abc import Sequence

from cutline.core.arrays import Floats
from cutline.exact.incumbent import Incumbent
from cutline.exact.partition.solver import PartSolver
from cutline.exact.search.engine import TaskResult
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchTree

WORK_GROWTH = 3  # expected, from one target to the next
MIN_TREE_WORK = 300_000
_REMAINING_WORK_FACTOR = 2  # a tree that is over its estimate needs this multiple of its work
# A target closes this part of the gap: less if the engine's work grows with each further error.
GAP_DIVISOR = 2
_EXPONENTIAL_GAP_DIVISOR = 6
_MAX_CHEAP_WORK = 1_500_000  # up to this, a large step saves more overhead than it risks


class PartDeepening:
    """Drives `solver` above a `known_bound`, which is the sum over the part's halves."""

    def __init__(self, solver: PartSolver, expected_work: int, reference_cost: float) -> None:
        self.solver = solver
        self.expected_work = expected_work  # of the current or next tree
        self._min_step = max(int(reference_cost), 1)
        self._is_unresolved = False  # rounding kept a tree below its target

    def compute_priority(self, known_bound: int) -> float:
        """Return the expected gain per unit of work, or 0 if no gain is possible."""
        bound = max(known_bound, self.solver.lower_bound)
        if self._is_unresolved or self.solver.upper_bound <= bound:
            return 0.0
        tree = self.solver.tree
        if tree is None or tree.cutoff <= bound:
            return (self._choose_target(bound) - bound) / self.expected_work
        work = max(self.expected_work, _REMAINING_WORK_FACTOR * tree.work)
        return (min(tree.cutoff, self.solver.upper_bound) - bound) / work

    def get_open_tree(self, known_bound: int) -> SearchTree[Incumbent] | None:
        """Return the current tree if it has tasks, and its target is above `known_bound`."""
        tree = self.solver.tree
        return tree if tree is not None and tree.tasks and tree.cutoff > known_bound else None

    def record_task_results(
        self, tree: SearchTree[Incumbent], results: Sequence[TaskResult[Incumbent] | None]
    ) -> None:
        self.solver.record_task_results(tree, results)
        self._update_expected_work(tree)

    def run_quantum(
        self,
        known_bound: int,
        rule: Floats,
        work_limit: int,
        min_priority: float,
        termination: Termination,
    ) -> None:
        """Search for about `work_limit`, or until the priority is below `min_priority`."""
        solver = self.solver
        final_work = solver.work + work_limit
        if solver.tree is None:
            solver.try_rule(rule)
        while solver.work < final_work and not termination.is_stopped():
            initial_node_count = solver.context.termination.node_count
            self._run_step(known_bound, final_work - solver.work)
            termination.add_nodes(solver.context.termination.node_count - initial_node_count)
            if self.compute_priority(known_bound) < min_priority:
                return

    def _run_step(self, known_bound: int, work_limit: int) -> None:
        solver = self.solver
        bound = max(known_bound, solver.lower_bound)
        if solver.upper_bound > bound:
            solver.improve_rule()
        if solver.upper_bound <= bound:
            return
        tree = solver.tree
        if tree is None or tree.cutoff <= bound:
            tree = solver.start_tree(self._choose_target(bound))
        solver.advance_tree(tree, work_limit)
        self._update_expected_work(tree)

    def _update_expected_work(self, tree: SearchTree[Incumbent]) -> None:
        solver = self.solver
        if tree.is_finished:
            self.expected_work = WORK_GROWTH * max(tree.work, MIN_TREE_WORK)
            self._is_unresolved = solver.lower_bound < min(tree.cutoff, solver.upper_bound)

    def _choose_target(self, bound: int) -> int:
        gap = self.solver.upper_bound - bound
        is_costly = self.expected_work > _MAX_CHEAP_WORK
        is_exponential = is_costly and self.solver.engine_type.min_work_growth > 1
        step = gap // (_EXPONENTIAL_GAP_DIVISOR if is_exponential else GAP_DIVISOR)
        return bound + min(max(step, self._min_step), gap)
