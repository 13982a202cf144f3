"""Scorecards: proof times, SLIM's integer program, and the heuristic risk scores."""

import time
import warnings
from importlib.util import find_spec

import click
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.baselines import risk_scores, slim
from benchmarks.census import load_problems
from benchmarks.settings import SHARED_DATA_DIRECTORY
from cutline import ScorecardDiscriminant
from cutline.core.results import ResultTable

FOLD_COUNT = 5
# The folds of a small table are noisy, so they are drawn several times.
SMALL_TABLE_ROWS = 1000
SMALL_TABLE_REPEATS = 4
DECILES = 9
SLIM_CONDITIONS = 5
SLIM_POINTS = 10
SLIM_TARGET_RATIO = 100
SLIM_MAX_SECONDS = 20
# FasterRisk takes seconds for each fit, so it runs only on request.
DEFAULT_BASELINES = ("imodels", "gurobi")
FIRST_NODE_LIMIT = 1_000
NODE_LIMIT_GROWTH = 4


def run_suite(settings):
    baselines = settings.baselines or DEFAULT_BASELINES
    peers = [name for name in baselines if name in risk_scores.PYTHON_VARIABLES]
    for peer in [name for name in peers if not risk_scores.is_available(name)]:
        variable = risk_scores.PYTHON_VARIABLES[peer]
        click.echo(f"scorecards: {peer} is skipped, because {variable} is not set.", err=True)
        peers.remove(peer)
    solvers = [name for name in baselines if name in slim.SOLVERS]
    solvers = [name for name in solvers if find_spec(slim.SOLVERS[name][1])]
    ScorecardDiscriminant().fit([[0, 1], [1, 0], [1, 1]], [0, 0, 1])  # compiles
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if problems := load_problems(settings):
            yield time_proofs(problems, settings)
            yield compare_test_errors(problems, peers)
            for peer in peers:
                yield compare_first_cards(problems, peer)
        directory = (settings.data_directory or SHARED_DATA_DIRECTORY) / "scorecards"
        paths = sorted(directory.glob("*.csv.gz"))
        if settings.tables:
            paths = [path for path in paths if path.name.split(".")[0] in settings.tables]
        if paths and not settings.quick:
            yield compare_with_slim(paths, solvers, settings)


def time_fit(X, y, **options):
    """Return the model, the seconds and the CPU seconds."""
    start_time = time.perf_counter()
    start_cpu_time = time.process_time()
    model = ScorecardDiscriminant(**options).fit(X, y)
    return model, time.perf_counter() - start_time, time.process_time() - start_cpu_time


def list_candidates(X, y, thresholds=None):
    return time_fit(X, y, thresholds=thresholds, node_limit=1)[0].candidates_


def evaluate_candidates(candidates, X):
    return np.column_stack([candidate.evaluate_rows(X) for candidate in candidates]) * 1.0


def time_proofs(problems, settings):
    rows = []
    for problem in problems:
        row = [problem.name, problem.size]
        for thresholds in (None, DECILES):
            model, seconds, _ = time_fit(
                problem.X, problem.y, thresholds=thresholds, time_limit=settings.census_limits[1]
            )
            row += [len(model.candidates_), model.errors_, model.optimal_, seconds]
        rows.append(row)
    names = ("candidates", "errors", "proven", "seconds")
    columns = ["table", "size", *names, *(f"{name}, all deciles" for name in names)]
    return ResultTable("Proofs with 5 conditions", columns, rows)


def list_folds(problem):
    repeat_count = SMALL_TABLE_REPEATS if len(problem.X) <= SMALL_TABLE_ROWS else 1
    return [
        fold
        for seed in range(repeat_count)
        for fold in StratifiedKFold(FOLD_COUNT, shuffle=True, random_state=seed).split(
            problem.X, problem.y
        )
    ]


def build_peer_job(peer, X, y, test_X):
    """imodels makes its own deciles. FasterRisk has no binarizer for new rows, so it gets ours."""
    if peer == "imodels":
        return X, y, test_X
    candidates = list_candidates(X, y, DECILES)
    return evaluate_candidates(candidates, X), y, evaluate_candidates(candidates, test_X)


