"""Explicit proofs on tiny tables: each valid one beside its nearest invalid variants."""

import numpy as np
import pytest
from certificate_builder import CertificateBuilder
from enumeration import count_errors_exactly

from cutline import CertificateError
from cutline.certificates.checker import box_bound, misclassified, obligations
from cutline.certificates.checker.arithmetic import is_exactly_canceling
from cutline.certificates.checker.steps import Kind
from cutline.certificates.checker.table import compute_rule_cost

SET, PROOF, FORK, LEAF, FACES, SPLIT, NARROW, CLOSED, HANDED, FLAT, CONFLICTS, SURE, *_ = Kind
ALTERNATING = [[0], [1], [2]], [1, 0, 1]  # the minimum is 1
SEPARABLE = [[0], [1]], [0, 1]  # the minimum is 0
WEIGHTED = [[0], [1], [2], [3]], [0, 1, 1, 0], [2, 2, 2, 1]  # x - 0.5 misclassifies only the last
NO_AXES = (PROOF, (0, 0), ())
ONE_AXIS = (PROOF, (0, 1, 0), (1, 0))
ALL_FACES = (FACES, (), (-9, 9))
CLOSED_STEP = (CLOSED, (), ())
HANDED_STEP = (HANDED, (), ())
EMPTY_LEAF = (LEAF, (), ())
CONFLICT_LEAF = (LEAF, (1, 3, 0, 1, 2), (1, 2, 1))


def make_range_splits(low, high):
    """Return splits that restrict the next box to these intercepts, and leave two boxes open."""
    return (SPLIT, (1, 1), (low,)), (SPLIT, (1, 0), (high,))


@pytest.fixture(params=["batched", "filtered"])
def check_steps(tmp_path, monkeypatch, request):
    if request.param == "filtered":
        monkeypatch.setattr(box_bound, "MAX_SWEEP_CELLS", 1)
        monkeypatch.setattr(misclassified, "MIN_FILTERED_POINTS", 0)

    def verify_steps(table, bound, *steps, error=None, unit=1.0):
        builder = CertificateBuilder.from_steps(table, bound, steps, unit)
        if error is None:
            assert builder.verify(tmp_path).lower_bound == bound * unit
        else:
            with pytest.raises(CertificateError, match=error):
                builder.verify(tmp_path)

    return verify_steps


def test_conflict_must_cancel_within_tolerance(check_steps):
    check_steps(ALTERNATING, 1, NO_AXES, CONFLICT_LEAF)
    check_steps(ALTERNATING, 1, NO_AXES, (LEAF, CONFLICT_LEAF[1], (1, 2, 1 + 2**-42)))
    check_steps(
        ALTERNATING,
        1,
        NO_AXES,
        (LEAF, CONFLICT_LEAF[1], (1, 2, 1 + 2**-42 + 2**-52)),
        error="not shown",
    )
    check_steps(
        ALTERNATING,
        1,
        NO_AXES,
        (LEAF, (0, *CONFLICT_LEAF[1][1:]), CONFLICT_LEAF[2]),
        error="cost less",
    )


@pytest.mark.parametrize("proof_step", [NO_AXES, ONE_AXIS])
@pytest.mark.parametrize("scale", [1e-323, 1, 8e307])
def test_separable_points_are_no_conflict(check_steps, proof_step, scale):
    separable = ALTERNATING[0], [0, 1, 1]
    check_steps(
        separable,
        1,
        proof_step,
        (LEAF, CONFLICT_LEAF[1], np.multiply(CONFLICT_LEAF[2], scale)),
        error="not shown",
    )
    check_steps(separable, 1, proof_step, (LEAF, CONFLICT_LEAF[1], (1, 2, -1)), error="malformed")
    check_steps(separable, 1, proof_step, (LEAF, (1, 0), ()), error="malformed")


def test_enclosing_simplex_needs_only_approximate_multipliers(check_steps):
    approximate = (LEAF, CONFLICT_LEAF[1], (1, 2, 1.001))
    check_steps(ALTERNATING, 1, ONE_AXIS, approximate)
    check_steps(ALTERNATING, 1, NO_AXES, approximate, error="not shown")
    check_steps(ALTERNATING, 1, (PROOF, ONE_AXIS[1], (0, 0)), approximate, error="not shown")


