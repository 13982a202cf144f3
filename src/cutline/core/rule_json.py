"""A rule's parameters as the key `rule` of a saved rule.

To add a kind of rule, write a function that reads it and add an entry to `RULE_KINDS`.
"""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.encoding_json import JsonObject, is_finite_number
from cutline.core.errors import InputError
from cutline.core.rule import (
    LinearRule,
    MulticlassLinearRule,
    MulticlassQuadraticRule,
    PairwiseRule,
    QuadraticRule,
    Rule,
)
from cutline.core.scorecard import ScorecardRule
from cutline.core.scorecard_json import read_scorecard, write_scorecard


class RuleShape(NamedTuple):
    """What the keys `coding` and `classes` require of the parameters."""

    feature_count: int
    class_count: int


def write_fields(rule: Any) -> JsonObject:
    """Write each field of a dataclass of numbers and arrays under its own name."""
    return {item.name: np.asarray(getattr(rule, item.name)).tolist() for item in fields(rule)}


class RuleKind(NamedTuple):
    rule_type: type
    read: Callable[[JsonObject, RuleShape], Rule]
    write: Callable[[Any], JsonObject] = write_fields
    is_binary: bool = True  # requires exactly two classes; otherwise more than two


def read_numbers(entry: JsonObject, key: str, *shape: int | None) -> Floats:
    """Return the finite numbers under `key`. None in `shape` allows any length."""
    cells = np.array(entry.get(key), object)
    has_shape = cells.ndim == len(shape) and all(
        expected in (None, actual) for expected, actual in zip(shape, cells.shape, strict=True)
    )
    if not has_shape or not all(map(is_finite_number, cells.flat)):
        size = " x ".join(str(length or "k") for length in shape)
        expected = f"{size} finite numbers, to match 'coding'" if shape else "a finite number"
        raise InputError(f"{key!r} in 'rule' must be {expected}.")
    return cells.astype(np.float64)


def _read_linear_rule(entry: JsonObject, shape: RuleShape) -> LinearRule:
    coef = read_numbers(entry, "coef", shape.feature_count)
    return LinearRule(coef, float(read_numbers(entry, "intercept")))


def _read_quadratic_rule(entry: JsonObject, shape: RuleShape) -> QuadraticRule:
    return QuadraticRule(*_read_distances(entry, shape), float(read_numbers(entry, "constant")))


def _read_multiclass_linear_rule(entry: JsonObject, shape: RuleShape) -> MulticlassLinearRule:
    return MulticlassLinearRule(*_read_functions(entry, shape, shape.class_count))


def _read_multiclass_quadratic_rule(entry: JsonObject, shape: RuleShape) -> MulticlassQuadraticRule:
    constants = read_numbers(entry, "constants", shape.class_count)
    return MulticlassQuadraticRule(*_read_distances(entry, shape), constants)


def _read_pairwise_rule(entry: JsonObject, shape: RuleShape) -> PairwiseRule:
    priority = read_numbers(entry, "priority", shape.class_count)
    if sorted(priority) != list(range(shape.class_count)):
        raise InputError(f"'priority' in 'rule' must hold each of 0 to {shape.class_count - 1}.")
    functions = _read_functions(entry, shape, math.comb(shape.class_count, 2))
    return PairwiseRule(*functions, priority.astype(np.int64))


def _read_functions(entry: JsonObject, shape: RuleShape, count: int) -> tuple[Floats, Floats]:
    """Return the coefficients and the intercepts of `count` linear functions."""
    coef = read_numbers(entry, "coef", count, shape.feature_count)
    return coef, read_numbers(entry, "intercept", count)


def _read_distances(entry: JsonObject, shape: RuleShape) -> tuple[Floats, Floats]:
    """Return the means and the whiteners of the classes."""
    means = read_numbers(entry, "means", shape.class_count, shape.feature_count)
    return means, read_numbers(entry, "whiteners", shape.class_count, shape.feature_count, None)


def _read_scorecard_rule(entry: JsonObject, shape: RuleShape) -> ScorecardRule:
    return read_scorecard(entry, shape.feature_count)


RULE_KINDS = {
    "linear": RuleKind(LinearRule, _read_linear_rule),
    "quadratic": RuleKind(QuadraticRule, _read_quadratic_rule),
    "multiclass-linear": RuleKind(
        MulticlassLinearRule, _read_multiclass_linear_rule, is_binary=False
    ),
    "multiclass-quadratic": RuleKind(
        MulticlassQuadraticRule, _read_multiclass_quadratic_rule, is_binary=False
    ),
    "pairwise": RuleKind(PairwiseRule, _read_pairwise_rule, is_binary=False),
    "scorecard": RuleKind(ScorecardRule, _read_scorecard_rule, write_scorecard),
}


def write_rule(rule: Rule) -> JsonObject:
    for name, kind in RULE_KINDS.items():
        if type(rule) is kind.rule_type:
            return {"kind": name, **kind.write(rule)}
    raise InputError(f"{type(rule).__name__} is not a kind of rule that can be saved.")


def read_rule(entry: Any, shape: RuleShape) -> Rule:
    name = entry.get("kind") if isinstance(entry, dict) else None
    if not isinstance(name, str) or name not in RULE_KINDS:
        raise InputError(
            f"'rule' must be an object whose 'kind' is one of {', '.join(RULE_KINDS)}. "
            "If a later release wrote the file, upgrade cutline."
        )
    kind = RULE_KINDS[name]
    if kind.is_binary != (shape.class_count == 2):
        count = "two" if kind.is_binary else "more than two"
        raise InputError(f"'classes' must list {count} labels for a {name} rule.")
    return kind.read(entry, shape)
