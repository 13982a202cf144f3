import numpy as np
import pytest
from scipy.stats import chisquare, fisher_exact

import cutline
from cutline.studies.learners import Learner

CASE_CONTROL_WEIGHTS = np.tile([30, 1], 12)
SURVEY_WEIGHTS = np.random.default_rng(0).integers(20, 60, 24)


@pytest.mark.parametrize(
    ("method", "column_count", "options"),
    [
        ("mnm", 2, {}),
        ("mnm", 50, {"select": "forward", "size": 2}),
        ("fisher", 3, {}),
        ("fisher", 3, {"sample_weight": SURVEY_WEIGHTS}),
        ("fisher", 3, {"sample_weight": CASE_CONTROL_WEIGHTS}),
    ],
)
def test_p_values_are_uniform_on_noise(make_gaussians, method, column_count, options):
    ranks = []
    for seed in range(150):
        X, y = make_gaussians(seed, 24, column_count, distance=0)
        test = cutline.permutation_test(
            X, y, method, permutations=9, seed=seed, n_jobs=1, **options
        )
        assert test.p_value >= test.p_value_ties_split
        ranks.append(round(10 * test.p_value_ties_split) - 1)
    assert chisquare(np.bincount(ranks, minlength=10)).pvalue > 0.01


@pytest.mark.parametrize("seed", range(4))
def test_early_stopping_does_not_change_result(make_gaussians, seed, monkeypatch):
    X, y = make_gaussians(seed, row_count=30, distance=0)
    actual = cutline.permutation_test(X, y, permutations=30, n_jobs=1)
    monkeypatch.setattr(Learner, "is_exact", False)
    assert actual.to_dict() == cutline.permutation_test(X, y, permutations=30, n_jobs=1).to_dict()


def test_real_difference_gets_minimum_p_value(iris):
    test = cutline.permutation_test(iris, permutations=39)
    assert (test.errors, test.p_value, test.undecided) == (1, 1 / 40, 0)


def test_automatic_separation_is_not_significant(make_gaussians):
    test = cutline.permutation_test(*make_gaussians(0, 10, 12, distance=0), permutations=19)
    assert (test.errors, test.p_value) == (0, 1)


def test_frequency_weights_match_fisher_exact_test():
    cells = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    counts = [34, 26, 26, 34]
    expanded = cells.repeat(counts, axis=0)
    options = {"permutations": 999, "n_jobs": 1}
    weighted = cutline.permutation_test(
        cells[:, :1], cells[:, 1], sample_weight=counts, weight_type="frequency", **options
    )
    repeated = cutline.permutation_test(expanded[:, :1], expanded[:, 1], **options)
    expected = fisher_exact(np.reshape(counts, (2, 2))).pvalue
    assert [weighted.p_value, repeated.p_value] == pytest.approx([expected] * 2, abs=0.04)
