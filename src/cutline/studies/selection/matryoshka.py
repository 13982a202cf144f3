"""Shinmura's Matryoshka split: disjoint sets of predictors, each of which separates the classes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.sample import UNIT_COSTS, Sample, check_two_classes
from cutline.core.validation import check_integer, check_seed
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.feature_selection.problem import make_selection_problem
from cutline.feature_selection.separating_sets import SeparatingSetFinder
from cutline.feature_selection.subset_solver import SearchStoppedError, SubsetSolver
from cutline.feature_selection.surrogate import SurrogateModel
from cutline.studies.execution.seeding import make_rng
from cutline.studies.samples import make_study_sample
from cutline.studies.selection.matryoshka_result import Matryoshka, SeparatingSet
from cutline.studies.selection.predictors import Blocks, Predictors, make_predictors

DEFAULT_SHUFFLES = 20


def matryoshka(
    X: ArrayLike | Sample,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    weight_type: str | None = None,
    blocks: Blocks | None = None,
    shuffles: int = DEFAULT_SHUFFLES,
    seed: int = 0,
    time_limit: float | None = None,
    node_limit: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Matryoshka:
    """Remove minimal separating sets of predictors until the rest does not separate the classes.

    Parameters
    ----------
    X, y, sample_weight, weight_type, blocks, seed
        As in `validate`. Under both weight types, a weight only determines whether a row is
        included.
    shuffles : int, default=20
        Number of label permutations. One is split to its end; set number i is compared with the
        i-th sets of `shuffles // i` permutations, and of at least one.
    time_limit : float, optional
        Seconds for the whole study.
    node_limit : int, optional
        Search nodes for the whole study.
    progress : callable, optional
        Called with the permutation's number, or 0 for the observed labels, and its set count.

    Returns
    -------
    Matryoshka
        After a limit or Ctrl-C, it holds the sets found so far.

    Raises
    ------
    InputError
        If the data or an argument is invalid.

    Examples
    --------
    >>> import cutline
    >>> cutline.matryoshka(cutline.paper_table("banknote"), shuffles=0).models[0].predictors
    ['Bottom', 'Diagonal']
    """
    sample = make_study_sample(X, y, sample_weight, weight_type)
    check_two_classes(sample.classes, "A Matryoshka split")
    sample = replace(sample, weight=np.ones(len(sample.X)), costs=UNIT_COSTS)
    termination = Termination(time_limit, node_limit)
    seed = check_seed(seed)
    shuffles = check_integer("shuffles", shuffles, 0)
    search = _MatryoshkaSearch(sample, make_predictors(sample, blocks), termination, progress)
    try:
        with suppress(SearchStoppedError):
            search.split_observed_labels()
            if search.sets:
                search.split_permuted_labels(shuffles, seed)
    except KeyboardInterrupt:
        termination.reason = "interrupted"
    return search.build_result(seed, termination.reason)


class _MatryoshkaSearch:
    """Accumulates the sets, so that a stop at any point leaves a valid partial result."""

    def __init__(
        self,
        sample: Sample,
        predictors: Predictors,
        termination: Termination,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self.sample = sample
        self.predictors = predictors
        self.report_progress = progress or (lambda *_: None)
        self.problem = make_selection_problem(sample, predictors.blocks)
        # A duplicate row adds no constraint, so merged rows get unit costs.
        self.surrogate = SurrogateModel(replace(self.problem, cost=np.ones_like(self.problem.cost)))
        self.solver = SubsetSolver(termination, TaskExecutor(1, None))
        self.finder = SeparatingSetFinder(self.surrogate, self.solver)
        self.sets: list[SeparatingSet] = []
        self.has_ended = False
        self.permuted_set_count: int | None = None

    def split_observed_labels(self) -> None:
        for candidate in self.finder.iterate_disjoint_sets():
            solution = self.finder.make_solution(candidate)
            self.sets.append(
                SeparatingSet.from_solution(
                    candidate.subset, solution, self.sample, self.predictors
                )
            )
            self.report_progress(0, len(self.sets))
        self.has_ended = True

    def split_permuted_labels(self, permutation_count: int, seed: int) -> None:
        # Short splits run first, so that a stop leaves the first sets most of their comparisons.
        for number, divisor in enumerate(range(permutation_count, 0, -1), 1):
            is_full_split = divisor == 1
            set_limit = None if is_full_split else min(permutation_count // divisor, len(self.sets))
            sizes = self._find_permuted_sizes(make_rng(seed, divisor), set_limit, number)
            compared_sets = self.sets[:set_limit]
            for separating_set, size in zip_longest(compared_sets, sizes[: len(compared_sets)]):
                separating_set.shuffled_sizes.append(size)
            if is_full_split:
                self.permuted_set_count = len(sizes)

    def build_result(self, seed: int, stop_reason: str | None) -> Matryoshka:
        used_columns = {column for model in self.sets for column in model.columns}
        named_blocks = zip(self.predictors.names, self.predictors.blocks, strict=True)
        return Matryoshka(
            classes=self.sample.classes,
            predictor_count=len(self.predictors),
            rows_used=len(self.sample.X),
            seed=seed,
            stopped=stop_reason,
            ended=self.has_ended,
            shuffled_sets=self.permuted_set_count,
            undecided=self.finder.undecided_count,
            models=self.sets,
            rest=[name for name, block in named_blocks if block[0] not in used_columns],
        )

    def _find_permuted_sizes(
        self, rng: np.random.Generator, set_limit: int | None, permutation_number: int
    ) -> list[int]:
        labels = rng.permutation(self.problem.rows.positive)
        finder = SeparatingSetFinder(self.surrogate.copy_with_labels(labels), self.solver)
        sizes = []
        for candidate in islice(finder.iterate_disjoint_sets(), set_limit):
            sizes.append(len(candidate.subset))
            self.report_progress(permutation_number, len(sizes))
        return sizes
