import pytest

from cutline.studies.execution import process_backend


@pytest.fixture
def force_workers(monkeypatch):
    """Use two worker processes however short the study is, unless `n_jobs` is 1."""

    def choose_worker_count(replicate_seconds, replicate_count, n_jobs):
        return 0 if n_jobs == 1 else 2

    monkeypatch.setattr(process_backend, "WARM_START_SECONDS", 0)
    monkeypatch.setattr(process_backend, "choose_worker_count", choose_worker_count)
