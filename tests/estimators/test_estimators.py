"""Behavior of the estimators through their public interface."""

import doctest
import pickle
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from datasets import BUNDLED_DATA, CASES, read_numeric_csv
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cutline
from cutline.core.sample import make_sample
from cutline.methods import METHODS, get_fit_function, get_option_names

ESTIMATOR_CLASSES = [
    getattr(cutline, name) for name in cutline.__all__ if name.endswith(("Discriminant", "OLDF"))
]
X = pd.read_csv(BUNDLED_DATA / "iris.csv")
Y = X.pop("Species")
NOISE = np.random.default_rng(0).normal(size=(300, 12)), np.arange(300) % 2

parametrize_estimators = pytest.mark.parametrize("estimator_class", ESTIMATOR_CLASSES)


def test_every_method_has_estimator_with_matching_parameters():
    assert sorted(estimator_class.method for estimator_class in ESTIMATOR_CLASSES) == sorted(
        METHODS
    )
    for estimator_class in ESTIMATOR_CLASSES:
        assert set(estimator_class().get_params()) - get_option_names(estimator_class.method) <= {
            "costs",
            "random_state",
            "max_features",
            "n_components",
        }


@parametrize_estimators
def test_estimator_matches_fit_function_with_weights_and_costs(estimator_class):
    weight = 1 + np.arange(100) % 3
    costs = {"virginica": 4}
    with warnings.catch_warnings(action="error"):
        model = estimator_class(costs=costs).fit(X, Y, weight)
    rule = get_fit_function(estimator_class.method)(make_sample(X, Y, weight, costs=costs)).rule
    scores = model.decision_function(X)
    np.testing.assert_allclose(scores, rule.scores(X.to_numpy()), atol=1e-9)
    assert model.predict(X).tolist() == np.where(scores > 0, "virginica", "versicolor").tolist()
    is_misclassified = np.where(Y == "virginica", scores, -scores) < 1e-12
    cost = weight[is_misclassified] @ np.where(Y == "virginica", 4, 1)[is_misclassified]
    assert model.recount(X, Y, weight).errors == getattr(model, "errors_", cost) == cost


@parametrize_estimators
def test_scores_survive_pickling_and_saving(estimator_class, tmp_path):
    model = estimator_class().fit(X, Y)
    cutline.save_rule(model, tmp_path / "rule.json")
    scores = model.decision_function(X)
    for copy in (pickle.loads(pickle.dumps(model)), cutline.load_rule(tmp_path / "rule.json")):
        np.testing.assert_allclose(copy.decision_function(X), scores, atol=1e-9)


@parametrize_estimators
@pytest.mark.filterwarnings("ignore::cutline.FitWarning")
def test_estimator_works_in_meta_estimators(estimator_class):
    grid = {f"{estimator_class.__name__.lower()}__costs": [None, {"virginica": 2}]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), estimator_class()), grid, cv=3, error_score="raise"
    )
    assert search.fit(X, Y).best_score_ > 0.8
    three_classes = load_iris(return_X_y=True)
    assert OneVsOneClassifier(estimator_class()).fit(*three_classes).score(*three_classes) > 0.9


def test_proven_minimum_matches_predictions():
    model = cutline.MinErrorDiscriminant().fit(X, Y)
    assert (model.errors_, model.lower_bound_, model.optimal_, model.on_plane_) == (1, 1, True, 0)
    assert (model.predict(X) != Y).sum() == 1
    assert (model.coef_.shape, model.intercept_.shape) == ((1, 4), (1,))


@pytest.mark.parametrize("name", ["MinErrorDiscriminant", "RevisedIPOLDF", "RevisedIPLPOLDF"])
def test_node_limit_emits_convergence_warning(name):
    with pytest.warns(ConvergenceWarning, match="node limit"):
        model = getattr(cutline, name)(node_limit=5).fit(*NOISE)
    assert model.errors_ == (model.predict(NOISE[0]) != NOISE[1]).sum() < 150


