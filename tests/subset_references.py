"""Seeded samples and exhaustive references for the subset searches."""

from itertools import chain, combinations

import numpy as np

from cutline.core.sample import make_sample
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors
from cutline.feature_selection.problem import make_selection_problem


def make_seeded_sample(seed, row_count, column_count):
    """Vary ties, weights, costs, redundant columns and duplicate rows with `seed`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, column_count)) + rng.normal(size=(row_count, 1))
    coef = rng.normal(size=column_count) * 0.8 ** np.arange(column_count)
    y = X @ coef + rng.normal(size=row_count) > 0
    y[:2] = False, True
    if seed % 2:
        X = np.round(X / 1.5)
    if seed % 3 == 2:
        X[:, -1] = 7
        X[:, -2] = X[:, 0]
        X[0] = X[1]
    frequencies = rng.integers(0, 4, row_count) + (np.arange(row_count) < 2)
    weights = [None, frequencies, None, rng.random(row_count)]
    return make_sample(X, y, weights[seed % 4], costs={True: 2.5} if seed % 5 == 1 else None)


def list_single_column_blocks(sample):
    return [[column] for column in range(sample.X.shape[1])]


def make_problem(sample):
    return make_selection_problem(sample, list_single_column_blocks(sample))


def compute_min_errors(sample, columns):
    solution = minimize_errors(sample.take_columns(columns), SearchOptions(n_jobs=1))
    assert solution.optimal
    return solution.errors


def enumerate_minima(sample, max_size, blocks=None):
    """Return the minimum errors of each size, by solving every subset."""
    blocks = blocks or list_single_column_blocks(sample)
    return [
        min(compute_min_errors(sample, [*chain(*subset)]) for subset in combinations(blocks, size))
        for size in range(1, max_size + 1)
    ]
