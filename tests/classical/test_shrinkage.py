"""Shrinkage and `transform`, against scikit-learn's LDA."""

import numpy as np
import pandas as pd
import pytest
from multiclass_data import generate_classes
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from cutline import FisherDiscriminant, FitWarning, InputError


def compute_contrasts(coef):
    return coef if len(coef) == 1 else coef[1:] - coef[0]


@pytest.mark.parametrize("shrinkage", [0.2, 1, "auto"])
@pytest.mark.parametrize("sizes", [(14, 9), (12, 20, 16)])
@pytest.mark.parametrize("column_count", [4, 70])
def test_coefficients_match_scikit_learn_up_to_the_divisor(shrinkage, sizes, column_count):
    X, y = generate_classes(0, sizes, column_count)
    X = X.cumsum(axis=1) * np.arange(1, column_count + 1)
    expected = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(X, y)
    model = FisherDiscriminant(shrinkage=shrinkage).fit(X, y)
    divisor_ratio = 1 - len(sizes) / len(y)
    assert_allclose(
        compute_contrasts(model.coef_), divisor_ratio * compute_contrasts(expected.coef_), rtol=1e-7
    )


def test_ledoit_wolf_rule_is_invariant_to_units_and_counts_weights_as_rows():
    X, y = generate_classes(1)
    X = X.cumsum(axis=1)
    weight = np.arange(len(y)) % 3
    scaled = np.column_stack([X * [1e-6, 1, 1e6] + 5, np.full(len(y), 0.1)])
    model = FisherDiscriminant(shrinkage="ledoit-wolf")
    expected = model.fit(X.repeat(weight, axis=0), y.repeat(weight)).predict_proba(X)
    assert_allclose(model.fit(scaled, y, weight).predict_proba(scaled), expected, atol=1e-7)


def test_predictor_that_is_constant_within_classes_is_regularized():
    X, y = generate_classes(2)
    X = np.column_stack([X, y])
    with pytest.warns(FitWarning, match="'x4'"):
        assert FisherDiscriminant(shrinkage="auto").fit(X, y).score(X, y) == 1


def test_shrunk_model_has_no_multivariate_tests():
    X, y = generate_classes(3)
    result = FisherDiscriminant(shrinkage=0.5).fit(X, y).statistics(X, y)
    assert (result.canonical, result.left_out) == (None, None)


@pytest.mark.parametrize(
    "options", [{"shrinkage": 1.5}, {"shrinkage": "oas"}, {"n_components": 4}], ids=repr
)
def test_invalid_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        FisherDiscriminant(**options).fit(*generate_classes(4))


def test_transform_keeps_the_requested_components_and_names_them():
    X, y = generate_classes(5)
    expected = LinearDiscriminantAnalysis(n_components=2).fit(X, y)
    model = FisherDiscriminant(n_components=2).set_output(transform="pandas")
    scores = model.fit_transform(pd.DataFrame(X, columns=list("abc")), y)
    assert list(scores) == ["fisherdiscriminant0", "fisherdiscriminant1"]
    assert_allclose(scores.abs(), np.abs(expected.transform(X)) * np.sqrt(1 - 4 / len(y)))
    assert_allclose(model.explained_variance_ratio_, expected.explained_variance_ratio_)
    assert_allclose((X - model.xbar_) @ model.scalings_, scores)