def compare_test_errors(problems, peers):
    estimators = {
        "scorecard": ScorecardDiscriminant(),
        "4 conditions": ScorecardDiscriminant(4),
        "3 conditions": ScorecardDiscriminant(3),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    }
    folds = [(problem, *fold) for problem in problems for fold in list_folds(problem)]
    jobs = [(item.X[train], item.y[train], item.X[test]) for item, train, test in folds]
    predictions = {
        name: [estimator.fit(X, y).predict(test_X) for X, y, test_X in jobs]
        for name, estimator in estimators.items()
    }
    for peer in peers:
        results = risk_scores.run_peer(peer, [build_peer_job(peer, *job) for job in jobs])
        predictions[peer] = [labels for labels, _ in results]
    fold_errors = np.array(
        [
            [100 * np.mean(labels[index] != problem.y[test]) for labels in predictions.values()]
            for index, (problem, _, test) in enumerate(folds)
        ]
    )
    names = np.array([problem.name for problem, _, _ in folds])
    errors = {item.name: fold_errors[names == item.name].mean(axis=0) for item in problems}
    errors["mean"] = np.mean(list(errors.values()), axis=0)
    rows = [[name, *values.tolist()] for name, values in errors.items()]
    return ResultTable("Cross-validated error, %", ["table", *predictions], rows)


def compare_first_cards(problems, peer):
    """Give both all deciles as 0/1 columns, and raise the node limit until a card is as good."""
    matrices = [
        evaluate_candidates(list_candidates(item.X, item.y, DECILES), item.X) for item in problems
    ]
    jobs = [(B, problem.y, B) for B, problem in zip(matrices, problems, strict=True)]
    rows = []
    results = risk_scores.run_peer(peer, jobs)
    for problem, B, (labels, peer_seconds) in zip(problems, matrices, results, strict=True):
        peer_errors = int(np.sum(labels != problem.y))
        node_limit = FIRST_NODE_LIMIT
        while True:
            model, _, seconds = time_fit(B, problem.y, node_limit=node_limit, n_jobs=1)
            if model.errors_ <= peer_errors or model.solution_.status != "node limit":
                break
            node_limit *= NODE_LIMIT_GROWTH
        ratio = peer_seconds / seconds
        rows.append([problem.name, peer_errors, model.errors_, peer_seconds, seconds, ratio])
    columns = ["table", "peer's errors", "errors", "peer's CPU s", "CPU s", "speedup"]
    return ResultTable(f"The first card that is as good as that of {peer}", columns, rows)


def compare_with_slim(paths, solvers, settings):
    rows = []
    for path in paths:
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        y = table[:, 0] > 0
        B = evaluate_candidates(list_candidates(table[:, 1:], y), table[:, 1:])
        model, seconds, _ = time_fit(B, y, max_features=SLIM_CONDITIONS, max_points=SLIM_POINTS)
        row = [path.name.split(".")[0], B.shape[1], model.errors_, model.optimal_, seconds]
        program = slim.build_slim_model(B, y, SLIM_CONDITIONS, SLIM_POINTS)
        time_limit = min(2 * SLIM_TARGET_RATIO * seconds, SLIM_MAX_SECONDS, settings.time_limit)
        for name in solvers:
            start_time = time.perf_counter()
            is_optimal, errors = slim.SOLVERS[name][0](program, time_limit)
            ratio = (time.perf_counter() - start_time) / seconds
            speedup = f"{ratio:.0f}" if is_optimal else f">= {time_limit / seconds:.0f}"
            row += [errors, None if errors is None else speedup]
        rows.append(row)
    columns = ["table", "candidates", "errors", "proven", "seconds"]
    columns += [f"{name}, {field}" for name in solvers for field in ("errors", "speedup")]
    note = "A blank means that the solver found no card, or that its license refused the model."
    return ResultTable("Against SLIM's integer program", columns, rows, note)
