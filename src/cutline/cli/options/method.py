"""The options that configure a method, and their distribution to the methods that take them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from cutline.cli.options.formulation import FORMULATION_FLAGS
from cutline.cli.options.scorecard import SCORECARD_FLAGS
from cutline.core.defaults import ALL_CORES
from cutline.core.errors import OptionError
from cutline.core.limits import WorkBudget
from cutline.methods import FISHER, METHODS, get_option_names

Command = Callable[..., Any]


class MethodChoice(click.Choice[str]):
    """A method name. The error message has hints for the common mistakes."""

    def get_invalid_choice_message(self, value: Any, ctx: click.Context | None) -> str:
        message = super().get_invalid_choice_message(value, ctx)
        if "," in value or value == "all":
            return f"{message} To fit several, use cutline compare --methods."
        if value.lower() in ("lda", "linear"):
            return f"{message} Linear discriminant analysis is {FISHER}."
        return message


class PositiveNumber(click.ParamType):
    """A number above zero. `click.FloatRange` would accept NaN."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = click.FLOAT.convert(value, param, ctx)
        if not number > 0:
            self.fail(f"{value} is not above zero.", param, ctx)
        return number


METHOD_CHOICE = MethodChoice(list(METHODS), case_sensitive=False)


def parse_priors(text: str) -> str | tuple[float, ...] | None:
    if text.lower() == "sizes":
        return None
    if text.lower() == "equal":
        return "equal"
    try:
        priors = tuple(map(float, text.split(",")))
    except ValueError:
        priors = ()
    if len(priors) < 2 or not all(0 < prior < math.inf for prior in priors):
        raise ValueError(
            f"{text!r} is not sizes, equal, or at least two positive numbers such as 0.3,0.7."
        )
    return priors


def parse_shrinkage(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text.lower()


def parse_job_count(text: str) -> int:
    is_positive_integer = text.isdecimal() and int(text) > 0
    if not is_positive_integer and text != str(ALL_CORES):
        raise ValueError(f"{text!r} is not a number of cores, or {ALL_CORES} for all.")
    return int(text)


def parse_method_list(text: str) -> list[str]:
    """Parse `all`, or a list such as `fisher,mnm`, into distinct method names."""
    names = METHODS if text == "all" else [name.strip() for name in text.split(",")]
    return list(dict.fromkeys(METHOD_CHOICE.convert(name, None, None) for name in names))


# The flag and Click settings of each method keyword. An option that is not given is not passed,
# so the defaults are those of the methods.
OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    **FORMULATION_FLAGS,
    **SCORECARD_FLAGS,
    "priors": (
        "--priors",
        {
            "type": parse_priors,
            "metavar": "P",
            "help": "Class priors: sizes (the default), equal, or a number per class, in order.",
        },
    ),
    "shrinkage": (
        "--shrinkage",
        {
            "type": parse_shrinkage,
            "metavar": "S",
            "help": "Shrink Fisher's covariance: a number from 0 to 1, or auto (Ledoit-Wolf).",
        },
    ),
    "time_limit": (
        "--time-limit",
        {
            "type": PositiveNumber(),
            "metavar": "SECONDS",
            "help": "Search for this long, even if a proof is out of reach; inf for no limit.",
        },
    ),
    "node_limit": (
        "--node-limit",
        {
            "type": click.IntRange(min=1),
            "metavar": "N",
            "help": "Stop each search after this many nodes.",
        },
    ),
    "n_jobs": (
        "--jobs",
        {"type": parse_job_count, "metavar": "N", "help": "Cores to use; all (-1) by default."},
    ),
    "big_m": (
        "--big-m",
        {"type": PositiveNumber(), "metavar": "M", "help": "M in Shinmura's models."},
    ),
    "solver": (
        "--solver",
        {
            "metavar": "NAME",
            "help": "highs solves Shinmura's big-M model instead of running the exact search.",
        },
    ),
    "C": (
        "--C",
        {"type": PositiveNumber(), "help": "The SVM's penalty; inf gives the hard margin."},
    ),
    "standardize": (
        "--standardize/--no-standardize",
        {
            "default": None,
            "help": "Whether the SVM standardizes the predictors; it does by default.",
        },
    ),
    "cutoff": (
        "--cutoff",
        {
            "type": PositiveNumber(),
            "metavar": "D2",
            "help": "The squared distance above which a robust rule excludes an observation.",
        },
    ),
    "iterate": (
        "--iterate",
        {
            "is_flag": True,
            "default": None,
            "help": "Repeat the filter until it excludes no more outliers.",
        },
    ),
    "seed": (
        "--seed",
        {
            "type": click.IntRange(min=0),
            "metavar": "N",
            "help": "The seed of the cross-validation folds and of a randomized method.",
        },
    ),
}

# Accepted with every method, so that a script can pass them to all. A method that neither
# searches nor is randomized satisfies them trivially.
COMMON_OPTIONS = ("time_limit", "node_limit", "n_jobs", "seed")
LONG_SEARCH_OPTIONS = ("node_limit", "checkpoint", "scheduler")


@dataclass(frozen=True, slots=True)
class MethodOptions:
    """The method keywords that were given on the command line."""

    keywords: dict[str, Any]

    def with_values(self, **values: Any) -> MethodOptions:
        """Return a copy with each of `values` that is not None."""
        specified_values = {name: value for name, value in values.items() if value is not None}
        return MethodOptions(self.keywords | specified_values)

    def with_default_budget(self, budget: WorkBudget) -> MethodOptions:
        """Return a copy with `budget` as the time limit, unless the user has set one.

        After a request for a long search, only the budget's timeout applies.
        """
        is_long_search = not self.keywords.keys().isdisjoint(LONG_SEARCH_OPTIONS)
        time_limit = budget.seconds if is_long_search else budget
        return MethodOptions({"time_limit": time_limit} | self.keywords)

    def select_applicable(self, methods: Iterable[str]) -> dict[str, dict[str, Any]]:
        """Return, for each of `methods`, the keywords that it takes."""
        return {
            method: {
                name: value
                for name, value in self.keywords.items()
                if name in get_option_names(method)
            }
            for method in methods
        }

    def assign_to_methods(self, methods: Sequence[str]) -> dict[str, dict[str, Any]]:
        """Return `select_applicable`, but reject an option that none of `methods` takes."""
        options_by_method = self.select_applicable(methods)
        for name in self.keywords:
            is_used = any(name in options for options in options_by_method.values())
            if not is_used and name not in COMMON_OPTIONS:
                applicable = [method for method in METHODS if name in get_option_names(method)]
                raise OptionError(
                    f"{name} does not apply to {', '.join(methods)}; "
                    f"it is for {', '.join(applicable)}.",
                    name,
                )
        return options_by_method


def add_method_options(*, omit: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Add `OPTIONS` except those in `omit`, and pass the command one `options` argument."""
    names = [name for name in OPTIONS if name not in omit]

    def decorate_command(command: Command) -> Command:
        @wraps(command)
        def run_command(**arguments: Any) -> Any:
            values = {name: arguments.pop(name) for name in names}
            return command(options=MethodOptions({}).with_values(**values), **arguments)

        decorated: Command = run_command
        for name in reversed(names):
            flag, settings = OPTIONS[name]
            decorated = click.option(flag, name, **settings)(decorated)
        return decorated

    return decorate_command
