"""The log from which a certificate is written: a stream of entries in search order.

An entry is a kind followed by its operands, all int64. A float is stored as its bits.

CONFLICT cost, count, count x (point, multiplier)
    A verified conflict, without the box's bound constraints.
BRANCH point
    The conflicts since the last node are discarded. The point is first correct, then misclassified.
LEAF
    The conflicts since the last node prune this node.
FIX_ROWS count, count x point
    They would prune it if any of these points were misclassified, so all are fixed as correct.
MATCHING count, count x (positive point, negative point, flow)
    Edges of a matching. A flow may be 0.
PRUNE_BOX
    The matchings since the last box, with the misclassified points, prune this box.
TIGHTEN low, high
    They prune it outside this range of intercepts. Unless the box is then closed or split, the
    next box is the tightened one.
BEGIN_SUBPROBLEM
    A tree of conflicts follows that closes the box, unless ABANDON_SUBPROBLEM follows the tree.
COPLANAR index
    The box is closed by that coplanar subproblem of the task's result.
SPLIT axis, cut, is_upper_first

The cone engine logs each cone as CONE, the steps of its bound, and one of the last five entries.
Sources and sinks are points; see `cones.points`. The children of a cone follow it depth first.

CONE inherits_flow
IMPLIED_PAIR source, sink, count, count x (assumption index, multiplier)
    With these multiples of the assumed pairs, the pair passes `cones.pair_test`.
FLOW amount, (sink, source) for each pair of an augmenting path from its end, -1
    Each pair gains the amount, and each source's pair with the next sink loses it.
PRUNE_CONE
SPLIT_CONE slot, position, is_upper_first
SPLIT_RAYS slot, other slot, position
    The first child replaces the ray in `slot`.
SUBDIVIDE_CONE anchor mask
    The pyramids follow by rising slot. For a symmetric generator, t = 1 comes before t = -1.
BRANCH_ON_PAIR source, sink
    The pair is first ordered, then misordered.
"""

import numpy as np

from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper

CONFLICT = 0
BRANCH = 1
LEAF = 2
FIX_ROWS = 3
MATCHING = 4
PRUNE_BOX = 5
TIGHTEN = 6
BEGIN_SUBPROBLEM = 7
ABANDON_SUBPROBLEM = 8
COPLANAR = 9
SPLIT = 10
CONE = 11
IMPLIED_PAIR = 12
FLOW = 13
PRUNE_CONE = 14
SPLIT_CONE = 15
SPLIT_RAYS = 16
SUBDIVIDE_CONE = 17
BRANCH_ON_PAIR = 18


@noalloc_helper
def log_integer(context: TaskContext, value: int) -> None:
    """Append `value`. The size keeps counting past the capacity, so that overflow is detected."""
    if context.state.log_size < len(context.log):
        context.log[context.state.log_size] = value
    context.state.log_size += 1


@noalloc_helper
def log_float(context: TaskContext, value: float) -> None:
    log_integer(context, int(np.float64(value).view(np.int64)))
