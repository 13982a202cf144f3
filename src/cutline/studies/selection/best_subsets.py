"""The subset of each size with the fewest errors, and proof that no other has fewer."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from numpy.typing import ArrayLike

from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.evaluation import sum_weights
from cutline.core.formulation import ERRORS, Signs, make_formulation
from cutline.core.sample import Sample
from cutline.core.validation import check_integer
from cutline.exact.search.termination import Termination
from cutline.feature_selection.max_features import find_constrained_subsets
from cutline.studies.samples import make_study_sample
from cutline.studies.selection.best_subsets_result import BestSubsets, SelectedModel
from cutline.studies.selection.predictors import Blocks, make_predictors


def best_subsets(
    X: ArrayLike | Sample,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    weight_type: str | None = None,
    costs: Mapping[Any, float] | None = None,
    objective: str = ERRORS,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    signs: Signs | None = None,
    max_size: int | None = None,
    blocks: Blocks | None = None,
    time_limit: float | None = DEFAULT_TIME_LIMIT,
    node_limit: int | None = None,
    n_jobs: int | None = ALL_CORES,
    progress: Callable[[int, float], None] | None = None,
) -> BestSubsets:
    """Find, for each size, the predictors whose linear rule has the fewest errors, with proof.

    Parameters
    ----------
    X, y, sample_weight, weight_type, costs, blocks
        As in `validate`. Nothing is resampled, so both weight types give the same result.
    objective, min_sensitivity, min_specificity, signs
        As in `solve`.
    max_size : int, optional
        The largest size; by default, all predictors. With at least as many predictors as
        observations, the default ends at the first size with no errors or, after a stop, with
        the fewest found.
    time_limit : float or None, default=60
        Seconds for all sizes together.
    node_limit : int, optional
        Search nodes for all sizes together.
    n_jobs : int, default=-1
        Number of threads; -1 for all cores.
    progress : callable, optional
        Called with the size being searched and its fewest errors so far.

    Returns
    -------
    BestSubsets
        After a limit or Ctrl-C, each unproven size has the best subset found and a lower bound.

    Raises
    ------
    InputError
        If the data or an argument is invalid.

    Examples
    --------
    >>> import cutline
    >>> result = cutline.best_subsets(cutline.paper_table("iris"), max_size=2)
    >>> [model.errors for model in result.models]
    [6, 3]
    """
    sample = make_study_sample(X, y, sample_weight, weight_type, costs)
    formulation = make_formulation(
        sample,
        objective=objective,
        min_sensitivity=min_sensitivity,
        min_specificity=min_specificity,
        signs=signs,
    )
    termination = Termination(time_limit, node_limit)
    predictors = make_predictors(sample, blocks)
    row_count = len(sample.X)
    largest_size = min(len(predictors), row_count - 1)  # more predictors cannot raise the rank
    if max_size is not None:
        largest_size = min(check_integer("max_size", max_size), largest_size)
    stops_at_minimum = max_size is None and len(predictors) >= row_count

    sizes = range(1, largest_size + 1)

    def report_errors(size: int, errors: float, _lower_bound: float) -> None:
        if progress is not None:
            progress(size, errors)

    search = find_constrained_subsets(
        sample, formulation, predictors.blocks, sizes, termination, n_jobs, report_errors
    )
    models = []
    with closing(search):
        for best in search:
            models.append(
                SelectedModel.from_solution(best.subset, best.solution, sample, predictors)
            )
            if stops_at_minimum and best.is_last:
                break
    return BestSubsets(
        classes=sample.classes,
        costs=sample.costs,
        predictor_count=len(predictors),
        rows_used=row_count,
        total=sum_weights(sample.row_cost),
        stopped=termination.reason,
        models=models,
        formulation=formulation,
        features=sample.features if formulation.signs else (),
    )
