"""One replicate of a validation: fit every learner on a split, and count its errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.evaluation import compute_confusion_matrix
from cutline.core.sample import Sample
from cutline.core.statistics.moments import build_class_masks
from cutline.studies.execution.tasks import ReplicateResult
from cutline.studies.fit_status import encode_fit_states
from cutline.studies.learners import Learner, LearnerResult, cache_selection, make_failed_result
from cutline.studies.scoring import score_majority_rule
from cutline.studies.validation.splits import Splits


@dataclass(frozen=True, slots=True)
class ValidationTask:
    """Returns these arrays for a split, beside the fit states:

    test_weights (classes)
        Total weight of the test set.
    error_weights (learners, classes)
        Total weight of the misclassified test rows.
    joint_error_costs (learners, learners)
        Total cost of the test rows that both learners misclassify.
    training_errors (learners)
        Weighted error rate on the training set.
    confusion_matrices (learners, classes, classes)
        Total weight of the test rows by actual and predicted class.
    test_rows, row_weights (test rows), row_errors (learners, test rows)
        The test rows' indices, their weights, and whether they are misclassified.
    row_scores, row_log_odds (learners, test rows), prior_log_odds (learners)
        With two classes: the fields of `SplitScores`.
    selections (learners, features)
        With a selector: 1 for each selected feature.
    pooled_errors (learners), coefficients (learners, features + 1)
        With `pooled_weight`: the weighted error rate under those weights, and the rule.
    """

    sample: Sample
    splits: Splits
    learners: list[Learner]
    pooled_weight: Floats | None

    def __call__(self, index: int) -> ReplicateResult:
        sample = self.sample
        train_weight, test_weight = self.splits[index]
        train = self.splits.make_training_sample(sample, train_weight)
        results = self._fit_learners(train)

        is_misclassified = np.array([result.is_misclassified for result in results])
        class_cost = np.take(sample.costs, sample.class_indices)
        train_cost = train_weight * class_cost
        class_weights = build_class_masks(sample.class_indices) * test_weight
        error_costs = is_misclassified * (test_weight * class_cost)
        states = [(result.state, result.failure_message) for result in results]
        replicate = encode_fit_states(states) | {
            "test_weights": class_weights.sum(axis=1),
            "error_weights": is_misclassified @ class_weights.T,
            "joint_error_costs": error_costs @ is_misclassified.T,
            "training_errors": is_misclassified @ train_cost / train_cost.sum(),
        }
        replicate |= self._encode_test_rows(results, train, test_weight)
        feature_count = len(sample.features)
        if self.learners[0].selector:
            replicate["selections"] = _encode_selections(results, feature_count)
        if self.pooled_weight is not None:
            pooled_cost = self.pooled_weight * class_cost
            replicate["pooled_errors"] = is_misclassified @ pooled_cost / pooled_cost.sum()
            replicate["coefficients"] = np.array(
                [result.get_coefficients(feature_count) for result in results]
            )
        return replicate

    def _encode_test_rows(
        self, results: Sequence[LearnerResult], train: Sample, test_weight: Floats
    ) -> ReplicateResult:
        rows = np.flatnonzero(test_weight)
        weight = test_weight[rows]
        class_indices = self.sample.class_indices[rows]
        scored = [result.scores or score_majority_rule(train, self.sample) for result in results]
        scores = np.array([item.scores[rows] for item in scored])
        errors = np.array([result.is_misclassified[rows] for result in results])
        matrices = [
            compute_confusion_matrix(method_scores, method_errors, class_indices, weight)
            for method_scores, method_errors in zip(scores, errors, strict=True)
        ]
        arrays: ReplicateResult = {
            "confusion_matrices": np.array(matrices),
            "test_rows": rows,
            "row_weights": weight,
            "row_errors": errors,
        }
        if self.sample.is_binary:
            arrays["row_scores"] = scores
            arrays["row_log_odds"] = np.array([item.log_odds for item in scored])[:, rows]
            arrays["prior_log_odds"] = np.array([item.prior_log_odds for item in scored])
        return arrays

    def _fit_learners(self, train: Sample) -> list[LearnerResult]:
        """Evaluate on the whole sample, of which the training and test sets are reweightings."""
        if not np.bincount(train.class_indices, minlength=len(train.classes)).all():
            failure = make_failed_result(train, self.sample, "A training set lacks a class.")
            return [failure] * len(self.learners)
        learners = cache_selection(self.learners, train)
        return [learner.fit_and_evaluate(train, self.sample) for learner in learners]


def _encode_selections(results: Sequence[LearnerResult], feature_count: int) -> Floats:
    selections = np.zeros((len(results), feature_count))
    for indicators, result in zip(selections, results, strict=True):
        indicators[list(result.columns or ())] = 1
    return selections
