"""Seeded simulations of the intervals' coverage and of the probabilities' calibration."""

from collections import defaultdict
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

import cutline
from cutline.core.encoding import FeatureEncoding
from cutline.core.sample import make_sample
from cutline.methods import MNM, get_fit_function
from cutline.metrics.platt import calibrate_fit, collect_training_scores

COLUMN_COUNT = 4
SAMPLE_PREVALENCE = 0.4
TARGET_PREVALENCE = 0.1
WITHIN_GROUP_CORRELATION = 0.5
CALIBRATION_TEST_ROWS = 2000


class Scenario(NamedTuple):
    """Two normal classes of unit covariance, whose means differ by `distance` in one column."""

    row_count: int
    distance: float = 1.5
    is_weighted: bool = False  # with log-normal sampling weights
    group_size: int = 1  # the rows of a group share their class and part of their noise

    def draw_data(self, rng):
        """Return X, y and the keywords for the weights and groups."""
        group_count = self.row_count // self.group_size
        groups = np.repeat(np.arange(group_count), self.group_size)
        y = (rng.random(group_count) < SAMPLE_PREVALENCE)[groups]
        X = rng.normal(size=(self.row_count, COLUMN_COUNT))
        options = {}
        if self.group_size > 1:
            shared = rng.normal(size=(group_count, COLUMN_COUNT))[groups]
            X = X * (1 - WITHIN_GROUP_CORRELATION) ** 0.5 + shared * WITHIN_GROUP_CORRELATION**0.5
            options["groups"] = groups
        if self.is_weighted:
            options["sample_weight"] = rng.lognormal(size=self.row_count)
        X[:, 0] += self.distance * y
        return X, y, options

    def compute_true_metrics(self, rule):
        compute_cdf = NormalDist().cdf
        norm = np.linalg.norm(rule.coef)
        shift = rule.coef[0] * self.distance / norm
        sensitivity = compute_cdf(rule.intercept / norm + shift)
        specificity = compute_cdf(-rule.intercept / norm)
        accuracy = SAMPLE_PREVALENCE * sensitivity + (1 - SAMPLE_PREVALENCE) * specificity
        return {
            "error_rate": 1 - accuracy,
            "sensitivity": sensitivity,
            "specificity": specificity,
            "ppv": compute_predictive_value(SAMPLE_PREVALENCE, sensitivity, specificity),
            "npv": compute_predictive_value(1 - SAMPLE_PREVALENCE, specificity, sensitivity),
            "youden": sensitivity + specificity - 1,
            "auc": compute_cdf(shift / 2**0.5),
            "ppv_at_prevalence": compute_predictive_value(
                TARGET_PREVALENCE, sensitivity, specificity
            ),
            "npv_at_prevalence": compute_predictive_value(
                1 - TARGET_PREVALENCE, specificity, sensitivity
            ),
        }


def compute_predictive_value(prior, recall, other_recall):
    return prior * recall / (prior * recall + (1 - prior) * (1 - other_recall))


def make_saved_rule(coef, intercept=0.0, calibration=None):
    encoding = FeatureEncoding.from_numeric_columns(f"x{index + 1}" for index in range(len(coef)))
    rule = cutline.LinearRule(np.array(coef, float), intercept)
    return cutline.SavedRule(rule, (False, True), None, encoding, calibration=calibration)


def simulate_test_set_coverage(scenario, trial_count):
    """Return the coverage of each interval of `evaluate`, and of its AUC difference."""
    models = {
        "first": make_saved_rule(np.eye(COLUMN_COUNT)[0], -scenario.distance / 2),
        "second": make_saved_rule(np.ones(COLUMN_COUNT), -scenario.distance / 2),
    }
    expected, other = (scenario.compute_true_metrics(saved.rule) for saved in models.values())
    expected["auc_difference"] = expected["auc"] - other["auc"]
    trials = []
    for seed in range(trial_count):
        X, y, options = scenario.draw_data(np.random.default_rng(seed))
        result = cutline.evaluate(models, X, y, prevalence=TARGET_PREVALENCE, **options)
        intervals = {name: value.interval for name, value in result.metrics.items()}
        trials.append(
            (intervals | {"auc_difference": result.auc_differences[0].interval}, expected)
        )
    return compute_coverage(trials)


def simulate_validation_coverage(scenario, trial_count, **split_options):
    """Return how often `validate` covers the metrics of Fisher's rule fitted to all the data."""
    trials = []
    for seed in range(trial_count):
        X, y, options = scenario.draw_data(np.random.default_rng(seed))
        rule = get_fit_function("fisher")(make_sample(X, y, options.get("sample_weight"))).rule
        result = cutline.validate(
            X, y, "fisher", prevalence=TARGET_PREVALENCE, n_jobs=1, **options, **split_options
        )
        intervals = {name: value.interval for name, value in result["fisher"].metrics.items()}
        trials.append((intervals, scenario.compute_true_metrics(rule)))
    return compute_coverage(trials)


def compute_coverage(trials):
    """Return the fraction of the defined intervals that contain their true value, by metric."""
    outcomes = defaultdict(list)
    for intervals, expected in trials:
        for name, (lower, upper) in intervals.items():
            if not np.isnan(lower):
                outcomes[name].append(lower <= expected[name] <= upper)
    return {name: float(np.mean(values)) for name, values in outcomes.items()}


class Confidence(NamedTuple):
    """Means over new observations. A confidence is the probability of the more probable class."""

    accuracy: float
    confidence: float
    uncorrected_confidence: float  # by Platt scaling of the training scores


def simulate_confidence(row_count, column_count, distance, trial_count):
    """Compare the probabilities of the minimum-error rule with its accuracy on new data."""
    trials = []
    for seed in range(trial_count):
        rng = np.random.default_rng(seed)
        y = np.arange(row_count + CALIBRATION_TEST_ROWS) % 2 == 1
        X = rng.normal(size=(len(y), column_count))
        X[:, 0] += distance * y
        sample = make_sample(X[:row_count], y[:row_count])
        fit = get_fit_function(MNM)(sample, n_jobs=1)
        scores = fit.rule.scores(X)
        uncorrected = collect_training_scores(scores[:row_count], sample, 0).fit_calibration()
        probabilities = [
            calibration.compute_probabilities(scores[row_count:])
            for calibration in (calibrate_fit(MNM, fit, sample), uncorrected)
        ]
        confidences = [np.maximum(values, 1 - values).mean() for values in probabilities]
        trials.append([np.mean((probabilities[0] > 0.5) == y[row_count:]), *confidences])
    return Confidence(*np.mean(trials, axis=0).tolist())
