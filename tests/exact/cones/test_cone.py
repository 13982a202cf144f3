"""Subdivisions cover their parent, and equal those that the certificate checker rebuilds."""

from itertools import product

import numpy as np
import pytest
from enumeration import generate_seeds
from scipy.optimize import nnls
from search_fixtures import compile_helper

from cutline.certificates.checker import cone as checker
from cutline.exact.cones import cone as search
from cutline.exact.cones.cone import RAY, SEGMENT, SYMMETRIC

compute_anchor = compile_helper(search.compute_anchor)
restrict_between_rays = compile_helper(search.restrict_between_rays)
restrict_to_pyramid = compile_helper(search.restrict_to_pyramid)
restrict_to_side = compile_helper(search.restrict_to_side)

FEATURE_COUNT = 4
SLOTS = range(1, FEATURE_COUNT)
VERTEX_PARAMETERS = {SYMMETRIC: (-1, 1), SEGMENT: (0, 1), RAY: (0,)}


def copy_cone(cone):
    return np.array([cone], search.CONE_DTYPE)[0]


def split_generator(rng, cone, rebuilt):
    slot = int(rng.choice(SLOTS))
    position = {SYMMETRIC: 0.0, SEGMENT: 0.5, RAY: 1.0}[cone["kinds"][slot]]
    children = [copy_cone(cone), copy_cone(cone)]
    for child, is_upper in zip(children, (False, True), strict=True):
        restrict_to_side(child, FEATURE_COUNT, slot, position, is_upper)
    return children, checker.split_generator(rebuilt, slot, position)


def split_between_rays(rng, cone, rebuilt):
    slots = rng.permutation(np.flatnonzero(cone["kinds"] == RAY))[:2].tolist()
    position = rng.uniform(0.1, 0.9)
    children = [copy_cone(cone), copy_cone(cone)]
    for child, is_first in zip(children, (True, False), strict=True):
        restrict_between_rays(child, FEATURE_COUNT, *slots, position, is_first)
    return children, checker.split_between_rays(rebuilt, *slots, position)


def subdivide_at_anchor(_, cone, rebuilt):
    anchor = np.empty(FEATURE_COUNT)
    compute_anchor(cone, anchor)
    children = []
    for slot in SLOTS:
        for sign in {SYMMETRIC: (1.0, -1.0), SEGMENT: (1.0,), RAY: ()}[cone["kinds"][slot]]:
            children.append(copy_cone(cone))
            restrict_to_pyramid(children[-1], slot, sign, anchor)
    anchor_slots = [slot for slot in SLOTS if cone["anchor_mask"] >> slot & 1]
    return children, checker.subdivide_at_anchor(rebuilt, anchor_slots)


def list_extreme_directions(cone):
    vectors = cone["vectors"][:FEATURE_COUNT, :FEATURE_COUNT].T
    vertices = product([1], *(VERTEX_PARAMETERS[cone["kinds"][slot]] for slot in SLOTS))
    rays = vectors[cone["kinds"][:FEATURE_COUNT] == RAY]
    directions = np.vstack((list(vertices) @ vectors, rays))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def assert_covered(directions, cones):
    matrices = [list_extreme_directions(cone).T for cone in cones]
    for direction in directions:
        assert min(nnls(matrix, direction)[1] for matrix in matrices) < 1e-10


def assert_same_cone(cone, rebuilt):
    signs = np.array(rebuilt.signs)
    expected = rebuilt.magnitudes * np.where(signs, signs, 1)
    assert pytest.approx(expected, rel=1e-14) == cone["vectors"][:FEATURE_COUNT, :FEATURE_COUNT].T
    assert tuple(cone["kinds"][:FEATURE_COUNT]) == rebuilt.kinds
    assert cone["drift"] >= rebuilt.drift


@pytest.mark.parametrize("seed", generate_seeds(25))
def test_subdivisions_cover_parent_and_match_checker(seed):
    rng = np.random.default_rng(seed)
    extents = rng.uniform(0.2, 5, FEATURE_COUNT)
    children = search.create_root_cones(extents)[::-1]
    rebuilt_children = checker.create_root_cones(extents, (0,) * FEATURE_COUNT)
    assert_covered(rng.normal(size=(20, FEATURE_COUNT)), children)
    for _ in range(8):
        index = rng.integers(len(children))
        cone = children[index]
        ray_count = np.count_nonzero(cone["kinds"] == RAY)
        subdivisions = [split_generator]
        if ray_count < len(SLOTS):
            subdivisions.append(subdivide_at_anchor)
        if ray_count > 1:
            subdivisions.append(split_between_rays)
        children, rebuilt_children = rng.choice(subdivisions)(rng, cone, rebuilt_children[index])

        extremes = list_extreme_directions(cone)
        mixtures = rng.dirichlet(np.full(len(extremes), 0.3), 20) @ extremes
        assert_covered([*extremes, *mixtures], children)
        for child, rebuilt in zip(children, rebuilt_children, strict=True):
            assert_covered(list_extreme_directions(child), [cone])
            assert_same_cone(child, rebuilt)
