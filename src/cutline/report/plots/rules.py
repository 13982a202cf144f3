"""Plots of fitted rules on a sample: scores, decision boundaries and ROC curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from cutline.core.arrays import Floats, Ints
from cutline.core.evaluation import find_misclassified
from cutline.core.rule import Rule
from cutline.core.sample import Sample
from cutline.metrics.roc import RocCurve
from cutline.report.plots.inputs import check_sample, extract_rule, to_named_models
from cutline.report.plots.performance import draw_roc_curves
from cutline.report.plots.style import (
    CLASS_COLORS,
    THRESHOLD_LINE_STYLE,
    assign_series_styles,
    escape_label,
    format_scatter_label,
    format_series_label,
    get_class_scatter_style,
    prepare_axes,
    subsample_rows,
)

MIN_BIN_COUNT = 12
MAX_BIN_COUNT = 60
CONTOUR_GRID_SIZE = 120  # points per axis
AXIS_PADDING = 0.05  # fraction of the data's range
# A value more than this many interdecile ranges outside the deciles is not used for axis limits.
OUTLIER_DISTANCE = 10

Limits = tuple[float, float]


def plot_scores(
    model: Any, X: Any, y: Any = None, *, sample_weight: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot histograms of the scores: the second class upward, and the first downward.

    Parameters
    ----------
    model : estimator, Solution, LinearRule or QuadraticRule
        A fitted model.
    X : array-like of shape (n_samples, n_features)
        The observations.
    y : array-like of shape (n_samples,)
        Their class labels.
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
        If `model` has no rule, or its features are not those of `X`.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 0], [1, 2], [2, 3], [3, 1], [4, 3]], [0, 0, 0, 1, 1, 1]
    >>> ax = plot_scores(cutline.solve(X, y), X, y)
    """
    sample = check_sample(X, y, sample_weight)
    scores = extract_rule(model, sample).scores(sample.X)
    low, high = _compute_inlier_range(scores)
    low, high = min(low, 0), max(high, 0)
    edges = _compute_bin_edges(low, high, len(scores))
    clipped_scores = np.clip(scores, low, high)
    outlier_count = np.count_nonzero(clipped_scores != scores)
    with prepare_axes(ax) as ax:
        for class_index, direction in enumerate((-1, 1)):
            is_member = sample.positive == class_index
            counts, _ = np.histogram(
                clipped_scores[is_member], edges, weights=sample.weight[is_member]
            )
            label = escape_label(sample.classes[class_index])
            color = CLASS_COLORS[class_index]
            ax.stairs(direction * counts, edges, fill=True, color=color, label=label)
        ax.axvline(0, label="threshold (f = 0)", **THRESHOLD_LINE_STYLE)
        ax.axhline(0, color="black", linewidth=0.5)
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):,.10g}"))
        remark = f" ({outlier_count} extreme, in the end bars)" if outlier_count else ""
        ax.set(xlabel=f"Score f{remark}", ylabel="Observations")
    return ax


def plot_boundary(
    models: Any, X: Any, y: Any = None, *, sample_weight: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot the observations of two features and each model's decision boundary.

    With one model, the misclassified observations are circled.

    Parameters
    ----------
    models : model or dict of str to model
        A fitted estimator, a `Solution` or a rule, or several by their names in the legend.
    X : array-like of shape (n_samples, 2)
        The observations.
    y : array-like of shape (n_samples,)
        Their class labels.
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
        If `X` does not have two features, or a model has no rule on them.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 0], [1, 2], [2, 3], [3, 1], [4, 3]], [0, 0, 0, 1, 1, 1]
    >>> ax = plot_boundary({"mnm": cutline.solve(X, y)}, X, y)
    """
    sample = check_sample(X, y, sample_weight, feature_count=2)
    rules = {name: extract_rule(model, sample) for name, model in to_named_models(models).items()}
    x_limits, y_limits = (_compute_axis_limits(column) for column in sample.X.T)
    with prepare_axes(ax) as ax:
        drawn_indices = _draw_observations(ax, sample)
        for name, style in assign_series_styles(rules).items():
            _draw_boundary(ax, rules[name], name, style, (x_limits, y_limits))
        if len(rules) == 1:
            (rule,) = rules.values()
            _circle_errors(ax, rule, sample.take_rows(drawn_indices))
        ax.set(xlim=x_limits, xlabel=_format_axis_label(sample, 0, x_limits))
        ax.set(ylim=y_limits, ylabel=_format_axis_label(sample, 1, y_limits))
    return ax


def plot_roc(
    models: Any, X: Any, y: Any = None, *, sample_weight: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot each model's ROC curve, with a dot at the model's own threshold.

    Parameters
    ----------
    models : model or dict of str to model
        A fitted estimator, a `Solution` or a rule, or several by their names in the legend.
    X : array-like of shape (n_samples, n_features)
        The observations.
    y : array-like of shape (n_samples,)
        Their class labels.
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
        If a model has no rule, or its features are not those of `X`.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 0], [1, 2], [2, 3], [3, 1], [4, 3]], [0, 0, 0, 1, 1, 1]
    >>> ax = plot_roc(cutline.FisherDiscriminant().fit(X, y), X, y)
    """
    sample = check_sample(X, y, sample_weight)
    models = to_named_models(models)
    # Row k holds each observation's fraction of class k, so sums are the ROC coordinates.
    class_fractions = sample.weight * np.stack([~sample.positive, sample.positive])
    class_fractions /= class_fractions.sum(axis=1, keepdims=True)
    scores = {name: extract_rule(model, sample).scores(sample.X) for name, model in models.items()}
    curves = {name: RocCurve(scores[name], sample.positive, sample.weight) for name in models}
    ax = draw_roc_curves(curves, sample.classes, ax)
    for name, style in assign_series_styles(models).items():
        ax.plot(*class_fractions[:, scores[name] > 0].sum(axis=1), "o", color=style["color"])
    return ax


