"""`cutline subsets`: which predictors to measure."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import click

from cutline.cli.failures import EXIT_INTERRUPTED
from cutline.cli.options.selection import check_search_options, run_best_subsets, run_matryoshka
from cutline.cli.options.study import (
    StudyLauncher,
    StudyMethods,
    add_execution_options,
    add_study_methods,
)
from cutline.cli.options.table import add_table_options
from cutline.cli.output import Output, add_output_options
from cutline.cli.study_data import append_notes, build_dataset_document, build_predictor_blocks
from cutline.core.errors import InputError
from cutline.core.formulation import FORMULATION_OPTIONS
from cutline.methods import MNM
from cutline.report.documents.document import Document
from cutline.report.documents.study import StudyResult
from cutline.report.documents.validation import build_incompleteness_notes, format_nested_estimate
from cutline.report.renderers.write import HTML_SUFFIXES, XLSX_SUFFIX
from cutline.studies.selection.all_subsets import PATHS, subsets
from cutline.studies.selection.selectors import BEST_SUBSET, SelectionOptions
from cutline.studies.selection.shinmura_layout import SHINMURA_METHODS
from cutline.studies.selection.stepwise import BACKWARD, CRITERIA, FORWARD
from cutline.studies.validation.cross_validation import validate
from cutline.tables.dataset import Dataset

REPORT_VALIDATION_BUDGET = 10  # seconds


@click.command("subsets", short_help="Find out which predictors to measure.")
@add_table_options
@click.option(
    "--best",
    "best_subsets",
    is_flag=True,
    help="Prove the subset of each size with the fewest errors.",
)
@click.option(
    "--matryoshka",
    is_flag=True,
    help="Split the predictors into disjoint minimal sets that each separate the classes.",
)
@click.option(
    "--shuffles",
    type=int,
    metavar="N",
    help="With --matryoshka: label permutations to compare the first set with. Default: 20.",
)
@click.option(
    "--max-size",
    "--max-features",
    "max_size",
    type=int,
    metavar="K",
    help="Only subsets of up to K predictors.",
)
@click.option(
    "--path", type=click.Choice(PATHS), help="Fit only the subsets on this stepwise path."
)
@click.option("--by", type=click.Choice(CRITERIA), help="The path's criterion. Default: wilks.")
@click.option(
    "--resamples",
    type=int,
    metavar="N",
    help="Also fit each subset on N bootstrap resamples, for M1, M2 and the out-of-bag error.",
)
@add_study_methods(SHINMURA_METHODS, omit=["max_features"])
@add_execution_options
@add_output_options
def run_command(
    dataset: Dataset,
    best_subsets: bool,
    matryoshka: bool,
    shuffles: int | None,
    methods: StudyMethods,
    launcher: StudyLauncher,
    output: Output,
    **subset_options: Any,
) -> None:
    """Count the errors of every subset of the predictors in FILE, or of a stepwise path.

    --best and --matryoshka search among far more subsets than could be listed. Their --time-limit
    is for the whole search: by default 60 s for --best, and none for --matryoshka.
    """
    if shuffles is not None and not matryoshka:
        raise InputError("--shuffles goes with --matryoshka.")
    if best_subsets:
        run = _search_best_subsets(dataset, methods, launcher, subset_options["max_size"])
    elif matryoshka:
        run = _search_separating_sets(dataset, methods, launcher, shuffles)
    else:
        run = _enumerate_subsets(dataset, methods, launcher, subset_options)

    document: Document | None = None
    training_document = build_dataset_document(run.result, dataset)
    if not run.is_interrupted and output.has_report((*HTML_SUFFIXES, XLSX_SUFFIX)):
        document = _add_cross_validation(
            training_document, dataset, methods, launcher, run.selection
        )
        run = run._replace(is_interrupted=document is None)
    output.write_document(document or training_document)
    if run.is_interrupted:
        raise click.exceptions.Exit(EXIT_INTERRUPTED)


class _StudyRun(NamedTuple):
    result: StudyResult
    selection: SelectionOptions  # the closest selection that can be repeated inside folds
    is_interrupted: bool = False


def _search_best_subsets(
    dataset: Dataset, methods: StudyMethods, launcher: StudyLauncher, max_size: int | None
) -> _StudyRun:
    check_search_options("--best", methods, ["matryoshka"])
    blocks = build_predictor_blocks(dataset)
    _, limits = methods[MNM]
    result = run_best_subsets(
        dataset.sample, blocks=blocks, max_size=max_size, n_jobs=launcher.n_jobs, **limits
    )
    size = len(result.models) if max_size else None
    selection = SelectionOptions(BEST_SUBSET, size=size, blocks=blocks)
    return _StudyRun(result, selection, result.stopped == "interrupted")


def _search_separating_sets(
    dataset: Dataset, methods: StudyMethods, launcher: StudyLauncher, shuffles: int | None
) -> _StudyRun:
    check_search_options("--matryoshka", methods, ["max_size", *FORMULATION_OPTIONS])
    blocks = build_predictor_blocks(dataset)
    _, limits = methods[MNM]
    result = run_matryoshka(dataset.sample, shuffles, blocks=blocks, seed=launcher.seed, **limits)
    selection = SelectionOptions(FORWARD, blocks=blocks)
    return _StudyRun(result, selection, result.stopped == "interrupted")


def _enumerate_subsets(
    dataset: Dataset, methods: StudyMethods, launcher: StudyLauncher, options: dict[str, Any]
) -> _StudyRun:
    blocks = build_predictor_blocks(dataset)
    study = partial(subsets, dataset.sample, method=methods, blocks=blocks, **options)
    result = launcher.run_study(study, "steps", methods)
    direction = BACKWARD if options["path"] == BACKWARD else FORWARD
    size = min(options["max_size"], len(blocks)) if options["max_size"] else None
    return _StudyRun(result, SelectionOptions(direction, options["by"], size, blocks))


def _add_cross_validation(
    document: Document,
    dataset: Dataset,
    methods: StudyMethods,
    launcher: StudyLauncher,
    selection: SelectionOptions,
) -> Document | None:
    """Add the first method's error without selection bias; return None if interrupted."""
    study = partial(
        validate,
        dataset.sample,
        method=next(iter(methods.values())),
        repeats=1,
        budget=REPORT_VALIDATION_BUDGET,
        select=selection.select,
        by=selection.by,
        size=selection.size,
        blocks=selection.blocks,
    )
    try:
        validation = launcher.run_follow_up(study, "cross-validation splits", methods)
    except InputError as error:
        sentence = f"The cross-validated error is not available: {error}"
    else:
        if validation is None:
            return None
        sentence = format_nested_estimate(validation, selection)
        document = append_notes(document, build_incompleteness_notes(validation))
    headline, *details = document.content.summary
    content = replace(document.content, summary=[headline, sentence, *details])
    return replace(document, content=content)
