"""Fisher's rule and QDA on more than two classes, against scikit-learn's fastest solver."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

import cutline
from benchmarks.classical import make_baselines
from benchmarks.settings import Settings
from benchmarks.timing import Speedup, time_interleaved
from cutline.core.results import ResultTable

SHAPES = (150, 4), (100_000, 20)
CLASS_COUNTS = 3, 10
ESTIMATOR_NAMES = "FisherDiscriminant", "QuadraticDiscriminant"


def generate_classes(row_count: int, column_count: int, class_count: int):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(row_count) % class_count)
    means = rng.normal(size=(class_count, column_count))
    return rng.normal(size=(row_count, column_count)) + means[y], y


def measure_speedups(name: str, X, y) -> Iterator[str | float]:
    """Yield the milliseconds of a fit, and the speedups of `fit` and of `predict`."""
    models = [getattr(cutline, name)(), *make_baselines(len(X))[name].values()]
    fit_timing, *baseline_fits = time_interleaved(*(partial(model.fit, X, y) for model in models))
    predict_timing, *baseline_predictions = time_interleaved(
        *(partial(model.predict, X) for model in models)
    )
    yield 1e3 * fit_timing.seconds
    for timing, baselines in ((fit_timing, baseline_fits), (predict_timing, baseline_predictions)):
        yield str(Speedup(min(baseline.seconds for baseline in baselines) / timing.seconds))


def run_suite(settings: Settings) -> Iterator[ResultTable]:
    rows = []
    for shape, class_count in product(SHAPES[:1] if settings.quick else SHAPES, CLASS_COUNTS):
        X, y = generate_classes(*shape, class_count)
        for name in ESTIMATOR_NAMES:
            title = f"{shape[0]:,} x {shape[1]}"
            rows.append((name, title, class_count, *measure_speedups(name, X, y)))
    yield ResultTable(
        "More than two classes, against scikit-learn's fastest solver",
        ("Estimator", "Table", "Classes", "Fit, ms", "Fit speedup", "Predict speedup"),
        rows,
        "Target: 2x.",
    )
