"""The number of CPUs that this process may use."""

import math
import os
from contextlib import suppress
from numbers import Integral
from pathlib import Path

from cutline.core.errors import InputError

CGROUP_DIRECTORY = Path("/sys/fs/cgroup")
# The files that hold a quota and its period, in cgroup v2 and in v1.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def check_n_jobs(n_jobs: int | None) -> int:
    """Return `n_jobs` as a nonzero int, with None as 1."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, (int, Integral)) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}; it must be a count, or -1 for all cores.")
    return int(n_jobs)


def resolve_worker_count(n_jobs: int | None) -> int:
    """Return the workers that `n_jobs` requests: -1 is every usable CPU, -2 all but one."""
    count = check_n_jobs(n_jobs)
    return count if count > 0 else max(count_usable_cpus() + 1 + count, 1)


def count_usable_cpus() -> int:
    """Return the CPUs of the affinity mask, limited by a container's cgroup quota.

    `joblib.cpu_count` does the same, but importing it takes longer than most searches.
    """
    cpu_count = os.process_cpu_count() or 1
    for file_names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no such file, or a quota of "max"
            text = " ".join((CGROUP_DIRECTORY / name).read_text() for name in file_names)
            quota, period = map(int, text.split())
            if quota > 0 and period > 0:
                return min(cpu_count, math.ceil(quota / period))
    return cpu_count
