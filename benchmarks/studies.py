"""The studies against loops over scikit-learn, and their growth with the replicates."""

import itertools
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

import cutline
from benchmarks.generators import generate_gaussians
from benchmarks.settings import Settings
from benchmarks.timing import Speedup, measure_peak_megabytes, time_interleaved, time_once
from cutline.core.results import ResultTable
from cutline.studies.papers.shinmura import TABLE5_METHODS
from cutline.studies.simulation.simulate import PAPER_DESIGNS, PAPER_RATES


def run_suite(settings: Settings) -> Iterator[ResultTable]:
    yield compare_with_loops(settings.quick)
    yield measure_scaling(settings.quick)


def run_table5(resamples, n_jobs=-1):
    for name in ("banknote", "iris"):
        sample = cutline.paper_table(name)
        cutline.subsets(sample, method=TABLE5_METHODS, resamples=resamples, n_jobs=n_jobs)


def run_table5_with_scikit_learn(resamples):
    """LDA and unpenalized logistic regression only, each scored on its resample and on the pool."""
    rng = np.random.default_rng(0)
    for name in ("banknote", "iris"):
        sample = cutline.paper_table(name)
        y = sample.positive
        column_count = sample.X.shape[1]
        classes = np.flatnonzero(~y), np.flatnonzero(y)
        draws = np.hstack([rng.choice(rows, (resamples, len(rows))) for rows in classes])
        pooled_y = y[draws.ravel()]
        for size in range(1, column_count + 1):
            for columns in itertools.combinations(range(column_count), size):
                X = sample.X[:, columns]
                pooled = X[draws.ravel()]
                for rows in draws:
                    for model in (LinearDiscriminantAnalysis(), LogisticRegression(alpha=0)):
                        model.fit(X[rows], y[rows])
                        np.mean(model.predict(X[rows]) != y[rows])
                        np.mean(model.predict(pooled) != pooled_y)


def simulate_with_scikit_learn(replications):
    """LDA only, scored on contaminated rows only."""
    rng = np.random.default_rng(0)
    for (class_size, column_count, distance), rate in itertools.product(PAPER_DESIGNS, PAPER_RATES):
        y = np.arange(2 * class_size) % 2
        train_count = 2 * round(0.6 * class_size)
        for _ in range(replications):
            X = rng.normal(size=(2 * class_size, column_count))
            X[rng.random(2 * class_size) < rate] *= 5
            X[:, 0] += distance * y
            np.mean(
                LinearDiscriminantAnalysis()
                .fit(X[:train_count], y[:train_count])
                .predict(X[train_count:])
                == y[train_count:]
            )


def time_with_cold_workers(call):
    """Return the seconds of one call, including the start of its worker processes."""
    get_reusable_executor().shutdown()
    with warnings.catch_warnings(action="ignore"):
        return time_once(call).seconds


def compare_with_loops(quick):
    resamples, replications = (2, 20) if quick else (100, 1000)
    run_table5(2, n_jobs=1)
    cutline.simulate(replications=2)
    baseline_seconds = time_with_cold_workers(lambda: run_table5_with_scikit_learn(resamples))
    job = f"Table 5, {78 * resamples:,} fits a method"
    rows = [
        [job, time_with_cold_workers(lambda: run_table5(resamples)), baseline_seconds],
        [
            f"{job}, one core",
            time_with_cold_workers(lambda: run_table5(resamples, n_jobs=1)),
            baseline_seconds,
        ],
        [
            f"Simulation, {12 * replications:,} replications",
            time_with_cold_workers(lambda: cutline.simulate(replications=replications)),
            time_with_cold_workers(lambda: simulate_with_scikit_learn(replications)),
        ],
    ]
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=5, random_state=0)
    for shape in [(100, 4), (2000 if quick else 50_000, 20)]:
        X, y = generate_gaussians(*shape)
        timing, baseline = time_interleaved(
            lambda X=X, y=y: cutline.validate(X, y, "fisher"),
            lambda X=X, y=y: cross_val_score(LinearDiscriminantAnalysis(), X, y, cv=folds),
        )
        rows.append(
            ["Fisher in 50 folds, {:,} x {}".format(*shape), timing.seconds, baseline.seconds]
        )
    return ResultTable(
        "Studies against scikit-learn",
        ("Job", "cutline s", "scikit-learn s", "Speedup"),
        [[*row, str(Speedup(row[2] / row[1]))] for row in rows],
        "cutline also fits Revised IPLP in Table 5, and the filter in the simulation. Its times "
        "include starting the workers. scikit-learn runs in one process.",
    )


def measure_scaling(quick):
    iris = cutline.paper_table("iris")
    base_count = 20 if quick else 200
    studies = {
        "simulate": (5 * base_count, lambda count: cutline.simulate(replications=count, n_jobs=1)),
        "validate": (
            base_count,
            lambda count: cutline.validate(iris, scheme="bootstrap", repeats=count, n_jobs=1),
        ),
        "subsets": (
            base_count // 4,
            lambda count: cutline.subsets(iris, method="fisher", resamples=count, n_jobs=1),
        ),
    }
    rows = []
    for name, (count, run_study) in studies.items():
        run_study(2)
        seconds, peaks = [], []
        for replicates in (count, 10 * count):
            seconds.append(time_once(partial(run_study, replicates)).cpu_seconds)
            peaks.append(measure_peak_megabytes(partial(run_study, replicates)))
        rows.append([name, count, *seconds, seconds[1] / seconds[0], *peaks])
    return ResultTable(
        "Ten times the replicates, on one core",
        ("Study", "Replicates", "CPU s", "CPU s at 10x", "Time ratio", "Peak MB", "Peak MB at 10x"),
        rows,
        "Memory is the peak that the study allocates, by tracemalloc. validate returns a few "
        "numbers for each replicate.",
    )
