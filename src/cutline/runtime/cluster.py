"""The connection to a Dask cluster, which the exact search and the studies share."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from cutline.core.errors import InputError
from cutline.runtime.version import compute_source_digest

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_TIMEOUT = 10  # seconds
CLOSE_TIMEOUT = 2  # seconds; a dead scheduler never confirms
POLL_INTERVAL = 1.0  # seconds between checks of the cluster while a task is pending
WORKER_RESTART_TIMEOUT = 5.0  # seconds without workers, in which Dask may restart one


class ClusterError(InputError):
    """The scheduler is unreachable, or has no worker that can run a task."""


@contextmanager
def connect_client(address: str) -> Iterator[Client]:
    """Yield a client of the scheduler at `address`, whose workers all run this source code."""
    # Without an address, Dask would start a cluster of its own or use a configured one.
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"scheduler is {address!r}; it must be an address, as in tcp://HOST:8786.")
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'cutline[dask]'.") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        _check_workers(client, address)
        yield client
    finally:
        # Dask logs a traceback when it cancels its attempt to reconnect to a dead scheduler.
        with suppress(OSError), silence_logging_cmgr(logging.CRITICAL):
            client.close(timeout=CLOSE_TIMEOUT)


def count_worker_threads(client: Client) -> int:
    """Return the cluster's thread count, or raise `ClusterError` if the scheduler is lost."""
    scheduler = client.scheduler
    if client.status == "running" and scheduler is not None:
        with suppress(OSError):
            return sum(client.sync(scheduler.ncores, callback_timeout=CONNECT_TIMEOUT).values())
    raise ClusterError("The Dask scheduler stopped responding.")


def wait_for_result(client: Client, future: Future[Any]) -> Any:
    """Return the result of `future`; raise `ClusterError` if the cluster cannot deliver it."""
    from concurrent.futures import CancelledError

    deadline = time.monotonic() + WORKER_RESTART_TIMEOUT
    while True:
        try:
            return future.result(timeout=POLL_INTERVAL)
        except CancelledError:
            raise ClusterError("The Dask scheduler stopped, or canceled the tasks.") from None
        except OSError:  # a timeout, or a closed connection
            if future.status == "error":  # the task's own exception
                raise
        if count_worker_threads(client):
            deadline = time.monotonic() + WORKER_RESTART_TIMEOUT
        elif time.monotonic() > deadline:
            raise ClusterError("The Dask scheduler has no workers left.")


def _check_workers(client: Client, address: str) -> None:
    """Reject workers that cannot import this version, on which a task would wait forever."""
    try:
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT)
    except TimeoutError:
        raise ClusterError(f"The Dask scheduler at {address} has no workers.") from None
    try:
        digests = client.run(compute_source_digest, on_error="return")
    except OSError as error:
        raise ClusterError(f"Cannot reach the Dask workers at {address}: {error}") from None
    incompatible_workers = [
        worker
        for worker, digest in digests.items()
        # An OSError is a worker that has just died, which the scheduler replaces or drops.
        if digest != compute_source_digest() and not isinstance(digest, OSError)
    ]
    if incompatible_workers:
        raise ClusterError(
            f"{len(incompatible_workers)} of {len(digests)} Dask workers at {address} cannot "
            f"import this version of cutline, among them {incompatible_workers[0]}. Install the "
            "same version on every machine, and restart the workers."
        )
