"""`cutline subsets --best` and `--matryoshka`: their options and their progress."""

from collections.abc import Collection
from typing import Any

import click
from click.core import ParameterSource

from cutline.cli.console import track_progress
from cutline.cli.options.method import COMMON_OPTIONS, OPTIONS
from cutline.cli.options.study import StudyMethods
from cutline.core.errors import InputError
from cutline.core.formatting import format_count, format_number
from cutline.core.formulation import FORMULATION_OPTIONS
from cutline.core.sample import Sample
from cutline.methods import MNM
from cutline.studies.selection.best_subsets_result import BestSubsets
from cutline.studies.selection.matryoshka_result import Matryoshka

# Click parameters that apply only when subsets are enumerated.
ENUMERATION_PARAMETERS = frozenset(
    {"path", "by", "resamples", "scheduler", "checkpoint", *(OPTIONS.keys() - COMMON_OPTIONS)}
).difference(FORMULATION_OPTIONS)


def check_search_options(
    flag: str, methods: StudyMethods, excluded_parameters: Collection[str]
) -> None:
    """Reject the options that the search `flag` would ignore, and `excluded_parameters`."""
    context = click.get_current_context()
    for parameter in context.command.params:
        is_ignored = parameter.name in {*ENUMERATION_PARAMETERS, *excluded_parameters}
        source = context.get_parameter_source(parameter.name or "")
        if is_ignored and source != ParameterSource.DEFAULT:
            raise InputError(f"{parameter.opts[0]} does not go with {flag}.")
    has_explicit_methods = context.get_parameter_source("method_lists") != ParameterSource.DEFAULT
    if has_explicit_methods and list(methods) != [MNM]:
        raise InputError(f"--method does not go with {flag}, which searches with {MNM} alone.")


def run_best_subsets(sample: Sample, **options: Any) -> BestSubsets:
    from cutline.studies.selection.best_subsets import best_subsets

    with track_progress() as show_progress:

        def report_progress(size: int, errors: float) -> None:
            show_progress(f"Size {size:,}: best {format_number(errors)} so far")

        return best_subsets(sample, progress=report_progress, **options)


def run_matryoshka(sample: Sample, shuffles: int | None, **options: Any) -> Matryoshka:
    from cutline.studies.selection.matryoshka import matryoshka

    if shuffles is not None:
        options["shuffles"] = shuffles
    with track_progress() as show_progress:

        def report_progress(permutation_number: int, set_count: int) -> None:
            prefix = f"Permutation {permutation_number:,}: " if permutation_number else ""
            show_progress(prefix + format_count(set_count, "set"))

        return matryoshka(sample, progress=report_progress, **options)
