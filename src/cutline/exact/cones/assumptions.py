"""Branching on whether a pair is ordered, for the ties that no subdivision of a cone resolves.

Each assumption cuts the cone by a halfspace, and a linear program then tells which other pairs are
misordered. The cone's center stays inside the halfspaces.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact import proof_log
from cutline.exact.cones.cone import MAX_ASSUMPTIONS, MAX_FEATURES, RAY, SYMMETRIC
from cutline.exact.cones.margin_lp import (
    OBJECTIVE_ROW,
    MarginLp,
    create_margin_lp,
    get_limits,
    maximize_margin,
)
from cutline.exact.cones.pair_test import (
    PairSum,
    add_assumed_pair,
    compute_margins,
    create_pair_sum,
    is_misordered,
    set_halfspace,
    set_pair,
)
from cutline.exact.cones.points import BipartitePoints
from cutline.exact.proof_log import log_float, log_integer
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, create_record
from cutline.kernels.simd import signed

ORDERED = 1
MISORDERED = -1
_CENTERING_SWEEPS = 3
_CENTERING_POSITION = 0.513  # off the middle of an interval, where the planes of ties lie
_RAY_CENTERING_STEP = 0.5
_MIN_MULTIPLIER = 1e-11
_OBJECTIVE_TOLERANCE_SHARE = 0.125  # the rest is left for the rounding of the multipliers
_RAY_SLOPE_OFFSET = 1e-11
_MIN_NORM = 1e-300
_MIN_MARGIN = 1e-9  # of a normalized pair; a part of the cone with less is not worth a branch
_PARALLEL_COSINE_SQUARED = 1 - 1e-9
_DECISIVE_SCORE = 2.0  # above that of any pair that does not complete an augmenting path

_STATE_DTYPE = np.dtype(
    [
        ("is_active", np.bool_),  # whether the current node branches on pairs
        ("has_witness", np.bool_),  # whether the LP's vertex orders the last rejected pair
        ("needs_reload", np.bool_),  # whether a halfspace was relaxed
        ("function_count", np.int64),
        # The best pair to branch on among the rejected ones, if `score` is positive.
        ("source", np.int64),
        ("sink", np.int64),
        ("score", np.float64),
    ],
    align=True,
)


class AssumptionWorkspace(NamedTuple):
    state: Record
    pairs: PairSum
    lp: MarginLp
    assumption_indices: Ints  # of each of the LP's functions
    norms: Floats  # by which each function was divided
    center_values: Floats  # of each function
    ordered_center: Floats  # a point of the cone that orders the best pair


def create_assumption_workspace(feature_count: int) -> AssumptionWorkspace:
    return AssumptionWorkspace(
        state=create_record(_STATE_DTYPE),
        pairs=create_pair_sum(feature_count),
        lp=create_margin_lp(),
        assumption_indices=np.zeros(MAX_ASSUMPTIONS + 1, np.int64),
        norms=np.zeros(MAX_ASSUMPTIONS + 1),
        center_values=np.zeros(MAX_ASSUMPTIONS + 1),
        ordered_center=np.zeros(MAX_FEATURES),
    )


@noalloc_helper
def load_assumptions(points: BipartitePoints, cone: Record, workspace: AssumptionWorkspace) -> None:
    """Load the halfspaces of `cone` into the LP, and move its center away from their planes."""
    count = 1
    for index in range(cone.assumption_count):
        sign = cone.assumed_signs[index]
        if not cone.relaxed_mask >> index & 1:
            source_row = points.source_rows[cone.assumed_sources[index]]
            sink_row = points.sink_rows[cone.assumed_sinks[index]]
            set_halfspace(workspace.pairs, cone, source_row, sink_row, float(sign))
            _load_function(cone, workspace, count)
            workspace.assumption_indices[count] = index
            count += 1
    workspace.state.is_active = True
    workspace.state.needs_reload = False
    workspace.state.function_count = count
    workspace.state.score = 0.0
    if count > 1:
        _update_center(cone, len(points.columns), workspace)


@noalloc_helper
def _load_function(cone: Record, workspace: AssumptionWorkspace, row: int) -> None:
    """Load the slack of the inequality in `workspace.pairs` as a normalized function.

    With the tolerances in it, the LP moves the rounding of a tie to where the test allows for it.
    """
    pairs = workspace.pairs
    compute_margins(cone, pairs)
    slot_count = len(pairs.differences)
    norm = _MIN_NORM
    for slot in range(1, slot_count):
        norm += abs(pairs.margins[slot])
    workspace.norms[row] = norm
    share = _OBJECTIVE_TOLERANCE_SHARE if row == OBJECTIVE_ROW else 1.0
    for slot in range(slot_count):
        threshold = 0.0 if cone.kinds[slot] == SYMMETRIC else share * pairs.thresholds[slot]
        workspace.lp.functions[row, slot] = (pairs.margins[slot] - threshold) / norm


@noalloc_helper
def _evaluate_at_center(function: Floats, cone: Record, slot_count: int) -> float:
    value = function[0]
    for slot in range(1, slot_count):
        value += function[slot] * cone.center[slot]
    return value


@noalloc_helper
def _update_center(cone: Record, slot_count: int, workspace: AssumptionWorkspace) -> None:
    """Move each coordinate of the center in turn to the middle of its feasible interval."""
    functions = workspace.lp.functions
    values = workspace.center_values
    function_count = workspace.state.function_count
    for row in range(1, function_count):
        values[row] = _evaluate_at_center(functions[row], cone, slot_count)
    for _ in range(_CENTERING_SWEEPS):
        for slot in range(1, slot_count):
            position = cone.center[slot]
            low, high = get_limits(cone.kinds[slot])
            if cone.kinds[slot] == RAY:
                high = position + _RAY_CENTERING_STEP
            for row in range(1, function_count):
                slope = functions[row, slot]
                limit = position - values[row] / slope
                if slope > 0 and limit > low:
                    low = limit
                if slope < 0 and limit < high:
                    high = limit
            if low < high:
                cone.center[slot] = low + _CENTERING_POSITION * (high - low)
                for row in range(1, function_count):
                    values[row] += functions[row, slot] * (cone.center[slot] - position)


@noalloc_helper
def is_pair_implied(
    points: BipartitePoints,
    cone: Record,
    source: int,
    sink: int,
    is_decisive: bool,
    workspace: AssumptionWorkspace,
    context: TaskContext,
) -> bool:
    """Return whether the assumptions misorder a pair. If not, consider branching on it.

    `is_decisive` tells that the pair alone would complete an augmenting path.
    """
    pairs = workspace.pairs
    lp = workspace.lp
    workspace.state.has_witness = False
    if _is_parallel_assumed(points, cone, source, sink, pairs, context):
        return True
    set_pair(pairs, points.source_rows[source], points.sink_rows[sink])
    _load_function(cone, workspace, signed(OBJECTIVE_ROW))
    slot_count = len(points.columns)
    function_count = workspace.state.function_count
    max_margin = maximize_margin(cone, slot_count, function_count, lp)
    context.counters.linear_programs += 1
    if max_margin > _MIN_MARGIN:
        workspace.state.has_witness = True
        _consider_pair(cone, slot_count, source, sink, max_margin, is_decisive, workspace)
        return False
    if _check_multipliers(points, cone, source, sink, workspace, context):
        return True
    if max_margin < -_MIN_MARGIN:
        # Only a ray can have failed. There is slack to keep its slope clearly below 0.
        for slot in range(1, slot_count):
            lp.functions[OBJECTIVE_ROW, slot] += _RAY_SLOPE_OFFSET * (cone.kinds[slot] == RAY)
        maximize_margin(cone, slot_count, function_count, lp)
        if _check_multipliers(points, cone, source, sink, workspace, context):
            return True
    # The tolerance of a misordered pair's halfspace can leave a sliver in which this pair is
    # ordered. Without such halfspaces, the pair is either implied or can be branched on.
    for row in range(1, function_count):
        index = workspace.assumption_indices[row]
        if lp.multipliers[row] > 0 and cone.assumed_signs[index] == MISORDERED:
            cone.relaxed_mask |= 1 << index
            workspace.state.needs_reload = True
    return False


@noalloc_helper
def _check_multipliers(
    points: BipartitePoints,
    cone: Record,
    source: int,
    sink: int,
    workspace: AssumptionWorkspace,
    context: TaskContext,
) -> bool:
    """Return whether the LP's multipliers prove the pair misordered, and log them if so."""
    pairs = workspace.pairs
    multipliers = workspace.lp.multipliers
    function_count = workspace.state.function_count
    # The smallest multipliers are either noise, or the corrections that the tolerances need.
    for min_multiplier in (_MIN_MULTIPLIER, 0.0):
        set_pair(pairs, points.source_rows[source], points.sink_rows[sink])
        term_count = 0
        for row in range(1, function_count):
            if multipliers[row] > min_multiplier:
                multiplier = _get_multiplier(cone, workspace, row)
                _add_assumption(points, cone, workspace.assumption_indices[row], multiplier, pairs)
                term_count += 1
        if is_misordered(cone, pairs):
            _log_implied_pair(points, source, sink, term_count, context)
            for row in range(1, function_count):
                if multipliers[row] > min_multiplier:
                    log_integer(context, cone.dropped_count + workspace.assumption_indices[row])
                    log_float(context, _get_multiplier(cone, workspace, row))
            return True
    return False


