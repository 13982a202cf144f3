"""Checks of a command's output paths, which run before any work."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from cutline.core.errors import InputError
from cutline.runtime.files import (
    FileFormat,
    check_not_saved_result,
    check_replaceable,
    check_writable,
)

TABLE_OUTPUT_FLAGS = ("--report", "--output", "--scores")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".dta", ".sas7bdat", ".parquet")


class OutputPath(click.Path):
    """The type of an option that names a file to write. `check_outputs` validates its values.

    With `file_format`, an existing file is replaced only if it has that format.
    """

    def __init__(self, file_format: FileFormat | None = None) -> None:
        super().__init__(dir_okay=False, readable=False, writable=True, path_type=Path)
        self.file_format = file_format


def check_outputs() -> None:
    """Raise `InputError` for an output that is unwritable or would destroy another file."""
    arguments = list(_iterate_path_arguments(click.get_current_context()))
    reserved_paths = {
        path: "the input"
        for parameter, path in arguments
        if not isinstance(parameter.type, OutputPath)
    }
    for parameter, path in arguments:
        if isinstance(parameter.type, OutputPath):
            flag = parameter.opts[-1]
            _check_not_reserved(flag, path, reserved_paths)
            _check_suffix(flag, path)
            if parameter.type.file_format:
                check_replaceable(path, parameter.type.file_format)
            else:
                check_writable(path)
                check_not_saved_result(path)
            reserved_paths[path] = f"the file of {flag}"


def _iterate_path_arguments(context: click.Context) -> Iterator[tuple[click.Parameter, Path]]:
    """Yield each path that the command was given. Positional arguments count as input paths."""
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        is_path = isinstance(parameter.type, click.Path) or isinstance(parameter, click.Argument)
        if is_path and value is not None:
            for name in value if isinstance(value, tuple) else [value]:
                yield parameter, Path("/dev/stdin" if name == "-" else str(name))


def _check_not_reserved(flag: str, path: Path, reserved_paths: dict[Path, str]) -> None:
    for reserved_path, description in reserved_paths.items():
        if _is_same_file(path, reserved_path):
            raise InputError(f"{flag} {path} would overwrite {description}; choose another name.")


def _check_suffix(flag: str, path: Path) -> None:
    if flag not in TABLE_OUTPUT_FLAGS and path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(
            f"{flag} {path}: that is a table's name, and {flag} writes no table. "
            "For the scores of the observations, use --report."
        )


def _is_same_file(first: Path, second: Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)
