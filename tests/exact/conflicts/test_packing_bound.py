import numpy as np
import pytest
from enumeration import compute_minimum, generate_seeds
from search_fixtures import build_whitened_data, compile_helper, create_context

from cutline.exact.conflicts import packing_bound
from cutline.exact.conflicts.engine import ConflictEngine, ConflictTask
from cutline.exact.conflicts.workspace import DECISION_DTYPE, FIRST_BRANCH, SECOND_BRANCH

compute_packing_bound = compile_helper(packing_bound.compute_packing_bound)
PROHIBITIVE_COST = 1000


def build_node(seed):
    """Return data, a task with up to three decisions, and its minimum by enumeration."""
    rng = np.random.default_rng(seed)
    X = rng.choice(10_000, (16, 2), replace=False)
    data = build_whitened_data(X, np.arange(16) % 2, rng.integers(1, 4, 16))
    trail = np.zeros(seed % 4, DECISION_DTYPE)
    trail["row"] = rng.choice(16, len(trail), replace=False)
    trail["kind"] = rng.choice([FIRST_BRANCH, SECOND_BRANCH], len(trail))

    rows = data.signed_rows[:16]
    is_positive = rows[:, -1] > 0
    is_positive[trail["row"][trail["kind"] == SECOND_BRANCH]] ^= True
    costs = data.costs.copy()
    costs[trail["row"]] = PROHIBITIVE_COST
    minimum = compute_minimum(rows[:, :-1] * rows[:, -1:], is_positive, costs)
    return data, ConflictTask(trail, len(trail)), minimum


@pytest.mark.parametrize("seed", generate_seeds(24))
def test_packing_bound_is_at_most_the_node_minimum(seed):
    data, task, minimum = build_node(seed)
    workspace = ConflictEngine(data, np.empty(0)).load_workspace(task)
    compute_packing_bound(data, workspace, PROHIBITIVE_COST, 10**9, create_context(data))
    assert min(1, minimum) <= workspace.state["packed_cost"] <= minimum
    misclassified = task.trail["row"][task.trail["kind"] == SECOND_BRANCH]
    assert workspace.state["fixed_cost"] == data.costs[misclassified].sum()


@pytest.mark.parametrize("seed", generate_seeds(4))
def test_paused_packing_resumes_to_the_same_bound(seed):
    data, task, _ = build_node(seed)
    engine = ConflictEngine(data, np.empty(0))
    expected = engine.load_workspace(task)
    compute_packing_bound(data, expected, PROHIBITIVE_COST, 10**9, create_context(data))
    paused = engine.load_workspace(task)
    compute_packing_bound(data, paused, PROHIBITIVE_COST, 300, create_context(data))
    assert paused.state["is_packing"]
    compute_packing_bound(data, paused, PROHIBITIVE_COST, 10**9, create_context(data))
    assert paused.state["packed_cost"] == expected.state["packed_cost"]
