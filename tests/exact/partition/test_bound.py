"""The partition bound against enumeration and against the exact search."""

from contextlib import closing

import numpy as np
import pytest
from enumeration import compute_minimum, generate_seeds, generate_small_table, generate_survey
from partitions import create_context, create_partition_bound, generate_wide_table

import cutline
from cutline.core.solution import PartProof, ProofPlan
from cutline.exact.partition import bound as bound_module
from cutline.exact.presolve.whitening import whiten_points
from cutline.exact.search.checkpoint import CheckpointFile
from cutline.exact.snapshot import Snapshot, SnapshotStore


def run_until_finished(X, positive, weight):
    """Return the bound, in the units of `weight`, after each round."""
    partition, problem, scale, rule = create_partition_bound(X, positive, weight)
    context = create_context()
    bounds = [0]
    while not partition.is_finished:
        partition.run_round(rule, context)
        bounds.append(scale.unscale_bound(partition.lower_bound + problem.objective_offset, np.inf))
    return bounds


@pytest.fixture
def small_leaves(monkeypatch):
    monkeypatch.setattr(bound_module, "_MAX_LEAF_ERRORS", 1)
    monkeypatch.setattr(bound_module, "_MAX_LEAF_COLUMNS", 0)
    monkeypatch.setattr(bound_module, "_MAX_LEAF_POINTS_PER_COLUMN", 1)


@pytest.mark.usefixtures("small_leaves")
@pytest.mark.parametrize("seed", generate_seeds(40))
def test_bound_never_exceeds_enumerated_minimum(seed):
    X, positive, weight = generate_small_table(seed)
    bounds = run_until_finished(X, positive, weight)
    assert bounds == sorted(bounds)
    assert bounds[-1] <= compute_minimum(X, positive, weight) * (1 + 1e-12)


@pytest.mark.usefixtures("small_leaves")
@pytest.mark.parametrize("seed", generate_seeds(12))
def test_final_bound_is_sum_of_minima_of_disjoint_parts(seed):
    X, positive, weight = generate_survey(seed)
    partition, problem, _, rule = create_partition_bound(X, positive, weight)
    while not partition.is_finished:
        partition.run_round(rule, create_context())
    plan = partition.build_proof_plan()
    members = [point for part in plan.parts for point in part.members.tolist()]
    assert len(set(members)) == len(members)
    assert plan.bound == sum(part.plan.bound for part in plan.parts)
    for part in plan.parts:
        rows = problem.points.signed_rows[part.members]
        costs = problem.points.costs[part.members]
        solution = cutline.solve(rows[:, :-1] * rows[:, -1:], rows[:, -1] > 0, costs)
        assert part.plan.bound == solution.errors


def test_rounds_do_not_depend_on_thread_count():
    def trace_rounds(n_jobs):
        partition, _, _, rule = create_partition_bound(*generate_wide_table())
        context = create_context(n_jobs)
        trace = []
        with closing(context.executor):
            while partition.work < 150_000_000:
                partition.run_round(rule, context)
                trace.append((partition.work, partition.lower_bound))
        return trace

    trace = trace_rounds(1)
    assert trace[-1][1] > 0
    assert trace_rounds(3) == trace


def test_stopped_round_leaves_bound_unchanged():
    partition, _, _, rule = create_partition_bound(*generate_wide_table())
    context = create_context()
    while partition.lower_bound == 0:
        partition.run_round(rule, context)
    expected = (partition.work, partition.lower_bound)
    context.termination.reason = "interrupted"
    partition.run_round(rule, context)
    assert (partition.work, partition.lower_bound) == expected


def test_checkpoint_restores_partition_plan(tmp_path):
    _, problem, _, rule = create_partition_bound(*generate_wide_table(400))
    parts = (
        PartProof(np.array([0, 3, 4]), ProofPlan(1, "conflicts", np.empty(0))),
        PartProof(np.array([1, 2, 5, 9]), ProofPlan(2, "boxes", np.arange(9.0).reshape(3, 3))),
    )
    expected = ProofPlan(3, "", np.empty(0), parts)
    data = whiten_points(problem.points, lambda: False)
    store = SnapshotStore(CheckpointFile(tmp_path / "search.checkpoint"), data)
    store.save_snapshot(Snapshot(rule[None], expected, None))
    np.testing.assert_equal(store.load_snapshot().proof_plan, expected)
