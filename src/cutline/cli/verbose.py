"""The log output of `--verbose`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from cutline.cli.console import print_message


class _MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for line in self.format(record).splitlines():
            print_message(line)


@contextmanager
def show_log_records() -> Iterator[None]:
    """Print every record of the "cutline" logger that the block creates."""
    logger = logging.getLogger("cutline")
    handler = _MessageHandler()
    handler.setFormatter(logging.Formatter("%(name)s: %(message)s"))
    previous_level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.setLevel(previous_level)
        logger.removeHandler(handler)
