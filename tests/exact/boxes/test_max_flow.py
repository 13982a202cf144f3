import numpy as np
import pytest
from enumeration import generate_seeds
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from search_fixtures import compile_helper

from cutline.exact.boxes import max_flow

compute_greedy_flow = compile_helper(max_flow.compute_greedy_flow)
augment_flow = compile_helper(max_flow.augment_flow)


@pytest.mark.parametrize("seed", generate_seeds(20))
def test_augmented_flow_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(5, 100))
    is_edge = np.zeros((128, 128), bool)
    is_edge[:count, :count] = rng.random((count, count)) < 3 / count
    supplies, demands = rng.integers(1, 5, (2, count))
    capacities = np.zeros((2 * count + 2, 2 * count + 2), np.int32)
    capacities[:count, count:-2] = 100 * is_edge[:count, :count]
    capacities[-2, :count] = supplies
    capacities[count:-2, -1] = demands
    expected = maximum_flow(csr_array(capacities), 2 * count, 2 * count + 1).flow_value

    network = max_flow.create_flow_network(128)
    network.adjacency[:] = np.packbits(is_edge, axis=1, bitorder="little").view(np.int64)
    network.state["source_count"] = network.state["sink_count"] = count
    network.state["word_count"] = (count + 63) // 64
    network.sources["residual"][:count] = supplies
    network.sinks["residual"][:count] = demands
    network.sinks["last_edge"] = max_flow.NO_EDGE
    flow = compute_greedy_flow(network)
    for source in range(count):
        while network.sources["residual"][source] and (added := augment_flow(network, source)):
            flow += added
    assert flow == expected
