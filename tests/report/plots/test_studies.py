"""The plots of studies show the values of their results."""

import pytest
from datasets import BUNDLED_DATA, read_numeric_csv

import cutline

X, Y = read_numeric_csv(BUNDLED_DATA / "iris.csv")


def test_subset_plot_shows_minimum_errors_by_size(ax, get_points):
    cutline.plot_subset_errors(cutline.subsets(X, Y, "mnm", resamples=3, n_jobs=1), ax=ax)
    assert get_points("Minimum misclassification (MNM), best").tolist() == [
        [1, 6],
        [2, 3],
        [3, 2],
        [4, 1],
    ]
    assert len(get_points("Minimum misclassification (MNM), best, out-of-bag")) == 4


def test_contamination_plot_shows_accuracy_by_rate(ax, get_points):
    study = cutline.simulate(replications=5, rates=[0.2, 0.1], n_jobs=1)
    cutline.plot_contamination(study, rows=50, clean=False, ax=ax)
    conditions = study.where(rows=50, method="filter")
    expected = sorted([100 * condition.rate, condition.correct] for condition in conditions)
    assert get_points("filter").tolist() == expected
    with pytest.raises(cutline.InputError, match="no setting"):
        cutline.plot_contamination(study, rows=7, ax=ax)


def test_validation_plot_shows_cross_validated_error(ax, get_points):
    study = cutline.validate(X, Y, "fisher", repeats=1, n_jobs=1)
    cutline.plot_validation(study, ax=ax)
    assert get_points("cross-validated error")[0, 0] == pytest.approx(100 * study.error)
