"""The bound of each cone that a search visits, against the cost of directions in it."""

from itertools import pairwise

import numpy as np
import pytest
from enumeration import generate_indicators, generate_seeds
from search_fixtures import build_whitened_data, create_context

from cutline.exact.cones.branching import search_cones
from cutline.exact.cones.cone import RAY, SYMMETRIC
from cutline.exact.cones.engine import ConeEngine

UNLIMITED_WORK = 2**60
MAX_NODES = 150
SAMPLE_COUNT = 12
MIN_INTERVAL_WIDTH = 1e-9


def iterate_processed_cones(engine):
    workspace = engine.create_workspace(engine.create_root_task())
    context = create_context(engine.data)
    for node_limit in range(1, MAX_NODES):
        if workspace.stack.state["size"] == 0:
            return
        search_cones(engine._problem, workspace, context, UNLIMITED_WORK, node_limit)
        yield workspace.stack.current


def create_engine(seed, levels, row_count):
    X, positive = generate_indicators(seed, levels, row_count)
    weight = np.random.default_rng(seed).integers(1, 2 + 3 * (seed % 2), row_count)
    return ConeEngine(build_whitened_data(X, positive, weight), np.empty(0))


def compute_direction_cost(points, direction):
    """Return the cost of the best threshold: sources belong above it, and sinks not."""
    source_scores = points.source_rows @ direction
    sink_scores = points.sink_rows @ direction
    thresholds = np.concatenate(([-np.inf], source_scores, sink_scores))[:, None]
    source_costs = (source_scores <= thresholds) @ points.source_costs
    return (source_costs + (sink_scores > thresholds) @ points.sink_costs).min()


def compute_costs_in_cone(points, cone, parameters):
    """Return the cost at each row of `parameters` that meets the cone's assumptions."""
    feature_count = len(points.columns)
    vectors = cone["vectors"][:feature_count, :feature_count]
    directions = vectors[:, 0] + parameters @ vectors[:, 1:].T
    assumed = slice(cone["assumption_count"])
    normals = points.source_rows[cone["assumed_sources"][assumed]]
    normals -= points.sink_rows[cone["assumed_sinks"][assumed]]
    is_inside = (directions @ normals.T * cone["assumed_signs"][assumed] > 0).all(axis=1)
    return [compute_direction_cost(points, direction) for direction in directions[is_inside]]


@pytest.mark.parametrize("seed", generate_seeds(3))
@pytest.mark.parametrize("levels", [(2, 3, 1000), (2, 2, 3, 5, 1000), (2, 3) * 5, (2,) * 16])
def test_bound_is_at_most_cost_of_random_directions(levels, seed):
    rng = np.random.default_rng(seed)
    engine = create_engine(seed, levels, 120)
    slacks = []
    for cone in iterate_processed_cones(engine):
        kinds = cone["kinds"][1 : len(levels)]
        uniform = rng.random((SAMPLE_COUNT, len(kinds)))
        parameters = np.select(
            [kinds == SYMMETRIC, kinds == RAY], [2 * uniform - 1, uniform / (1 - uniform)], uniform
        )
        costs = compute_costs_in_cone(engine.points, cone, parameters)
        slacks += [cost - cone["bound"] for cost in costs]
    assert min(slacks) >= 0


@pytest.mark.parametrize("seed", generate_seeds(10))
def test_bound_is_at_most_brute_force_minimum_in_plane(seed):
    engine = create_engine(seed, (2 + seed % 2, 12), 80)
    points = engine.points
    differences = (points.source_rows[:, None] - points.sink_rows).reshape(-1, 2)
    slacks = []
    for cone in iterate_processed_cones(engine):
        margins, slopes = (differences @ cone["vectors"][:2, :2]).T
        crossings = -margins[slopes != 0] / slopes[slopes != 0]
        low = -1 if cone["kinds"][1] == SYMMETRIC else 0
        high = np.abs(crossings).max() + 1 if cone["kinds"][1] == RAY else 1
        intervals = pairwise(np.unique([low, high, *crossings.clip(low, high)]))
        midpoints = [(a + b) / 2 for a, b in intervals if b - a > MIN_INTERVAL_WIDTH]
        costs = compute_costs_in_cone(points, cone, np.array(midpoints)[:, None])
        slacks += [cost - cone["bound"] for cost in costs]
    assert min(slacks) == 0
