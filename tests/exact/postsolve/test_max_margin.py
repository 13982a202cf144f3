"""Which of the optimal rules is returned."""

import numpy as np
import pytest
from datasets import CASES, read_numeric_csv
from enumeration import (
    enumerate_optimal_sets,
    generate_seeds,
    generate_small_table,
    generate_survey,
)
from scipy.optimize import lsq_linear

import cutline
from cutline.core.evaluation import find_misclassified
from cutline.core.sample import make_sample
from cutline.exact.options import SearchOptions
from cutline.exact.solve import fit_mnm, minimize_errors


def compute_max_margin(X, positive):
    """Half the distance between the hulls, by non-negative least squares on all differences."""
    differences = (X[positive][:, None] - X[~positive]).reshape(-1, X.shape[1])
    system, target = (
        np.r_[differences.T, np.ones((1, len(differences)))],
        np.r_[np.zeros(X.shape[1]), 1],
    )
    multipliers = lsq_linear(
        system, target, (0, np.inf), method="bvls", tol=1e-14
    ).x  # nnls fails on ties
    return np.linalg.norm(multipliers @ differences) / multipliers.sum() / 2


def compute_std(X, weight):
    return np.sqrt(np.average((X - np.average(X, 0, weight)) ** 2, 0, weight))


@pytest.mark.parametrize("seed", generate_seeds(120))
def test_rule_has_maximum_margin_among_optima(seed):
    X, positive, weight = generate_small_table(seed)
    X, positive, weight = X[weight > 0], positive[weight > 0], weight[weight > 0]
    expected, sets = enumerate_optimal_sets(X, positive, weight)
    for engine in (None, "conflicts", "boxes", "cones"):
        solution = minimize_errors(make_sample(X, positive, weight), SearchOptions(engine=engine))
        if solution.rule.is_constant:
            assert float(expected) == pytest.approx(min(weight @ positive, weight @ ~positive))
            continue
        used = [k for k in range(X.shape[1]) if k not in solution.unused]
        std = compute_std(X, weight)
        standard = X[:, used] / np.where(std, std, 1)[used]
        correct_sets = [[i for i in range(len(X)) if i not in errors] for errors in sets]
        max_margin = max(
            compute_max_margin(standard[correct], positive[correct]) for correct in correct_sets
        )
        scores = np.where(positive, 1, -1) * solution.rule.scores(X)
        assert scores[scores > 0].min() == pytest.approx(1)
        assert np.abs(scores).min() > 1e-6
        margin = 1 / np.linalg.norm(solution.coef * std)
        assert margin <= max_margin * (1 + 1e-6)
        if engine in (None, "conflicts"):  # the others do not find all optimal rules
            assert margin == pytest.approx(max_margin, rel=1e-6)


@pytest.mark.parametrize("seed", generate_seeds(40))
def test_rule_is_invariant_to_row_order_and_duplication(seed):
    X, positive, weight = generate_survey(seed) if seed % 2 else generate_small_table(3 * seed + 1)
    rows = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(X)), weight.astype(int)))
    weighted, repeated = cutline.solve(X, positive, weight), cutline.solve(X[rows], positive[rows])
    assert weighted.errors == repeated.errors
    np.testing.assert_allclose(weighted.coef, repeated.coef, rtol=1e-9, atol=1e-9)
    assert weighted.intercept == pytest.approx(repeated.intercept, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", generate_seeds(10))
def test_rule_is_bit_identical_under_permuted_fractional_weights(seed):
    X, positive, _ = generate_survey(seed)
    rng = np.random.default_rng(seed)
    X, weight, rows = X % 3, rng.random(len(X)), rng.permutation(len(X))
    one, other = (cutline.solve(X[r], positive[r], weight[r]) for r in (slice(None), rows))
    assert (one.errors, one.intercept, *one.coef) == (other.errors, other.intercept, *other.coef)


@pytest.mark.parametrize("seed", generate_seeds(4))
@pytest.mark.parametrize(("engine", "rows", "columns"), [("boxes", 400, 5), ("conflicts", 110, 7)])
def test_rule_is_invariant_to_thread_count(seed, engine, rows, columns):
    rng = np.random.default_rng(seed)
    X = np.round(rng.normal(size=(rows, columns)) * rng.choice([0.7, 2, 50], columns))
    sample = make_sample(X, (X / X.std(axis=0)).sum(axis=1) + rng.logistic(size=rows) > 0)
    one, three = (
        minimize_errors(sample, SearchOptions(n_jobs=jobs, engine=engine)) for jobs in (1, 3)
    )
    assert one.optimal
    assert (one.errors, one.nodes, *one.coef) == (three.errors, three.nodes, *three.coef)


def test_wide_table_margin_uses_all_columns():
    X, y = read_numeric_csv(CASES / "08_more_columns_than_rows.csv", "y")
    solution = cutline.solve(X, y)
    margin = 1 / np.linalg.norm(solution.coef * X.std(axis=0))
    assert margin == pytest.approx(compute_max_margin(X / X.std(axis=0), y == solution.classes[1]))
    assert not find_misclassified(solution.rule, X, y == solution.classes[1]).any()


@pytest.mark.parametrize("offset", [0, 1e6])
def test_dependent_column_note_names_the_unused_column(offset):
    X, y = read_numeric_csv(CASES / "02_collinear_columns.csv", "y")
    X[:, 0] += offset
    fit = fit_mnm(make_sample(X, y))
    (unused,) = np.flatnonzero(fit.rule.coef == 0)
    assert f"Excluded as dependent: 'x{unused + 1}'" in fit.notes[0]
