"""Real tables as users would fit them: errors and bounds at a short and a long time limit."""

import statistics
from typing import NamedTuple

import click
import numpy as np

import cutline
from benchmarks.generators import COLUMN_TYPES, generate_mixed_table
from benchmarks.problems import Problem, select_table_paths
from benchmarks.settings import SHARED_DATA_DIRECTORY
from benchmarks.solver_runner import (
    COMMIT_BASELINE,
    SolverRun,
    describe_disagreement,
    load_baselines,
    load_cutline,
    run_solver,
)
from cutline.core.results import ResultTable

CURRENT = "current"
GENERATED = "generated"  # as --tables, selects seeded tables in place of the census
GENERATED_COUNT = 12
MAX_PROVABLE_FEATURES = 11  # every table of up to this many should be proven
TARGET_BOUND_FRACTION = 0.87


class RunPair(NamedTuple):
    short: SolverRun
    long: SolverRun


class TableResult(NamedTuple):
    problem: Problem
    runs: dict[str, RunPair]  # by solver


def run_suite(settings):
    problems = load_problems(settings)
    if not problems:
        return
    solvers = {CURRENT: load_cutline()} | load_baselines(settings, default=(COMMIT_BASELINE,))
    solvers.pop("depth", None)  # it reports nothing until it finishes
    results = []
    for problem in problems:
        click.echo(f"census: {problem.name}", err=True)
        runs = {
            name: run_at_both_limits(solver, problem, *settings.census_limits)
            for name, solver in solvers.items()
        }
        results.append(TableResult(problem, runs))
    yield build_detail_table(results, settings)
    yield build_summary_table(results, settings)
    yield build_target_table(results, settings)


def load_problems(settings):
    if settings.tables == (GENERATED,):
        return [generate_problem(seed) for seed in range(2 if settings.quick else GENERATED_COUNT)]
    directory = (settings.data_directory or SHARED_DATA_DIRECTORY) / "census"
    if not directory.is_dir():
        click.echo(f"census: skipped, because {directory} does not exist.", err=True)
        return []
    paths = select_table_paths(directory, settings.tables)
    return [read_census_problem(path) for path in (paths[:2] if settings.quick else paths)]


def read_census_problem(path):
    """Read as `cutline fit` does, which dummy-codes the text columns."""
    dataset = cutline.read_dataset(path, "y")
    return Problem(path.stem, dataset.X, np.unique(dataset.y, return_inverse=True)[1])


def generate_problem(seed):
    rng = np.random.default_rng(seed)
    column_types = tuple(rng.choice(COLUMN_TYPES, rng.integers(4, 13)))
    row_count = int(rng.choice([200, 600, 2000, 6000]))
    return Problem(f"seed {seed}", *generate_mixed_table(row_count, column_types, seed))


def run_at_both_limits(solver, problem, short_limit, long_limit):
    short = run_solver(solver, problem.X, problem.y, short_limit)
    if short.is_optimal:
        return RunPair(short, short)
    return RunPair(short, run_solver(solver, problem.X, problem.y, long_limit))


def build_detail_table(results, settings):
    fields = ("errors", "bound", "seconds")
    columns = [f"{field} at {limit:g} s" for limit in settings.census_limits for field in fields]
    rows = []
    for problem, runs in results:
        for name, pair in runs.items():
            cells = [
                cell for run in pair for cell in (run.errors, run.lower_bound, run.format_time())
            ]
            disagreement = describe_disagreement(
                runs[CURRENT].long, pair.long.errors, pair.long.is_optimal
            )
            rows.append([problem.name, problem.size, name, *cells, disagreement])
    note = f"The commit is {settings.commit}. A big-M bound holds only for rules within its M."
    return ResultTable(
        "The census", ["table", "size", "solver", *columns, "disagreement"], rows, note
    )


def compute_mean_bound_fraction(runs):
    """Average the bound divided by the errors. A run that gave no rule counts as 0."""
    return statistics.fmean(
        1.0 if run.errors == 0 else (run.lower_bound or 0) / (run.errors or np.inf) for run in runs
    )


def build_summary_table(results, settings):
    rows = []
    for name in results[0].runs:
        for index, limit in enumerate(settings.census_limits):
            runs = [result.runs[name][index] for result in results]
            proven_count = sum(run.is_optimal for run in runs)
            rows.append([name, limit, proven_count, 100 * compute_mean_bound_fraction(runs)])
    columns = ["solver", "seconds", "proven", "mean bound, % of errors"]
    return ResultTable(f"Summary of {len(results)} tables", columns, rows)


def build_target_table(results, settings):
    short, long = (f"{limit:g} s" for limit in settings.census_limits)
    narrow = [result for result in results if result.problem.X.shape[1] <= MAX_PROVABLE_FEATURES]
    rows = [
        check_target(
            f"Up to {MAX_PROVABLE_FEATURES} features: proven in {long}", narrow, is_proven
        ),
        check_target(f"Proven, or the bound rises from {short} to {long}", results, is_progressing),
    ]
    if COMMIT_BASELINE in results[0].runs:
        rows += [
            check_target(
                f"Bound at {short} >= the commit's at {long}", results, has_stronger_bound
            ),
            check_target("Errors <= the commit's at both limits", results, has_no_more_errors),
        ]
    fraction = compute_mean_bound_fraction(result.runs[CURRENT].long for result in results)
    note = (
        f"At {long} the bound averages {fraction:.1%} of the errors; "
        f"the target is {TARGET_BOUND_FRACTION:.0%}."
    )
    return ResultTable("Targets", ["target", "met", "of", "missed on"], rows, note)


def check_target(description, results, is_met):
    missed = [result.problem.name for result in results if not is_met(result.runs)]
    return [description, len(results) - len(missed), len(results), ", ".join(missed)]


def is_proven(runs):
    return runs[CURRENT].long.is_optimal


def is_progressing(runs):
    return is_proven(runs) or runs[CURRENT].long.lower_bound > runs[CURRENT].short.lower_bound


def has_stronger_bound(runs):
    return runs[CURRENT].short.lower_bound >= runs[COMMIT_BASELINE].long.lower_bound


def has_no_more_errors(runs):
    pairs = zip(runs[CURRENT], runs[COMMIT_BASELINE], strict=True)
    return all(current.errors <= baseline.errors for current, baseline in pairs)
