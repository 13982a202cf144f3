"""Fisher's rule against its formula, and batch fits against single fits."""

import numpy as np
import pytest
from classical_references import (
    compute_fisher_scores,
    fit_method,
    generate_correlated_data,
)

from cutline.classical.fisher import fit_fisher_batch
from cutline.classical.robust.filter import fit_filter_batch

pytestmark = pytest.mark.filterwarnings("error")


def test_many_column_scores_match_formula():
    X, y = generate_correlated_data(0, 0.2, shape=(600, 101))
    expected = compute_fisher_scores(X, y, X, priors=(1, 1))
    np.testing.assert_allclose(fit_method("fisher", X, y).rule.scores(X), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("method", "fit_batch", "options"),
    [
        ("fisher", fit_fisher_batch, {}),
        ("filter", fit_filter_batch, {"priors": "equal", "cutoff": 5}),
        ("filter", fit_filter_batch, {"iterate": True}),
    ],
)
def test_batch_fit_matches_single_fits(method, fit_batch, options):
    positive = np.arange(50) % 5 < 2
    batch = np.random.default_rng(0).standard_t(4, (20, 50, 3)) + positive[:, None]
    for X, coef, intercept in zip(batch, *fit_batch(batch, positive, **options), strict=True):
        rule = fit_method(method, X, positive, **options).rule
        np.testing.assert_allclose([*coef, intercept], [*rule.coef, rule.intercept], rtol=1e-9)
    batch[0, :, 1] = batch[0, :, 0]
    assert np.isnan(fit_batch(batch, positive, **options).intercept[0])
