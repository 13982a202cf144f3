import numpy as np
import pytest
from enumeration import generate_gaussians

import cutline
from cutline.core.limits import COMPARISON_BUDGET

FLOOR = 0.9


def count_false_positives_at_floor(scores, y):
    positive_scores = np.sort(scores[y])
    threshold = positive_scores[int((1 - FLOOR) * len(positive_scores) + 1e-9)]
    return np.count_nonzero(scores[~y] >= threshold)


@pytest.mark.parametrize("seed", range(2))
def test_rule_under_floor_beats_thresholded_rules_with_class_costs(seed):
    X, labels = generate_gaussians(1000, 18, seed)
    y = labels == 1
    X[y] -= 0.2  # more overlap, so that the floor is far from the unconstrained optimum
    solution = cutline.solve(X, y, min_sensitivity=FLOOR, time_limit=COMPARISON_BUDGET)
    for cost in (2, 3):
        weighted = cutline.solve(X, y, np.where(y, cost, 1), time_limit=COMPARISON_BUDGET)
        assert solution.other_objective <= count_false_positives_at_floor(X @ weighted.coef, y)
