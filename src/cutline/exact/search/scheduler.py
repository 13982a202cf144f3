"""Allocate work between the main search tree, the sources of lower bounds and the heuristic.

Decisions depend on counted work, never on the clock, so a search is reproducible.
"""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, Protocol

from cutline.exact.search.deepening import IterativeDeepening
from cutline.exact.search.engine import Engine
from cutline.exact.search.tree import SearchTree

logger = logging.getLogger(__name__)

type EngineType = type[Engine[Any]]


class Shares(NamedTuple):
    """Relative shares of the work."""

    main: float
    heuristic: float
    best_bound: float  # for the source of the best lower bound
    other_bound: float  # for each other source


# The forecast of the main tree's work selects the shares. That tree gives no bound until it ends.
_SHARES_NEAR = Shares(main=0.93, heuristic=0.035, best_bound=0.015, other_bound=0.015)
_SHARES_IN_REACH = Shares(main=0.78, heuristic=0.035, best_bound=0.13, other_bound=0.05)
_SHARES_OUT_OF_REACH = Shares(main=0.01, heuristic=0.45, best_bound=0.45, other_bound=0.02)
# A proof is near if its forecast is within this. Forecasts are optimistic, and more so with more
# features, so the higher limit is only for narrow data.
_NEAR_WORK = 500_000_000
_NARROW_NEAR_WORK = 2_500_000_000
_IN_REACH_RATIO = 15  # a proof is in reach if its forecast is within this multiple of all work
_SWITCH_RATIO = 8  # another engine takes over if its forecast is better by this factor
# The deepening of an engine on trial gets a larger share: a challenger's for its first work, and
# the main engine's until it has a forecast, which a short search does not need.
_TRIAL_SHARE = 0.15
_MAIN_TRIAL_SHARE = 0.5
_FORECAST_SHARE = 0.025  # for the main engine's deepening after its trial
_MIN_CHALLENGER_WORK = 30_000_000
_MAIN_TRIAL_START_WORK = 100_000_000
# An engine is hopeless if even its least growth puts a proof beyond this multiple of all work.
_HOPELESS_RATIO = 1000
_HOPELESS_SHARE = 0.001
# The heuristic's share falls once its work exceeds this, plus a part of its work at its last
# improvement.
_MIN_STAGNATION_WORK = 800_000_000
_IMPROVEMENT_CREDIT = 0.5
# A resumed main tree holds earlier work, so it is kept until the forecasts have been rebuilt.
_RESUMED_TREE_WORK = 2_000_000_000
# A relaxation starts from 0 and gains most at first, so until this work it counts as the best.
_RELAXATION_TRIAL_WORK = 100_000_000
_RELAXATION_WORK_PER_CELL = 1500
_TRAILING_RELAXATION_DIVISOR = 4  # of that share, while a deepening has a higher bound

# The main tree runs for this long before anything else, since most searches end sooner.
_HEAD_START_WORK = 20_000_000
_HEAD_START_WORK_PER_CELL = 200
# The initial budget of the heuristic. A shorter proof finds the optimum sooner by itself.
_HEURISTIC_WORK = 12_000_000
_HEURISTIC_WORK_PER_CELL = 40


class Heuristic(Protocol):
    work: int
    last_improvement_work: int  # its `work` when it last improved the incumbent


class Relaxation(Protocol):
    """A lower bound that rises with work, but never proves an optimum by itself."""

    work: int

    @property
    def lower_bound(self) -> int: ...

    @property
    def is_finished(self) -> bool: ...


class Assignment(NamedTuple):
    """The next round: of `tree`, maybe an iteration of `deepening`, or of another activity."""

    tree: SearchTree[Any] | None = None
    deepening: IterativeDeepening | None = None
    is_relaxation: bool = False


HEURISTIC_ROUND = Assignment()
RELAXATION_ROUND = Assignment(is_relaxation=True)


