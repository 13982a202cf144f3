import numpy as np
import pytest

from cutline.studies.simulation.contamination import Contamination, Design, draw_replications

DRAWS = draw_replications(Design(30, 2, 4), 2000, np.random.default_rng(0))


def test_outlier_fraction_matches_rate_on_average():
    assert (DRAWS.outlier_thresholds < 0.15).mean() == pytest.approx(0.15, abs=0.002)


@pytest.mark.parametrize(
    ("kind", "mean", "variance"), [("variance", 2, 9), ("shift", 7, 1), ("labels", -2, 1)]
)
def test_outliers_have_specified_moments(kind, mean, variance):
    positive_outliers = Contamination(kind, inflation=9, shift=5).make_outliers(DRAWS)[:, 1::2]
    assert positive_outliers.mean(axis=(0, 1)) == pytest.approx([mean, 0], abs=0.04)
    assert positive_outliers.var(axis=(0, 1)) == pytest.approx([variance] * 2, rel=0.025)
