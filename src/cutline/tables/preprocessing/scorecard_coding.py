"""The schema for a scorecard, whose conditions can test any level, and a missing value."""

from collections.abc import Sequence
from dataclasses import replace

from cutline.core.arrays import Bools
from cutline.core.columns.encoder import find_incomplete_rows
from cutline.core.columns.table import Table
from cutline.core.encoding import Predictor
from cutline.core.notes import Note


def adapt_to_scorecard(
    table: Table, predictors: Sequence[Predictor], notes: Sequence[Note], rows: Bools
) -> tuple[list[Predictor], list[Note]]:
    """Return the predictors and their notes. One allows missing values if `rows` have any."""
    columns = [table.get_column(predictor.column) for predictor in predictors]
    adapted = [
        replace(
            predictor,
            has_reference_indicator=len(predictor.levels) > 2,
            allows_missing=bool((column.is_missing & rows).any()),
        )
        for predictor, column in zip(predictors, columns, strict=True)
    ]
    adapted_notes = [note for note in notes if note.code != "indicator_coding"]
    is_incomplete, description = find_incomplete_rows(columns, rows)
    if is_incomplete.any():
        text = f"Kept {description} A missing value meets no condition except 'is missing'."
        adapted_notes.append(Note("missing_values_kept", text))
    return adapted, adapted_notes
