"""The 78 models of iris and the bank notes, one warm call for each."""

import time
from operator import itemgetter

import cutline
from benchmarks.problems import list_paper_models
from benchmarks.solver_runner import load_baselines, load_cutline, load_prototype, run_solver
from benchmarks.timing import Speedup, time_fastest
from cutline.core.results import ResultTable

ESTIMATORS = ("MinErrorDiscriminant", "RevisedIPOLDF", "RevisedIPLPOLDF", "RevisedLPOLDF", "IPOLDF")


def run_suite(settings):
    models = list_paper_models()[2:4] if settings.quick else list_paper_models()
    solvers = {"cutline": load_cutline()} | load_prototype(settings) | load_baselines(settings)
    passes = {
        name: time_fastest_pass(solver, models, settings.time_limit)
        for name, solver in solvers.items()
    }
    cutline_seconds, cutline_results = passes["cutline"]
    minima = [result.errors for result in cutline_results]
    rows = []
    for name, (seconds, results) in passes.items():
        finished_count = sum(result.is_optimal for result in results)
        match_count = count_matches([result.errors for result in results], minima)
        speedup = Speedup(seconds / cutline_seconds, is_lower_bound=finished_count < len(models))
        rows.append([name, seconds, str(speedup), finished_count, match_count])
    yield ResultTable(
        f"The {len(models)} models of the papers",
        ["solver", "seconds in all", "cutline's speedup", "finished", "same count as cutline"],
        rows,
        f"The time limit is {settings.time_limit:g} s a model. The minima sum to {sum(minima)}.",
    )
    yield ResultTable(
        "The same models through the estimators",
        ["estimator", "microseconds a fit", "times cutline.solve", "reach the minimum"],
        [measure_estimator(name, models, minima, cutline_seconds) for name in ESTIMATORS],
    )


def time_fastest_pass(solver, models, time_limit):
    """Repeat passes over `models` for a second; return the seconds and runs of the fastest."""
    passes = []
    start_time = time.perf_counter()
    while time.perf_counter() - start_time < 1:
        results = [run_solver(solver, model.X, model.y, time_limit, budget=0) for model in models]
        passes.append((sum(result.seconds for result in results), results))
    return min(passes, key=itemgetter(0))


def measure_estimator(name, models, minima, solve_seconds):
    def fit_models():
        return [getattr(cutline, name)().fit(model.X, model.y).errors_ for model in models]

    fit_models()
    seconds, _, errors = time_fastest(fit_models)
    return [
        name,
        1e6 * seconds / len(models),
        seconds / solve_seconds,
        count_matches(errors, minima),
    ]


def count_matches(counts, minima):
    return sum(count == minimum for count, minimum in zip(counts, minima, strict=True))
