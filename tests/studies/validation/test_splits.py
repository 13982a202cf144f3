from dataclasses import replace

import numpy as np
import pytest

from cutline.core.sample import make_sample
from cutline.studies.validation.splits import make_splits

SCHEMES = ["kfold", "loo", "holdout", "bootstrap"]


def list_splits(sample, scheme, **options):
    splits = make_splits(sample, scheme, 0, **options)
    return [splits[index] for index in range(len(splits))]


def test_folds_are_stratified_and_partition_each_repeat():
    y = np.arange(103) < 31
    splits = list_splits(make_sample(np.zeros((103, 1)), y), "kfold", repeats=2)
    test_weights = np.array([test for _, test in splits])
    assert (test_weights.reshape(2, 10, -1).sum(axis=1) == 1).all()
    assert set(test_weights @ y) == {3, 4}
    assert (test_weights[:10] != test_weights[10:]).any()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_group_is_never_on_both_sides(make_gaussians, scheme):
    groups = np.random.default_rng(0).integers(0, 15, 60)
    sample = replace(make_sample(*make_gaussians(0)), groups=groups)
    for train, test in list_splits(sample, scheme):
        assert set(groups[train > 0]).isdisjoint(groups[test > 0])
        assert (train + test).all()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("weight_type", "is_divided"), [("sampling", False), ("frequency", True)])
def test_only_frequency_weights_divide_rows(make_gaussians, scheme, weight_type, is_divided):
    weight = np.random.default_rng(0).integers(1, 9, 60)
    sample = make_sample(*make_gaussians(0), weight, weight_type=weight_type)
    assert any((train * test).any() for train, test in list_splits(sample, scheme)) == is_divided
