"""A permutation test of a method's training errors."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.defaults import ALL_CORES
from cutline.core.display import Reported
from cutline.core.errors import FitError, InputError
from cutline.core.evaluation import sum_weights
from cutline.core.sample import FREQUENCY_WEIGHTS, Sample, check_two_classes
from cutline.core.validation import check_integer, check_seed
from cutline.methods import MNM
from cutline.studies.execution.runner import (
    DirectoryPath,
    ExecutionOptions,
    ProgressCallback,
    ReplicateRunner,
)
from cutline.studies.execution.seeding import make_rng
from cutline.studies.execution.tasks import ReplicateResult
from cutline.studies.fit_status import (
    FitState,
    FitStatusCounts,
    count_fit_states,
    encode_fit_states,
)
from cutline.studies.learners import Learner, LearnerResult, Methods, Selector, make_learners
from cutline.studies.samples import make_study_sample, reweight_sample
from cutline.studies.selection.partial_f import Included
from cutline.studies.selection.predictors import Blocks
from cutline.studies.selection.selectors import SelectionOptions, attach_selectors
from cutline.studies.validation.sampling_units import SamplingUnits, make_sampling_units

TIE_RTOL = 1e-9  # a search that ties is repeated with a threshold this much lower


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class PermutationTest(Reported):
    """The result of `permutation_test`.

    Attributes
    ----------
    errors : float
        Training errors on the observed labels.
    extreme_count : int
        Permutations with at most as many errors, including the undecided ones.
    undecided : int
        Permutations whose fit failed or was stopped by a limit.
    p_value : float
        Conservative: ties and undecided permutations count as extreme.
    p_value_ties_split : float
        With ties broken at random, so uniform under the null hypothesis.
    """

    method: str
    classes: tuple[Any, ...]
    costs: tuple[float, ...]
    errors: float
    permutations: int
    extreme_count: int
    undecided: int
    p_value: float
    p_value_ties_split: float
    fit_status: FitStatusCounts

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return asdict(self)


def permutation_test(
    X: ArrayLike | Sample,
    y: ArrayLike | None = None,
    method: Methods = MNM,
    *,
    sample_weight: ArrayLike | None = None,
    weight_type: str | None = None,
    costs: Mapping[Any, float] | None = None,
    permutations: int = 199,
    select: str | Selector | None = None,
    by: str | None = None,
    size: int | None = None,
    p_enter: float | None = None,
    p_remove: float | None = None,
    include: Included = (),
    blocks: Blocks | None = None,
    seed: int = 0,
    n_jobs: int | None = ALL_CORES,
    scheduler: str | None = None,
    checkpoint: DirectoryPath | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> PermutationTest:
    """Test whether a method makes fewer training errors than it does on permuted labels.

    Parameters
    ----------
    X, y, sample_weight, weight_type, costs, seed, n_jobs, scheduler, checkpoint, progress
        As in `validate`. A sampling weight is permuted together with its label.
    method, **options
        As in `validate`, but only one method.
    permutations : int, default=199
    select, by, size, blocks, p_enter, p_remove, include
        As in `validate`. The selection is repeated on each permutation.

    Returns
    -------
    PermutationTest

    Raises
    ------
    InputError
        If the data or an argument is invalid, or the fit on the observed labels fails.

    Examples
    --------
    >>> import cutline
    >>> cutline.permutation_test(cutline.paper_table("iris"), permutations=19).p_value
    0.05
    """
    sample = make_study_sample(X, y, sample_weight, weight_type, costs)
    check_two_classes(sample.classes, "A permutation test")
    seed = check_seed(seed)
    permutations = check_integer("permutations", permutations)
    runner = ReplicateRunner(ExecutionOptions(n_jobs, scheduler, checkpoint, progress))
    learners = make_learners(method, options, seed)
    if len(learners) > 1:
        raise InputError(f"method has {len(learners)} entries; a permutation test takes one.")
    selection = SelectionOptions(select, by, size, blocks, p_enter, p_remove, include)
    [learner] = attach_selectors(learners, sample, selection, seed)

    observed, errors = _count_training_errors(learner, sample)
    if observed.state == FitState.FAILED:
        raise FitError(observed.failure_message)
    status = FitStatusCounts(learner.name)
    status.add_counts(fits=1, failed=0, unproven=observed.state == FitState.UNPROVEN, reason="")
    task = _PermutationTask(sample, make_sampling_units(sample), learner, errors, seed)
    return _run_permutations(task, permutations, runner, status)


@dataclass(frozen=True, slots=True)
class _PermutationTask:
    sample: Sample
    units: SamplingUnits
    learner: Learner
    observed_errors: float
    seed: int

    def __call__(self, index: int) -> ReplicateResult:
        rng = make_rng(self.seed, index)
        if self.sample.weight_type == FREQUENCY_WEIGHTS:
            permuted = _permute_observations(self.sample, self.units, rng)
        else:
            permuted = _permute_rows(self.sample, rng)
        result, errors = self._compare_with_observed(permuted)
        states = encode_fit_states([(result.state, result.failure_message)])
        return states | {"errors": np.array(errors)}

    def _compare_with_observed(self, sample: Sample) -> tuple[LearnerResult, float]:
        """Fit on `sample`. An exact search stops once its side of `observed_errors` is proven."""
        if not self.learner.is_exact:
            return _count_training_errors(self.learner, sample)
        learner = replace(self.learner, decision_threshold=self.observed_errors)
        result, errors = _count_training_errors(learner, sample)
        if errors == self.observed_errors > 0:  # the minimum may tie, or be lower
            learner = replace(learner, decision_threshold=self.observed_errors * (1 - TIE_RTOL))
            strict_result, strict_errors = _count_training_errors(learner, sample)
            if strict_errors < self.observed_errors:
                return strict_result, strict_errors
        return result, errors


def _run_permutations(
    task: _PermutationTask, permutations: int, runner: ReplicateRunner, status: FitStatusCounts
) -> PermutationTest:
    undecided_count = 0
    below_count = 0
    tie_count = 0
    for replicate in runner.run_task(task, permutations):
        count_fit_states([status], replicate)
        if not replicate["state_counts"][0, FitState.FITTED]:
            undecided_count += 1
        elif replicate["errors"] < task.observed_errors:
            below_count += 1
        elif replicate["errors"] == task.observed_errors:
            tie_count += 1
    extreme_count = undecided_count + below_count + tie_count
    random_rank = undecided_count + below_count + int(make_rng(task.seed).integers(tie_count + 1))
    return PermutationTest(
        method=task.learner.name,
        classes=task.sample.classes,
        costs=task.sample.costs,
        errors=task.observed_errors,
        permutations=permutations,
        extreme_count=extreme_count,
        undecided=undecided_count,
        p_value=(extreme_count + 1) / (permutations + 1),
        p_value_ties_split=(random_rank + 1) / (permutations + 1),
        fit_status=status,
    )


def _count_training_errors(learner: Learner, sample: Sample) -> tuple[LearnerResult, float]:
    result = learner.fit_and_evaluate(sample, sample)
    return result, sum_weights(sample.row_cost[result.is_misclassified])


def _permute_rows(sample: Sample, rng: np.random.Generator) -> Sample:
    """Permute the (label, weight) pairs against the rows of X.

    Weights often depend on the class, as in a case-control study. Left with X, they would change
    the class totals, and make any observed count look significant.
    """
    positives_first = np.argsort(~sample.positive, kind="stable")
    source_rows = np.empty_like(positives_first)
    source_rows[rng.permutation(len(sample.X))] = positives_first
    permuted = replace(
        sample, class_indices=sample.positive[source_rows], weight=sample.weight[source_rows]
    )
    # Ordered by class, as `_permute_observations` orders them, so that unit weights agree.
    return permuted.take_rows(np.argsort(permuted.positive, kind="stable"))


def _permute_observations(sample: Sample, units: SamplingUnits, rng: np.random.Generator) -> Sample:
    """Permute the labels of single observations, which can divide a row between the classes."""
    positive_weight = units.sample_without_replacement(rng, len(units.strata[1]))
    doubled = replace(
        sample, X=np.tile(sample.X, (2, 1)), class_indices=np.repeat([False, True], len(sample.X))
    )
    negative_weight = sample.weight - positive_weight
    return reweight_sample(doubled, np.concatenate([negative_weight, positive_weight]))
