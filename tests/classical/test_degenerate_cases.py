"""The fault cases of tests/data/cases/README.md."""

import json

import numpy as np
import pytest
from classical_references import METHODS
from datasets import CASES

import cutline
from cutline.classical.inference.statistics import compute_method_statistics
from cutline.core.errors import FitError
from cutline.core.evaluation import count_errors
from cutline.methods import get_fit_function

# Errors of Fisher, QDA and logistic; None where the README states none.
EXPECTED_ERRORS = {
    1: (8, 10, 8),
    2: (9, 9, 9),
    3: (4, 4, 4),
    4: (3, 3, None),
    5: (2, 2, None),
    6: (5, 0, 0),
    7: (6, None, None),
    8: (None, None, 0),
    9: (1, None, 0),
    12: (3, None, None),
    13: (6, 5, 5),
    15: (5, 5, 4),
    16: (9, 6, 9),
    17: (7, 6, 7),
    18: (12, 0, 12),
    19: (6, None, 4),
    20: (6, 6, 6),
    21: (14, 14, 14),
    22: (4, 4, 3),
    23: (6, 6, 6),
}


def load_case(number):
    return cutline.read_dataset(next(CASES.glob(f"{number:02}_*.csv")), "y").sample


def fit_case(method, number, **options):
    return get_fit_function(method)(load_case(number), **options)


def count_case_errors(method, number, **options):
    return count_errors(fit_case(method, number, **options).rule, load_case(number))


@pytest.mark.parametrize("number", EXPECTED_ERRORS)
def test_error_counts_and_separation_match_expected(number):
    for method, errors in zip(("fisher", "qda", "logistic"), EXPECTED_ERRORS[number], strict=True):
        if errors is not None:
            assert count_case_errors(method, number) == errors
    separation = dict.fromkeys((4, 5, 7), "quasi") | dict.fromkeys((6, 8, 9), "complete")
    assert fit_case("logistic", number).details["separation"] == separation.get(number, "none")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("number", EXPECTED_ERRORS)
@pytest.mark.parametrize("method", METHODS)
def test_scores_are_finite_and_statistics_are_json(method, number):
    sample = load_case(number)
    if number == 9 and method in ("qda", "mcd"):
        with pytest.raises(FitError, match="class 'B'"):
            get_fit_function(method)(sample)
        return
    fit = get_fit_function(method)(sample)
    statistics = compute_method_statistics(method, sample, fit)
    assert fit.complete
    assert np.isfinite(statistics.scores).all()
    rows = [table.rows for table in statistics.tables()]
    json.dumps([fit.details, statistics.to_dict(), rows], allow_nan=False)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("number", "column"), [(1, "dose"), (2, "x3"), (22, "total")])
def test_redundant_column_is_named_and_ignored(method, number, column):
    sample = load_case(number)
    fit = fit_case(method, number)
    reduced = sample.take_columns(
        [index for index, name in enumerate(sample.features) if name != column]
    )
    assert repr(column) in " ".join(fit.notes)
    expected = get_fit_function(method)(reduced).rule.scores(reduced.X)
    np.testing.assert_allclose(fit.rule.scores(sample.X), expected, atol=1e-8)


def test_dependent_column_adds_no_degree_of_freedom():
    for method, section in ("fisher", "canonical"), ("logistic", "regression"):
        statistics = compute_method_statistics(method, load_case(2), fit_case(method, 2))
        assert getattr(statistics, section).df == 2


@pytest.mark.parametrize(
    ("method", "number", "expected_text"),
    [
        ("logistic", 7, "Quasi-complete separation: 'marker' predicts the class of 7 "),
        ("logistic", 6, "Complete separation"),
        ("qda", 7, "class 'A' is singular: 'marker' is constant"),
        ("qda", 19, "class 'A' is singular: 'x2' is constant"),
        ("qda", 8, "regularized"),
        ("fisher", 8, "regularized"),
        ("fisher", 18, "equal means"),
    ],
)
def test_notes_name_the_cause(method, number, expected_text):
    assert expected_text in " ".join(fit_case(method, number).notes)


def test_equal_priors_give_expected_errors():
    assert count_case_errors("fisher", 9, priors="equal") == 5
    assert count_case_errors("fisher", 12, priors="equal") == 19


def test_hard_margin_requires_separable_classes():
    assert count_case_errors("svm", 6, C=np.inf) == 0
    with pytest.raises(FitError, match="no hard margin"):
        fit_case("svm", 4, C=np.inf)


def test_equal_means_give_constant_rule():
    assert all(fit_case(method, 18).rule.is_constant for method in METHODS if method != "qda")
    canonical = compute_method_statistics("fisher", load_case(18), fit_case("fisher", 18)).canonical
    assert (canonical.mahalanobis_d2, canonical.wilks_lambda) == (0, 1)
    assert not canonical.raw.any()


@pytest.mark.parametrize("method", ["filter", "mcd"])
def test_extreme_outlier_is_excluded(method):
    assert 11 in fit_case(method, 21).set_aside
    assert count_case_errors(method, 21) == 5
