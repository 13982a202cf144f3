"""What all plots share: axes, colors, legends, and the escaping of users' text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

from cutline.core.arrays import Bools, Ints
from cutline.methods import METHODS
from cutline.report.documents.sentences import format_method_name
from cutline.report.renderers.text import escape_control_characters

# Mostly from the palettes of Okabe and Ito and of Tol, for readers with color blindness.
CLASS_COLORS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#332288", "#56b4e9", "#882255"),
    *("#999933", "#555555"),
)
SERIES_COLORS = (
    *("#000000", "#999933", "#888888", "#332288", "#44aa99", "#009e73", "#e69f00"),
    *("#56b4e9", "#aa4499", "#882255", "#cc79a7"),
)
MARKERS = "o^sDvP<X>ph"
LINE_STYLES = ("-", "--", "-.", ":", (0, (6, 2)))
THRESHOLD_LINE_STYLE: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
JAPANESE_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "IPAexGothic")
MAX_LABEL_LENGTH = 40
MAX_SCATTER_POINTS = 600  # per class, which keeps an HTML report small
MAX_LEGEND_COLUMNS = 4
LEGEND_WIDTH = 62  # characters
LEGEND_KEY_WIDTH = 7  # characters taken by an entry's symbol and spacing


@contextmanager
def prepare_axes(ax: Axes | None) -> Iterator[Axes]:
    """Yield `ax`, or new axes if it is None. After the block, add the legend and set the fonts."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    yield ax
    ax.spines[["top", "right"]].set_visible(False)
    _add_legend(ax)
    for text in ax.findobj(Text):
        text.set_fontfamily([*text.get_fontfamily(), *_find_fallback_fonts()])


def escape_label(text: object) -> str:
    """Shorten a user's text, and prevent Matplotlib from interpreting `$` or a leading `_`."""
    label = escape_control_characters(text)
    if len(label) > MAX_LABEL_LENGTH:
        label = label[: MAX_LABEL_LENGTH - 1] + "…"
    if label.startswith("_"):  # a legend omits such labels
        label = f" {label}"
    return label.replace("$", r"\$")


def format_series_label(name: str) -> str:
    return escape_label(format_method_name(name))


def assign_series_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return a color, line style and marker for each name. Among several, a method's are fixed."""
    names = list(names)
    method_indices = {method: index for index, method in enumerate(METHODS) if method in names}
    free_indices = (index for index in count() if index not in method_indices.values())
    styles = {}
    for name in names:
        index = method_indices[name] if name in method_indices else next(free_indices)
        styles[name] = {
            "color": SERIES_COLORS[index % len(SERIES_COLORS)],
            "linestyle": LINE_STYLES[index % len(LINE_STYLES)],
            "marker": MARKERS[index % len(MARKERS)],
        }
    if len(names) == 1:  # a pale or broken line serves only to tell series apart
        styles[names[0]] |= {"color": SERIES_COLORS[0], "linestyle": LINE_STYLES[0]}
    return styles


def get_class_scatter_style(class_index: int) -> dict[str, Any]:
    return {
        "color": CLASS_COLORS[class_index % len(CLASS_COLORS)],
        "marker": MARKERS[class_index % len(MARKERS)],
        "markeredgewidth": 0,
        "markersize": 5,
        "linestyle": "",
    }


def subsample_rows(mask: Bools) -> Ints:
    """Return the indices in `mask`, or a seeded sample of `MAX_SCATTER_POINTS` of them."""
    indices = np.flatnonzero(mask)
    if len(indices) <= MAX_SCATTER_POINTS:
        return indices
    return np.random.default_rng(0).choice(indices, MAX_SCATTER_POINTS, replace=False)


def format_scatter_label(label: object, drawn_count: int, total_count: int) -> str:
    """Return a class's legend entry, with the counts if only a subsample is drawn."""
    if drawn_count < total_count:
        return f"{escape_label(label)} ({drawn_count} of {total_count:,})"
    return escape_label(label)


def _add_legend(ax: Axes) -> None:
    """Add a legend above the axes, where it covers no data."""
    _, labels = ax.get_legend_handles_labels()
    if labels:
        ax.legend(
            ncols=_count_legend_columns([len(label) + LEGEND_KEY_WIDTH for label in labels]),
            loc="lower left",
            bbox_to_anchor=(0, 1),
            borderaxespad=0.2,
            columnspacing=1,
            fontsize="small",
            frameon=False,
        )


def _count_legend_columns(entry_widths: list[int]) -> int:
    """Return the largest number of columns that fits in `LEGEND_WIDTH`."""
    for column_count in range(min(len(entry_widths), MAX_LEGEND_COLUMNS), 1, -1):
        columns = np.array_split(entry_widths, column_count)
        if sum(column.max() for column in columns) <= LEGEND_WIDTH:
            return column_count
    return 1


@cache
def _find_fallback_fonts() -> list[str]:
    """Return the first installed font of `JAPANESE_FONTS`, if any, in a list."""
    installed_names = {font.name for font in fontManager.ttflist}
    return [name for name in JAPANESE_FONTS if name in installed_names][:1]
