"""`cutline reproduce`: repeat a paper's study, and compare it with the published results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click

from cutline.cli.commands.simulate import (
    add_inflation_option,
    add_replications_option,
    add_shift_option,
)
from cutline.cli.console import print_message
from cutline.cli.options.study import StudyLauncher, add_execution_options
from cutline.cli.output import Output, add_output_options
from cutline.core.errors import InputError
from cutline.report.documents.content import build_content
from cutline.report.documents.document import Document
from cutline.report.documents.paper import build_paper_charts, build_paper_tables
from cutline.report.renderers.write import write_chart, write_report
from cutline.studies.papers.okwonu import reproduce_okwonu
from cutline.studies.papers.reproduction import Reproduction
from cutline.studies.papers.shinmura import (
    DEFAULT_HIGHS_SECONDS,
    DEFAULT_RESAMPLES,
    reproduce_shinmura,
)
from cutline.tables.dataset import read_dataset
from cutline.tables.writers.write import write_table

REPORT_NAMES = ("report.html", "tables.xlsx", "results.json")

add_directory_option = click.option(
    "--out",
    "output_directory",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    required=True,
    metavar="DIR",
    help="The directory for the tables, plots and report.",
)


@click.group("reproduce", context_settings={"show_default": True})
def run_command() -> None:
    """Repeat a paper's study, and report which of its claims hold."""


@run_command.command("shinmura")
@add_directory_option
@click.option("--resamples", default=DEFAULT_RESAMPLES, metavar="N", help="For Table 5.")
@click.option(
    "--highs-seconds",
    default=DEFAULT_HIGHS_SECONDS,
    metavar="SECONDS",
    help="Time limit of HiGHS for each big-M model; 0 omits the comparison of CPU times.",
)
@click.option("--student", nargs=2, metavar="FILE TARGET", help="The original student data.")
@click.option("--cpd", nargs=2, metavar="FILE TARGET", help="The original CPD data.")
@add_execution_options
@add_output_options
def run_shinmura(
    output_directory: Path,
    student: tuple[str, str] | None,
    cpd: tuple[str, str] | None,
    launcher: StudyLauncher,
    output: Output,
    **options: Any,
) -> None:
    """Shinmura (2014): Tables 1, 2 and 5, the CPU times, and a study of CPD's size."""
    sources = {name: source for name, source in (("student", student), ("cpd", cpd)) if source}
    datasets = {name: read_dataset(*source) for name, source in sources.items()}
    _create_directory(output_directory)
    options |= {name: dataset.sample for name, dataset in datasets.items()}
    result = launcher.run_study(partial(reproduce_shinmura, **options), "steps")
    input_notes = [
        f"{dataset.source}: {note}" for dataset in datasets.values() for note in dataset.notes
    ]
    result = replace(result, notes=[*input_notes, *result.notes])
    input_paths = [Path(file) for file, _ in sources.values()]
    _write_reproduction(result, output_directory, output, input_paths)


@run_command.command("okwonu")
@add_directory_option
@add_replications_option
@add_inflation_option
@add_shift_option
@add_execution_options
@add_output_options
def run_okwonu(
    output_directory: Path, launcher: StudyLauncher, output: Output, **options: Any
) -> None:
    """Okwonu (2014): the three figures, under inflated variance and under a shifted cluster."""
    _create_directory(output_directory)
    result = launcher.run_study(partial(reproduce_okwonu, **options), "replications")
    _write_reproduction(result, output_directory, output)


def _create_directory(directory: Path) -> None:
    """Called before the study, so that a failure loses no work."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create the directory {directory}: {error.strerror}.") from None


def _write_reproduction(
    result: Reproduction, directory: Path, output: Output, input_paths: Sequence[Path] = ()
) -> None:
    charts = build_paper_charts(result)
    [long_table] = result.details.values()
    document = Document(build_content(result), result.to_dict(), list(charts.values()), long_table)
    output.write_document(document)

    tables = {
        directory / f"{stem}.csv": table for stem, table in build_paper_tables(result).items()
    }
    report_paths = [directory / name for name in REPORT_NAMES]
    _check_inputs_preserved([*tables, *report_paths], input_paths)
    for path, table in tables.items():
        write_table(path, table.columns, table.rows)
    for stem, chart in charts.items():
        write_chart(directory / f"{stem}.svg", chart)
    for path in report_paths:
        write_report(path, document)
    print_message(
        f"Wrote {len(tables)} tables, {len(charts)} plots and {', '.join(REPORT_NAMES)} to "
        f"{directory}"
    )


def _check_inputs_preserved(output_paths: Iterable[Path], input_paths: Iterable[Path]) -> None:
    for output_path, input_path in product(output_paths, input_paths):
        if output_path.exists() and input_path.exists() and output_path.samefile(input_path):
            raise InputError(
                f"Writing {output_path} would overwrite the input; choose another --out."
            )
