"""Closed cones of coefficient vectors, and the subdivisions that cover them.

A cone is the closure of the positive multiples of base + sum of t_s * generator_s. Its vectors
agree in the sign of each coordinate, so they are stored as magnitudes, and their sums never cancel.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats

# The kinds of vector. Slot 0 holds the base, and the other slots hold generators.
BASE = 0
SYMMETRIC = 1  # -1 <= t <= 1; it has one nonzero coordinate, in which all other vectors are 0
SEGMENT = 2  # 0 <= t <= 1
RAY = 3  # 0 <= t

SPLIT_ROUNDINGS = 3  # a subtraction from 1, a product and a sum
EXACT_POSITIONS = (0.5, 1.0)  # at which only the sum is rounded


class Assumption(NamedTuple):
    """The side of a pair's hyperplane to which a cone is restricted; see `cone_pairs`."""

    source: int
    sink: int
    sign: int  # 1 if the pair is ordered, -1 if it is misordered


class Cone(NamedTuple):
    magnitudes: Floats  # slot by column
    signs: tuple[int, ...]  # of each column; 0 for that of a symmetric generator
    kinds: tuple[int, ...]  # of each slot
    drift: int  # bounds the relative error of `magnitudes`, in unit roundoffs
    assumptions: tuple[Assumption, ...]

    def get_kind(self, slot: int) -> int | None:
        return self.kinds[slot] if slot < len(self.kinds) else None


def create_root_cones(extents: Floats, required_signs: tuple[int, ...]) -> list[Cone]:
    """Return the cones over the faces of |w_k| <= extents[k], with w_k * required_signs[k] >= 0."""
    cones = []
    for face, required_sign in enumerate(required_signs):
        other_columns = [column for column in range(len(extents)) if column != face]
        generator_kinds = [SEGMENT if required_signs[k] else SYMMETRIC for k in other_columns]
        magnitudes = np.diag(extents)[[face, *other_columns]]
        for sign in (required_sign,) if required_sign else (1, -1):
            signs = _replace_item(required_signs, face, sign)
            cones.append(Cone(magnitudes, signs, (BASE, *generator_kinds), 0, ()))
    return cones


def split_generator(cone: Cone, slot: int, position: float) -> tuple[Cone, Cone]:
    """Return the parts with t <= `position` and t >= `position`, which is 0 if it is symmetric."""
    segment_kinds = _replace_item(cone.kinds, slot, SEGMENT)
    if cone.kinds[slot] == SYMMETRIC:
        lower_signs = _fix_sign(cone, slot, -1)
        upper_signs = _fix_sign(cone, slot, 1)
        return (
            cone._replace(signs=lower_signs, kinds=segment_kinds),
            cone._replace(signs=upper_signs, kinds=segment_kinds),
        )
    generator = cone.magnitudes[slot]
    offset = position * generator
    lower = cone.magnitudes.copy()
    lower[slot] = offset
    upper = cone.magnitudes.copy()
    upper[0] += offset
    upper[slot] = (2.0 if cone.kinds[slot] == RAY else 1.0 - position) * generator
    drift = cone.drift + (1 if position in EXACT_POSITIONS else SPLIT_ROUNDINGS)
    return (
        Cone(lower, cone.signs, segment_kinds, drift, cone.assumptions),
        Cone(upper, cone.signs, cone.kinds, drift, cone.assumptions),
    )


def split_between_rays(cone: Cone, slot: int, other_slot: int, position: float) -> list[Cone]:
    """Return the parts in which a ray between two rays replaces the first, and then the other."""
    ray = (1.0 - position) * cone.magnitudes[slot] + position * cone.magnitudes[other_slot]
    parts = []
    for replaced_slot in (slot, other_slot):
        magnitudes = cone.magnitudes.copy()
        magnitudes[replaced_slot] = ray
        parts.append(cone._replace(magnitudes=magnitudes, drift=cone.drift + SPLIT_ROUNDINGS))
    return parts


def subdivide_at_anchor(cone: Cone, anchor_slots: list[int]) -> list[Cone]:
    """Return the pyramids between the anchor and each facet that does not contain it.

    The anchor has t = 1 for the segments in `anchor_slots`, and t = 0 elsewhere. The pyramids cover
    the cone if it has a generator that is not a ray.
    """
    anchor = cone.magnitudes[[0, *anchor_slots]].sum(axis=0)
    drift = cone.drift + max(len(anchor_slots), 1)
    pyramids = []
    for slot, kind in enumerate(cone.kinds):
        if kind in (BASE, RAY):
            continue
        magnitudes = cone.magnitudes.copy()
        if slot not in anchor_slots:
            magnitudes[0] += magnitudes[slot]
        magnitudes[slot] = anchor
        kinds = _replace_item(cone.kinds, slot, RAY)
        facet_signs = [cone.signs]
        if kind == SYMMETRIC:
            facet_signs = [_fix_sign(cone, slot, 1), _fix_sign(cone, slot, -1)]
        pyramids += [
            Cone(magnitudes, signs, kinds, drift, cone.assumptions) for signs in facet_signs
        ]
    return pyramids


def _fix_sign(cone: Cone, symmetric_slot: int, sign: int) -> tuple[int, ...]:
    """Return the cone's signs, with `sign` for the column of the generator in `symmetric_slot`."""
    return _replace_item(cone.signs, int(cone.magnitudes[symmetric_slot].argmax()), sign)


def _replace_item(items: tuple[int, ...], index: int, value: int) -> tuple[int, ...]:
    return (*items[:index], value, *items[index + 1 :])
