"""Simulated annealing over the vertices of the points' hyperplane arrangement.

At a vertex, the rule barely classifies the points of a basis correctly. Releasing one of them opens
an edge, along which one pass gives the cost of near and distant cells. A cell is sampled, and the
point that bounds it enters the basis.
"""

import math
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.presolve.whitening import WhitenedData
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.linalg import add_multiple, scale_vector
from cutline.kernels.records import Record, Records, create_record
from cutline.kernels.simd import LANES, aligned_zeros, pad_count, signed, unsigned

_NO_POINT = -1
_MIN_MARGIN = 1e-6  # each point needs its own pseudo-random margin near this, which breaks ties
_SEED_MODULUS = 997
_MIN_SQUARED_PIVOT = 1e-8  # relative to the squared length of the edge's direction
_MAX_UPHILL_TEMPERATURES = 4  # a cell this much above the best energy is almost never sampled

# Steps are binned by the leading bits of their float length: four bins per factor of 2.
_BIN_SHIFT = 50
_BINS_PER_DIRECTION = 48
_POINT_MASK = (1 << 24) - 1  # a step's key has its point in place of the length's lowest bits

# Knuth's MMIX linear congruential generator.
_LCG_MULTIPLIER = 6364136223846793005
_LCG_INCREMENT = 1442695040888963407

# Under a cap, the energy grows with the distance of the capped cost from its limit. The total cost
# alone is about constant along the ROC curve, so the search would drift away from the cap.
_CAP_PENALTY = 1.0

_BIN_DTYPE = np.dtype(
    [("cost_change", np.int64), ("capped_change", np.int64), ("longest_step_key", np.int64)]
)
_STATE_DTYPE = np.dtype([("random_state", np.int64), ("cap_limit", np.int64)])


class VertexSearch(NamedTuple):
    state: Record
    # One row per edge, and then the current rule. Each has the scores of the points, and then its
    # own coordinates; both parts are padded.
    tableau: Floats
    costs: Ints
    capped_costs: Ints  # those of the capped class and 0 for the other; empty without a cap
    start_rule: Floats
    best_rule: Floats
    bins: Records

    @property
    def current_rule(self) -> Floats:
        dimension = len(self.tableau)
        return self.tableau[-1, -pad_count(dimension) :][:dimension].copy()


def create_vertex_search(
    data: WhitenedData, points: Ints, whitened_rule: Floats, seed: int
) -> VertexSearch:
    """Start on `points` at `whitened_rule`, with the axes projected orthogonally to it as edges."""
    point_count = len(points)
    dimension = len(whitened_rule)
    rule = whitened_rule / math.sqrt(whitened_rule @ whitened_rule)
    edges = np.delete(np.eye(dimension) - np.outer(rule, rule), np.abs(rule).argmax(), axis=0)
    directions = np.vstack((edges, rule))
    offset = pad_count(point_count)
    tableau = aligned_zeros((dimension, offset + pad_count(dimension)))
    tableau[:, :point_count] = directions @ data.whitened_rows[points].T
    tableau[:, offset : offset + dimension] = directions
    jitter = (points + seed % _SEED_MODULUS) ** 1.5 % 1
    tableau[-1, :point_count] -= (_MIN_MARGIN + data.error_bounds[points]) * (1 + jitter)
    state = create_record(_STATE_DTYPE)
    state["random_state"] = seed
    bins = np.empty(2 * _BINS_PER_DIRECTION, _BIN_DTYPE)
    capped_costs = data.costs[:0]
    if data.cap.label:
        capped_costs, state["cap_limit"] = _restrict_cap(data, points, rule)
    return VertexSearch(state, tableau, data.costs[points], capped_costs, rule, rule.copy(), bins)


def _restrict_cap(data: WhitenedData, points: Ints, rule: Floats) -> tuple[Ints, int]:
    """Return the capped costs of `points`, and the limit that the others leave them at `rule`."""
    rows = slice(data.point_count)
    capped_costs = data.costs * (data.signed_rows[rows, -1] == data.cap.label)
    is_other_error = data.whitened_rows[rows] @ rule <= 0
    is_other_error[points] = False
    return capped_costs[points], data.cap.limit - int(capped_costs @ is_other_error)


def estimate_step_work(point_count: int, dimension: int) -> int:
    return 1000 + point_count * (32 + dimension) // 6


@noalloc_helper
def _draw_uniform(state: Record) -> float:
    """Return a pseudo-random number strictly between 0 and 1."""
    state.random_state = state.random_state * _LCG_MULTIPLIER + _LCG_INCREMENT
    return ((state.random_state >> 32 & 0xFFFFFFFF) + 0.5) / 2.0**32


@noalloc_helper
def _get_float_bits(value: float) -> int:
    return signed(np.float64(value).view(np.int64))


