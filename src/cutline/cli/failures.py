"""Exit codes and messages for failures, and isolation of one output's failure from the others."""

from collections.abc import Callable, Iterable

import click

from cutline.cli.console import print_message, substitute_flags
from cutline.core.errors import InputError, OutputError

EXIT_INVALID_INPUT = 2
EXIT_OUTPUT_FAILED = 74  # EX_IOERR of sysexits.h
EXIT_INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it
EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE

# The failures that are reported without a traceback. The first matching type applies.
EXIT_CODES: dict[type[BaseException], int] = {
    BrokenPipeError: EXIT_BROKEN_PIPE,
    OSError: EXIT_OUTPUT_FAILED,
    OutputError: EXIT_OUTPUT_FAILED,
    InputError: EXIT_INVALID_INPUT,
    MemoryError: EXIT_INVALID_INPUT,
    KeyboardInterrupt: EXIT_INTERRUPTED,
}
EXPECTED_FAILURES = tuple(EXIT_CODES)


def report_failure(error: BaseException, command: click.Command | None = None) -> int:
    """Print the message for one of `EXPECTED_FAILURES`, and return its exit code."""
    match error:
        case BrokenPipeError():
            pass  # the reader, such as `head`, chose to stop
        case OSError():
            subject = error.filename or "standard output"
            print_message(f"Error: {subject}: {error.strerror or error}.")
        case MemoryError():
            print_message("Error: out of memory. The data are too large for this method.")
        case KeyboardInterrupt():
            print_message("Interrupted.")
        case _:
            print_message(f"Error: {substitute_flags(error, command)}")
    return next(code for error_type, code in EXIT_CODES.items() if isinstance(error, error_type))


def run_independently(steps: Iterable[Callable[[], object]]) -> None:
    """Run every step, even if an earlier one fails or is interrupted, and then exit if any did.

    The exit code is the lowest of the failures, so a closed pipe never hides a failed write.
    """
    exit_codes = []
    unexpected_errors = []
    for step in steps:
        try:
            step()
        except click.exceptions.Exit as request:
            exit_codes.append(request.exit_code)
        except EXPECTED_FAILURES as error:
            exit_codes.append(report_failure(error))
        except Exception as error:
            unexpected_errors.append(error)
    if unexpected_errors:
        raise unexpected_errors[0]
    if exit_codes:
        raise click.exceptions.Exit(min(exit_codes))
