"""A document as a self-contained HTML page, or as a fragment for a notebook."""

import re
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from cutline.core.notes import Note, Severity
from cutline.core.results import ResultTable
from cutline.report.documents.document import Document
from cutline.report.documents.truncation import truncate_predictor_table
from cutline.report.renderers.text import FormattedTable, escape_control_characters, format_table

MAX_TABLE_ROWS = 1000
STATISTIC_SPACE = re.compile(r" (?=%)|(?<=\bp) (?=[<=>])|(?<=\bp [<=>]) ")  # as in "5 %", "p = 0.1"
TERM_START = re.compile(r"(?<=\S)(?= [+-] \d)")  # an equation may wrap here, not after the sign


def render_page(document: Document) -> str:
    return _render_template("page.html", document)


def render_fragment(document: Document) -> str:
    """Return only the page's body, which inherits the notebook's styles."""
    return _render_template("body.html", document)


def _render_template(template_name: str, document: Document) -> str:
    figures = []
    if document.charts:
        from cutline.report.plots.images import render_inline_svg  # imports Matplotlib

        figures = [(chart, render_inline_svg(chart)) for chart in document.charts]
    content = document.content
    warnings = list(filter(_is_warning, content.notes))
    notes = [note for note in content.notes if not _is_warning(note)]
    template = _create_environment().get_template(template_name)
    return template.render(
        document=document, content=content, figures=figures, warnings=warnings, notes=notes
    )


def _is_warning(note: str) -> bool:
    """Return whether `note` puts the finding in doubt, and so stands beside it."""
    if not isinstance(note, Note):
        return False
    return note.severity is Severity.WARNING or note.code == "target_leakage"


def _format_page_table(table: ResultTable) -> FormattedTable:
    return format_table(truncate_predictor_table(table), MAX_TABLE_ROWS)


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cutline.report.renderers"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["escape_controls"] = escape_control_characters
    environment.filters["bind_statistics"] = partial(STATISTIC_SPACE.sub, "\N{NO-BREAK SPACE}")
    environment.filters["format_table"] = _format_page_table
    environment.filters["split_terms"] = TERM_START.split
    return environment
