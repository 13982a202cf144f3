"""Objectives and constraints against a naive enumeration, and under limits."""

import numpy as np
import pytest
from constrained_enumeration import (
    compute_constrained_minimum,
    compute_rule_objective,
    generate_constrained_case,
    generate_options,
)
from enumeration import count_errors_exactly, generate_gaussians, generate_seeds, generate_survey

import cutline
from cutline.certificates.writer.certify import write_certificate
from cutline.core.sample import make_sample
from cutline.exact.portfolio import ENGINE_TYPES
from cutline.exact.solve import solve_sample


def assert_valid_solution(solution, X, positive, weight, options):
    objective = compute_rule_objective(
        solution.coef, solution.intercept, X, positive, weight, options
    )
    assert objective is not None, "the rule violates a constraint"
    assert solution.objective_value == pytest.approx(float(objective), rel=1e-12)
    errors = count_errors_exactly(solution.coef, solution.intercept, X, positive, weight)
    assert solution.errors == float(errors)
    assert 0 <= solution.lower_bound <= solution.objective_value


@pytest.mark.parametrize("seed", generate_seeds(120))
def test_solve_equals_constrained_enumeration(seed):
    X, positive, weight, options = generate_constrained_case(seed)
    solution = cutline.solve(X, positive, weight, n_jobs=1, **options)
    assert_valid_solution(solution, X, positive, weight, options)
    expected = compute_constrained_minimum(X, positive, weight, options)
    assert solution.objective_value == pytest.approx(float(expected), rel=1e-12)
    assert solution.optimal
    assert solution.lower_bound == solution.objective_value


def test_floor_finds_point_inside_roc_hull():
    """No class costs give (2 false negatives, 3 false positives): (0, 4) or (3, 0) is cheaper."""
    y = [0, 1, 0, 1, 1, 0, 0, 0, 1, 1, 1]
    X = np.arange(len(y))[:, None]
    solution = cutline.solve(X, y, min_sensitivity=4 / 6, signs=[1])
    assert (solution.objective_value, solution.errors, solution.optimal) == (3, 4, True)


def test_floor_counts_both_labels_of_shared_point():
    X = [[0], [1], [1], [1], [2]]
    solution = cutline.solve(X, [0, 0, 0, 1, 1], min_sensitivity=1)
    assert (solution.objective_value, solution.optimal) == (2, True)


def test_signs_keep_dependent_column():
    x = np.arange(6.0)
    solution = cutline.solve(np.c_[x, -x], x < 3, signs=[1, 1])
    assert solution.errors == 0
    assert solution.coef[0] >= 0
    assert solution.coef[1] > 0


def test_binding_sign_gives_zero_coefficient():
    solution = cutline.solve([[1], [2], [3], [4], [5]], [0, 0, 1, 1, 1], signs=[-1])
    assert (solution.coef.tolist(), solution.errors, solution.optimal) == ([0], 2, True)


def test_floor_on_separable_data_gives_no_errors():
    X, _ = generate_gaussians(200, 3)
    solution = cutline.solve(X, X @ [1, 2, 3] > 1, min_sensitivity=0.7)
    assert solution.errors == 0


@pytest.mark.parametrize(("row_count", "feature_count"), [(3000, 4), (300, 25), (30, 80)])
def test_node_limit_keeps_every_constraint(row_count, feature_count):
    X, y = generate_gaussians(row_count, feature_count)
    signs = [-1, 1] + [0] * (feature_count - 2)
    options = {"min_sensitivity": 0.9, "signs": signs}
    solution = cutline.solve(X, y, node_limit=20, n_jobs=1, **options)
    assert_valid_solution(solution, X, y == 1, np.ones(row_count), options)
    assert solution.objective_value < 0.6 * np.count_nonzero(y == 0)


@pytest.mark.parametrize("seed", generate_seeds(60))
@pytest.mark.parametrize("engine", ["boxes", "cones"])
def test_engine_equals_constrained_enumeration(engine, seed):
    X, positive, weight, options = generate_constrained_case(seed)
    options.pop("max_features", None)
    solution = solve_sample(make_sample(X, positive, weight), engine=engine, n_jobs=1, **options)
    assert_valid_solution(solution, X, positive, weight, options)
    expected = compute_constrained_minimum(X, positive, weight, options)
    assert solution.lower_bound == pytest.approx(float(expected), rel=1e-12)
    assert solution.optimal


@pytest.mark.parametrize("seed", generate_seeds(24))
def test_engines_agree_and_certify_on_surveys(seed, tmp_path):
    X, positive, weight = generate_survey(seed, rows=90)
    options = generate_options(seed, X.shape[1])
    options.pop("max_features", None)
    sample = make_sample(X, positive, weight)
    objectives = set()
    for engine in ENGINE_TYPES:
        solution = solve_sample(sample, engine=engine, n_jobs=1, **options)
        assert_valid_solution(solution, X, positive, weight, options)
        write_certificate(tmp_path / engine, sample, solution)
        assert cutline.verify(tmp_path / engine, X, positive, weight, **options).optimal
        objectives.add(solution.objective_value)
    assert len(objectives) == 1
