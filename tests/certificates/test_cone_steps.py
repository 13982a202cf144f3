"""Explicit trees of cones on tiny tables: each valid one beside its nearest invalid variants."""

import numpy as np
import pytest
from certificate_builder import CertificateBuilder

from cutline import CertificateError
from cutline.certificates.checker import cone_pairs, cone_tree
from cutline.certificates.checker.steps import Kind

# The minimum is 2. With w > 0, a point of class 1 is misordered with those of class 0 on its right.
ALTERNATING = [[0], [1], [2], [3], [4]], [1, 0, 1, 0, 1]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]  # the minimum is 1
XOR_FACE_PAIRS = (3, 1), (0, 2), (3, 2), (0, 1)  # misordered for w0 > 0, w0 < 0, w1 > 0, w1 < 0
PRUNE = (Kind.PRUNE_CONE, (), ())
UNPROVEN_PAIR = "both points of a pair"


def make_cone_step(*paths, amount=1, terms=(), inherits_flow=1):
    """Each term is a pair's index, an assumption's index and a multiplier."""
    term_pairs, assumptions, multipliers = zip(*terms, strict=True) if terms else ((), (), ())
    header = [inherits_flow, len(paths), *[amount] * len(paths), *(len(p) // 2 for p in paths)]
    points = [point for path in paths for point in path]
    return Kind.CONE, [*header, *points, *term_pairs, *assumptions], multipliers


def make_leaf(*paths, **options):
    return make_cone_step(*paths, **options), PRUNE


def make_split(slot, position, is_upper_first=0):
    return make_cone_step(), (Kind.SPLIT_CONE, (slot, is_upper_first), (position,))


def make_subdivision(anchor_mask):
    return make_cone_step(), (Kind.SUBDIVIDE_CONE, (anchor_mask,), ())


def make_branch(source, sink, *paths):
    return make_cone_step(*paths), (Kind.BRANCH_ON_PAIR, (source, sink), ())


@pytest.fixture(params=["batched", "unbatched"])
def check_tree(tmp_path, monkeypatch, request):
    if request.param == "unbatched":
        monkeypatch.setattr(cone_tree, "MAX_PENDING_SIZE", 0)
        monkeypatch.setattr(cone_pairs, "CHUNK_CELLS", 9)

    def verify_tree(table, bound, *nodes, error=None, extents=None):
        if extents is None:
            extents = np.ones(len(table[0][0]))
        steps = [(Kind.PROOF, (0, 0), ()), (Kind.ROOT_CONES, (), extents)]
        steps += [step for node in nodes for step in node]
        builder = CertificateBuilder.from_steps(table, bound, steps)
        if error is None:
            assert builder.verify(tmp_path).lower_bound == bound
        else:
            with pytest.raises(CertificateError, match=error):
                builder.verify(tmp_path)

    return verify_tree


@pytest.fixture
def check_alternating(check_tree):
    """The nodes are those of the cone w > 0."""
    return lambda *nodes, **options: check_tree(
        ALTERNATING, 2, *nodes, make_leaf((1, 2), (3, 4)), **options
    )


@pytest.fixture
def check_xor(check_tree):
    """The nodes are those of the cone w0 >= |w1|."""
    return lambda *nodes, **options: check_tree(
        XOR, 1, *nodes, *map(make_leaf, XOR_FACE_PAIRS[1:]), **options
    )


def test_every_root_cone_needs_a_misordered_pair(check_tree):
    leaves = list(map(make_leaf, XOR_FACE_PAIRS))
    check_tree(XOR, 1, *leaves)
    check_tree(XOR, 1, *leaves[:3], error="is missing")
    check_tree(XOR, 1, *leaves[:3], make_leaf(), error="Step 10 .* less than the bound")
    check_tree(XOR, 1, *leaves[:3], [PRUNE], error="Step 9 .* still open")
    for pair in XOR_FACE_PAIRS[1:]:
        check_tree(XOR, 1, make_leaf(pair), *leaves[1:], error=f"Step 3 .* {UNPROVEN_PAIR}")


@pytest.mark.parametrize("extents", [(1,), (1, 1, 1), (1, 0), (-1, 1)])
def test_extents_must_be_positive_for_each_column(check_xor, extents):
    check_xor(make_leaf((3, 1)), extents=extents, error="Step 2 .* malformed")


@pytest.mark.parametrize("scale", [1e-160, 1e-70, 1e70, 1e100])
def test_magnitudes_that_risk_underflow_or_overflow_are_rejected(check_tree, scale):
    leaves = list(map(make_leaf, XOR_FACE_PAIRS))
    check_tree(XOR, 1, *leaves, extents=(1, scale**2), error="vectors are out of range")
    check_tree((np.multiply(XOR[0], scale), XOR[1]), 1, *leaves, error="outside the limits")


def test_generator_must_not_shrink_out_of_range(check_xor):
    splits = [make_split(1, 0), *[make_split(1, 2.0**-64)] * 8]
    check_xor(*splits[:-1], *[make_leaf((3, 1))] * 9)
    check_xor(*splits, *[make_leaf((3, 1))] * 10, error="vectors are out of range")


@pytest.mark.parametrize(("ulp_count", "error"), [(1000, None), (1025, UNPROVEN_PAIR)])
def test_pair_may_be_ordered_only_within_tolerance(check_tree, ulp_count, error):
    table = [[1], [1 + ulp_count * 2.0**-52]], [0, 1]
    check_tree(table, 1, make_leaf((0, 1)), make_leaf((0, 1)), error=error)


def test_pair_needs_opposite_classes(check_alternating):
    check_alternating(make_leaf((1, 0), (3, 2)))
    check_alternating(make_leaf((1, 3), (0, 1)), error=UNPROVEN_PAIR)


def test_flow_must_stay_within_weights(check_alternating):
    check_alternating(make_leaf((1, 0), (3, 0)), error="more than its weight")
    check_alternating(make_leaf((3, 2), (3, 0)), error="more than its weight")
    for amount in (2, 2**62, 2**63 - 1):
        check_alternating(make_leaf((1, 0), (1, 0), amount=amount), error="more than its weight")


def test_path_removes_only_existing_flow(check_alternating):
    rerouting_path = (1, 0, 3, 2)
    check_alternating(make_leaf((3, 0), rerouting_path))
    check_alternating(make_leaf(rerouting_path, (3, 0)), error="removes more flow")


def test_child_inherits_flow_of_parent_but_not_of_sibling(check_alternating):
    branch = make_branch(0, 1, (3, 0))
    leaf = make_leaf((1, 0, 3, 2))
    check_alternating(branch, leaf, leaf)
    check_alternating(branch, leaf, make_leaf(), error="Step 8 .* less than the bound")
    check_alternating(branch, leaf, make_leaf((1, 0)), error="Step 7 .* more than its weight")
    full_leaf = make_leaf((3, 0), (1, 0, 3, 2))
    check_alternating(make_branch(0, 1), make_branch(0, 1, (3, 0)), leaf, leaf, full_leaf)


def test_empty_flow_replaces_inherited_flow_in_one_subtree(check_alternating):
    branch = make_branch(0, 1, (3, 0))
    leaf = make_leaf((1, 0, 3, 2))
    check_alternating(branch, make_leaf((1, 0), (3, 2), inherits_flow=0), leaf)
    check_alternating(branch, make_leaf((1, 0), inherits_flow=0), leaf, error="less than")
    check_alternating(branch, make_leaf((1, 0, 3, 2), inherits_flow=0), error="removes more flow")


def test_split_orders_children_by_side(check_xor):
    lower_leaf = make_leaf((0, 1))
    upper_leaf = make_leaf((3, 2))
    check_xor(make_split(1, 0), lower_leaf, upper_leaf)
    check_xor(make_split(1, 0, is_upper_first=1), upper_leaf, lower_leaf)
    check_xor(make_split(1, 0), upper_leaf, lower_leaf, error=UNPROVEN_PAIR)


def test_split_position_must_be_inside_generator_range(check_xor):
    leaves = [make_leaf((3, 1))] * 3
    check_xor(make_split(1, 0), make_split(1, 0.3), *leaves)
    check_xor(make_split(1, 0.5), error="position is out of range")
    for position in (-0.5, 0, 1e-300, 1, 2):
        check_xor(make_split(1, 0), make_split(1, position), error="position is out of range")
    check_xor(make_subdivision(0), make_split(1, 2), *leaves)
    check_xor(make_subdivision(0), make_split(1, 1e300), error="position is out of range")
    for split in (make_split(0, 0.5), make_split(2, 0), make_split(1, 0, is_upper_first=2)):
        check_xor(split, error="Step 4 .* malformed")


def test_pair_must_be_misordered_along_rays(check_tree):
    """The first pyramid has the base (1, 1) and the ray (1, 0), along which the pair is ordered."""
    table = [[0, 2], [1, 0]], [0, 1]
    leaf = make_leaf((0, 1))
    check_tree(table, 1, make_subdivision(0), leaf, error=f"Step 5 .* {UNPROVEN_PAIR}")
    check_tree(table, 1, make_subdivision(0), make_split(1, 1), leaf, error="Step 9 is missing")


def test_anchor_has_only_segments_and_needs_a_bounded_generator(check_xor):
    check_xor(make_subdivision(0), make_leaf((3, 2)), make_leaf((0, 1)))
    check_xor(make_split(1, 0), make_subdivision(0b10), make_leaf((0, 1)), make_leaf((3, 2)))
    for anchor_mask in (0b1, 0b10, 0b100, 2**62):
        check_xor(make_subdivision(anchor_mask), error="not a segment")
    check_xor(make_subdivision(0), make_subdivision(0), error="only rays")


@pytest.mark.parametrize(
    ("slots", "position", "error"),
    [
        ((1, 2), 0.5, "Step 9 is missing"),
        ((1, 1), 0.5, "two rays"),
        ((0, 1), 0.5, "two rays"),
        ((1, 3), 0.5, "two rays"),
        ((1, 2), 1.5, "out of range"),
        ((1, 2), -0.5, "out of range"),
    ],
)
def test_ray_split_needs_position_between_two_rays(check_tree, slots, position, error):
    ray_split = make_cone_step(), (Kind.SPLIT_RAYS, slots, (position,))
    table = [[0, 0, 0], [1, 1, 1]], [0, 1]
    check_tree(table, 1, make_subdivision(0), make_subdivision(0), ray_split, error=error)


def test_multipliers_must_have_signs_of_assumptions(check_xor):
    branch = make_branch(1, 0)  # on w1 > 0
    ordered_leaf = make_leaf((3, 2), terms=[(0, 0, 1)])
    misordered_leaf = make_leaf((0, 1), terms=[(0, 0, -1)])
    check_xor(branch, ordered_leaf, misordered_leaf)
    check_xor(branch, misordered_leaf, misordered_leaf, error="Step 5 .* wrong sign")
    check_xor(branch, ordered_leaf, ordered_leaf, error="Step 7 .* wrong sign")
    check_xor(branch, make_leaf((3, 2)), misordered_leaf, error=UNPROVEN_PAIR)
    for multiplier in (0.999, 1.001):
        check_xor(branch, make_leaf((3, 2), terms=[(0, 0, multiplier)]), error=UNPROVEN_PAIR)
    for multiplier in (1e-300, 1e300):
        check_xor(branch, make_leaf((3, 2), terms=[(0, 0, multiplier)]), error="out of range")
    check_xor(branch, make_leaf((3, 2), terms=[(0, 0, 1 / 16)] * 16), misordered_leaf)
    check_xor(branch, make_leaf((3, 2), terms=[(0, 0, 1 / 32)] * 32), error="too many")


def test_contradictory_assumptions_gain_no_tolerance_from_rounding(check_xor):
    """The large terms cancel, and absorb the pair's own difference."""
    terms = [(0, 0, 2.0**80), (0, 1, -(2.0**80))]
    branch = make_branch(2, 0)
    nodes = branch, branch, make_leaf((3, 1)), make_leaf((0, 2), terms=terms)
    check_xor(*nodes, error=f"Step 9 .* {UNPROVEN_PAIR}")


@pytest.mark.parametrize(
    "node",
    [
        [(Kind.CONE, (1,), ())],
        [(Kind.CONE, (1, 2**63 - 1), ())],
        [(Kind.CONE, (1, 1, 1, 1, 3), ())],
        make_leaf((3, 1), inherits_flow=2),
        make_leaf((3, 1), ()),
        make_leaf((4, 1)),
        make_leaf((3, 1), terms=[(1, 0, 1)]),
        make_leaf((3, 1), terms=[(0, 1, 1)]),
        make_branch(4, 0),
    ],
)
def test_operand_out_of_range_is_rejected(check_xor, node):
    check_xor(make_branch(1, 0), node, error="malformed")


@pytest.mark.parametrize("limit", ["MAX_DEPTH", "MAX_ANCESTOR_SIZE"])
def test_tree_over_a_limit_is_rejected(check_xor, monkeypatch, limit):
    monkeypatch.setattr(cone_tree, limit, 4)
    check_xor(*[make_branch(1, 0)] * 6, error="over the limit")
