"""Population annealing, in generations that restart from the incumbent and double the work."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.heuristics.repair import repair_rule
from cutline.exact.heuristics.vertex_search import (
    create_vertex_search,
    estimate_step_work,
    run_vertex_search,
)
from cutline.exact.incumbent import Incumbent, create_incumbent
from cutline.exact.presolve.whitening import WhitenedData, to_original_space
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.search.tree import SearchContext


class _Schedule(NamedTuple):
    """Temperatures in reference costs."""

    initial: float
    final: float
    is_scaled: bool  # whether `initial` grows with the errors


# Chain k has schedule k modulo 4. Hot chains cross barriers, and cool ones search plateaus.
_SCHEDULES = (
    _Schedule(1.3, 0.3, is_scaled=True),
    _Schedule(0.8, 0.2, is_scaled=False),
    _Schedule(1.19, 0.5, is_scaled=True),
    _Schedule(1.19, 0.35, is_scaled=False),
)
_FIRST_EPOCH_TEMPERATURE = 0.5
_GLOBAL_TEMPERATURE = 1.2  # a hotter epoch samples all points, not only those near the boundary
# The barriers between local minima grow about as the cube root of the errors. Above this many, a
# scaled schedule starts hotter by that factor.
_UNSCALED_ERRORS = 100
_MAX_TEMPERATURE_SCALE = 3
_SPHERE_DIAMETER = 2.0  # rules have norm 1, so this distance is no restriction
_MIN_DISTANCE = 1e-9
_CHAIN_SEED_STRIDE = 1000

# The population grows by a pair of chains at a time.
_MAX_CHAINS = 16
_WORK_PER_CHAIN_PAIR = 24_000_000
_MIN_CHAIN_LENGTH = 2  # epochs
_ROUNDS_PER_GENERATION = 8  # at least, if it has that many epochs; each ends with a selection
_WORK_QUANTUM = 30_000_000  # of one chain in one round, at most
_INITIAL_CREDIT = 2_000_000  # the scheduler treats the heuristic as having improved at this work
_STEPS_PER_DIMENSION = 20  # in an epoch: a run at one temperature on one subsample
_EPOCH_SETUP_WORK = 60_000
_EPOCH_WORK_PER_POINT = 12  # besides one per dimension

# An epoch uses about 3 n^(2/3) points, the order of those that the sampling error can misclassify.
_SUBSAMPLE_FACTOR = 3
_MIN_SUBSAMPLE_SIZE = 400
_MIN_POINTS_PER_DIMENSION = 24
_QUANTILE_SAMPLE_SIZE = 1000


class _ChainResult(NamedTuple):
    last_rule: Floats  # whitened
    incumbent: Incumbent  # the best rule of this round
    work: int


class Annealing:
    """The primal heuristic that the scheduler interleaves with the search trees."""

    def __init__(self, data: WhitenedData) -> None:
        self.data = data
        self.work = 0
        self.last_improvement_work = _INITIAL_CREDIT
        point_count = data.point_count
        dimension = len(data.columns)
        size = int(_SUBSAMPLE_FACTOR * point_count ** (2 / 3))
        size = max(size, _MIN_SUBSAMPLE_SIZE, _MIN_POINTS_PER_DIMENSION * dimension)
        self._subsample_size = min(size, point_count)
        step_work = estimate_step_work(self._subsample_size, dimension)
        self._step_count = min(_STEPS_PER_DIMENSION * dimension, 1 + 2 * _WORK_QUANTUM // step_work)
        setup_work = _EPOCH_SETUP_WORK + point_count * (_EPOCH_WORK_PER_POINT + dimension)
        self._epoch_work = setup_work + self._step_count * step_work
        self._sign_rows = np.flatnonzero(data.signed_rows[:point_count, -1] == 0)
        self._chain_length = 0  # epochs
        self._finished_epochs = 0
        self._temperature_scale = 1.0
        self._chain_rules: list[Floats] = []

    def run_first_epoch(self, whitened_rule: Floats, incumbent: Incumbent) -> None:
        self._run_epoch(whitened_rule, _FIRST_EPOCH_TEMPERATURE, 0, incumbent)
        self.work += self._epoch_work

    def run_round(self, restart_rule: Floats, incumbent: Incumbent, context: SearchContext) -> None:
        """Advance each chain by one quantum. New chains start at the whitened `restart_rule`."""
        if self._finished_epochs == self._chain_length:
            self._start_generation(restart_rule, incumbent.upper_bound)
        epoch_count = 1 + min(
            self._chain_length // _ROUNDS_PER_GENERATION,
            _WORK_QUANTUM // self._epoch_work,
            self._chain_length - self._finished_epochs - 1,
        )
        fractions = (self._finished_epochs + 0.5 + np.arange(epoch_count)) / self._chain_length
        jobs = []
        for chain, rule in enumerate(self._chain_rules):
            initial, final, is_scaled = _SCHEDULES[chain % len(_SCHEDULES)]
            initial *= self._temperature_scale if is_scaled else 1
            temperatures = initial + (final - initial) * fractions
            seed = self.work + _CHAIN_SEED_STRIDE * chain
            jobs.append(partial(self._run_chain, rule, temperatures, seed))
        self.work += len(jobs) * epoch_count * self._epoch_work
        self._finished_epochs += epoch_count
        results = context.executor.run_local_jobs(jobs, context.termination.is_stopped)
        initial_cost = incumbent.upper_bound
        costs = [INFINITE_COST] * len(jobs)
        for chain, result in enumerate(results):
            if result is not None:
                self._chain_rules[chain] = result.last_rule
                costs[chain] = result.incumbent.upper_bound
                incumbent.merge_from(result.incumbent)
        if incumbent.upper_bound < initial_cost:
            self.last_improvement_work = self.work
        self._replace_worst_chains(costs)

    def _start_generation(self, restart_rule: Floats, upper_bound: int) -> None:
        error_ratio = upper_bound / (_UNSCALED_ERRORS * self.data.reference_cost)
        self._temperature_scale = min(max(math.cbrt(error_ratio), 1), _MAX_TEMPERATURE_SCALE)
        chain_count = min(2 * (1 + self.work // _WORK_PER_CHAIN_PAIR), _MAX_CHAINS)
        self._chain_rules = [restart_rule] * chain_count
        self._chain_length = max(self.work // (chain_count * self._epoch_work), _MIN_CHAIN_LENGTH)
        self._finished_epochs = 0

    def _replace_worst_chains(self, costs: list[int]) -> None:
        """Among the chains of each schedule, move the one with the highest cost to the lowest."""
        for first_chain in range(min(len(_SCHEDULES), len(costs))):
            chains = range(first_chain, len(costs), len(_SCHEDULES))
            ranking = sorted(chains, key=costs.__getitem__)
            self._chain_rules[ranking[-1]] = self._chain_rules[ranking[0]]

    def _run_chain(self, rule: Floats, temperatures: Floats, seed: int) -> _ChainResult:
        """Run an epoch at each temperature."""
        width = self.data.signed_rows.shape[1]
        incumbent = create_incumbent(width, INFINITE_COST, cap=self.data.cap)
        for epoch, temperature in enumerate(temperatures.tolist()):
            rule = self._run_epoch(rule, temperature, seed + epoch, incumbent)
        return _ChainResult(rule, incumbent, len(temperatures) * self._epoch_work)

    def _run_epoch(
        self, rule: Floats, temperature: float, seed: int, incumbent: Incumbent
    ) -> Floats:
        """Search from `rule`, offer the best rule to `incumbent`, and return the last one."""
        data = self.data
        points, max_distance = self._select_points(rule, temperature, seed)
        if len(self._sign_rows):
            points = np.union1d(points, self._sign_rows)
        search = create_vertex_search(data, points, rule, seed)
        run_vertex_search(search, self._step_count, temperature * data.reference_cost, max_distance)
        best_rule = to_original_space(data, search.best_rule)
        if data.has_side_constraints:
            best_rule = repair_rule(data.signed_rows, data.costs, data.cap, best_rule)
        incumbent.try_rule(data.signed_rows, data.costs, best_rule)
        return search.current_rule

    def _select_points(self, rule: Floats, temperature: float, seed: int) -> tuple[Ints, float]:
        """Return the points of an epoch, and the distance from `rule` within which they suffice."""
        point_count = self.data.point_count
        size = self._subsample_size
        if size == point_count or temperature > _GLOBAL_TEMPERATURE * self._temperature_scale:
            stride = point_count // size
            return np.arange(seed % stride, point_count, stride), _SPHERE_DIAMETER
        distances = np.abs(self.data.whitened_rows[:point_count] @ rule)
        stride = 1 + size // _QUANTILE_SAMPLE_SIZE
        rank = size // stride - 1
        threshold = np.partition(distances[::stride], rank)[rank]
        max_distance = float(threshold / np.linalg.norm(rule)) + _MIN_DISTANCE
        return np.flatnonzero(distances <= threshold), max_distance