class Scheduler:
    """Chooses each round of a search, so that no engine starves.

    `initial_bounds` has the available engines, each with the bound at which its deepening starts.
    `create_tree` takes one of them and a cutoff. `is_narrow` says that the problem has so few
    dimensions that a proof is likely to be short.
    """

    def __init__(
        self,
        main_tree: SearchTree[Any],
        initial_bounds: Mapping[EngineType, int],
        create_tree: Callable[[EngineType, int], SearchTree[Any]],
        heuristic: Heuristic,
        relaxation: Relaxation | None = None,
        *,
        is_resumed: bool = False,
        is_narrow: bool = False,
    ) -> None:
        self.log_forecast = 0.0  # of the work that a proof needs, as of the last assignment
        self._create_tree = create_tree
        self._heuristic = heuristic
        self._relaxation = relaxation
        self._near_work = _NARROW_NEAR_WORK if is_narrow else _NEAR_WORK
        self._protected_work = _RESUMED_TREE_WORK if is_resumed else 0
        # Not counted, or the other activities would first have to catch up with it.
        self._earlier_work = main_tree.work if is_resumed else 0
        cell_count = main_tree.engine.cell_count
        self._head_start = _HEAD_START_WORK + _HEAD_START_WORK_PER_CELL * cell_count
        self._relaxation_trial_work = (
            _RELAXATION_TRIAL_WORK + _RELAXATION_WORK_PER_CELL * cell_count
        )
        self._main_engine: EngineType = type(main_tree.engine)
        self._main_trees = {self._main_engine: main_tree}
        reference_cost = main_tree.engine.reference_cost
        self._deepenings = {
            engine: IterativeDeepening(
                partial(create_tree, engine), reference_cost, bound, engine.min_work_growth
            )
            for engine, bound in initial_bounds.items()
        }

    @property
    def main_tree(self) -> SearchTree[Any]:
        return self._main_trees[self._main_engine]

    @property
    def work(self) -> int:
        deepening_work = sum(deepening.work for deepening in self._deepenings.values())
        relaxation_work = self._relaxation.work if self._relaxation else 0
        return self._get_main_work() + deepening_work + relaxation_work + self._heuristic.work

    def list_open_engines(self) -> list[EngineType]:
        """Return the engines whose main tree has not ended, with a proof or for rounding."""
        ended = {engine for engine, tree in self._main_trees.items() if tree.is_finished}
        return [engine for engine in self._deepenings if engine not in ended]

    def assign_round(self, upper_bound: int) -> Assignment:
        """Return the activity that is furthest behind its share. Some engine must be open."""
        if self._is_heuristic_improving():
            return HEURISTIC_ROUND
        self._select_main_engine(upper_bound)
        shares = self._select_shares()
        heuristic_share = shares.heuristic * self._compute_heuristic_discount()
        activities = [
            (self._get_main_work() / shares.main, lambda: Assignment(self.main_tree)),
            (self._heuristic.work / heuristic_share, lambda: HEURISTIC_ROUND),
        ]
        if shares is _SHARES_OUT_OF_REACH or self._get_main_work() >= self._head_start:
            activities += self._list_bound_activities(upper_bound, shares)
        _, create_assignment = min(activities, key=lambda activity: activity[0])
        return create_assignment()

    def _select_shares(self) -> Shares:
        is_protected = self.work < self._protected_work
        if not is_protected and self.log_forecast > math.log(_IN_REACH_RATIO * self.work):
            return _SHARES_OUT_OF_REACH
        return _SHARES_NEAR if self.log_forecast <= math.log(self._near_work) else _SHARES_IN_REACH

    def _compute_heuristic_discount(self) -> float:
        heuristic = self._heuristic
        useful_work = _MIN_STAGNATION_WORK + _IMPROVEMENT_CREDIT * heuristic.last_improvement_work
        return useful_work / max(heuristic.work, useful_work)

    def _get_main_work(self) -> int:
        return sum(tree.work for tree in self._main_trees.values()) - self._earlier_work

    def _get_main_tree(self, engine: EngineType) -> SearchTree[Any]:
        if engine not in self._main_trees:
            self._main_trees[engine] = self._create_tree(engine, self.main_tree.cutoff)
        return self._main_trees[engine]

    def _is_heuristic_improving(self) -> bool:
        """Work on a proof is wasted if the incumbent then improves, so recent gains come first."""
        cell_count = self.main_tree.engine.cell_count
        budget = min(_HEURISTIC_WORK, _HEURISTIC_WORK_PER_CELL * cell_count)
        budget += max(self._get_main_work() - _HEURISTIC_WORK, 0) // 2
        return self._heuristic.work < min(2 * self._heuristic.last_improvement_work, budget)

    def _select_main_engine(self, upper_bound: int) -> None:
        """Switch to an engine with a much better forecast, or from one whose tree has ended."""
        engines = self.list_open_engines()
        forecasts = {engine: self._forecast_log_work(engine, upper_bound) for engine in engines}
        best_engine = min(engines, key=forecasts.__getitem__)
        main_forecast = forecasts.get(self._main_engine)
        if main_forecast is None or (
            self.work >= self._protected_work
            and forecasts[best_engine] + math.log(_SWITCH_RATIO) < main_forecast
        ):
            logger.debug("Switching the main tree to engine %s", best_engine.name)
            self._get_main_tree(best_engine)
            self._main_engine = best_engine
        self.log_forecast = forecasts[self._main_engine]

    def _forecast_log_work(self, engine: EngineType, upper_bound: int) -> float:
        """An unfinished main tree is expected to need at least as much work again.

        A challenger has no forecast until its growth is measured, or it would win by being slow.
        Its proof is expected to take at least as long as one more iteration.
        """
        spent_work = self._main_trees[engine].work if engine in self._main_trees else 0
        minimum = math.log(1 + 2 * spent_work)
        deepening = self._deepenings[engine]
        forecast = deepening.forecast_log_work(upper_bound)
        if engine is self._main_engine:
            if forecast is None:
                forecast = deepening.compute_min_log_work(upper_bound)
            return max(minimum, forecast)
        if forecast is None or not deepening.has_measured_slope:
            return math.inf
        return max(minimum, forecast, math.log(deepening.estimate_next_work()))

    def _list_bound_activities(
        self, upper_bound: int, shares: Shares
    ) -> Iterator[tuple[float, Callable[[], Assignment]]]:
        """Yield each source of bounds as its work per share, and a function that assigns it."""
        best_bound = max(deepening.proven_bound for deepening in self._deepenings.values())
        relaxation = self._relaxation
        is_relaxation_on_trial = False
        if relaxation is not None and not relaxation.is_finished:
            best_bound = max(best_bound, relaxation.lower_bound)
            is_relaxation_on_trial = relaxation.work < self._relaxation_trial_work
            share = shares.best_bound
            if relaxation.lower_bound < best_bound and not is_relaxation_on_trial:
                share /= _TRAILING_RELAXATION_DIVISOR
            yield relaxation.work / share, lambda: RELAXATION_ROUND

        max_log_work = math.log(_HOPELESS_RATIO * self.work)
        for engine in self.list_open_engines():
            deepening = self._deepenings[engine]
            work = deepening.work
            if engine is not self._main_engine:
                work += self._main_trees[engine].work if engine in self._main_trees else 0
            elif not deepening.has_iteration(upper_bound):
                continue
            is_hopeless = deepening.compute_min_log_work(upper_bound) > max_log_work
            share = self._choose_forecast_share(engine, upper_bound, shares)
            share = _HOPELESS_SHARE if is_hopeless else share
            if deepening.proven_bound == best_bound and not (
                is_hopeless and is_relaxation_on_trial
            ):
                share = max(shares.best_bound, share)
            yield work / share, partial(self._assign_deepening, engine, upper_bound)

    def _choose_forecast_share(self, engine: EngineType, upper_bound: int, shares: Shares) -> float:
        """Return the share of the deepening of `engine` for the sake of its forecast."""
        deepening = self._deepenings[engine]
        if engine is not self._main_engine:
            return _TRIAL_SHARE if deepening.work < _MIN_CHALLENGER_WORK else shares.other_bound
        needs_forecast = deepening.forecast_log_work(upper_bound) is None
        is_on_trial = needs_forecast and self.work >= _MAIN_TRIAL_START_WORK
        return _MAIN_TRIAL_SHARE if is_on_trial else _FORECAST_SHARE

    def _assign_deepening(self, engine: EngineType, upper_bound: int) -> Assignment:
        """After its last iteration, an engine goes on with its own main tree."""
        deepening = self._deepenings[engine]
        if deepening.has_iteration(upper_bound):
            return Assignment(deepening.get_tree(), deepening)
        return Assignment(self._get_main_tree(engine))
