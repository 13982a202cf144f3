"""Handling of Ctrl-C and termination signals where a `KeyboardInterrupt` would lose work."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TERMINATION_SIGNALS = ("SIGTERM", "SIGHUP")  # by name, because Windows has no SIGHUP
# `timeout` and a closing terminal signal both the process and its group. The duplicate must not
# interrupt the code that saves the result.
DUPLICATE_SIGNAL_SECONDS = 2.0

_interrupt_callback: Callable[[], object] | None = None


@contextmanager
def handle_interrupt(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` on an interrupt, instead of raising `KeyboardInterrupt`.

    An enclosing `handle_interrupt`, or a SIGINT handler of the host program, takes precedence.
    """
    global _interrupt_callback
    if threading.current_thread() is not threading.main_thread() or _interrupt_callback:
        yield
        return
    has_default_handler = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    try:
        _interrupt_callback = callback
        if has_default_handler:
            signal.signal(signal.SIGINT, lambda *_: callback())
        yield
    finally:
        _interrupt_callback = None
        if has_default_handler:
            signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def preserve_interrupt() -> Iterator[None]:
    """Raise an interrupt again after the block, because Python discards one in a finalizer."""
    is_interrupted = False

    def raise_interrupt() -> None:
        nonlocal is_interrupted
        is_interrupted = True
        raise KeyboardInterrupt

    with handle_interrupt(raise_interrupt):
        yield
    if is_interrupted:
        raise KeyboardInterrupt


@contextmanager
def defer_interrupt() -> Iterator[None]:
    """Run the block to its end, then raise `KeyboardInterrupt` if an interrupt arrived in it."""
    interrupted = threading.Event()
    with handle_interrupt(interrupted.set):
        yield
    if interrupted.is_set():
        raise KeyboardInterrupt


def install_termination_handlers() -> None:
    """Make SIGTERM and SIGHUP act as Ctrl-C, unless they are ignored, as under `nohup`."""
    last_signal_time = -math.inf

    def handle_termination(*_: object) -> None:
        nonlocal last_signal_time
        if time.monotonic() - last_signal_time < DUPLICATE_SIGNAL_SECONDS:
            return
        last_signal_time = time.monotonic()
        if _interrupt_callback is None:
            raise KeyboardInterrupt
        _interrupt_callback()

    for name in TERMINATION_SIGNALS:
        signal_number = getattr(signal, name, None)
        if signal_number and signal.getsignal(signal_number) is signal.SIG_DFL:
            signal.signal(signal_number, handle_termination)
