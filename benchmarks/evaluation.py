"""`evaluate` against scikit-learn's metrics, and the quality of the intervals and probabilities."""

import numpy as np
from sklearn import metrics

import cutline
from benchmarks import evaluation_simulations as simulations
from benchmarks.evaluation_simulations import Scenario
from benchmarks.timing import time_interleaved
from cutline.core.results import ResultTable

TEST_SET_TRIALS = 1000
VALIDATION_TRIALS = 300
CONFIDENCE_TRIALS = 20
QUICK_TRIALS = 2
SCENARIOS = {
    "100 observations": Scenario(100),
    "200, sampling weights": Scenario(200, is_weighted=True),
    "300 in 30 groups": Scenario(300, group_size=10),
    "50, true AUC 0.98": Scenario(50, distance=3),
}
# Observations, predictors and the distance between the class means.
CONFIDENCE_SETTINGS = (
    (20, 5, 1),
    (30, 10, 0),
    (30, 10, 2),
    (40, 5, 3),
    (30, 100, 3),
    (200, 3, 1.5),
)


def run_suite(settings):
    yield measure_speed(10_000 if settings.quick else 1_000_000)
    for title, simulate_coverage, trial_count in (
        ("evaluate", simulations.simulate_test_set_coverage, TEST_SET_TRIALS),
        ("validate", simulations.simulate_validation_coverage, VALIDATION_TRIALS),
    ):
        trial_count = QUICK_TRIALS if settings.quick else trial_count
        coverages = [simulate_coverage(scenario, trial_count) for scenario in SCENARIOS.values()]
        rows = [[name, *(100 * item[name] for item in coverages)] for name in coverages[0]]
        note = f"{trial_count:,} seeded data sets each."
        yield ResultTable(f"Coverage of {title}, %", ["interval", *SCENARIOS], rows, note)
    trial_count = QUICK_TRIALS if settings.quick else CONFIDENCE_TRIALS
    rows = [
        [*setting, *simulations.simulate_confidence(*setting, trial_count)]
        for setting in CONFIDENCE_SETTINGS
    ]
    columns = ["rows", "columns", "distance", "accuracy", "confidence", "uncorrected"]
    yield ResultTable("Probabilities of the minimum-error rule on new data", columns, rows)


def measure_speed(row_count):
    saved = simulations.make_saved_rule([1, 0.1, 0.1, 0.1], -0.75)
    rows = []
    for name, is_weighted in (("unweighted", False), ("weighted", True)):
        X, y, options = Scenario(row_count, is_weighted=is_weighted).draw_data(
            np.random.default_rng(0)
        )
        measured, peer = time_interleaved(
            lambda X=X, y=y, options=options: cutline.evaluate(saved, X, y, **options),
            lambda X=X, y=y, options=options: compute_sklearn_metrics(saved, X, y, options),
        )
        ratios = [peer.seconds / measured.seconds, peer.cpu_seconds / measured.cpu_seconds]
        rows.append([name, measured.seconds, peer.seconds, *ratios])
    columns = ["rows", "cutline", "scikit-learn", "speedup", "CPU speedup"]
    note = "scikit-learn computes no intervals."
    return ResultTable(f"Seconds for the metrics of {row_count:,} rows", columns, rows, note)


def compute_sklearn_metrics(saved, X, y, options):
    """Every rate follows from the confusion matrix, so these calls are the fewest that suffice."""
    scores = saved.decision_function(X)
    return metrics.confusion_matrix(y, scores > 0, **options), metrics.roc_auc_score(
        y, scores, **options
    )
