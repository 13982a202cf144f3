"""Tables on which one engine stalls are proven within few nodes by the default ranking."""

import numpy as np
import pytest

import cutline


@pytest.mark.parametrize("seed", [1, 5, 7])
def test_tied_table_with_rounded_mean_is_proven(seed):
    rng = np.random.default_rng(seed)
    row_count = 350
    visits = rng.poisson(1.2, row_count)
    amount = rng.lognormal(0.3, 0.9, row_count).round(1)
    indicator = rng.random(row_count) < 0.3
    grade = rng.integers(0, rng.integers(2, 5), row_count)
    X = np.column_stack((visits, amount, indicator, grade, ((visits + amount) / 3).round(2)))
    log_odds = 0.4 * visits + 0.2 * amount - 0.5 * indicator - 1
    y = rng.random(row_count) < 1 / (1 + np.exp(-log_odds))
    assert cutline.solve(X, y, node_limit=300_000).optimal
