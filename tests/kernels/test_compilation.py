"""The clock that time limits use, and the garbage collector during compilation."""

import gc
import threading
import time

import pytest
from numba.core.compiler_lock import global_compiler_lock

import cutline.kernels.jit  # noqa: F401 (installs the listener)
from cutline.kernels.compilation import get_running_time, pause_garbage_collection


def test_clock_stops_while_another_thread_compiles():
    has_started, may_finish = threading.Event(), threading.Event()

    def hold_compiler_lock():
        with global_compiler_lock:
            has_started.set()
            may_finish.wait()

    thread = threading.Thread(target=hold_compiler_lock)
    thread.start()
    has_started.wait()
    first_reading = get_running_time()
    time.sleep(0.01)
    second_reading = get_running_time()
    may_finish.set()
    thread.join()
    assert second_reading == first_reading
    assert get_running_time() > first_reading


@pytest.mark.parametrize("is_enabled", [True, False])
def test_garbage_collector_is_restored_after_a_failed_compilation(is_enabled):
    if not is_enabled:
        gc.disable()
    try:
        with pytest.raises(ValueError, match="False"), pause_garbage_collection():
            raise ValueError(gc.isenabled())
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
