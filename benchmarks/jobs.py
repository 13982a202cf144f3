"""Jobs that a `VersionWorker` runs on any version of cutline.

They use only documented names, and take and return only built-in values and arrays.
"""

from functools import cache, partial
from pathlib import Path

import cutline
from benchmarks.generators import generate_gaussians, generate_mixed_table
from benchmarks.problems import list_paper_models, read_numeric_problem
from benchmarks.timing import time_once

WARM_UP_SHAPES = ((100, 1), (100, 2), (300, 4), (60, 12), (20_000, 2))
WARM_UP_TIME_LIMIT = 0.5
CLASSICAL_ESTIMATORS = (
    "FisherDiscriminant",
    "QuadraticDiscriminant",
    "LogisticDiscriminant",
    "MarginDiscriminant",
    "FilterDiscriminant",
    "RobustDiscriminant",
)

# Cached, so that only a job's untimed first call builds its input.
get_gaussians = cache(generate_gaussians)
get_paper_models = cache(list_paper_models)
get_problem = cache(read_numeric_problem)


def get_package_directory() -> Path:
    return Path(cutline.__file__).parent


def warm_up_search() -> None:
    """Solve tables that make the search compile or load its kernels."""
    for shape in WARM_UP_SHAPES:
        X, y = generate_gaussians(*shape)
        cutline.solve(X, y, time_limit=WARM_UP_TIME_LIMIT)
        cutline.solve(X.round(), y, time_limit=WARM_UP_TIME_LIMIT)
    cutline.solve(*generate_mixed_table(300), time_limit=WARM_UP_TIME_LIMIT)


def solve_table(X, y, time_limit: float, options: dict) -> dict:
    timing = time_once(partial(cutline.solve, X, y, time_limit=time_limit, **options))
    fields = ("optimal", "status", "errors", "lower_bound", "coef", "intercept")
    return {"seconds": timing.seconds} | {name: getattr(timing.value, name) for name in fields}


def solve_paper_models() -> list[int]:
    return [cutline.solve(model.X, model.y).errors for model in get_paper_models()]


def solve_stored_tables(paths: list[Path]) -> list[int]:
    return [cutline.solve(problem.X, problem.y).errors for problem in map(get_problem, paths)]


def solve_gaussians(row_count: int, column_count: int) -> int:
    return cutline.solve(*get_gaussians(row_count, column_count)).errors


def find_best_subsets(column_count: int) -> list[int]:
    table = cutline.cpd_stand_in()
    result = cutline.best_subsets(table.X[:, :column_count], table.positive)
    return [model.errors for model in result.models]


def fit_classical_methods(row_count: int, column_count: int) -> list[int]:
    X, y = get_gaussians(row_count, column_count)
    models = (getattr(cutline, name)().fit(X, y) for name in CLASSICAL_ESTIMATORS)
    return [int((model.predict(X) != y).sum()) for model in models]


def run_validation(repeats: int) -> list[float]:
    methods = ["mnm", "fisher", "logistic"]
    result = cutline.validate(cutline.paper_table("iris"), method=methods, repeats=repeats)
    return [round(float(result[method].error), 10) for method in methods]


def read_table(path: Path) -> tuple[int, int]:
    return cutline.read_dataset(path, "y").X.shape
