from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

import cutline


def make_correlated_data(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 5)) @ rng.normal(size=(5, 5))
    return X, X @ rng.normal(size=5) + 2 * rng.normal(size=40) > 0


def compute_naive_r_squared(X, y, columns):
    design = np.column_stack([X[:, list(columns)], np.ones(len(X))])
    residuals = y - design @ np.linalg.lstsq(design, y)[0]
    return 1 - residuals.var() / y.var()


def get_columns(model):
    return [number - 1 for number in model.numbers]


def test_iris_matches_order_and_minima_of_table_2(iris):
    result = cutline.subsets(iris)
    actual = [f"{model.label.replace(', ', '')}:{model.errors}" for model in result.models]
    expected = "1234:1 234:2 134:2 124:4 123:2 24:5 34:3 13:4 14:5 23:6 12:25 4:6 3:7 1:27 2:37"
    assert " ".join(actual) == expected
    assert all(model.optimal for model in result.models)
    assert result.separating == []


def test_one_pair_separates_banknotes():
    result = cutline.subsets(cutline.paper_table("banknote"), method="mnm")
    assert result.separating == [["Bottom", "Diagonal"]]
    assert sum(model.errors == 0 for model in result.models) == 16


@pytest.mark.parametrize("seed", range(4))
def test_warm_starts_do_not_change_minima(seed):
    X, y = make_correlated_data(seed)
    X = X.round() if seed % 2 else X
    weight = np.random.default_rng(seed).integers(0, 3, 40)
    costs = {True: 1.5}
    for model in cutline.subsets(X, y, "mnm", sample_weight=weight, costs=costs).models:
        expected = cutline.solve(X[:, get_columns(model)], y, weight, costs=costs)
        assert (model.errors, model.optimal) == (expected.errors, True)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("path", ["forward", "backward"])
@pytest.mark.parametrize("by", ["wilks", "errors"])
def test_each_path_step_is_best_neighbor(seed, path, by):
    X, y = make_correlated_data(seed)
    models = {
        frozenset(get_columns(model)): model for model in cutline.subsets(X, y, "fisher").models
    }
    for columns, model in models.items():
        assert model.r_squared == pytest.approx(compute_naive_r_squared(X, y, columns))

    def get_rank(columns):
        return (models[columns].errors if by == "errors" else 0, -models[columns].r_squared)

    path_models = cutline.subsets(X, y, "fisher", path=path, by=by).models
    steps = [frozenset(get_columns(model)) for model in path_models]
    assert len(steps) == 5
    for before, after in pairwise([frozenset(), *steps[::-1]] if path == "forward" else steps):
        neighbors = [key for key in models if len(key) == len(after) and len(before ^ key) == 1]
        assert after == min(neighbors, key=get_rank)


@pytest.mark.parametrize("method", ["fisher", "filter", "logistic"])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"costs": (1.0, 3.0)},
        {"weight": np.arange(80) % 3 + 1.0},
        {"weight": np.arange(80) % 3 + 1.0, "weight_type": "frequency"},
    ],
)
def test_resampled_errors_match_validate(iris, method, changes):
    sample = replace(iris.take_rows(np.arange(20, 100)), **changes)
    sample.X[:, 0] = sample.X[:, 1] + sample.X[:, 2]
    for model in cutline.subsets(sample, method=method, resamples=10).models:
        model_sample = sample.take_columns(get_columns(model))
        expected = cutline.validate(model_sample, method=method, scheme="shinmura", repeats=10)
        statistics = expected[method].resampled
        actual = model.resampled[method]
        assert (actual.m1, actual.m2, actual.out_of_bag) == pytest.approx(
            (statistics.m1, statistics.m2, expected.error)
        )


def test_block_counts_as_one_predictor():
    result = cutline.subsets(
        *make_correlated_data(0), "fisher", blocks={"site": [1, 2]}, max_size=2
    )
    names = ["x1", "site", "x4", "x5"]
    expected = {*combinations(names, 1), *combinations(names, 2)}
    assert {tuple(model.predictors) for model in result.models} == expected
    assert all(("x2" in model.features) == ("x3" in model.features) for model in result.models)


def test_unproven_searches_are_counted_and_reported(make_gaussians):
    X, y = make_gaussians(0, row_count=150, column_count=6, distance=0)
    result = cutline.subsets(X, y, "mnm", path="forward", node_limit=1, time_limit=None)
    assert not result.models[0].optimal
    assert result.fit_statuses[0].unproven == sum(not model.optimal for model in result.models)
    assert "unproven" in result.build_content().tables[0].rows[0][-1]


def test_stopped_search_is_no_worse_than_its_subsets(make_gaussians):
    X, y = make_gaussians(1, row_count=200, column_count=7, distance=0)
    models = cutline.subsets(X.round(), y, "mnm", node_limit=1, time_limit=None, n_jobs=1).models
    assert not all(model.optimal for model in models)
    for larger, smaller in combinations(models, 2):
        if set(smaller.numbers) < set(larger.numbers):
            assert larger.errors <= smaller.errors


def test_too_many_subsets_raise_with_alternatives():
    with pytest.raises(cutline.InputError, match=r"19 predictors.*`best_subsets`.*`path`"):
        cutline.subsets(cutline.cpd_stand_in())


def test_slow_study_is_rejected(make_gaussians):
    with pytest.raises(cutline.InputError, match="could take hours"):
        cutline.subsets(*make_gaussians(0, row_count=2000, column_count=15, distance=0))
