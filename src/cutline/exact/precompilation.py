"""On a first run, compile in child processes the kernels that a search may need later.

The children only fill the kernel cache, so they have no effect on the result.
"""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cutline.exact.incumbent import create_incumbent
from cutline.exact.linear_engine import LinearEngine
from cutline.exact.portfolio import EnginePortfolio
from cutline.exact.postsolve.max_margin import compute_max_margin_rule
from cutline.exact.presolve.duplicates import MergedRows
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.search.engine import INFINITE_COST
from cutline.exact.search.executor import TaskExecutor
from cutline.kernels.cache import has_writable_cache
from cutline.kernels.compilation import get_compilation_count, pause_running_time

if TYPE_CHECKING:
    from cutline.runtime.background import BackgroundJob

logger = logging.getLogger(__name__)

type EngineType = type[LinearEngine]
type Step = Callable[[], None]

_MAX_CELLS = 2_000_000  # larger data are not worth a copy in each child


class EnginePrecompiler:
    """Starts no process unless this one has had to compile a kernel since construction."""

    def __init__(self, executor: TaskExecutor) -> None:
        self._executor = executor
        self._initial_compilation_count = get_compilation_count()
        self._requested_engines: set[EngineType] = set()
        # By the engine that a job compiles, or None for the postsolve alone.
        self._pending_jobs: dict[EngineType | None, list[Step]] = {}
        self._running_jobs: dict[EngineType | None, BackgroundJob] = {}

    def start_if_cold(self, portfolio: EnginePortfolio) -> None:
        """Start on the postsolve and the unused engines of `portfolio`, leaving one core free."""
        if get_compilation_count() == self._initial_compilation_count or self._running_jobs:
            return
        data = portfolio.data
        has_interpreter = bool(sys.executable) and not getattr(sys, "frozen", False)
        if data.signed_rows.size > _MAX_CELLS or not has_interpreter or not has_writable_cache():
            return
        self._pending_jobs = {
            engine_type: [partial(_run_root_node, engine_type, data)]
            for engine_type in portfolio.rank_engines()
            if engine_type not in self._requested_engines
        } or {None: []}
        # Every search ends with the postsolve, but few need another engine.
        first_job = next(iter(self._pending_jobs.values()))
        first_job.insert(0, partial(_run_postsolve, data))
        for _ in range(self._executor.thread_count - 1):
            self._start_next_job()

    def wait_for_engine(self, engine_type: EngineType) -> None:
        """Call before an engine's first use. While this process waits, its core takes a job."""
        self._requested_engines.add(engine_type)
        self._pending_jobs.pop(engine_type, None)
        if engine_type in self._running_jobs:
            self._start_next_job()
            with pause_running_time():
                self._running_jobs[engine_type].wait()

    def close(self) -> None:
        for job in self._running_jobs.values():
            job.close()

    def _start_next_job(self) -> None:
        if not self._pending_jobs:
            return
        from cutline.runtime.background import BackgroundJob  # keeps subprocess off a warm run

        engine_type = next(iter(self._pending_jobs))
        job = partial(_run_steps, self._pending_jobs.pop(engine_type))
        name = engine_type.name if engine_type else "postsolve"
        logger.debug("Compiling the %s kernels in a child process", name)
        with suppress(OSError), pause_running_time():  # on failure, this process compiles it
            self._running_jobs[engine_type] = BackgroundJob(job)


def _run_steps(steps: list[Step]) -> None:
    for step in steps:
        step()


def _run_postsolve(data: WhitenedData) -> None:
    """Only the types of the arguments matter."""
    count = data.point_count
    points = MergedRows(
        data.signed_rows, data.costs, np.ones(count), np.zeros(count, bool), np.arange(count)
    )
    rules = create_incumbent(data.signed_rows.shape[1], INFINITE_COST).rules
    compute_max_margin_rule(points, data, rules, is_optimal=True, is_past_deadline=lambda: True)


def _run_root_node(engine_type: EngineType, data: WhitenedData) -> None:
    incumbent = create_incumbent(data.signed_rows.shape[1], INFINITE_COST, cap=data.cap)
    engine = EnginePortfolio(data, incumbent, None).get_engine(engine_type)
    engine.run_task(engine.create_root_task(), incumbent, work_limit=1, node_limit=1)