def test_fork_counts_point_once_in_misclassified_branch(check_steps):
    fork = (FORK, (0,), ())
    check_steps(ALTERNATING, 1, NO_AXES, fork, CONFLICT_LEAF, EMPTY_LEAF)
    check_steps(ALTERNATING, 1, NO_AXES, fork, EMPTY_LEAF, EMPTY_LEAF, error="Step 3")
    check_steps(ALTERNATING, 1, NO_AXES, fork, CONFLICT_LEAF, fork, error="Step 4 .* malformed")
    weighted = *ALTERNATING, [1, 2, 2]
    double = (LEAF, (2, *CONFLICT_LEAF[1][1:]), CONFLICT_LEAF[2])
    check_steps(weighted, 2, NO_AXES, double, error="overlap")
    check_steps(weighted, 2, NO_AXES, fork, double, double, error="Step 4 .* not shown")


def test_bound_fixing_requires_error_to_reach_bound(check_steps):
    def make_sure_step(*points):
        return SURE, (len(points), *points, *CONFLICT_LEAF[1]), CONFLICT_LEAF[2]

    table = [[0], [1], [2], [3], [4], [5]], [1, 0, 1, 0, 1, 0]  # the minimum is 2
    closed, fork = (LEAF, (2, 3, 3, 4, 5), (1, 2, 1)), (FORK, (0,), ())
    check_steps(table, 2, NO_AXES, make_sure_step(3, 4, 5), closed)
    check_steps(table, 2, NO_AXES, make_sure_step(3, 4), closed, error="Step 3 .* overlap")
    check_steps(table, 2, NO_AXES, make_sure_step(2, 3, 4, 5), closed, error="Step 2 .* cost less")
    check_steps(table, 3, NO_AXES, make_sure_step(3, 4, 5), closed, error="Step 2 .* cost less")
    check_steps(table, 2, NO_AXES, make_sure_step(), closed, error="Step 2 .* malformed")
    check_steps(table, 2, NO_AXES, make_sure_step(6), closed, error="Step 2 .* malformed")
    check_steps(
        table,
        2,
        NO_AXES,
        fork,
        make_sure_step(3, 4, 5),
        closed,
        EMPTY_LEAF,
        error="Step 5 .* cost less",
    )
    check_steps(table, 2, NO_AXES, fork, make_sure_step(0), closed, error="Step 3 .* malformed")


def test_conflict_requires_positive_multiplier():
    """The zero rule misclassifies every point, so negative multipliers alone are feasible."""
    signed_rows, multipliers = np.array([[0.0, 1], [-1, -1], [2, 1]]), np.array([1.0, 2, 1])
    assert is_exactly_canceling(signed_rows, multipliers)
    assert not is_exactly_canceling(signed_rows, -multipliers)


def test_small_unit_allows_fractional_packing(check_steps):
    table = [[0], [1], [2], [3], [4]], [1, 0, 1, 0, 1]  # the minimum is 2
    points, multipliers = (
        (0, 1, 2, 2, 3, 4, 1, 2, 3, 0, 1, 4, 0, 3, 4),
        (1, 2, 1) * 3 + (3, 4, 1, 1, 4, 3),
    )
    thirds = (LEAF, (1,) * 5 + (3,) * 5 + points, multipliers)
    check_steps(table, 8, NO_AXES, thirds, unit=0.25)
    check_steps(table, 9, NO_AXES, thirds, unit=0.25, error="constant rule")
    check_steps(table, 4, NO_AXES, thirds, unit=0.5, error="overlap")