@noalloc_helper
def _bin_crossings(search: VertexSearch, edge: Floats, max_length: float) -> tuple[int, int]:
    """Bin the points by the step at which their score changes sign.

    Return the current cost, and its capped part.
    """
    scores = search.tableau[-1]
    costs = search.costs
    capped_costs = search.capped_costs
    bins = search.bins
    first_bin = (_get_float_bits(max_length) >> _BIN_SHIFT) + 2 - _BINS_PER_DIRECTION
    for index in range(len(bins)):
        bins[index].cost_change = bins[index].capped_change = 0
        bins[index].longest_step_key = -1
    cost = capped_cost = 0
    for point in range(unsigned(len(costs))):
        is_misclassified = scores[point] < 0
        cost += costs[point] * is_misclassified
        length_bits = _get_float_bits(abs(scores[point] / edge[point]))
        index = (length_bits >> _BIN_SHIFT) - first_bin
        index = index if index > 0 else 0
        index = index if index < _BINS_PER_DIRECTION - 1 else _BINS_PER_DIRECTION - 1
        is_backward = (edge[point] > 0) != is_misclassified
        entry = bins[unsigned(index + _BINS_PER_DIRECTION * is_backward)]
        entry.cost_change += -costs[point] if is_misclassified else costs[point]
        if len(capped_costs):
            capped_cost += capped_costs[point] * is_misclassified
            entry.capped_change += -capped_costs[point] if is_misclassified else capped_costs[point]
        key = length_bits & ~_POINT_MASK | signed(point)
        entry.longest_step_key = key if key > entry.longest_step_key else entry.longest_step_key
    return cost, capped_cost


@noalloc_helper
def _compute_cap_penalty(state: Record, capped_cost: int) -> int:
    return int(_CAP_PENALTY * abs(capped_cost - state.cap_limit))


@noalloc_helper
def _sample_cell(
    search: VertexSearch, edge: Floats, offset: int, temperature: float, max_distance: float
) -> tuple[int, int, int]:
    """Sample a cell on `edge` within `max_distance` of the start, by the Gumbel-max trick.

    Returns the point that bounds it or _NO_POINT, the cell's cost, and the current cost.
    """
    scores = search.tableau[-1]
    # The squared distance from the start is a quadratic in the step.
    quadratic = linear = constant = 0.0
    for k in range(len(search.tableau)):
        displacement = scores[offset + k] - search.start_rule[k]
        quadratic += edge[offset + k] * edge[offset + k]
        linear += edge[offset + k] * displacement
        constant += displacement * displacement
    max_length = 2 * max_distance / math.sqrt(quadratic)
    total_cost, capped_cost = _bin_crossings(search, edge, max_length)
    current_cost = total_cost + _compute_cap_penalty(search.state, capped_cost)

    best_point = _NO_POINT
    best_cost = current_cost
    best_energy = np.inf
    for first in range(0, 2 * _BINS_PER_DIRECTION, _BINS_PER_DIRECTION):
        running_cost = total_cost
        running_capped_cost = capped_cost
        for index in range(first, first + _BINS_PER_DIRECTION - 1):  # the last bin is out of range
            entry = search.bins[index]
            running_cost += entry.cost_change
            running_capped_cost += entry.capped_change
            point = entry.longest_step_key & _POINT_MASK
            is_empty = entry.longest_step_key < 0
            if is_empty or edge[point] * edge[point] < _MIN_SQUARED_PIVOT * quadratic:
                continue
            # The step ends where the entering point is barely correct.
            cost = running_cost - (search.costs[point] if scores[point] >= 0 else 0)
            if len(search.capped_costs):
                entering_cost = search.capped_costs[point] if scores[point] >= 0 else 0
                cost += _compute_cap_penalty(search.state, running_capped_cost - entering_cost)
            if cost >= best_energy + _MAX_UPHILL_TEMPERATURES * temperature:
                continue
            step = -scores[point] / edge[point]
            squared_distance = constant + step * (2 * linear + step * quadratic)
            energy = cost + temperature * math.log(-math.log(_draw_uniform(search.state)))
            if energy < best_energy and squared_distance < max_distance * max_distance:
                best_point = point
                best_cost = cost
                best_energy = energy
    return best_point, best_cost, current_cost


@noalloc_kernel
def run_vertex_search(
    search: VertexSearch, step_count: int, temperature: float, max_distance: float
) -> None:
    """Take `step_count` steps, cycling through the edges, and keep `search.best_rule`."""
    tableau = search.tableau
    dimension = len(tableau)
    scores = tableau[dimension - 1]
    offset = (len(search.costs) + LANES - 1) // LANES * LANES
    best_cost = 0
    for step in range(step_count):
        edge_index = step % (dimension - 1)
        edge = tableau[edge_index]
        point, cost, current_cost = _sample_cell(search, edge, offset, temperature, max_distance)
        if step == 0:
            best_cost = current_cost
        if point == _NO_POINT:
            continue
        scale_vector(edge, 1 / edge[point])
        for row in range(dimension):
            if row != edge_index:
                add_multiple(tableau[row], -tableau[row, point], edge)
                tableau[row, point] = 0.0
        if cost < best_cost:
            best_cost = cost
            for k in range(dimension):
                search.best_rule[k] = scores[offset + k]
