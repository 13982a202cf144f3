"""Closed-form leave-one-out scores against refitting."""

import numpy as np
import pytest
from classical_references import (
    fit_method,
    generate_data,
)

import cutline
from cutline.classical.inference import leave_one_out

pytestmark = pytest.mark.filterwarnings("error")

OPTIONS = {"priors": (0.3, 0.7), "costs": {0: 2}}


def assert_matches_refits(method, X, y, weight):
    result = cutline.discriminant_statistics(X, y, weight, method=method, **OPTIONS)
    for row in range(len(y)):
        reduced_weight = np.maximum(weight - (np.arange(len(y)) == row), 0)
        expected = fit_method(method, X, y, reduced_weight, **OPTIONS).rule.scores(X)[row]
        assert result.left_out.scores[row] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("method", ["fisher", "qda"])
@pytest.mark.parametrize("has_singleton", [False, True])
def test_scores_match_refits(method, has_singleton):
    X, y = generate_data("cauchy", 1, row_count=40)
    weight = np.resize([1, 1, 2, 0.5, 0], 40)
    if has_singleton:  # one row of a class accounts for all of a column's variance
        X = np.column_stack([X, np.zeros(40)])
        for label in (0, 1) if method == "qda" else (0,):
            X[np.flatnonzero((y == label) & (weight == 1))[0], -1] = 1
    assert_matches_refits(method, X, y, weight)


@pytest.mark.parametrize("reference_level", [0, 61])
def test_singleton_categories_need_no_refit(monkeypatch, reference_level):
    monkeypatch.setattr(leave_one_out, "MAX_REFITS", 0)
    X, y = generate_data("normal", 0, row_count=120)
    levels = np.append(np.arange(60), 60 + np.arange(60) % 2)
    indicators = np.delete(np.eye(62)[levels], reference_level, axis=1)
    assert_matches_refits("fisher", np.hstack([indicators, X]), y, np.resize([1, 1, 0.5], 120))


@pytest.mark.parametrize("column", ["extreme value", "class indicator"])
def test_other_singular_downdates_match_refits(column):
    X, y = generate_data("normal", 0, row_count=40)
    values = y.astype(float) if column == "class indicator" else np.cos(np.arange(40))
    values[3] = 5 if column == "class indicator" else 1e9
    assert_matches_refits("fisher", np.column_stack([X, values]), y, np.ones(40))
