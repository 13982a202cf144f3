"""The columns that a rule's scores take in an output table."""

from collections.abc import Sequence
from typing import Any

from cutline.core.arrays import Floats


def build_score_columns(
    heading: str, scores: Floats, classes: Sequence[Any]
) -> dict[str, list[Any]]:
    """Return one column named `heading`, or one for each class if `scores` has two axes."""
    if scores.ndim == 1:
        return {heading: scores.tolist()}
    columns = zip(classes, scores.T.tolist(), strict=True)
    return {f"{heading} {label}": column for label, column in columns}
