"""What can be proven: seconds by rows and columns, as a table and as grid.svg and grid.png."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from benchmarks.generators import generate_gaussians
from benchmarks.solver_runner import load_cutline, run_solver
from cutline.core.results import ResultTable

ROW_COUNTS = (100, 300, 1_000, 3_000, 10_000, 100_000, 1_000_000)
COLUMN_COUNTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16)


def run_suite(settings):
    row_counts, column_counts = (
        (ROW_COUNTS[:3], COLUMN_COUNTS[:4]) if settings.quick else (ROW_COUNTS, COLUMN_COUNTS)
    )
    seconds = np.full((len(row_counts), len(column_counts)), np.nan)
    for i, j in np.ndindex(seconds.shape):
        if np.isnan(seconds[: i + 1, : j + 1]).sum() == 1:  # all smaller tables were proven
            X, y = generate_gaussians(row_counts[i], column_counts[j])
            result = run_solver(load_cutline(), X, y, settings.time_limit, budget=0.05)
            seconds[i, j] = result.seconds if result.is_optimal else np.nan
    figure = plot_grid(seconds, row_counts, column_counts, settings.time_limit)
    for suffix in ("svg", "png"):
        figure.savefig(settings.output_directory / f"grid.{suffix}", dpi=150)
    cells = np.where(np.isnan(seconds), None, seconds).tolist()
    yield ResultTable(
        "Seconds to a proof, by rows and columns",
        ["rows", *map(str, column_counts)],
        [[count, *row_cells] for count, row_cells in zip(row_counts, cells, strict=True)],
        f"Two Gaussian classes, means 2 apart. Empty: this table or a smaller one was not proven "
        f"in {settings.time_limit:g} s.",
    )


def plot_grid(seconds, row_counts, column_counts, time_limit):
    figure = Figure(figsize=(8.5, 4), layout="constrained")
    ax = figure.subplots()
    color_scale = LogNorm(1e-4, max(time_limit, 1), clip=True)
    ax.imshow(seconds, cmap="YlGnBu", norm=color_scale, origin="lower", aspect="auto")
    for (i, j), value in np.ndenumerate(seconds):
        if not np.isnan(value):
            color = "white" if color_scale(value) > 0.55 else "black"
            ax.text(j, i, format_duration(value), ha="center", va="center", color=color, fontsize=8)
    ax.set_xticks(range(len(column_counts)), map(str, column_counts))
    ax.set_yticks(range(len(row_counts)), (f"{count:,}" for count in row_counts))
    ax.set(xlabel="Columns", ylabel="Rows", facecolor="0.92")
    ax.set_title(
        f"Time to prove the minimum on overlapping Gaussians (gray: over {time_limit:g} s)"
    )
    return figure


def format_duration(seconds):
    value, unit = (seconds, "s") if seconds >= 0.995 else (1000 * seconds, "ms")
    return f"{float(f'{value:.2g}'):g} {unit}"
