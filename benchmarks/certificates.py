"""The size of certificates, and the CPU time to search, to write and to check, on one thread."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cutline
from benchmarks.generators import generate_gaussians
from benchmarks.problems import Problem, iterate_data_problems, list_paper_models
from benchmarks.timing import measure_peak_megabytes, time_once
from cutline.core.results import ResultTable

COST_COLUMNS = ["steps", "MB", "search", "search and write", "check"]


class Measurement(NamedTuple):
    errors: float
    lower_bound: float
    costs: list[float]  # as in `COST_COLUMNS`


def run_suite(settings):
    with TemporaryDirectory() as directory:
        path = Path(directory, "proof")
        measure = partial(measure_certificate, path, settings.time_limit)
        measure(Problem("warm-up", *generate_gaussians(300, 4)))
        yield build_paper_table([measure(problem) for problem in list_paper_models()])
        rows = []
        for problem in iterate_problems(settings):
            errors, lower_bound, costs = measure(problem)
            rows.append([problem.name, problem.size, errors, lower_bound, *costs])
        columns = ["table", "size", "errors", "verified bound", *COST_COLUMNS]
        note = "A search that reaches the time limit certifies its lower bound."
        yield ResultTable("Certificates, in CPU seconds", columns, rows, note)
        if not settings.data_directory:
            rows = [measure_memory(path, count) for count in ((3,) if settings.quick else (6, 7))]
            columns = ["columns", "steps", "file", "search and write", "check"]
            yield ResultTable("Peak MB as the proof grows, on 300 rows", columns, rows)


def iterate_problems(settings):
    if settings.data_directory:
        return iterate_data_problems(settings)
    shapes = [(200, 3)] if settings.quick else [(500, 5), (100_000, 3)]
    return (Problem("Gaussians", *generate_gaussians(*shape)) for shape in shapes)


def build_paper_table(measurements):
    totals = map(sum, zip(*(measurement.costs for measurement in measurements), strict=True))
    proven_count = sum(errors == lower_bound for errors, lower_bound, _ in measurements)
    title = "The papers' models together, in CPU seconds"
    return ResultTable(title, ["verified optimal", *COST_COLUMNS], [[proven_count, *totals]])


def measure_certificate(path, time_limit, problem):
    options = {"time_limit": time_limit, "n_jobs": 1}
    search = time_once(partial(cutline.solve, problem.X, problem.y, **options))
    write = time_once(partial(cutline.certify, path, problem.X, problem.y, **options))
    check = time_once(partial(cutline.verify, path, problem.X, problem.y))
    verified = check.value
    seconds = [timing.cpu_seconds for timing in (search, write, check)]
    costs = [verified.steps, path.stat().st_size / 1e6, *seconds]
    return Measurement(verified.errors, verified.lower_bound, costs)


def measure_memory(path, column_count):
    X, y = generate_gaussians(300, column_count, distance=1)
    write = measure_peak_megabytes(partial(cutline.certify, path, X, y, time_limit=None, n_jobs=1))
    check = measure_peak_megabytes(partial(cutline.verify, path, X, y))
    return [column_count, cutline.verify(path, X, y).steps, path.stat().st_size / 1e6, write, check]