def _compute_bin_edges(low: float, high: float, row_count: int) -> Floats:
    """Return equal bins with an edge at zero, so that no bar spans the threshold."""
    bin_count = np.clip(2 * np.sqrt(row_count), MIN_BIN_COUNT, MAX_BIN_COUNT)
    bin_width = (high - low) / bin_count or 1.0
    return bin_width * np.arange(np.floor(low / bin_width) - 1, np.floor(high / bin_width) + 2)


def _draw_observations(ax: Axes, sample: Sample) -> Ints:
    """Draw a scatter plot of each class, and return the indices of the drawn rows."""
    drawn_indices = []
    for class_index, class_label in enumerate(sample.classes):
        is_member = (sample.positive == class_index) & (sample.weight > 0)
        indices = subsample_rows(is_member)
        label = format_scatter_label(class_label, len(indices), int(is_member.sum()))
        style = get_class_scatter_style(class_index)
        ax.plot(*sample.X[indices].T, alpha=0.6, label=label, **style)
        drawn_indices.append(indices)
    return np.concatenate(drawn_indices)


def _draw_boundary(
    ax: Axes, rule: Rule, name: str, style: dict[str, Any], limits: tuple[Limits, Limits]
) -> None:
    grid = np.meshgrid(*(np.linspace(low, high, CONTOUR_GRID_SIZE) for low, high in limits))
    points = np.column_stack([coordinates.ravel() for coordinates in grid])
    scores = rule.scores(points).reshape(grid[0].shape)
    label = format_series_label(name)
    if scores.min() < 0 < scores.max():
        ax.contour(*grid, scores, [0], colors=style["color"], linestyles=[style["linestyle"]])
    elif scores.min() == scores.max():
        label += " (constant)"
    else:
        label += " (not in view)"
    line_style: dict[str, Any] = style | {"marker": ""}
    ax.plot([], [], label=label, **line_style)  # a contour has no legend entry


def _circle_errors(ax: Axes, rule: Rule, sample: Sample) -> None:
    errors = sample.X[find_misclassified(rule, sample.X, sample.positive)]
    ax.plot(
        *errors.T, "ko", fillstyle="none", markersize=9, markeredgewidth=0.7, label="misclassified"
    )


def _format_axis_label(sample: Sample, column_index: int, limits: Limits) -> str:
    values = sample.X[:, column_index]
    hidden_count = np.count_nonzero((values < limits[0]) | (values > limits[1]))
    name = escape_label(sample.features[column_index])
    return f"{name} ({hidden_count} extreme, not shown)" if hidden_count else name


def _compute_inlier_range(values: Floats) -> Limits:
    lower_decile, upper_decile = np.quantile(values, [0.1, 0.9])
    margin = OUTLIER_DISTANCE * (upper_decile - lower_decile)
    if margin > 0:
        values = values[(values >= lower_decile - margin) & (values <= upper_decile + margin)]
    return values.min(), values.max()


def _compute_axis_limits(values: Floats) -> Limits:
    low, high = _compute_inlier_range(values)
    padding = AXIS_PADDING * ((high - low) or abs(high) or 1)
    return low - padding, high + padding
