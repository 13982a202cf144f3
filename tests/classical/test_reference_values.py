"""Agreement with R."""

import json

import numpy as np
import pytest
from classical_references import fit_method
from datasets import BUNDLED_DATA, REFERENCE, read_numeric_csv

import cutline
from cutline.classical.robust.corrections import (
    compute_consistency_factor,
    compute_small_sample_factor,
)

R_RESULTS = json.loads(REFERENCE.read_text())
DATASETS = {name: read_numeric_csv(BUNDLED_DATA / f"{name}.csv") for name in ("iris", "banknote")}
parametrize_datasets = pytest.mark.parametrize("name", DATASETS)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-8)


def get_row_numbers(mask):
    return (np.flatnonzero(mask) + 1).tolist()


@parametrize_datasets
@pytest.mark.parametrize("key", ["lda", "lda_prior_80_20", "qda", "qda_prior_80_20"])
def test_posteriors_and_errors_match_r(name, key):
    X, y = DATASETS[name]
    reference = R_RESULTS[name][key]
    method = "qda" if "qda" in key else "fisher"
    actual = cutline.discriminant_statistics(X, y, method=method, priors=reference["prior"])
    assert_close(actual.posteriors[:5], reference["posterior_first5"])
    is_misclassified = (actual.scores > 0) != (y == actual.classes[1])
    assert (
        get_row_numbers(is_misclassified) == np.ravel(reference["resubstitution"]["rows"]).tolist()
    )
    assert (
        get_row_numbers(actual.left_out.wrong)
        == np.ravel(reference["leave_one_out"]["rows"]).tolist()
    )
    assert actual.leave_one_out == reference["leave_one_out"]["errors"] / len(y)
    odds = actual.left_out.scores[:5, None] * [1, -1]
    assert_close(1 / (1 + np.exp(odds)), reference["leave_one_out_posterior_first5"])


@parametrize_datasets
@pytest.mark.parametrize("key", ["lda", "lda_prior_80_20"])
def test_fisher_coefficients_match_r(name, key):
    X, y = DATASETS[name]
    reference = R_RESULTS[name][key]
    actual = cutline.discriminant_statistics(X, y, priors=reference["prior"])
    assert_close(actual.fit.rule.coef, reference["log_odds_coefficients"])
    assert_close(actual.fit.rule.intercept, reference["log_odds_intercept"])
    assert_close(actual.canonical.raw, reference["scaling"])
    assert_close(actual.canonical.constant, reference["constant"])
    scores = X @ actual.canonical.raw + actual.canonical.constant
    assert_close(scores[:5], reference["scores_first5"])
    assert_close(
        actual.canonical.centroids, [scores[y == label].mean() for label in actual.classes]
    )
    assert_close(actual.classification.coef, reference["classification_functions"]["coefficients"])
    assert_close(
        actual.classification.constants, reference["classification_functions"]["constants"]
    )


@parametrize_datasets
def test_significance_tests_match_r(name):
    actual = cutline.discriminant_statistics(*DATASETS[name]).to_dict()
    reference = R_RESULTS[name]
    assert_close(actual["groups"]["means"], reference["class_means"])
    renamed = {"lambda": "wilks_lambda", "p": "F_p", "df1": "df", "chi_square_df": "df"}
    for key, value in reference["wilks"].items():
        assert_close(actual["canonical"][renamed.get(key, key)], value)
    for key, value in reference["box_m"].items():
        assert_close(actual["box_m"][{"p": "chi_square_p", "F_df2": "df2"}.get(key, key)], value)
    assert_close(actual["box_m"]["log_determinants"][:2], reference["qda"]["log_determinants"])
    for field, key in ("wilks_lambda", "wilks"), ("F", "F"), ("p", "p"):
        assert_close(
            actual["feature_tests"][field], [test[key] for test in reference["feature_F_tests"]]
        )
    assert_close(actual["canonical"]["mahalanobis_d2"], reference["mahalanobis_d2"])
    assert_close(actual["canonical"]["standardised"], reference["standardised_coefficients"])
    assert_close(actual["canonical"]["structure"], reference["structure_coefficients"])
    assert_close(actual["canonical"]["structure_total"], reference["structure_coefficients_total"])


def test_logistic_estimates_match_r():
    actual = cutline.discriminant_statistics(*DATASETS["iris"], method="logistic")
    reference = R_RESULTS["iris"]["logistic"]["converged_fit"]
    assert_close([actual.fit.rule.intercept, *actual.fit.rule.coef], reference["coefficients"])
    assert_close(actual.regression.estimates, reference["coefficients"])
    assert_close(actual.regression.standard_errors, reference["standard_errors"])
    assert_close(actual.regression.deviance, reference["deviance"])


def test_separable_banknotes_have_no_logistic_estimate():
    actual = cutline.discriminant_statistics(*DATASETS["banknote"], method="logistic")
    assert actual.fit.details["separation"] == "complete"
    assert actual.regression is None
    assert actual.sensitivity == actual.specificity == 1


@parametrize_datasets
@pytest.mark.parametrize("seed", range(10))
def test_mcd_determinant_is_at_most_best_of_r(name, seed):
    actual = fit_method("mcd", *DATASETS[name], seed=seed)
    for class_index, label in enumerate(R_RESULTS[name]["classes"]):
        reference = R_RESULTS[name]["cov_mcd"][label]
        assert actual.details["subset_sizes"][class_index] == reference["h"]
        assert (
            actual.details["log_determinants"][class_index]
            <= reference["smallest_log_det_seeds_1_to_10"] + 1e-9
        )
        assert set(reference["flagged_under_every_seed_1_to_10"]) <= set(actual.set_aside + 1)


def test_mcd_distances_match_r_for_same_subset():
    X, y = DATASETS["iris"]
    reference = R_RESULTS["iris"]["cov_mcd"]["versicolor"]
    deviations = X[:50] - reference["center"]
    expected = np.vecdot(deviations, deviations @ np.linalg.inv(reference["covariance"]))
    assert_close(fit_method("mcd", X, y).distances[:50], expected)
    actual = (
        compute_consistency_factor(27 / 50, 4),
        compute_small_sample_factor(50, 4, is_reweighted=False),
    )
    assert_close(actual, reference["raw_correction_factors"])
