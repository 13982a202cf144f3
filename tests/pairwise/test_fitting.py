"""One rule per pair of classes: the vote, its lower bound and its limits."""

from itertools import combinations, product

import numpy as np
import pytest
from commands import get_case_arguments, run_json
from enumeration import compute_minimum
from multiclass_data import TABLES, generate_classes
from scipy.optimize import linprog

import cutline
from cutline.core.fit import Fit
from cutline.core.sample import make_sample
from cutline.pairwise import fitting
from cutline.pairwise.bound import compute_multiclass_bound


def compute_interval_minimum(x, y, cost):
    """Return the minimum cost of a linear k-class rule on one feature: an interval per class."""
    best_cost = np.inf
    values, positions = np.unique(x, return_inverse=True)
    for labels in product(np.unique(y), repeat=len(values)):
        if np.count_nonzero(np.diff(labels)) == len(set(labels)) - 1:
            best_cost = min(best_cost, cost[np.take(labels, positions) != y].sum())
    return best_cost


def test_iris_vote_has_one_error_and_meets_the_bound():
    solution = cutline.solve(*TABLES["iris"])
    assert (solution.errors, solution.lower_bound, solution.status) == (1, 1, "optimal")
    assert [pair.errors for pair in solution.pairs] == [0, 0, 1]


def test_three_class_case_has_the_expected_pair_minima():
    result = run_json("fit", *get_case_arguments(11))
    assert [(pair["errors"], pair["optimal"]) for pair in result["pairs"]] == [
        (4, True),
        (1, True),
        (1, True),
    ]
    assert result["lower_bound"] == 4
    assert result["optimal"] == (result["errors"] == 4)


@pytest.mark.parametrize("seed", range(12))
def test_bound_does_not_exceed_the_minimum_of_linear_rules(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(14) % (3 + seed % 2)
    x = rng.integers(0, 5, len(y))
    weight = rng.integers(1, 4, len(y)) / (1 + seed // 6)
    solution = cutline.solve(x[:, None], y, weight, costs={1: 2})
    cost = weight * np.where(y == 1, 2, 1)
    assert solution.lower_bound <= compute_interval_minimum(x, y, cost)
    assert solution.optimal == (solution.lower_bound == solution.errors)
    assert solution.status in ("optimal", "pairs optimal")
    for (first, second), pair in zip(solution.rule.pairs, solution.pairs, strict=True):
        rows = np.isin(y, (first, second))
        assert pair.errors == compute_minimum(x[rows, None], y[rows] == second, cost[rows])


@pytest.mark.parametrize("seed", range(10))
def test_bound_equals_the_linear_program(seed):
    pairs = list(combinations(range(6), 2))
    pair_bounds = np.random.default_rng(seed).integers(0, 9, len(pairs))
    constraints = -np.eye(6)[np.array(pairs)].sum(axis=1)
    expected = linprog(np.ones(6), constraints, -pair_bounds).fun
    sample = make_sample(np.zeros((6, 1)), range(6), np.full(6, 0.5))
    assert compute_multiclass_bound(pair_bounds.tolist(), sample) == pytest.approx(expected)


@pytest.mark.parametrize(
    "estimator_class", [cutline.MinErrorDiscriminant, cutline.MarginDiscriminant]
)
def test_prediction_is_the_vote_with_ties_to_the_largest_class(estimator_class):
    X, y = generate_classes(0, column_count=2, spread=0.8)
    points = np.random.default_rng(0).normal(size=(2000, 2)) * 2
    votes = np.zeros((len(points), 4))
    for pair in combinations(range(4), 2):
        rows = np.isin(y, pair)
        votes += np.eye(4)[estimator_class().fit(X[rows], y[rows]).predict(points)]
    assert ((votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
    model = estimator_class().fit(X, y)
    assert (model.predict(points) == (100 * votes + np.bincount(y)).argmax(axis=1)).all()
    assert model.recount(X, y).errors == np.count_nonzero(model.predict(X) != y)


def test_pairs_share_the_time_limit_and_stop_after_an_interrupt(monkeypatch):
    limits = []

    def fit_in_ten_seconds(sample, time_limit=60):
        limits.append(time_limit)
        details = {"status": "interrupted" if len(limits) == 3 else "optimal"}
        return Fit(cutline.LinearRule(np.ones(3), 0.0), details=details)

    monkeypatch.setattr(fitting, "get_running_time", lambda: 10.0 * len(limits))
    fit = fitting.fit_pairwise(fit_in_ten_seconds, make_sample(*generate_classes(1)), time_limit=90)
    assert limits == [90 / 6, 80 / 5, 70 / 4, *[fitting.MIN_PAIR_SECONDS] * 3]
    assert fit.is_interrupted


def test_stopped_pair_leaves_the_vote_unproven():
    X, y = generate_classes(2, sizes=(60, 60, 60), column_count=8, spread=0.2)
    solution = cutline.solve(X, y, node_limit=1)
    assert (solution.status, solution.optimal) == ("node limit", False)


def test_note_of_one_pair_names_the_pair():
    X, y = generate_classes(3, sizes=(8, 8, 8))
    X[y < 2, 2] = 0
    (note,) = cutline.MinErrorDiscriminant().fit(X, y).notes_
    assert note.code == "constant_predictors"
    assert "(0, 1)" in note
