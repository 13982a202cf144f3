"""The smooth method and MNM against logistic regression: test error, and the time of a fit."""

import math
import warnings
from functools import partial

import click
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cutline
from benchmarks.census import load_problems
from benchmarks.generators import generate_gaussians
from benchmarks.problems import Problem, iterate_data_problems
from benchmarks.timing import Speedup, summarize_speedups, time_interleaved
from cutline.core.results import ResultTable

FOLD_COUNT = 5
# The folds of a small table are noisy, so they are drawn several times.
SMALL_TABLE_ROWS = 1000
SMALL_TABLE_REPEATS = 4
OUTLIER_FRACTION = 0.05
OUTLIER_FACTOR = 10
CONDITIONS = ("clean", "outliers")
MNM_TIME_LIMIT = 0.1  # seconds per fit
BASELINE = "logistic"
TIMED_SHAPES = (100, 4), (3000, 10), (100_000, 20), (5000, 200), (100, 5000)
TIMING_BUDGET = 0.3  # seconds for each table and estimator


def run_suite(settings):
    has_census = not settings.data_directory or (settings.data_directory / "census").is_dir()
    problems = load_problems(settings) if has_census else list(iterate_data_problems(settings))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", FutureWarning)  # about LogisticRegressionCV's defaults
        if problems:
            yield from compare_test_errors(problems)
        yield compare_fit_times([*problems, *generate_timed_problems(settings)])


def make_estimators():
    return {
        BASELINE: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "smooth": cutline.SmoothDiscriminant(),
        "mnm": cutline.MinErrorDiscriminant(time_limit=MNM_TIME_LIMIT, n_jobs=1),
    }


def add_outliers(X, rng):
    """Return a copy of `X` in which one cell of some rows is multiplied by `OUTLIER_FACTOR`."""
    rows = rng.choice(len(X), round(OUTLIER_FRACTION * len(X)), replace=False)
    contaminated = X.copy()
    contaminated[rows, rng.integers(X.shape[1], size=len(rows))] *= OUTLIER_FACTOR
    return contaminated


def cross_validate(problem, estimators):
    """Return test errors in %, of shape (conditions, estimators). Test rows have no outliers."""
    click.echo(f"smooth: {problem.name}", err=True)
    X, y = problem.X, problem.y
    repeat_count = SMALL_TABLE_REPEATS if len(X) <= SMALL_TABLE_ROWS else 1
    error_counts = np.zeros((len(CONDITIONS), len(estimators)))
    for seed in range(repeat_count):
        rng = np.random.default_rng(seed)
        folds = StratifiedKFold(FOLD_COUNT, shuffle=True, random_state=seed)
        for train, test in folds.split(X, y):
            for condition, training_X in enumerate((X[train], add_outliers(X[train], rng))):
                error_counts[condition] += [
                    np.sum(estimator.fit(training_X, y[train]).predict(X[test]) != y[test])
                    for estimator in estimators.values()
                ]
    return 100 * error_counts / (repeat_count * len(X))


def compare_test_errors(problems):
    estimators = make_estimators()
    errors = np.array([cross_validate(problem, estimators) for problem in problems])
    columns = [f"{name}, {condition}" for condition in CONDITIONS for name in estimators]
    rows = [
        [problem.name, problem.size, *table_errors.ravel().tolist()]
        for problem, table_errors in zip(problems, errors, strict=True)
    ]
    note = (
        f"Stratified {FOLD_COUNT}-fold cross-validation. With outliers, {OUTLIER_FRACTION:.0%} of "
        f"the training rows have one cell times {OUTLIER_FACTOR}. MNM has {MNM_TIME_LIMIT} s a fit."
    )
    yield ResultTable("Cross-validated error, %", ["table", "size", *columns], rows, note)
    yield build_difference_table(errors, list(estimators))


def build_difference_table(errors, names):
    rows = []
    for condition_index, condition in enumerate(CONDITIONS):
        errors_by_name = dict(zip(names, errors[:, condition_index].T, strict=True))
        baseline_errors = errors_by_name.pop(BASELINE)
        for name, method_errors in errors_by_name.items():
            differences = method_errors - baseline_errors
            standard_error = differences.std() / math.sqrt(max(len(differences) - 1, 1))
            counts = (int(np.sum(differences < 0)), int(np.sum(differences > 0)))
            rows.append([name, condition, differences.mean(), standard_error, *counts])
    columns = ["method", "training rows", "mean", "standard error", "better on", "worse on"]
    return ResultTable(f"Points of error above {BASELINE}, on {len(errors)} tables", columns, rows)


def generate_timed_problems(settings):
    shapes = TIMED_SHAPES[:1] if settings.quick else TIMED_SHAPES
    return [Problem("Gaussian", *generate_gaussians(*shape)) for shape in shapes]


def compare_fit_times(problems):
    """The baseline gets standardized columns for free, as it converges faster on them."""
    estimator = cutline.SmoothDiscriminant().fit(problems[0].X, problems[0].y)
    rows = []
    speedups = []
    for problem in problems:
        standardized = StandardScaler().fit_transform(problem.X)
        timing, baseline = time_interleaved(
            partial(estimator.fit, problem.X, problem.y),
            partial(LogisticRegressionCV().fit, standardized, problem.y),
            budget=TIMING_BUDGET,
        )
        speedups.append(Speedup(baseline.seconds / timing.seconds))
        cpu_speedup = Speedup(baseline.cpu_seconds / timing.cpu_seconds)
        milliseconds = (1e3 * timing.seconds, 1e3 * baseline.seconds)
        rows.append(
            [problem.name, problem.size, *milliseconds, str(speedups[-1]), str(cpu_speedup)]
        )
    columns = ["table", "size", "smooth, ms", "baseline, ms", "speedup", "speedup in CPU time"]
    title = "One fit, against LogisticRegressionCV"
    return ResultTable(title, columns, rows, summarize_speedups(speedups))
