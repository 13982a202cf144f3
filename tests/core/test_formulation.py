"""Validation of objectives and constraints, and the caps and costs that they imply."""

import numpy as np
import pytest

from cutline.core.errors import OptionError
from cutline.core.formulation import UNCONSTRAINED, compute_youden_costs, make_formulation
from cutline.core.sample import make_sample


def create_sample(positive_count=10, negative_count=4, **options):
    y = [1] * positive_count + [0] * negative_count
    return make_sample(np.ones((len(y), 2)), y, features=["age", "hdl"], **options)


@pytest.mark.parametrize(
    ("rate", "positive_count", "expected"),
    [(0.9, 10, 1), (0.9, 9, 0), (5 / 6, 6, 1), (0.7, 10, 3), (1, 10, 0), (0, 10, 10)],
)
def test_cost_cap_allows_rate_equal_to_floor(rate, positive_count, expected):
    sample = create_sample(positive_count)
    assert make_formulation(sample, min_sensitivity=rate).floor.compute_cost_cap(sample) == expected


def test_full_floor_allows_no_error_of_tiny_weight():
    sample = create_sample(sample_weight=[1e-30] + [1] * 13)
    floor = make_formulation(sample, min_sensitivity=1).floor
    assert not floor.is_met(sample, np.arange(14) == 0)


def test_youden_costs_are_smallest_integers():
    assert compute_youden_costs(create_sample(10, 4)) == (5, 2)


def test_signs_by_name_follow_feature_order():
    assert make_formulation(create_sample(), signs={"hdl": -1}).signs == (0, -1)


def test_zero_signs_are_no_constraint():
    assert make_formulation(create_sample(), signs=np.zeros(2)) == UNCONSTRAINED


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "auc"},
        {"min_sensitivity": 90},
        {"min_specificity": float("nan")},
        {"min_sensitivity": "0.9"},
        {"signs": [1]},
        {"signs": [2, 0]},
        {"signs": "+-"},
        {"signs": {"weight": 1}},
        {"max_features": 0},
        {"min_sensitivity": 0.9, "min_specificity": 0.9},
        {"min_sensitivity": 0.9, "objective": "youden"},
    ],
)
def test_invalid_request_names_its_options(options):
    with pytest.raises(OptionError) as error:
        make_formulation(create_sample(), **options)
    assert set(error.value.options) == set(options)
    assert all(name in str(error.value) for name in options)


@pytest.mark.parametrize("options", [{"objective": "youden"}, {"min_specificity": 0.9}])
def test_costs_contradict_other_objectives(options):
    with pytest.raises(OptionError, match=f"{next(iter(options))} contradicts `costs`"):
        make_formulation(create_sample(costs={1: 5}), **options)