@noalloc_helper
def _get_multiplier(cone: Record, workspace: AssumptionWorkspace, row: int) -> float:
    """Return the LP's multiplier of an assumed pair, unnormalized and with the pair's sign."""
    scale = workspace.norms[OBJECTIVE_ROW] / workspace.norms[row]
    sign = cone.assumed_signs[workspace.assumption_indices[row]]
    return sign * scale * workspace.lp.multipliers[row]


@noalloc_helper
def _is_parallel_assumed(
    points: BipartitePoints,
    cone: Record,
    source: int,
    sink: int,
    pairs: PairSum,
    context: TaskContext,
) -> bool:
    """Return whether a parallel pair is assumed misordered, which needs no linear program."""
    for index in range(cone.assumption_count):
        if cone.assumed_signs[index] == ORDERED:
            continue
        product = square = assumed_square = 0.0
        for feature in range(len(points.columns)):
            difference = points.source_rows[source, feature] - points.sink_rows[sink, feature]
            assumed = points.source_rows[cone.assumed_sources[index], feature]
            assumed -= points.sink_rows[cone.assumed_sinks[index], feature]
            difference *= points.extents[feature]
            assumed *= points.extents[feature]
            product += difference * assumed
            square += difference * difference
            assumed_square += assumed * assumed
        if product > 0 and product * product > _PARALLEL_COSINE_SQUARED * square * assumed_square:
            multiplier = -product / assumed_square
            set_pair(pairs, points.source_rows[source], points.sink_rows[sink])
            _add_assumption(points, cone, index, multiplier, pairs)
            if is_misordered(cone, pairs):
                _log_implied_pair(points, source, sink, signed(1), context)
                log_integer(context, cone.dropped_count + index)
                log_float(context, multiplier)
                return True
    return False


