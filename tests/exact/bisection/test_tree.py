"""A bisection on its own, against SciPy's maximum flow through exactly tested pairs."""

import numpy as np
import pytest
from enumeration import generate_seeds
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from cutline.exact.bisection.augmentation import maximize_flow
from cutline.exact.bisection.flow import reset_flow
from cutline.exact.bisection.graph import SINKS, SOURCES
from cutline.exact.bisection.quantization import add_vertex, finish_graph, start_graph
from cutline.exact.bisection.region import MAX_SLOTS, LinearScores
from cutline.exact.bisection.tree import bisect_region
from cutline.exact.bisection.workspace import create_bisection
from cutline.exact.incumbent import create_incumbent
from cutline.exact.task_context import create_task_context
from cutline.kernels.jit import noalloc_kernel

SOURCE_COUNT = 70
POINT_COUNT = 220
TYPICAL_EXTENT = 8.0
MAX_NODES = 300


@noalloc_kernel
def run_bisection(scores, costs, cutoff, bisection, context):
    """Return the root's flow, and the depth at which the bisection stopped."""
    start_graph(bisection.quantizer, bisection.graph, bisection.region, TYPICAL_EXTENT)
    for point in range(len(costs)):
        side = SOURCES if point < SOURCE_COUNT else SINKS
        vertex = add_vertex(bisection.quantizer, bisection.graph, scores, side, point)
        bisection.flow.residuals[side, vertex] = costs[point]
    finish_graph(bisection.quantizer, bisection.graph, MAX_SLOTS)
    reset_flow(bisection.flow, bisection.graph, cutoff, 1)
    maximize_flow(scores, bisection, context)
    root_flow = cutoff - bisection.flow.gap
    if root_flow >= cutoff:
        return root_flow, 0
    return root_flow, bisect_region(scores, bisection, bisection.graph.slots[0], MAX_NODES, context)


class Instance:
    """Small integers with many ties, so that int16 is exact. Slot 0 is fixed."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        slot_count = int(self.rng.integers(3, 13))
        self.rows = np.zeros((POINT_COUNT, MAX_SLOTS))
        self.rows[:, 0] = self.rng.integers(-8, 9, POINT_COUNT)
        self.rows[:, 1:slot_count] = self.rng.integers(-1, 2, (POINT_COUNT, slot_count - 1))
        self.costs = self.rng.integers(1, 2 + 3 * (seed % 2), POINT_COUNT)
        self.low, self.high = np.zeros((2, MAX_SLOTS))
        self.low[:slot_count] = self.rng.integers(-1, 1, slot_count)
        self.high[:slot_count] = self.low[0] = 1
        if seed % 3 == 0:
            self.low[2], self.high[2] = 0, np.inf
        self.bisection = create_bisection(is_cone=seed % 4 < 2)

    def search_region(self, cutoff):
        region = self.bisection.region
        region["low"], region["high"], region["anchor"] = self.low, self.high, np.nan
        self.bisection.quantizer["reference"] = 0
        scores = LinearScores(self.rows, np.zeros(POINT_COUNT))
        context = create_task_context(create_incumbent(MAX_SLOTS, cutoff))
        return run_bisection(scores, self.costs, cutoff, self.bisection, context)

    def find_misordered_pairs(self, low, high):
        slopes = self.rows[:SOURCE_COUNT, None] + self.rows[SOURCE_COUNT:]
        return np.maximum(slopes * low, slopes * np.minimum(high, 1e6)).sum(axis=2) <= 0

    def compute_max_flow(self, low, high):
        capacities = np.zeros((POINT_COUNT + 2, POINT_COUNT + 2), np.int32)
        capacities[:SOURCE_COUNT, SOURCE_COUNT:-2] = 100 * self.find_misordered_pairs(low, high)
        capacities[-2, :SOURCE_COUNT] = self.costs[:SOURCE_COUNT]
        capacities[SOURCE_COUNT:-2, -1] = self.costs[SOURCE_COUNT:]
        return maximum_flow(csr_array(capacities), POINT_COUNT, POINT_COUNT + 1).flow_value

    def sample_min_cost(self):
        """The flow at a single parameter vector is the cost of its best threshold."""
        width = np.minimum(self.high, 4) - self.low
        samples = self.low + width * self.rng.random((8, MAX_SLOTS))
        return min(self.compute_max_flow(sample, sample) for sample in samples)


@pytest.mark.parametrize("seed", generate_seeds(24))
def test_root_flow_matches_scipy(seed):
    instance = Instance(seed)
    root_flow, _ = instance.search_region(cutoff=10**6)
    assert root_flow == instance.compute_max_flow(instance.low, instance.high)


@pytest.mark.parametrize("seed", generate_seeds(24))
def test_region_with_a_cheaper_rule_stays_open(seed):
    instance = Instance(seed)
    _, depth = instance.search_region(cutoff=instance.sample_min_cost() + 1)
    assert depth > 0


@pytest.mark.parametrize("seed", generate_seeds(24))
def test_flow_is_valid_after_backtracking(seed):
    instance = Instance(seed)
    root_flow = instance.compute_max_flow(instance.low, instance.high)
    cutoff = (root_flow + 3 * instance.sample_min_cost()) // 4
    instance.search_region(cutoff)
    region, flow = instance.bisection.region, instance.bisection.flow
    edges = slice(flow["edge_count"])
    sources, sinks = flow["edge_sources"][edges], flow["edge_sinks"][edges]
    amounts = flow["edge_amounts"][edges]
    assert (amounts > 0).all()
    assert amounts.sum() == cutoff - flow["gap"]
    used_costs = np.bincount([*sources, *sinks + SOURCE_COUNT], [*amounts, *amounts], POINT_COUNT)
    assert (used_costs <= instance.costs).all()
    if flow["gap"] > 0:  # otherwise the region has been reset from the last pruned node
        assert instance.find_misordered_pairs(region["low"], region["high"])[sources, sinks].all()
