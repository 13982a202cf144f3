"""The plots of fitted rules show the values that the rules give."""

import numpy as np
import pytest
from datasets import BUNDLED_DATA, read_numeric_csv
from sklearn.metrics import roc_auc_score

import cutline

X, Y = read_numeric_csv(BUNDLED_DATA / "iris.csv")
PETAL_X = X[:, 2:]
RULE = cutline.LinearRule(np.array([1.0, 2.0]), -8.15)
IS_MISCLASSIFIED = (RULE.scores(PETAL_X) > 0) != (Y == "virginica")


def test_score_bars_past_the_threshold_count_the_errors(ax):
    assert cutline.plot_scores(RULE, PETAL_X, Y, ax=ax) is ax
    negative, positive = (patch.get_data() for patch in ax.patches)
    assert (negative.values.sum(), positive.values.sum()) == (-50, 50)
    false_negatives = positive.values[positive.edges[1:] <= 0].sum()
    false_positives = -negative.values[negative.edges[:-1] >= 0].sum()
    assert false_negatives + false_positives == IS_MISCLASSIFIED.sum() > 0


def test_boundary_has_zero_score_and_errors_are_circled(ax, get_points):
    cutline.plot_boundary(RULE, PETAL_X, Y, ax=ax)
    assert RULE.scores(ax.collections[0].get_paths()[0].vertices) == pytest.approx(0, abs=1e-9)
    circled_points = get_points("misclassified").tolist()
    assert sorted(circled_points) == sorted(PETAL_X[IS_MISCLASSIFIED].tolist())


def test_roc_curve_area_equals_auc(ax, get_points):
    cutline.plot_roc({"custom": RULE}, PETAL_X, Y, ax=ax)
    false_positive_rates, true_positive_rates = get_points("custom").T
    expected = roc_auc_score(Y, RULE.scores(PETAL_X))
    assert np.trapezoid(true_positive_rates, false_positive_rates) == pytest.approx(expected)


def test_distances_above_cutoff_are_the_outliers(ax, get_points):
    model = cutline.FilterDiscriminant(cutoff=9).fit(X, Y)
    cutline.plot_distances(model, X, Y, ax=ax)
    rows, distances = np.vstack([get_points("versicolor"), get_points("virginica")]).T
    assert len(rows) == 100
    assert rows[distances > 9].tolist() == model.set_aside_.tolist() != []


@pytest.mark.parametrize(
    ("plot", "model", "feature_count", "message"),
    [
        ("plot_boundary", RULE, 4, "needs 2 features"),
        ("plot_scores", RULE, 3, "rule has 2 features"),
        ("plot_roc", "fisher", 2, "Give a rule"),
        ("plot_distances", RULE, 2, "filter or MCD"),
    ],
)
def test_invalid_plot_argument_raises_input_error(ax, plot, model, feature_count, message):
    with pytest.raises(cutline.InputError, match=message):
        getattr(cutline, plot)(model, X[:, :feature_count], Y, ax=ax)
