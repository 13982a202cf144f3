"""Plots that compare a run of Shinmura's study with his published results."""

from itertools import product

from matplotlib.axes import Axes

from cutline.report.plots.style import CLASS_COLORS, prepare_axes
from cutline.studies.papers.shinmura_tables import BASELINES, STATISTICS, DatasetStudy

PUBLISHED_RANGE_COLOR = "#f5cba7"


def plot_minima(study: DatasetStudy, *, ax: Axes | None = None) -> Axes:
    """Plot each model's minimum against the published one, and label those that differ."""
    with prepare_axes(ax) as ax:
        ax.axline((0, 0), slope=1, color="0.6", linewidth=0.8)
        for model, published in study.list_published_minima():
            point = (published, model.errors)
            if model.errors == published:
                ax.plot(*point, "o", color=CLASS_COLORS[0], ms=5)
            else:
                ax.plot(*point, "D", color=CLASS_COLORS[1], ms=5)
                ax.annotate(f"({model.label})", point, xytext=(-3, 8), textcoords="offset points")
        ax.set(xlabel="Errors in the paper's IP column", ylabel="Minimum in this run")
    return ax


def plot_differences(study: DatasetStudy, *, ax: Axes | None = None) -> Axes:
    """Plot Table 5: each model's difference in mean error, over the published range."""
    comparisons = list(product(BASELINES, STATISTICS))
    with prepare_axes(ax) as ax:
        ax.axvline(0, color="0.6", linewidth=0.8)
        for index, (baseline, statistic) in enumerate(comparisons):
            is_first = index == 0  # only the first of each kind enters the legend
            if published := study.get_published_range(baseline, statistic):
                label = "published range" if is_first else ""
                limits = (published.minimum, published.maximum)
                ax.hlines(index, *limits, PUBLISHED_RANGE_COLOR, linewidth=12, label=label)
            differences = study.compute_differences(baseline, statistic)
            positions = [index] * len(differences)
            label = "models of this run" if is_first else ""
            ax.plot(
                differences, positions, "o", color=CLASS_COLORS[0], ms=4, alpha=0.6, label=label
            )
        tick_labels = [
            f"{BASELINES[baseline]}, {STATISTICS[statistic].lower()}"
            for baseline, statistic in comparisons
        ]
        ax.set_yticks(range(len(comparisons)), tick_labels)
        ax.set(xlabel="Mean error minus that of IPLP, points", ylim=(len(comparisons) - 0.5, -0.5))
    return ax
