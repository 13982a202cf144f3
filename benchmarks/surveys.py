"""Generated surveys with binary and ordinal columns, beside their continuous latent traits."""

from itertools import product

from benchmarks.generators import generate_survey
from benchmarks.solver_runner import (
    compute_speedup,
    load_cutline,
    load_reference_solvers,
    run_solver,
)
from benchmarks.timing import format_speedup, summarize_speedups
from cutline.core.results import ResultTable

# The number of rows, and each column's number of values; 0 is continuous.
SHAPES = ((900, (2, 2, 4, 5, 0, 0)), (800, (2, 2, 2, 2, 0, 0)), (500, (2, 2, 5, 5, 5, 5)))
QUICK_SHAPES = ((150, (2, 4, 0)),)
SEEDS = (0, 1)


def run_suite(settings):
    references = load_reference_solvers(settings)
    rows = []
    speedups = []
    for (row_count, level_counts), seed in product(
        QUICK_SHAPES if settings.quick else SHAPES, SEEDS
    ):
        answers, traits, y = generate_survey(row_count, level_counts, seed)
        discrete = run_solver(load_cutline(), answers, y, settings.time_limit)
        continuous = run_solver(load_cutline(), traits, y, settings.time_limit)
        speedups.append(compute_speedup(discrete, continuous))
        row = [row_count, " ".join(str(count or "c") for count in level_counts), seed]
        row += [100 * discrete.errors / row_count, discrete.format_time(), continuous.format_time()]
        row.append(format_speedup(speedups[-1]))
        for solver in references.values():
            row.append(run_solver(solver, answers, y, settings.time_limit).format_time())
        rows.append(row)
    columns = ["rows", "values", "seed", "% errors", "survey", "continuous", "survey's speedup"]
    yield ResultTable(
        "Seconds to prove a survey",
        [*columns, *references],
        rows,
        f"Values lists how many each column has; c is continuous. {summarize_speedups(speedups)}",
    )
