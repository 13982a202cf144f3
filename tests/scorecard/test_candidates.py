"""Candidate conditions: quantiles, the user's thresholds, and missing values."""

import numpy as np
import pandas as pd
import pytest
from scorecard_enumeration import enumerate_optimum

from cutline import InputError, ScorecardDiscriminant
from cutline.scorecard.search import ranking
from cutline.scorecard.thresholds import compute_round_thresholds, find_round_number


def generate_numeric_table(seed, row_count=120):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(60, 10, row_count), rng.exponential(2, row_count)])
    X = np.column_stack([X, rng.random(row_count) < 0.4])
    return X, X @ [0.1, -0.5, 1] + rng.normal(0, 0.5, row_count) > 5.4


def evaluate_candidates(model, X):
    return np.column_stack([candidate.evaluate_rows(X) for candidate in model.candidates_]) * 1.0


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(57.3, 61.2, 60), (3, 4, 3), (0.0123, 0.0131, 0.013), (-2, 0.5, 0), (-26, -21, -25)],
)
def test_round_number_is_the_roundest_in_the_interval(low, high, expected):
    assert find_round_number(low, high, low) == expected


@pytest.mark.parametrize("scale", [1e-200, 1e-3, 1, 1e90])
def test_thresholds_are_near_the_quantiles(scale):
    values = scale * np.random.default_rng(0).lognormal(size=2000)
    thresholds = compute_round_thresholds(values, np.ones(2000), 4)
    fractions = [(values <= threshold).mean() for threshold in thresholds]
    assert fractions == pytest.approx([0.2, 0.4, 0.6, 0.8], abs=0.061)


def test_thresholds_separate_adjacent_floats():
    values = np.array([1.1, np.nextafter(1.1, 2)])
    assert compute_round_thresholds(values, np.ones(2), 9) == [1.1]


@pytest.mark.parametrize("seed", range(4))
def test_given_thresholds_are_the_candidates(seed):
    X, y = generate_numeric_table(seed)
    model = ScorecardDiscriminant(3, 2, thresholds={0: [65, 55, 999], "x2": [1, 3]}).fit(X, y)
    conditions = [(item.feature, item.operator, item.value) for item in model.candidates_]
    assert conditions == [(0, ">", 55), (0, ">", 65), (1, ">", 1), (1, ">", 3), (2, "==", 1)]
    assert model.errors_ == enumerate_optimum(evaluate_candidates(model, X), y, None, 3, 2)[0]
    assert all(item.points > 0 for item in model.items_)


def test_thresholds_outside_the_range_are_named_in_a_note():
    X = np.array([[1.0], [2], [np.nan], [4]])
    model = ScorecardDiscriminant(thresholds={0: [0.5, 1, 4]}).fit(X, [0, 1, 1, 1])
    (note,) = model.notes_
    assert note.startswith("'x1' ranges from 1 to 4")
    assert note.endswith(": 0.5; 4.")


def test_thresholds_for_a_categorical_predictor_are_rejected():
    X = pd.DataFrame(np.eye(3), columns=["site=a", "site=b", "site=c"])
    with pytest.raises(InputError, match="'site', which is categorical"):
        ScorecardDiscriminant(thresholds={"site": [2]}).fit(X, [0, 1, 1])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_screening_ends_at_the_time_limit(monkeypatch):
    X = np.random.default_rng(0).normal(size=(2500, 6))
    candidate_counts = []
    multiply_rows = ranking._multiply_rows

    def record_product(is_met, weights):
        candidate_counts.append(len(is_met))
        return multiply_rows(is_met, weights)

    monkeypatch.setattr(ranking, "_multiply_rows", record_product)
    model = ScorecardDiscriminant(2, time_limit=1e-9).fit(X, X.sum(axis=1) > 0)
    # Two products initialize the screening, and each of its two steps takes one.
    assert candidate_counts.count(max(candidate_counts)) == 4
    assert model.items_


def test_pandas_na_is_a_missing_value():
    X, y = generate_numeric_table(0)
    X[:25, 0] = np.nan
    frame = pd.DataFrame(X).convert_dtypes()
    model = ScorecardDiscriminant(2).fit(frame, y)
    expected = ScorecardDiscriminant(2).fit(X, y)
    assert model.items_ == expected.items_
    assert model.predict(frame).tolist() == expected.predict(X).tolist()


def test_third_class_error_names_y():
    with pytest.raises(InputError, match="A scorecard needs two classes, but y has 3"):
        ScorecardDiscriminant().fit(np.eye(3), ["a", "b", "c"])


def test_default_candidates_drop_thresholds_but_no_indicator():
    X, y = generate_numeric_table(0)
    default = set(ScorecardDiscriminant().fit(X, y).candidates_)
    deciles = set(ScorecardDiscriminant(thresholds=9).fit(X, y).candidates_)
    assert default < deciles
    assert all(candidate.operator == ">" for candidate in deciles - default)


def test_default_candidates_keep_every_predictor_coded_1_and_2():
    rng = np.random.default_rng(0)
    X = rng.integers(1, 3, (60, 12))
    assert len(ScorecardDiscriminant(2).fit(X, rng.random(60) < 0.5).candidates_) == 12


@pytest.mark.parametrize("seed", range(4))
def test_missing_value_can_be_a_condition(seed):
    X, y = generate_numeric_table(seed)
    X[:25, 0] = np.nan
    y[:25] = True
    model = ScorecardDiscriminant(3, 2, thresholds=2).fit(X, y)
    assert (0, "is missing") in [(item.feature, item.operator) for item in model.candidates_]
    assert model.errors_ == enumerate_optimum(evaluate_candidates(model, X), y, None, 3, 2)[0]
    assert model.errors_ == (model.predict(X) != y).sum()


def test_signs_make_the_total_monotonic_despite_missing_values():
    X, y = generate_numeric_table(0)
    X[:10, 0] = np.nan
    model = ScorecardDiscriminant(signs=[-1, 0, 0], include=[0]).fit(X, y)
    assert (model.compute_totals(X + np.array([8, 0, 0])) <= model.compute_totals(X)).all()


def test_constant_predictors_give_the_majority_class():
    model = ScorecardDiscriminant().fit(np.ones((5, 2)), ["a", "b", "b", "b", "a"])
    assert (model.items_, model.errors_, model.optimal_) == ([], 2, True)
    assert model.predict([[0, 0]]).tolist() == ["b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_features": 13}, "max_features is 13"),
        ({"max_points": 0}, "max_points is 0"),
        ({"thresholds": 2.5}, "thresholds is 2.5"),
        ({"thresholds": {0: [np.nan]}}, "finite numbers"),
        ({"thresholds": {"age": [1]}}, "thresholds names 'age'"),
        ({"include": [0, 1], "max_features": 1}, "include names 2 predictors"),
        ({"include": [0], "exclude": "x1"}, "both name 'x1'"),
        ({"include": [0], "thresholds": {0: []}}, "no condition on it splits"),
    ],
)
def test_invalid_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ScorecardDiscriminant(**options).fit(*generate_numeric_table(0))
