import pytest

from cutline.core.errors import InputError
from cutline.runtime import cpus


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 16),
        ({"cpu.max": "max 100000\n"}, 16),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "6400000 100000\n"}, 16),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_worker_count_respects_cgroup_quota(files, expected, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cpus, "CGROUP_DIRECTORY", tmp_path)
    monkeypatch.setattr("os.process_cpu_count", lambda: 16)
    assert cpus.resolve_worker_count(-1) == expected
    assert cpus.resolve_worker_count(-2) == max(expected - 1, 1)
    assert cpus.resolve_worker_count(20) == 20
    assert cpus.resolve_worker_count(None) == 1


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_invalid_n_jobs_raises_input_error(n_jobs):
    with pytest.raises(InputError, match="n_jobs"):
        cpus.resolve_worker_count(n_jobs)
