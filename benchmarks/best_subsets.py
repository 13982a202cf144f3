"""The subset searches: every size of 19 columns against Gurobi, and wide tables."""

from functools import partial
from operator import attrgetter

import numpy as np

import cutline
from benchmarks.generators import generate_gaussians
from benchmarks.problems import Problem, read_numeric_problem
from benchmarks.timing import Speedup, time_once
from cutline.core.evaluation import count_errors
from cutline.core.results import ResultTable

REPEAT_COUNT = 3
PAIR_TIME_LIMIT = 300
GUROBI_COLUMNS = ["Gurobi claims", "recount", "columns used", "its bound", "finished", "s", "CPU s"]


def run_suite(settings):
    yield measure_all_sizes(settings)
    yield measure_wide_tables(settings)


def measure_all_sizes(settings):
    sample = cutline.cpd_stand_in().take_columns(range(6 if settings.quick else 19))
    search = partial(cutline.best_subsets, sample, time_limit=None)
    timing = min((time_once(search) for _ in range(REPEAT_COUNT)), key=attrgetter("seconds"))
    models = timing.value.models
    rows = [[model.size, model.errors, model.optimal] for model in models]
    columns = ["size", "errors", "proven"]
    note = f"All sizes: {timing.seconds:.2f} s, {timing.cpu_seconds:.2f} s of CPU."
    if not settings.baselines or "gurobi" in settings.baselines:
        from benchmarks.baselines import gurobi

        solve = partial(gurobi.solve_problem, sample.X, sample.positive, settings.time_limit)
        baselines = [time_once(partial(solve, max_features=model.size)) for model in models]
        columns += GUROBI_COLUMNS
        for row, baseline in zip(rows, baselines, strict=True):
            row += list_gurobi_cells(baseline, sample)
        note += f" {summarize_gurobi(baselines, timing, settings.time_limit)}"
    return ResultTable(f"Best subsets of {sample.X.shape[1]} columns", columns, rows, note)


def list_gurobi_cells(timing, sample):
    result = timing.value
    errors = count_errors(result.rule, sample) if result.rule else None
    used_count = np.count_nonzero(result.rule.coef) if result.rule else None
    cells = [result.claimed_errors, errors, used_count, result.lower_bound, result.is_optimal]
    return [*cells, timing.seconds, timing.cpu_seconds]


def summarize_gurobi(baselines, timing, time_limit):
    is_lower_bound = not all(baseline.value.is_optimal for baseline in baselines)
    seconds = sum(baseline.seconds for baseline in baselines)
    cpu_seconds = sum(baseline.cpu_seconds for baseline in baselines)
    return (
        f"Gurobi: {seconds:,.0f} s, {cpu_seconds:,.0f} s of CPU, with {time_limit:g} s for each "
        f"size. Speedup: {Speedup(seconds / timing.seconds, is_lower_bound)}; "
        f"by CPU, {Speedup(cpu_seconds / timing.cpu_seconds, is_lower_bound)}."
    )


def measure_wide_tables(settings):
    column_count = 200 if settings.quick else 5000
    problems = [Problem("Gaussians", *generate_gaussians(80, column_count, distance=12))]
    if settings.data_directory:
        paths = sorted((settings.data_directory / "microarray").glob("*.csv*"))
        problems += map(read_numeric_problem, paths)
    cutline.matryoshka(*generate_gaussians(10, 20))  # warm-up
    columns = ["table", "size", "best pair", "proven", "s", "CPU s"]
    columns += ["sets", "shuffled", "complete", "s", "CPU s"]
    rows = [measure_wide_table(problem) for problem in problems]
    note = "The split's time includes its shuffles."
    return ResultTable("The best pair, and the Matryoshka split", columns, rows, note)


def measure_wide_table(problem):
    *pair_times, pairs = time_once(
        partial(cutline.best_subsets, problem.X, problem.y, max_size=2, time_limit=PAIR_TIME_LIMIT)
    )
    *split_times, split = time_once(partial(cutline.matryoshka, problem.X, problem.y))
    pair_cells = [pairs.models[1].errors, pairs.optimal, *pair_times]
    split_cells = [len(split.models), split.shuffled_sets, split.complete, *split_times]
    return [problem.name, problem.size, *pair_cells, *split_cells]
