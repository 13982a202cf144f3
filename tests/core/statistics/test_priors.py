"""The majority-class rule."""

import pytest

from cutline.core.sample import make_sample
from cutline.core.statistics.priors import build_majority_rule

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("cost", "expected"), [(1, -1), (2, -1), (3, 1)])
def test_majority_rule_predicts_costlier_class(cost, expected):
    rule = build_majority_rule(make_sample([[1], [2], [3]], [0, 0, 1], costs={1: cost}))
    assert rule.is_constant
    assert rule.intercept == expected
