"""The destinations of a command's result: standard output, --json and --report."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from cutline.cli.console import (
    get_terminal_width,
    is_terminal,
    print_message,
    print_notes,
    substitute_flags,
)
from cutline.cli.failures import run_independently
from cutline.cli.paths import OutputPath, check_outputs
from cutline.cli.provenance import collect_provenance
from cutline.core.errors import InputError
from cutline.core.notes import Note
from cutline.report.documents.document import Document
from cutline.report.renderers import terminal
from cutline.report.renderers.write import REPORT_SUFFIXES, format_json, write_report


@dataclass(frozen=True, slots=True)
class Output:
    as_json: bool
    report_paths: tuple[Path, ...]

    def has_report(self, suffixes: Sequence[str]) -> bool:
        """Return whether a report is requested with one of `suffixes`."""
        return any(path.suffix.lower() in suffixes for path in self.report_paths)

    def write_document(self, document: Document, printed: Document | None = None) -> None:
        """Print `document`, or its abbreviated form `printed`, and write each report.

        A closed pipe or a failed write does not prevent the other outputs.
        """
        document = self._complete_document(document)
        printed = self._complete_document(printed) if printed else document
        writes = [partial(_write_report, path, document) for path in self.report_paths]
        run_independently([partial(self._print_document, printed), *writes])

    def _complete_document(self, document: Document) -> Document:
        if self.report_paths or document.methods:
            document = replace(document, provenance=collect_provenance(document.seed))
        return _substitute_note_flags(document)

    def _print_document(self, document: Document) -> None:
        if self.as_json:
            click.echo(format_json(document.data))
            print_notes(document.content.notes)
        else:
            width = get_terminal_width() if is_terminal(sys.stdout) else terminal.UNLIMITED_WIDTH
            click.echo(terminal.render_document(document, width))


def add_output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --json and --report, check every output path, and pass the command one `output`."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of text.")
    @click.option(
        "--report",
        "report_paths",
        type=OutputPath(),
        multiple=True,
        metavar="OUT",
        help="Write a report: OUT.html, OUT.xlsx, OUT.csv or OUT.json. Can be repeated.",
    )
    @wraps(command)
    def run_command(*, as_json: bool, report_paths: tuple[Path, ...], **arguments: Any) -> Any:
        for path in report_paths:
            if path.suffix.lower() not in REPORT_SUFFIXES:
                suffixes = ", ".join(REPORT_SUFFIXES)
                raise InputError(f"--report {path}: the name must end in {suffixes}.")
        check_outputs()
        return command(output=Output(as_json, report_paths), **arguments)

    return run_command


def _write_report(path: Path, document: Document) -> None:
    write_report(path, document)
    print_message(f"Wrote {path}")


def _substitute_note_flags(document: Document) -> Document:
    notes = [
        Note(note.code, substitute_flags(note), note.severity) if isinstance(note, Note) else note
        for note in document.content.notes
    ]
    data = dict(document.data)
    if "notes" in data:
        data["notes"] = list(map(substitute_flags, data["notes"]))
    return replace(document, content=replace(document.content, notes=notes), data=data)