def test_sweep_covers_every_intercept(check_steps):
    check_steps(ALTERNATING, 1, ONE_AXIS, ALL_FACES, CLOSED_STEP, CLOSED_STEP)
    check_steps(ALTERNATING, 1, ONE_AXIS, ALL_FACES, CLOSED_STEP, error="Step 4 is missing")
    check_steps(SEPARABLE, 1, ONE_AXIS, ALL_FACES, CLOSED_STEP, CLOSED_STEP, error="Step 3")
    check_steps(
        SEPARABLE, 1, ONE_AXIS, (FACES, (), (3, 9)), CLOSED_STEP, CLOSED_STEP, error="Step 2"
    )
    narrow = (NARROW, (), (-1.1, 0.1))
    check_steps(SEPARABLE, 1, ONE_AXIS, ALL_FACES, narrow, narrow, error="Step 5 is missing")
    for open_range in ((-0.9, 0.1), (-1.1, -0.1)):
        check_steps(
            SEPARABLE,
            1,
            ONE_AXIS,
            ALL_FACES,
            narrow,
            (NARROW, (), open_range),
            error="Step 4 .* not shown",
        )
    check_steps(
        SEPARABLE,
        1,
        ONE_AXIS,
        ALL_FACES,
        (SPLIT, (1, 1), (0.5,)),
        CLOSED_STEP,
        CLOSED_STEP,
        error="Step 5 .* not shown",
    )
    check_steps(
        SEPARABLE,
        1,
        ONE_AXIS,
        ALL_FACES,
        (SPLIT, (1, 0), (0.5,)),
        CLOSED_STEP,
        error="Step 4 .* not shown",
    )
    check_steps(SEPARABLE, 1, ONE_AXIS, ALL_FACES, (SPLIT, (0, 0), (2,)), error="outside the box")


def test_sweep_detects_narrow_separating_gap(check_steps):
    check_steps(
        ([[1], [1 + 1e-12]], [0, 1]),
        1,
        ONE_AXIS,
        ALL_FACES,
        CLOSED_STEP,
        CLOSED_STEP,
        error="Step 3",
    )


def test_pair_and_conflict_must_hold_throughout_box(check_steps):
    pair, conflict = (CLOSED, (1, 0, 1), ()), (CONFLICTS, (1, 2, 0, 1), (1, 1))
    negated_axis = (PROOF, ONE_AXIS[1], (-1, 0))
    check_steps(SEPARABLE, 1, negated_axis, ALL_FACES, pair, pair, error="Step 4 .* both points")
    check_steps(
        SEPARABLE,
        1,
        negated_axis,
        ALL_FACES,
        *(conflict, CLOSED_STEP) * 2,
        error="Step 5 .* not shown",
    )
    check_steps(SEPARABLE, 1, negated_axis, ALL_FACES, conflict, HANDED_STEP, error="cannot use")
    check_steps(
        ALTERNATING, 1, ONE_AXIS, ALL_FACES, *((CONFLICTS, *CONFLICT_LEAF[1:]), CLOSED_STEP) * 2
    )


@pytest.mark.parametrize(
    ("first_value", "axis_entry", "split_value", "error"),
    [
        (0, 0, 0, "Step 5 is missing"),
        (0, 0, 1e-300, "Step 4 .* both points"),
        (0, 1e-300, 0, "Step 4 .* both points"),
        (1e-300, 0, 0, "Step 4 .* both points"),
    ],
)
def test_zero_box_bound_validates_pair_by_signs(
    check_steps, first_value, axis_entry, split_value, error
):
    table = [[0, 0], [first_value, 1], [5, 0]], [0, 1, 0]
    proof_step = (PROOF, (0, 2, 0, 1), (1, axis_entry, 0, 0, 1, 0))
    steps = (
        proof_step,
        (FACES, (), (-99, 99)),
        (SPLIT, (1, 0), (split_value,)),
        (CLOSED, (1, 0, 1), ()),
    )
    check_steps(table, 1, *steps, error=error)


@pytest.mark.parametrize(("copied_column", "error"), [(0, "Step 5 is missing"), (1, "both points")])
def test_sign_test_excludes_dependent_columns(check_steps, copied_column, error):
    table = np.array([[0, 0], [0, 1], [5, 0]])[:, [0, 1, copied_column]], [0, 1, 0]
    proof_step = (PROOF, (0, 2, 0, 1, 2), (1, 0, 0, 0, 1, 0, 1 - copied_column, copied_column, 0))
    steps = proof_step, (FACES, (), (-99, 99)), (SPLIT, (1, 0), (0,)), (CLOSED, (1, 0, 1), ())
    check_steps(table, 1, *steps, error=error)


