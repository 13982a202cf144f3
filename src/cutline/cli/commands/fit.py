"""`cutline fit`: fit one rule to one table."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cutline.analysis.evaluated_fit import EvaluatedFit, evaluate_method
from cutline.cli.console import print_message, track_progress
from cutline.cli.failures import EXIT_INTERRUPTED, run_independently
from cutline.cli.fitting import (
    add_scorecard_comparison,
    add_unseen_option,
    build_requested_charts,
    cross_validate_if_requested,
    ignore_interrupt,
    observe_progress,
)
from cutline.cli.options.method import METHOD_CHOICE, MethodOptions, add_method_options
from cutline.cli.options.stepwise import add_stepwise_options
from cutline.cli.options.table import add_table_options, get_table_options
from cutline.cli.output import Output, add_output_options
from cutline.cli.paths import OutputPath
from cutline.core.errors import InputError
from cutline.core.formatting import format_number
from cutline.core.limits import FIT_BUDGET
from cutline.core.serialization import save_rule
from cutline.methods import METHODS, MNM, SCORECARD
from cutline.report.documents.fit import build_fit_document, build_scores_table
from cutline.report.renderers.write import SPREADSHEET_SUFFIXES
from cutline.runtime.files import CERTIFICATE_FORMAT, RULE_FORMAT, write_text
from cutline.runtime.interrupts import defer_interrupt
from cutline.tables.dataset import Dataset

if TYPE_CHECKING:
    from cutline.analysis.selection import PredictorSelection


@click.command("fit", short_help="Fit one rule; by default, the one with the fewest errors.")
@add_table_options
@click.option(
    "--method",
    type=METHOD_CHOICE,
    default=MNM,
    metavar="NAME",
    help=f"One of {', '.join(METHODS)}. Default: {MNM} (minimum misclassification).",
)
@add_method_options()
@click.option(
    "--select",
    type=click.Choice(["stepwise"]),
    help="First select the predictors by partial F tests of Wilks' lambda.",
)
@add_stepwise_options
@click.option(
    "--checkpoint",
    type=OutputPath(),
    metavar="FILE",
    help="Keep the search's state in this file, and resume from it if it exists.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Search on this Dask cluster.")
@add_unseen_option
@click.option(
    "--save", type=OutputPath(RULE_FORMAT), metavar="RULE.json", help="Save the rule for predict."
)
@click.option(
    "--certificate",
    type=OutputPath(CERTIFICATE_FORMAT),
    metavar="PROOF",
    help="Write the proof, for verify.",
)
@click.option("--sql", type=OutputPath(), metavar="OUT.sql", help="Write a scorecard as a query.")
@add_output_options
def run_command(
    dataset: Dataset,
    method: str,
    options: MethodOptions,
    select: str | None,
    p_enter: float | None,
    p_remove: float | None,
    include: tuple[str, ...],
    checkpoint: Path | None,
    scheduler: str | None,
    unseen: bool | None,
    save: Path | None,
    certificate: Path | None,
    sql: Path | None,
    output: Output,
) -> None:
    """Fit a rule to the labeled observations in FILE.

    The default method finds the linear rule with the fewest errors, and proves it. The search stops
    with its best rule and a lower bound once a proof is out of reach, after 60 seconds, or at
    Ctrl-C.
    """
    if certificate and not (METHODS[method].is_exact or method == SCORECARD):
        raise InputError(
            f"--certificate is for {MNM} and {SCORECARD}: {method} gives no proof of a minimum."
        )
    if sql and method != SCORECARD:
        raise InputError(f"--sql is for --method {SCORECARD}.")
    if include and method == SCORECARD and not select:
        options = options.with_values(include=_parse_forced_predictors(dataset, include))
        include = ()
    search_options = options.with_values(checkpoint=checkpoint, scheduler=scheduler)
    fit_options = search_options.with_default_budget(FIT_BUDGET).assign_to_methods([method])[method]
    selection = None
    if select or include or (p_enter, p_remove) != (None, None):
        if certificate:
            raise InputError(
                "--certificate does not go with --select: name the chosen predictors in --features."
            )
        dataset, selection = _select_predictors(dataset, select, p_enter, p_remove, include)
    with observe_progress([method]) as observer:
        result = evaluate_method(method, dataset, fit_options, observer)
    if selection:
        result = result.with_selection(selection)
        unseen = True if unseen is None else unseen  # the training error is optimistic

    # The quickest outputs come first, in case the process is killed.
    steps = [partial(_save_rule, result, save)] if save else []
    if sql:
        steps.append(partial(_write_sql, result, sql))
    steps.append(partial(_report_fit, result, options, unseen, output))
    if certificate:
        write = _write_scorecard_certificate if result.fit.scorecard else _write_certificate
        steps.append(partial(write, result, certificate))
    run_independently(steps)


def _select_predictors(
    dataset: Dataset,
    select: str | None,
    p_enter: float | None,
    p_remove: float | None,
    include: tuple[str, ...],
) -> tuple[Dataset, PredictorSelection]:
    # Imported here to keep the studies off the start-up path of a plain fit.
    from cutline.analysis.selection import parse_predictor_names, select_stepwise
    from cutline.cli.study_data import build_predictor_blocks
    from cutline.studies.selection.selectors import check_no_stepwise_options

    if select is None:
        check_no_stepwise_options(p_enter, p_remove, include)
    names = parse_predictor_names(dataset, include)
    return select_stepwise(dataset, build_predictor_blocks(dataset), p_enter, p_remove, names)


def _parse_forced_predictors(dataset: Dataset, include: tuple[str, ...]) -> list[str]:
    from cutline.analysis.selection import parse_predictor_names

    return list(parse_predictor_names(dataset, include))


def _write_sql(result: EvaluatedFit, path: Path) -> None:
    from cutline.report.renderers.sql import format_sql

    with defer_interrupt():
        write_text(path, format_sql(result.to_saved_rule(), Path(result.dataset.source).stem))
        print_message(f"Wrote {path}")


def _save_rule(result: EvaluatedFit, path: Path) -> None:
    with defer_interrupt():
        save_rule(result.to_saved_rule(), path)
        print_message(f"Wrote {path}")


def _report_fit(
    result: EvaluatedFit, options: MethodOptions, unseen: bool | None, output: Output
) -> None:
    (result,) = cross_validate_if_requested([result], options, unseen, output)
    result = add_scorecard_comparison(result, options)
    charts = build_requested_charts([result], result, options, output)
    with ignore_interrupt():
        scores = build_scores_table(result) if output.has_report(SPREADSHEET_SUFFIXES) else None
        has_methods = bool(result.cross_validation or output.report_paths)
        document = build_fit_document(result, has_methods=has_methods)
    output.write_document(replace(document, charts=charts, record_table=scores))
    if result.is_interrupted:
        raise click.exceptions.Exit(EXIT_INTERRUPTED)


def _write_scorecard_certificate(result: EvaluatedFit, path: Path) -> None:
    from cutline.certificates.scorecard.writer import write_scorecard_certificate

    solution = result.fit.scorecard
    assert solution is not None
    write_scorecard_certificate(path, result.dataset.sample, solution, get_table_options())
    print_message(f"Wrote {path}")


def _write_certificate(result: EvaluatedFit, path: Path) -> None:
    from cutline.certificates.writer.certify import write_certificate

    solution = result.fit.solution
    assert solution is not None
    with track_progress() as show_progress:

        def report_size(byte_count: int) -> None:
            show_progress(f"Writing the certificate: {byte_count / 1e6:,.0f} MB (Ctrl-C omits it)")

        certified_bound = write_certificate(
            path, result.dataset.sample, solution, get_table_options(), report_size
        )
    print_message(f"Wrote {path}")
    if certified_bound < solution.lower_bound:
        print_message(
            f"Rounding limits the certificate's lower bound to {format_number(certified_bound)}."
        )
