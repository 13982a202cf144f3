"""The forced cone engine, against enumeration and the other engines."""

import numpy as np
import pytest
from enumeration import (
    compute_minimum,
    count_errors_exactly,
    generate_indicators,
    generate_seeds,
    generate_small_table,
)

import cutline
from cutline.certificates.writer.certify import write_certificate
from cutline.core.sample import make_sample
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors

TRANSFORMS = {
    "tied": lambda X: X,
    "decimal": lambda X: X / 10 + 0.7,
    "standardized": lambda X: (X - X.mean(axis=0)) / X.std(axis=0),
    "dependent": lambda X: np.column_stack((X, X[:, 0] - 2 * X[:, 1])),
    "dependent decimal": lambda X: np.column_stack((X / 10, X[:, 0] / 10 + X[:, 1] / 10)),
}


def solve_with_cones(sample, **options):
    return minimize_errors(sample, SearchOptions(engine="cones", time_limit=None, **options))


@pytest.mark.parametrize("seed", generate_seeds(20))
def test_minimum_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, rng.choice([3, 4, 9], 2 + seed % 2), (18, 2 + seed % 2))
    positive = rng.random(len(X)) < 0.5
    weight = (np.ones(len(X)), rng.integers(1, 5, len(X)), rng.random(len(X)))[seed % 3]
    expected = compute_minimum(X, positive, weight)
    for name, transform in TRANSFORMS.items():
        if name.startswith("dependent") and X.shape[1] > 2:
            continue  # a dependent column multiplies the nodes
        table = transform(X)
        solution = solve_with_cones(make_sample(table, positive, weight), node_limit=1_000_000)
        assert (solution.errors, solution.status) == (float(expected), "optimal"), name
        recount = count_errors_exactly(solution.coef, solution.intercept, table, positive, weight)
        assert recount == expected
        needs_no_engine = solution.proof_plan.bound == 0  # the errors all cancel in presolve
        has_cone_proof = solution.proof_plan.engine_name == "cones"
        assert has_cone_proof or needs_no_engine or name.startswith("dependent")


@pytest.mark.parametrize("seed", generate_seeds(3))
def test_threads_reach_minimum_of_box_engine(seed):
    sample = make_sample(*generate_indicators(seed, row_count=400))
    expected = minimize_errors(sample, SearchOptions(engine="boxes", time_limit=None))
    for n_jobs in (1, 3):
        solution = solve_with_cones(sample, n_jobs=n_jobs)
        assert (solution.errors, solution.status) == (expected.errors, "optimal")


@pytest.mark.parametrize("feature_count", [8, 9, 12, 16])
def test_wide_table_is_proven_and_certified(tmp_path, feature_count):
    """Above 8 features, a row takes two vectors. Separating the origin costs a point per axis."""
    axes = np.diag(np.random.default_rng(feature_count).uniform(0.5, 2, feature_count))
    X = np.vstack((np.zeros(feature_count), axes, -axes))
    positive = X.any(axis=1)
    weight = np.where(positive, 1, 3)
    sample = make_sample(X, positive, weight)
    solution = solve_with_cones(sample, node_limit=100_000)
    assert (solution.errors, solution.status) == (3, "optimal")
    assert solution.proof_plan.engine_name == "cones"
    write_certificate(tmp_path / "proof", sample, solution)
    assert cutline.verify(tmp_path / "proof", X, positive, weight).optimal


def test_checkpoint_resumes_open_cones(tmp_path):
    sample = make_sample(*generate_indicators(0, row_count=400))
    complete = solve_with_cones(sample, n_jobs=1)
    options = {"n_jobs": 1, "node_limit": complete.nodes // 2, "checkpoint": tmp_path / "search"}
    parts = [solve_with_cones(sample, **options) for _ in range(8)]
    assert not parts[0].optimal
    assert (parts[-1].errors, parts[-1].status, parts[-1].nodes) == (complete.errors, "optimal", 0)


def test_weights_of_very_different_sizes_do_not_stall():
    X, positive, weight = generate_small_table(11393)
    options = SearchOptions(engine="cones", node_limit=2000)
    solution = minimize_errors(make_sample(X, positive, weight), options)
    assert solution.optimal
    assert solution.errors == float(compute_minimum(X, positive, weight))
