"""The classical and robust estimators, against scikit-learn's fastest way to fit the same model."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.covariance import MinCovDet
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

import cutline
from benchmarks.generators import generate_gaussians
from benchmarks.settings import Settings
from benchmarks.timing import Speedup, time_fastest, time_interleaved
from cutline.core.results import ResultTable

SHAPES = (100, 4), (3000, 10), (100_000, 20)
WIDE_SHAPE = 5000, 200  # not for MinCovDet, which would take minutes
MAX_SVC_ROWS = 3000  # its time grows with their square
WARM_UP_SHAPE = 60, 3


def make_baselines(row_count: int) -> dict[str, dict[str, object]]:
    """Map each estimator to scikit-learn's solvers for the same model, the default first."""
    svm = {"SVC": SVC(kernel="linear")} if row_count <= MAX_SVC_ROWS else {}
    return {
        "FisherDiscriminant": {
            solver: LinearDiscriminantAnalysis(solver=solver) for solver in ("svd", "lsqr", "eigen")
        },
        "QuadraticDiscriminant": {
            solver: QuadraticDiscriminantAnalysis(solver=solver) for solver in ("svd", "eigen")
        },
        "LogisticDiscriminant": {
            solver: LogisticRegression(alpha=0, solver=solver)
            for solver in ("lbfgs", "newton-cholesky")
        },
        "MarginDiscriminant": svm | {"LinearSVC": LinearSVC(loss="hinge")},
    }


def iterate_tables(settings: Settings, shapes=SHAPES):
    """Yield independent columns of one scale, the baselines' best case, then correlated ones."""
    for row_count, column_count in shapes[:1] if settings.quick else shapes:
        X, y = generate_gaussians(row_count, column_count)
        yield f"{row_count:,} x {column_count}", X, y
        X = X.cumsum(axis=1)
        yield f"{row_count:,} x {column_count} correlated", X / X.std(axis=0), y


def compare_with_scikit_learn(settings: Settings) -> ResultTable:
    rows = []
    for title, X, y in iterate_tables(settings, (*SHAPES, WIDE_SHAPE)):
        for name, baselines in make_baselines(len(X)).items():
            estimator = getattr(cutline, name)().fit(*generate_gaussians(*WARM_UP_SHAPE))
            fits = [partial(model.fit, X, y) for model in (estimator, *baselines.values())]
            cutline_seconds, *baseline_seconds = (
                timing.seconds for timing in time_interleaved(*fits, budget=0.3)
            )
            fastest = list(baselines)[np.argmin(baseline_seconds)]
            ratios = (
                str(Speedup(seconds / cutline_seconds))
                for seconds in (baseline_seconds[0], min(baseline_seconds))
            )
            agreement = 100 * np.mean(estimator.predict(X) == baselines[fastest].predict(X))
            rows.append((name, title, 1e3 * cutline_seconds, *ratios, fastest, f"{agreement:.2f}"))
    return ResultTable(
        "Fitting, against scikit-learn",
        ("Estimator", "Table", "ms", "vs default", "vs fastest", "Fastest", "Same class %"),
        rows,
        "Target: 2x. The baselines stop at their default tolerances, cutline at 1e-8 or less. "
        "LinearSVC penalizes the intercept, and neither SVM baseline standardizes.",
    )


def compare_filter_with_fisher(settings: Settings) -> ResultTable:
    rows = []
    for title, X, y in iterate_tables(settings):
        models = cutline.FisherDiscriminant(), cutline.FilterDiscriminant()
        fisher, timing = time_interleaved(*(partial(model.fit, X, y) for model in models))
        rows.append((title, 1e3 * timing.seconds, timing.seconds / fisher.seconds))
    columns = ("Table", "ms", "Times Fisher's")
    return ResultTable("The filter, against Fisher's LDA", columns, rows, "Target: at most 3.")


def fit_min_cov_det(classes, sizes) -> list[float]:
    """Return the log determinants that MinCovDet reaches with subsets of these `sizes`."""
    log_determinants = []
    for rows, size in zip(classes, sizes, strict=True):
        model = MinCovDet(support_fraction=(size + 0.5) / len(rows), random_state=0).fit(rows)
        assert model.raw_support_.sum() == size
        log_determinants.append(np.linalg.slogdet(np.cov(rows[model.raw_support_].T))[1])
    return log_determinants


def compare_with_min_cov_det(settings: Settings) -> ResultTable:
    rows = []
    estimator = cutline.RobustDiscriminant().fit(*generate_gaussians(*WARM_UP_SHAPE))
    for title, X, y in iterate_tables(settings):
        timing = time_fastest(partial(estimator.fit, X, y))
        sizes, log_determinants = (
            estimator.details_["subset_sizes"],
            estimator.details_["log_determinants"],
        )
        baseline = time_fastest(partial(fit_min_cov_det, (X[y == 0], X[y == 1]), sizes))
        excess = (np.round(np.subtract(log_determinants, baseline.value), 10) + 0).tolist()
        rows.append(
            (title, 1e3 * timing.seconds, str(Speedup(baseline.seconds / timing.seconds)), *excess)
        )
    return ResultTable(
        "The MCD rule, against MinCovDet on each class",
        ("Table", "ms", "Speedup", "Log det. less MinCovDet's, class 0", "Class 1"),
        rows,
        "Target: 20x, and differences of 0 or below.",
    )


def run_suite(settings: Settings) -> Iterator[ResultTable]:
    for compare in (
        compare_with_scikit_learn,
        compare_filter_with_fisher,
        compare_with_min_cov_det,
    ):
        with warnings.catch_warnings(action="ignore"):  # LinearSVC does not converge
            table = compare(settings)
        yield table
