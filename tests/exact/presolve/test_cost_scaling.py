from fractions import Fraction

import numpy as np
import pytest
from enumeration import compute_minimum, generate_seeds, generate_small_table

import cutline
from cutline.certificates.checker.table import compute_weights
from cutline.core.sample import make_sample
from cutline.exact.presolve.cost_scaling import MAX_TOTAL_COST, scale_costs


def generate_costs(seed):
    rng = np.random.default_rng(seed)
    return dict(zip(rng.permutation([False, True]), (0.3, 10 ** rng.uniform(0, 25)), strict=True))


@pytest.mark.parametrize("seed", generate_seeds(40))
def test_integer_costs_are_lower_bounds_and_equal_the_checker_weights(seed):
    sample = make_sample(*generate_small_table(seed), costs=generate_costs(seed))
    scale = scale_costs(sample)
    for row_cost, cost in zip(scale.row_costs.tolist(), sample.row_cost.tolist(), strict=True):
        assert row_cost * Fraction(scale.unit) <= cost
    assert sum(scale.row_costs.tolist()) <= MAX_TOTAL_COST
    assert scale.row_costs.tolist() == compute_weights(sample.row_cost, scale.unit).tolist()


@pytest.mark.parametrize("seed", generate_seeds(40))
def test_minimum_under_any_cost_ratio_matches_enumeration(seed):
    X, positive, weight = generate_small_table(seed)
    costs = generate_costs(seed)
    row_costs = make_sample(X, positive, weight, costs=costs).row_cost
    solution = cutline.solve(X, positive, weight, costs=costs)
    assert solution.status == "optimal"
    assert solution.errors == pytest.approx(float(compute_minimum(X, positive, row_costs)))
