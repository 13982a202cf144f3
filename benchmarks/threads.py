"""One thread against two by the clock, and 16 workers simulated from the counted work."""

import heapq
from contextlib import closing

import numpy as np

from benchmarks.census import read_census_problem
from benchmarks.generators import generate_gaussians
from benchmarks.problems import Problem, iterate_data_problems, read_numeric_problem
from benchmarks.settings import SHARED_DATA_DIRECTORY
from benchmarks.solver_runner import compute_speedup, load_cutline, run_solver
from benchmarks.timing import format_speedup, summarize_speedups
from cutline.core.results import ResultTable
from cutline.core.sample import make_sample
from cutline.exact.driver import Search
from cutline.exact.presolve.cost_scaling import scale_costs
from cutline.exact.problem import SearchGoal, build_problem
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchContext
from cutline.exact.statistics import SearchStatistics

COLUMN_COUNTS = (5, 7, 12)
SIMULATED_WORKERS = 16
TARGET_EFFICIENCY = 0.75
SIMULATED_TABLES = ("pima", "rice", "houseprices", "wage", "telco")
# The efficiency is reported after about 10 s and 30 s on two cores, or at an earlier proof.
SIMULATED_WORK = (10_000_000_000, 30_000_000_000)
QUICK_SIMULATED_WORK = (30_000_000, 90_000_000)


class SimulatingExecutor(TaskExecutor):
    """Runs the jobs, and list-schedules the work of each round on `SIMULATED_WORKERS`."""

    def __init__(self):
        super().__init__(n_jobs=-1)
        self.saved_work = 0  # the work of all rounds, minus their makespans

    def run_local_jobs(self, jobs, is_stopped):
        results = super().run_local_jobs(jobs, is_stopped)
        job_works = [get_job_work(result) for result in results]
        self.saved_work += sum(job_works) - compute_makespan(job_works, SIMULATED_WORKERS)
        return results

    def compute_efficiency(self, total_work):
        """Work that no job of a round has done counts as serial."""
        return total_work / SIMULATED_WORKERS / (total_work - self.saved_work)


def get_job_work(result):
    return int(result.counters["work"]) if hasattr(result, "counters") else result.work


def compute_makespan(job_works, worker_count):
    """Give each job, in order, to the first worker that is free, as a thread pool does."""
    finish_times = [0] * worker_count
    for work in job_works:
        heapq.heapreplace(finish_times, finish_times[0] + work)
    return max(finish_times)


def run_suite(settings):
    yield compare_thread_counts(settings)
    yield simulate_workers(settings)


def compare_thread_counts(settings):
    if settings.tables:
        problems = iterate_data_problems(settings)
    else:
        min_seconds = 0.02 if settings.quick else 0.6
        problems = (find_slow_problem(column_count, min_seconds) for column_count in COLUMN_COUNTS)
    rows = []
    speedups = []
    for problem in problems:
        serial, parallel = (
            run_solver(load_cutline(), problem.X, problem.y, settings.time_limit, n_jobs=n_jobs)
            for n_jobs in (1, 2)
        )
        speedups.append(compute_speedup(parallel, serial))
        is_same = is_same_rule(serial.rule, parallel.rule) if serial.is_optimal else None
        times = [serial.format_time(), parallel.format_time(), format_speedup(speedups[-1])]
        rows.append([problem.name, problem.size, *times, is_same])
    columns = ["table", "size", "1 thread", "2 threads", "speedup", "same rule"]
    return ResultTable("Seconds by number of threads", columns, rows, summarize_speedups(speedups))


def is_same_rule(first, second):
    return np.array_equal(first.coef, second.coef) and first.intercept == second.intercept


def find_slow_problem(column_count, min_seconds):
    """Add rows until two threads do not prove the table in `min_seconds`."""
    row_count = 100
    while True:
        X, y = generate_gaussians(row_count, column_count)
        if not load_cutline()(X, y, min_seconds, n_jobs=2).is_optimal:
            return Problem("Gaussians", X, y)
        row_count += row_count // column_count * 2


def simulate_workers(settings):
    work_limits = QUICK_SIMULATED_WORK if settings.quick else SIMULATED_WORK
    rows = [
        [problem.name, problem.size, *cells]
        for problem in load_simulated_problems(settings)
        for cells in simulate_search(problem, work_limits)
    ]
    columns = ["table", "size", "work, billions", "errors", "bound", "efficiency, %"]
    note = (
        f"The target is {TARGET_EFFICIENCY:.0%}. The simulation ignores memory bandwidth, and that "
        "the Python code in jobs holds the interpreter lock."
    )
    return ResultTable(f"Simulated schedule on {SIMULATED_WORKERS} workers", columns, rows, note)


def load_simulated_problems(settings):
    """Return the --tables, else those of `SIMULATED_TABLES` that exist, else generated ones."""
    if settings.tables:
        return list(iterate_data_problems(settings))
    directory = settings.data_directory or SHARED_DATA_DIRECTORY
    readers = {"tables": read_numeric_problem, "census": read_census_problem}
    problems = [
        read_problem(path)
        for name in SIMULATED_TABLES
        for subdirectory, read_problem in readers.items()
        if (path := directory / subdirectory / f"{name}.csv").exists()
    ]
    if problems and not settings.quick:
        return problems
    return [Problem("Gaussians", *generate_gaussians(1000, count)) for count in (8, 20)]


def simulate_search(table, work_limits):
    """Yield the work, the errors, the bound and the efficiency at each limit, up to a proof."""
    sample = make_sample(table.X, table.y)
    problem = build_problem(sample, scale_costs(sample).row_costs)
    with closing(SimulatingExecutor()) as executor:
        context = SearchContext(Termination(None, None), executor, SearchStatistics())
        search = Search(problem, SearchGoal(), context)
        for work_limit in work_limits:
            is_finished = search.advance_search(work_limit - search.work)
            errors = search.upper_bound + problem.objective_offset
            bound = search.lower_bound + problem.objective_offset
            yield search.work / 1e9, errors, bound, 100 * executor.compute_efficiency(search.work)
            if is_finished:
                return
