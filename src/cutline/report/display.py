"""The implementation of `core.display.Renderer`: results at a prompt and in a notebook."""

from typing import Any

from cutline.report.documents.content import build_content
from cutline.report.renderers import terminal

__all__ = ["build_content", "format_html", "format_summary", "format_text"]

PRINT_WIDTH = 100  # characters


def format_summary(result: Any) -> str:
    content = build_content(result)
    return f"<{content.title}: {' '.join(content.summary)}>"


def format_text(result: Any) -> str:
    return terminal.render_text(build_content(result), width=PRINT_WIDTH)


def format_html(result: Any) -> str:
    from cutline.report.renderers.notebook import render_result  # imports Jinja

    return render_result(result)
