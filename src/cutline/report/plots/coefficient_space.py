"""Shinmura's plot of the linear rules on two features, partitioned by the observations.

With its constant c fixed, the rule f = c + b . (x - origin) is a point b, and each observation is
the line of the rules that score it zero. The error count changes only across those lines. The
origin is a class median, because far from the data all the lines would be nearly parallel.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.evaluation import count_errors
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.report.plots.arrangement import (
    Rectangle,
    clip_polygon,
    compute_segments,
    compute_violation_costs,
    evaluate_lines,
    find_crossing_lines,
)
from cutline.report.plots.inputs import (
    check_sample,
    extract_rule,
    is_proven_optimal,
    to_named_models,
)
from cutline.report.plots.style import (
    assign_series_styles,
    escape_label,
    format_series_label,
    prepare_axes,
)
from cutline.report.renderers.text import format_significant

MIN_RESOLUTION = 40  # pixels per axis
MAX_RESOLUTION = 500
MAX_SHADING_WORK = 2e7  # lines times pixel columns; more lines get a lower resolution
MAX_DRAWN_LINES = 250
VIEW_MARGIN = 0.5  # fraction of the extent of the best cell and the nearby rules
MIN_VIEW_MARGIN = 1e-6  # fraction of the neighborhood's radius
MIN_COLOR_RANGE = 1e-9
MIN_TICK_SPACING = 0.02  # fraction of the color bar
COLOR_GAMMA = 0.6  # below 1, it separates the low error counts
COLORMAP = LinearSegmentedColormap.from_list("errors", ["#ffffff", "#52677d"])
CELL_STYLE: dict[str, Any] = {"facecolor": "#ffe680", "edgecolor": "#b8860b", "zorder": 2}
# Hollow markers keep coinciding rules visible.
RULE_STYLE: dict[str, Any] = {
    "linestyle": "",
    "fillstyle": "none",
    "markeredgewidth": 1.6,
    "markersize": 8,
}


class Normalization(NamedTuple):
    """The scaling of rules to f(origin) = constant, which is 1 or -1."""

    origin: Floats
    constant: float

    def to_point(self, rule: LinearRule) -> Floats:
        """Return the scaled coefficients, or NaN if f(origin) does not have the constant's sign."""
        scale = self.constant * rule.scores(self.origin)
        return rule.coef / scale if scale > 0 else np.full(2, np.nan)

    def to_lines(self, sample: Sample) -> Floats:
        """Return each observation's line. The rules in its half-plane classify it correctly."""
        lines = np.column_stack([sample.X - self.origin, np.full(len(sample.X), self.constant)])
        return lines * np.where(sample.positive, 1.0, -1.0)[:, None]


def plot_coefficient_space(
    models: Any, X: Any, y: Any = None, *, sample_weight: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot the error count of all linear rules on two features.

    Each linear model is marked, and the cell of the best one is outlined.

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
        If `X` does not have two features, or no model has a linear rule on them.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 0], [1, 2], [2, 3], [3, 1], [4, 3]], [0, 0, 0, 1, 1, 1]
    >>> ax = plot_coefficient_space(cutline.solve(X, y), X, y)
    """
    sample = check_sample(X, y, sample_weight, feature_count=2)
    sample = sample.take_rows(sample.weight > 0)
    models = to_named_models(models)
    rules = _extract_linear_rules(models, sample)
    errors = {name: count_errors(rule, sample) for name, rule in rules.items()}
    best_name = min(rules, key=lambda name: (errors[name], not is_proven_optimal(models[name])))
    normalization = _choose_normalization(rules[best_name], sample)
    points = {name: normalization.to_point(rule) for name, rule in rules.items()}
    lines = normalization.to_lines(sample)
    best_point = np.nan_to_num(points[best_name])
    cell_lines = lines * np.sign(evaluate_lines(lines, best_point))[:, None]
    radii = _compute_neighborhood_radii(lines, best_point)
    view = _choose_view(best_point, radii, cell_lines, points.values())

    with prepare_axes(ax) as ax:
        _draw_arrangement(ax, lines, sample.row_cost, view)
        is_optimal = is_proven_optimal(models[best_name])
        cell_label = "optimal convex polyhedron" if is_optimal else "cell of the best rule"
        ax.fill(*clip_polygon(view.vertices, cell_lines).T, label=cell_label, **CELL_STYLE)
        for name, style in assign_series_styles(rules).items():
            label = f"{format_series_label(name)}: {format_significant(errors[name])}"
            if not view.has_point(points[name]):
                label += " (not in view)"
            ax.plot(*points[name], label=label, **(style | RULE_STYLE))
        _configure_axes(ax, sample, normalization, view)
    return ax


def _extract_linear_rules(models: dict[str, Any], sample: Sample) -> dict[str, LinearRule]:
    rules = {
        name: rule
        for name, model in models.items()
        if isinstance(rule := extract_rule(model, sample), LinearRule)
    }
    if not rules:
        raise InputError("Only a linear rule is a point in coefficient space.")
    return rules


def _choose_normalization(rule: LinearRule, sample: Sample) -> Normalization:
    """Use as the origin the class median that is farther from the rule's decision boundary."""
    class_masks = (sample.positive, ~sample.positive)
    medians = np.array([np.median(sample.X[mask], axis=0) for mask in class_masks])
    scores = rule.scores(medians)
    index = np.abs(scores).argmax()
    return Normalization(medians[index], -1.0 if scores[index] < 0 else 1.0)


