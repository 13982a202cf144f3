"""The canonical plot: observations, centroids and decision regions on the canonical functions."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.evaluation import find_misclassified
from cutline.core.formatting import format_percent
from cutline.core.rule import Rule, find_predicted_classes
from cutline.core.sample import Sample
from cutline.core.statistics.canonical import (
    CanonicalAxes,
    compute_canonical_axes,
    compute_score_covariances,
)
from cutline.core.statistics.moments import compute_class_moments, to_frequency_weights
from cutline.core.statistics.pooling import estimate_pooled_model
from cutline.report.plots.inputs import check_sample, extract_rule
from cutline.report.plots.style import (
    escape_label,
    format_scatter_label,
    get_class_scatter_style,
    prepare_axes,
    subsample_rows,
)

ELLIPSE_PROBABILITY = 0.95
ELLIPSE_POINT_COUNT = 100
GRID_SIZE = 300  # cells along each axis of the decision regions
MAX_BLOCK_CELLS = 2**22  # bounds the memory for the grid's points in the space of the features
REGION_ALPHA = 0.13
AXIS_PADDING = 0.06  # as a fraction of the range
STRIP_HALF_WIDTH = 0.3  # with one function, each class is a strip of jittered points
MAX_LEGEND_CLASSES = 12


def plot_canonical(
    model: Any, X: Any, y: Any = None, *, sample_weight: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot the observations on the first two canonical functions, over the decision regions.

    Each class has its centroid and the ellipse that holds 95% of a normal class, and misclassified
    observations are circled. The regions are the model's predictions in the plane of the two
    functions, so an observation off that plane can have another prediction than its region.

    Parameters
    ----------
    model : estimator, Solution or rule
        The fitted model whose regions are shaded.
    X : array-like of shape (n_samples, n_features)
        The observations. They determine the canonical functions, unless `model` is one of
        Fisher's rules, which has its own.
    y : array-like of shape (n_samples,)
        Their class labels. Where there is only one function, each class is drawn as a strip.
    sample_weight : array-like of shape (n_samples,), optional
        Their weights.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `model` has no rule, or its features or classes are not those of `X` and `y`.

    Examples
    --------
    >>> iris = cutline.paper_table("iris3")
    >>> ax = plot_canonical(cutline.solve(iris.X, iris.class_indices), iris)
    """
    sample = check_sample(X, y, sample_weight)
    sample = sample.take_rows(sample.weight > 0)
    rule = extract_rule(model, sample)
    _check_class_count(rule, sample)
    fit = getattr(model, "_fit", model)
    pooled = getattr(fit, "pooled_model", None) or estimate_pooled_model(sample)
    axes = compute_canonical_axes(pooled, pooled.sizes / pooled.sizes.sum()).resize_axes(2)
    is_planar = bool(axes.eigenvalues[1] > 0)
    points = axes.compute_scores(sample.X)
    centroids = axes.centroids.T.copy()
    if not is_planar:
        jitter = np.random.default_rng(0).uniform(-STRIP_HALF_WIDTH, STRIP_HALF_WIDTH, len(points))
        points[:, 1] = sample.class_indices + jitter
        centroids[:, 1] = np.arange(len(centroids))
    with prepare_axes(ax) as ax:
        _draw_observations(ax, points, rule, sample)
        if is_planar:
            _draw_ellipses(ax, points, sample)
        ax.plot(*centroids.T, "k+", markersize=11, markeredgewidth=1.6, label="centroid")
        ax.margins(AXIS_PADDING)
        _shade_regions(ax, rule, axes.center, compute_score_covariances(axes, pooled), sample)
        _label_axes(ax, axes, sample, is_planar)
    return ax


def _check_class_count(rule: Rule, sample: Sample) -> None:
    scores = rule.scores(sample.X[:1])
    class_count = 2 if scores.ndim == 1 else scores.shape[1]
    if class_count != len(sample.classes):
        raise InputError(f"The rule has {class_count} classes, but y has {len(sample.classes)}.")


def _draw_observations(ax: Axes, points: Floats, rule: Rule, sample: Sample) -> None:
    is_drawn = np.zeros(len(points), bool)
    for class_index, class_label in enumerate(sample.classes):
        is_member = sample.class_indices == class_index
        indices = subsample_rows(is_member)
        is_drawn[indices] = True
        style = get_class_scatter_style(class_index)
        if len(sample.classes) <= MAX_LEGEND_CLASSES:
            style["label"] = format_scatter_label(class_label, len(indices), int(is_member.sum()))
        else:
            ax.annotate(escape_label(class_label), points[is_member].mean(axis=0), zorder=4)
        ax.plot(*points[indices].T, alpha=0.7, **style)
    errors = points[is_drawn & find_misclassified(rule, sample.X, sample.class_indices)]
    ax.plot(
        *errors.T, "ko", fillstyle="none", markersize=9, markeredgewidth=0.7, label="misclassified"
    )


def _draw_ellipses(ax: Axes, points: Floats, sample: Sample) -> None:
    moments = compute_class_moments(
        points, sample.class_indices, to_frequency_weights(sample.weight)
    )
    radius = math.sqrt(-2 * math.log(1 - ELLIPSE_PROBABILITY))  # chi-square with 2 df
    angles = np.linspace(0, 2 * math.pi, ELLIPSE_POINT_COUNT)
    circle = radius * np.array([np.cos(angles), np.sin(angles)])
    for class_index, covariance in enumerate(moments.class_covariances):
        variances, directions = np.linalg.eigh(covariance)
        ellipse = directions * np.sqrt(np.maximum(variances, 0)) @ circle
        color = get_class_scatter_style(class_index)["color"]
        ax.plot(*(ellipse + moments.means[class_index, :, None]), color=color, linewidth=1)


def _shade_regions(ax: Axes, rule: Rule, center: Floats, basis: Floats, sample: Sample) -> None:
    """The point with canonical scores s is `center` + s @ `basis`."""
    limits = ax.get_xlim(), ax.get_ylim()
    grid = np.meshgrid(*(np.linspace(low, high, GRID_SIZE) for low, high in limits))
    scores = np.column_stack([coordinates.ravel() for coordinates in grid])
    blocks = np.array_split(scores, 1 + len(scores) * len(center) // MAX_BLOCK_CELLS)
    predicted = [find_predicted_classes(rule.scores(center + block @ basis)) for block in blocks]
    class_count = len(sample.classes)
    colors = [get_class_scatter_style(index)["color"] for index in range(class_count)]
    ax.imshow(
        np.concatenate(predicted).reshape(GRID_SIZE, GRID_SIZE),
        cmap=ListedColormap(colors),
        vmin=-0.5,
        vmax=class_count - 0.5,
        alpha=REGION_ALPHA,
        aspect="auto",
        extent=(*limits[0], *limits[1]),
        interpolation="nearest",
        origin="lower",
    )


def _label_axes(ax: Axes, axes: CanonicalAxes, sample: Sample, is_planar: bool) -> None:
    x_label, y_label = (
        f"Function {number} ({format_percent(fraction)} of variance)"
        for number, fraction in enumerate(axes.variance_fractions, 1)
    )
    ax.set_xlabel(x_label)
    if is_planar:
        ax.set_ylabel(y_label)
    else:
        ax.set_yticks(range(len(sample.classes)), list(map(escape_label, sample.classes)))
