"""What follows from the table alone: its fingerprint, a rule's cost, and its distinct points."""

import hashlib
import math
from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.arithmetic import (
    OVERFLOW_BOUND,
    TOLERANCE,
    UNDERFLOW_BOUND,
    compute_rounding_bound,
    is_exactly_correct,
)
from cutline.certificates.checker.file import make_format_error
from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.sample import Sample

MAX_TOTAL_WEIGHT = 2**62  # so that sums fit in 64 bits


class WeightCap(NamedTuple):
    """A feasible rule misclassifies at most the weight `limit` of the points with y = `label`.

    Its cost is that of the other points, plus `limit`. So it is at least its total weight.
    """

    label: float
    limit: int


class Points(NamedTuple):
    signed_rows: Floats  # z = y (x, 1), in lexicographic order of x; then any signs, with y = 0
    weight: Ints  # positive, in multiples of the claim's unit
    cap: WeightCap | None = None


def build_sorted_rows(sample: Sample, swap_classes: bool = False) -> Floats:
    """Return the rows (x, y, cost) in lexicographic order, with y = 1 or -1 and no -0.0."""
    y = np.where(sample.positive != swap_classes, 1.0, -1.0)
    rows = np.column_stack((sample.X, y, sample.row_cost)) + 0.0
    return rows[np.lexsort(rows.T[::-1])]


def split_fields(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Return views of X, y and the costs."""
    return rows[:, :-2], rows[:, -2], rows[:, -1]


def compute_fingerprint(rows: Floats) -> str:
    return hashlib.sha256(np.ascontiguousarray(rows, "<f8").data).hexdigest()


def compute_rule_cost(rule: Floats, rows: Floats) -> float:
    """Return the correctly rounded cost of the misclassified rows."""
    X, y, cost = split_fields(rows)
    return math.fsum(cost[~find_correct_rows(rule, X, y)].tolist())


def find_correct_rows(rule: Floats, X: Floats, y: Floats) -> Bools:
    """Return the mask of the correctly classified rows, with a rational fallback."""
    signed_rows = _sign_rows(X, y)
    magnitude = np.abs(signed_rows) @ np.abs(rule)
    excess = signed_rows @ rule - TOLERANCE * magnitude
    is_correct = excess > 0
    error_bound = compute_rounding_bound(len(rule)) * magnitude + UNDERFLOW_BOUND
    is_decided = (np.abs(excess) > error_bound) & (magnitude < OVERFLOW_BOUND)
    for row in np.flatnonzero(~is_decided):
        is_correct[row] = is_exactly_correct(signed_rows[row], rule)
    return is_correct


def check_unit(unit: float) -> None:
    if math.frexp(unit)[0] != 0.5:
        raise make_format_error("its unit is not a power of two")


def compute_weights(cost: Floats, unit: float) -> Ints:
    """Return `cost` in whole units, saturated if the total overflows. No weight is rounded up."""
    check_unit(unit)
    weight = cost / unit
    if weight.sum() < MAX_TOTAL_WEIGHT:
        return weight.astype(np.int64)
    max_weight = MAX_TOTAL_WEIGHT // (2 * int(np.count_nonzero(cost)))
    return np.minimum(np.minimum(weight, MAX_TOTAL_WEIGHT).astype(np.int64), max_weight)


def merge_duplicates(rows: Floats, unit: float) -> tuple[Points, int]:
    """Return the points, and the weight that every rule loses where opposite labels coincide."""
    X, y, cost = split_fields(rows)
    weight = compute_weights(cost, unit)
    starts = np.flatnonzero(np.append(True, (X[1:] != X[:-1]).any(axis=1)))
    net_weight = np.add.reduceat(np.where(y > 0, weight, -weight), starts)
    starts = starts[net_weight != 0]
    net_weight = net_weight[net_weight != 0]
    labels = np.sign(net_weight).astype(np.float64)
    points = Points(_sign_rows(X[starts], labels), np.abs(net_weight))
    return points, int(weight.sum() - points.weight.sum()) // 2


def _sign_rows(X: Floats, y: Floats) -> Floats:
    return np.column_stack((X * y[:, None], y))
