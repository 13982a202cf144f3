"""Seeded scorecard problems, and their optima by naive enumeration."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np

OPTION_NAMES = (
    *("plain", "weights", "fractional_weights", "costs", "youden", "min_sensitivity"),
    *("min_specificity", "signs", "include", "exclude", "combined"),
)


def generate_binary_table(rng, row_count, column_count):
    """Return 0/1 columns of varied frequency, the last a complement, and noisy labels."""
    X = (rng.random((row_count, column_count)) < rng.uniform(0.2, 0.8, column_count)) * 1.0
    X[:2] = [[0], [1]]
    X[:, -1] = 1 - X[:, 0]
    scores = X @ rng.normal(size=column_count) + rng.normal(0, 0.4, row_count)
    return X, scores > np.quantile(scores, rng.uniform(0.3, 0.7))


def generate_options(rng, name, shape):
    """Return the estimator's keywords and the sample weights for one of `OPTION_NAMES`."""
    row_count, column_count = shape
    signs = rng.integers(-1, 2, column_count).tolist()
    whole_weights = rng.integers(0, 4, row_count) * 1.0
    whole_weights[:2] = 1
    rate = float(rng.choice([0.5, 0.75, 0.9, 1]))
    return {
        "plain": ({}, None),
        "weights": ({}, whole_weights),
        "fractional_weights": ({}, rng.integers(1, 2**30, row_count) / 2**29),
        "costs": ({"costs": {True: 2.5}}, None),
        "youden": ({"objective": "youden"}, whole_weights),
        "min_sensitivity": ({"min_sensitivity": rate}, None),
        "min_specificity": ({"min_specificity": rate}, whole_weights),
        "signs": ({"signs": signs}, None),
        "include": ({"include": [1, 2]}, None),
        "exclude": ({"exclude": [0, 2]}, None),
        "combined": ({"min_specificity": rate, "signs": signs, "include": [1]}, whole_weights),
    }[name]


def enumerate_optimum(X, y, weight, max_features, max_points, **options):
    """Return the least (objective value, conditions, sum of points) on the 0/1 columns of X."""
    weight = np.ones(len(y)) if weight is None else weight
    weight = weight * np.where(y, options.get("costs", {}).get(True, 1), 1)
    signs = options.get("signs", [0] * X.shape[1])
    columns = [k for k in range(X.shape[1]) if k not in options.get("exclude", ())]
    results = []
    for size in range(max_features + 1):
        for subset in combinations(columns, size):
            if not set(options.get("include", ())) <= set(subset):
                continue
            values = range(-max_points, max_points + 1)
            choices = [[v for v in values if v and v * signs[k] >= 0] for k in subset]
            points = np.array(list(product(*choices)))
            totals = points @ X[:, subset].T
            thresholds = np.arange(-size * max_points, size * max_points + 2)
            is_predicted = totals[:, None, :] >= thresholds[:, None]
            objective = compute_objective(is_predicted, y, weight, options).min(axis=1)
            sums = np.abs(points).sum(axis=1)
            results.append((objective.min(), size, sums[objective == objective.min()].min()))
    return min(results)


def compute_objective(is_predicted, y, weight, options):
    """Return the objective of each row of predictions, or infinity if it misses a floor."""
    false_positives = is_predicted @ (weight * ~y)
    false_negatives = ~is_predicted @ (weight * y)
    positive_total = weight @ y
    negative_total = weight @ ~y
    if options.get("objective") == "youden":
        cost = false_positives * positive_total + false_negatives * negative_total
        return cost / (positive_total * negative_total)
    if "min_sensitivity" in options:
        cap = (1 - Fraction(str(options["min_sensitivity"]))) * int(positive_total)
        return np.where(false_negatives <= int(cap), false_positives, np.inf)
    if "min_specificity" in options:
        cap = (1 - Fraction(str(options["min_specificity"]))) * int(negative_total)
        return np.where(false_positives <= int(cap), false_negatives, np.inf)
    return false_positives + false_negatives
