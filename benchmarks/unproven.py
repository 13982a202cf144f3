"""Tables too hard to prove: errors and bounds after one second and at the time limit."""

from benchmarks.generators import generate_gaussians
from benchmarks.problems import Problem, iterate_data_problems
from benchmarks.solver_runner import load_baselines, load_cutline, load_prototype, run_solver
from cutline.core.results import ResultTable

HARD_TABLES = ("diabetic_1146", "steel_1941")


def run_suite(settings):
    baselines = load_prototype(settings) | load_baselines(settings)
    baselines.pop("depth", None)  # it reports nothing until it finishes
    problems = list(iterate_data_problems(settings, HARD_TABLES)) if settings.data_directory else []
    if not settings.tables:
        shape = (500, 20) if settings.quick else (5000, 50)
        problems.append(Problem("Gaussians", *generate_gaussians(*shape)))
    configurations = [
        ("cutline", load_cutline(), limit) for limit in sorted({1, settings.time_limit})
    ]
    configurations += [(name, solver, settings.time_limit) for name, solver in baselines.items()]
    for problem in problems:
        rows = []
        for name, solver, time_limit in configurations:
            run = run_solver(solver, problem.X, problem.y, time_limit)
            rows.append([name, time_limit, run.errors, run.lower_bound, run.remark])
        yield ResultTable(
            f"{problem.name}, {problem.size}",
            ["solver", "seconds", "errors", "lower bound", "remark"],
            rows,
            "A big-M solver's bound holds only for rules within its M.",
        )
