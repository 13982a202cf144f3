"""Timers, a memory meter, and speedup ratios."""

import math
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

DEFAULT_BUDGET = 0.5  # seconds of repeats for each call


class Timing(NamedTuple):
    seconds: float  # wall time
    cpu_seconds: float  # of all threads of this process
    value: Any


def time_once(call: Callable[[], Any]) -> Timing:
    start_cpu_time = time.process_time()
    start_time = time.perf_counter()
    value = call()
    return Timing(time.perf_counter() - start_time, time.process_time() - start_cpu_time, value)


def time_interleaved(*calls: Callable[[], Any], budget: float = DEFAULT_BUDGET) -> list[Timing]:
    """Return each call's fastest run. The runs are interleaved, so that load affects all alike.

    Each call runs once, and again until it has used `budget` seconds. Warm up slow calls first.
    """
    timings = [Timing(math.inf, math.inf, None)] * len(calls)
    elapsed = [0.0] * len(calls)
    while pending := [index for index, seconds in enumerate(elapsed) if seconds <= budget]:
        index = min(pending, key=elapsed.__getitem__)
        timing = time_once(calls[index])
        if timing.seconds < timings[index].seconds:
            timings[index] = timing
        elapsed[index] += timing.seconds
    return timings


def time_fastest(call: Callable[[], Any], budget: float = DEFAULT_BUDGET) -> Timing:
    return time_interleaved(call, budget=budget)[0]


def measure_peak_megabytes(call: Callable[[], Any]) -> float:
    """Return the peak allocation of `call`, including the arrays of NumPy and of kernels."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


class Speedup(NamedTuple):
    """A baseline's time divided by cutline's."""

    value: float
    is_lower_bound: bool = False  # the baseline reached its time limit

    def __str__(self) -> str:
        digits = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f">= {digits}x" if self.is_lower_bound else f"{digits}x"


def format_speedup(speedup: Speedup | None) -> str:
    return "" if speedup is None else str(speedup)


def compute_geometric_mean(speedups: Iterable[Speedup]) -> Speedup:
    values, lower_bound_flags = zip(*speedups, strict=True)
    return Speedup(statistics.geometric_mean(values), any(lower_bound_flags))


def summarize_speedups(speedups: list[Speedup | None]) -> str:
    """Return a sentence on `speedups`, in which None is a table that gave no ratio."""
    known = [speedup for speedup in speedups if speedup]
    summary = f"{len(known)} of {len(speedups)} tables give a ratio"
    if known:
        summary += f", geometric mean {compute_geometric_mean(known)}, minimum {min(known)}"
    return f"{summary}."
