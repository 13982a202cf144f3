"""Youden's index, floors and `max_features` for the methods that do not solve for them."""

import numpy as np
import pytest
from enumeration import generate_gaussians

import cutline

ESTIMATOR_TYPES = [
    cutline.FisherDiscriminant,
    cutline.QuadraticDiscriminant,
    cutline.LogisticDiscriminant,
    cutline.FilterDiscriminant,
]
X, Y = generate_gaussians(160, 4)
Y[:40] = 0  # unequal classes


@pytest.mark.parametrize("estimator_type", ESTIMATOR_TYPES)
@pytest.mark.parametrize(("option", "label"), [("min_sensitivity", 1), ("min_specificity", 0)])
def test_floor_holds_on_training_data(estimator_type, option, label):
    model = estimator_type(**{option: 0.95}).fit(X, Y)
    assert np.mean(model.predict(X[label == Y]) == label) >= 0.95
    assert len(set(model.predict(X))) == 2


@pytest.mark.parametrize("estimator_type", ESTIMATOR_TYPES)
def test_floor_leaves_probabilities_unchanged(estimator_type):
    probabilities = estimator_type(min_sensitivity=0.95).fit(X, Y).predict_proba(X)
    assert probabilities == pytest.approx(estimator_type().fit(X, Y).predict_proba(X))


def test_out_of_fold_threshold_keeps_test_sensitivity():
    """With 30 features for 80 observations, training scores overstate the sensitivity."""
    sensitivities = []
    for seed in range(10):
        features, labels = generate_gaussians(2080, 30, seed)
        model = cutline.FisherDiscriminant(min_sensitivity=0.9).fit(features[:80], labels[:80])
        sensitivities.append(model.predict(features[80:][labels[80:] == 1]).mean())
    assert np.mean(sensitivities) > 0.87


def test_floor_with_single_observation_class_warns():
    with pytest.warns(cutline.FitWarning, match="set from training scores"):
        model = cutline.FisherDiscriminant(min_sensitivity=1).fit(
            [[0], [1], [3], [2]], [0, 0, 0, 1]
        )
    assert model.predict([[2]]) == [1]


def test_youden_equals_equal_priors():
    youden = cutline.FisherDiscriminant(objective="youden").fit(X, Y)
    equal_priors = cutline.FisherDiscriminant(priors="equal").fit(X, Y)
    assert youden.decision_function(X) == pytest.approx(equal_priors.decision_function(X))


def test_youden_rejects_priors():
    with pytest.raises(cutline.InputError, match=r"objective.*priors"):
        cutline.FisherDiscriminant(objective="youden", priors="equal").fit(X, Y)


@pytest.mark.parametrize("estimator_type", ESTIMATOR_TYPES)
def test_max_features_equals_fit_on_selected_columns(estimator_type):
    model = estimator_type(max_features=2).fit(X, Y)
    columns = model.details_["columns"]
    expected = estimator_type().fit(X[:, columns], Y).decision_function(X[:, columns])
    assert len(columns) == 2
    assert model.decision_function(X) == pytest.approx(expected)
    assert len(model.statistics(X, Y).features) == 2


def test_transform_uses_selected_columns():
    model = cutline.FisherDiscriminant(max_features=2).fit(X, Y)
    selected = X[:, model.details_["columns"]]
    expected = cutline.FisherDiscriminant().fit(selected, Y).transform(selected)
    assert model.transform(X) == pytest.approx(expected)


def test_validate_applies_floor_in_each_fold():
    result = cutline.validate(X, Y, method="fisher", min_sensitivity=0.95, repeats=1, n_jobs=1)
    assert result.methods[0].metrics["sensitivity"].estimate > 0.85
