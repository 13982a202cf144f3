"""A rule as an equation that gives the same error count when it is applied by hand."""

import re
from collections.abc import Sequence
from typing import Any

from cutline.core.calibration import Calibration
from cutline.core.encoding import FeatureEncoding
from cutline.core.rule import (
    LinearRule,
    MulticlassLinearRule,
    MulticlassQuadraticRule,
    PairwiseRule,
    QuadraticRule,
    Rule,
)
from cutline.core.sample import Sample
from cutline.core.scorecard import ScorecardRule
from cutline.core.scorecard_text import format_card
from cutline.core.serialization import SavedRule
from cutline.report.documents.rounding import round_for_print, round_significant
from cutline.report.documents.sentences import describe_prediction, format_class_label
from cutline.report.documents.truncation import has_too_many_terms
from cutline.tables.dataset import Dataset

LINE_WIDTH = 76
MAX_STACKED_TERMS = 16  # up to this many terms get a line each, if they exceed one line
QUADRATIC_CONSTANT_DIGITS = 6
CALIBRATION_DIGITS = 4
PLAIN_NAME = re.compile(r"[^\W\d][\w.]*")
DISTANCE_LEGEND = "D is the squared Mahalanobis distance from a class, under its own covariance."
INDICATOR_LEGEND = "(predictor=level) is 1 for an observation with that level, and 0 otherwise."


def format_equation(rule: Rule, sample: Sample, *, indicators: bool = False) -> list[str]:
    """Return the lines of the equation, with the fewest digits that `sample` allows.

    With `indicators`, a last line explains the indicator variables.
    """
    if has_too_many_terms(rule):
        return _describe_omitted_equation(rule, sample.classes, "--json or an xlsx report")
    lines = format_exact_equation(round_for_print(rule, sample), sample.classes, sample.features)
    if indicators:
        lines.append(INDICATOR_LEGEND)
    return lines


def format_dataset_equation(rule: Rule, dataset: Dataset) -> list[str]:
    """Like `format_equation`, in terms of the predictors of `dataset`."""
    if isinstance(rule, ScorecardRule):
        return format_card(rule, dataset.sample.classes, dataset.coding)
    has_indicators = any(predictor.levels for predictor in dataset.coding.predictors)
    return format_equation(rule, dataset.sample, indicators=has_indicators)


def format_saved_equation(saved: SavedRule) -> list[str]:
    """Return the equation with all its digits, as there are no training data to round it on."""
    if isinstance(saved.rule, ScorecardRule):
        return format_card(saved.rule, saved.classes, saved.coding)
    lines = format_exact_equation(saved.rule, saved.classes, saved.coding.features)
    if any(predictor.levels for predictor in saved.coding.predictors):
        lines.append(INDICATOR_LEGEND)
    return lines


def format_probability(
    calibration: Calibration | None, rule: Rule, classes: Sequence[Any]
) -> list[str]:
    """Return the line that turns f into a probability. A scorecard has a table of risks instead."""
    if calibration is None or isinstance(rule, ScorecardRule):
        return []
    slope = round_significant(calibration.slope, CALIBRATION_DIGITS)
    intercept = round_significant(calibration.intercept, CALIBRATION_DIGITS)
    log_odds = "f" if slope == 1 else f"{_format_coefficient(slope)} * f"
    if intercept:
        log_odds += f" {_prefix_operator(_format_coefficient(intercept))}"
    exponent = log_odds if log_odds == "f" else f"({log_odds})"
    return [f"Probability of {format_class_label(classes[1])} = 1 / (1 + exp(-{exponent}))."]


