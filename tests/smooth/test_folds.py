"""The inner folds and the subsample for tuning."""

from dataclasses import replace

import numpy as np
import pytest

from cutline.core.sample import make_sample
from cutline.smooth.design import build_design
from cutline.smooth.folds import MAX_CLASS_ROWS, assign_folds, select_tuning_rows


def generate_sample(row_count, positive_fraction=0.3):
    rng = np.random.default_rng(0)
    return make_sample(rng.normal(size=(row_count, 2)), rng.random(row_count) < positive_fraction)


def build_tuning_design(sample):
    return select_tuning_rows(build_design(sample)[0])


def test_folds_partition_and_stratify_observations():
    design = build_tuning_design(generate_sample(203))

    fractions = assign_folds(design)

    assert set(fractions.ravel()) == {0, 1}
    assert (fractions.sum(axis=0) == 1).all()
    assert np.ptp(fractions @ design.is_positive) <= 1
    assert np.ptp(fractions @ ~design.is_positive) <= 1


def test_folds_divide_rows_of_frequency_table():
    sample = make_sample([[0], [0], [1], [1]], [0, 1, 0, 1], [400, 100, 150, 350])

    assert assign_folds(build_tuning_design(sample)) == pytest.approx(np.full((5, 4), 0.2))


def test_folds_divide_only_rows_that_occur_in_both_classes():
    X = np.append(np.arange(100.0), 0)[:, None]
    weights = np.ones(101)
    weights[[0, 1, 100]] = 10, 20, 30
    design = build_tuning_design(make_sample(X, np.arange(101) >= 50, weights))

    is_divided = assign_folds(design).max(axis=0) < 1

    assert design.costs[is_divided].tolist() == [10, 30]


def test_folds_keep_rows_with_large_survey_weights_whole():
    sample = generate_sample(200)
    sample = replace(sample, weight=np.random.default_rng(1).uniform(1000, 9000, 200))

    assert set(assign_folds(build_tuning_design(sample)).ravel()) == {0, 1}


@pytest.mark.parametrize("group_count", [2, 3, 40])
def test_folds_keep_groups_whole(group_count):
    sample = generate_sample(200)
    sample = replace(sample, X=sample.X.round(), groups=np.arange(200) % group_count)
    design = build_tuning_design(sample)

    fractions = assign_folds(design)

    assert len(fractions) == min(5, group_count)
    assert (fractions.sum(axis=0) == 1).all()
    for group in range(group_count):
        assert np.count_nonzero(fractions[:, design.groups == group].any(axis=1)) == 1


def test_tuning_subsample_keeps_rare_class_and_class_costs():
    design, _ = build_design(generate_sample(10_000, positive_fraction=0.02))

    subsample = select_tuning_rows(design)

    assert np.count_nonzero(~subsample.is_positive) == MAX_CLASS_ROWS
    assert subsample.is_positive.sum() == design.is_positive.sum()
    expected = np.bincount(design.is_positive, design.costs)
    assert np.bincount(subsample.is_positive, subsample.costs) == pytest.approx(expected)
