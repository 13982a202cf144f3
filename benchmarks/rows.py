"""Many rows of overlapping Gaussians: a proof beside a logistic regression, and its memory."""

from functools import partial

from sklearn.linear_model import LogisticRegression

from benchmarks.generators import generate_gaussians
from benchmarks.solver_runner import load_cutline, load_reference_solvers, run_solver
from benchmarks.timing import measure_peak_megabytes, time_fastest
from cutline.core.results import ResultTable

SHAPES = ((100_000, 2), (1_000_000, 2), (10_000, 3), (100_000, 3))
QUICK_SHAPES = ((20_000, 2),)


def run_suite(settings):
    columns = ["rows", "columns", "errors", "cutline", "logistic", "cutline / logistic"]
    yield ResultTable(
        "Seconds to prove many rows",
        [*columns, "peak memory / table", *load_reference_solvers(settings)],
        [measure_shape(shape, settings) for shape in (QUICK_SHAPES if settings.quick else SHAPES)],
        "The class means are 2 apart. Logistic is scikit-learn's, without a penalty.",
    )


def measure_shape(shape, settings):
    X, y = generate_gaussians(*shape)
    run = run_solver(load_cutline(), X, y, settings.time_limit, budget=1)
    logistic = time_fastest(lambda: LogisticRegression(alpha=0).fit(X, y), budget=1)
    peak_megabytes = measure_peak_megabytes(partial(load_cutline(), X, y, settings.time_limit))
    time_ratio = run.seconds / logistic.seconds if run.is_optimal else None
    row = [*shape, run.errors, run.format_time(), logistic.seconds, time_ratio]
    row.append(1e6 * peak_megabytes / X.nbytes)
    for solver in load_reference_solvers(settings).values():
        row.append(run_solver(solver, X, y, settings.time_limit).format_time())
    return row
