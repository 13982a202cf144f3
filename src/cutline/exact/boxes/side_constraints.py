"""The box engine's bounds under a cap and sign rows; see `presolve.side_constraints`."""

from cutline.core.arrays import Floats, Ints
from cutline.exact import proof_log
from cutline.exact.boxes.active_points import ActivePointStack, PointRange
from cutline.exact.boxes.intercept_bound import (
    compute_intercept_histogram,
    tighten_intercept_bounds,
)
from cutline.exact.incumbent import estimate_evaluation_work, evaluate_candidate, store_candidate
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.proof_log import log_integer
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.records import Record


@noalloc_helper
def find_first_sign_row(data: WhitenedData) -> int:
    """Return the index of the first sign row, or the point count if there is none."""
    index = len(data.costs)
    while index > 0 and data.signed_rows[index - 1, -1] == 0:
        index -= 1
    return index


@noalloc_helper
def has_sign_violation(data: WhitenedData, box: Record, radius_factor: float) -> bool:
    """Return whether a sign is wrong throughout `box`, or at its center if `radius_factor` is 0."""
    for point in range(find_first_sign_row(data), len(data.costs)):
        max_score = data.error_bounds[point]
        for k in range(len(data.columns) - 1):
            value = data.whitened_rows[point, k]
            max_score += value * box.center[k] + radius_factor * abs(value) * box.half_width[k]
        if max_score <= 0:
            return True
    return False


@noalloc_helper
def tighten_by_class(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    candidates: PointRange,
    remaining_cutoff: int,
    histogram: Ints,
) -> bool:
    """Trim the intercepts at which one class alone costs too much. Return whether any remain."""
    intercept = len(data.columns) - 1
    slack = data.cap.limit - box.capped_cost
    for label, cutoff in ((data.cap.label, slack + 1), (-data.cap.label, remaining_cutoff - slack)):
        bound = tighten_intercept_bounds(
            box, intercept, points, candidates, cutoff, histogram, label
        )
        if bound >= cutoff:
            return False
    return True


@noalloc_helper
def match_equal_points(
    data: WhitenedData, points: ActivePointStack, candidates: PointRange, context: TaskContext
) -> int:
    """Match the opposite labels of each point, which a cap keeps from canceling. Return the flow.

    Each class is in lexicographic order, so one merge finds them.
    """
    start, middle, stop = candidates
    residual_costs = points.residual_costs
    positive = start
    negative = middle
    total_flow = 0
    while positive < middle and negative < stop:
        positive_point = int(points.indices[positive])
        negative_point = int(points.indices[negative])
        difference = 0.0
        for k in range(data.signed_rows.shape[1]):
            difference = data.signed_rows[positive_point, k] + data.signed_rows[negative_point, k]
            if difference != 0:
                break
        if difference == 0:
            flow = residual_costs[positive - start]
            flow = (
                flow
                if flow < residual_costs[negative - start]
                else residual_costs[negative - start]
            )
            residual_costs[positive - start] -= flow
            residual_costs[negative - start] -= flow
            total_flow += flow
            log_integer(context, proof_log.MATCHING)
            log_integer(context, 1)
            log_integer(context, positive_point)
            log_integer(context, negative_point)
            log_integer(context, flow)
        positive += difference <= 0
        negative += difference >= 0
    return total_flow


@noalloc_helper
def evaluate_capped_center(
    data: WhitenedData,
    box: Record,
    points: ActivePointStack,
    candidates: PointRange,
    histogram: Ints,
    rule: Floats,
    context: TaskContext,
) -> None:
    """Offer the center of `box`, with the intercept that just meets the cap. `rule` is scratch."""
    intercept = len(data.columns) - 1
    low = box.low[intercept]
    high = box.high[intercept]
    label = data.cap.label
    slack = data.cap.limit - box.capped_cost
    bin_count = compute_intercept_histogram(points, candidates, low, high, True, histogram, label)
    best_bin = -1
    for index in range(bin_count):
        if histogram[index] <= slack and (best_bin < 0 or label < 0):
            best_bin = index
    if best_bin < 0:
        return
    compute_intercept_histogram(points, candidates, low, high, True, histogram, -label)
    if box.fixed_cost + slack + histogram[best_bin] >= context.incumbent.state.upper_bound:
        return
    for k in range(intercept):
        rule[k] = box.center[k]
    rule[intercept] = low + (best_bin + 1) * (high - low) / bin_count
    store_candidate(data, rule, context.incumbent.candidate)
    evaluate_candidate(data.signed_rows, data.costs, context.incumbent)
    context.counters.work += estimate_evaluation_work(len(data.costs), data.signed_rows.shape[1])
