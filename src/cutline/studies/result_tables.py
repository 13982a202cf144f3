"""Helpers for the tables of study results."""

import math
from collections.abc import Mapping, Sequence

from cutline.core.results import Cell, ResultTable

RESAMPLING_NOTE = (
    "M1 is the mean training error over the resamples, and M2 the mean error on all resamples "
    "pooled. The pool repeats the training observations, so M2 is not a test error. The out-of-bag "
    "error is on the observations that a resample excluded."
)


def convert_to_percent(fraction: float) -> float | None:
    """Return `fraction` as a percentage with two decimals, or None for NaN."""
    if math.isnan(fraction):
        return None
    return round(100 * fraction, 2) + 0.0  # adding zero turns -0.0 into 0.0


def make_table(title: str, records: Sequence[Mapping[str, Cell]], note: str = "") -> ResultTable:
    """Build a table from `records`, which all map the same headings to cells."""
    headings = list(records[0]) if records else []
    return ResultTable(title, headings, [list(record.values()) for record in records], note)
