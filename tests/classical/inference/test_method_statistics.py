"""Error rates and tests against their definitions."""

import numpy as np
import pytest
from classical_references import (
    generate_data,
)
from scipy.stats import bartlett

import cutline
from cutline.core.errors import FitError, InputError

pytestmark = pytest.mark.filterwarnings("error")


def test_rates_and_auc_account_for_weights_and_ties():
    X, y = generate_data("integer", 3, row_count=300)
    weight = 1 + np.arange(len(y)) % 3
    result = cutline.discriminant_statistics(X, y, weight, costs={1: 2})
    negative, positive = (result.scores[y == label].repeat(weight[y == label]) for label in (0, 1))
    assert np.isin(negative, positive).any()
    assert result.auc == pytest.approx((1 + np.sign(positive[:, None] - negative)).mean() / 2)
    assert result.sensitivity == (positive > 0).mean()
    assert result.specificity == (negative < 0).mean()
    without_costs = cutline.discriminant_statistics(X, y, weight)
    np.testing.assert_allclose(result.posteriors, without_costs.posteriors)


def test_univariate_box_m_approximates_bartlett_test():
    X, y = generate_data("normal", 0, row_count=50)
    box_m = cutline.discriminant_statistics(X[:, :1], y).box_m
    assert box_m.F_p == pytest.approx(bartlett(X[y == 0, 0], X[y == 1, 0]).pvalue, rel=1e-3)


def test_undefined_sections_are_named_in_output():
    X, y = generate_data("normal", 0)
    result = cutline.discriminant_statistics(np.column_stack([X, y]), y)
    assert result.undefined_sections == (
        "canonical_functions",
        "class_distances",
        "box_m",
        "left_out",
    )
    assert "Box's M; leave-one-out errors" in result.tables()[0].note


def test_unsupported_method_raises_input_error():
    with pytest.raises(InputError, match="fisher, qda, logistic"):
        cutline.discriminant_statistics(*generate_data("normal", 0), method="lda")


@pytest.mark.parametrize("weight", [[3, 3, 3, 1, 0], [3, 3, 3, 0.5, 0.5 + 2**-52]])
def test_qda_rejects_class_of_size_one(weight):
    with pytest.raises(FitError, match="class 1"):
        cutline.discriminant_statistics(
            [[1], [2], [3], [4], [6]], [0, 0, 0, 1, 1], weight, method="qda"
        )
