"""The options of stepwise selection, which `fit` and `validate` share."""

from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]

_OPTIONS = (
    click.option(
        "--p-enter",
        type=float,
        metavar="P",
        help="For --select stepwise: a predictor enters if its p is below this. Default: 0.05.",
    ),
    click.option(
        "--p-remove",
        type=float,
        metavar="P",
        help="It is removed if its p is above this. Default: 0.10, or twice --p-enter if larger.",
    ),
    click.option(
        "--include",
        multiple=True,
        metavar="A,B",
        help="Predictors that stepwise selection always keeps, or that a scorecard must test.",
    ),
)


def add_stepwise_options(command: Command) -> Command:
    """Add the arguments `p_enter`, `p_remove` and `include`."""
    for add_option in reversed(_OPTIONS):
        command = add_option(command)
    return command
