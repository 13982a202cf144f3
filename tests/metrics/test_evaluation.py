"""`cutline.evaluate`, against pROC, scikit-learn and naive references."""

import numpy as np
import pandas as pd
import pytest
from datasets import ROOT
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier

import cutline
from benchmarks.evaluation_simulations import Scenario, make_saved_rule, simulate_test_set_coverage

R_SCORES = pd.read_csv(ROOT / "tests/data/reference/proc_scores.csv")
R_EXPECTED = pd.read_csv(ROOT / "tests/data/reference/proc_expected.csv", index_col=[0, 1])
RULES = {"first": make_saved_rule([1, 0]), "second": make_saved_rule([0, 1])}
FIRST_RULE = RULES["first"]


def draw_tied_scores(seed, row_count=40):
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % 3 == 0
    return rng.integers(-3, 2, (row_count, 2)) + 0.5 + y[:, None], y, rng


def flatten_metrics(result):
    return [x for value in result.metrics.values() for x in (value.estimate, *value.interval)]


@pytest.mark.parametrize("case", R_SCORES["case"].unique())
def test_intervals_and_delong_test_match_r(case):
    data = R_SCORES[R_SCORES["case"] == case]
    expected = R_EXPECTED.loc[case]
    result = cutline.evaluate(RULES, data[["first", "second"]].to_numpy(), data["y"])
    for name in ("auc", "error_rate", "sensitivity", "specificity", "ppv", "npv"):
        value = result.metrics[name]
        assert [value.estimate, *value.interval] == pytest.approx(list(expected.loc[name]), 1e-9)
    (pair,) = result.auc_differences
    assert [pair.difference, *pair.interval] == pytest.approx(list(expected.loc["auc_difference"]))
    assert pair.p_value == pytest.approx(expected.at["delong_p", "estimate"])
    max_youden = max(row.youden for row in result["first"].thresholds)
    assert max_youden == pytest.approx(expected.at["max_youden", "estimate"])


@pytest.mark.parametrize("seed", range(10))
def test_weighted_estimates_match_sklearn(seed):
    X, y, rng = draw_tied_scores(seed)
    weight = rng.random(len(y)) * (np.arange(len(y)) > 2)
    result = cutline.evaluate(FIRST_RULE, X, y, sample_weight=weight)
    matrix = metrics.confusion_matrix(y, X[:, 0] > 0, sample_weight=weight)
    assert result.confusion_matrix == pytest.approx(matrix)
    auc = metrics.roc_auc_score(y, X[:, 0], sample_weight=weight)
    assert result.metrics["auc"].estimate == pytest.approx(auc)
    thresholds = result.models[0].thresholds
    assert 0 in [row.threshold for row in thresholds]
    for row in thresholds:
        is_above = X[:, 0] > row.threshold
        assert row.sensitivity == pytest.approx(np.average(is_above[y], weights=weight[y]))
        assert row.specificity == pytest.approx(np.average(~is_above[~y], weights=weight[~y]))
        assert row.ppv == pytest.approx(np.average(y[is_above], weights=weight[is_above]))


def test_frequency_weights_equal_repeated_rows():
    X, y, rng = draw_tied_scores(0)
    counts = rng.integers(0, 5, len(y))
    weighted = cutline.evaluate(RULES, X, y, sample_weight=counts, weight_type="frequency")
    repeated = cutline.evaluate(RULES, X.repeat(counts, axis=0), y.repeat(counts))
    assert flatten_metrics(weighted) == pytest.approx(flatten_metrics(repeated))
    assert weighted.auc_differences[0].p_value == pytest.approx(repeated.auc_differences[0].p_value)


def test_scale_of_sampling_weights_does_not_change_intervals():
    X, y, _ = draw_tied_scores(0)
    scaled = cutline.evaluate(FIRST_RULE, X, y, sample_weight=np.full(len(y), 1000))
    unweighted = cutline.evaluate(FIRST_RULE, X, y)
    assert flatten_metrics(scaled) == pytest.approx(flatten_metrics(unweighted))


def test_duplicates_within_groups_do_not_narrow_intervals():
    X, y, _ = draw_tied_scores(0)
    rows = np.arange(len(y)).repeat(10)
    grouped = cutline.evaluate(FIRST_RULE, X[rows], y[rows], groups=rows).metrics
    for name, value in cutline.evaluate(FIRST_RULE, X, y).metrics.items():
        assert np.ptp(grouped[name].interval) >= 0.9 * np.ptp(value.interval), name


