"""Choose the rule to return from a search, by an exact recount on the original rows."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

from cutline.core.arrays import Bools, Floats
from cutline.core.errors import FitError
from cutline.core.evaluation import count_errors, find_misclassified
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.statistics.fisher import compute_fisher_rule
from cutline.exact.driver import SearchResult
from cutline.exact.postsolve.max_margin import compute_max_margin_rule
from cutline.exact.presolve.cost_scaling import CostScale
from cutline.exact.problem import Problem
from cutline.exact.search.termination import Termination
from cutline.kernels.compilation import get_running_time

_POSTSOLVE_TIMEOUT = 0.2  # seconds that maximizing the margin may take after a stop


def select_final_rule(
    sample: Sample,
    hard_rows: Bools | None,
    problem: Problem,
    scale: CostScale,
    result: SearchResult,
    termination: Termination,
) -> tuple[LinearRule, float]:
    """Return the first feasible candidate with the least cost, and that cost."""
    best_rule = None
    best_errors = math.inf
    is_proven = result.lower_bound == result.upper_bound
    search_cost = result.upper_bound + problem.objective_offset
    for rule in _iterate_candidates(sample, problem, result, termination):
        if hard_rows is not None:
            is_misclassified = find_misclassified(rule, sample.X, sample.positive)
            if is_misclassified[hard_rows].any():
                continue
        errors = count_errors(rule, sample)
        if errors < best_errors:
            best_rule = rule
            best_errors = errors
        if is_proven and scale.unscale_bound(search_cost, best_errors) == best_errors:
            break
    if best_rule is None:
        raise FitError("No rule was found that classifies all the hard rows correctly.")
    return best_rule, best_errors


def make_deadline_test(termination: Termination) -> Callable[[], bool]:
    """Return a function that tells whether the time for a postsolve that starts now is over."""
    deadline = get_running_time()
    if termination.reason is None:
        deadline = max(deadline, termination.deadline)
    return lambda: get_running_time() > deadline + _POSTSOLVE_TIMEOUT


def _to_linear_rule(entries: Floats, feature_count: int) -> LinearRule:
    coef = entries[:feature_count] + 0.0  # adding 0 maps -0.0 to 0.0
    return LinearRule(coef, float(entries[feature_count]))


def _iterate_candidates(
    sample: Sample, problem: Problem, result: SearchResult, termination: Termination
) -> Iterator[LinearRule]:
    """Yield the rules to recount, in order of preference."""
    feature_count = sample.X.shape[1]
    is_proven = result.lower_bound >= result.upper_bound
    is_past_deadline = make_deadline_test(termination)

    if len(result.rules):
        if result.data is not None:
            rule = compute_max_margin_rule(
                problem.points, result.data, result.rules, is_proven, is_past_deadline
            )
            if rule is not None:
                yield _to_linear_rule(rule, feature_count)
        yield _to_linear_rule(result.rules[0], feature_count)
    yield _to_linear_rule(result.constant_rule, feature_count)
    if termination.reason is not None or result.goal.bound_target > result.upper_bound:
        with suppress(FitError):
            yield compute_fisher_rule(sample)
