"""The engines with their bisections, against the conflict engine and the certificate checker."""

import logging
import re

import numpy as np
import pytest
from enumeration import generate_seeds

import cutline
from cutline.certificates.writer.certify import write_certificate
from cutline.core.sample import make_sample
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors

ROW_COUNT = 60
LEVELS = {"boxes": [7, 1000, 1000], "cones": [2, 2, 3, 5, 1000]}


def generate_table(engine, seed):
    rng = np.random.default_rng(seed)
    levels = np.append(rng.choice(LEVELS[engine], rng.integers(2, 4)), (1000, 1000))
    X = rng.integers(0, levels, (ROW_COUNT, len(levels))) / levels
    y = X.sum(axis=1) + 0.6 * rng.normal(size=ROW_COUNT) > X.sum(axis=1).mean()
    return X, y, rng.integers(1, 2 + 3 * (seed % 2), ROW_COUNT)


@pytest.fixture(autouse=True)
def disable_ties(monkeypatch):
    """A search that collects tied rules does not bisect."""
    monkeypatch.setattr("cutline.exact.problem_search._MAX_TIES", 0)


@pytest.mark.parametrize("seed", generate_seeds(8))
@pytest.mark.parametrize("engine", LEVELS)
def test_minimum_matches_conflict_engine_and_verifies(engine, seed, tmp_path):
    X, y, weights = generate_table(engine, seed)
    sample = make_sample(X, y, weights)
    expected = minimize_errors(sample, SearchOptions(engine="conflicts"))
    solution = minimize_errors(sample, SearchOptions(engine=engine, n_jobs=1 + seed % 2))
    assert (solution.errors, solution.status) == (expected.errors, "optimal")
    write_certificate(tmp_path / "proof", sample, solution)
    verified = cutline.verify(tmp_path / "proof", X, y, weights)
    assert (verified.errors, verified.optimal) == (expected.errors, True)


@pytest.mark.parametrize("engine", LEVELS)
def test_most_nodes_are_bisected(engine, caplog):
    sample = make_sample(*generate_table(engine, seed=0))
    with caplog.at_level(logging.INFO, "cutline.exact"):
        solution = minimize_errors(sample, SearchOptions(engine=engine))
    assert int(re.search(r"bisected_nodes=(\d+)", caplog.text)[1]) > solution.nodes / 2
