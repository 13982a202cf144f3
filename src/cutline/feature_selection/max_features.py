"""The exact search for the best subsets, for each objective and with any other constraints."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cutline.core.errors import OptionError
from cutline.core.fit import Fit
from cutline.core.formulation import Formulation
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.solution import Progress
from cutline.exact.search.termination import Termination
from cutline.exact.solve import describe_unused_columns, restore_objective, split_options
from cutline.feature_selection.best_subset import SizeProgress, SubsetSolution, find_best_subsets
from cutline.feature_selection.subset_enumeration import enumerate_best_subsets
from cutline.kernels.compilation import get_running_time


def fit_max_features(fit_all_features: Callable[..., Fit], sample: Sample, **options: Any) -> Fit:
    """Fit the best rule on at most `max_features` predictors. Other keywords are `fit_mnm`'s."""
    formulation, search_options = split_options(sample, options)
    size = options.pop("max_features")
    blocks = sample.list_predictor_columns()
    if size >= len(blocks):
        fit = fit_all_features(sample, **options)
        assert fit.solution is not None
        return replace(fit, solution=replace(fit.solution, formulation=formulation))
    for name in ("checkpoint", "scheduler"):
        if options.get(name) is not None:
            raise OptionError(f"{name} does not go with `max_features`.", name, "max_features")
    termination = Termination(search_options.time_limit, search_options.node_limit)
    progress = None
    if search_options.progress is not None:
        progress = partial(_report_progress, search_options.progress, termination)
    (best,) = find_constrained_subsets(
        sample, formulation, blocks, [size], termination, search_options.n_jobs, progress
    )
    coef = np.zeros(len(sample.features))
    coef[best.columns] = best.solution.coef
    solution = replace(
        best.solution,
        rule=LinearRule(coef, best.solution.intercept),
        unused=tuple(best.columns[index] for index in best.solution.unused),
        max_features=formulation.max_features,
        proof_plan=None,
    )
    notes = describe_unused_columns(sample.take_columns(best.columns), best.solution)
    return Fit(solution.rule, notes, {"columns": best.columns}, solution, solution.optimal)


def find_constrained_subsets(
    sample: Sample,
    formulation: Formulation,
    blocks: Sequence[Sequence[int]],
    sizes: Sequence[int],
    termination: Termination,
    n_jobs: int | None,
    progress: SizeProgress | None = None,
) -> Generator[SubsetSolution]:
    """Like `find_best_subsets`, with the objective, the floor and the signs of `formulation`."""

    def report_objective(size: int, cost: float, lower_bound: float) -> None:
        if progress is not None:
            objective = formulation.convert_cost(sample, cost)
            progress(size, objective, formulation.convert_cost(sample, lower_bound))

    find_subsets: Callable[..., Generator[SubsetSolution]] = find_best_subsets
    if formulation.has_side_constraints:
        find_subsets = partial(enumerate_best_subsets, formulation.take_constraints())
    weighted_sample = formulation.apply_objective(sample)
    search = find_subsets(weighted_sample, blocks, sizes, termination, n_jobs, report_objective)
    with closing(search):
        for best in search:
            selected = sample.take_columns(best.columns)
            yield best._replace(solution=restore_objective(best.solution, selected, formulation))


def _report_progress(
    progress: Callable[[Progress], None],
    termination: Termination,
    _size: int,
    objective: float,
    lower_bound: float,
) -> None:
    seconds = get_running_time() - termination.start_time
    progress(Progress(objective, lower_bound, termination.node_count, seconds))
