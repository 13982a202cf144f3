"""Stepwise selection, against determinants of scatter matrices."""

import numpy as np
import pytest
from multiclass_data import TABLES, generate_classes
from scipy import stats

import cutline


def compute_lambda(X, y, columns):
    X = X[:, sorted(columns)]
    within = np.vstack([X[y == label] - X[y == label].mean(axis=0) for label in np.unique(y)])
    total = X - X.mean(axis=0)
    return np.linalg.det(within.T @ within) / np.linalg.det(total.T @ total)


def compute_partial_test(X, y, others, column):
    df1 = len(set(y)) - 1
    df2 = len(y) - df1 - 1 - len(others)
    F = (compute_lambda(X, y, others) / compute_lambda(X, y, {*others, column}) - 1) * df2 / df1
    return stats.f.sf(F, df1, df2), F


def select_naively(X, y, p_enter, p_remove, forced):
    """Yield the column, lambda, p and F of each step after the forced ones."""
    model = set(forced)
    while True:
        tests = {
            column: compute_partial_test(X, y, model - {column}, column)
            for column in range(X.shape[1])
        }
        removals = [column for column in model - forced if tests[column][0] > p_remove]
        entries = [column for column in set(tests) - model if tests[column][0] < p_enter]
        if not removals + entries:
            return
        column = max(removals, key=tests.get) if removals else min(entries, key=tests.get)
        model ^= {column}
        yield column, compute_lambda(X, y, model), *tests[column]


def generate_redundant_table(seed, sizes):
    """The last column is a noisy sum of two others, so it tends to enter first and leave later."""
    X, y = generate_classes(seed, sizes, column_count=5, spread=0.3)
    X[:, :2] += y[:, None]
    noise = np.random.default_rng(seed).normal(size=len(y)) * 0.6
    return np.column_stack([X, X[:, 0] + X[:, 1] + noise[::-1]]), y


@pytest.mark.parametrize("sizes", [(40, 60), (30, 40, 25, 20)])
@pytest.mark.parametrize("forced", [set(), {3}])
def test_steps_match_the_naive_procedure(sizes, forced):
    actions = set()
    for seed in range(8):
        X, y = generate_redundant_table(seed, sizes)
        include = [f"x{column + 1}" for column in forced]
        steps = cutline.stepwise(X, y, p_enter=0.15, p_remove=0.16, include=include).steps
        actual = [
            (int(step.predictor[1:]) - 1, step.wilks_lambda, step.p, step.F) for step in steps
        ]
        expected = list(select_naively(X, y, 0.15, 0.16, forced))
        np.testing.assert_allclose(actual[len(forced) :], expected, rtol=1e-8)
        actions |= {step.action for step in steps}
    assert "removed" in actions


def test_iris_steps_have_their_textbook_values():
    steps = cutline.stepwise(*TABLES["iris"]).steps
    assert [step.predictor for step in steps] == ["x3", "x2", "x4", "x1"]
    assert [round(step.F, 2) for step in steps] == [1180.16, 43.04, 34.57, 4.72]


def test_block_is_tested_as_a_whole_by_raos_f():
    X, y = TABLES["six_groups"]
    (step,) = cutline.stepwise(X, y, blocks={"all": range(5)}).steps
    functions = cutline.discriminant_statistics(X, y).canonical
    expected = functions.wilks_lambda[0], functions.F[0], functions.df[0], functions.df2[0]
    assert step[2:6] == pytest.approx(expected)


def test_constant_duplicate_and_separating_columns_end_the_selection():
    X, y = generate_classes(0)
    result = cutline.stepwise(np.column_stack([np.ones(len(y)), X, X[:, 0]]), y, p_enter=0.9)
    assert result.columns == [1, 2, 3]
    result = cutline.stepwise(np.column_stack([X, y]), y)
    assert result.columns == [3]
    assert result.to_dict()["steps"][0]["F"] is None


def test_frequency_weights_equal_repeated_rows():
    X, y = generate_classes(1, spread=0.4)
    weight = np.arange(len(y)) % 4
    weighted = cutline.stepwise(X, y, sample_weight=weight, weight_type="frequency")
    repeated = cutline.stepwise(X.repeat(weight, axis=0), y.repeat(weight))
    assert [step.p for step in weighted.steps] == pytest.approx([step.p for step in repeated.steps])


def test_cross_validation_repeats_the_selection_on_noise():
    X, y = generate_classes(2, sizes=(15, 15, 15), column_count=200, spread=0)
    options = {"method": "fisher", "repeats": 1, "n_jobs": 1}
    columns = cutline.stepwise(X, y).columns
    assert cutline.validate(X[:, columns], y, **options).error < 0.4
    assert cutline.validate(X, y, select="stepwise", **options).error > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": "stepwise", "p_enter": 0.2, "p_remove": 0.1}, "p_remove is 0.1"),
        ({"select": "stepwise", "include": "age"}, "include names 'age'"),
        ({"select": "stepwise", "size": 2}, "size needs"),
        ({"p_enter": 0.1}, "p_enter needs"),
    ],
)
def test_invalid_option_is_named(options, message):
    with pytest.raises(cutline.InputError, match=message):
        cutline.validate(*generate_classes(3), method="fisher", **options)
