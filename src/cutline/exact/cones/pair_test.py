"""The test on which the cone engine's bound rests: whether a whole cone misorders a pair.

To classify both points correctly, a rule needs (source - sink) @ w above TOLERANCE times
(|source| + |sink|) @ |w|. Within a cone both sides are linear in w, so it is enough to test its
vectors. The test grants most of that tolerance, so ties pass despite rounding.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.evaluation import TOLERANCE, UNIT_ROUNDOFF
from cutline.exact.cones.cone import MAX_FEATURES, RAY, SYMMETRIC
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record
from cutline.kernels.simd import (
    LANES,
    broadcast_scalar,
    load_vector,
    multiply_add,
    store_vector,
    vector_abs,
)

# The certificate checker is a little more lenient in each of these four.
PAIR_TOLERANCE = 7 / 8 * TOLERANCE
# An assumption compares h @ w with 256 unit roundoffs of |h| @ |w|, where h = source - sink. That
# outweighs the drift of most cones, and not the tolerance of a pair. A sum errs by less than 24.
_ORDERED_TOLERANCE = 232 * UNIT_ROUNDOFF
_MISORDERED_TOLERANCE = -280 * UNIT_ROUNDOFF
_TEST_ROUNDINGS = 48
_LP_ROUNDINGS = 16


class PairSum(NamedTuple):
    """An inequality that holds if a pair is classified correctly and the assumptions hold.

    It is differences @ w > tolerances @ |w|.
    """

    differences: Floats  # by feature
    tolerances: Floats
    margins: Floats  # the left side, by slot of the cone
    thresholds: Floats  # the right side, less the rounding errors


def create_pair_sum(feature_count: int) -> PairSum:
    differences, tolerances = np.zeros((2, feature_count))
    margins, thresholds = np.zeros((2, MAX_FEATURES))
    return PairSum(differences, tolerances, margins, thresholds)


@noalloc_helper
def set_pair(pairs: PairSum, source: Floats, sink: Floats) -> None:
    for feature in range(len(source)):
        pairs.differences[feature] = source[feature] - sink[feature]
        pairs.tolerances[feature] = PAIR_TOLERANCE * (abs(source[feature]) + abs(sink[feature]))


@noalloc_helper
def add_assumed_pair(pairs: PairSum, source: Floats, sink: Floats, multiplier: float) -> None:
    """Add a pair assumed ordered if `multiplier` is positive, or else one assumed misordered."""
    tolerance = _ORDERED_TOLERANCE if multiplier > 0 else _MISORDERED_TOLERANCE
    for feature in range(len(source)):
        term = multiplier * (source[feature] - sink[feature])
        pairs.differences[feature] += term
        pairs.tolerances[feature] += tolerance * abs(term)


@noalloc_helper
def set_halfspace(pairs: PairSum, cone: Record, source: Floats, sink: Floats, sign: float) -> None:
    """Set the inequality that `add_assumed_pair` adds, loosened for the rounding of an LP."""
    tolerance = _ORDERED_TOLERANCE if sign > 0 else _MISORDERED_TOLERANCE
    # `compute_margins` subtracts its own rounding, which applies to the final sum only.
    tolerance += (cone.drift + _TEST_ROUNDINGS - _LP_ROUNDINGS) * UNIT_ROUNDOFF
    for feature in range(len(source)):
        pairs.differences[feature] = sign * (source[feature] - sink[feature])
        pairs.tolerances[feature] = tolerance * abs(pairs.differences[feature])


@noalloc_helper
def compute_margins(cone: Record, pairs: PairSum) -> None:
    feature_count = len(pairs.differences)
    relative_error = (cone.drift + _TEST_ROUNDINGS) * UNIT_ROUNDOFF
    for slot in range(0, feature_count, LANES):
        margins = thresholds = broadcast_scalar(0.0)
        for feature in range(feature_count):
            coefficients = load_vector(cone.vectors, (feature, slot))
            difference = pairs.differences[feature]
            tolerance = broadcast_scalar(
                pairs.tolerances[feature] - relative_error * abs(difference)
            )
            margins = multiply_add(coefficients, broadcast_scalar(difference), margins)
            thresholds = multiply_add(vector_abs(coefficients), tolerance, thresholds)
        store_vector(pairs.margins, slot, margins)
        store_vector(pairs.thresholds, slot, thresholds)


@noalloc_helper
def is_misordered(cone: Record, pairs: PairSum) -> bool:
    """Return whether no direction in `cone` satisfies the inequality of `pairs`."""
    compute_margins(cone, pairs)
    max_excess = pairs.margins[0] - pairs.thresholds[0]
    for slot in range(1, len(pairs.differences)):
        kind = cone.kinds[slot]
        margin = abs(pairs.margins[slot]) if kind == SYMMETRIC else pairs.margins[slot]
        if not margin <= pairs.thresholds[slot]:
            if kind == RAY:
                return False
            max_excess += margin - pairs.thresholds[slot]
    return max_excess <= 0