def test_predictive_values_at_prevalence_follow_bayes_theorem():
    scores = np.repeat([1, -1, 1, -1], [90, 10, 20, 80])[:, None]
    y = np.repeat([True, False], 100)
    result = cutline.evaluate(make_saved_rule([1]), scores, y, prevalence=0.1).metrics
    assert result["ppv_at_prevalence"].estimate == pytest.approx(0.09 / (0.09 + 0.18))
    assert result["npv_at_prevalence"].estimate == pytest.approx(0.72 / (0.72 + 0.01))


def test_perfect_rule_has_intervals_of_positive_width():
    scores = np.arange(-9.5, 10)[:, None]
    result = cutline.evaluate(make_saved_rule([1]), scores, scores[:, 0] > 0, prevalence=0.2)
    assert all(np.ptp(value.interval) > 0.05 for value in result.metrics.values())
    grouped = cutline.evaluate(
        make_saved_rule([1]),
        scores.repeat(9, axis=0),
        scores.repeat(9) > 0,
        groups=scores.repeat(9),
    )
    assert grouped.metrics["auc"].interval == pytest.approx(result.metrics["auc"].interval)


def test_row_on_decision_boundary_is_an_error():
    result = cutline.evaluate(make_saved_rule([1]), [[0], [0], [1]], [False, True, True])
    assert result.confusion_matrix.tolist() == [[0, 1], [1, 1]]


def test_absent_class_leaves_its_metrics_undefined():
    result = cutline.evaluate(make_saved_rule([1]), [[1], [-1]], [True, True], prevalence=0.5)
    assert result.metrics["sensitivity"].estimate == 0.5
    assert not any(result.metrics[name].is_defined for name in ("specificity", "youden", "auc"))
    assert [note.code for note in result.notes] == ["absent_class"]
    assert "specificity undefined" in " ".join(str(result).split())


def test_sklearn_estimator_is_evaluated_by_its_probabilities():
    X, y, _ = Scenario(200).draw_data(np.random.default_rng(0))
    labels = np.where(y, "sick", "healthy")
    model = KNeighborsClassifier().fit(X[:100], labels[:100])
    result = cutline.evaluate(model, X[100:], labels[100:])
    probabilities = model.predict_proba(X[100:])[:, 1]
    auc = metrics.roc_auc_score(y[100:], probabilities)
    assert result.metrics["auc"].estimate == pytest.approx(auc)
    curve = result.models[0].calibration_curve
    assert curve.brier_score == pytest.approx(metrics.brier_score_loss(y[100:], probabilities))
    positive_count = sum(item.weight * item.observed.estimate for item in curve.bins)
    assert positive_count == pytest.approx(y[100:].sum())


def test_scorecard_is_evaluated_with_missing_values_and_unused_features():
    y = np.arange(20) % 2
    X = np.column_stack([y, np.where(np.arange(20) < 4, np.nan, 1.0), np.zeros(20)])
    model = cutline.ScorecardDiscriminant(max_features=1).fit(X, y)
    assert cutline.evaluate(model, X, y).confusion_matrix.tolist() == [[10, 0], [0, 10]]


def test_three_classes_have_confusion_matrix_and_error_rate():
    y = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 2)) + y[:, None]
    model = cutline.FisherDiscriminant().fit(X, y)
    result = cutline.evaluate(model, X, y)
    assert np.array_equal(result.confusion_matrix, metrics.confusion_matrix(y, model.predict(X)))
    assert list(result.metrics) == ["error_rate"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prevalence": 5}, "prevalence is 5"),
        ({"y": ["a", "b"]}, "y has 'a' at row index 0"),
        ({"y": [True]}, "X has 2 rows, but y has 1"),
        ({"sample_weight": [0, 0]}, "weight of zero"),
        ({"model": cutline.FisherDiscriminant()}, "must be a fitted classifier"),
    ],
)
def test_invalid_argument_is_named(changes, message):
    arguments = {"model": FIRST_RULE, "X": [[1, 1], [-1, 1]], "y": [True, False]} | changes
    with pytest.raises(cutline.InputError, match=message):
        cutline.evaluate(**arguments)


@pytest.mark.parametrize(
    "scenario", [Scenario(150), Scenario(200, is_weighted=True), Scenario(300, group_size=10)]
)
def test_intervals_have_nominal_coverage(scenario):
    coverage = simulate_test_set_coverage(scenario, 300)
    assert min(coverage.values()) >= 0.9, coverage
    assert np.mean(list(coverage.values())) <= 0.98, coverage
