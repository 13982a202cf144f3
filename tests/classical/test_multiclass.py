"""The classical methods on more than two classes, against R and against their definitions."""

import json

import numpy as np
import pytest
from datasets import REFERENCE
from multiclass_data import TABLES, generate_classes
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

import cutline

R_VALUES = json.loads(REFERENCE.with_name("r_multiclass.json").read_text())
ESTIMATORS = [
    cutline.FisherDiscriminant,
    cutline.QuadraticDiscriminant,
    cutline.LogisticDiscriminant,
    cutline.FilterDiscriminant,
    cutline.RobustDiscriminant,
]


def compute_within_scatter(X, y):
    deviations = np.vstack([X[y == label] - X[y == label].mean(axis=0) for label in np.unique(y)])
    return deviations.T @ deviations


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("key", ["lda", "lda_rising_priors", "qda"])
def test_posteriors_and_leave_one_out_match_r(name, key):
    X, y = TABLES[name]
    priors = np.arange(1, len(set(y)) + 1) if key.endswith("priors") else None
    method = "qda" if key == "qda" else "fisher"
    result = cutline.discriminant_statistics(X, y, method=method, priors=priors)
    expected = R_VALUES[name][key]
    assert_allclose(result.posteriors, expected["posterior"], rtol=1e-8, atol=1e-200)
    posteriors_cv = softmax(result.left_out.scores, axis=1)
    assert_allclose(posteriors_cv, expected["posterior_cv"], rtol=1e-8, atol=1e-200)
    actual = np.unique(y, return_inverse=True)[1]
    table = stats.contingency.crosstab(actual, np.argmax(expected["posterior_cv"], axis=1))
    assert result.confusion_matrix_cv.tolist() == table.count.tolist()


@pytest.mark.parametrize("name", TABLES)
def test_canonical_functions_match_r_up_to_sign(name):
    X, y = TABLES[name]
    expected = R_VALUES[name]
    model = cutline.FisherDiscriminant().fit(X, y)
    functions = model.statistics(X, y).canonical
    signs = np.sign(functions.raw[:, 0] * expected["scaling"][0])
    assert_allclose(functions.raw.T * signs, expected["scaling"], rtol=1e-8)
    assert_allclose(model.transform(X) * signs, expected["scores"], rtol=1e-8, atol=1e-10)
    assert_allclose(functions.eigenvalue, expected["eigenvalues"], rtol=1e-8)
    test = [functions.wilks_lambda, functions.F, functions.df, functions.df2, functions.F_p]
    assert_allclose([values[0] for values in test], expected["wilks"], rtol=1e-8)


def test_iris_statistics_have_their_textbook_values():
    result = cutline.discriminant_statistics(*TABLES["iris"])
    assert result.eigenvalues.round(4).tolist() == [32.1919, 0.2854]
    assert result.canonical.chi_square.round(3).tolist() == [546.115, 36.530]
    assert result.confusion_matrix.tolist() == [[50, 0, 0], [0, 48, 2], [0, 1, 49]]
    assert round(result.box_m.M, 3) == 146.663
    assert (result.sensitivity, result.specificity, result.auc) == (None, None, None)


def test_structure_centroids_and_distances_match_their_definitions():
    X, y = generate_classes(0)
    X = np.column_stack([X, X[:, 0] - 2 * X[:, 1]])  # an excluded column still has correlations
    result = cutline.discriminant_statistics(X, y, priors=[1, 2, 3, 4])
    functions = result.canonical
    scores = X @ functions.raw.T + functions.constant
    within = compute_within_scatter(np.hstack([scores, X]), y)
    std = np.sqrt(within.diagonal())
    assert_allclose(within[:3, :3] / (len(y) - 4), np.eye(3), atol=1e-12)
    assert_allclose(functions.structure, (within / np.outer(std, std))[:3, 3:])
    assert_allclose(functions.structure_total, np.corrcoef(scores.T, X.T)[:3, 3:])
    centroids = np.array([scores[y == label].mean(axis=0) for label in range(4)])
    assert_allclose(functions.centroids.T, centroids)
    distances = np.square(centroids[:, None] - centroids).sum(axis=2)
    assert_allclose(result.class_distances.mahalanobis_d2, distances, atol=1e-12)


