"""`cutline predict`: apply a saved rule to a table."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from cutline.cli.console import print_message, print_notes, substitute_flags
from cutline.cli.options.table import add_read_options
from cutline.cli.paths import OutputPath, check_outputs
from cutline.core.columns.levels import NO_LEVEL
from cutline.core.errors import InputError
from cutline.core.formatting import format_count, quote_value
from cutline.core.serialization import load_rule
from cutline.report.renderers.write import format_json
from cutline.tables.options import build_read_options
from cutline.tables.scoring import Predictions, predict_rows, read_scoring_data
from cutline.tables.writers.predictions import OUTPUT_SUFFIXES, write_predictions


@click.command("predict")
@click.argument("rule")
@click.argument("file")
@click.option(
    "-o",
    "--output",
    type=OutputPath(),
    metavar="OUT",
    help="Write OUT.csv, OUT.tsv or OUT.xlsx. Default: CSV on standard output.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of the CSV.")
@add_read_options
def run_command(
    rule: str, file: str, output: Path | None, as_json: bool, **read_options: Any
) -> None:
    """Classify the rows of FILE by a saved RULE.

    Columns are matched by name. The result has every row and column of FILE, in order, and the
    columns `predicted`, `score` and `probability`. A positive score predicts the rule's second
    class, and the probability is that of the second class, whatever the costs. A rule for more
    than two classes has these columns for each class, and the largest score predicts.
    """
    if output == Path("-"):
        output = None
    if output and output.suffix and output.suffix.lower() not in OUTPUT_SUFFIXES:
        raise InputError(f"--output {output}: the name must end in {', '.join(OUTPUT_SUFFIXES)}.")
    check_outputs()
    saved = load_rule(rule).select_required_predictors()
    data = read_scoring_data(saved, file, build_read_options(**read_options))
    predictions = predict_rows(saved, data)
    if output or not as_json:
        write_predictions(output, data, predictions)
    if as_json:
        notes = list(map(substitute_flags, data.notes))
        click.echo(
            format_json({"method": saved.method, **_build_json(predictions), "notes": notes})
        )
    print_notes(data.notes)
    print_message(_format_summary(predictions))
    if output:
        print_message(f"Wrote {output}")


def _build_json(predictions: Predictions) -> dict[str, Any]:
    is_unscored = predictions.predicted == NO_LEVEL
    labelled_count = np.count_nonzero(predictions.is_labelled)
    return {
        "classes": predictions.classes,
        "predictions": predictions.get_labels(),
        "scores": predictions.scores,
        "probabilities": predictions.probabilities,
        "rows_scored": np.count_nonzero(~is_unscored),
        "unscored_rows": np.flatnonzero(is_unscored) + 1,
        "rows_labelled": labelled_count,
        "errors": np.count_nonzero(predictions.is_misclassified) if labelled_count else None,
        "misclassified_rows": np.flatnonzero(predictions.is_misclassified) + 1,
    }


def _format_summary(predictions: Predictions) -> str:
    counts = [
        int((predictions.predicted == index).sum()) for index in range(len(predictions.classes))
    ]
    by_class = ", ".join(
        f"{count:,} {quote_value(label)}"
        for count, label in zip(counts, predictions.classes, strict=True)
    )
    text = f"Scored {format_count(sum(counts), 'row')}: {by_class}."
    if labelled_count := int(predictions.is_labelled.sum()):
        error_count = predictions.is_misclassified.sum()
        text += (
            f" Misclassified: {error_count:,} of {format_count(labelled_count, 'labelled row')}."
        )
    return text
