"""The argument and options with which every command reads its table."""

import csv
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

from cutline.core.sample import WEIGHT_TYPES
from cutline.methods import SCORECARD
from cutline.tables.dataset import read_dataset
from cutline.tables.options import DATASET_OPTION_NAMES

Command = Callable[..., Any]


def _split_list(text: str) -> list[str]:
    return [part.strip() for part in next(csv.reader([text], skipinitialspace=True), [])]


def _parse_groups(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return [label for text in texts for label in _split_list(text)]


def _parse_costs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    costs = {}
    for text in texts:
        is_single_cost = text.count("=") == 1 and '"' not in text  # its label may have a comma
        for entry in [text] if is_single_cost else _split_list(text):
            label, _equals, cost = entry.rpartition("=")
            try:
                costs[label] = float(cost if label else "")
            except ValueError:
                problem = f"{text!r} is not LABEL=NUMBER, such as sick=5 or sick=2.5."
                raise click.BadParameter(problem) from None
    return costs


_make_repeatable_option = partial(click.option, multiple=True)
_make_columns_option = partial(_make_repeatable_option, metavar="A,B")
_make_target_option = partial(
    click.option, "--target", metavar="COLUMN", help="The column of class labels."
)

_READ_OPTIONS = (
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number."),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1251."),
    click.option("--separator", metavar="CHAR", help="Between cells: a character, tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--header", type=int, metavar="LINE", help="The line of names; 0 if none."),
    _make_repeatable_option("--missing", metavar="TEXT", help="A further missing-value code."),
    _make_repeatable_option(
        "--missing-in", metavar="COLUMN=TEXT", help="A missing-value code of one column."
    ),
    _make_repeatable_option(
        "--not-missing", metavar="TEXT", help="A default code, such as NA, that is a real value."
    ),
)
_ROLE_OPTIONS = (
    _make_columns_option("--features", help="The predictors. Default: all columns that can be."),
    _make_columns_option("--drop", help="Columns to exclude."),
    _make_columns_option("--categorical", help="Columns whose numbers are category codes."),
    _make_columns_option("--numeric", help="Columns to use as numbers, though they hold codes."),
    _make_repeatable_option(
        "--reference",
        metavar="COLUMN=LEVEL",
        help="The reference level of a categorical predictor.",
    ),
    _make_columns_option(
        "--groups", callback=_parse_groups, help="The classes to use; all by default."
    ),
    click.option("--positive", metavar="LABEL", help="The positive class, set against the rest."),
    click.option("--weights", metavar="COLUMN", help="The column of case weights."),
    click.option(
        "--weight-type",
        type=click.Choice(WEIGHT_TYPES),
        help="Whether resampling keeps a weighted row whole (sampling, the default) or splits it "
        "into copies (frequency).",
    ),
    _make_repeatable_option(
        "--cost",
        "costs",
        metavar="LABEL=COST",
        callback=_parse_costs,
        help="The cost of misclassifying an observation of that class. Default: 1.",
    ),
)


def add_read_options(command: Command) -> Command:
    """Add the options that are the fields of `ReadOptions`."""
    return _apply_options(command, *_READ_OPTIONS)


def add_table_options(command: Command) -> Command:
    """Add FILE and the options for reading it, and pass the command `dataset` instead of them."""

    @wraps(command)
    def run_command(*, file: str, **arguments: Any) -> Any:
        others = {key: value for key, value in arguments.items() if key not in DATASET_OPTION_NAMES}
        return command(dataset=read_dataset(file, **get_table_options()), **others)

    options = (_make_target_option(required=True), *_ROLE_OPTIONS, *_READ_OPTIONS)
    return _apply_options(run_command, click.argument("file"), *options)


def add_optional_table_options(command: Command) -> Command:
    """Add the options for a command that reads its table itself, and may know the target."""
    return _apply_options(command, _make_target_option(), *_ROLE_OPTIONS, *_READ_OPTIONS)


def get_table_options() -> dict[str, Any]:
    """Return those that the running command was given, as keywords of `read_dataset`."""
    context = click.get_current_context()
    values = context.params
    options = {
        name: values[name]
        for name in DATASET_OPTION_NAMES
        if values.get(name) not in (None, (), [], {})
    }
    # Other methods, and searches over predictors, need complete rows and independent indicators.
    has_selection = values.get("select") or context.command.name == "subsets"
    if _list_chosen_methods(values) == {SCORECARD} and not has_selection:
        options["for_scorecard"] = True
    return options


def _list_chosen_methods(values: dict[str, Any]) -> set[str]:
    if "method" in values:
        return {values["method"]}
    return {name for names in values.get("method_lists", ()) for name in names}


def _apply_options(command: Command, *options: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command