def test_pairwise_test_of_two_classes_equals_the_multivariate_test():
    result = cutline.discriminant_statistics(*generate_classes(1, sizes=(9, 14)))
    assert result.class_distances.F[0, 1] == pytest.approx(result.canonical.F)
    assert result.class_distances.p[0, 1] == pytest.approx(result.canonical.F_p)


@pytest.mark.parametrize("estimator_class", ESTIMATORS[:2])
def test_leave_one_out_matches_refitting_with_weights_costs_and_a_unique_level(estimator_class):
    X, y = generate_classes(2)
    if estimator_class is cutline.FisherDiscriminant:
        X = np.column_stack([X, np.arange(len(y)) == 0])
    weight = 1.0 + np.arange(len(y)) % 3
    model = estimator_class(priors="equal", costs={2: 4})
    scores = model.fit(X, y, weight).statistics(X, y, weight).left_out.scores
    for row in range(len(y)):
        expected = model.fit(X, y, weight - (np.arange(len(y)) == row)).decision_function(X[[row]])
        assert_allclose(scores[row] - scores[row, 0], expected[0] - expected[0, 0], atol=1e-8)


@pytest.mark.parametrize("estimator_class", ESTIMATORS)
def test_integer_weights_equal_repeated_rows(estimator_class):
    X, y = generate_classes(3, sizes=(30, 40, 35), spread=0.7)
    weight = np.arange(len(y)) % 3
    weighted = estimator_class().fit(X, y, weight)
    repeated = estimator_class().fit(X.repeat(weight, axis=0), y.repeat(weight))
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("estimator_class", ESTIMATORS)
def test_prediction_maximizes_prior_times_cost_times_likelihood(estimator_class):
    X, y = generate_classes(4, sizes=(30, 40, 35), spread=0.7)
    likelihoods = estimator_class(priors="equal").fit(X, y).predict_proba(X)
    model = estimator_class(priors=[5, 2, 3], costs={1: 6}).fit(X, y)
    posteriors = likelihoods * [5, 2, 3] / (likelihoods @ [5, 2, 3])[:, None]
    assert_allclose(model.predict_proba(X), posteriors)
    assert model.predict(X).tolist() == (posteriors * [1, 6, 1]).argmax(axis=1).tolist()


@pytest.mark.parametrize("estimator_class", ESTIMATORS[3:])
def test_robust_rule_is_fishers_without_the_outliers(estimator_class):
    X, y = generate_classes(5, sizes=(40, 50, 45))
    outliers = [np.flatnonzero(y == label)[0] for label in range(3)]
    X[outliers] += 30
    model = estimator_class(priors="equal").fit(X, y)
    assert set(outliers) <= set(model.set_aside_)
    inliers = np.delete(np.arange(len(y)), model.set_aside_)
    expected = cutline.FisherDiscriminant(priors="equal").fit(X[inliers], y[inliers])
    assert_allclose(model.coef_, expected.coef_)


@pytest.mark.parametrize("estimator_class", ESTIMATORS[:3])
def test_identical_classes_give_the_first_class(estimator_class):
    X = np.tile([[0.1], [0.7], [1.2]], (3, 1))
    y = np.repeat(["a", "b", "c"], 3)
    model = estimator_class().fit(X, y)
    assert set(model.predict(X)) == {"a"}
    assert model.recount(X, y).missed == (0, 3, 3)


def test_multinomial_estimate_solves_the_likelihood_equations():
    X, y = generate_classes(6, spread=0.6)
    X = X * [1e-4, 1, 1e5] + [0, 1e4, 0]
    model = cutline.LogisticDiscriminant().fit(X, y)
    design = np.column_stack([np.ones(len(y)), stats.zscore(X)])
    assert model.separation_ == "none"
    assert_allclose(design.T @ (np.eye(4)[y] - model.predict_proba(X)), 0, atol=1e-8)


@pytest.mark.parametrize(
    ("table", "expected"),
    [(TABLES["iris"], "quasi"), (generate_classes(7, spread=20), "complete")],
)
def test_multinomial_separation_is_reported(table, expected):
    with pytest.warns(cutline.FitWarning, match="separation"):
        assert cutline.LogisticDiscriminant().fit(*table).separation_ == expected
