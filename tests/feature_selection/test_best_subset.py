"""Best subsets against exhaustive enumeration."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks
from subset_references import enumerate_minima, make_seeded_sample

import cutline
from cutline.core.evaluation import count_errors
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors


def assert_models_bracket_minima(result, sample, minima):
    assert [model.size for model in result.models] == list(range(1, len(minima) + 1))
    for model, min_errors in zip(result.models, minima, strict=True):
        rule = cutline.LinearRule(np.array(model.coef), model.intercept)
        assert model.errors == count_errors(rule, sample.take_columns(model.columns))
        assert model.lower_bound <= min_errors <= model.errors * (1 + 1e-12)
        assert model.optimal == (model.lower_bound == model.errors)
        assert len(set(model.predictors)) == model.size


@pytest.mark.parametrize(
    ("name", "expected"), [("iris", [6, 3, 2, 1]), ("banknote", [2, 0, 0, 0, 0, 0])]
)
def test_best_subsets_match_published_minima(name, expected):
    sample = cutline.paper_table(name)
    result = cutline.best_subsets(sample)
    assert result.optimal
    assert enumerate_minima(sample, len(expected)) == expected
    assert_models_bracket_minima(result, sample, expected)


@pytest.mark.parametrize(
    ("seed", "row_count", "column_count"),
    [(seed, 44, 12) for seed in (0, 1, 3)] + [(seed, 10 + seed, 5) for seed in range(30)],
)
def test_all_sizes_match_enumeration(seed, row_count, column_count):
    sample = make_seeded_sample(seed, row_count, column_count)
    result = cutline.best_subsets(sample, n_jobs=1)
    assert result.optimal
    assert_models_bracket_minima(result, sample, enumerate_minima(sample, column_count))


@pytest.mark.parametrize(("seed", "column_count", "max_size"), [(0, 70, 2), (1, 70, 2), (3, 22, 3)])
def test_wide_table_matches_enumeration(seed, column_count, max_size):
    sample = make_seeded_sample(seed, 36, column_count)
    result = cutline.best_subsets(sample, max_size=max_size, n_jobs=2)
    assert result.optimal
    assert_models_bracket_minima(result, sample, enumerate_minima(sample, max_size))


@pytest.mark.parametrize("seed", range(4))
def test_block_counts_as_one_predictor(seed):
    sample = make_seeded_sample(seed, 40, 9)
    blocks = {"a": [0, 4, 5], "b": [2, 3]}
    result = cutline.best_subsets(sample, blocks=blocks)
    assert result.optimal
    expected = enumerate_minima(sample, 6, [*blocks.values(), [1], [6], [7], [8]])
    assert_models_bracket_minima(result, sample, expected)


def test_blocks_accept_feature_names():
    iris = cutline.paper_table("iris")
    by_name = cutline.best_subsets(iris, blocks={"petal": iris.features[2:]})
    assert by_name.to_dict() == cutline.best_subsets(iris, blocks={"petal": [2, 3]}).to_dict()
    with pytest.raises(cutline.InputError, match="'stem'"):
        cutline.best_subsets(iris, blocks={"petal": ["stem"]})
    with pytest.raises(cutline.InputError, match=iris.features[0]):
        cutline.best_subsets(iris, blocks={iris.features[0]: [2, 3]})


def test_synthetic_cpd_table_is_proven_at_every_size():
    result = cutline.best_subsets(cutline.cpd_stand_in(), time_limit=None)
    assert result.optimal
    assert [model.errors for model in result.models] == [18, 12, 8, 5, 3, 2, 2, 1, 1, 1] + [0] * 9


def test_node_limit_leaves_valid_bounds():
    sample = make_seeded_sample(0, 120, 7)
    minima = enumerate_minima(sample, 7)
    for node_limit in (1, 10, 100, 300):
        result = cutline.best_subsets(sample, node_limit=node_limit)
        assert (result.stopped, result.optimal) == ("node limit", False)
        assert_models_bracket_minima(result, sample, minima)


@pytest.mark.parametrize("seed", range(4))
def test_bounds_are_valid_at_precision_limit(seed):
    sample = make_seeded_sample(seed, 30, 5)
    sample.X[:, :3] = 1e3 + 1e-9 * sample.X[:, :3]
    for model in cutline.best_subsets(sample, node_limit=20_000).models:
        for columns in combinations(range(5), model.size):
            options = SearchOptions(node_limit=1000, n_jobs=1)
            solution = minimize_errors(sample.take_columns(columns), options)
            assert model.lower_bound <= solution.errors


def raise_interrupt(size, errors):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("progress", "reason"), [(raise_interrupt, "interrupted"), (None, "time limit")]
)
def test_early_stop_returns_incumbent_of_every_size(progress, reason):
    sample = make_seeded_sample(0, 600, 40)
    sample.positive[::4] ^= True
    result = cutline.best_subsets(sample, time_limit=0.5, progress=progress)
    errors = [model.errors for model in result.models]
    assert result.stopped == reason
    assert "not proven" in str(result).lower()
    assert_models_bracket_minima(result, sample, errors)
    assert len(errors) == 40
    assert errors == sorted(errors, reverse=True)


def test_immediate_stop_on_large_table_is_no_worse_than_fisher():
    y = np.arange(6000) % 2
    X = np.random.default_rng(0).normal(size=(6000, 20)) + 0.4 * y[:, None]
    models = cutline.best_subsets(X, y, time_limit=1e-6).models
    assert models[-1].errors <= cutline.FisherDiscriminant().fit(X, y).recount(X, y).errors
    assert models[0].errors < 2700
    for size, model in enumerate(models, 1):
        is_misclassified = (X[:, model.columns] @ model.coef + model.intercept > 0) != y
        assert (len(set(model.columns)), model.errors) == (size, is_misclassified.sum())


def test_result_is_invariant_to_row_order_repeats_and_threads():
    sample = make_seeded_sample(9, 40, 60)
    rows = np.random.default_rng(0).permutation(np.repeat(range(40), sample.weight.astype(int)))
    weighted = cutline.best_subsets(sample, max_size=3, n_jobs=1)
    repeated = cutline.best_subsets(sample.X[rows], sample.positive[rows], max_size=3, n_jobs=2)
    assert weighted.models == repeated.models


def test_wide_table_ends_at_first_separating_size():
    errors = [model.errors for model in cutline.best_subsets(make_seeded_sample(0, 20, 50)).models]
    assert errors.index(0) == len(errors) - 1


@pytest.mark.parametrize("max_features", range(1, 8))
def test_estimator_matches_enumeration(max_features):
    sample = make_seeded_sample(4, 60, 6)
    model = cutline.MinErrorDiscriminant(max_features=max_features).fit(sample.X, sample.positive)
    assert model.errors_ == model.lower_bound_ == enumerate_minima(sample, min(max_features, 6))[-1]
    assert model.errors_ == np.sum(model.predict(sample.X) != sample.positive)
    assert np.count_nonzero(model.coef_) <= max_features


def test_estimator_warns_at_node_limit():
    sample = make_seeded_sample(0, 200, 9)
    with pytest.warns(ConvergenceWarning, match="node limit"):
        cutline.MinErrorDiscriminant(max_features=4, node_limit=5).fit(sample.X, sample.positive)


@pytest.mark.parametrize("max_features", [0, 1.5, "2", True])
def test_estimator_rejects_invalid_max_features(max_features):
    sample = make_seeded_sample(0, 20, 3)
    with pytest.raises(cutline.InputError, match="max_features"):
        cutline.MinErrorDiscriminant(max_features=max_features).fit(sample.X, sample.positive)


@parametrize_with_checks([cutline.MinErrorDiscriminant(max_features=size) for size in (1, 2)])
def test_estimator_passes_scikit_learn_checks(estimator, check):
    check(estimator)
