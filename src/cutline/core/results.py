"""Report content, in the one form that the terminal, HTML, xlsx and CSV renderers share."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from cutline.core.display import Reported

Cell = str | int | float | bool | None

# The first heading of a table with one row per predictor. Renderers truncate a long one.
PREDICTOR_HEADING = "Predictor"


@dataclass(frozen=True, slots=True)
class ResultTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]  # numbers stay numbers; each renderer rounds them
    note: str = ""  # the footnote
    row_decimals: Sequence[int] = ()  # the decimals to print in each row, if rows differ in unit

    def to_frame(self) -> Any:
        """Return the table as a pandas DataFrame. cutline does not install pandas."""
        return import_module("pandas").DataFrame(list(self.rows), columns=list(self.columns))


@dataclass(frozen=True, slots=True, repr=False)
class ReportContent(Reported):
    title: str
    summary: Sequence[str]  # the main results as sentences, most important first
    tables: Sequence[ResultTable] = ()
    notes: Sequence[str] = ()