@noalloc_helper
def _add_assumption(
    points: BipartitePoints, cone: Record, index: int, multiplier: float, pairs: PairSum
) -> None:
    source_row = points.source_rows[cone.assumed_sources[index]]
    add_assumed_pair(pairs, source_row, points.sink_rows[cone.assumed_sinks[index]], multiplier)


@noalloc_helper
def _log_implied_pair(
    points: BipartitePoints, source: int, sink: int, term_count: int, context: TaskContext
) -> None:
    log_integer(context, signed(proof_log.IMPLIED_PAIR))
    log_integer(context, points.source_indices[source])
    log_integer(context, points.sink_indices[sink])
    log_integer(context, term_count)


@noalloc_helper
def _consider_pair(
    cone: Record,
    slot_count: int,
    source: int,
    sink: int,
    max_margin: float,
    is_decisive: bool,
    workspace: AssumptionWorkspace,
) -> None:
    """Prefer a decisive pair that little of the cone orders, and then one that halves it."""
    depth = -_evaluate_at_center(workspace.lp.functions[OBJECTIVE_ROW], cone, slot_count)
    depth = depth if depth > _MIN_MARGIN else _MIN_MARGIN
    crossing = depth / (depth + max_margin)  # of its plane, from the center to the LP's vertex
    score = _DECISIVE_SCORE + crossing if is_decisive else crossing * (1 - crossing)
    if score <= workspace.state.score:
        return
    workspace.state.source = source
    workspace.state.sink = sink
    workspace.state.score = score
    # Go halfway from the plane to the vertex, or less if that is far out on a ray.
    step = crossing + (1 - crossing) / (max_margin if max_margin > 2 else 2.0)
    for slot in range(1, slot_count):
        position = cone.center[slot]
        workspace.ordered_center[slot] = position + step * (workspace.lp.vertex[slot] - position)


@noalloc_helper
def assume_best_pair(cone: Record, workspace: AssumptionWorkspace, sign: int) -> None:
    """Restrict `cone` to where the best rejected pair is ORDERED or MISORDERED."""
    index = cone.assumption_count
    cone.assumed_sources[index] = workspace.state.source
    cone.assumed_sinks[index] = workspace.state.sink
    cone.assumed_signs[index] = sign
    cone.assumption_count += 1
    if sign == ORDERED:
        for slot in range(MAX_FEATURES):
            cone.center[slot] = workspace.ordered_center[slot]
