"""The contents of one report, independent of its file format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cutline.core.arrays import Ints
from cutline.core.results import ReportContent, ResultTable
from cutline.core.sample import Sample
from cutline.core.serialization import SavedRule


class Chart(NamedTuple):
    """A plot that is drawn only if a renderer needs it."""

    title: str
    draw: Callable[..., Any]  # called as draw(ax=a Matplotlib Axes)
    caption: str = ""


class LiveRule(NamedTuple):
    """A rule to write as a spreadsheet formula, with example rows to apply it to."""

    title: str
    saved: SavedRule
    sample: Sample
    rows: Ints  # the sample's row numbers in the file


@dataclass(frozen=True, slots=True)
class Document:
    """A report reads: `content`, the rule, the charts, `methods`, `details`, the appendix."""

    content: ReportContent  # its notes follow the methods
    data: dict[str, Any]  # the JSON object
    charts: Sequence[Chart] = ()
    record_table: ResultTable | None = None  # for CSV and xlsx; by default the first table
    equation: Sequence[str] = ()  # the lines of the rule
    rule_tables: Sequence[ResultTable] = ()  # tables that state or explain the rule
    methods: Sequence[str] = ()  # paragraphs
    details: Sequence[ResultTable] = ()
    appendix: Sequence[str] = ()  # sentences that list rows
    appendix_tables: Sequence[ResultTable] = ()
    seed: int | None = None  # None if no step that the report describes is random
    provenance: Sequence[tuple[str, str]] = ()  # names and values, such as the command
    sheets: Sequence[ResultTable] = ()  # further long tables, only for xlsx
    live_rules: Sequence[LiveRule] = ()

    def list_tables(self) -> list[ResultTable]:
        """Return the tables of all sections, in reading order."""
        return [*self.content.tables, *self.rule_tables, *self.details, *self.appendix_tables]
