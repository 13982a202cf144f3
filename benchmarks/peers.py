"""The tables of --data against the fastest baseline on each."""

from benchmarks.problems import iterate_data_problems
from benchmarks.solver_runner import (
    compute_speedup,
    describe_disagreement,
    load_baselines,
    load_cutline,
    run_solver,
)
from benchmarks.timing import format_speedup, summarize_speedups
from cutline.core.results import ResultTable


def run_suite(settings):
    baselines = load_baselines(settings)
    rows = []
    speedups = []
    for problem in iterate_data_problems(settings):
        run = run_solver(load_cutline(), problem.X, problem.y, settings.time_limit)
        time_limit = min(settings.time_limit, settings.max_ratio * run.seconds)
        baseline_runs = run_baselines(baselines, problem, time_limit)
        speedups.append(compute_min_speedup(run, baseline_runs.values()))
        disagreements = [
            f"{name}: {text}"
            for name, baseline in baseline_runs.items()
            if (text := describe_disagreement(run, baseline.errors, baseline.is_optimal))
        ]
        times = [timed_run.format_time() for timed_run in (run, *baseline_runs.values())]
        summary = [format_speedup(speedups[-1]), "; ".join(disagreements)]
        rows.append([problem.name, problem.size, run.errors, *times, *summary])
    yield ResultTable(
        "Seconds to the minimum, against the fastest baseline",
        ["table", "size", "errors", "cutline", *baselines, "speedup", "disagreement"],
        rows,
        f"A baseline stops at {settings.time_limit:g} s, at {settings.max_ratio:g} times cutline's "
        f"time, or when it is slower than another baseline. {summarize_speedups(speedups)}",
    )


def run_baselines(baselines, problem, time_limit):
    """Only the fastest counts, so each that finishes lowers the limit of the later ones."""
    runs = {}
    for name, solver in baselines.items():
        runs[name] = run_solver(solver, problem.X, problem.y, time_limit, budget=0.05)
        if runs[name].is_optimal:
            time_limit = min(time_limit, runs[name].seconds)
    return runs


def compute_min_speedup(run, baseline_runs):
    speedups = filter(None, (compute_speedup(run, baseline) for baseline in baseline_runs))
    return min(speedups, key=lambda speedup: (speedup.is_lower_bound, speedup.value), default=None)
