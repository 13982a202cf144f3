"""Sentences and phrases that several reports share."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.core.arrays import Ints
from cutline.core.formatting import format_count, format_number, format_row_ranges
from cutline.core.pairwise_solution import PairwiseSolution
from cutline.core.rule import PairwiseRule, Rule
from cutline.core.sample import Sample
from cutline.core.solution import PAIRS_OPTIMAL, Solution
from cutline.methods import METHODS, MNM
from cutline.report.documents.formulation import format_feasible_rule

NUMERAL = re.compile(r"[-+]?[\d.,]+")
STOP_REASONS = {
    "time limit": "the search reached its time limit",
    "work limit": "the search stopped early, as a proof would take too long",
    "node limit": "the search reached its node limit",
    "interrupted": "the search was interrupted",
    "precision": "the result depends on more digits than floating-point numbers hold",
}
TRIVIAL_SEPARATION = (
    "Zero errors are automatic here: with so many predictors for so few observations, any labels "
    "could be separated. The rule is no evidence of a real difference."
)
WEIGHTED_ERROR_RATE_DEFINITION = (
    "The weighted error rate is the cost of the errors over the cost of misclassifying every "
    "observation."
)


def format_row_numbers(row_numbers: Ints) -> str:
    """Format row numbers, which count from 1, as in "rows 4, 11, 20-25"."""
    if not len(row_numbers):
        return "none"
    return format_row_ranges(np.bincount(row_numbers - 1) > 0)


def format_observation_count(count: float, sample: Sample) -> str:
    is_unweighted = (sample.weight == 1).all()
    return format_count(count, "observation" if is_unweighted else "weighted observation")


def format_class_label(label: Any) -> str:
    """Prefix a numeric label with "class", so that it is not read as a count."""
    return f"class {label}" if NUMERAL.fullmatch(str(label)) else str(label)


def format_method_name(name: str) -> str:
    """Expand the one method name that readers do not know from other software."""
    return METHODS[MNM].title if name == MNM else name


def format_by_class(classes: Sequence[Any], values: Sequence[float]) -> str:
    *entries, last_entry = (
        f"{value:.4g} for {format_class_label(label)}"
        for label, value in zip(classes, values, strict=True)
    )
    return f"{', '.join(entries)} and {last_entry}"


def describe_optimality(solution: Solution) -> str:
    if isinstance(solution, PairwiseSolution):
        return _describe_vote_optimality(solution)
    if not solution.optimal:
        return (
            f"Not proven optimal: {STOP_REASONS[solution.status]}. The true minimum is between "
            f"{format_number(solution.lower_bound)} and {format_number(solution.objective_value)}."
        )
    rule = format_feasible_rule(solution.formulation)
    return f"Proven optimal: no {rule} does better on these observations."


def _describe_vote_optimality(solution: PairwiseSolution) -> str:
    rules = f"rule of {len(solution.classes)} linear functions"
    if solution.optimal:
        return f"Proven optimal: no {rules}, one per class, does better on these observations."
    bound = f"no {rules}, one per class, can go below {format_number(solution.lower_bound)}"
    if solution.status == PAIRS_OPTIMAL:
        return (
            f"Each pair's rule is proven optimal, but their vote is not a proven minimum: {bound}."
        )
    return f"Not proven optimal: {STOP_REASONS[solution.status]}. By the pairs' bounds, {bound}."


def describe_prediction(rule: Rule, classes: Sequence[Any]) -> str:
    """Return a sentence on how the scores of `rule` determine the class."""
    if isinstance(rule, PairwiseRule):
        order = ", ".join(str(classes[index]) for index in np.argsort(-rule.priority))
        return (
            "Each pair's f votes for its second class if f > 0, and otherwise for its first. The "
            f"class with the most votes is predicted; a tie goes to the first of {order}."
        )
    return describe_score_sign(classes)


def describe_score_sign(classes: Sequence[Any]) -> str:
    if len(classes) > 2:
        return "The class with the largest f is predicted."
    negative_label, positive_label = map(format_class_label, classes)
    return f"f > 0 means {positive_label}; f < 0 means {negative_label}."


def describe_costs(classes: Sequence[Any], costs: tuple[float, ...]) -> list[str]:
    """Return a sentence on the misclassification costs, or none if all are 1."""
    if set(costs) == {1}:
        return []
    class_costs = format_by_class(classes, costs)
    return [f"Misclassification costs: {class_costs}. {WEIGHTED_ERROR_RATE_DEFINITION}"]
