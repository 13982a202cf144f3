import json

import numpy as np
import pytest
from datasets import CASES, read_numeric_csv
from enumeration import (
    compute_minimum,
    count_errors_exactly,
    generate_seeds,
    generate_small_table,
    generate_survey,
)

import cutline
from benchmarks import generators
from cutline.core.errors import FitError
from cutline.core.sample import make_sample
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors

ENGINES = (None, "conflicts", "boxes", "cones")
EXPECTED = json.loads((CASES / "expected.json").read_text())
NUMERIC = sorted(name for name, case in EXPECTED.items() if case["mnm"] is not None)
TRANSFORMS = {
    "tiny": lambda x: x * 1e-9,
    "huge": lambda x: x * 1e9,
    "shifted": lambda x: x + 1e6,
    "standardised": lambda x: (x - x.mean()) / (x.std() if np.ptp(x) else 1),
}


@pytest.mark.parametrize("seed", generate_seeds(150))
def test_each_engine_matches_enumeration(seed, monkeypatch):
    if seed % 4 > 1:  # force the axis selection and collinear groups of larger tables
        monkeypatch.setattr("cutline.exact.boxes.collinear._SMALL_SEARCH_SIZE", 0)
    X, positive, weight = generate_small_table(seed)
    expected = compute_minimum(X, positive, weight)
    for engine in ENGINES:
        solution = minimize_errors(make_sample(X, positive, weight), SearchOptions(engine=engine))
        assert solution.optimal
        assert solution.errors == solution.lower_bound == float(expected)
        assert (
            count_errors_exactly(solution.coef, solution.intercept, X, positive, weight) == expected
        )


@pytest.mark.parametrize("seed", generate_seeds(60))
def test_minimum_is_invariant_to_decimal_rescaling(seed):
    X, positive, weight = generate_small_table(seed)
    rng = np.random.default_rng(seed)
    transforms = rng.choice([*TRANSFORMS.values(), lambda x: x], X.shape[1])
    transformed = np.column_stack(
        [transform(x / 10) for transform, x in zip(transforms, X.T, strict=True)]
    )
    expected = float(compute_minimum(X, positive, weight))
    for engine in ENGINES:
        solution = minimize_errors(
            make_sample(transformed, positive, weight), SearchOptions(engine=engine)
        )
        assert (solution.errors, solution.status) == (expected, "optimal")


@pytest.mark.parametrize("seed", generate_seeds(40))
def test_engines_agree_on_surveys(seed):
    sample = make_sample(*generate_survey(seed))
    conflicts, boxes, cones = (
        minimize_errors(sample, SearchOptions(engine=engine)) for engine in ENGINES[1:]
    )
    assert conflicts.optimal
    assert boxes.optimal
    assert cones.optimal
    assert conflicts.errors == boxes.errors == cones.errors


@pytest.mark.parametrize("seed", generate_seeds(40))
def test_engines_agree_on_collinear_groups(seed, monkeypatch):
    monkeypatch.setattr("cutline.exact.boxes.collinear._SMALL_SEARCH_SIZE", 0)
    rng = np.random.default_rng(seed)
    levels = rng.permutation([*rng.choice([2, 3], rng.integers(1, 4)), rng.choice([12, 1000])])
    X = rng.integers(0, levels, (75, len(levels))) * rng.choice([-0.1, 1, 7], len(levels))
    effects = rng.normal(size=len(levels)) * (rng.random(len(levels)) < 0.7) / X.std(axis=0)
    score = X @ effects + 0.7 * rng.normal(size=len(X))
    if seed % 2:
        X = np.c_[X, X @ rng.integers(0, 2, len(levels))]
    sample = make_sample(X, score > np.median(score), rng.integers(1, 2 + seed % 3, len(X)))
    expected = minimize_errors(sample, SearchOptions(engine="conflicts"))
    for engine in ("boxes",) if seed % 2 else ("boxes", "cones"):  # cones are slow if dependent
        solution = minimize_errors(sample, SearchOptions(engine=engine))
        assert (solution.errors, solution.status) == (expected.errors, expected.status)


@pytest.mark.parametrize("seed", generate_seeds(40))
def test_hard_rows_match_prohibitive_weights(seed):
    X, positive, weight = generate_small_table(seed)
    hard = (np.random.default_rng(seed).random(len(X)) < 0.3) & (weight > 0)
    expected = compute_minimum(X, positive, np.where(hard, 1000, weight))
    sample = make_sample(X, positive, weight)
    if expected >= 1000:
        with pytest.raises(FitError, match="hard rows"):
            minimize_errors(sample, hard_rows=hard)
        return
    for engine in ENGINES:
        solution = minimize_errors(sample, SearchOptions(engine=engine), hard)
        assert (solution.errors, solution.status) == (float(expected), "optimal")


@pytest.mark.parametrize("name", NUMERIC)
def test_stored_case_minimum_is_invariant_to_units(name):
    X, y = read_numeric_csv(CASES / name, "y")
    tables = [X]
    for transform in TRANSFORMS.values():
        tables.append(np.column_stack([transform(x) for x in X.T]))
        for k in range(min(X.shape[1], 3)):
            tables.append(X.copy())
            tables[-1][:, k] = transform(X[:, k])
    solutions = [cutline.solve(table, y) for table in tables]
    assert [(s.errors, s.status) for s in solutions] == [(EXPECTED[name]["mnm"], "optimal")] * len(
        solutions
    )


@pytest.mark.parametrize("outlier", [9999, 1e9, 1e12])
def test_box_engine_converges_with_outlier(outlier):
    X, _, y = generators.generate_survey(400, (2, 2, 2, 4, 0), seed=1)
    X[3, 1] = outlier
    solution = cutline.solve(X, y, node_limit=20_000)
    assert (solution.errors, solution.status) == (119, "optimal")


def test_small_integers_on_a_large_offset_are_resolved():
    for seed in range(0, 90, 3):
        X, positive, weight = generate_small_table(seed)
        solution = cutline.solve(X % 5 + 1e9, positive)
        assert (solution.errors, solution.status) == (
            compute_minimum(X % 5, positive, weight**0),
            "optimal",
        )


def test_class_costs_change_the_minimum():
    X, y = read_numeric_csv(CASES / "12_imbalance.csv", "y")
    assert cutline.solve(X, y).rule.is_constant
    assert cutline.solve(X, y, costs={"B": 18}).errors == 13


def test_automatic_flag_requires_affine_independence():
    assert cutline.solve(*read_numeric_csv(CASES / "08_more_columns_than_rows.csv", "y")).automatic
    assert not cutline.solve(*read_numeric_csv(CASES / "06_separable.csv", "y")).automatic


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("row_count", [40, 5000])
def test_feature_constant_up_to_rounding_gives_the_majority_rule(row_count, engine):
    rng = np.random.default_rng(0)
    steps = rng.integers(-20, 20, row_count)
    is_positive = steps > 5
    sample = make_sample(1 + steps[:, None] * 2.0**-52, is_positive)
    solution = minimize_errors(sample, SearchOptions(engine=engine))
    assert (solution.errors, solution.status) == (is_positive.sum(), "optimal")
