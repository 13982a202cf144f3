"""scikit-learn's own checks, on every estimator."""

import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import cutline

ESTIMATORS = [
    getattr(cutline, name)() for name in cutline.__all__ if name.endswith(("Discriminant", "OLDF"))
]

pytestmark = pytest.mark.filterwarnings("ignore::cutline.FitWarning")


@parametrize_with_checks(ESTIMATORS)
def test_estimator_passes_sklearn_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_estimator_passes_column_name_check(estimator):
    if "node_limit" in estimator.get_params():  # the check fits 150 x 8 of pure noise
        estimator = clone(estimator).set_params(node_limit=10)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