def test_interrupt_keeps_rule_and_propagates(monkeypatch):
    fit = get_fit_function("mnm")(make_sample(X, Y))
    interrupted = replace(fit, complete=False, solution=replace(fit.solution, status="interrupted"))
    monkeypatch.setattr(
        "cutline.estimators.base.get_fit_function", lambda _: lambda *_, **__: interrupted
    )
    model = cutline.MinErrorDiscriminant()
    with pytest.warns(ConvergenceWarning, match="interrupted"), pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert (model.score(X, Y), model.optimal_) == (0.99, False)


@pytest.mark.parametrize(
    ("name", "options", "case_prefix", "expected_text"),
    [
        ("LogisticDiscriminant", {}, "06", "Complete separation"),
        ("LogisticDiscriminant", {}, "07", "Quasi-complete separation"),
        ("FisherDiscriminant", {}, "08", "singular"),
        ("QuadraticDiscriminant", {}, "19", "singular"),
        ("RevisedIPOLDF", {"solver": "highs"}, "20", "M = 10,?000"),
    ],
)
def test_degenerate_fit_emits_fit_warning(name, options, case_prefix, expected_text):
    with pytest.warns(cutline.FitWarning, match=expected_text):
        getattr(cutline, name)(**options).fit(
            *read_numeric_csv(next(CASES.glob(f"{case_prefix}*")), "y")
        )


@pytest.mark.parametrize("name", ["noun is singular", "complete separation", "bound the solution"])
@parametrize_estimators
def test_feature_name_does_not_trigger_fit_warning(estimator_class, name):
    with warnings.catch_warnings(action="error"):
        model = estimator_class().fit(X.assign(**{name: 1.0}), Y)
    assert repr(name) in " ".join(model.notes_)


@pytest.mark.parametrize("documented", [*ESTIMATOR_CLASSES, cutline.discriminant_statistics])
def test_docstring_example_gives_stated_output(documented):
    example = doctest.DocTestParser().get_doctest(documented.__doc__, {}, "example", None, None)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0
    assert result.failed == 0


def test_costs_shift_threshold_but_not_posteriors():
    without_costs = cutline.FisherDiscriminant().fit(X, Y)
    with_costs = cutline.FisherDiscriminant(costs={"virginica": 9}).fit(X, Y)
    np.testing.assert_allclose(with_costs.predict_proba(X), without_costs.predict_proba(X))
    assert (
        (with_costs.predict(X) == "virginica") == (without_costs.predict_proba(X)[:, 1] > 0.1)
    ).all()


def test_statistics_require_training_data():
    model = cutline.FisherDiscriminant().fit(X[::2], Y[::2])
    expected = cutline.discriminant_statistics(X[::2], Y[::2]).to_dict()
    assert model.statistics(X[::2], Y[::2]).to_dict() == expected
    with pytest.raises(cutline.InputError, match="given to fit"):
        model.statistics(X[1::2], Y[1::2])
    with pytest.raises(NotFittedError):
        cutline.FisherDiscriminant().recount(X, Y)


@pytest.mark.parametrize("cell", [np.nan, np.inf, "east", None, pd.NA])
def test_invalid_value_is_located_in_error(cell):
    invalid = X.copy() if isinstance(cell, float) else X.astype(object)
    invalid.iloc[7, 2] = cell
    model = cutline.FisherDiscriminant().fit(X, Y)
    for call in (lambda: model.predict(invalid), lambda: model.fit(invalid, Y)):
        with pytest.raises(cutline.InputError, match=r"'Petal\.Length' at row index 7"):
            call()


def test_feature_names_must_match_last_fit():
    model = cutline.FisherDiscriminant().fit(X, Y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(X.iloc[:, ::-1])
    assert not hasattr(model.fit(X.to_numpy(), Y), "feature_names_in_")
