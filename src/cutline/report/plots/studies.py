"""Plots of the results of `subsets`, `simulate` and `validate`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cutline.core.errors import InputError
from cutline.report.documents.sentences import format_method_name
from cutline.report.documents.study_sentences import (
    format_estimate_name,
    format_rate_name,
)
from cutline.report.plots.style import (
    CLASS_COLORS,
    assign_series_styles,
    escape_label,
    prepare_axes,
)
from cutline.studies.selection.all_subsets_result import Subsets
from cutline.studies.simulation.result import TEST_SETS, Condition, Simulation
from cutline.studies.validation.result import Validation

SETTING_FIELDS = ("contamination", "rows", "columns", "distance")  # constant within one plot
BAND_STANDARD_ERRORS = 2
MAX_SCATTER_POINTS = 1000
MAX_RELATIVE_HEIGHT = 4  # times the highest point of any line; higher subsets are clipped
AXIS_MARGIN = 0.05


def plot_subset_errors(subsets: Subsets, *, ax: Axes | None = None) -> Axes:
    """Plot errors against subset size: a point for each subset, a line for each method's best.

    Parameters
    ----------
    subsets : Subsets
        The result of `subsets`. With resamples, a further line shows the out-of-bag error of the
        first method's best subsets.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure's.

    Returns
    -------
    matplotlib.axes.Axes
    """
    percent_per_error = 100 / subsets.total
    points = [(model.size, percent_per_error * model.errors) for model in subsets.models]
    distinct_points = sorted(set(points))
    stride = len(distinct_points) // MAX_SCATTER_POINTS + 1
    rate_name = format_rate_name(subsets.costs)
    with prepare_axes(ax) as ax:
        label = f"{_format_label(subsets.methods[0])}, each subset"
        ax.plot(*np.transpose(distinct_points[::stride]), "o", c="0.75", ms=4, mew=0, label=label)
        line_values = _draw_training_lines(ax, subsets)
        if subsets.resamples:
            line_values += _draw_out_of_bag_line(ax, subsets)
        clipped_count = _clip_high_points(ax, [error for _, error in points], line_values)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        remark = f" (worse subsets not shown: {clipped_count:,})" if clipped_count else ""
        ax.set_xlabel(f"Number of predictors{remark}")
        ax.set_ylabel(
            f"{rate_name.capitalize()}, %" if subsets.resamples else f"Training {rate_name}, %"
        )
    return ax


def plot_contamination(
    simulation: Simulation, *, clean: bool = True, ax: Axes | None = None, **where: Any
) -> Axes:
    """Plot each method's accuracy against the fraction of outliers, within 2 standard errors.

    Parameters
    ----------
    simulation : Simulation
        The result of `simulate`.
    clean : bool, default=True
        If False, the test set is contaminated as the training set is.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure's.
    **where
        Selects a setting, as in `rows=50, contamination="shift"`. The first match is drawn.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If no setting matches `where`.
    """
    conditions = _select_setting(simulation, where)
    first = conditions[0]
    with prepare_axes(ax) as ax:
        for method, style in _make_line_styles(entry.method for entry in conditions).items():
            series = [condition for condition in conditions if condition.method == method]
            rates = [100 * condition.rate for condition in series]
            means, standard_errors = np.transpose([entry.get_accuracy(clean) for entry in series])
            ax.plot(rates, means, label=_format_label(method), **style)
            margins = BAND_STANDARD_ERRORS * standard_errors
            band = (means - margins, np.minimum(means + margins, 1))
            ax.fill_between(rates, *band, color=style["color"], alpha=0.15)
        ax.axhline(first.optimal, color="0.4", linewidth=0.8, label="optimal on clean data")
        ax.ticklabel_format(axis="y", useOffset=False)
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        design = (
            f"{first.rows:,} per class, {first.columns} predictors, distance {first.distance:g}"
        )
        ax.set_xlabel(f"Outliers, %\n({design})")
        ax.set_ylabel(f"Accuracy on the {TEST_SETS[bool(clean)]} test set")
    return ax


def plot_validation(validation: Validation, *, ax: Axes | None = None) -> Axes:
    """Plot each method's test error with its 95% confidence interval, and its training error.

    Parameters
    ----------
    validation : Validation
        The result of `validate`.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure's.

    Returns
    -------
    matplotlib.axes.Axes
    """
    methods = [method for method in validation.methods if method.fit_status.has_successful_fit]
    positions = np.arange(len(methods))
    rates = [(method.error, *method.interval, method.training_error) for method in methods]
    test_errors, lower, upper, training_errors = 100 * np.transpose(rates)
    with prepare_axes(ax) as ax:
        ax.hlines(positions, lower, upper, CLASS_COLORS[0])
        label = f"{format_estimate_name(validation)} error"
        ax.plot(test_errors, positions, "o", color=CLASS_COLORS[0], label=label, clip_on=False)
        hollow_style: dict[str, Any] = {"fillstyle": "none", "markersize": 8, "clip_on": False}
        ax.plot(
            training_errors,
            positions,
            "D",
            c=CLASS_COLORS[1],
            label="training error",
            **hollow_style,
        )
        ax.set_yticks(positions, [escape_label(method.method) for method in methods])
        ax.set_xlabel(f"{format_rate_name(validation.costs).capitalize()}, %")
        ax.set(xlim=(0, None), ylim=(len(methods) - 0.5, -0.5))
    return ax


def _draw_training_lines(ax: Axes, subsets: Subsets) -> list[float]:
    """Draw each method's lowest training error by size, and return the plotted values."""
    values = []
    for method, style in _make_line_styles(subsets.methods).items():
        best_models = subsets.best_of_each_size(method)
        models = [model for model in best_models if not model.fits[method].has_failed]
        errors = [100 / subsets.total * model.fits[method].errors for model in models]
        sizes = [model.size for model in models]
        ax.plot(sizes, errors, label=f"{_format_label(method)}, best", **style)
        values += errors
    return values


