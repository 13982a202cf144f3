"""Report content as aligned plain text. No digit is truncated to fit a narrow terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from cutline.core.results import ReportContent, ResultTable
from cutline.report.documents.document import Document
from cutline.report.documents.truncation import truncate_predictor_table
from cutline.report.renderers.text import escape_control_characters, format_table

MAX_TABLE_ROWS = 300
INDENT = "  "
COLUMN_SEPARATOR = "  "
NOTE_PREFIX = "Note: "
UNLIMITED_WIDTH = 10**9

TextRow = tuple[str, ...]


def render_text(
    content: ReportContent, equation: Sequence[str] = (), width: int = UNLIMITED_WIDTH
) -> str:
    """Return `content` and the `equation` of its rule as text."""
    return render_document(Document(content, {}, equation=equation), width)


def render_document(document: Document, width: int = UNLIMITED_WIDTH) -> str:
    """Return `document` as text. At `width`, sentences wrap and tables continue below."""
    content = document.content
    blocks = [
        [escape_control_characters(content.title)],
        _wrap_sentences(content.summary, width),
        *_render_tables(content.tables, width),
        [INDENT + escape_control_characters(line) for line in document.equation],
        *_render_tables([*document.rule_tables, *document.details], width),
        _render_methods(document, width),
        _wrap_sentences(content.notes, width, NOTE_PREFIX),
    ]
    if document.appendix or document.appendix_tables:
        blocks.append(["Appendix", *_wrap_sentences(document.appendix, width, INDENT)])
        blocks += _render_tables(document.appendix_tables, width)
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _render_methods(document: Document, width: int) -> list[str]:
    if not document.methods:
        return []
    # These lines are not wrapped, so that the command can be copied.
    provenance = [
        escape_control_characters(f"{INDENT}{name}: {value}") for name, value in document.provenance
    ]
    return ["Methods", *_wrap_sentences(document.methods, width, INDENT), *provenance]


def _render_tables(tables: Sequence[ResultTable], width: int) -> list[list[str]]:
    return [list(_render_table(truncate_predictor_table(table), width)) for table in tables]


def _wrap_sentences(sentences: Sequence[str], width: int, prefix: str = "") -> list[str]:
    return [line for sentence in sentences for line in _wrap_text(sentence, width, prefix)]


def _wrap_text(text: str, width: int, prefix: str = "") -> list[str]:
    return textwrap.wrap(
        escape_control_characters(text),
        width,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _render_table(table: ResultTable, width: int) -> Iterator[str]:
    body, is_numeric, note = format_table(table, MAX_TABLE_ROWS)
    header = [tuple(map(escape_control_characters, table.columns))]
    if len(_group_columns(_measure_columns([*header, *body]), width)) > 1:
        header = _split_headings(header[0])
    column_widths = _measure_columns([*header, *body])
    underline = tuple("-" * column_width for column_width in column_widths)
    yield escape_control_characters(table.title)
    for group_index, column_indices in enumerate(_group_columns(column_widths, width)):
        if group_index > 0:
            yield ""
        for row in (*header, underline, *body):
            cells = (
                _pad_cell(row[index], column_widths[index], align_right=is_numeric[index])
                for index in column_indices
            )
            yield (INDENT + COLUMN_SEPARATOR.join(cells)).rstrip()
    yield from _wrap_text(note, width, INDENT)


def _split_headings(headings: TextRow) -> list[TextRow]:
    """Return the headings on two lines, each split at the space that makes it narrowest."""
    lines = zip(*map(_split_heading, headings), strict=True)
    return [line for line in lines if any(line)]


def _split_heading(heading: str) -> tuple[str, str]:
    words = heading.split(" ")
    splits = [(" ".join(words[:index]), " ".join(words[index:])) for index in range(len(words))]
    return min(splits, key=lambda lines: max(map(cell_len, lines)))


def _measure_columns(rows: Sequence[TextRow]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]


def _group_columns(column_widths: Sequence[int], width: int) -> list[list[int]]:
    """Split the column indices into groups that fit in `width`. Each starts with column 0."""
    groups = [[0]]
    for column_index in range(1, len(column_widths)):
        indices = (*groups[-1], column_index)
        group_width = sum(column_widths[index] + len(COLUMN_SEPARATOR) for index in indices)
        if group_width > width and len(groups[-1]) > 1:
            groups.append([0])
        groups[-1].append(column_index)
    return groups


def _pad_cell(text: str, width: int, *, align_right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if align_right else text + padding
