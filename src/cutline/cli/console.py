"""Standard error: messages, notes and progress."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import TextIO

import click

from cutline.core.errors import OptionError, replace_option_names
from cutline.core.notes import Note
from cutline.report.renderers.text import escape_control_characters

PROGRESS_DELAY_SECONDS = 0.5  # work that ends sooner shows no progress
TERMINAL_UPDATE_SECONDS = 0.1
LOG_UPDATE_SECONDS = 5.0  # if standard error is redirected
MIN_TERMINAL_WIDTH = 20
ERASE_LINE = "\r\x1b[K"
COMPILATION_MESSAGE = "First use of this feature: compiling, once for this installation."
IRREGULAR_FLAGS = {"n_jobs": "--jobs", "costs": "--cost"}  # by Python keyword


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def get_terminal_width() -> int:
    """Return the usable width. Text in the last column would wrap on some terminals."""
    return max(shutil.get_terminal_size().columns - 1, MIN_TERMINAL_WIDTH)


def print_message(text: str) -> None:
    """Write a line to standard error, replacing any progress line."""
    prefix = ERASE_LINE if is_terminal(sys.stderr) else ""
    _write_stderr(f"{prefix}{escape_control_characters(text)}\n")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print_message(f"Note: {substitute_flags(note)}")


def substitute_flags(message: object, command: click.Command | None = None) -> str:
    """Return the text of a note or an error, with flags in place of its Python keywords.

    `command` defaults to the running command.
    """
    if not isinstance(message, Note | OptionError):
        return str(message)
    command = command or click.get_current_context().command
    flags = {keyword: f"--{keyword.replace('_', '-')}" for keyword in message.options}
    flags |= IRREGULAR_FLAGS
    for parameter in command.params:
        if isinstance(parameter, click.Option) and parameter.name:
            flags[parameter.name] = parameter.opts[0]
    return replace_option_names(str(message), message.options, flags)


@contextmanager
def track_progress(*, kernels: bool = True) -> Iterator[Callable[[str], None]]:
    """Yield a rate-limited function that shows a progress line.

    With `kernels`, the block also announces a compilation, which requires importing Numba.
    """
    is_interactive = is_terminal(sys.stderr)
    update_seconds = TERMINAL_UPDATE_SECONDS if is_interactive else LOG_UPDATE_SECONDS
    next_update_time = time.monotonic() + PROGRESS_DELAY_SECONDS

    def show_progress(text: str) -> None:
        nonlocal next_update_time
        if time.monotonic() < next_update_time:
            return
        next_update_time = time.monotonic() + update_seconds
        if is_interactive:
            _write_stderr(ERASE_LINE + escape_control_characters(text)[: get_terminal_width()])
        else:
            print_message(text)

    with ExitStack() as stack:
        if is_interactive:
            stack.callback(_write_stderr, ERASE_LINE)
        if kernels:
            from cutline.kernels.compilation import notify_on_compilation

            stack.enter_context(notify_on_compilation(_announce_compilation))
        yield show_progress


@cache  # once per process, however many stages compile
def _announce_compilation() -> None:
    print_message(COMPILATION_MESSAGE)


def _write_stderr(text: str) -> None:
    with suppress(OSError):  # a closed terminal or pipe must not stop the work or its outputs
        click.echo(text, err=True, nl=False)
