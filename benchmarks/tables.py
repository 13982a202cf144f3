"""The tables of --data: cutline's proof, the listed optimum, and any reference solvers."""

from benchmarks.problems import iterate_data_problems
from benchmarks.solver_runner import (
    compute_speedup,
    describe_disagreement,
    load_cutline,
    load_reference_solvers,
    run_solver,
)
from benchmarks.timing import format_speedup, summarize_speedups
from cutline.core.results import ResultTable

SLOW_SECONDS = 0.1  # tables on which a reference takes longer get their own summary


def run_suite(settings):
    references = load_reference_solvers(settings)
    speedups = {name: [] for name in references}
    slow_speedups = {name: [] for name in references}
    rows = []
    for problem in iterate_data_problems(settings):
        run = run_solver(load_cutline(), problem.X, problem.y, settings.time_limit)
        disagreements = [describe_disagreement(run, problem.best_known_errors, problem.is_proven)]
        row = [problem.name, problem.size, problem.best_known_errors]
        row += [run.errors, run.lower_bound, run.format_time()]
        for name, solver in references.items():
            reference = run_solver(solver, problem.X, problem.y, settings.time_limit)
            speedup = compute_speedup(run, reference)
            speedups[name].append(speedup)
            if reference.seconds > SLOW_SECONDS:
                slow_speedups[name].append(speedup)
            disagreements.append(describe_disagreement(run, reference.errors, reference.is_optimal))
            row += [reference.errors, reference.format_time(), format_speedup(speedup)]
        rows.append([*row, "; ".join(filter(None, disagreements))])
    columns = ["table", "size", "listed", "errors", "lower bound", "seconds"]
    note = f"The time limit is {settings.time_limit:g} s."
    for name in references:
        columns += [f"{name}'s errors", f"{name}'s seconds", "speedup"]
        note += (
            f" Against the {name}: {summarize_speedups(speedups[name])}"
            f" Where it takes over {SLOW_SECONDS} s: {summarize_speedups(slow_speedups[name])}"
        )
    yield ResultTable("Public tables", [*columns, "disagreement"], rows, note)
