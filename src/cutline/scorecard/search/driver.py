"""From a problem to its best card of each size: a first card by local search, then the proof."""

import logging
import math
from itertools import batched

import numpy as np

from cutline.core.arrays import Ints
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchContext
from cutline.scorecard.search.exhaustive import BestCards, ExhaustiveSearch
from cutline.scorecard.search.problem import CardProblem
from cutline.scorecard.search.ranking import rank_candidates

logger = logging.getLogger(__name__)

_MAX_POOL_SETS = 5_000  # sets of conditions in one step of the local search
_MAX_POOL_SIZE = 32
_MIN_POOL_GROWTH = 2  # candidates that a pool adds to those of the best card
_MIN_SETS_FOR_LOCAL_SEARCH = 500_000  # with fewer, the proof is as quick
_TUNING_SIZE = 3  # with larger cards, a poor Lagrange multiplier would take long to try
_MULTIPLIER_STEPS = (2, 1 / 2, 1.25, 1 / 1.25)
_MAX_MULTIPLIER_STEPS = 6
_FIRST_CARD_TIMEOUT = 0.5  # seconds, if making the candidates took the whole time limit


class CardSearch:
    """The search on a problem with merged rows. Its results are valid whenever it stops."""

    def __init__(self, problem: CardProblem, max_size: int, context: SearchContext) -> None:
        self._problem = problem
        self._context = context
        self.multiplier = problem.compute_default_multiplier()
        self._cell_bound = self._problem.compute_cell_bound()
        self.cards = BestCards(self._problem.create_constant_card(), max_size)
        self.proven_size = -1  # the cards of at most this size are optimal
        self._sizes = range(self.cards.min_size, max_size + 1)

    def get_lower_bound(self, size: int) -> int:
        """Return a lower bound on the cost of the cards with at most `size` conditions."""
        return self.cards.by_size[size].cost if size <= self.proven_size else self._cell_bound

    def run(self) -> None:
        """Search until all sizes are proven, or until a limit."""
        pool_size = self._choose_pool_size()
        order = np.arange(len(self._problem.is_met))
        if len(order) > pool_size:
            order = self._rank_candidates(pool_size)
        termination = self._context.termination
        if termination.is_stopped() and termination.reason == "time limit":
            self._search_after_timeout(order[:pool_size])
            return
        if self._problem.max_missed_cost is not None:
            self._tune_multiplier(order[:pool_size])
        if len(order) > pool_size:
            self._search_pool(order[:pool_size], self.cards.max_size)
        if math.comb(len(order), self.cards.max_size) >= _MIN_SETS_FOR_LOCAL_SEARCH:
            self._improve_locally(pool_size)
            order = self._rank_candidates(pool_size)
        logger.info("Local search ended: cost %d", self.cards.best.cost)
        search = self._create_search(order)
        for size in self._sizes:
            if not search.search_size(size):
                return
            self.proven_size = size
            logger.info("Size %d is proven: cost %d", size, self.cards.by_size[size].cost)

    def _choose_pool_size(self) -> int:
        size = self.cards.max_size
        pool_size = size + _MIN_POOL_GROWTH
        while pool_size < _MAX_POOL_SIZE and math.comb(pool_size + 1, size) <= _MAX_POOL_SETS:
            pool_size += 1
        return pool_size

    def _rank_candidates(self, step_count: int) -> Ints:
        """Return all candidates, those of the best card first."""
        first = self.cards.best.candidates
        return rank_candidates(self._problem, self.multiplier, step_count, first)

    def _create_search(self, candidates: Ints) -> ExhaustiveSearch:
        return ExhaustiveSearch(
            self._problem, candidates, self.multiplier, self.cards, self._context
        )

    def _search_pool(self, candidates: Ints, max_size: int) -> int:
        """Find the best cards on `candidates`, which include all forced predictors. Return work."""
        search = self._create_search(candidates)
        for size in range(self.cards.min_size, max_size + 1):
            search.search_size(size)
        return search.work

    def _search_after_timeout(self, pool: Ints) -> None:
        """Find a first card under a limit of its own, so that the result is not a constant one."""
        context = self._context
        self._context = context._replace(termination=Termination(_FIRST_CARD_TIMEOUT, None))
        self._search_pool(pool, self.cards.max_size)
        self._context = context

    def _improve_locally(self, pool_size: int) -> None:
        """Search the best card's conditions with each batch of others, until none improves it."""
        previous_cost = math.inf
        while self._cell_bound < self.cards.best.cost < previous_cost:
            previous_cost = self.cards.best.cost
            order = self._rank_candidates(pool_size)[len(self.cards.best.candidates) :]
            for batch in batched(order.tolist(), pool_size - self.cards.max_size, strict=False):
                if self._context.termination.is_stopped():
                    return
                pool = dict.fromkeys([*self.cards.best.candidates, *batch])
                self._search_pool(np.array(list(pool)), self.cards.max_size)

    def _tune_multiplier(self, pool: Ints) -> None:
        """Any multiplier gives valid bounds. Step it while that reduces the work on small cards."""
        max_size = min(max(_TUNING_SIZE, self.cards.min_size), self.cards.max_size)
        self._search_pool(pool, max_size)  # so that all trials have the same incumbent
        least_work = self._search_pool(pool, max_size)
        for factor in _MULTIPLIER_STEPS:
            for _ in range(_MAX_MULTIPLIER_STEPS):
                previous = self.multiplier
                self.multiplier *= factor
                work = self._search_pool(pool, max_size)
                if work >= least_work:
                    self.multiplier = previous
                    break
                least_work = work