def test_misclassified_point_is_not_counted_twice(check_steps):
    table = WEIGHTED
    prefix = (ONE_AXIS, ALL_FACES, *make_range_splits(-0.5, -0.4))
    last = (LEAF, (1, 1, 3), (1,))
    check_steps(table, 1, *prefix, HANDED_STEP, EMPTY_LEAF, error="Step 7 is missing")
    check_steps(table, 1, *prefix, HANDED_STEP, last, error="Step 7 is missing")
    check_steps(table, 2, *prefix, HANDED_STEP, last, error="Step 6 .* cost less")
    leaf = (LEAF, (2, 1, 3), (1,))
    check_steps(
        table,
        2,
        *prefix,
        HANDED_STEP,
        (FORK, (3,), ()),
        leaf,
        EMPTY_LEAF,
        error="Step 8 .* cost less",
    )
    check_steps(table, 2, *prefix, (CONFLICTS, *last[1:]), CLOSED_STEP, error="Step 6 .* not shown")


def test_coordinates_must_span_every_rule(check_steps):
    table = [[0, 0], [1, 5], [2, 0]], [1, 0, 1]  # the second column separates
    faces = ALL_FACES, *[(CLOSED, (), ())] * 4
    check_steps(table, 1, ONE_AXIS, *faces[:3], error="does not name each column")
    check_steps(table, 1, (PROOF, (0, 1, 0, 1), (1, 0, 0, 0)), *faces[:3], error="does not depend")
    check_steps(
        table, 1, (PROOF, (0, 2, 0, 1), (1, 0, 0, 0.1, 0, 0)), *faces, error="every direction"
    )
    check_steps(
        table, 1, (PROOF, (0, 2, 0, 1), (1e308, 0, 0, 0, 1e308, 0)), *faces, error="too large"
    )


@pytest.mark.parametrize(("deviation", "error"), [(1e-14, None), (1e-12, "does not depend")])
def test_dependency_must_hold_within_tolerance(check_steps, deviation, error):
    table = [[0, 1], [1, 3 + 3 * deviation], [2, 5]], [1, 0, 1]
    check_steps(
        table,
        1,
        (PROOF, (0, 1, 0, 1), (1, 0, 2, 1)),
        ALL_FACES,
        CLOSED_STEP,
        CLOSED_STEP,
        error=error,
    )


def test_flat_step_adds_obligation_on_proper_subset(check_steps):
    table = [[0], [1], [2], [3]], [1, 0, 1, 1]
    flat, subproof = (FLAT, (1,), ()), ((PROOF, (1, 0), ()), CONFLICT_LEAF)
    prefix = ONE_AXIS, ALL_FACES, (SET, (0, 1, 2), ()), flat, flat
    check_steps(table, 1, *prefix, *subproof)
    check_steps(table, 1, *prefix, error="Step 6 is missing")
    check_steps(table, 1, ONE_AXIS, ALL_FACES, (FLAT, (0,), ()), error="not a proper subset")
    check_steps(table, 1, ONE_AXIS, ALL_FACES, (SET, (0, 0, 1), ()), error="malformed")
    check_steps(
        table,
        1,
        ONE_AXIS,
        ALL_FACES,
        (SET, (0, 2), ()),
        flat,
        flat,
        *subproof,
        error="constant rule",
    )


def test_flat_step_subtracts_only_errors_outside_its_set(check_steps):
    prefix, flat = (ONE_AXIS, ALL_FACES, *make_range_splits(-0.5, -0.4)), (FLAT, (1,), ())
    check_steps(
        WEIGHTED, 1, *prefix, (SET, (0, 1), ()), flat, CLOSED_STEP, CLOSED_STEP, CLOSED_STEP
    )
    steps = *prefix, (SET, (1, 3), ()), flat, CLOSED_STEP, CLOSED_STEP
    check_steps(WEIGHTED, 1, *steps, CLOSED_STEP, error="is missing")
    check_steps(WEIGHTED, 1, *steps, (SPLIT, (1, 0), (-8,)), flat, CLOSED_STEP, error="is missing")


