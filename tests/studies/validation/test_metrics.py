"""The metrics and the out-of-fold predictions of `validate`."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score

import cutline
from benchmarks.evaluation_simulations import Scenario, simulate_validation_coverage

X, y, _ = Scenario(100).draw_data(np.random.default_rng(0))


def test_out_of_fold_predictions_match_refitted_rules():
    result = cutline.validate(X, y, "fisher", costs={True: 3}, folds=5, repeats=1, n_jobs=1)
    method = result["fisher"]
    predictions = method.out_of_fold
    log_ratios = np.empty(len(y))
    for split in range(5):
        is_test = predictions.splits == split
        model = cutline.FisherDiscriminant(costs={True: 3}).fit(X[~is_test], y[~is_test])
        scores = model.decision_function(X[is_test])
        assert predictions.scores[is_test] == pytest.approx(scores)
        probabilities = model.predict_proba(X[is_test])[:, 1]
        assert predictions.probabilities[is_test] == pytest.approx(probabilities)
        log_ratios[is_test] = scores - np.log(y[~is_test].sum() / (~y[~is_test]).sum())
    assert method.confusion_matrix.tolist() == confusion_matrix(y, predictions.scores > 0).tolist()
    assert method.metrics["auc"].estimate == pytest.approx(roc_auc_score(y, log_ratios))
    assert method.metrics["sensitivity"].estimate == pytest.approx(1 - method.class_errors[1])


def test_pooled_auc_does_not_depend_on_each_fold_score_scale():
    class RescaledFisher(cutline.FisherDiscriminant):
        predict_proba = property()  # leaves only the decision function

        def decision_function(self, X):
            fold_constant = 50 * self.intercept_[0] % 10
            return super().decision_function(X) * np.exp(fold_constant) + 1e4 * fold_constant

    methods = {"plain": "fisher", "rescaled": RescaledFisher()}
    result = cutline.validate(X, y, methods, repeats=1, n_jobs=1)
    assert abs(result.auc_differences[0].difference) < 0.01
    assert roc_auc_score(y, result["rescaled"].out_of_fold.scores) < 0.7


def test_constant_rule_has_auc_of_one_half_in_leave_one_out():
    result = cutline.validate(np.ones((20, 1)), np.arange(20) < 8, "fisher", scheme="loo", n_jobs=1)
    assert result["fisher"].metrics["auc"].estimate == pytest.approx(0.5)


def test_estimator_probabilities_exclude_the_costs():
    result = cutline.validate(X, y, LogisticRegression(), costs={True: 5}, repeats=1, n_jobs=1)
    assert result.methods[0].out_of_fold.probabilities.mean() == pytest.approx(y.mean(), abs=0.05)


def test_exported_rows_skip_zero_weights():
    weight = np.arange(len(y)) % 4
    table = cutline.validate(X, y, "fisher", sample_weight=weight, n_jobs=1).tabulate_scores()
    assert [row[:2] for row in table.rows] == [(row, y[row]) for row in np.flatnonzero(weight)]


def test_single_holdout_allows_for_groups():
    rows = np.arange(len(y)).repeat(20)
    result = cutline.validate(X[rows], y[rows], "fisher", groups=rows, scheme="holdout", n_jobs=1)
    assert np.ptp(result["fisher"].interval) > 0.2  # 30 groups; 600 independent rows give 0.07


@pytest.mark.parametrize("scenario", [Scenario(100), Scenario(200, 1.5, True, group_size=5)])
def test_repeated_cross_validation_has_nominal_coverage(scenario):
    coverage = simulate_validation_coverage(scenario, 80, folds=5, repeats=2)
    assert min(coverage.values()) >= 0.88, coverage
