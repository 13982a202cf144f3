"""The parameters that SmoothDiscriminant adds to the base estimator."""

import numpy as np
import pytest

import cutline

IRIS = cutline.paper_table("iris")


def test_smooth_estimator_makes_one_inner_fold_per_group():
    model = cutline.SmoothDiscriminant().fit(IRIS.X, IRIS.positive, groups=np.arange(100) % 3)

    assert model.details_["inner_folds"] == 3


def test_smooth_estimator_rejects_groups_of_wrong_length():
    with pytest.raises(cutline.InputError, match="groups has shape"):
        cutline.SmoothDiscriminant().fit(IRIS.X, IRIS.positive, groups=[1, 2])


def test_smooth_estimator_honors_signs():
    unconstrained = cutline.SmoothDiscriminant().fit(IRIS.X, IRIS.positive)
    model = cutline.SmoothDiscriminant(signs=[1, 1, 1, 1]).fit(IRIS.X, IRIS.positive)

    assert unconstrained.coef_.min() < 0
    assert model.coef_.min() == 0


def test_validate_passes_groups_to_smooth_estimator():
    fold_counts = []

    class RecordingDiscriminant(cutline.SmoothDiscriminant):
        def _set_fitted_attributes(self, fit, sample):
            super()._set_fitted_attributes(fit, sample)
            fold_counts.append(fit.details["inner_folds"])

    groups = np.arange(100) % 4
    cutline.validate(
        IRIS.X, IRIS.positive, method=RecordingDiscriminant(), groups=groups, folds=2, n_jobs=1
    )

    assert min(fold_counts) == 2