def _compute_neighborhood_radii(lines: Floats, center: Floats) -> Floats:
    """Return the change of each coefficient that moves a typical score by about its own size."""
    deviations = np.abs(lines[:, :2])
    scales = np.median(deviations, axis=0)
    scales = np.where(scales > 0, scales, deviations.mean(axis=0))
    scales[scales == 0] = 1
    return max(np.hypot(*(center * scales)), 1) / scales


def _choose_view(
    center: Floats, radii: Floats, cell_lines: Floats, points: Iterable[Floats]
) -> Rectangle:
    """Return a view of the nearby rules and of the best cell, which may be unbounded."""
    cell = clip_polygon(Rectangle(center - radii, center + radii).vertices, cell_lines)
    neighborhood = Rectangle(center - 2 * radii, center + 2 * radii)
    visible = np.vstack([cell, center, *filter(neighborhood.has_point, points)])
    margins = np.maximum(VIEW_MARGIN * np.ptp(visible, axis=0), MIN_VIEW_MARGIN * radii)
    return Rectangle(visible.min(axis=0) - margins, visible.max(axis=0) + margins)


def _draw_arrangement(ax: Axes, lines: Floats, costs: Floats, view: Rectangle) -> None:
    """Shade the view by error count, and draw the lines if they are few."""
    is_crossing = find_crossing_lines(lines, view)
    constant_cost = costs[~is_crossing & (evaluate_lines(lines, view.center) <= 0)].sum()
    lines, costs = lines[is_crossing], costs[is_crossing]
    affordable_resolution = MAX_SHADING_WORK / max(len(lines), 1)
    resolution = int(np.clip(affordable_resolution, MIN_RESOLUTION, MAX_RESOLUTION))
    pixel_centers = (np.arange(resolution) + 0.5) / resolution
    xs, ys = (view.low + np.outer(pixel_centers, view.high - view.low)).T
    errors = constant_cost + compute_violation_costs(lines, costs, xs, ys)
    color_limit = max(errors.max(), errors.min() + costs.max(initial=MIN_COLOR_RANGE))
    image = ax.imshow(
        errors,
        COLORMAP,
        PowerNorm(COLOR_GAMMA, errors.min(), color_limit),
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(view.low[0], view.high[0], view.low[1], view.high[1]),
    )
    _add_color_bar(ax, image, errors.min(), errors.max())
    if len(lines) <= MAX_DRAWN_LINES:
        segments = list(compute_segments(lines, view))
        ax.add_collection(LineCollection(segments, colors="0.25", linewidths=0.3, zorder=1))


def _add_color_bar(ax: Axes, image: AxesImage, min_errors: float, max_errors: float) -> None:
    """Add a color bar whose first tick is the minimum."""
    round_ticks = MaxNLocator(nbins=6, integer=True).tick_values(min_errors, max_errors)
    lowest_tick = min_errors + MIN_TICK_SPACING * (max_errors - min_errors)
    ticks = [min_errors, *(tick for tick in round_ticks if lowest_tick < tick <= max_errors)]
    ax.figure.colorbar(image, ax=ax, label="Errors", ticks=ticks, format="{x:,.6g}")


def _configure_axes(
    ax: Axes, sample: Sample, normalization: Normalization, view: Rectangle
) -> None:
    x_label, y_label = (f"Coefficient of {escape_label(name)}" for name in sample.features)
    origin = ", ".join(map(format_significant, normalization.origin))
    x_label += f"\n(scaled so that f = {normalization.constant:g} at {origin})"
    ax.set(xlabel=x_label, xlim=(view.low[0], view.high[0]))
    ax.set(ylabel=y_label, ylim=(view.low[1], view.high[1]))
    ax.locator_params(nbins=5)
