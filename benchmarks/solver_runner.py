"""Loads solvers, runs them on a table under a time limit, and recounts what they return."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import NamedTuple

import click

from benchmarks import jobs
from benchmarks.baselines import cutline_versions, prototype
from benchmarks.baselines.result import SolverResult, UnsupportedProblemError
from benchmarks.generators import generate_gaussians
from benchmarks.settings import Settings
from benchmarks.timing import Speedup, time_fastest
from benchmarks.versions import export_commit
from cutline.core.evaluation import count_errors
from cutline.core.rule import LinearRule
from cutline.core.sample import make_sample
from cutline.kernels.compilation import notify_on_compilation

Solver = Callable[..., SolverResult]

EXTERNAL_SOLVERS = ("gurobi", "highs", "scip", "depth")
COMMIT_BASELINE = "commit"
NO_BASELINE = "none"


class SolverRun(NamedTuple):
    seconds: float | None  # at most the time limit if unfinished; None if the table was rejected
    is_optimal: bool = False
    errors: float | None = None  # the recount of its rule, or its own count if it gives no rule
    lower_bound: float | None = None
    remark: str = ""
    rule: LinearRule | None = None

    def format_time(self) -> str:
        if self.seconds is None:
            return self.remark
        prefix = "" if self.is_optimal else "> "
        suffix = f" ({self.remark})" if self.remark else ""
        return f"{prefix}{self.seconds:.3g}{suffix}"


def run_solver(
    solver: Solver, X, y, time_limit: float, budget: float = 0.3, **options
) -> SolverRun:
    """Time the fastest of as many calls as fit in `budget` seconds, and at least one."""
    compilations = []
    call = partial(solver, X, y, time_limit, **options)
    try:
        with notify_on_compilation(lambda: compilations.append(True)):
            seconds, _, result = time_fastest(call, min(budget, time_limit / 2))
    except UnsupportedProblemError as error:
        return SolverRun(None, remark=str(error))
    if compilations:  # the time includes compiling a kernel that the warm-up did not reach
        return run_solver(solver, X, y, time_limit, budget, **options)
    errors = count_errors(result.rule, make_sample(X, y)) if result.rule else result.claimed_errors
    remark = ""
    if errors != result.claimed_errors:
        if solver is cutline_versions.solve_problem:
            raise AssertionError(f"cutline claims {result.claimed_errors} errors, not {errors}")
        remark = f"claims {result.claimed_errors}" if result.is_optimal else ""
    seconds = (result.seconds or seconds) if result.is_optimal else min(seconds, time_limit)
    return SolverRun(seconds, result.is_optimal, errors, result.lower_bound, remark, result.rule)


def compute_speedup(run: SolverRun, baseline: SolverRun) -> Speedup | None:
    """Return None if `run` did not finish, or if the baseline rejected the table."""
    if not run.is_optimal or baseline.seconds is None:
        return None
    return Speedup(baseline.seconds / run.seconds, is_lower_bound=not baseline.is_optimal)


def describe_disagreement(run: SolverRun, other_errors: float | None, is_proven: bool) -> str:
    """Describe any contradiction between cutline's `run` and another count on the same table."""
    if other_errors is not None and other_errors < run.lower_bound:
        return f"{other_errors:g} is BELOW CUTLINE'S BOUND"
    return f"false optimum {other_errors:g}" if is_proven and other_errors > run.errors else ""


@cache
def load_cutline() -> Solver:
    jobs.warm_up_search()
    return cutline_versions.solve_problem


def load_baselines(settings: Settings, default=EXTERNAL_SOLVERS) -> dict[str, Solver]:
    """Return the warmed-up solvers of --baselines, or of `default` if it is not given."""
    names = [name for name in settings.baselines or default if name != NO_BASELINE]
    choices = (*EXTERNAL_SOLVERS, COMMIT_BASELINE)
    if unknown := set(names).difference(choices):
        raise click.UsageError(f"No baseline {min(unknown)!r}. Choose from {', '.join(choices)}.")
    return {name: _load_baseline(name, settings) for name in names}


@cache
def load_prototype(settings: Settings) -> dict[str, Solver]:
    """Return the prototype by name, or nothing if --prototype is not given."""
    if settings.prototype_directory is None:
        return {}
    kernel_cache = settings.output_directory / "prototype-cache"
    return {"prototype": prototype.load_solver(settings.prototype_directory, kernel_cache)}


def load_reference_solvers(settings: Settings) -> dict[str, Solver]:
    """Return the prototype and the commit baseline, each only if it is requested."""
    solvers = dict(load_prototype(settings))
    if COMMIT_BASELINE in settings.baselines:
        solvers[COMMIT_BASELINE] = _load_baseline(COMMIT_BASELINE, settings)
    return solvers


@cache
def _load_baseline(name: str, settings: Settings) -> Solver:
    if name == COMMIT_BASELINE:
        return cutline_versions.load_solver(export_commit(settings))
    try:
        solver = import_module(f"benchmarks.baselines.{name}").solve_problem
    except ModuleNotFoundError as error:
        raise click.UsageError(f"{error}. Install the baselines: pip install '.[bench]'") from None
    solver(*generate_gaussians(20, 2), time_limit=5)
    return solver