def test_rounding_in_coordinates_proves_nothing(check_steps):
    prefix = (
        (PROOF, ONE_AXIS[1], (1, 1e20)),
        (FACES, (), (-3e20, 3e20)),
    )  # the points seem to coincide
    check_steps(SEPARABLE, 1, *prefix, CLOSED_STEP, error="Step 3 .* not shown")
    check_steps(SEPARABLE, 1, *prefix, (CLOSED, (0, 1, 1), ()), error="Step 3 .* both points")


@pytest.mark.parametrize(
    ("copies", "score", "error"),
    [(1, 1e-11, "Step 9 is missing"), (1, 2e-13, "Step 8 .* not shown"), (2, 0.1, "Step 8 .* not")],
)
def test_positive_margin_refutes_misclassification_only_beyond_error_bound(
    check_steps, copies, score, error
):
    table = np.tile(ALTERNATING[0], copies), ALTERNATING[1]
    proof_step = ONE_AXIS if copies == 1 else (PROOF, (0, 1, 0, 1), (1, 0, 1, 0))
    tree = HANDED_STEP, (FORK, (2,), ()), EMPTY_LEAF, (LEAF, (1, 1, 2), (1,))
    check_steps(
        table, 1, proof_step, ALL_FACES, *make_range_splits(score - 2, -1.5), *tree, error=error
    )


def test_coincident_opposite_labels_cost_smaller_weight(check_steps):
    table = [[0], [0], [1]], [0, 1, 1], [2, 3, 1]
    check_steps(table, 2)
    check_steps(table, 3, error="Step 1 is missing")


def test_recount_is_exact_at_tolerance():
    x = 1 + 2.0**-42 + np.arange(-8, 9) * 2.0**-52
    X, ones = np.c_[x, x, x], np.ones(len(x))
    for coef in np.random.default_rng(0).random((30, 3)):
        cost = compute_rule_cost(np.r_[coef, -coef.sum()], np.c_[X, ones, ones])
        assert cost == count_errors_exactly(coef, -coef.sum(), X, ones, ones)


@pytest.mark.parametrize(
    "steps",
    [
        [(PROOF, (), ())],
        [(PROOF, (7, 0), ())],
        [(PROOF, (0, 2, 0), (1, 0, 0))],
        [(PROOF, (0, 1, 0), (1,))],
        [(SET, (0, 3), ())],
        [NO_AXES, (LEAF, (1, 1, 0, 0), (1,))],
        [NO_AXES, (LEAF, (1, 4, 0, 1, 2, 2), (1, 2, 0.5, 0.5))],
        [ONE_AXIS, (FACES, (0, 1, 1), (-9, 9))],
        [ONE_AXIS, ALL_FACES, (NARROW, (), (1,))],
        [ONE_AXIS, ALL_FACES, (NARROW, (), (1, 0))],
        [ONE_AXIS, ALL_FACES, (CLOSED, (0, 1), ())],
        [ONE_AXIS, ALL_FACES, (CLOSED, (0, 3, 1), ())],
        [ONE_AXIS, ALL_FACES, (CLOSED, (), (1,))],
        [ONE_AXIS, ALL_FACES, (SPLIT, (2, 0), (0,))],
        [ONE_AXIS, ALL_FACES, *[(SPLIT, (1, 0), (0,))] * 10_000],
    ],
)
def test_malformed_step_is_named(check_steps, steps):
    check_steps(ALTERNATING, 1, *steps, error=f"Step {len(steps)} .* malformed")


def test_step_of_other_tree_type_is_rejected(check_steps):
    check_steps(ALTERNATING, 1, NO_AXES, CLOSED_STEP, error="a branch is still open")
    check_steps(ALTERNATING, 1, NO_AXES, ALL_FACES, error="a branch is still open")
    check_steps(ALTERNATING, 1, ONE_AXIS, ALL_FACES, EMPTY_LEAF, error="a box is still open")


def test_total_set_size_is_limited(check_steps, monkeypatch):
    monkeypatch.setattr(obligations, "MAX_TOTAL_SET_SIZE", 1000)
    check_steps(ALTERNATING, 1, *[(SET, (0, 1), ())] * 100, error="over the limit")
