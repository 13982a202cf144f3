"""The canonical plot."""

import numpy as np
import pytest
from multiclass_data import TABLES, generate_classes

import cutline


def get_region_classes(ax, points):
    (image,) = ax.images
    left, right, bottom, top = image.get_extent()
    cells = image.get_array()
    columns, rows = ((points - [left, bottom]) / [right - left, top - bottom] * len(cells)).T
    return cells[rows.astype(int), columns.astype(int)]


def test_points_centroids_and_regions_agree_with_fishers_rule(ax, get_points):
    X, y = TABLES["iris"]
    model = cutline.FisherDiscriminant().fit(X, y)
    cutline.plot_canonical(model, X, y, ax=ax)
    scores = model.transform(X)
    np.testing.assert_allclose(get_points("virginica"), scores[100:])
    np.testing.assert_allclose(get_points("centroid"), scores.reshape(3, 50, 2).mean(axis=1))
    np.testing.assert_allclose(get_points("misclassified"), scores[[70, 83, 133]])
    assert (model.classes_[get_region_classes(ax, scores)] == model.predict(X)).all()


@pytest.mark.parametrize(("sizes", "column_count"), [((9, 12), 3), ((9, 12, 10), 1)])
def test_single_function_is_drawn_as_a_strip_per_class(ax, get_points, sizes, column_count):
    X, y = generate_classes(0, sizes, column_count)
    cutline.plot_canonical(cutline.FisherDiscriminant().fit(X, y), X, y, ax=ax)
    assert get_points("centroid")[:, 1].tolist() == list(range(len(sizes)))


def test_rule_for_other_classes_is_rejected(ax):
    X, y = generate_classes(0)
    with pytest.raises(cutline.InputError, match="2 classes, but y has 4"):
        cutline.plot_canonical(cutline.FisherDiscriminant().fit(X, y > 1), X, y, ax=ax)
