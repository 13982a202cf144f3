"""Best-subset selection inside the training part of each validation split."""

import numpy as np
import pytest
from subset_references import make_seeded_sample

import cutline
from cutline.studies.validation.splits import make_splits


def test_validation_selects_informative_predictors():
    X = np.random.default_rng(0).normal(size=(120, 6))
    result = cutline.validate(X, X[:, 1] > X[:, 4], select="best", folds=4, repeats=1, n_jobs=1)
    assert list(result["mnm"].selected.values()) == [0, 1, 0, 0, 1, 0]


def test_selection_on_noise_has_chance_test_error():
    X = np.random.default_rng(1).normal(size=(60, 50))
    y = np.arange(60) % 2
    validation = cutline.validate(X, y, select="best", size=2, repeats=1, n_jobs=1)["mnm"]
    assert validation.training_error < 0.25
    assert 0.35 < validation.error < 0.7


def test_stopped_selection_counts_as_unproven():
    options = {"select": "best", "size": 3, "folds": 3, "repeats": 1, "node_limit": 2, "n_jobs": 1}
    result = cutline.validate(make_seeded_sample(0, 100, 8), method=["fisher", "mnm"], **options)
    assert result["fisher"].fit_status.unproven == 3


@pytest.mark.parametrize(
    ("scheme", "group_count"), [("kfold", 4), ("kfold", 15), ("bootstrap", 15), ("bootstrap", None)]
)
def test_inner_folds_keep_groups_and_row_copies_together(monkeypatch, scheme, group_count):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = np.arange(60) // 30
    groups = np.arange(60) % (group_count or 60)
    X[:, 0] = groups
    overlaps = []

    def record_overlaps(sample, *arguments, **options):
        splits = make_splits(sample, *arguments, **options)
        for index in range(len(splits)):
            train, test = splits[index]
            overlaps.append(set(sample.X[train > 0, 0]) & set(sample.X[test > 0, 0]))
        return splits

    monkeypatch.setattr("cutline.studies.selection.best_selection.make_splits", record_overlaps)
    options = {"scheme": scheme, "repeats": 2, "groups": groups if group_count else None}
    result = cutline.validate(X, y, "fisher", select="best", n_jobs=1, **options)
    assert overlaps
    assert not any(overlaps)
    assert not result["fisher"].fit_status.failed
