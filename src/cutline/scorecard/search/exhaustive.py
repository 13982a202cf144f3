"""The exact search over an ordered list of candidates, one card size after another."""

import numpy as np

from cutline.core.arrays import Ints
from cutline.exact.search.tree import SearchContext, SearchTree
from cutline.scorecard.search.data import build_search_data, find_frequent_candidates
from cutline.scorecard.search.engine import ScorecardEngine
from cutline.scorecard.search.incumbent import CardIncumbent
from cutline.scorecard.search.moments import create_empty_tables, extend_tables
from cutline.scorecard.search.problem import Card, CardProblem

# Every threshold function of k variables has a representation of least total weight whose weights
# are at most these (Muroga, Threshold Logic and Its Applications, 1971).
SUFFICIENT_POINTS = {1: 1, 2: 1, 3: 2, 4: 3, 5: 5}


class BestCards:
    """For each size, the best known card with at most that many conditions."""

    def __init__(self, first_card: Card, max_size: int) -> None:
        self.min_size = len(first_card.points)
        self.max_size = max_size
        self.by_size = dict.fromkeys(range(self.min_size, max_size + 1), first_card)

    @property
    def best(self) -> Card:
        return self.by_size[self.max_size]

    def add_card(self, card: Card) -> None:
        for size in range(len(card.points), self.max_size + 1):
            if card.objective < self.by_size[size].objective:
                self.by_size[size] = card


class ExhaustiveSearch:
    """Searches the cards on `candidates`. Those that come first in the list are tried first."""

    def __init__(
        self,
        problem: CardProblem,
        candidates: Ints,
        multiplier: float,
        cards: BestCards,
        context: SearchContext,
    ) -> None:
        self.work = 0
        self._candidates = candidates
        self._cards = cards
        self._context = context
        self._problem = problem.take_candidates(candidates)
        self._cell_bound = self._problem.compute_cell_bound()
        self._is_complemented = find_frequent_candidates(self._problem)
        self._data = build_search_data(self._problem, self._is_complemented, multiplier)
        self._tables = create_empty_tables(len(candidates))

    def search_size(self, size: int) -> bool:
        """Search the cards of exactly `size` conditions, and return whether no limit stopped it."""
        card = self._cards.by_size[size]
        has_no_better_tie = len(card.points) < size or card.total_points == size
        is_unbeatable = card.cost < self._cell_bound or (
            card.cost == self._cell_bound and has_no_better_tie
        )
        if size == 0 or size > len(self._candidates) or is_unbeatable:
            return True
        termination = self._context.termination
        for _ in range(len(self._tables.starts), size - 1):
            self._tables = extend_tables(self._tables, self._data, termination.is_stopped)
        engine = ScorecardEngine(self._data, self._tables, size, self._choose_max_points(size))
        tree = SearchTree(engine, [engine.create_root_task()], self._compute_cutoff(engine))
        while not tree.is_finished and not termination.is_stopped():
            initial_work = tree.work
            tree.run_round(self._compute_cutoff(engine), self._merge_incumbent, self._context)
            termination.add_work(tree.work - initial_work)
        self.work += tree.work
        return tree.is_finished

    def _choose_max_points(self, size: int) -> int:
        max_points = self._problem.max_points
        if self._problem.required_mask:  # a forced condition may need to be outweighed
            return max_points
        return min(max_points, SUFFICIENT_POINTS.get(size, max_points))

    def _compute_cutoff(self, engine: ScorecardEngine) -> int:
        card = self._cards.by_size[engine.size]
        total_points = card.total_points if len(card.points) == engine.size else 0
        return engine.encode_cutoff(card.cost, total_points)

    def _merge_incumbent(self, incumbent: CardIncumbent) -> None:
        if not incumbent.points.any():
            return
        is_complemented = self._is_complemented[incumbent.members]
        points = np.where(is_complemented, -incumbent.points, incumbent.points)
        threshold = incumbent.state["threshold"] + points[is_complemented].sum()
        candidates = tuple(self._candidates[incumbent.members].tolist())
        cost = int(incumbent.state["cost"])
        self._cards.add_card(Card(cost, candidates, tuple(points.tolist()), int(threshold)))
