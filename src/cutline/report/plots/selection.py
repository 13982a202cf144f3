"""Plots of the searches over subsets of predictors."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cutline.report.documents.study_sentences import format_rate_name
from cutline.report.plots.style import CLASS_COLORS, prepare_axes
from cutline.studies.selection.best_subsets_result import BestSubsets
from cutline.studies.selection.matryoshka_result import Matryoshka

MAX_LARGE_MARKERS = 40


def plot_best_subsets(best: BestSubsets, *, ax: Axes | None = None) -> Axes:
    """Plot the lowest training error against the subset size, and any unmet lower bound.

    Parameters
    ----------
    best : BestSubsets
        The result of `best_subsets`.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure's.

    Returns
    -------
    matplotlib.axes.Axes
    """
    sizes = [model.size for model in best.models]
    percent_per_error = 100 / best.total
    errors = [percent_per_error * model.errors for model in best.models]
    label = "proven best" if best.optimal else "best found"
    marker_size = _choose_marker_size(len(sizes))
    with prepare_axes(ax) as ax:
        ax.plot(
            sizes, errors, "o-", color=CLASS_COLORS[0], ms=marker_size, label=label, clip_on=False
        )
        if not best.optimal:
            bounds = [percent_per_error * model.lower_bound for model in best.models]
            ax.plot(sizes, bounds, "--", color=CLASS_COLORS[1], label="lower bound", clip_on=False)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.set_xlabel("Number of predictors")
        ax.set(ylabel=f"Training {format_rate_name(best.costs)}, %", ylim=(0, None))
    return ax


def plot_matryoshka(split: Matryoshka, *, ax: Axes | None = None) -> Axes:
    """Plot the size of each separating set, and its sizes under permuted labels.

    Parameters
    ----------
    split : Matryoshka
        The result of `matryoshka`.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure's.

    Returns
    -------
    matplotlib.axes.Axes
    """
    numbered_sets = list(enumerate(split.models, 1))
    observed = [(number, model.size) for number, model in numbered_sets]
    permuted = {
        (number, size) for number, model in numbered_sets for size in model.shuffled_sizes if size
    }
    marker_size = _choose_marker_size(len(observed))
    with prepare_axes(ax) as ax:
        for points, label, marker, color in (
            (sorted(permuted), "permuted labels", "x", CLASS_COLORS[1]),
            (observed, "observed labels", "o", CLASS_COLORS[0]),
        ):
            if points:
                numbers, sizes = zip(*points, strict=True)
                ax.plot(numbers, sizes, marker, color=color, ms=marker_size, label=label)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.set(xlabel="Set, in the order found", ylabel="Predictors in the set", ylim=(0, None))
    return ax


def _choose_marker_size(point_count: int) -> int:
    return 5 if point_count <= MAX_LARGE_MARKERS else 2
