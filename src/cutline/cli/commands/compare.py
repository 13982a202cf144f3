"""`cutline compare`: fit several methods to one table, and report them side by side."""

from dataclasses import replace
from itertools import chain

import click

from cutline.analysis.comparison import compare_methods
from cutline.cli.failures import EXIT_INTERRUPTED
from cutline.cli.fitting import (
    build_requested_charts,
    cross_validate_if_requested,
    ignore_interrupt,
    observe_progress,
)
from cutline.cli.options.method import MethodOptions, add_method_options, parse_method_list
from cutline.cli.options.table import add_table_options
from cutline.cli.output import Output, add_output_options
from cutline.core.limits import COMPARISON_BUDGET
from cutline.report.documents.compare import (
    abbreviate_for_terminal,
    build_comparison_document,
    build_scores_table,
    select_featured_fit,
)
from cutline.report.renderers.write import XLSX_SUFFIX
from cutline.tables.dataset import Dataset


@click.command("compare", short_help="Rank every method by its cross-validated error.")
@add_table_options
@click.option(
    "--methods",
    "--method",
    "method_lists",
    type=parse_method_list,
    multiple=True,
    default=["all"],
    metavar="A,B",
    help="The methods to compare; all by default.",
)
@add_method_options()
@click.option(
    "--unseen/--no-unseen",
    default=True,
    help="Rank the methods by their cross-validated error. On by default.",
)
@add_output_options
def run_command(
    dataset: Dataset,
    method_lists: tuple[list[str], ...],
    options: MethodOptions,
    unseen: bool,
    output: Output,
) -> None:
    """Fit every method to the labeled observations in FILE, and rank them by cross-validation.

    Each option goes to the methods that take it. By default, a search stops within seconds.
    """
    methods = list(dict.fromkeys(chain(*method_lists)))
    fit_options = options.with_default_budget(COMPARISON_BUDGET).assign_to_methods(methods)
    with observe_progress(methods) as observer:
        comparison = compare_methods(dataset, fit_options, observer)
    results = comparison.results
    if not comparison.has_skipped_methods:
        results = cross_validate_if_requested(results, options, unseen, output)
    charts = build_requested_charts(results, select_featured_fit(results), options, output)
    with ignore_interrupt():
        sheets = [build_scores_table(results)] if output.has_report([XLSX_SUFFIX]) else []
        document = build_comparison_document(comparison._replace(results=results))
        document = replace(document, charts=charts, sheets=sheets)
    output.write_document(document, printed=abbreviate_for_terminal(document))
    if comparison.has_skipped_methods or any(result.is_interrupted for result in results):
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
