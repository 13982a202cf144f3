import numpy as np
import pytest
from search_fixtures import build_whitened_data, compile_helper

from cutline.exact.conflicts import farkas
from cutline.exact.conflicts.engine import ConflictEngine

is_infeasible_in_original_space = compile_helper(farkas.is_infeasible_in_original_space)
is_infeasible_in_box = compile_helper(farkas.is_infeasible_in_box)
is_origin_enclosed = compile_helper(farkas.is_origin_enclosed)
refine_multipliers = compile_helper(farkas.refine_multipliers)

INFEASIBLE_LABELS = [1, 0, 1]  # on a line, where the middle point is the mean of the others
FEASIBLE_LABELS = [1, 1, 0]


def load_conflict(labels, multipliers):
    data = build_whitened_data([[1], [2], [3]], labels)
    engine = ConflictEngine(data, np.empty(0))
    workspace = engine.load_workspace(engine.create_root_task())
    members = workspace.conflict.members
    members["row"] = range(3)
    members["multiplier"] = multipliers / workspace.constraints.rows["scale"][:3]
    return data, workspace.constraints, workspace.conflict


@pytest.mark.parametrize(
    ("labels", "multipliers", "expected"),
    [
        (INFEASIBLE_LABELS, [1, 2, 1], True),
        (INFEASIBLE_LABELS, [1, 2, 1 + 1e-11], False),
        (INFEASIBLE_LABELS, [0, 0, 0], False),
        (FEASIBLE_LABELS, [1, 2, 1], False),
    ],
)
def test_original_space_check_requires_cancellation(labels, multipliers, expected):
    data, constraints, conflict = load_conflict(labels, multipliers)
    result = is_infeasible_in_original_space(data.signed_rows, constraints.rows, conflict, 3)
    assert result == expected


@pytest.mark.parametrize(
    ("labels", "expected"), [(INFEASIBLE_LABELS, True), (FEASIBLE_LABELS, False)]
)
def test_enclosure_and_refinement_accept_only_infeasible_rows(labels, expected):
    data, constraints, conflict = load_conflict(labels, [1 + 1e-6, 2, 1])
    inverse = np.linalg.inv(constraints.matrix[:, :2].T).copy()
    assert is_origin_enclosed(data.error_bounds, constraints, inverse, conflict) == expected
    arguments = (data.signed_rows, constraints.rows, conflict, 3)
    assert not is_infeasible_in_original_space(*arguments)
    assert refine_multipliers(*arguments) == expected
    assert not expected or is_infeasible_in_original_space(*arguments)


@pytest.mark.parametrize(("constant", "expected"), [(-0.51, True), (-0.5, False), (0.6, False)])
def test_box_check_requires_a_negative_maximum(constant, expected):
    data, constraints, conflict = load_conflict(INFEASIBLE_LABELS, [1, 1, 1])
    constraints.matrix[:, 0] = 0.5, constant
    assert is_infeasible_in_box(data.error_bounds, constraints, conflict, 1) == expected
