"""A printed rule has few digits, and classifies the training data as the exact rule does."""

from fractions import Fraction

import numpy as np
import pytest

from cutline import LinearRule
from cutline.core.sample import make_sample
from cutline.report.documents.equation import format_equation
from cutline.report.documents.rounding import round_rule


def compute_exact_scores(rule, X):
    """Apply the rule's decimal digits in rational arithmetic."""
    coef = [Fraction(repr(value)) for value in rule.coef.tolist()]
    intercept = Fraction(repr(rule.intercept))
    return [np.dot(coef, list(map(Fraction, row))) + intercept for row in X]


@pytest.mark.parametrize("seed", range(30))
def test_rounding_preserves_signs_near_the_boundary(seed):
    rng = np.random.default_rng(seed)
    scales = 10.0 ** rng.integers(-6, 7, 3)
    X = (rng.normal(size=(40, 3)) + rng.choice([0, 1e3], 3)) * scales
    coef = rng.normal(size=3) / scales
    positive = rng.random(40) < 0.5
    first_score = 10.0 ** -rng.integers(1, 8)
    rule = LinearRule(coef, float(first_score - X[0] @ coef))
    rounded = round_rule(rule, X, positive)
    predictions = [score > 0 for score in compute_exact_scores(rounded, X)]
    assert predictions == (rule.scores(X) > 0).tolist()
    assert rounded.scores(X) == pytest.approx(rule.scores(X), abs=0.03)


def test_rule_with_wide_margin_is_rounded_to_three_digits():
    rule = LinearRule(np.array([np.pi]), -0.0123456)
    rounded = round_rule(rule, np.array([[-1.0], [1]]), np.array([False, True]))
    assert (rounded.coef[0], rounded.intercept) == (3.14, -0.0123)


def test_negligible_term_is_omitted():
    sample = make_sample([[-1.0, 1], [1, 0], [2, 1]], [0, 1, 1], features=["a", "b"])
    lines = format_equation(LinearRule(np.array([2.0, 5e-13]), 1.0), sample)
    assert lines == ["f = 2 * a + 1", "f > 0 means class 1; f < 0 means class 0."]


def test_small_term_that_decides_a_row_is_kept():
    sample = make_sample([[-1.0, 1], [1, 0], [2, 1], [0, 1]], [0, 1, 1, 1], features=["a", "b"])
    lines = format_equation(LinearRule(np.array([2.0, 5e-13]), 0.0), sample)
    assert lines[0] == "f = 2 * a + 5e-13 * b"
