"""The stack of open cones. Children are pushed last first, so they are searched in logged order."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.exact import proof_log
from cutline.exact.bisection.workspace import MAX_BISECTION_DEPTH
from cutline.exact.cones.assumptions import (
    MISORDERED,
    ORDERED,
    AssumptionWorkspace,
    assume_best_pair,
)
from cutline.exact.cones.branching_rule import (
    SPLIT_BETWEEN_RAYS,
    STELLAR,
    Subdivision,
)
from cutline.exact.cones.cone import (
    CONE_DTYPE,
    MAX_FEATURES,
    RAY,
    SYMMETRIC,
    copy_cone,
    restrict_between_rays,
    restrict_to_pyramid,
    restrict_to_side,
)
from cutline.exact.cones.points import BipartitePoints
from cutline.exact.proof_log import log_float, log_integer
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import signed

_MAX_CHILDREN = max(2 * MAX_FEATURES, MAX_BISECTION_DEPTH + 1)
_SPARE_CAPACITY = 160  # a task that fills it ends its quantum early, and resumes with more

_STATE_DTYPE = np.dtype([("size", np.int64)])


class ConeStack(NamedTuple):
    state: Record
    cones: Records
    current: Record  # the cone that was popped last


def create_cone_stack(cones: Records) -> ConeStack:
    """Return a stack of `cones`, the last on top. They inherit no flow."""
    storage = np.zeros(len(cones) + _SPARE_CAPACITY, CONE_DTYPE)
    storage[: len(cones)] = cones
    storage["flow_start"][: len(cones)] = 0
    storage["flow_stop"][: len(cones)] = 0
    state = create_record(_STATE_DTYPE)
    state["size"] = len(cones)
    return ConeStack(state, storage, create_record(CONE_DTYPE))


@noalloc_helper
def pop_cone(stack: ConeStack, feature_count: int) -> bool:
    """Move the top cone to `current`, unless there is none or its children might not fit."""
    if stack.state.size == 0 or stack.state.size + _MAX_CHILDREN > len(stack.cones):
        return False
    stack.state.size -= 1
    copy_cone(stack.cones[stack.state.size], stack.current, feature_count)
    return True


@noalloc_helper
def push_child(stack: ConeStack, feature_count: int) -> None:
    child = stack.cones[stack.state.size]
    copy_cone(stack.current, child, feature_count)
    child.depth += 1
    stack.state.size += 1


@noalloc_helper
def push_subdivision(
    stack: ConeStack, subdivision: Subdivision, anchor: Floats, context: TaskContext
) -> None:
    """Push the parts of the current cone."""
    kind, slot, other_slot, position, is_upper_first = subdivision
    feature_count = len(anchor)
    if kind == STELLAR:
        _push_pyramids(stack, anchor)
        context.counters.stellar_subdivisions += 1
        log_integer(context, signed(proof_log.SUBDIVIDE_CONE))
        log_integer(context, stack.current.anchor_mask)
        return
    for is_first in (False, True):
        push_child(stack, feature_count)
        child = stack.cones[stack.state.size - 1]
        if kind == SPLIT_BETWEEN_RAYS:
            restrict_between_rays(child, feature_count, slot, other_slot, position, is_first)
        else:
            is_upper = is_first == is_upper_first
            restrict_to_side(child, feature_count, slot, position, is_upper)
    if kind == SPLIT_BETWEEN_RAYS:
        log_integer(context, signed(proof_log.SPLIT_RAYS))
        log_integer(context, slot)
        log_integer(context, other_slot)
        log_float(context, position)
    else:
        log_integer(context, signed(proof_log.SPLIT_CONE))
        log_integer(context, slot)
        log_float(context, position)
        log_integer(context, signed(is_upper_first))


@noalloc_helper
def _push_pyramids(stack: ConeStack, anchor: Floats) -> None:
    feature_count = len(anchor)
    for slot in range(feature_count - 1, 0, -1):
        kind = stack.current.kinds[slot]
        for sign in (-1.0, 1.0):
            if kind == SYMMETRIC or (kind != RAY and sign > 0):
                push_child(stack, feature_count)
                restrict_to_pyramid(stack.cones[stack.state.size - 1], slot, sign, anchor)


@noalloc_helper
def push_pair_branches(
    stack: ConeStack,
    points: BipartitePoints,
    assumptions: AssumptionWorkspace,
    context: TaskContext,
) -> None:
    """Push the two sides of the best rejected pair."""
    for sign in (MISORDERED, ORDERED):
        push_child(stack, len(points.columns))
        assume_best_pair(stack.cones[stack.state.size - 1], assumptions, sign)
    context.counters.pair_branchings += 1
    log_integer(context, signed(proof_log.BRANCH_ON_PAIR))
    log_integer(context, points.source_indices[assumptions.state.source])
    log_integer(context, points.sink_indices[assumptions.state.sink])
