"""Revised LP-OLDF against SciPy's general LP solver, on tied and degenerate tables."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog

from cutline.core.sample import make_sample
from cutline.oldf.revised_lp import fit_revised_lp


def make_seeded_table(seed):
    rng = np.random.default_rng(seed)
    row_count = rng.integers(4, 80)
    column_count = rng.integers(1, 7)
    y = np.arange(row_count) % 2
    X = rng.normal(size=(row_count, column_count)) + y[:, None] * rng.choice([0, 1, 4])
    X = [X, X.round(), X.round(1), 1.0 * (X > 0.3)][seed % 4]
    return X, y, rng.integers(1, 4, row_count) if seed % 3 == 0 else np.ones(row_count, int)


def compute_hinge_loss(rule, X, y, weight):
    return weight @ np.maximum(1 - (2 * y - 1) * rule.scores(X), 0)


def compute_min_hinge_loss(X, y, weight):
    signed_rows = (2 * y - 1)[:, None] * np.c_[X, np.ones(len(X))]
    bounds = [(None, None)] * signed_rows.shape[1] + [(0, None)] * len(X)
    cost = np.r_[np.zeros(signed_rows.shape[1]), weight]
    return linprog(cost, -np.c_[signed_rows, np.eye(len(X))], -np.ones(len(X)), bounds=bounds).fun


@pytest.mark.parametrize("seed", range(120))
def test_simplex_matches_lp_optimum(seed):
    X, y, weight = make_seeded_table(seed)
    fit = fit_revised_lp(make_sample(X, y, weight))
    assert fit.complete
    assert compute_hinge_loss(fit.rule, X, y, weight) == pytest.approx(
        compute_min_hinge_loss(X, y, weight), abs=1e-6
    )
    assert fit.details["objective"] * 10_000 == pytest.approx(
        compute_hinge_loss(fit.rule, X, y, weight), abs=1e-6
    )


@pytest.mark.parametrize("seed", range(120))
def test_rule_is_invariant_to_units_row_order_and_repeats(seed):
    X, y, weight = make_seeded_table(seed)
    rng = np.random.default_rng(seed)
    scores = fit_revised_lp(make_sample(X, y, weight)).rule.scores(X)
    transformed = (X + rng.choice([0, -7, 1e4], X.shape[1])) * rng.choice(
        [1e-9, 1, 1e9], X.shape[1]
    )
    rows = rng.permutation(np.repeat(np.arange(len(X)), weight))
    transformed_scores = fit_revised_lp(make_sample(transformed[rows], y[rows])).rule.scores(
        transformed
    )
    np.testing.assert_allclose(transformed_scores, scores, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_highs_matches_builtin_objective(seed):
    sample = replace(make_sample(*make_seeded_table(seed)), costs=(1.0, 2.5))
    builtin, highs = (fit_revised_lp(sample, solver=solver) for solver in ("builtin", "highs"))
    assert highs.details["objective"] == pytest.approx(builtin.details["objective"], abs=1e-9)
