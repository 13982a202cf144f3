"""The plot of the Mahalanobis distances by which a robust rule excludes outliers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.sample import Sample
from cutline.report.plots.inputs import check_sample, get_model_attribute
from cutline.report.plots.style import (
    THRESHOLD_LINE_STYLE,
    format_scatter_label,
    get_class_scatter_style,
    prepare_axes,
    subsample_rows,
)
from cutline.report.renderers.text import format_significant

MAX_ANNOTATED_ROWS = 5
LOG_SCALE_RATIO = 5  # the axis is logarithmic if a distance exceeds this multiple of the cutoff
LOG_SCALE_HEADROOM = 1.08  # exponent of the largest distance; leaves space for its annotation


def plot_distances(
    model: Any, X: Any, y: Any = None, *, rows: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot each training observation's squared distance from its class, and the cutoff.

    Parameters
    ----------
    model : FilterDiscriminant or RobustDiscriminant
        An estimator that was fitted to `X` and `y`.
    X : array-like of shape (n_samples, n_features)
        The observations.
    y : array-like of shape (n_samples,)
        Their class labels.
    rows : array-like of shape (n_samples,), optional
        Their row numbers, for the horizontal axis. By default, indices from 0.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `model` has no distances, or was fitted to another number of observations.

    Examples
    --------
    >>> X, y = [[0, 1], [1, 0], [1, 2], [2, 3], [3, 1], [4, 3]], [0, 0, 0, 1, 1, 1]
    >>> ax = plot_distances(cutline.FilterDiscriminant().fit(X, y), X, y)
    """
    sample = check_sample(X, y, None)
    distances = _extract_distances(model, sample)
    outlier_indices = get_model_attribute(model, "set_aside")
    cutoff = get_model_attribute(model, "details")["cutoff"]
    row_numbers = np.arange(len(distances)) if rows is None else np.asarray(rows)
    annotated = outlier_indices[np.argsort(-distances[outlier_indices])[:MAX_ANNOTATED_ROWS]]
    with prepare_axes(ax) as ax:
        for class_index, class_label in enumerate(sample.classes):
            is_member = (sample.class_indices == class_index) & (sample.weight > 0)
            indices = np.union1d(subsample_rows(is_member), annotated[is_member[annotated]])
            label = format_scatter_label(class_label, len(indices), int(is_member.sum()))
            style = get_class_scatter_style(class_index)
            ax.plot(row_numbers[indices], distances[indices], label=label, **style)
        label = f"cutoff {format_significant(cutoff)}: {len(outlier_indices):,} excluded"
        ax.axhline(cutoff, label=label, **THRESHOLD_LINE_STYLE)
        for index in annotated:
            _annotate_row(ax, row_numbers[index], distances[index])
        if distances.max() > LOG_SCALE_RATIO * cutoff:
            _set_log_scale(ax, cutoff, distances.max())
        ax.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True))
        ax.set(xlabel="Row", ylabel="Squared Mahalanobis distance", ylim=(0, None))
    return ax


def _extract_distances(model: Any, sample: Sample) -> Floats:
    distances = get_model_attribute(model, "distances")
    if not isinstance(distances, np.ndarray):
        raise InputError("Only a fitted filter or MCD rule has distances.")
    if len(distances) != len(sample.X):
        raise InputError(
            f"The rule was fitted to {len(distances)} observations, but X has {len(sample.X)}."
        )
    return distances


def _annotate_row(ax: Axes, row_number: Any, distance: float) -> None:
    point = (row_number, distance)
    ax.annotate(
        str(row_number), point, xytext=(4, 2), textcoords="offset points", fontsize="x-small"
    )


def _set_log_scale(ax: Axes, cutoff: float, max_distance: float) -> None:
    ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(cutoff)))
    ax.locator_params("y", numticks=7)
    ax.set_ylim(0, max(2 * max_distance, max_distance**LOG_SCALE_HEADROOM))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
