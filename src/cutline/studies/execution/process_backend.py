"""Running replicates in this process, and on worker processes once those would finish sooner."""

import math
import os
import signal
import threading
import time
import warnings
from collections.abc import Generator
from concurrent.futures import BrokenExecutor
from functools import partial

from cutline.core.errors import OptionError
from cutline.runtime.cpus import resolve_worker_count
from cutline.studies.execution.tasks import ReplicateResult, Task, run_batch, split_into_batches

COLD_START_SECONDS = 1.0  # for new workers to import modules and load kernels
WARM_START_SECONDS = 0.1  # to dispatch to workers that are already running
WORKER_IDLE_TIMEOUT = 300  # seconds, after which joblib stops its workers
BATCH_SECONDS = 0.1  # of work in one message to a worker
MIN_BATCHES_PER_WORKER = 4
SHORT_STUDY_THRESHOLD = 200  # replicates
MAX_ATTEMPTS = 3  # at one batch whose worker dies
PARENT_POLL_INTERVAL = 0.5  # seconds

_last_worker_use_time = -math.inf


def run_locally(task: Task, indices: range, n_jobs: int | None) -> Generator[ReplicateResult]:
    """Yield the result of `task` for each of `indices`, in order."""
    measured_seconds = 0.0
    for position, index in enumerate(indices):
        start_time = time.perf_counter()
        result = task(index)
        seconds = time.perf_counter() - start_time
        yield result
        if position:
            measured_seconds += seconds
            replicate_seconds = measured_seconds / position
        else:
            replicate_seconds = _estimate_from_first_replicate(seconds, len(indices))
        if max(measured_seconds, replicate_seconds) <= WARM_START_SECONDS:
            continue
        remaining = indices[position + 1 :]
        if worker_count := choose_worker_count(replicate_seconds, len(remaining), n_jobs):
            batch_size = min(
                int(BATCH_SECONDS / replicate_seconds),
                len(remaining) // (MIN_BATCHES_PER_WORKER * worker_count),
            )
            yield from _run_with_restarts(task, remaining, worker_count, max(batch_size, 1))
            return


def choose_worker_count(replicate_seconds: float, replicate_count: int, n_jobs: int | None) -> int:
    """Return the number of workers, or 0 if the replicates finish sooner in this process."""
    has_running_workers = time.monotonic() < _last_worker_use_time + WORKER_IDLE_TIMEOUT
    start_seconds = WARM_START_SECONDS if has_running_workers else COLD_START_SECONDS
    serial_seconds = replicate_seconds * replicate_count
    if serial_seconds <= start_seconds:
        return 0
    worker_count = resolve_worker_count(n_jobs)
    saved_seconds = serial_seconds * (1 - 1 / min(worker_count, replicate_count))
    return worker_count if saved_seconds > start_seconds else 0


def _estimate_from_first_replicate(seconds: float, replicate_count: int) -> float:
    """Discount the loading of kernels. A long study can afford to wait for a better estimate."""
    if replicate_count >= SHORT_STUDY_THRESHOLD:
        return 0.0
    return seconds - 2 * COLD_START_SECONDS


def _run_with_restarts(
    task: Task, indices: range, worker_count: int, batch_size: int
) -> Generator[ReplicateResult]:
    """If a worker dies, start new workers on the replicates that have not been returned."""
    global _last_worker_use_time
    failure_count = 0
    while indices:
        try:
            for result in _run_on_workers(task, indices, worker_count, batch_size):
                yield result
                indices = indices[1:]
                failure_count = 0
        except BrokenExecutor as error:
            failure_count += 1
            if failure_count == MAX_ATTEMPTS:
                raise OptionError(
                    f"A worker process died {MAX_ATTEMPTS} times at replicate {indices[0] + 1}, "
                    "possibly for lack of memory. Lower `n_jobs`.",
                    "n_jobs",
                ) from error
    _last_worker_use_time = time.monotonic()


def _run_on_workers(
    task: Task, indices: range, worker_count: int, batch_size: int
) -> Generator[ReplicateResult]:
    from joblib import Parallel, delayed

    parallel = Parallel(
        n_jobs=worker_count,
        return_as="generator",
        batch_size=1,
        # Copy-on-write keeps shared arrays writable, which is the type the kernels compiled for.
        mmap_mode="c",
        initializer=_initialize_worker,
        initargs=(os.getpid(),),
    )
    run_task_batch = delayed(partial(run_batch, task))
    batch_results = parallel(map(run_task_batch, split_into_batches(indices, batch_size)))
    try:
        for results in batch_results:
            yield from results
    finally:
        # Closing early kills the workers, and joblib warns about their unused tasks.
        with warnings.catch_warnings(action="ignore"):
            batch_results.close()


def _initialize_worker(parent_pid: int) -> None:
    """Leave Ctrl-C to the parent process, and exit if that process is killed."""
    if os.getpid() == parent_pid:  # joblib is configured to use threads
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_orphaned, args=(parent_pid,), daemon=True).start()


def _exit_when_orphaned(parent_pid: int) -> None:
    # On Windows a launcher may stand between the processes, and the parent ID never changes.
    while os.name == "posix":
        if os.getppid() != parent_pid:
            os._exit(1)
        time.sleep(PARENT_POLL_INTERVAL)
