"""The best subset as a selector, with its size chosen from the training sample alone."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from cutline.core.errors import FitError, InputError
from cutline.core.evaluation import count_errors
from cutline.core.sample import Sample
from cutline.exact.search.termination import Termination
from cutline.feature_selection.best_subset import SubsetSolution, find_best_subsets
from cutline.studies.learners import Selection
from cutline.studies.samples import reweight_sample
from cutline.studies.selection.predictors import Predictors
from cutline.studies.validation.splits import make_splits

INNER_FOLD_COUNT = 5
MAX_SIZES_WITHOUT_IMPROVEMENT = 2  # consecutive; larger sizes are then not searched


@dataclass(frozen=True, slots=True)
class BestSubsetSelector:
    size: int | None  # None to choose it by inner cross-validation
    predictors: Predictors
    seed: int
    time_limit: float | None  # applies separately to the choice of the size and of the subset
    node_limit: int | None

    def __call__(self, sample: Sample) -> Selection:
        size, is_size_proven = (self.size, True) if self.size else self._choose_size(sample)
        termination = Termination(self.time_limit, self.node_limit)
        (best,) = self._search_subsets(sample, [size], termination)
        return Selection(best.columns, _are_proven([best]) and is_size_proven)

    def _search_subsets(
        self, sample: Sample, sizes: Sequence[int], termination: Termination
    ) -> Generator[SubsetSolution]:
        return find_best_subsets(sample, self.predictors.blocks, sizes, termination, 1)

    def _choose_size(self, sample: Sample) -> tuple[int, bool]:
        """Return the smallest size with the fewest inner test errors, and whether it is proven."""
        train_samples, test_samples = self._make_inner_folds(sample)
        termination = Termination(self.time_limit, self.node_limit)
        sizes = range(1, min(len(self.predictors), len(sample.X)) + 1)
        errors_by_size: list[float] = []
        with ExitStack() as stack:
            searches = [
                stack.enter_context(closing(self._search_subsets(train, sizes, termination)))
                for train in train_samples
            ]
            for fold_solutions in zip(*searches, strict=True):
                fold_errors = map(_count_test_errors, fold_solutions, test_samples, strict=True)
                errors_by_size.append(sum(fold_errors))
                min_errors = min(errors_by_size)
                best_size = errors_by_size.index(min_errors) + 1
                is_proven = _are_proven(fold_solutions)
                is_exhausted = min_errors == 0 or all(best.is_last for best in fold_solutions)
                has_stalled = len(errors_by_size) >= best_size + MAX_SIZES_WITHOUT_IMPROVEMENT
                if is_exhausted or has_stalled or not is_proven:
                    break
        return best_size, is_proven

    def _make_inner_folds(self, sample: Sample) -> tuple[list[Sample], list[Sample]]:
        """Return the training samples and the test samples."""
        try:
            splits = make_splits(
                sample, "kfold", self.seed, repeats=1, default_folds=INNER_FOLD_COUNT
            )
        except InputError as error:
            raise FitError(f"size cannot be chosen inside a training set. {error}") from error
        weights = [splits[index] for index in range(len(splits))]
        return (
            [reweight_sample(sample, train_weight) for train_weight, _ in weights],
            [reweight_sample(sample, test_weight) for _, test_weight in weights],
        )


def _count_test_errors(best: SubsetSolution, test: Sample) -> float:
    return count_errors(best.solution.rule, test.take_columns(best.columns))


def _are_proven(solutions: Sequence[SubsetSolution]) -> bool:
    if any(best.solution.status == "interrupted" for best in solutions):
        raise KeyboardInterrupt  # the search caught Ctrl-C, which must stop the whole study
    return all(best.solution.optimal for best in solutions)
