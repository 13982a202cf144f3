"""Constrained minima by enumeration in rationals. Nothing here uses the product."""

from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
from enumeration import (
    compute_determinant,
    count_errors_exactly,
    find_independent_columns,
    generate_small_table,
)


def enumerate_error_pairs(X, positive, weight, signs):
    """Return the undominated (false positives, false negatives) of the rules with `signs`.

    Each cell of the arrangement has a vertex, whose boundary rows form a smaller problem. A sign is
    a row that no rule may misclassify.
    """
    rows = [
        tuple((1 if is_positive else -1) * int(value) for value in (*x, 1))
        for x, is_positive in zip(X, positive, strict=True)
    ]
    weight = [Fraction(float(value)) for value in weight]
    observation_count = len(rows)
    identity = np.eye(len(signs) + 1, dtype=int)
    rows += [tuple((sign * identity[k]).tolist()) for k, sign in enumerate(signs) if sign]

    @cache
    def solve_subset(members):
        if not members:
            return {(0, 0)}
        kept = find_independent_columns([rows[i] for i in members])
        reduced = {i: tuple(rows[i][k] for k in kept) for i in members}
        pairs = set()
        for support in combinations(set(reduced.values()), len(kept) - 1):
            minors = ([row[:k] + row[k + 1 :] for row in support] for k in range(len(kept)))
            normal = [(-1) ** k * compute_determinant(minor) for k, minor in enumerate(minors)]
            scores = {
                i: sum(a * b for a, b in zip(row, normal, strict=True))
                for i, row in reduced.items()
            }
            for side in (1, -1) if any(normal) else ():
                errors = [i for i in members if side * scores[i] < 0]
                if max(errors, default=0) >= observation_count:
                    continue
                false_positives = sum(weight[i] for i in errors if not positive[i])
                false_negatives = sum(weight[i] for i in errors if positive[i])
                boundary = solve_subset(tuple(i for i in members if scores[i] == 0))
                pairs |= {(false_positives + a, false_negatives + b) for a, b in boundary}
        undominated = []
        for pair in sorted(pairs):
            if not undominated or pair[1] < undominated[-1][1]:
                undominated.append(pair)
        return undominated

    members = [i for i in range(len(rows)) if i >= observation_count or weight[i]]
    return solve_subset(tuple(members))


def compute_objective(pair, positive, weight, options):
    """Return the objective of a (false positives, false negatives) pair; None if infeasible."""
    false_positives, false_negatives = pair
    negative_total = sum(map(Fraction, weight[~positive].tolist()))
    positive_total = sum(map(Fraction, weight[positive].tolist()))
    if "min_sensitivity" in options:
        sensitivity = float(1 - false_negatives / positive_total)
        return false_positives if sensitivity >= options["min_sensitivity"] else None
    if "min_specificity" in options:
        specificity = float(1 - false_positives / negative_total)
        return false_negatives if specificity >= options["min_specificity"] else None
    if options.get("objective") == "youden":
        return false_positives / negative_total + false_negatives / positive_total
    return false_positives + false_negatives


def compute_constrained_minimum(X, positive, weight, options):
    """Return the least objective under `options`, which are keywords of `solve`."""
    feature_count = X.shape[1]
    signs = np.array(options.get("signs", [0] * feature_count))
    size = min(options.get("max_features", feature_count), feature_count)
    objectives = [
        compute_objective(pair, positive, weight, options)
        for subset in map(list, combinations(range(feature_count), size))
        for pair in enumerate_error_pairs(X[:, subset], positive, weight, signs[subset].tolist())
    ]
    return min(objective for objective in objectives if objective is not None)


def compute_rule_objective(coef, intercept, X, positive, weight, options):
    """Return the objective of a rule, or None if it violates a constraint."""
    if (coef * options.get("signs", 0) < 0).any():
        return None
    if np.count_nonzero(coef) > options.get("max_features", len(coef)):
        return None
    pair = [
        count_errors_exactly(coef, intercept, X, positive, weight * is_member)
        for is_member in (~positive, positive)
    ]
    return compute_objective(pair, positive, weight, options)


def generate_options(seed, feature_count):
    """Return an objective or a floor, at random with signs and `max_features`."""
    rng = np.random.default_rng([seed, feature_count])
    rate = float(rng.choice([0.5, 0.6, 0.75, 0.8, 0.9, 1.0]))
    objectives = [{}, {"objective": "youden"}, {"min_sensitivity": rate}, {"min_specificity": rate}]
    options = objectives[rng.choice(4, p=[0.15, 0.15, 0.35, 0.35])]
    if not options or rng.random() < 0.4:
        options["signs"] = rng.integers(-1, 2, feature_count).tolist()
    if rng.random() < 0.25:
        options["max_features"] = int(rng.integers(1, 3))
    return options


def generate_constrained_case(seed):
    """Return a tied or weighted table, and options for it."""
    X, positive, weight = generate_small_table(seed)
    return X, positive, weight, generate_options(seed, X.shape[1])
