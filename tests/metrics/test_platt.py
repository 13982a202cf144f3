"""The probabilities of saved rules."""

import numpy as np
import pytest
from scipy.special import expit

import cutline
from benchmarks.evaluation_simulations import Scenario, simulate_confidence


def save_and_load_rule(model, directory):
    cutline.save_rule(model, directory / "rule.json")
    return cutline.load_rule(directory / "rule.json")


@pytest.mark.parametrize("setting", [(20, 5, 1), (30, 10, 0), (20, 10, 2), (20, 60, 0)])
def test_minimum_error_rule_is_not_overconfident_on_small_data(setting):
    result = simulate_confidence(*setting, trial_count=10)
    assert result.confidence <= result.accuracy + 0.04
    assert result.confidence < result.uncorrected_confidence


@pytest.mark.parametrize("costs", [None, {True: 4}])
def test_calibration_recovers_true_probabilities_whatever_the_costs(tmp_path, costs):
    X, y, _ = Scenario(20_000).draw_data(np.random.default_rng(0))
    saved = save_and_load_rule(cutline.MarginDiscriminant(costs=costs).fit(X, y), tmp_path)
    expected = expit(1.5 * (X[:, 0] - 0.75) + np.log(0.4 / 0.6))
    assert np.abs(saved.predict_proba(X)[:, 1] - expected).mean() < 0.02


def test_own_posteriors_are_saved_without_the_costs(tmp_path):
    X, y, _ = Scenario(100).draw_data(np.random.default_rng(0))
    saved = save_and_load_rule(cutline.FisherDiscriminant(costs={True: 5}).fit(X, y), tmp_path)
    expected = cutline.FisherDiscriminant().fit(X, y).predict_proba(X)
    assert saved.predict_proba(X) == pytest.approx(expected)


def test_separated_logistic_regression_is_recalibrated(tmp_path):
    X = np.arange(10.0)[:, None]
    with pytest.warns(cutline.FitWarning):
        model = cutline.LogisticDiscriminant().fit(X, X[:, 0] > 4)
    assert 0.7 < save_and_load_rule(model, tmp_path).predict_proba(X).max() < 0.97


def test_constant_rule_gives_the_prevalence(tmp_path):
    model = cutline.MinErrorDiscriminant().fit([[0], [0], [0], [1], [1], [1]], [0, 0, 1] * 2)
    assert save_and_load_rule(model, tmp_path).predict_proba([[5]])[0, 1] == pytest.approx(1 / 3)


def test_rule_without_calibration_refuses_probabilities(tmp_path):
    saved = save_and_load_rule(cutline.solve([[0], [1]], [0, 1]), tmp_path)
    with pytest.raises(cutline.InputError, match="no stored calibration"):
        saved.predict_proba([[0]])
