"""The Matryoshka split, with a linear program as the reference for separability."""

import numpy as np
import pytest
from scipy.optimize import linprog

import cutline


def is_separable(X, y):
    signed_rows = np.c_[X, np.ones(len(X))] * np.where(y, 1, -1)[:, None]
    return (
        linprog(
            np.zeros(signed_rows.shape[1]),
            -signed_rows,
            -np.ones(len(signed_rows)),
            bounds=(None, None),
        ).status
        == 0
    )


def make_wide_table(seed, row_count=24, column_count=60):
    y = np.arange(row_count) % 3 == 0
    X = np.random.default_rng(seed).normal(size=(row_count, column_count))
    X[:, :4] += 3 * y[:, None]
    return (np.round(X) if seed % 2 else X), y


@pytest.mark.parametrize("seed", range(4))
def test_sets_are_disjoint_minimal_and_exhaustive(seed):
    X, y = make_wide_table(seed)
    X[:, 5] = 1
    X[:, 6] = X[:, 7]
    split = cutline.matryoshka(X, y, blocks={"site": [8, 9, 10]} if seed > 1 else None)
    used_columns = [column for model in split.models for column in model.columns]
    assert split.complete
    assert len(used_columns) == len(set(used_columns))
    assert len(split.rest) + sum(model.size for model in split.models) == split.predictor_count
    assert not is_separable(np.delete(X, used_columns, axis=1), y)
    for model in split.models:
        assert model.errors == 0
        assert ((X[:, model.columns] @ model.coef + model.intercept > 0) == y).all()
        for name in model.predictors:
            dropped_columns = [8, 9, 10] if name == "site" else [int(name[1:]) - 1]
            assert not is_separable(X[:, np.setdiff1d(model.columns, dropped_columns)], y)


def test_shuffles_distinguish_signal_from_noise():
    X, y = make_wide_table(0, 40, 300)
    first = cutline.matryoshka(X, y).models[0]
    assert (len(first.shuffled_sizes), first.extreme_count) == (20, 0)
    assert first.size < first.shuffled_size
    noise = cutline.matryoshka(X[:, 4:], y)
    excess = [model.size - model.shuffled_size for model in noise.models if model.shuffled_size]
    assert abs(np.mean(excess)) < 1
    assert abs(noise.shuffled_sets - len(noise.models)) <= 2


def test_sets_are_invariant_to_scale_row_order_and_repeats():
    X, y = make_wide_table(2)
    rows = np.random.default_rng(0).permutation(np.r_[:24, :5])
    first = cutline.matryoshka(X, y)
    second = cutline.matryoshka(X[rows] * 1e-9, y[rows])
    assert [model.columns for model in first.models] == [model.columns for model in second.models]


def test_sets_are_found_when_surrogate_is_ill_conditioned():
    X, y = make_wide_table(0, 24, 40)
    X[0] *= 1e12
    X[:, 1:] = X[:, :1] + 1e-7 * X[:, 1:]
    split = cutline.matryoshka(X, y, shuffles=0)
    assert split.models
    assert all(model.errors == 0 and model.size < 24 for model in split.models)


def test_inseparable_table_has_no_sets():
    assert cutline.matryoshka(cutline.paper_table("iris")).models == []
    X, y = make_wide_table(0)
    X[0] = X[1]
    split = cutline.matryoshka(X, y)
    assert (split.models, split.complete, len(split.rest)) == ([], True, 60)
    assert cutline.matryoshka(X, y, sample_weight=np.arange(24) > 0).models


def test_early_stop_keeps_completed_sets():
    def raise_interrupt(shuffle, sets):
        raise KeyboardInterrupt

    X, y = make_wide_table(0)
    complete = cutline.matryoshka(X, y, shuffles=0)
    for options in ({"progress": raise_interrupt}, {"node_limit": 20}):
        partial = cutline.matryoshka(X, y, shuffles=0, **options)
        assert not partial.complete
        assert 0 < len(partial.models) < len(complete.models)
        assert partial.models == complete.models[: len(partial.models)]
