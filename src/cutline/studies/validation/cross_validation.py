"""The test error of methods, by cross-validation, a hold-out or the bootstrap."""

import math
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import Ints
from cutline.core.defaults import ALL_CORES
from cutline.core.limits import FOLD_BUDGET, get_seconds, replace_seconds
from cutline.core.sample import Sample
from cutline.core.validation import check_range, check_seed
from cutline.methods import MNM
from cutline.metrics.diagnostic import check_prevalence
from cutline.studies.execution.runner import (
    DirectoryPath,
    ExecutionOptions,
    ProgressCallback,
    ReplicateRunner,
)
from cutline.studies.learners import Learner, Methods, Selector, make_learners
from cutline.studies.samples import make_study_sample
from cutline.studies.selection.partial_f import Included
from cutline.studies.selection.predictors import Blocks
from cutline.studies.selection.selectors import SelectionOptions, attach_selectors
from cutline.studies.validation.accumulator import ValidationAccumulator
from cutline.studies.validation.replicates import ValidationTask
from cutline.studies.validation.result import Validation
from cutline.studies.validation.splits import KFOLD, SHINMURA, make_splits

BUDGET_RANGE = (0.001, 1e9)  # seconds


def validate(
    X: ArrayLike | Sample,
    y: ArrayLike | None = None,
    method: Methods = MNM,
    *,
    sample_weight: ArrayLike | None = None,
    weight_type: str | None = None,
    costs: Mapping[Any, float] | None = None,
    scheme: str = KFOLD,
    folds: int | None = None,
    repeats: int | None = None,
    test_size: float | None = None,
    groups: ArrayLike | None = None,
    select: str | Selector | None = None,
    by: str | None = None,
    size: int | None = None,
    p_enter: float | None = None,
    p_remove: float | None = None,
    include: Included = (),
    blocks: Blocks | None = None,
    prevalence: float | None = None,
    budget: float | None = None,
    seed: int = 0,
    n_jobs: int | None = ALL_CORES,
    scheduler: str | None = None,
    checkpoint: DirectoryPath | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Validation:
    """Estimate the test error of one or more methods, all on the same splits.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features), or Sample
        The observations. A `Sample` also supplies `y`, the weights and the costs.
    y : array-like of shape (n_samples,)
        Labels of two or more classes.
    method : str, (str, dict), estimator, list or dict, default="mnm"
        A method's name, a (name, options) pair or a scikit-learn estimator; a list of these; or
        a dict from labels to them.
    sample_weight : array-like of shape (n_samples,), optional
    weight_type : {"sampling", "frequency"}, optional
        "sampling" keeps a weighted row whole; "frequency" splits a row of integer weight k as k
        observations. The default is "sampling", or the type of a `Sample`.
    costs : dict, optional
        Maps a label to the cost of misclassifying an observation of that class.
    scheme : {"kfold", "loo", "holdout", "bootstrap", "shinmura"}, default="kfold"
        "shinmura" is the bootstrap with his M1, M2 and coefficient intervals.
    folds : int, default=10
        For "kfold".
    repeats : int, optional
        By default 5 for "kfold", 1 for "holdout", 200 for "bootstrap" and 100 for "shinmura".
    test_size : float, default=0.3
        For "holdout".
    groups : array-like of shape (n_samples,), optional
        Rows with the same label are never on both sides of a split.
    select : {"stepwise", "forward", "backward", "best"} or callable, optional
        Predictor selection, repeated on each training set. A callable maps a `Sample` to column
        indices.
    by : {"wilks", "errors"}, default="wilks"
        The criterion of a forward or backward selection.
    size : int, optional
        Number of predictors to select; by default it is chosen on each training set.
    p_enter, p_remove, include
        For "stepwise", as in `stepwise`.
    blocks : dict, optional
        Columns that count as one predictor, such as `{"site": [2, 3]}`.
    prevalence : float, optional
        The fraction of the positive class in a population, at which to add the PPV and NPV.
    budget : float, optional
        Seconds for the whole study, which then reports the completed splits.
    seed : int, default=0
    n_jobs : int, default=-1
        Number of worker processes; -1 for all cores.
    scheduler : str, optional
        Address of a Dask scheduler.
    checkpoint : str or path-like, optional
        Directory in which to save completed replicates, and from which to resume.
    progress : callable, optional
        Called with the completed and the total number of steps.
    **options
        Passed to the methods that accept them, such as `priors`. Without `time_limit` or
        `node_limit`, each search gets a fixed amount of work: enough for a good rule.

    Returns
    -------
    Validation

    Raises
    ------
    InputError
        If the data or an argument is invalid, or every fit fails.

    Examples
    --------
    >>> import cutline
    >>> result = cutline.validate(cutline.paper_table("iris"), method="fisher", scheme="loo")
    >>> result["fisher"].error
    0.03
    """
    sample = make_study_sample(X, y, sample_weight, weight_type, costs, groups)
    seed = check_seed(seed)
    prevalence = check_prevalence(prevalence, sample.classes)
    execution = ExecutionOptions(n_jobs, scheduler, checkpoint, progress)
    splits = make_splits(sample, scheme, seed, folds=folds, repeats=repeats, test_size=test_size)

    learners = [replace(item, needs_scores=True) for item in make_learners(method, options, seed)]
    learners = [_apply_fold_budget(learner) for learner in learners]
    if len(splits) == 1 and scheduler is None:  # a single replicate leaves the cores to its fit
        learners = [learner.with_supported_options(n_jobs=n_jobs or 1) for learner in learners]
    if budget is not None:
        budget = check_range("budget", budget, *BUDGET_RANGE)
        fit_time_limit = budget / splits.folds / len(learners)
        learners = [_cap_time_limit(learner, fit_time_limit) for learner in learners]
    selection = SelectionOptions(select, by, size, blocks, p_enter, p_remove, include)
    learners = attach_selectors(learners, sample, selection, seed)

    pooled_weight = splits.compute_pooled_weights() if scheme == SHINMURA else None
    task = ValidationTask(sample, splits, learners, pooled_weight)
    accumulator = ValidationAccumulator(
        task, _find_input_rows(X, sample_weight, sample), prevalence
    )
    _run_replicates(task, accumulator, ReplicateRunner(execution), budget or math.inf)
    return accumulator.build_result()


def _find_input_rows(
    X: ArrayLike | Sample, sample_weight: ArrayLike | None, sample: Sample
) -> Ints:
    """Return the index in `X` of each row of `sample`, which lacks the rows of weight 0."""
    weight = X.weight if isinstance(X, Sample) else sample_weight
    return np.flatnonzero(sample.weight if weight is None else np.asarray(weight, float))


def _apply_fold_budget(learner: Learner) -> Learner:
    if not learner.has_default_limit:
        return learner
    return learner.with_supported_options(time_limit=FOLD_BUDGET)


def _cap_time_limit(learner: Learner, max_seconds: float) -> Learner:
    time_limit = learner.options.get("time_limit")
    seconds = min(get_seconds(time_limit) or math.inf, max_seconds)
    return learner.with_supported_options(time_limit=replace_seconds(time_limit, seconds))


def _run_replicates(
    task: ValidationTask, accumulator: ValidationAccumulator, runner: ReplicateRunner, budget: float
) -> None:
    deadline = None
    with closing(runner.run_task(task, len(task.splits))) as replicates:
        for replicate in replicates:
            accumulator.add_replicate(replicate)
            if deadline is None:  # the clock starts after the first replicate, which may compile
                deadline = time.monotonic() + budget
            elif time.monotonic() > deadline:
                break
