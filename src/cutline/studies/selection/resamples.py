"""Shinmura's resampling of many models: one large resample, and his "100-fold" bootstrap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, groupby

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.evaluation import find_misclassified
from cutline.core.rule import LinearRule
from cutline.core.sample import UNIT_COSTS, Sample
from cutline.studies.execution.runner import ReplicateRunner
from cutline.studies.execution.seeding import make_rng
from cutline.studies.execution.tasks import ReplicateResult
from cutline.studies.fit_status import (
    FitState,
    FitStatusCounts,
    count_fit_states,
    encode_fit_states,
)
from cutline.studies.learners import Learner, LearnerResult
from cutline.studies.samples import has_integer_weights
from cutline.studies.validation.splits import Splits

LARGE_RESAMPLE_SIZE = 20_000
# Beyond these sizes, a batch fit is no faster than separate fits.
MAX_BATCH_ROWS = 1000
MAX_BATCH_MODELS = 64


@dataclass(frozen=True, slots=True)
class MeanErrors:
    """One method's error rates on one subset, averaged over the resamples.

    Attributes
    ----------
    m1 : float
        On the resample that trained the rule.
    m2 : float
        On all resamples pooled, which repeats the training observations.
    out_of_bag : float
        On the observations that the resample excluded.
    """

    m1: float
    m2: float
    out_of_bag: float
    fit_status: FitStatusCounts


def draw_large_resample(sample: Sample, seed: int) -> Floats:
    """Return each row's count in a stratified resample of `LARGE_RESAMPLE_SIZE` draws."""
    rng = make_rng(seed)
    weight = sample.weight
    positive_count = round(LARGE_RESAMPLE_SIZE * weight[sample.positive].sum() / weight.sum())
    counts = np.zeros(len(weight))
    for is_member, draw_count in (
        (~sample.positive, LARGE_RESAMPLE_SIZE - positive_count),
        (sample.positive, positive_count),
    ):
        probabilities = weight[is_member] / weight[is_member].sum()
        counts[is_member] = rng.multinomial(draw_count, probabilities)
    return counts


def resample_models(
    sample: Sample,
    splits: Splits,
    models: Sequence[Sequence[int]],
    learners: list[Learner],
    runner: ReplicateRunner,
) -> list[dict[str, MeanErrors]]:
    """Fit every learner on every model, given by its columns, on each of the bootstrap `splits`."""
    task = _ResampleTask(sample, splits, splits.compute_pooled_weights(), models, learners)
    statuses = [FitStatusCounts(learner.name) for _ in models for learner in learners]
    # Columns: the resample, the pooled resamples, and the out-of-bag observations.
    error_costs = np.zeros((len(statuses), 3))
    total_costs = np.zeros(3)
    for replicate in runner.run_task(task, len(splits)):
        error_costs += replicate["error_costs"]
        total_costs += replicate["total_costs"]
        count_fit_states(statuses, replicate)
    with np.errstate(invalid="ignore"):  # tiny samples may have no out-of-bag observation
        rates = (error_costs / total_costs).tolist()
    means = [
        MeanErrors(m1, m2, out_of_bag, status)
        for (m1, m2, out_of_bag), status in zip(rates, statuses, strict=True)
    ]
    return [
        {mean.fit_status.method: mean for mean in model_means}
        for model_means in batched(means, len(learners), strict=True)
    ]


@dataclass(frozen=True, slots=True)
class _ResampleTask:
    sample: Sample
    splits: Splits
    pooled_weight: Floats
    models: Sequence[Sequence[int]]
    learners: list[Learner]

    def __call__(self, index: int) -> ReplicateResult:
        sample = self.sample
        train_weight, test_weight = self.splits[index]
        train = self.splits.make_training_sample(sample, train_weight)
        # All three samples are reweightings of the same rows, so one evaluation serves them all.
        weights = np.array([train_weight, self.pooled_weight, test_weight])
        row_costs = weights * sample.row_cost / sample.weight
        # Resamples of weighted rows differ in total cost, but count equally in the mean M1.
        row_costs[0] *= sample.row_cost.sum() / row_costs[0].sum()
        batch_rules = [_fit_batches(learner, train, self.models) for learner in self.learners]
        error_costs = []
        states = []
        for model_index, columns in enumerate(self.models):
            model_train = train.take_columns(columns)
            model_sample = sample.take_columns(columns)
            for learner, rules in zip(self.learners, batch_rules, strict=True):
                if model_index in rules:
                    result = _evaluate_rule(rules[model_index], model_sample)
                else:
                    restricted = learner.restrict_signs(sample, columns)
                    result = restricted.fit_and_evaluate(model_train, model_sample)
                error_costs.append(row_costs @ result.is_misclassified)
                states.append((result.state, result.failure_message))
        return encode_fit_states(states) | {
            "error_costs": np.array(error_costs),
            "total_costs": row_costs.sum(axis=1),
        }


def _evaluate_rule(rule: LinearRule, sample: Sample) -> LearnerResult:
    return LearnerResult(find_misclassified(rule, sample.X, sample.positive), FitState.FITTED)


def _fit_batches(
    learner: Learner, train: Sample, models: Sequence[Sequence[int]]
) -> dict[int, LinearRule]:
    """Return, by index, the rules of those `models` that the learner can fit in batches."""
    fit_batch = learner.get_batch_fit_function()
    is_small = train.weight.sum() <= MAX_BATCH_ROWS
    if not (fit_batch and is_small and train.costs == UNIT_COSTS):
        return {}
    if not has_integer_weights(train.weight):
        return {}
    counts = train.weight.astype(np.int64)
    X = train.X.repeat(counts, axis=0)
    positive = train.positive.repeat(counts)

    def get_batch_key(index: int) -> tuple[int, int]:
        return len(models[index]), index // MAX_BATCH_MODELS

    rules = {}
    for _, batch in groupby(range(len(models)), get_batch_key):
        indices = list(batch)
        coefs, intercepts = fit_batch(X.T[[models[index] for index in indices]].mT, positive)
        for index, coef, intercept in zip(indices, coefs, intercepts.tolist(), strict=True):
            if not math.isnan(intercept):
                rules[index] = LinearRule(coef, intercept)
    return rules
