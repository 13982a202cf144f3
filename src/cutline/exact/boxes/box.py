"""A box of rules, which is a node of the box engine, and the stack of open boxes."""

from typing import NamedTuple

import numpy as np

from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record, Records, copy_record, create_record
from cutline.kernels.simd import LANES

MAX_DIMENSION = 2 * LANES  # coordinates of a box, with the intercept
MAX_DEPTH = 400  # a point's error bound covers the rounding of this many updates of its score
MAX_DEFERRED_BOXES = 256

# With p features, coordinates 0 to p - 1 are the direction, one of which is fixed at 1 or -1, and
# coordinate p is the intercept. `center` and `half_width` cover only the direction, and are 0
# beyond it.
BOX_DTYPE = np.dtype(
    [
        ("low", np.float64, MAX_DIMENSION),
        ("high", np.float64, MAX_DIMENSION),
        ("center", np.float64, MAX_DIMENSION),
        ("half_width", np.float64, MAX_DIMENSION),
        ("depth", np.int64),
        ("stall_count", np.int64),  # consecutive ancestors that decided almost no point
        ("branching_axis", np.int64),  # of the last split
        ("fixed_cost", np.int64),  # of the points that are misclassified throughout
        ("capped_cost", np.int64),  # the part of fixed_cost that is under a CostCap
        # The PointRange of its active points, or its parent's until it is processed.
        ("points_start", np.int64),
        ("points_middle", np.int64),
        ("points_stop", np.int64),  # 0 if they must be computed from all points
    ]
)
_STATE_DTYPE = np.dtype(
    [
        ("size", np.int64),
        ("deferred_count", np.int64),
        ("deferral_bound", np.int64),  # the upper bound that the deferred boxes can tie
        ("is_resuming_deferred", np.bool_),
    ],
    align=True,
)


class BoxStack(NamedTuple):
    state: Record
    boxes: Records
    # A box that can at best tie the incumbent waits here until no better rule is left.
    deferred_boxes: Records


def create_box_stack(boxes: Records) -> BoxStack:
    """Return a stack that holds `boxes`, the last on top, with capacity for their subtrees."""
    state = create_record(_STATE_DTYPE)
    state["size"] = len(boxes)
    buffer = np.empty(len(boxes) + MAX_DEPTH + 2, BOX_DTYPE)
    buffer[: len(boxes)] = boxes
    return BoxStack(state, buffer, np.empty(MAX_DEFERRED_BOXES, BOX_DTYPE))


@noalloc_helper
def update_center(box: Record, axis: int) -> tuple[float, float]:
    """Recompute the center and half-width on `axis`, and return their shift and shrinkage."""
    center = (box.low[axis] + box.high[axis]) / 2
    half_width = (box.high[axis] - box.low[axis]) / 2
    change = center - box.center[axis], box.half_width[axis] - half_width
    box.center[axis] = center
    box.half_width[axis] = half_width
    return change


@noalloc_helper
def push_halves(stack: BoxStack, axis: int, cut: float, is_upper_first: bool) -> None:
    """Replace the box that was just popped by its two parts on either side of `cut`."""
    second = stack.boxes[stack.state.size]
    first = stack.boxes[stack.state.size + 1]
    copy_record(first, second)
    stack.state.size += 2
    if is_upper_first:
        first.low[axis] = second.high[axis] = cut
    else:
        first.high[axis] = second.low[axis] = cut


@noalloc_helper
def prepare_next_box(stack: BoxStack, incumbent_state: Record) -> bool:
    """Resume a deferred box if the stack is empty. Return whether the stack has a box."""
    state = stack.state
    if incumbent_state.upper_bound < state.deferral_bound or not incumbent_state.is_collecting_ties:
        state.deferred_count = 0
    state.deferral_bound = incumbent_state.upper_bound
    if state.size == 0 and state.deferred_count > 0:
        state.deferred_count -= 1
        copy_record(stack.boxes[0], stack.deferred_boxes[state.deferred_count])
        state.size = 1
        state.is_resuming_deferred = True
    return state.size > 0


@noalloc_helper
def try_defer_box(stack: BoxStack) -> bool:
    """Defer the box that was just popped, unless deferred boxes are already being resumed."""
    state = stack.state
    if state.is_resuming_deferred or state.deferred_count == len(stack.deferred_boxes):
        return False
    stack.boxes[state.size].points_stop = 0
    copy_record(stack.deferred_boxes[state.deferred_count], stack.boxes[state.size])
    state.deferred_count += 1
    return True
