"""Each bound of the box engine, against brute force over the corners and interior of a box."""

from itertools import product

import numpy as np
import pytest
from enumeration import generate_seeds
from search_fixtures import build_whitened_data, compile_helper, create_context

from cutline.exact.boxes import active_points, branching, intercept_bound, matching_bound
from cutline.exact.boxes.engine import BoxEngine, BoxTask

pop_box = compile_helper(branching.pop_box)
select_candidates = compile_helper(active_points.select_candidates)
compute_matching_bound = compile_helper(matching_bound.compute_matching_bound)
tighten_intercept_bounds = compile_helper(intercept_bound.tighten_intercept_bounds)

# Above 8 features, a row takes two vectors. Above 1,024 points in a class, matching is batched.
SHAPES = [(60, 2), (80, 3), (150, 8), (150, 9), (200, 13), (5000, 2)]
NO_CUTOFF = 10**6


class RandomBox:
    """A small box on seeded data with ties and weights, with its active points computed."""

    def __init__(self, shape, seed):
        self.rng = rng = np.random.default_rng(seed)
        row_count, self.feature_count = shape
        X = np.round(rng.normal(size=shape) * (3 if row_count < 1000 else 100))
        self.data = build_whitened_data(X, rng.random(row_count) < 0.5, rng.integers(1, 4, len(X)))
        engine = BoxEngine(self.data, np.eye(self.feature_count + 1))
        center = np.append(rng.uniform(-0.7, 0.7, self.feature_count), rng.normal() / 4)
        half_width = np.append(rng.uniform(0, 0.3, self.feature_count) / self.feature_count, 2)
        fixed_axis = rng.integers(self.feature_count)
        center[fixed_axis] = rng.choice([-1, 1])
        half_width[fixed_axis] = 0
        self.low = center - half_width
        self.high = center + half_width
        boxes = engine.create_root_task().boxes[:1].copy()
        boxes["low"][0, : len(center)] = self.low
        boxes["high"][0, : len(center)] = self.high

        self.workspace = engine.create_workspace(BoxTask(boxes))
        self.context = create_context(self.data)
        points = self.workspace.points
        pop_box(self.data, self.workspace.stack, points, self.context.counters)
        self.box = self.workspace.stack.boxes[0]
        active = active_points.PointRange(
            *(int(self.box[f"points_{name}"]) for name in ("start", "middle", "stop"))
        )
        self.candidates = select_candidates(self.data, self.box, points, active, 2.0)

    def sample_rules(self):
        """Return interior points and corners of the box, and the cost of each."""
        fractions = self.rng.random((2000, len(self.low)))
        fractions[:1000, :-1] = fractions[:1000, :-1].round()
        rules = self.low + fractions * (self.high - self.low)
        scores = rules @ self.data.whitened_rows[: self.data.point_count].T
        return rules, (scores <= 0) @ self.data.costs

    def match_pairs(self):
        workspace = self.workspace
        return compute_matching_bound(
            self.data,
            self.box,
            workspace.points,
            self.candidates,
            NO_CUTOFF,
            workspace.matching,
            self.context,
        )

    def tighten_intercept(self, cutoff):
        workspace = self.workspace
        return tighten_intercept_bounds(
            self.box,
            self.feature_count,
            workspace.points,
            self.candidates,
            cutoff,
            workspace.histogram,
            intercept_bound.BOTH_CLASSES,
        )


CASES = list(product(SHAPES, generate_seeds(6)))


@pytest.mark.parametrize(("shape", "seed"), CASES)
def test_matching_plus_intercept_bound_is_at_most_the_minimum(shape, seed):
    case = RandomBox(shape, seed)
    matching = case.match_pairs()
    bound = case.box["fixed_cost"] + matching + case.tighten_intercept(NO_CUTOFF)
    assert 0 < matching <= bound <= case.sample_rules()[1].min()


@pytest.mark.parametrize(("shape", "seed"), CASES)
def test_matched_pairs_are_misordered_throughout_the_box(shape, seed):
    case = RandomBox(shape, seed)
    case.match_pairs()
    network = case.workspace.matching.network
    edges = network.edges[: network.state["edge_count"]]
    indices = case.workspace.points.indices[case.candidates.start :]
    rows = case.data.whitened_rows
    sums = rows[indices[network.sources["offset"][edges["source"]]]]
    sums += rows[indices[network.sinks["offset"][edges["sink"]]]]
    assert np.maximum(sums * case.low, sums * case.high).sum(axis=1).max() < 0


@pytest.mark.parametrize(("shape", "seed"), CASES)
def test_intercept_tightening_keeps_every_rule_below_the_cutoff(shape, seed):
    case = RandomBox(shape, seed)
    rules, costs = case.sample_rules()
    cutoff = int(costs.min()) + 2
    fixed_cost = int(case.box["fixed_cost"])
    assert 0 < fixed_cost + case.tighten_intercept(cutoff - fixed_cost) <= costs.min()
    intercepts = rules[costs < cutoff, -1]
    assert case.box["low"][case.feature_count] <= intercepts.min()
    assert intercepts.max() <= case.box["high"][case.feature_count]
