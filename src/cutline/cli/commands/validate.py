"""`cutline validate`: the test error of one or more methods."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from cutline.analysis.selection import parse_predictor_names
from cutline.cli.console import print_message
from cutline.cli.failures import EXIT_INTERRUPTED
from cutline.cli.options.metrics import add_prevalence_option
from cutline.cli.options.stepwise import add_stepwise_options
from cutline.cli.options.study import (
    StudyLauncher,
    StudyMethods,
    add_execution_options,
    add_study_methods,
)
from cutline.cli.options.table import add_table_options
from cutline.cli.output import Output, add_output_options
from cutline.cli.paths import OutputPath
from cutline.cli.study_data import append_notes, build_dataset_document, build_predictor_blocks
from cutline.core.errors import InputError
from cutline.core.sample import check_two_classes
from cutline.methods import MNM, SCORECARD
from cutline.report.documents.content import build_content
from cutline.report.documents.document import Document
from cutline.report.renderers.write import SPREADSHEET_SUFFIXES
from cutline.studies.selection.selectors import BEST_SUBSET, SELECTIONS
from cutline.studies.selection.stepwise import CRITERIA
from cutline.studies.validation import splits
from cutline.studies.validation.cross_validation import validate
from cutline.studies.validation.permutation import PermutationTest, permutation_test
from cutline.tables.dataset import Dataset
from cutline.tables.writers.write import write_table

DEFAULT_REPEATS_TEXT = ", ".join(
    f"{scheme} {count}"
    for scheme, count in splits.DEFAULT_REPEATS.items()
    if scheme != splits.LEAVE_ONE_OUT
)


@click.command("validate", short_help="Estimate the test error by cross-validation.")
@add_table_options
@click.option(
    "--scheme",
    type=click.Choice(list(splits.DEFAULT_REPEATS)),
    default=splits.KFOLD,
    show_default=True,
    help="How the observations are split.",
)
@click.option("--folds", type=int, metavar="K", help=f"For kfold. Default: {splits.DEFAULT_FOLDS}.")
@click.option(
    "--repeats",
    type=int,
    metavar="N",
    help=f"Repeats or resamples. Default: {DEFAULT_REPEATS_TEXT}.",
)
@click.option(
    "--test-size",
    type=click.FloatRange(*splits.SPLIT_FRACTION_RANGE),
    metavar="FRACTION",
    help=f"For holdout. Default: {splits.DEFAULT_TEST_SIZE}.",
)
@click.option(
    "--group-by",
    metavar="COLUMN",
    help="Keep observations with the same value in COLUMN on one side of every split.",
)
@click.option(
    "--select", type=click.Choice(SELECTIONS), help="Select predictors inside each split."
)
@click.option(
    "--by", type=click.Choice(CRITERIA), help="The criterion of --select. Default: wilks."
)
@click.option(
    "--size",
    type=int,
    metavar="K",
    help="How many predictors --select keeps. By default it is chosen inside each split.",
)
@add_stepwise_options
@click.option(
    "--permutations",
    type=click.IntRange(min=1),
    metavar="N",
    help="Also test the first method's training errors against N permutations of the labels.",
)
@click.option(
    "--budget", type=float, metavar="SECONDS", help="Report the splits that finish in this time."
)
@add_prevalence_option
@click.option(
    "--scores",
    "scores_path",
    type=OutputPath(),
    metavar="OUT",
    help="Write each observation's out-of-fold score and probability to OUT.csv or OUT.xlsx.",
)
@add_study_methods([MNM])
@add_execution_options
@add_output_options
def run_command(
    dataset: Dataset,
    methods: StudyMethods,
    select: str | None,
    by: str | None,
    size: int | None,
    p_enter: float | None,
    p_remove: float | None,
    include: tuple[str, ...],
    permutations: int | None,
    scores_path: Path | None,
    launcher: StudyLauncher,
    output: Output,
    **split_options: Any,
) -> None:
    """Estimate the test error on FILE, for one or more methods on the same splits."""
    sample = dataset.sample
    groups = dataset.group_of_row
    if groups is not None and permutations:
        raise InputError("--permutations permutes single rows, so it does not go with --group-by.")
    if permutations:
        check_two_classes(sample.classes, "A permutation test")
    if scores_path and scores_path.suffix.lower() not in SPREADSHEET_SUFFIXES:
        suffixes = ", ".join(SPREADSHEET_SUFFIXES)
        raise InputError(f"--scores {scores_path}: the name must end in {suffixes}.")
    blocks = build_predictor_blocks(dataset)
    selection: dict[str, Any] = {"select": select, "by": by, "size": size, "blocks": blocks}
    forced_names = parse_predictor_names(dataset, include)
    if forced_names and SCORECARD in methods and select is None:
        methods[SCORECARD][1]["include"] = forced_names
        forced_names = []
    selection.update(p_enter=p_enter, p_remove=p_remove, include=forced_names)
    used_methods = [*methods, MNM] if select == BEST_SUBSET else list(methods)

    study = partial(validate, sample, method=methods, groups=groups, **selection, **split_options)
    result = launcher.run_study(study, "splits", used_methods)
    if scores_path:
        scores = result.tabulate_scores(dataset.rows)
        write_table(scores_path, scores.columns, scores.rows)
        print_message(f"Wrote {scores_path}")
    document = build_dataset_document(result, dataset)
    if permutations:
        first_method = next(iter(methods.values()))
        run_test = partial(
            permutation_test, sample, method=first_method, permutations=permutations, **selection
        )
        test = launcher.run_follow_up(run_test, "permutations", used_methods)
        if test is None:
            output.write_document(document)
            raise click.exceptions.Exit(EXIT_INTERRUPTED)
        document = _append_permutation_test(document, test)
    output.write_document(document)


def _append_permutation_test(document: Document, test: PermutationTest) -> Document:
    test_content = build_content(test)
    content = replace(
        document.content,
        # The statement of the costs is in both summaries.
        summary=list(dict.fromkeys([*document.content.summary, *test_content.summary])),
        tables=[*document.content.tables, *test_content.tables],
    )
    data = document.data | {"permutation_test": test.to_dict()}
    return append_notes(replace(document, content=content, data=data), test_content.notes)
