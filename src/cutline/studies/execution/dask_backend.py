"""Running replicates on a Dask cluster."""

from collections import deque
from collections.abc import Generator
from functools import partial
from typing import Any

from cutline.runtime.cluster import count_worker_threads, wait_for_result
from cutline.studies.execution.tasks import ReplicateResult, Task, run_batch, split_into_batches

BATCHES_PER_THREAD = 32  # balances the load when replicates differ in duration
MAX_BATCH_SIZE = 1000
MAX_PENDING_BATCHES_PER_THREAD = 8  # bounds the memory of results that arrive out of order


def run_on_cluster(client: Any, task: Task, indices: range) -> Generator[ReplicateResult]:
    """Yield the result of `task` for each of `indices`, in order."""
    thread_count = max(count_worker_threads(client), 1)
    batch_size = min(max(len(indices) // (BATCHES_PER_THREAD * thread_count), 1), MAX_BATCH_SIZE)
    pending: deque[Any] = deque()
    for batch in split_into_batches(indices, batch_size):
        pending.append(client.submit(partial(run_batch, task, batch), pure=False))
        if len(pending) >= MAX_PENDING_BATCHES_PER_THREAD * thread_count:
            yield from wait_for_result(client, pending.popleft())
    while pending:
        yield from wait_for_result(client, pending.popleft())
