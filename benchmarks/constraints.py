"""Constrained searches on the census, against the unconstrained search and the big-M model."""

import statistics
from functools import partial
from typing import NamedTuple

import click
import numpy as np

import cutline
from benchmarks.baselines.result import UnsupportedProblemError
from benchmarks.census import load_problems
from benchmarks.solver_runner import load_baselines, load_cutline
from benchmarks.timing import time_fastest
from cutline.core.evaluation import find_misclassified
from cutline.core.formulation import make_formulation
from cutline.core.results import ResultTable
from cutline.core.sample import make_sample

TIMING_BUDGET = 0.1  # seconds of repeats for a fast search
# The big-M model gets this multiple of cutline's time, which is twice the target ratio.
BASELINE_TIME_FACTOR = 200
BASELINE_BUDGET = 60.0  # seconds for all runs of a baseline, unless --tables selects tables
# The searches with constraints get this multiple of the short limit.
CONSTRAINED_TIME_FACTOR = 3


class Run(NamedTuple):
    table: str
    case: str
    objective: float
    seconds: float
    is_optimal: bool
    slowdown: float  # relative to the unconstrained search


def run_suite(settings):
    """Only tables whose unconstrained minimum is proven within the short census limit count."""
    load_cutline()
    short_limit, long_limit = settings.census_limits
    runs = []
    for problem in load_problems(settings):
        seconds, solution = time_search(problem, short_limit, {})
        if not solution.optimal:
            continue
        click.echo(f"constraints: {problem.name}", err=True)
        for case, options in list_cases(problem).items():
            case_seconds, result = time_search(
                problem, CONSTRAINED_TIME_FACTOR * short_limit, options
            )
            slowdown = case_seconds / seconds
            run = Run(
                problem.name, case, result.objective_value, case_seconds, result.optimal, slowdown
            )
            runs.append((problem, options, run))
    if not runs:
        return
    columns = ["table", "case", "objective", "seconds", "proven", "time / unconstrained"]
    yield ResultTable("Constrained searches", columns, [list(run) for *_, run in runs])
    yield build_slowdown_table([run for *_, run in runs])
    for name, solver in load_baselines(settings, default=("gurobi",)).items():
        budget = np.inf if settings.tables else BASELINE_BUDGET
        yield build_baseline_table(name, solver, runs, long_limit, budget)


def list_cases(problem):
    """The signs are those of the differences of the class means, as a clinician might expect."""
    differences = problem.X[problem.y == 1].mean(axis=0) - problem.X[problem.y == 0].mean(axis=0)
    signs = np.sign(differences).astype(int).tolist()
    return {
        "youden": {"objective": "youden"},
        "sensitivity 0.9": {"min_sensitivity": 0.9},
        "specificity 0.98": {"min_specificity": 0.98},
        "signs": {"signs": signs},
        "sensitivity 0.9, signs": {"min_sensitivity": 0.9, "signs": signs},
    }


def time_search(problem, time_limit, options):
    search = partial(cutline.solve, problem.X, problem.y, time_limit=time_limit, **options)
    seconds, _, solution = time_fastest(search, TIMING_BUDGET)
    return seconds, solution


def build_slowdown_table(runs):
    rows = []
    for case in [*dict.fromkeys(run.case for run in runs), "all"]:
        selected = [run for run in runs if case in (run.case, "all")]
        slowdown = statistics.geometric_mean(run.slowdown for run in selected)
        rows.append([case, len(selected), sum(run.is_optimal for run in selected), slowdown])
    note = "A search that is not proven counts at its limit. The target is 3 or less."
    columns = ["case", "tables", "proven", "time / unconstrained"]
    return ResultTable("Geometric means", columns, rows, note)


def build_baseline_table(name, solver, runs, max_time_limit, budget):
    """Run the baseline on the proven cases, fastest first, until `budget` seconds are spent."""
    rows = []
    speedups = []
    for problem, options, run in sorted(runs, key=lambda entry: entry[-1].seconds):
        if not run.is_optimal or budget <= 0:
            continue
        time_limit = min(BASELINE_TIME_FACTOR * run.seconds, max_time_limit)
        try:
            seconds, _, result = time_fastest(
                partial(solver, problem.X, problem.y, time_limit, **options), 0
            )
        except UnsupportedProblemError:
            continue
        budget -= seconds
        speedups.append(min(seconds, time_limit) / run.seconds)
        speedup = f"{'' if result.is_optimal else '>= '}{speedups[-1]:.3g}"
        objective = recount_objective(result.rule, problem, options)
        rows.append([run.table, run.case, run.objective, objective, speedup])
    mean = f"{statistics.geometric_mean(speedups):.3g}" if speedups else "undefined"
    note = f"The geometric mean of the speedups is at least {mean}. The target is 100."
    columns = ["table", "case", "objective", f"objective of {name}", "speedup"]
    return ResultTable(f"The big-M model on {name}", columns, rows, note)


def recount_objective(rule, problem, options):
    if rule is None:
        return "no rule"
    sample = make_sample(problem.X, problem.y)
    formulation = make_formulation(sample, **options)
    is_misclassified = find_misclassified(rule, sample.X, sample.positive)
    if formulation.floor and not formulation.floor.is_met(sample, is_misclassified):
        return "violates the floor"
    return formulation.compute_objective_value(sample, is_misclassified)
