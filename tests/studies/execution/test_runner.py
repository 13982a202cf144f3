import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest
from distributed import Client, LocalCluster

import cutline
from cutline.studies.execution.runner import ExecutionOptions, ReplicateRunner

IRIS = cutline.paper_table("iris")
LOOPBACK_OPTIONS = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
REPLICATE_COUNT = 60
STARTUP_TIMEOUT = 60  # seconds


def start_cluster(worker_count):
    return LocalCluster(n_workers=worker_count, threads_per_worker=1, **LOOPBACK_OPTIONS)


@pytest.fixture(scope="module")
def scheduler():
    with start_cluster(2) as cluster:
        yield cluster.scheduler_address


def make_task(kill_marker=None):
    """The nested function is pickled by value, so workers need not import this module."""
    parent_pid = os.getpid()

    def run_replicate(index):
        time.sleep(0.01)
        if kill_marker and index == 45 and os.getpid() != parent_pid and not kill_marker.exists():
            kill_marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return {"index": np.array(index), "pid": np.array(os.getpid())}

    return run_replicate


def collect_field(runner, task, field):
    return [int(result[field]) for result in runner.run_task(task, REPLICATE_COUNT)]


@pytest.mark.usefixtures("force_workers")
@pytest.mark.parametrize(
    "run_study",
    [
        partial(cutline.validate, IRIS, method="fisher", scheme="shinmura", select="forward"),
        partial(cutline.subsets, IRIS, method="fisher", resamples=8),
        partial(cutline.simulate, "fisher", replications=40),
    ],
)
def test_result_is_independent_of_execution(run_study, scheduler, tmp_path, caplog):
    expected = run_study(n_jobs=1).to_dict()
    assert run_study(n_jobs=2).to_dict() == expected
    assert run_study(scheduler=scheduler).to_dict() == expected
    for _ in range(2):
        assert run_study(n_jobs=1, checkpoint=tmp_path).to_dict() == expected
    assert run_study(n_jobs=1, seed=1).tidy() != run_study(n_jobs=1).tidy()
    assert "continues" not in caplog.text


def test_cluster_uses_every_worker(scheduler):
    pids = collect_field(ReplicateRunner(ExecutionOptions(scheduler=scheduler)), make_task(), "pid")
    assert len(set(pids)) == 2
    assert os.getpid() not in pids


@pytest.mark.usefixtures("force_workers")
@pytest.mark.parametrize("uses_cluster", [False, True])
def test_killed_worker_loses_no_replicate(scheduler, tmp_path, uses_cluster):
    runner = ReplicateRunner(ExecutionOptions(2, scheduler if uses_cluster else None))
    kill_marker = tmp_path / "killed"
    assert collect_field(runner, make_task(kill_marker), "index") == list(range(REPLICATE_COUNT))
    assert kill_marker.exists()


def test_invalid_option_on_cluster_raises_input_error(scheduler):
    with pytest.raises(cutline.InputError, match="priors is 'odd'"):
        cutline.validate(IRIS, method="fisher", priors="odd", scheduler=scheduler)


@pytest.fixture
def killable_cluster(tmp_path):
    """Yield a scheduler's address, and its process and a worker's, by role."""
    scheduler_file = tmp_path / "scheduler.json"
    options = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    options.append(f"--scheduler-file={scheduler_file}")
    role_options = {"scheduler": ["--port=0"], "worker": ["--no-nanny", "--nthreads=1"]}
    with ExitStack() as stack:
        processes = {}
        for role, extra_options in role_options.items():
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options]
            process = subprocess.Popen([*command, *extra_options], stderr=subprocess.DEVNULL)
            processes[role] = stack.enter_context(process)
            stack.callback(process.kill)
        with Client(scheduler_file=str(scheduler_file), set_as_default=False) as client:
            client.wait_for_workers(1, timeout=STARTUP_TIMEOUT)
            address = client.scheduler.address
        yield address, processes


@pytest.mark.parametrize(
    ("role", "message"), [("scheduler", "Dask"), ("worker", "no workers left")]
)
def test_lost_cluster_falls_back_to_local_process(
    killable_cluster, monkeypatch, caplog, role, message
):
    monkeypatch.setattr("cutline.runtime.cluster.WORKER_RESTART_TIMEOUT", 0.5)
    address, processes = killable_cluster
    runner = ReplicateRunner(ExecutionOptions(1, address))
    results = runner.run_task(make_task(), REPLICATE_COUNT)
    first = next(results)
    processes[role].kill()
    assert [int(result["index"]) for result in [first, *results]] == list(range(REPLICATE_COUNT))
    assert set(collect_field(runner, make_task(), "pid")) == {os.getpid()}  # a later stage
    [warning] = (text for text in caplog.messages if "continues on this machine" in text)
    assert message in warning


def test_scheduler_without_workers_raises(monkeypatch):
    monkeypatch.setattr("cutline.runtime.cluster.CONNECT_TIMEOUT", 1)
    with start_cluster(0) as cluster, pytest.raises(cutline.InputError, match="has no workers"):
        cutline.validate(IRIS, method="fisher", scheduler=cluster.scheduler_address)


def test_worker_without_this_version_raises():
    def change_version():
        from cutline.runtime import version

        version.compute_source_digest = lambda: "other"

    def block_import():
        sys.modules["cutline.runtime.version"] = None

    with start_cluster(1) as cluster, Client(cluster, set_as_default=False) as client:
        for break_worker in (change_version, block_import):
            client.run(break_worker)
            with pytest.raises(cutline.InputError, match="cannot import this version"):
                cutline.validate(IRIS, method="fisher", scheduler=cluster.scheduler_address)
