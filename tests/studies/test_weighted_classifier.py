"""Weights, costs and groups reach an estimator at any depth of pipelines and searches."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import cutline
from cutline.core.sample import make_sample
from cutline.studies.weighted_classifier import find_final_estimator, fit_estimator

THREE_FOLDS = {"repeats": 1, "folds": 3, "n_jobs": 1}


def wrap_in_pipeline(estimator):
    return make_pipeline(FunctionTransformer(), estimator)


def wrap_in_search(estimator):
    return GridSearchCV(estimator, {}, cv=2)


def make_nested_variants(estimator):
    step_grid = {"model": [estimator]}
    return {
        "pipeline": wrap_in_pipeline(estimator),
        "search": wrap_in_search(estimator),
        "search of pipeline": wrap_in_search(wrap_in_pipeline(estimator)),
        "pipeline of search": wrap_in_pipeline(wrap_in_search(estimator)),
        "substituted step": GridSearchCV(Pipeline([("model", NearestCentroid())]), step_grid, cv=2),
    }


@pytest.mark.parametrize("estimator", [LogisticRegression(), cutline.QuadraticDiscriminant()])
@pytest.mark.parametrize(
    "weighting",
    [{"costs": {1: 6}}, {"sample_weight": np.arange(60) % 2 * 4.5 + 1, "costs": {1: 1.5}}],
)
def test_nested_estimator_matches_bare_estimator(make_gaussians, estimator, weighting):
    X, y = make_gaussians(0, distance=0.7)
    methods = {"bare": estimator} | make_nested_variants(estimator)
    result = cutline.validate(X, y, methods, **weighting, **THREE_FOLDS)
    unweighted = cutline.validate(X, y, estimator, **THREE_FOLDS).methods[0]
    assert result["bare"].class_errors[1] < unweighted.class_errors[1]
    for method in result.methods:
        assert method.fit_status.failed == 0
        assert method.class_errors == result["bare"].class_errors


@pytest.mark.parametrize("priors", [None, "equal"])
def test_estimator_costs_match_method_costs(make_gaussians, priors):
    methods = [("qda", {"priors": priors}), cutline.QuadraticDiscriminant(priors=priors)]
    result = cutline.validate(*make_gaussians(0), methods, costs={1: 6}, **THREE_FOLDS)
    assert (result.training_errors[:, 0] == result.training_errors[:, 1]).all()


@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_search_ranks_candidates_by_cost(make_gaussians, scoring):
    sample = make_sample(*make_gaussians(0, row_count=200, distance=1), costs={1: 10})
    # The first candidate cancels the costs, so it has the higher unweighted accuracy.
    grid = {"logisticregression__class_weight": [{0: 10, 1: 1}, None]}
    search = GridSearchCV(wrap_in_pipeline(LogisticRegression()), grid, scoring=scoring)
    assert find_final_estimator(fit_estimator(search, sample)).class_weight is None


def test_transformer_receives_weights_without_costs(make_gaussians):
    X, y = make_gaussians(0)
    weight = np.linspace(0.5, 3, 60)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    model = fit_estimator(pipeline, make_sample(X, y, weight, costs={1: 5}))
    assert model.estimator[0].mean_ == pytest.approx(np.average(X, axis=0, weights=weight))


def test_estimator_without_sample_weight_uses_bayes_threshold(make_gaussians):
    X, y = make_gaussians(0)
    model = fit_estimator(LinearDiscriminantAnalysis(), make_sample(X, y, costs={1: 4}))
    expected = LinearDiscriminantAnalysis().fit(X, y).predict_proba(X)[:, 1] > 1 / 5
    assert model.predict(X).tolist() == expected.tolist()


def test_estimator_without_sample_weight_rejects_fractional_weights(make_gaussians):
    with pytest.raises(cutline.InputError, match="takes no sample_weight"):
        cutline.validate(*make_gaussians(0), NearestCentroid(), sample_weight=np.full(60, 1.5))


def test_search_receives_groups_at_any_depth(make_gaussians):
    search = GridSearchCV(cutline.FisherDiscriminant(), {}, cv=GroupKFold(2))
    methods = ["fisher", search, wrap_in_pipeline(search)]
    result = cutline.validate(*make_gaussians(0), methods, groups=np.arange(60) // 6, **THREE_FOLDS)
    assert (result.test_errors == result.test_errors[:, :1]).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("estimator_type", [cutline.MinErrorDiscriminant, cutline.RevisedIPLPOLDF])
def test_stopped_estimator_is_unproven_at_any_depth(make_gaussians, estimator_type):
    X, y = make_gaussians(0, row_count=300, column_count=8, distance=0)
    estimator = estimator_type(node_limit=1)
    methods = [estimator, wrap_in_pipeline(estimator), wrap_in_search(estimator)]
    result = cutline.validate(X, y, methods, **THREE_FOLDS)
    assert [method.fit_status.unproven for method in result.methods] == [3, 3, 3]
