"""Fits of methods on every subset of the predictors, or on the subsets of stepwise paths."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

from numpy.typing import ArrayLike

from cutline.core.defaults import ALL_CORES
from cutline.core.errors import OptionError
from cutline.core.evaluation import sum_weights
from cutline.core.sample import Sample, check_two_classes
from cutline.core.validation import check_choice, check_integer, check_seed
from cutline.studies.execution.runner import (
    DirectoryPath,
    ExecutionOptions,
    ProgressCallback,
    ReplicateRunner,
)
from cutline.studies.fit_status import check_any_fit_succeeded
from cutline.studies.learners import Learner, Methods, make_learners
from cutline.studies.samples import make_study_sample
from cutline.studies.selection import size_limits
from cutline.studies.selection.all_subsets_result import SubsetModel, Subsets
from cutline.studies.selection.predictors import (
    Blocks,
    Subset,
    list_maximal_subsets,
    make_predictors,
)
from cutline.studies.selection.r_squared import LabelRegression
from cutline.studies.selection.resamples import MeanErrors, draw_large_resample, resample_models
from cutline.studies.selection.shinmura_layout import SHINMURA_METHODS
from cutline.studies.selection.stepwise import (
    BACKWARD,
    BY_ERRORS,
    BY_WILKS,
    CRITERIA,
    DIRECTIONS,
    FORWARD,
    check_backward_size,
    iterate_path,
)
from cutline.studies.selection.subset_fits import SubsetFitter
from cutline.studies.validation.splits import SHINMURA, make_splits

BOTH_DIRECTIONS = "both"
PATHS = (*DIRECTIONS, BOTH_DIRECTIONS)
PATH_MARKS = {FORWARD: "F", BACKWARD: "B"}
ORDERING_DIGITS = 12  # of R-squared, so that rounding errors do not reorder ties


def subsets(
    X: ArrayLike | Sample,
    y: ArrayLike | None = None,
    method: Methods = SHINMURA_METHODS,
    *,
    sample_weight: ArrayLike | None = None,
    weight_type: str | None = None,
    costs: Mapping[Any, float] | None = None,
    path: str | None = None,
    by: str | None = None,
    max_size: int | None = None,
    blocks: Blocks | None = None,
    resamples: int | None = None,
    seed: int = 0,
    n_jobs: int | None = ALL_CORES,
    scheduler: str | None = None,
    checkpoint: DirectoryPath | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Subsets:
    """Fit one or more methods on every subset of the predictors.

    Parameters
    ----------
    X, y, sample_weight, weight_type, costs, blocks, seed, n_jobs, scheduler, checkpoint, progress
        As in `validate`.
    method, **options
        As in `validate`. The default is "mnm", "revised-lp" and "revised-iplp".
    path : {"forward", "backward", "both"}, optional
        Fit only the subsets on this stepwise path.
    by : {"wilks", "errors"}, default="wilks"
        The path's criterion: Wilks' lambda, or the first method's training errors.
    max_size : int, optional
        The largest number of predictors in a subset.
    resamples : int, optional
        Also fit each subset on this many bootstrap resamples, for Shinmura's M1 and M2 and the
        out-of-bag error.

    Returns
    -------
    Subsets

    Raises
    ------
    InputError
        If the data or an argument is invalid, every fit fails, or the study is too large.

    Examples
    --------
    >>> import cutline
    >>> cutline.subsets(cutline.paper_table("banknote"), method="mnm").separating
    [['Bottom', 'Diagonal']]
    """
    sample = make_study_sample(X, y, sample_weight, weight_type, costs)
    check_two_classes(sample.classes, "A study of subsets")
    subset_options = SubsetOptions(path, by, max_size, blocks, resamples, check_seed(seed))
    learners = make_learners(method, options, subset_options.seed)
    runner = ReplicateRunner(ExecutionOptions(n_jobs, scheduler, checkpoint, progress))
    return SubsetStudy(sample, learners, subset_options, runner).compute_result()


@dataclass(frozen=True, slots=True)
class SubsetOptions:
    """The keywords of `subsets` with the same names."""

    path: str | None = None
    by: str | None = None
    max_size: int | None = None
    blocks: Blocks | None = None
    resamples: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.path is not None:
            check_choice("path", self.path, PATHS)
            check_choice("by", self.by or BY_WILKS, CRITERIA)
        elif self.by is not None:
            raise OptionError("by needs a forward or backward `path`.", "by", "path")
        if self.max_size is not None:
            check_integer("max_size", self.max_size)
        if self.resamples is not None:
            check_integer("resamples", self.resamples, 2)

    @property
    def directions(self) -> list[str]:
        return [direction for direction in DIRECTIONS if self.path in (direction, BOTH_DIRECTIONS)]


class SubsetStudy:
    """One run of `subsets`. The first learner determines a path by errors."""

    def __init__(
        self,
        sample: Sample,
        learners: list[Learner],
        options: SubsetOptions,
        runner: ReplicateRunner,
    ) -> None:
        self.sample = sample
        self.learners = learners
        self.options = options
        self.runner = runner
        self.predictors = make_predictors(sample, options.blocks)
        self.max_size = min(options.max_size or len(self.predictors), len(self.predictors))
        self._check_size()
        self.regression = LabelRegression(sample, self.predictors)
        resample_counts = draw_large_resample(sample, options.seed)
        self.resample_cost = resample_counts * sample.row_cost / sample.weight
        self.fitters = [
            SubsetFitter(sample, self.predictors, learner, self.resample_cost, runner)
            for learner in learners
        ]

    def compute_result(self) -> Subsets:
        options = self.options
        path_marks = self._trace_paths()
        levels = self._list_levels(path_marks)
        self._fit_levels(levels)
        r_squared = {
            subset: self.regression.compute_r_squared(subset)
            for level in levels
            for subset in level
        }
        ordered_subsets = sorted(
            r_squared, key=lambda subset: (-len(subset), -round(r_squared[subset], ORDERING_DIGITS))
        )
        statuses = [fitter.count_states(ordered_subsets) for fitter in self.fitters]
        check_any_fit_succeeded(statuses)
        mean_errors = self._resample_subsets(ordered_subsets)
        formulation = self.fitters[0].learner.make_formulation(self.sample)
        return Subsets(
            classes=self.sample.classes,
            costs=self.sample.costs,
            predictors=self.predictors.names,
            rows_used=len(self.sample.X),
            total=sum_weights(self.sample.row_cost),
            resample_total=sum_weights(self.resample_cost),
            by=(options.by or BY_WILKS) if options.path else None,
            resamples=options.resamples,
            seed=options.seed,
            models=[
                self._build_model(subset, r_squared[subset], path_marks.get(subset, ""), means)
                for subset, means in zip(ordered_subsets, mean_errors, strict=True)
            ],
            separating=None if options.path else _find_minimal_separating(self.fitters[0]),
            fit_statuses=statuses,
            formulation=formulation,
            features=self.sample.features if formulation.signs else (),
        )

    def _check_size(self) -> None:
        options = self.options
        predictor_count = len(self.predictors)
        if BACKWARD in options.directions:
            check_backward_size(self.sample)
        if options.path:
            model_count = size_limits.count_path_fits(
                predictor_count, self.max_size, options.directions, options.by
            )
        else:
            model_count = size_limits.count_all_subsets(predictor_count, self.max_size)
        execution = self.runner.options
        if execution.scheduler is not None or execution.checkpoint is not None:
            return  # the user has provided for a long run
        fit_count = model_count * (1 + (options.resamples or 0))
        median_size = min(predictor_count // 2 + 1, self.max_size)
        columns = self.predictors.get_columns(range(median_size))
        trial_sample = self.sample.take_columns(columns)
        for learner in self.learners:
            trial_learner = learner.restrict_signs(self.sample, columns)
            size_limits.check_estimated_duration(trial_sample, trial_learner, fit_count)

    def _trace_paths(self) -> dict[Subset, str]:
        """Return the subsets on the stepwise paths, each with the marks of its paths."""
        fitter = self.fitters[0] if self.options.by == BY_ERRORS else None
        path_marks: dict[Subset, str] = {}
        for direction in self.options.directions:
            step_limit = self.max_size if direction == FORWARD else None
            for subset in islice(iterate_path(direction, self.regression, fitter), step_limit):
                if len(subset) <= self.max_size:
                    path_marks[subset] = path_marks.get(subset, "") + PATH_MARKS[direction]
        return path_marks

    def _list_levels(self, path_marks: Mapping[Subset, str]) -> list[list[Subset]]:
        """Return the subsets to report, grouped by ascending size."""
        if self.options.path:
            sizes = sorted(set(map(len, path_marks)))
            return [[subset for subset in path_marks if len(subset) == size] for size in sizes]
        indices = range(len(self.predictors))
        return [list(combinations(indices, size)) for size in range(1, self.max_size + 1)]

    def _fit_levels(self, levels: list[list[Subset]]) -> None:
        def count_fits() -> int:
            return sum(len(fitter.fits) for fitter in self.fitters)

        initial_count = count_fits()
        total = sum(map(len, levels)) * len(self.fitters)
        # Progress is reported before the fitter stores the new fit, hence the 1.
        with self.runner.rescale_progress(lambda _: count_fits() - initial_count + 1, total):
            for fitter in self.fitters:
                fitter.fit_levels(levels)

    def _resample_subsets(self, ordered_subsets: list[Subset]) -> list[dict[str, MeanErrors]]:
        options = self.options
        if not options.resamples:
            return [{} for _ in ordered_subsets]
        splits = make_splits(self.sample, SHINMURA, options.seed, repeats=options.resamples)
        models = [self.predictors.get_columns(subset) for subset in ordered_subsets]
        return resample_models(self.sample, splits, models, self.learners, self.runner)

    def _build_model(
        self, subset: Subset, r_squared: float, path_mark: str, mean_errors: dict[str, MeanErrors]
    ) -> SubsetModel:
        columns = self.predictors.get_columns(subset)
        return SubsetModel(
            numbers=[predictor + 1 for predictor in subset],
            predictors=self.predictors.get_names(subset),
            features=[self.sample.features[column] for column in columns],
            r_squared=r_squared,
            path=path_mark,
            fits={fitter.learner.name: fitter.fits[subset] for fitter in self.fitters},
            resampled=mean_errors,
        )


def _find_minimal_separating(fitter: SubsetFitter) -> list[list[str]] | None:
    """Return the minimal subsets with no errors, or None if the method gives no lower bounds."""
    if all(fit.lower_bound is None for fit in fitter.fits.values()):
        return None
    separating = {subset for subset, fit in fitter.fits.items() if fit.errors == 0}
    return [
        fitter.predictors.get_names(subset)
        for subset in sorted(separating, key=lambda subset: (len(subset), subset))
        if separating.isdisjoint(list_maximal_subsets(subset))
    ]