def _draw_out_of_bag_line(ax: Axes, subsets: Subsets) -> list[float]:
    """Draw the out-of-bag error of the first method's best subsets, and return its values."""
    method = subsets.methods[0]
    models = subsets.best_of_each_size()
    errors = [100 * model.resampled[method].out_of_bag for model in models]
    label = f"{_format_label(method)}, best, out-of-bag"
    ax.plot(
        [model.size for model in models], errors, label=label, color=CLASS_COLORS[1], marker="*"
    )
    return errors


def _clip_high_points(ax: Axes, point_values: list[float], line_values: list[float]) -> int:
    """Limit the y axis so that the worst subsets do not flatten the lines; count those clipped."""
    threshold = MAX_RELATIVE_HEIGHT * max(line_values, default=0)
    visible_values = [value for value in point_values if value <= threshold]
    if not threshold or len(visible_values) == len(point_values):
        return 0
    top = max(line_values + visible_values)
    ax.set_ylim(-AXIS_MARGIN * top, (1 + AXIS_MARGIN) * top)
    return len(point_values) - len(visible_values)


def _select_setting(simulation: Simulation, where: dict[str, Any]) -> list[Condition]:
    """Return the conditions of the first setting that matches `where`, by ascending rate."""
    for name in where:
        if name not in SETTING_FIELDS:
            raise InputError(f"{name} is not a setting; choose from {', '.join(SETTING_FIELDS)}.")
    matches = simulation.where(**where)
    if not matches:
        raise InputError(f"The simulation has no setting with {where}.")
    setting = {name: getattr(matches[0], name) for name in SETTING_FIELDS}
    return sorted(simulation.where(**setting), key=lambda condition: condition.rate)


def _format_label(method: str) -> str:
    return escape_label(format_method_name(method))


def _make_line_styles(methods: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Use hollow markers, so that coinciding series all stay visible."""
    styles = assign_series_styles(dict.fromkeys(methods))
    return {method: style | {"fillstyle": "none"} for method, style in styles.items()}
