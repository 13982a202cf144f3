"""Forward and backward paths through the subsets of predictors, and the stepwise selector."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.sample import Sample
from cutline.studies.execution.runner import ExecutionOptions, ReplicateRunner
from cutline.studies.learners import Learner
from cutline.studies.selection.partial_f import DEFAULT_P_ENTER, DEFAULT_P_REMOVE, toggle_predictor
from cutline.studies.selection.predictors import Predictors, Subset
from cutline.studies.selection.r_squared import LabelRegression
from cutline.studies.selection.subset_fits import SubsetFitter

FORWARD = "forward"
BACKWARD = "backward"
DIRECTIONS = (FORWARD, BACKWARD)
BY_WILKS = "wilks"
BY_ERRORS = "errors"
CRITERIA = (BY_WILKS, BY_ERRORS)

MAX_BACKWARD_COLUMNS = 200  # each backward step factorizes all remaining columns
LAMBDA_DECIMALS = 10  # compared, so that rounding errors do not break ties


def iterate_path(
    direction: str, regression: LabelRegression, fitter: SubsetFitter | None
) -> Iterator[Subset]:
    """Yield each subset of the path: by the errors of `fitter`, if any, then by Wilks' lambda."""
    if direction == FORWARD:
        return _iterate_forward(regression, fitter)
    return _iterate_backward(regression, fitter)


def check_backward_size(sample: Sample) -> None:
    row_count, column_count = sample.X.shape
    if column_count > min(MAX_BACKWARD_COLUMNS, row_count - 1):
        raise InputError(
            f"A backward path takes at most {MAX_BACKWARD_COLUMNS} columns, and fewer columns than "
            f"observations; the data have {column_count:,} columns and {row_count:,} observations. "
            "Use a forward path."
        )


@dataclass(frozen=True, slots=True)
class StepwiseSelector:
    """Without `size`, stops by partial F tests, or when the errors no longer decrease."""

    direction: str
    size: int | None
    predictors: Predictors
    learner: Learner | None  # whose errors are the criterion; None for Wilks' lambda

    def __call__(self, sample: Sample) -> list[int]:
        regression = LabelRegression(sample, self.predictors)
        fitter = None
        if self.learner:
            runner = ReplicateRunner(ExecutionOptions(n_jobs=1))
            fitter = SubsetFitter(sample, self.predictors, self.learner, sample.row_cost, runner)
        path = iterate_path(self.direction, regression, fitter)
        selected = next(path)
        while len(selected) != self.size and (step := next(path, None)):
            if self.size is None and not self._is_improvement(selected, step, regression, fitter):
                break
            selected = step
        return self.predictors.get_columns(selected)

    def _is_improvement(
        self,
        current: Subset,
        step: Subset,
        regression: LabelRegression,
        fitter: SubsetFitter | None,
    ) -> bool:
        if fitter:
            fits = fitter.fits
            return (fits[step].objective_value, len(step)) < (
                fits[current].objective_value,
                len(current),
            )
        if self.direction == FORWARD:
            return regression.test_nested_subsets(current, step).p < DEFAULT_P_ENTER
        return regression.test_nested_subsets(step, current).p > DEFAULT_P_REMOVE


def _iterate_forward(regression: LabelRegression, fitter: SubsetFitter | None) -> Iterator[Subset]:
    predictor_count = len(regression.predictors)
    subset: Subset = ()
    while len(subset) < predictor_count:
        candidates = np.delete(np.arange(predictor_count), subset).tolist()
        lambdas, _ = regression.evaluate_additions(subset, candidates)
        subset = _choose_step(subset, candidates, lambdas, fitter)
        yield subset
        if regression.compute_rank(subset) >= regression.row_count - 1:
            return  # these columns can separate any labels


def _iterate_backward(regression: LabelRegression, fitter: SubsetFitter | None) -> Iterator[Subset]:
    subset = tuple(range(len(regression.predictors)))
    if fitter:
        fitter.fit_subsets([subset])
    yield subset
    while len(subset) > 1:
        subset = _choose_step(subset, subset, regression.evaluate_removals(subset)[0], fitter)
        yield subset


def _choose_step(
    subset: Subset, candidates: Sequence[int], lambdas: Floats, fitter: SubsetFitter | None
) -> Subset:
    """Toggle the candidate that gives the fewest errors, then the lowest of `lambdas`."""
    lambdas = (lambdas / (lambdas.max() or 1)).round(LAMBDA_DECIMALS)
    if fitter:
        fits = fitter.fit_subsets([toggle_predictor(subset, index) for index in candidates])
        errors = np.array([fit.objective_value for fit in fits])
        lambdas[errors > errors.min()] = np.inf
    return toggle_predictor(subset, candidates[int(lambdas.argmin())])
