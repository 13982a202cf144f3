"""The surrogate model against a general-purpose optimizer."""

import numpy as np
import pytest
from scipy.optimize import minimize
from subset_references import make_problem

from cutline.core.sample import make_sample
from cutline.feature_selection.squared_hinge import LOSS_RTOL, RIDGE
from cutline.feature_selection.surrogate import SurrogateModel


@pytest.mark.parametrize("seed", range(5))
def test_surrogate_reaches_minimum_loss_and_ranks_informative_predictor_first(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 6))
    y = X[:, 4] + 0.5 * rng.normal(size=80) > 0
    design = np.where(y, 1, -1)[:, None] * np.c_[(X - X.mean(0)) / X.std(0), np.ones(80)]

    def compute_loss(coef):
        return np.sum(np.maximum(1 - design @ coef, 0) ** 2) + np.sum((RIDGE * coef) ** 2)

    model = SurrogateModel(make_problem(make_sample(X, y)))
    full_set = tuple(range(6))
    expected = minimize(compute_loss, np.zeros(7)).fun
    assert model.fit_subset(full_set).loss == pytest.approx(expected, rel=LOSS_RTOL)
    assert model.sort_by_importance(full_set)[-1] == 4
    assert model.rank_candidates(model.fit_subset(()), np.arange(6), 1).tolist() == [4]
