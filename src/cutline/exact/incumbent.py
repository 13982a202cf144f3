"""The best rules found so far, in a form that kernels can update."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.evaluation import TOLERANCE, UNIT_ROUNDOFF
from cutline.exact.cost_cap import NO_CAP, CostCap
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.search.engine import INFINITE_COST
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.linalg import dot_row, zero_vector
from cutline.kernels.records import Record, create_record
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    lane_sum,
    load_vector,
    multiply_add,
    pad_count,
    vector_abs,
)

# Stricter than `core.evaluation`, so that rounding never makes a misclassified point correct.
_STRICT_TOLERANCE = TOLERANCE + 16 * UNIT_ROUNDOFF
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D  # of xorshift64*

_STATE_DTYPE = np.dtype(
    [
        ("upper_bound", np.int64),  # the cost of the stored rules, or the initial cutoff
        ("rule_count", np.int64),
        ("is_collecting_ties", np.bool_),  # whether more rules of that cost are needed now
        ("are_ties_enabled", np.bool_),  # whether they will be after the next improvement
        # The fields of a CostCap.
        ("capped_label", np.float64),
        ("cap_limit", np.int64),
        ("cap_step", np.int64),
    ],
    align=True,
)


class Incumbent(NamedTuple):
    """Rules of equal cost that misclassify different sets of points."""

    state: Record
    rules: Floats  # coefficients of the original columns, the intercept, and padding
    error_set_hashes: Ints
    candidate: Floats  # the rule under evaluation

    @property
    def upper_bound(self) -> int:
        return int(self.state["upper_bound"])

    @property
    def cutoff(self) -> int:
        """The least cost that is of no interest."""
        upper_bound, _, is_collecting_ties, _, _, limit, step = self.state.item()
        return round_cutoff(upper_bound + is_collecting_ties, limit, step)

    @property
    def best_rules(self) -> Floats:
        return self.rules[: self.state["rule_count"]]

    def try_rule(self, signed_rows: Floats, costs: Ints, rule: Floats) -> None:
        """Evaluate `rule` on the points, and store it if its cost is below the cutoff."""
        self.candidate[: len(rule)] = rule
        evaluate_candidate(signed_rows, costs, self)

    def merge_from(self, other: Incumbent) -> None:
        """Adopt the first rule of `other` if it is better."""
        if other.state["rule_count"] and other.upper_bound < self.upper_bound:
            self.rules[0] = other.rules[0]
            self.state["upper_bound"] = other.upper_bound
            self.state["rule_count"] = 1

    def disable_ties(self) -> None:
        self.state["is_collecting_ties"] = False
        self.state["are_ties_enabled"] = False


def create_incumbent(
    width: int, cutoff: int, max_ties: int = 0, cap: CostCap = NO_CAP
) -> Incumbent:
    """Return an incumbent with no rule, and capacity for one rule and `max_ties` of equal cost."""
    state = create_record(_STATE_DTYPE)
    state["upper_bound"] = cutoff
    state["are_ties_enabled"] = max_ties > 0
    if cap.label:
        state["capped_label"], state["cap_limit"], state["cap_step"] = cap
    return Incumbent(
        state,
        np.zeros((max_ties + 1, pad_count(width))),
        np.empty(max_ties + 1, np.int64),
        np.zeros(pad_count(width)),
    )


@noalloc_helper
def round_cutoff(cutoff: int, cap_limit: int, cap_step: int) -> int:
    """Lower `cutoff` to just above the greatest objective below it that a cap allows."""
    return cutoff - (cutoff - 1 - cap_limit) % cap_step if cap_step > 1 else cutoff


@noalloc_helper
def get_cutoff(state: Record) -> int:
    """Return `Incumbent.cutoff` in a kernel, given the incumbent's state."""
    return round_cutoff(
        state.upper_bound + state.is_collecting_ties, state.cap_limit, state.cap_step
    )


@noalloc_helper
def is_correct(signed_rows: Floats, point: int, rule: Floats) -> bool:
    """Return whether `rule` certainly classifies `point` correctly."""
    score = magnitude = broadcast_scalar(0.0)
    for k in range(0, signed_rows.shape[1], LANES):
        term = load_vector(signed_rows, (point, k)) * load_vector(rule, k)
        score = score + term
        magnitude = magnitude + vector_abs(term)
    return lane_sum(multiply_add(magnitude, broadcast_scalar(-_STRICT_TOLERANCE), score)) > 0


@noalloc_helper
def store_candidate(data: WhitenedData, whitened_rule: Floats, candidate: Floats) -> None:
    """Write `whitened_rule` to `candidate` in the original space."""
    zero_vector(candidate)
    for j in range(len(data.columns)):
        coefficient = dot_row(data.axes, j, whitened_rule)
        candidate[data.columns[j]] += coefficient
        candidate[data.columns[0]] -= coefficient * data.centers[j]


@noalloc_helper
def update_incumbent(incumbent: Incumbent, cost: int, error_set_hash: int) -> None:
    """Store the candidate if it is an improvement, or a new tie while ties are collected."""
    state, rules, hashes, candidate = incumbent
    if cost >= get_cutoff(state):
        return
    if cost < state.upper_bound:
        state.upper_bound = cost
        state.rule_count = 0
    for index in range(state.rule_count):
        if hashes[index] == error_set_hash:
            return
    for k in range(len(candidate)):
        rules[state.rule_count, k] = candidate[k]
    hashes[state.rule_count] = error_set_hash
    state.rule_count += 1
    state.is_collecting_ties = state.are_ties_enabled and state.rule_count < len(rules)


@noalloc_kernel
def evaluate_candidate(signed_rows: Floats, costs: Ints, incumbent: Incumbent) -> int:
    """Compute the candidate's objective on all points, update the incumbent, and return it."""
    state = incumbent.state
    cost = capped_cost = error_set_hash = 0
    for point in range(len(costs)):
        if costs[point] and not is_correct(signed_rows, point, incumbent.candidate):
            mixed = (point + 1) * _HASH_MULTIPLIER
            cost += costs[point]
            capped_cost += costs[point] * (signed_rows[point, -1] * state.capped_label > 0)
            error_set_hash += (mixed ^ mixed >> 29) * mixed
    cost += state.cap_limit - capped_cost
    if capped_cost > state.cap_limit:
        return INFINITE_COST
    update_incumbent(incumbent, cost, error_set_hash)
    return cost


@noalloc_helper
def estimate_evaluation_work(point_count: int, width: int) -> int:
    """Return the work of one call of `evaluate_candidate`."""
    return point_count * (2 + width // 4)
