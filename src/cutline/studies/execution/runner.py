"""Runs a study's replicates, locally or on a Dask cluster, and resumes from a checkpoint.

Results are yielded in the order of their indices, so they do not depend on who computed them.
"""

import logging
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from cutline.core.defaults import ALL_CORES
from cutline.core.errors import InputError, OptionError
from cutline.core.validation import check_integer
from cutline.runtime.cluster import ClusterError, connect_client
from cutline.studies.execution.checkpoint import StudyCheckpoint, prepare_checkpoint_directory
from cutline.studies.execution.dask_backend import run_on_cluster
from cutline.studies.execution.process_backend import run_locally
from cutline.studies.execution.tasks import ReplicateResult, Task

logger = logging.getLogger(__name__)

type ProgressCallback = Callable[[int, int], None]  # takes the completed and the total count
type DirectoryPath = str | os.PathLike[str]

MAX_JOBS = 1024


@dataclass(frozen=True, slots=True)
class ExecutionOptions:
    """How a study runs. None of these options changes its result."""

    n_jobs: int | None = ALL_CORES
    scheduler: str | None = None
    checkpoint: DirectoryPath | None = None
    progress: ProgressCallback | None = None

    def __post_init__(self) -> None:
        n_jobs = self.n_jobs
        if n_jobs is not None and check_integer("n_jobs", n_jobs, -MAX_JOBS, MAX_JOBS) == 0:
            raise OptionError("n_jobs is 0; it must be a core count, or -1 for all.", "n_jobs")
        if self.progress and not callable(self.progress):
            raise InputError(f"progress is {self.progress!r}; pass a function of (done, total).")


class ReplicateRunner:
    """Runs all stages of one study.

    An unusable scheduler or checkpoint directory is an error at the start. A later failure of
    either is logged, and the rest of the study runs without it.
    """

    def __init__(self, options: ExecutionOptions) -> None:
        self.options = options
        self._scheduler = options.scheduler
        self._has_connected = False
        self._progress = options.progress
        self._checkpoint_directory = None
        if options.checkpoint is not None:
            self._checkpoint_directory = prepare_checkpoint_directory(options.checkpoint)

    def run_task(self, task: Task, count: int) -> Generator[ReplicateResult]:
        """Yield task(0) to task(count - 1). No result is retained, so memory use is constant."""
        if not count:
            return
        with closing(self._resume_task(task, count)) as results:
            for completed_count, result in enumerate(results, 1):
                if self._progress:
                    self._progress(completed_count, count)
                yield result

    @contextmanager
    def rescale_progress(self, convert: Callable[[int], int], total: int) -> Iterator[None]:
        """Within the block, report `convert(completed_count)` of `total` as the progress."""
        progress = self._progress
        if progress:
            self._progress = lambda completed, _: progress(min(convert(completed), total), total)
        try:
            yield
        finally:
            self._progress = progress

    def _resume_task(self, task: Task, count: int) -> Generator[ReplicateResult]:
        if self._checkpoint_directory is None:
            yield from self._compute_results(task, range(count))
            return
        checkpoint = StudyCheckpoint(self._checkpoint_directory, (task, count))
        yield from checkpoint.load_results()
        with closing(self._compute_results(task, range(checkpoint.record_count, count))) as results:
            for result in results:
                checkpoint.append_result(result)
                yield result
        if checkpoint.has_failed:
            self._checkpoint_directory = None

    def _compute_results(self, task: Task, indices: range) -> Generator[ReplicateResult]:
        if indices and self._scheduler is not None:
            indices = yield from self._compute_on_cluster(self._scheduler, task, indices)
        yield from run_locally(task, indices, self.options.n_jobs)

    def _compute_on_cluster(
        self, address: str, task: Task, indices: range
    ) -> Generator[ReplicateResult, None, range]:
        """Yield results until the cluster fails, and return the indices that remain."""
        try:
            with connect_client(address) as client:
                self._has_connected = True
                for result in run_on_cluster(client, task, indices):
                    indices = indices[1:]
                    yield result
        except ClusterError as error:
            if not self._has_connected:
                raise
            self._abandon_cluster(str(error))
        except InputError:
            raise
        except Exception as error:
            # Dask fails with many exception types. One from the task itself recurs locally.
            self._abandon_cluster(f"The Dask cluster failed: {type(error).__name__}: {error}.")
        return indices

    def _abandon_cluster(self, reason: str) -> None:
        logger.warning("%s The study continues on this machine.", reason)
        self._scheduler = None
