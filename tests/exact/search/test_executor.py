import os
import signal

import pytest
from enumeration import (
    generate_gaussians,
)

import cutline


def test_worker_loss_does_not_change_the_rule(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("cutline.exact.search.executor._MIN_REMOTE_WORK", 1)
    X, y = generate_gaussians(600, 5)
    local = cutline.solve(X, y)
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        worker_pids = list(client.run(os.getpid).values())[:1]

        def kill_worker_when_busy(_):
            if (
                worker_pids
                and client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 4
            ):
                os.kill(worker_pids.pop(), signal.SIGKILL)

        remote = cutline.solve(
            X, y, scheduler=cluster.scheduler_address, progress=kill_worker_when_busy
        )
    assert not worker_pids
    assert (remote.errors, remote.status, *remote.coef) == (local.errors, "optimal", *local.coef)


def test_scheduler_loss_continues_the_search_locally(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("cutline.exact.search.executor._MIN_REMOTE_WORK", 1)
    X, y = generate_gaussians(600, 5)
    expected = cutline.solve(X, y)
    cluster = distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    )

    def close_scheduler_when_busy(_):
        if cluster.scheduler.n_tasks > 4:
            cluster.sync(cluster.scheduler.close)

    with cluster, pytest.warns(RuntimeWarning, match="continued on this machine"):
        solution = cutline.solve(
            X, y, scheduler=cluster.scheduler_address, progress=close_scheduler_when_busy
        )
    assert (solution.status, solution.nodes) == ("optimal", expected.nodes)
    assert solution.coef.tolist() == expected.coef.tolist()
