"""The search machinery, on engines that know nothing of linear rules."""

import math
from contextlib import closing
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from cutline.exact.search.deepening import IterativeDeepening
from cutline.exact.search.engine import INFINITE_COST, TaskResult
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.scheduler import Scheduler
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchContext, SearchTree
from cutline.exact.statistics import COUNTERS_DTYPE, SearchStatistics
from cutline.kernels.records import create_record

ROUND_WORK = 5_000_000


class RangeTask(NamedTuple):
    indices: range

    def get_split_depth(self):
        return -len(self.indices) if len(self.indices) > 1 else math.inf

    def split(self):
        middle = len(self.indices) // 2
        return RangeTask(self.indices[:middle]), RangeTask(self.indices[middle:])


class ScanEngine:
    """Finds the minimum of an array, with one node per entry."""

    name = "scan"
    min_work_growth = 1.0
    cell_count = 100
    reference_cost = 1.0
    has_large_tasks = False
    values = np.random.default_rng(0).integers(10, 10**6, 3000)

    def create_incumbent(self, cutoff):
        return [cutoff]

    def run_task(self, task, incumbent, work_limit, node_limit, log_capacity=0):
        count = min(work_limit // 50_000, node_limit, len(task.indices))
        incumbent[0] = min(incumbent[0], self.values[task.indices[:count]].min())
        counters = create_record(COUNTERS_DTYPE)
        counters["node_count"] = count
        counters["work"] = 50_000 * count
        remaining = RangeTask(task.indices[count:]) if count < len(task.indices) else None
        return TaskResult(remaining, incumbent, counters, (), INFINITE_COST, 0, None, 0)


class OtherEngine(ScanEngine):
    name = "other"


def create_tree(engine_type, cutoff=INFINITE_COST):
    return SearchTree(engine_type(), [RangeTask(range(3000))], cutoff)


def simulate_rounds(growth_by_engine, upper_bound, round_count, **options):
    """Schedule trees that finish after 2e6 * growth ** cutoff work."""
    heuristic = SimpleNamespace(work=1, last_improvement_work=0)
    initial_bounds = dict.fromkeys(growth_by_engine, 1)
    scheduler = Scheduler(
        create_tree(ScanEngine), initial_bounds, create_tree, heuristic, **options
    )
    for _ in range(round_count):
        tree, deepening, _ = scheduler.assign_round(upper_bound)
        if tree is None:
            heuristic.work += ROUND_WORK
            continue
        tree.work += ROUND_WORK
        if deepening is not None:
            if tree.work >= 2e6 * growth_by_engine[type(tree.engine)] ** tree.cutoff:
                tree.tasks = []
            deepening.record_work(ROUND_WORK)
    return scheduler, heuristic


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_rounds_visit_every_node_once_and_prove_the_minimum(n_jobs):
    tree = create_tree(ScanEngine)
    costs = [INFINITE_COST]
    with closing(TaskExecutor(n_jobs)) as executor:
        context = SearchContext(Termination(None, None), executor, SearchStatistics())
        while not tree.is_finished:
            assert tree.compute_lower_bound(min(costs)) == 0
            tree.run_round(min(costs), costs.extend, context)
    assert tree.compute_lower_bound(min(costs)) == ScanEngine.values.min()
    assert context.termination.node_count == 3000
    assert context.statistics.to_dict()["scan"]["node_count"] == 3000


@pytest.mark.parametrize(("upper_bound", "main_share"), [(9, 0.92), (60, 0.01)])
def test_main_tree_share_depends_on_the_forecast(upper_bound, main_share):
    scheduler, heuristic = simulate_rounds({ScanEngine: 2.0}, upper_bound, 4000)
    assert scheduler.main_tree.work / scheduler.work == pytest.approx(main_share, abs=0.05)
    assert heuristic.work > 0


def test_heuristic_share_falls_without_improvements():
    shares = []
    for round_count in (150, 4000):
        scheduler, heuristic = simulate_rounds({ScanEngine: 2.0}, 60, round_count)
        shares.append(heuristic.work / scheduler.work)
    assert shares[0] > 0.4
    assert 0.1 < shares[1] < 0.2


@pytest.mark.parametrize(("is_narrow", "main_share"), [(True, 0.93), (False, 0.82)])
def test_main_tree_share_is_higher_on_narrow_data(is_narrow, main_share):
    scheduler, _ = simulate_rounds({ScanEngine: 2.0}, 8, 200, is_narrow=is_narrow)
    assert scheduler.main_tree.work / scheduler.work == pytest.approx(main_share, abs=0.03)


def test_challenger_with_one_finished_iteration_does_not_take_over():
    """Its open iteration gives only a lower bound on its growth, which here is near 1."""
    scheduler, _ = simulate_rounds({ScanEngine: 2.0, OtherEngine: 2.0}, 9, 1)
    challenger = scheduler._deepenings[OtherEngine]
    for work, is_finished in ((4_000_000, True), (4_100_000, False)):
        assert challenger.has_iteration(9)
        tree = challenger.get_tree()
        tree.work = work
        tree.tasks = [] if is_finished else tree.tasks
        challenger.record_work(work)
    scheduler.main_tree.work = 10**9
    scheduler.assign_round(9)
    assert challenger.forecast_log_work(9) < math.log(10**7)
    assert scheduler.main_tree.engine.name == "scan"


@pytest.mark.parametrize(("other_growth", "expected"), [(1.3, "other"), (3.0, "scan")])
def test_main_tree_uses_the_engine_with_the_better_forecast(other_growth, expected):
    scheduler, _ = simulate_rounds({ScanEngine: 2.0, OtherEngine: other_growth}, 60, 2000)
    assert scheduler.main_tree.engine.name == expected


def test_deepening_forecast_extrapolates_exponential_growth():
    deepening = IterativeDeepening(lambda cutoff: create_tree(ScanEngine, cutoff), 1, 1, 1.0)
    assert deepening.forecast_log_work(30) is None
    for _ in range(5):
        assert deepening.has_iteration(30)
        tree = deepening.get_tree()
        tree.work = 10**7 * 2**tree.cutoff
        tree.tasks = []
        deepening.record_work(tree.work)
    assert deepening.proven_bound == tree.cutoff
    assert deepening.forecast_log_work(30) == pytest.approx(math.log(10**7 * 2**30))


def test_another_engine_takes_over_when_the_main_tree_ends_without_a_proof():
    scheduler, _ = simulate_rounds({ScanEngine: 2.0, OtherEngine: 3.0}, 9, 20)
    scheduler.main_tree.tasks = []
    scheduler.assign_round(9)
    assert scheduler.main_tree.engine.name == "other"
    assert scheduler.list_open_engines() == [OtherEngine]


def test_relaxation_with_the_best_bound_gets_the_largest_share_of_bound_work():
    heuristic = SimpleNamespace(work=1, last_improvement_work=0)
    relaxation = SimpleNamespace(work=0, lower_bound=400, is_finished=False)
    scheduler = Scheduler(
        create_tree(ScanEngine), {ScanEngine: 1}, create_tree, heuristic, relaxation
    )
    for _ in range(1000):
        tree, deepening, is_relaxation = scheduler.assign_round(1000)
        activity = tree or (relaxation if is_relaxation else heuristic)
        activity.work += ROUND_WORK
        if deepening is not None:
            deepening.record_work(ROUND_WORK)
    assert relaxation.work / scheduler.work == pytest.approx(0.6, abs=0.05)
