"""Pass a cone and its flow to `exact.bisection`, and push the parts that stay open.

The parameters of the region are the t_s of the cone's vectors. A point's slope along a vector is
lowered by its share of the tolerance, so ties pass the pair test as they do in `pair_test`.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.evaluation import UNIT_ROUNDOFF
from cutline.exact.bisection.flow import add_edge, reset_flow
from cutline.exact.bisection.graph import MAX_VERTICES, NONE, SINKS, SOURCES
from cutline.exact.bisection.proof import get_cone_position, is_reversed
from cutline.exact.bisection.quantization import add_vertex, finish_graph, start_graph
from cutline.exact.bisection.region import MAX_SLOTS, LinearScores
from cutline.exact.bisection.tree import bisect_region
from cutline.exact.bisection.workspace import MAX_BISECTION_DEPTH, Bisection, create_bisection
from cutline.exact.cones.cone import BASE, MAX_DRIFT, RAY, SYMMETRIC, restrict_to_side
from cutline.exact.cones.flow import Flow, find_lowest_reached_source
from cutline.exact.cones.pair_test import PAIR_TOLERANCE
from cutline.exact.cones.points import BipartitePoints
from cutline.exact.cones.scores import ConeScores
from cutline.exact.cones.stack import ConeStack, push_child
from cutline.exact.incumbent import get_cutoff
from cutline.exact.task_context import TaskContext
from cutline.kernels.jit import inline_helper, noalloc_helper
from cutline.kernels.records import Record, Records
from cutline.kernels.simd import (
    LANES,
    aligned_zeros,
    broadcast_scalar,
    load_vector,
    multiply_add,
    pad_count,
    signed,
    store_vector,
    unsigned,
)

# Covers the rounding of a slope and of a pair's sum, so that `pair_test` would accept the pair too.
_TEST_ROUNDINGS = 96 + MAX_BISECTION_DEPTH
_WORK_PER_VERTEX = 25
_SCORE_WINDOW = 2.5  # in radii of the cone; points further from the threshold are left out


class ConeBisection(NamedTuple):
    bisection: Bisection
    scores: LinearScores  # by index among all points
    vertices: Ints  # of the sources, and then of the sinks' positions
    # By feature and slot: the cone's vectors with unit rays, less the tolerance for a positive
    # value, and then plus it for a negative one.
    vectors: Floats


def create_cone_bisection(points: BipartitePoints, point_count: int) -> ConeBisection:
    rows = aligned_zeros((point_count, pad_count(len(points.columns))))
    return ConeBisection(
        bisection=create_bisection(is_cone=True),
        scores=LinearScores(rows, np.zeros(point_count)),
        vertices=np.empty(point_count, np.int64),
        vectors=np.zeros((2, MAX_SLOTS, MAX_SLOTS)),
    )


@noalloc_helper
def can_bisect(cone: Record, slot: int) -> bool:
    return cone.kinds[slot] != RAY and cone.drift + MAX_BISECTION_DEPTH <= MAX_DRIFT


@noalloc_helper
def bisect_cone(
    points: BipartitePoints,
    stack: ConeStack,
    scores: ConeScores,
    flow: Flow,
    slot: int,
    workspace: ConeBisection,
    node_limit: int,
    context: TaskContext,
) -> None:
    """Search the current cone, starting with a split of `slot`. Its `flow` must be maximal."""
    cone = stack.current
    bisection = workspace.bisection
    pivot = find_lowest_reached_source(scores, flow)
    radius = _load_region(points, cone, points.source_rows[pivot], workspace)
    start_graph(bisection.quantizer, bisection.graph, bisection.region, radius)
    cutoff = get_cutoff(context.incumbent.state)
    _add_points(points, scores, flow, scores.source_scores[-1, pivot], workspace)
    _add_edges(flow, len(points.source_costs), cutoff - cone.bound, workspace)
    vertex_counts = bisection.graph.vertex_counts
    context.counters.work += _WORK_PER_VERTEX * (vertex_counts[SOURCES] + vertex_counts[SINKS])

    depth = bisect_region(workspace.scores, bisection, slot, node_limit, context)
    if len(context.log):
        cone.flow_start = cone.flow_stop  # in the log, the open cones have other parents
    if depth:
        _push_open_cones(stack, len(points.columns), bisection.levels, depth, cutoff)


@noalloc_helper
def _load_region(
    points: BipartitePoints, cone: Record, pivot_row: Floats, workspace: ConeBisection
) -> float:
    """Set the region, with `pivot_row` on the decision boundary. Return a typical radius."""
    region = workspace.bisection.region
    reference = workspace.bisection.quantizer.reference
    feature_count = len(points.columns)
    tolerance = PAIR_TOLERANCE - (cone.drift + _TEST_ROUNDINGS) * UNIT_ROUNDOFF
    radius = threshold = 0.0
    for slot in range(MAX_SLOTS):
        region.low[slot] = region.high[slot] = region.anchor[slot] = reference[slot] = 0.0
    for slot in range(feature_count):
        kind = cone.kinds[slot]
        region.low[slot] = 1.0 if kind == BASE else -1.0 if kind == SYMMETRIC else 0.0
        region.high[slot] = np.inf if kind == RAY else 1.0
        region.anchor[slot] = 1 if kind == BASE else cone.anchor_mask >> slot & 1
        half_width = 0.0 if kind == RAY else (1 - region.low[slot]) / 2
        norm = 0.0
        for feature in range(feature_count):
            norm += abs(cone.vectors[feature, slot]) / points.extents[feature]
        radius += half_width * norm
        for feature in range(feature_count):
            value = cone.vectors[feature, slot] / (norm if kind == RAY else 1.0)
            # A symmetric generator's tolerance is not linear. It only covers its own rounding.
            allowance = 0.0 if kind == SYMMETRIC else tolerance * abs(value)
            workspace.vectors[0, feature, slot] = value - allowance
            workspace.vectors[1, feature, slot] = value + allowance
            reference[slot] += value * points.medians[feature]
            deviation = pivot_row[feature] - points.medians[feature]
            threshold += (region.low[slot] + half_width) * value * deviation
    reference[0] += threshold
    return radius


@noalloc_helper
def _add_points(
    points: BipartitePoints,
    scores: ConeScores,
    flow: Flow,
    threshold: float,
    workspace: ConeBisection,
) -> None:
    """Add the points whose score at the center, as in `scores`, is near `threshold`."""
    bisection = workspace.bisection
    source_count = len(points.source_costs)
    window = _SCORE_WINDOW * scores.state.radius
    for side in range(2):
        is_sink = side == SINKS
        rows = points.sink_rows if is_sink else points.source_rows
        indices = points.sink_indices if is_sink else points.source_indices
        center_scores = scores.sink_scores[-1] if is_sink else scores.source_scores[-1]
        residuals = flow.demands if is_sink else flow.supplies
        for position in range(len(rows)):
            vertex = signed(NONE)
            is_full = bisection.graph.vertex_counts[side] == MAX_VERTICES
            if abs(center_scores[position] - threshold) <= window and not is_full:
                row = scores.sinks[position] if is_sink else position
                point = indices[row]
                _compute_slopes(rows[row], -1.0 if is_sink else 1.0, point, workspace)
                vertex = add_vertex(
                    bisection.quantizer, bisection.graph, workspace.scores, side, point
                )
            workspace.vertices[side * source_count + position] = vertex
            if vertex != NONE:
                bisection.flow.residuals[side, vertex] = residuals[position]
    finish_graph(bisection.quantizer, bisection.graph, len(points.columns))


@noalloc_helper
def _add_edges(flow: Flow, source_count: int, gap: int, workspace: ConeBisection) -> None:
    """An edge with a point that is left out keeps its flow, which `gap` accounts for."""
    bisection_flow = workspace.bisection.flow
    reset_flow(bisection_flow, workspace.bisection.graph, gap, flow.state.min_amount)
    for index in range(flow.state.edge_count):
        edge = flow.edges[index]
        source = workspace.vertices[edge.source]
        sink = workspace.vertices[source_count + edge.position]
        has_capacity = bisection_flow.edge_count < len(bisection_flow.edge_amounts)
        if edge.amount and source != NONE and sink != NONE and has_capacity:
            add_edge(bisection_flow, source, sink, edge.amount)


@inline_helper
def _compute_slopes(row: Floats, sign: float, point: int, workspace: ConeBisection) -> None:
    for slot in range(0, len(row), LANES):
        slopes = broadcast_scalar(0.0)
        for feature in range(unsigned(len(row))):
            value = sign * row[feature]
            vector = load_vector(workspace.vectors, (unsigned(value < 0), feature, slot))
            slopes = multiply_add(broadcast_scalar(value), vector, slopes)
        store_vector(workspace.scores.rows, (point, slot), slopes)


@noalloc_helper
def _push_open_cones(
    stack: ConeStack, feature_count: int, levels: Records, depth: int, cutoff: int
) -> None:
    """Repeat the splits of the path. Each lower half that it passes by is already pruned."""
    cone = stack.current
    for index in range(depth):
        level = levels[index]
        position = get_cone_position(level)
        cone.bound = cutoff - level.gap
        if index:
            cone.depth += 1
            cone.stall_count = cone.stall_count + 1 if level.stall_count else 0
        if not level.is_upper:
            push_child(stack, feature_count)
            sibling = stack.cones[stack.state.size - 1]
            restrict_to_side(sibling, feature_count, level.slot, position, not is_reversed(level))
        is_upper = level.is_upper != is_reversed(level)
        restrict_to_side(cone, feature_count, level.slot, position, is_upper)
    push_child(stack, feature_count)