def format_exact_equation(rule: Rule, classes: Sequence[Any], features: Sequence[str]) -> list[str]:
    """Return the lines of the equation with all its digits, and the meaning of its sign."""
    if isinstance(rule, ScorecardRule):
        return format_card(rule, classes, FeatureEncoding.from_numeric_columns(features))
    if has_too_many_terms(rule):
        return _describe_omitted_equation(rule, classes, "the rule's coef")
    if isinstance(rule, LinearRule):
        lines = _wrap_terms(_format_terms(rule, features))
    elif isinstance(rule, MulticlassLinearRule | PairwiseRule):
        lines = _format_linear_functions(rule, classes, features)
    elif isinstance(rule, MulticlassQuadraticRule):
        lines = _format_quadratic_functions(rule, classes)
    else:
        lines = _format_quadratic_rule(rule, classes)
    return [*lines, describe_prediction(rule, classes)]


def _describe_omitted_equation(rule: Rule, classes: Sequence[Any], source: str) -> list[str]:
    """No term is printed, because a reader might apply an incomplete equation."""
    return [
        f"f has too many terms to print; {source} has them all.",
        describe_prediction(rule, classes),
    ]


def _format_quadratic_rule(rule: QuadraticRule, classes: Sequence[Any]) -> list[str]:
    constant = _format_quadratic_constant(rule.constant)
    return [f"f = (D({classes[0]}) - D({classes[1]})) / 2 {constant}", DISTANCE_LEGEND]


def _format_quadratic_functions(rule: MulticlassQuadraticRule, classes: Sequence[Any]) -> list[str]:
    lines = [
        f"f({label}) = -D({label}) / 2 {_format_quadratic_constant(constant)}"
        for label, constant in zip(classes, rule.constants, strict=True)
    ]
    return [*lines, DISTANCE_LEGEND]


def _format_quadratic_constant(value: float) -> str:
    rounded = round_significant(value, QUADRATIC_CONSTANT_DIGITS)
    return _prefix_operator(_format_coefficient(rounded))


def list_function_names(
    rule: MulticlassLinearRule | PairwiseRule, classes: Sequence[Any]
) -> list[str]:
    """Return a name such as `f(a)` or `f(a, b)` for each row of the coefficients of `rule`."""
    if isinstance(rule, PairwiseRule):
        return [f"f({classes[first]}, {classes[second]})" for first, second in rule.pairs]
    return [f"f({label})" for label in classes]


def _format_linear_functions(
    rule: MulticlassLinearRule | PairwiseRule, classes: Sequence[Any], features: Sequence[str]
) -> list[str]:
    lines = []
    names = list_function_names(rule, classes)
    for name, coef, intercept in zip(names, rule.coef, rule.intercept, strict=True):
        lines += _wrap_terms(_format_terms(LinearRule(coef, intercept), features), name)
    return lines


def _format_terms(rule: LinearRule, features: Sequence[str]) -> list[str]:
    terms = [
        f"{_format_coefficient(coefficient)} * {_format_variable(name)}"
        for coefficient, name in zip(rule.coef, features, strict=True)
        if coefficient
    ]
    if rule.intercept or not terms:
        terms.append(_format_coefficient(rule.intercept))
    return terms


def _wrap_terms(terms: Sequence[str], name: str | None = None) -> list[str]:
    """Join `terms` into `f = ...`, breaking lines only between terms.

    `name` replaces f for one of several functions, whose terms are never stacked.
    """
    is_long = len(f"f = {' + '.join(terms)}") >= LINE_WIDTH
    is_stacked = name is None and is_long and len(terms) <= MAX_STACKED_TERMS
    lines = [f"{name or 'f'} = {terms[0]}"]
    for term in map(_prefix_operator, terms[1:]):
        if is_stacked or len(lines[-1]) + len(term) >= LINE_WIDTH:
            lines.append("   ")
        lines[-1] += f" {term}"
    return lines


def _format_variable(name: str) -> str:
    """Parenthesize a name such as `a - b` or `site=north`, which would read as arithmetic."""
    return name if PLAIN_NAME.fullmatch(name) else f"({name})"


def _format_coefficient(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")  # adding 0.0 removes the sign of -0.0


def _prefix_operator(term: str) -> str:
    return f"- {term[1:]}" if term.startswith("-") else f"+ {term}"
