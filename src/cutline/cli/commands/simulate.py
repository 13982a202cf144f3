"""`cutline simulate`: a Monte Carlo study under contamination."""

from functools import partial
from typing import Any

import click

from cutline.cli.options.study import (
    StudyLauncher,
    StudyMethods,
    add_execution_options,
    add_study_methods,
)
from cutline.cli.output import Output, add_output_options
from cutline.core.formulation import FORMULATION_OPTIONS
from cutline.report.documents.study import build_study_document
from cutline.studies.simulation.contamination import CONTAMINATION_KINDS, VARIANCE
from cutline.studies.simulation.simulate import (
    DEFAULT_INFLATION,
    DEFAULT_REPLICATIONS,
    DEFAULT_SHIFT,
    DEFAULT_TRAIN_SIZE,
    PAPER_DESIGNS,
    PAPER_METHODS,
    PAPER_RATES,
    simulate,
)

add_replications_option = click.option(
    "--replications", default=DEFAULT_REPLICATIONS, metavar="N", help="For each condition."
)
add_inflation_option = click.option(
    "--inflation", default=DEFAULT_INFLATION, metavar="FACTOR", help="Of the outliers' variance."
)
add_shift_option = click.option(
    "--shift",
    default=DEFAULT_SHIFT,
    metavar="SDS",
    help="Of the outliers' mean, in standard deviations.",
)


def _split_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _parse_design(text: str) -> tuple[int, int, float]:
    try:
        rows, columns, distance = _split_list(text)
        return int(rows), int(columns), float(distance)
    except ValueError:
        raise ValueError(f"{text!r} is not ROWS,COLUMNS,DISTANCE, such as 50,3,5.82.") from None


def _parse_rates(text: str) -> list[float]:
    try:
        return [
            float(item.removesuffix("%")) / 100 if item.endswith("%") else float(item)
            for item in _split_list(text)
        ]
    except ValueError:
        raise ValueError(f"{text!r} is not a list of rates, such as 0.1,0.2 or 10%,20%.") from None


@click.command("simulate", context_settings={"show_default": True})
@click.option(
    "--design",
    "designs",
    type=_parse_design,
    multiple=True,
    default=[",".join(map(str, design)) for design in PAPER_DESIGNS],
    show_default="Okwonu's three",
    metavar="ROWS,COLUMNS,DISTANCE",
    help="Observations in each class, predictors, and Mahalanobis distance. Can be repeated.",
)
@click.option(
    "--contamination",
    type=_split_list,
    default=VARIANCE,
    metavar="A,B",
    help=f"One or more of {', '.join(CONTAMINATION_KINDS)}.",
)
@click.option(
    "--rates",
    type=_parse_rates,
    default=",".join(map(str, PAPER_RATES)),
    metavar="A,B",
    help="Fractions of outliers.",
)
@add_replications_option
@click.option(
    "--train-size",
    default=DEFAULT_TRAIN_SIZE,
    metavar="FRACTION",
    help="Fraction of the observations in the training set.",
)
@add_inflation_option
@add_shift_option
@add_study_methods(PAPER_METHODS, omit=FORMULATION_OPTIONS)
@add_execution_options
@add_output_options
def run_command(
    methods: StudyMethods, launcher: StudyLauncher, output: Output, **options: Any
) -> None:
    """Compare methods on two normal classes with outliers. The defaults are Okwonu's study."""
    result = launcher.run_study(partial(simulate, methods, **options), "replications", methods)
    output.write_document(build_study_document(result))
