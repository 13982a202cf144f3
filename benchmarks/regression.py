"""The current code against --commit, on a short version of each kind of job."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks import jobs
from benchmarks.generators import generate_gaussians
from benchmarks.problems import select_table_paths
from benchmarks.settings import SHARED_DATA_DIRECTORY
from benchmarks.startup import FIT_ARGUMENTS
from benchmarks.timing import time_interleaved
from benchmarks.versions import VersionWorker, export_commit, get_current_version
from cutline.core.results import ResultTable

JOB_NAMES = (
    "models", "tables", "rows", "best_subsets", "classical", "study", "reading", "startup",
    "compilation",
)  # fmt: skip
PUBLIC_TABLES = ("haberman", "transfusion", "banknote_auth", "breast_w", "bupa")
BUDGET = 5  # seconds of repeats for each job and version
MAX_TIME_RATIO = 1.05


def run_suite(settings):
    if unknown := set(settings.jobs).difference(JOB_NAMES):
        raise click.UsageError(f"No job {min(unknown)!r}. Choose from {', '.join(JOB_NAMES)}.")
    versions = (get_current_version(), export_commit(settings))
    workers = [VersionWorker(version) for version in versions]
    rows = []
    with TemporaryDirectory() as directory:
        for name in settings.jobs or JOB_NAMES:
            click.echo(f"regression: {name}", err=True)
            if name == "compilation":
                calls = [partial(item.run_with_empty_cache, *FIT_ARGUMENTS) for item in versions]
                rows.append(compare_calls(name, calls, budget=0))
                continue
            if name == "startup":
                calls = [partial(version.run_python, *FIT_ARGUMENTS) for version in versions]
            elif job := make_worker_job(name, settings, Path(directory)):
                calls = [partial(worker.run_job, *job) for worker in workers]
            else:
                rows.append([name, None, None, None, None, "skipped: no data"])
                continue
            for call in calls:  # compiles kernels and builds the input
                call()
            rows.append(compare_calls(name, calls, budget=0 if settings.quick else BUDGET))
    yield ResultTable(
        f"The current code against {settings.commit}",
        ["job", "current s", "commit s", "current / commit", "same result", "remark"],
        rows,
        f"The fastest of interleaved runs. A ratio above {MAX_TIME_RATIO} is marked as slower.",
    )


def make_worker_job(name, settings, directory):
    """Return a function of `jobs` and its arguments, or None if the job's data are absent."""
    quick = settings.quick
    match name:
        case "models":
            return (jobs.solve_paper_models,)
        case "tables":
            tables_directory = (settings.data_directory or SHARED_DATA_DIRECTORY) / "tables"
            if not tables_directory.is_dir():
                return None
            names = settings.tables or (PUBLIC_TABLES[:1] if quick else PUBLIC_TABLES)
            return jobs.solve_stored_tables, select_table_paths(tables_directory, names)
        case "rows":
            return jobs.solve_gaussians, 5000 if quick else 1_000_000, 2
        case "best_subsets":
            return jobs.find_best_subsets, 4 if quick else 14
        case "classical":
            return jobs.fit_classical_methods, 200 if quick else 20_000, 10
        case "study":
            return jobs.run_validation, 1 if quick else 20
        case "reading":
            return jobs.read_table, write_csv(directory / "table.csv", 1000 if quick else 300_000)


def write_csv(path, row_count):
    X, y = generate_gaussians(row_count, 10)
    header = ",".join([*(f"x{column + 1}" for column in range(X.shape[1])), "y"])
    np.savetxt(path, np.c_[X, y], "%.6g", ",", header=header, comments="")
    return path


def compare_calls(name, calls, budget):
    current, baseline = time_interleaved(*calls, budget=budget)
    ratio = current.seconds / baseline.seconds
    is_same = None if current.value is None else current.value == baseline.value
    remark = "SLOWER" if ratio > MAX_TIME_RATIO else ""
    return [name, current.seconds, baseline.seconds, ratio, is_same, remark]
