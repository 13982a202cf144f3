"""The minimum by enumeration in rationals, and seeded tables that are hard on a search.

Nothing here uses the product. CUTLINE_CASES multiplies the number of seeds that tests try.
"""

import os
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np


def generate_seeds(count):
    return range(count * int(os.environ.get("CUTLINE_CASES", "1")))


def compute_determinant(rows):
    if not rows:
        return 1
    return sum(
        (-1) ** k * value * compute_determinant([row[:k] + row[k + 1 :] for row in rows[1:]])
        for k, value in enumerate(rows[0])
        if value
    )


def find_independent_columns(rows):
    reduced = [[Fraction(value) for value in row] for row in rows]
    kept = []
    for k in range(len(rows[0])):
        pivot = next((row for row in reduced if row[k]), None)
        if pivot:
            kept.append(k)
            reduced = [
                [v - row[k] / pivot[k] * w for v, w in zip(row, pivot, strict=True)]
                for row in reduced
            ]
    return kept


def enumerate_optimal_sets(X, positive, weight):
    """Return the minimum cost, and every set of misclassified rows with it. X holds integers.

    Each cell of the arrangement has a vertex, whose boundary rows form a smaller problem.
    """
    signed = [
        [(1 if is_positive else -1) * int(v) for v in (*x, 1)]
        for x, is_positive in zip(X, positive, strict=True)
    ]
    weight = [Fraction(float(value)) for value in weight]

    @cache
    def solve_subset(members):
        if not members:
            return 0, {frozenset()}
        kept = find_independent_columns([signed[i] for i in members])
        rows = {i: tuple(signed[i][k] for k in kept) for i in members}
        min_cost = None
        sets = set()
        for support in combinations(set(rows.values()), len(kept) - 1):
            minors = ([row[:k] + row[k + 1 :] for row in support] for k in range(len(kept)))
            normal = [(-1) ** k * compute_determinant(minor) for k, minor in enumerate(minors)]
            scores = {
                i: sum(a * b for a, b in zip(row, normal, strict=True)) for i, row in rows.items()
            }
            for side in (1, -1) if any(normal) else ():
                misclassified = frozenset(i for i in members if side * scores[i] < 0)
                cost = sum(weight[i] for i in misclassified)
                if min_cost is None or cost <= min_cost:
                    boundary_cost, boundary_sets = solve_subset(
                        tuple(i for i in members if scores[i] == 0)
                    )
                    if min_cost is None or cost + boundary_cost < min_cost:
                        min_cost = cost + boundary_cost
                        sets = set()
                    if cost + boundary_cost == min_cost:
                        sets |= {misclassified | other for other in boundary_sets}
        return min_cost, sets

    return solve_subset(tuple(i for i, value in enumerate(weight) if value))


def compute_minimum(X, positive, weight):
    return enumerate_optimal_sets(X, positive, weight)[0]


def generate_small_table(seed):
    """Return integers, labels and weights with ties, duplicates or dependent columns."""
    rng = np.random.default_rng(seed)
    feature_count = int(rng.integers(1, 4))
    row_count = int(rng.integers(3, (30, 24, 15)[feature_count - 1]))
    X = rng.integers(0, rng.choice([2, 3, 5, 40], feature_count), (row_count, feature_count))
    if seed % 5 == 0:
        X = np.c_[X, X @ rng.integers(-2, 3, feature_count) + rng.integers(3)]
    if seed % 7 == 0:
        X[row_count // 2 :] = X[: row_count - row_count // 2]
    positive = rng.random(row_count) < 0.5
    if seed % 2:
        positive = X @ rng.normal(size=X.shape[1]) + rng.normal(size=row_count) * X.std() > 0
    weight = (np.ones(row_count), rng.integers(0, 4, row_count) * 1.0, rng.random(row_count) * 3)[
        seed % 3
    ]
    positive[:2] = True, False
    weight[:2] += 1
    return X, positive, weight


def generate_survey(seed, rows=120):
    """Return a table too large to enumerate, with binary, few-valued and continuous columns."""
    rng = np.random.default_rng(seed)
    levels = rng.choice([2, 2, 3, 5, 1000], rng.integers(2, 6))
    X = rng.integers(0, levels, (int(rng.integers(rows // 3, rows)), len(levels)))
    score = (X / levels - 0.4) @ rng.normal(size=len(levels))
    positive = 6 * (score - np.median(score)) + rng.logistic(size=len(X)) > 0
    positive[:2] = True, False
    return X.astype(float), positive, rng.integers(1, 2 + 3 * (seed % 2), len(X)) * 1.0


def count_errors_exactly(coef, intercept, X, positive, weight):
    """Return the cost of a rule in rationals. A correct score exceeds the tolerance."""
    total = 0
    for x, is_positive, cost in zip(X, positive, weight, strict=True):
        terms = [
            Fraction(b) * Fraction(float(v))
            for b, v in zip((*coef, intercept), (*x, 1), strict=True)
        ]
        if (sum(terms) if is_positive else -sum(terms)) <= sum(map(abs, terms)) / 2**43:
            total += Fraction(float(cost))
    return total


def generate_gaussians(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    return rng.normal(size=(rows, columns)) + y[:, None] * 2 / columns**0.5, y


def generate_indicators(seed, levels=(2, 2, 3, 1000, 1000), row_count=300):
    """Return a table whose best rules use few columns, so that many points tie along them."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, levels, (row_count, len(levels)))
    return X.astype(float), rng.random(row_count) < 0.2 + 0.55 * X[:, 0]
