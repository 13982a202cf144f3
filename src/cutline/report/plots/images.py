"""Rendering a chart as an SVG or PNG image."""

import io
import re
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from cutline.report.documents.document import Chart

# Inches. A small figure keeps its text legible when it is scaled to a phone's width.
FIGURE_WIDTH = 4.8
FIGURE_HEIGHT = 3.6
DOTS_PER_INCH = 150
OMITTED_METADATA = ("Creator", "Date", "Format", "Type")  # so that the output is reproducible


def render_image(chart: Chart, image_format: str) -> bytes:
    """Draw `chart` in the format "svg" or "png". In SVG, the viewer's fonts render the text."""
    settings: Any = {
        "svg.fonttype": "none",
        "svg.hashsalt": chart.title,
        "text.parse_math": True,
        "text.usetex": False,
    }
    buffer = io.BytesIO()
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(FIGURE_WIDTH, FIGURE_HEIGHT), layout="constrained")
        ax = figure.subplots()
        chart.draw(ax=ax)
        if legend := ax.get_legend():
            figure.set_figheight(FIGURE_HEIGHT + legend.get_window_extent().height / figure.dpi)
        metadata = dict.fromkeys(OMITTED_METADATA)
        figure.savefig(buffer, format=image_format, dpi=DOTS_PER_INCH, metadata=metadata)
    return buffer.getvalue()


def render_inline_svg(chart: Chart) -> str:
    """Return `chart` as an `<svg>` element, without the group ids that every chart repeats."""
    svg = render_image(chart, "svg").decode()
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
