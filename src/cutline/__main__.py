"""The `cutline` program: process-wide settings around the command-line interface."""

import atexit
import gc
import io
import os
import sys

from cutline.runtime.interrupts import install_termination_handlers
from cutline.runtime.lazy_imports import defer_submodules

# At the default threshold, scanning the libraries' objects for cycles, during their import and at
# exit, takes a quarter of the time of a fit.
GC_THRESHOLD = 200_000
# SciPy's `from numpy import *` would execute these, which no fit needs.
DEFERRED_MODULES = ("numpy.f2py", "numpy.testing", "numpy.polynomial")


def run() -> None:
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    defer_submodules(DEFERRED_MODULES)
    from cutline.cli.main import main

    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # for names outside its encoding
    install_termination_handlers()
    try:
        # Click would expand `*`, `~` and `%NAME%` on Windows, also in labels and column names.
        main(prog_name="cutline", windows_expand_args=False)
    finally:
        _discard_unwritable_output()


def _discard_unwritable_output() -> None:
    """Prevent the interpreter's final flush from failing, which would replace the exit code."""
    for stream in (sys.stdout, sys.stderr):
        if stream is None or stream.closed:
            continue
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    run()
