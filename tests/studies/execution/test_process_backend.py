import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

EXIT_TIMEOUT = 30  # seconds; generous, for a loaded machine

# Prints a line once a worker has returned a result, and then runs until it is signaled.
STUDY_SCRIPT = """
import os, time
from cutline.studies.execution.process_backend import run_locally

def get_pid(index):
    time.sleep(0.05)
    return os.getpid()

is_announced = False
for pid in run_locally(get_pid, range(100_000), n_jobs=2):
    if pid != os.getpid() and not is_announced:
        is_announced = True
        print("workers are running", flush=True)
"""


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_worker_outlives_signaled_parent(signal_name):
    command = [sys.executable, "-c", STUDY_SCRIPT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert parent.stdout.readline()
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(getattr(signal, signal_name))
        parent.wait(EXIT_TIMEOUT)
    deadline = time.monotonic() + EXIT_TIMEOUT
    while any(map(is_running, children)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(children) >= 2
    assert not any(map(is_running, children))
