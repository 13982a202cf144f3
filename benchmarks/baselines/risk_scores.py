"""FasterRisk and imodels, each in its own interpreter. Run as a script, this file is the worker."""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

# The environment variable that holds each peer's Python.
PYTHON_VARIABLES = {"fasterrisk": "FASTERRISK_PYTHON", "imodels": "IMODELS_PYTHON"}


def is_available(peer):
    return PYTHON_VARIABLES[peer] in os.environ


def run_peer(peer, jobs):
    """Fit each (X, y, test_X), and return the predictions for test_X with the CPU seconds."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "jobs.npz"
        np.savez(path, *(array for job in jobs for array in job))
        # -P keeps this directory's modules from hiding the peer's.
        command = [os.environ[PYTHON_VARIABLES[peer]], "-P", __file__, peer, path]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        results = json.loads(path.with_suffix(".json").read_text())
    return [(np.array(predictions), seconds) for predictions, seconds in results]


def fit_fasterrisk(X, y):
    from fasterrisk.fasterrisk import RiskScoreOptimizer

    optimizer = RiskScoreOptimizer(X, 2.0 * y - 1, k=5, select_top_m=1)
    optimizer.optimize()
    _, intercept, points = optimizer.get_models(0)
    return lambda test_X: test_X @ points + intercept > 0


def fit_imodels(X, y):
    from imodels import FastRiskScoreClassifier

    return FastRiskScoreClassifier(binarize=not np.isin(X, (0, 1)).all()).fit(X, y).predict


def run_worker(peer, path):
    warnings.simplefilter("ignore")
    fit_model = {"fasterrisk": fit_fasterrisk, "imodels": fit_imodels}[peer]
    arrays = list(np.load(path).values())
    fit_model(*arrays[:2])  # imports and compiles
    results = []
    for index in range(0, len(arrays), 3):
        X, y, test_X = arrays[index : index + 3]
        start_time = time.process_time()
        predict_labels = fit_model(X, y)
        seconds = time.process_time() - start_time
        results.append([predict_labels(test_X).astype(int).tolist(), seconds])
    path.with_suffix(".json").write_text(json.dumps(results))


if __name__ == "__main__":
    run_worker(sys.argv[1], Path(sys.argv[2]))
