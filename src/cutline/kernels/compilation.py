"""Observing Numba's compiler: a clock that excludes compilation, and a first-compile callback."""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from cutline.runtime.interrupts import preserve_interrupt


class _CompilationListener(event.Listener):
    """Tracks the intervals in which any thread compiles or loads a kernel."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._depth = 0  # nested acquisitions of the compiler lock, over all threads
        self._start_time = 0.0
        self._compilation_seconds = 0.0
        self._main_thread_depth = 0
        self._interrupt_guard = ExitStack()

    def get_running_time(self) -> float:
        with self._lock:
            now = self._start_time if self._depth else time.perf_counter()
            return now - self._compilation_seconds

    def on_start(self, _: event.Event) -> None:
        with self._lock:
            if self._depth == 0:
                self._start_time = time.perf_counter()
            self._depth += 1
        if threading.current_thread() is threading.main_thread():
            self._main_thread_depth += 1
            if self._main_thread_depth == 1:
                # The compiler runs many finalizers, which discard a KeyboardInterrupt.
                self._interrupt_guard.enter_context(preserve_interrupt())

    def on_end(self, _: event.Event) -> None:
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                self._compilation_seconds += time.perf_counter() - self._start_time
        if threading.current_thread() is threading.main_thread():
            self._main_thread_depth -= 1
            if self._main_thread_depth == 0:
                self._interrupt_guard.close()


class _CompilationCounter(event.Listener):
    """Counts the functions that were compiled, as opposed to loaded from the cache."""

    count = 0

    def on_start(self, _: event.Event) -> None:
        self.count += 1

    def on_end(self, _: event.Event) -> None:
        pass


_LISTENER = _CompilationListener()
_COUNTER = _CompilationCounter()


def install_compilation_listener() -> None:
    event.register("numba:compiler_lock", _LISTENER)
    event.register("numba:compile", _COUNTER)


def get_compilation_count() -> int:
    return _COUNTER.count


@contextmanager
def pause_running_time() -> Iterator[None]:
    """Count the block as compilation."""
    with global_compiler_lock:
        yield


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """The compiler keeps most objects that it creates, and each collection traverses them all."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def get_running_time() -> float:
    """Return monotonic seconds, excluding the time in which any thread is compiling."""
    return _LISTENER.get_running_time()


@contextmanager
def notify_on_compilation(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` once if a kernel has to be compiled inside the block."""

    class FirstCompilationListener(event.Listener):
        has_notified = False

        def on_start(self, _: event.Event) -> None:
            if not self.has_notified:
                self.has_notified = True
                callback()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompilationListener()):
        yield
