"""A job in a child process that ends with its parent, and that runs none of the caller's script."""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress


class BackgroundJob:
    """Runs a picklable `job` for its side effects. A failure of the child is not reported."""

    def __init__(self, job: Callable[[], object]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        assert self._process.stdin is not None
        self._pipe = self._process.stdin
        with suppress(OSError):
            # Pickled twice, so that the child drains the pipe before its slow imports.
            pickle.dump(pickle.dumps(job), self._pipe)
            self._pipe.flush()

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        """End the child, if it is still running."""
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._pipe.close()


def _run_job() -> None:
    gc.disable()  # the process ends with its one job
    payload = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    pickle.loads(payload)()
    os._exit(0)


def _exit_with_parent() -> None:
    """The pipe closes when the parent ends, even by SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    _run_job()
