"""Plots of performance on test data: ROC curves and calibration curves."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from cutline.core.errors import InputError
from cutline.metrics.reliability import CalibrationCurve
from cutline.metrics.result import Evaluation
from cutline.metrics.roc import RocCurve
from cutline.report.plots.style import (
    assign_series_styles,
    escape_label,
    format_series_label,
    prepare_axes,
)
from cutline.studies.validation.result import Validation

ROC_POINTS_PER_CLASS = 250
MAX_CURVES_WITH_INTERVALS = 3  # more would hide each other


def plot_calibration(result: Evaluation | Validation, *, ax: Axes | None = None) -> Axes:
    """Plot the observed proportion of the second class against its predicted probability.

    Parameters
    ----------
    result : Evaluation or Validation
        The result of `evaluate` or `validate`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `result` has no probabilities.

    Examples
    --------
    >>> ax = plot_calibration(cutline.validate(cutline.paper_table("iris"), method="fisher"))
    """
    if not isinstance(result, Evaluation | Validation):
        raise InputError(f"result is {result!r}; it must come from evaluate or validate.")
    curves = {name: curve for name, curve in result.collect_calibration_curves().items() if curve}
    if not curves:
        raise InputError("result has no probabilities of two classes to plot.")
    return draw_calibration_curves(curves, result.classes, ax)


def draw_calibration_curves(
    curves: Mapping[str, CalibrationCurve], classes: Sequence[Any], ax: Axes | None
) -> Axes:
    with prepare_axes(ax) as ax:
        _draw_diagonal(ax)
        for name, style in assign_series_styles(curves).items():
            bins = curves[name].bins
            predicted = [item.predicted for item in bins]
            label = f"{format_series_label(name)} (Brier {curves[name].brier_score:.3f})"
            ax.plot(predicted, [item.observed.estimate for item in bins], label=label, **style)
            if len(curves) <= MAX_CURVES_WITH_INTERVALS:
                lower, upper = zip(*(item.observed.interval for item in bins), strict=True)
                ax.vlines(predicted, lower, upper, color=style["color"], linewidth=1, alpha=0.4)
        ax.set_xlabel(f"Predicted probability of {escape_label(classes[1])}")
        ax.set_ylabel("Observed proportion")
    return ax


def draw_roc_curves(
    curves: Mapping[str, RocCurve], classes: Sequence[Any], ax: Axes | None
) -> Axes:
    with prepare_axes(ax) as ax:
        _draw_diagonal(ax)
        for name, style in assign_series_styles(curves).items():
            style["marker"] = ""
            ax.plot(
                *curves[name].compute_points(ROC_POINTS_PER_CLASS),
                label=format_series_label(name),
                **style,
            )
        negative_label, positive_label = map(escape_label, classes)
        ax.set_xlabel(f"1 - specificity ({negative_label})")
        ax.set_ylabel(f"Sensitivity ({positive_label})")
    return ax


def _draw_diagonal(ax: Axes) -> None:
    ax.plot([0, 1], [0, 1], color="0.8", linewidth=1)
