"""The exceptions that cutline raises deliberately."""

import re
from collections.abc import Collection, Mapping


class InputError(ValueError):
    """Invalid input. The message names the file, column, row or option that caused it."""


class FitError(InputError):
    """The method has no estimate on this sample, such as QDA on a class of one observation."""


class OutputError(InputError):
    """A file could not be written, for example because the disk is full."""


class OptionError(InputError):
    """Invalid input whose message names options, which the command prints as flags.

    `options` are Python keywords. Each is the first word of `message`, or is enclosed in
    backticks: `OptionError("Exclude the column with `drop`.", "drop")`.
    """

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message)
        self.options = options


def replace_option_names(text: str, options: Collection[str], flags: Mapping[str, str]) -> str:
    """Replace each keyword of `options` in `text` with its entry in `flags`, if it has one."""

    def get_flag(match: re.Match[str]) -> str:
        keyword = match[0].strip("`")
        return flags.get(keyword, match[0]) if keyword in options else match[0]

    return re.sub(r"^\w+|`\w+`", get_flag, text)
