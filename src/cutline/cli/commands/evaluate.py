"""`cutline evaluate`: the performance of saved rules on a labeled test file."""

from pathlib import Path
from typing import Any

import click

from cutline.analysis.file_evaluation import ColumnRoles, evaluate_file
from cutline.cli.options.metrics import add_prevalence_option
from cutline.cli.options.table import add_read_options
from cutline.cli.output import Output, add_output_options
from cutline.core.errors import InputError, OptionError
from cutline.core.sample import SAMPLING_WEIGHTS, WEIGHT_TYPES
from cutline.core.serialization import SavedRule, load_rule
from cutline.report.documents.file_evaluation import build_file_evaluation_document
from cutline.tables.options import build_read_options


@click.command("evaluate", short_help="Measure a saved rule's performance on a test file.")
@click.argument("rule")
@click.argument("file")
@click.option(
    "--against",
    type=click.Path(),
    multiple=True,
    metavar="RULE.json",
    help="Another saved rule to test RULE against. Can be repeated.",
)
@add_prevalence_option
@click.option("--target", metavar="COLUMN", help="The column of labels. Default: the rule's.")
@click.option("--weights", metavar="COLUMN", help="The column of case weights.")
@click.option(
    "--weight-type",
    type=click.Choice(WEIGHT_TYPES),
    default=SAMPLING_WEIGHTS,
    help="Whether a weighted row is one observation (sampling, the default) or several.",
)
@click.option(
    "--group-by",
    metavar="COLUMN",
    help="Observations with the same value in COLUMN are dependent, as those of one patient are.",
)
@add_read_options
@add_output_options
def run_command(
    rule: str,
    file: str,
    against: tuple[str, ...],
    prevalence: float | None,
    target: str | None,
    weights: str | None,
    weight_type: str,
    group_by: str | None,
    output: Output,
    **read_options: Any,
) -> None:
    """Measure the performance of a saved RULE on the labeled observations in FILE.

    It gives the confusion matrix, and the error rate, sensitivity, specificity, predictive values,
    Youden's index and AUC with 95% confidence intervals. FILE must not be the training data.
    """
    rules = _load_rules([rule, *against])
    target = target or next((saved.target for saved in rules.values() if saved.target), None)
    if target is None:
        raise OptionError(f"{rule} does not name its column of labels; specify `target`.", "target")
    roles = ColumnRoles(target, weights, weight_type, group_by)
    result = evaluate_file(rules, file, roles, build_read_options(**read_options), prevalence)
    output.write_document(build_file_evaluation_document(result, rules, rule))


def _load_rules(paths: list[str]) -> dict[str, SavedRule]:
    """Name each rule by its file's stem, or by its path if two stems are equal."""
    if len(set(paths)) < len(paths):
        raise InputError("--against names a rule that is already given.")
    stems = [Path(path).stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else paths
    return {
        name: load_rule(path).select_required_predictors()
        for name, path in zip(names, paths, strict=True)
    }
