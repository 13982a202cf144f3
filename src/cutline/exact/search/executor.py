"""Run the jobs of a round inline, on threads, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

from cutline.core.notes import Note, Severity
from cutline.kernels.compilation import get_running_time
from cutline.runtime.cluster import ClusterError, connect_client, count_worker_threads
from cutline.runtime.cpus import check_n_jobs, resolve_worker_count

logger = logging.getLogger(__name__)

_POLL_INTERVAL = 0.05  # seconds between two checks of the limits
_HEALTH_CHECK_INTERVAL = 5.0  # seconds of waiting for a cluster, in which it may restart a worker
_MIN_REMOTE_WORK = 20_000_000  # a shorter job is not worth a round trip
_MAX_REMOTE_CELLS = 500_000  # with larger data, a job takes longer to send than to run


class TaskExecutor:
    """Threads start with the first round that needs them, and `close` ends them.

    If the cluster at `scheduler` fails, its jobs and all later ones run locally.
    """

    def __init__(self, n_jobs: int | None, scheduler: str | None = None) -> None:
        self.failure_note: Note | None = None
        self._n_jobs = check_n_jobs(n_jobs)
        self._thread_pool: ThreadPoolExecutor | None = None
        self._cluster = _Cluster(scheduler) if scheduler else None

    @cached_property
    def thread_count(self) -> int:
        return resolve_worker_count(self._n_jobs)

    def close(self) -> None:
        if self._thread_pool is not None:
            self._thread_pool.shutdown(cancel_futures=True)
        if self._cluster is not None:
            self._cluster.close()

    def run_jobs[Shared, Result](
        self,
        jobs: Sequence[Callable[[Shared], Result]],
        shared: Shared,
        work: int,
        cell_count: int,
        is_stopped: Callable[[], bool],
    ) -> list[Result | None]:
        """Return `job(shared)` for each job, or None for those that a stop came before.

        A job's `work` and the `cell_count` of `shared` decide whether the cluster is used.
        """
        is_worth_sending = work >= _MIN_REMOTE_WORK and cell_count <= _MAX_REMOTE_CELLS
        if self._cluster is not None and self.failure_note is None and is_worth_sending:
            try:
                return self._cluster.run_jobs(jobs, shared, is_stopped)
            except ClusterError as error:
                logger.info("Continuing locally: %s", error)
                text = f"The cluster failed, so the search continued on this machine. {error}"
                self.failure_note = Note("cluster_failed", text, Severity.WARNING)
        return self.run_local_jobs([partial(job, shared) for job in jobs], is_stopped)

    def run_local_jobs[Result](
        self, jobs: Sequence[Callable[[], Result]], is_stopped: Callable[[], bool]
    ) -> list[Result | None]:
        """Return `job()` for each job, or None for those that a stop came before."""
        if len(jobs) == 1 or self.thread_count == 1:
            return [None if is_stopped() else job() for job in jobs]
        if self._thread_pool is None:
            self._thread_pool = ThreadPoolExecutor(self.thread_count, "cutline")
        futures = [self._thread_pool.submit(job) for job in jobs]
        while wait(futures, _POLL_INTERVAL).not_done and not is_stopped():
            pass
        return _collect_results(futures)


class _Cluster:
    """A Dask client whose every failure is a `ClusterError`."""

    def __init__(self, address: str) -> None:
        self._exit_stack = ExitStack()
        self._client = self._exit_stack.enter_context(connect_client(address))
        self._sent: dict[int, tuple[object, Any]] = {}  # by id, which the reference keeps unique

    def close(self) -> None:
        self._exit_stack.close()

    def run_jobs[Shared, Result](
        self,
        jobs: Sequence[Callable[[Shared], Result]],
        shared: Shared,
        is_stopped: Callable[[], bool],
    ) -> list[Result | None]:
        with _translate_errors():
            if id(shared) not in self._sent:
                # Unlike scattered data, the result of a task is recomputed if its worker dies.
                self._sent[id(shared)] = shared, self._client.submit(_Constant(shared), pure=False)
            _, remote_shared = self._sent[id(shared)]
            executor = self._client.get_executor(pure=False)
            futures = [executor.submit(job, remote_shared) for job in jobs]
        last_check_time = get_running_time()
        while wait(futures, _POLL_INTERVAL).not_done and not is_stopped():
            if get_running_time() > last_check_time + _HEALTH_CHECK_INTERVAL:
                if count_worker_threads(self._client) == 0:
                    raise ClusterError("The Dask scheduler has no workers left.")
                last_check_time = get_running_time()
        with _translate_errors():
            return _collect_results(futures)


class _Constant:
    """A task that returns `value`, which Dask would otherwise search for nested tasks."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __call__(self) -> object:
        return self.value


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Dask raises many unrelated types. An error in the job itself recurs when it runs locally."""
    try:
        yield
    except Exception as error:
        raise ClusterError(f"Dask raised {error!r}.") from error


def _collect_results[Result](futures: list[Future[Result]]) -> list[Result | None]:
    """Return the results of the finished futures, and cancel the others."""
    results = [future.result() if future.done() else None for future in futures]
    for future in futures:
        future.cancel()
    return results
