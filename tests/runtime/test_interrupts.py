"""Routing of SIGINT, SIGTERM and SIGHUP."""

import signal

import pytest

from cutline.runtime.interrupts import (
    defer_interrupt,
    handle_interrupt,
    install_termination_handlers,
)


@pytest.fixture(autouse=True)
def restore_handlers():
    signal_numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {number: signal.getsignal(number) for number in signal_numbers}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_duplicate_termination_signal_raises_one_interrupt():
    install_termination_handlers()
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGTERM)
    calls = []
    with handle_interrupt(lambda: calls.append("interrupt")):
        signal.raise_signal(signal.SIGTERM)
    assert calls == []


def test_sigterm_calls_callback_when_sigint_is_ignored():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    install_termination_handlers()
    calls = []
    with handle_interrupt(lambda: calls.append("interrupt")):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGTERM)
    assert calls == ["interrupt"]


def test_ignored_sighup_stays_ignored():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    install_termination_handlers()
    assert signal.getsignal(signal.SIGHUP) is signal.SIG_IGN


def test_deferred_interrupt_is_raised_after_the_block():
    completed_steps = []

    def write_output():
        with defer_interrupt():
            signal.raise_signal(signal.SIGINT)
            completed_steps.append("write")

    with pytest.raises(KeyboardInterrupt):
        write_output()
    assert completed_steps == ["write"]
