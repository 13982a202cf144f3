import itertools

import pytest
from enumeration import generate_gaussians

import cutline
from cutline.core.sample import make_sample
from cutline.exact import precompilation
from cutline.exact.options import SearchOptions
from cutline.exact.postsolve import max_margin
from cutline.exact.solve import minimize_errors
from cutline.runtime import background


@pytest.fixture
def started_jobs(monkeypatch):
    """Replace the child processes by jobs that run when they are awaited."""
    jobs = []

    class RecordedJob:
        def __init__(self, job):
            self.wait = job
            self.is_closed = False
            jobs.append(self)

        def close(self):
            self.is_closed = True

    monkeypatch.setattr(background, "BackgroundJob", RecordedJob)
    return jobs


def solve_table(monkeypatch, compilation_counts, n_jobs=2):
    monkeypatch.setattr(precompilation, "get_compilation_count", compilation_counts.__next__)
    return cutline.solve(*generate_gaussians(300, 4), n_jobs=n_jobs)


def test_only_cold_search_starts_jobs_and_result_is_unchanged(monkeypatch, started_jobs):
    warm = solve_table(monkeypatch, itertools.repeat(0))
    assert not started_jobs
    cold = solve_table(monkeypatch, itertools.count())
    assert started_jobs
    assert all(job.is_closed for job in started_jobs)
    assert (cold.coef.tolist(), cold.nodes) == (warm.coef.tolist(), warm.nodes)


def test_single_thread_starts_no_job(monkeypatch, started_jobs):
    solve_table(monkeypatch, itertools.count(), n_jobs=1)
    assert not started_jobs


def test_unwritable_cache_starts_no_job(monkeypatch, started_jobs):
    monkeypatch.setattr(precompilation, "has_writable_cache", lambda: False)
    solve_table(monkeypatch, itertools.count())
    assert not started_jobs


def test_jobs_compile_the_postsolve_for_the_types_that_a_search_passes(monkeypatch, started_jobs):
    solve_table(monkeypatch, itertools.count())
    started_jobs[0].wait()
    for kernel in (max_margin._compute_column_scales, max_margin._assign_sides):
        assert len(kernel.signatures) == 1


def test_search_with_one_engine_starts_a_postsolve_job(monkeypatch, started_jobs):
    monkeypatch.setattr(precompilation, "get_compilation_count", itertools.count().__next__)
    calls = []
    monkeypatch.setattr(precompilation, "_run_postsolve", calls.append)
    sample = make_sample(*generate_gaussians(40, 2))
    minimize_errors(sample, SearchOptions(engine="conflicts", n_jobs=2))
    (job,) = started_jobs
    job.wait()
    assert len(calls) == 1
