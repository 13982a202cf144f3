"""The MCD rule against enumeration, and under masking."""

from itertools import combinations

import numpy as np
import pytest
from classical_references import (
    fit_method,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("seed", range(10))
def test_determinant_matches_enumeration(seed):
    X = np.random.default_rng(seed).standard_t(2, (26, 2))
    y = np.arange(26) % 2
    subsets = X[y == 0][list(combinations(range(13), 8))]
    deviations = subsets - subsets.mean(axis=1, keepdims=True)
    expected = np.linalg.slogdet(deviations.mT @ deviations / 7).logabsdet.min()
    assert fit_method("mcd", X, y).details["log_determinants"][0] == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize("row_count", [200, 9000])
def test_mcd_detects_cluster_that_masks_filter(row_count):
    y = np.arange(row_count) % 2
    X = np.random.default_rng(0).normal(size=(row_count, 3)) + 3 * y[:, None]
    cluster = np.flatnonzero(y == 0)[: row_count // 8]
    X[cluster] += [15, 0, 0]
    assert np.isin(cluster, fit_method("filter", X, y).set_aside).mean() < 0.2
    outliers = fit_method("mcd", X, y).set_aside
    assert np.isin(cluster, outliers).all()
    assert len(outliers) < len(cluster) + 0.06 * row_count


def test_mcd_omits_column_dependent_in_most_rows():
    X = np.random.default_rng(0).normal(size=(80, 3))
    X[:60, 2] = X[:60, 0] - X[:60, 1]
    X[70] = 50
    fit = fit_method("mcd", X, np.arange(80) % 2)
    assert "without 'x3'" in fit.notes[0]
    assert 70 in fit.set_aside
