"""A primal heuristic: the best threshold for a direction, such as the center of a cone."""

from cutline.core.arrays import Floats
from cutline.exact.cones.points import BipartitePoints
from cutline.exact.cones.radix_sort import SortWorkspace, sort_keys
from cutline.exact.incumbent import Incumbent, get_cutoff
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.linalg import zero_vector


@noalloc_helper
def propose_direction(
    points: BipartitePoints,
    direction: Floats,
    pivot_source: int,
    workspace: SortWorkspace,
    incumbent: Incumbent,
) -> bool:
    """Store the best rule along `direction` as the candidate, and return whether it may improve.

    Scores are sorted in float32 relative to that of `pivot_source`, a source near the threshold.
    """
    source_count = len(points.source_costs)
    point_count = source_count + len(points.sink_costs)
    pivot = _compute_score(points, pivot_source, direction)
    scale = 0.0
    for feature in range(len(direction)):
        scale += abs(direction[feature]) / points.extents[feature]
    sink_cost = 0
    for point in range(point_count):
        workspace.keys[point] = (_compute_score(points, point, direction) - pivot) / scale
        if point >= source_count:
            sink_cost += points.sink_costs[point - source_count]
    sort_keys(workspace, point_count)  # sources come first in a tie, which counts against both

    state = incumbent.state
    are_sources_capped = state.capped_label == points.source_label
    are_sinks_capped = state.capped_label == -points.source_label
    source_cost = 0
    min_cost = get_cutoff(state)
    best_rank = -1
    for rank in range(point_count - 1):
        point = workspace.order[rank]
        if point < source_count:
            source_cost += points.source_costs[point]
        else:
            sink_cost -= points.sink_costs[point - source_count]
        capped_cost = source_cost if are_sources_capped else sink_cost if are_sinks_capped else 0
        cost = source_cost + sink_cost + state.cap_limit - capped_cost
        if cost < min_cost and capped_cost <= state.cap_limit:
            min_cost = cost
            best_rank = rank
    if best_rank < 0:
        return False

    below = _compute_score(points, workspace.order[best_rank], direction)
    above = _compute_score(points, workspace.order[best_rank + 1], direction)
    zero_vector(incumbent.candidate)
    for feature in range(len(direction)):
        incumbent.candidate[points.columns[feature]] = direction[feature]
    incumbent.candidate[points.intercept_column] = -points.source_label * (below + above) / 2
    return True


@inline_helper
def _compute_score(points: BipartitePoints, point: int, direction: Floats) -> float:
    """`point` counts the sources, and then the sinks."""
    source_count = len(points.source_costs)
    is_source = point < source_count
    row = points.source_rows[point] if is_source else points.sink_rows[point - source_count]
    score = 0.0
    for feature in range(len(direction)):
        score += row[feature] * direction[feature]
    return score
