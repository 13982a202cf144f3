"""Lower bounds on boxes of rules: a matching of pairs, conflicts, and an intercept sweep."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.conflicts import ConflictClaim
from cutline.certificates.checker.coordinates import Box, Coordinates
from cutline.certificates.checker.steps import MALFORMED, Step, StepFailure
from cutline.certificates.checker.sweep import (
    MAX_KEPT_FRACTION,
    ScoreRanges,
    find_boxes_below_bound,
)
from cutline.certificates.checker.table import MAX_TOTAL_WEIGHT, WeightCap
from cutline.core.arrays import Bools, Floats, Ints

# Limits that keep temporary arrays in the CPU cache.
MAX_SWEEP_CELLS = 2**15  # boxes multiplied by points
PAIR_CHUNK_SIZE = 2**12
MIN_SPLIT_DIVISOR = 8  # each part of a batch gets at least this fraction, which bounds the depth


class BoxClaim(NamedTuple):
    """A step's claim that a box reaches the bound at every intercept outside `open_range`."""

    step: Step
    box: Box
    open_range: tuple[float, float]
    conflicts: ConflictClaim | None
    branch_depth: int  # where its path leaves that of the previous claim; only a hint for speed


class _Pairs(NamedTuple):
    box: Ints
    first: Ints
    second: Ints
    amount: Ints


class _Charges(NamedTuple):
    """The weight that pairs and conflicts take from their points."""

    box: Ints  # sorted
    point: Ints
    amount: Ints


class _Batch(NamedTuple):
    """Box claims as parallel arrays."""

    steps: list[Step]
    low: Floats
    high: Floats
    open_range: Floats
    branch_depth: Ints
    gain: Ints  # the bound from each box's pairs and conflicts
    charges: _Charges

    def select_range(self, start: int, stop: int) -> _Batch:
        entries = slice(*np.searchsorted(self.charges.box, (start, stop)))
        box, point, amount = self.charges
        charges = _Charges(box[entries] - start, point[entries], amount[entries])
        return _Batch._make((*(field[start:stop] for field in self[:-1]), charges))


def find_box_failures(
    claims: list[BoxClaim], coordinates: Coordinates, bound: int, cap: WeightCap | None
) -> Iterator[StepFailure]:
    """Yield some of the claims that fail, always including the first."""
    pairs = _read_pairs(claims)
    batch = _make_batch(claims, pairs)
    point_count = len(coordinates.points)
    malformed = _find_malformed_boxes(batch, point_count)
    if len(malformed):
        yield StepFailure(batch.steps[malformed[0]], MALFORMED)
        if earlier_claims := claims[: malformed[0]]:
            yield from find_box_failures(earlier_claims, coordinates, bound, cap)
        return
    for start in range(0, len(pairs.box), PAIR_CHUNK_SIZE):
        chunk = _Pairs._make(field[start : start + PAIR_CHUNK_SIZE] for field in pairs)
        invalid = chunk.box[~_find_valid_pairs(chunk, batch, coordinates)]
        reason = "a rule in its box may classify both points of a pair correctly"
        yield from _report_first_box(batch, invalid, reason)
    scratch = np.empty(point_count, np.int64)
    yield from _check_recursively(batch, coordinates.score_ranges, bound, cap, scratch)


def _read_pairs(claims: list[BoxClaim]) -> _Pairs:
    fields = [claim.step.integers.reshape(3, -1) for claim in claims]
    box = np.repeat(np.arange(len(claims)), [field.shape[1] for field in fields])
    return _Pairs(box, *np.hstack(fields))


def _make_batch(claims: list[BoxClaim], pairs: _Pairs) -> _Batch:
    gain = np.zeros(len(claims), np.int64)
    np.add.at(gain, pairs.box, pairs.amount)
    parts = [np.array((pairs.box, point, pairs.amount)) for point in (pairs.first, pairs.second)]
    for index, claim in enumerate(claims):
        if (conflicts := claim.conflicts) is not None:
            gain[index] += conflicts.gains.sum()
            box = np.full(len(conflicts.points), index)
            parts.append(np.array((box, conflicts.points, conflicts.gains.repeat(conflicts.sizes))))
    charges = np.hstack(parts)
    return _Batch(
        steps=[claim.step for claim in claims],
        low=np.array([claim.box.low for claim in claims]),
        high=np.array([claim.box.high for claim in claims]),
        open_range=np.array([claim.open_range for claim in claims]),
        branch_depth=np.array([claim.branch_depth for claim in claims]),
        gain=gain,
        charges=_Charges(*charges.take(charges[0].argsort(kind="stable"), axis=1)),
    )


def _find_malformed_boxes(batch: _Batch, point_count: int) -> Ints:
    """Return the boxes that name an unknown point, or whose amounts could overflow."""
    box, point, amount = batch.charges
    is_malformed = np.bincount(box, amount, len(batch.steps)) > MAX_TOTAL_WEIGHT
    is_malformed[box[point >= point_count]] = True
    return np.flatnonzero(is_malformed)


def _find_valid_pairs(pairs: _Pairs, batch: _Batch, coordinates: Coordinates) -> Bools:
    """Mark the pairs of opposite class whose margins sum to at most 0 throughout their box."""
    points, error_bound = coordinates.points, coordinates.error_bound
    pair_sum = points.take(pairs.first, axis=0) + points.take(pairs.second, axis=0)
    low = batch.low.take(pairs.box, axis=0)
    high = batch.high.take(pairs.box, axis=0)
    max_margin = np.maximum(pair_sum * low, pair_sum * high) @ np.ones(pair_sum.shape[1])
    is_valid = max_margin + error_bound[pairs.first] + error_bound[pairs.second] <= 0
    if (is_open := ~is_valid).any():
        rows = coordinates.signed_rows
        signs = np.sign(rows[pairs.first[is_open]] + rows[pairs.second[is_open]])
        is_valid[is_open] = _find_valid_by_signs(
            signs, coordinates, low[is_open, :-1], high[is_open, :-1]
        )
    return np.asarray(is_valid & (pair_sum[:, -1] == 0))


def _find_valid_by_signs(
    signs: Floats, coordinates: Coordinates, low: Floats, high: Floats
) -> Bools:
    """Mark the pairs whose summed margin has no positive term. Signs involve no rounding."""
    axes = coordinates.axes
    terms = signs[:, : len(axes), None] * np.sign(axes)  # pair by column by axis
    can_be_positive = ((terms > 0) & (high[:, None] > 0)) | ((terms < 0) & (low[:, None] < 0))
    differs_in_dependency = signs[:, coordinates.is_in_dependency].any(axis=1)
    return np.asarray(~can_be_positive.any(axis=(1, 2)) & ~differs_in_dependency)


def _check_recursively(
    batch: _Batch, points: ScoreRanges, bound: int, cap: WeightCap | None, scratch: Ints
) -> Iterator[StepFailure]:
    """Remove the points that are decided in all the boxes; split the batch until it is small.

    `scratch` has an entry for every point of the proof.
    """
    low = batch.low.min(axis=0)
    high = batch.high.max(axis=0)
    scratch[points.indices] = 0
    scratch[batch.charges.point] = 1
    is_charged = scratch.take(points.indices) > 0
    is_fixed = points.find_always_misclassified(low, high) & ~is_charged
    is_active = (points.find_ever_misclassified(low, high) | is_charged) & ~is_fixed
    if np.count_nonzero(is_active) <= MAX_KEPT_FRACTION * len(is_active):
        bound -= int(points.weight @ is_fixed)
        if cap is not None:
            is_capped = points.find_capped(cap)
            cap = cap._replace(limit=cap.limit - int(points.weight @ (is_fixed & is_capped)))
        points = points.select_points(is_active)
    box_count = len(batch.steps)
    if box_count == 1 or box_count * len(points.indices) <= MAX_SWEEP_CELLS:
        yield from _sweep_batch(batch, points, bound, cap, scratch)
        return
    split = _select_split(batch)
    yield from _check_recursively(batch.select_range(0, split), points, bound, cap, scratch)
    yield from _check_recursively(batch.select_range(split, box_count), points, bound, cap, scratch)


def _select_split(batch: _Batch) -> int:
    """Split between subtrees, so that each part has a tight bounding box and few active points."""
    box_count = len(batch.steps)
    min_size = max(box_count // MIN_SPLIT_DIVISOR, 1)
    return min_size + int(batch.branch_depth[min_size : box_count - min_size + 1].argmin())


def _sweep_batch(
    batch: _Batch, points: ScoreRanges, bound: int, cap: WeightCap | None, scratch: Ints
) -> Iterator[StepFailure]:
    box, point, amount = batch.charges
    point_count = len(points.indices)
    scratch[points.indices] = np.arange(point_count)
    residual_weight = np.tile(points.weight, (len(batch.steps), 1))
    np.subtract.at(residual_weight.reshape(-1), box * point_count + scratch[point], amount)
    overcharged = np.flatnonzero((residual_weight < 0).any(axis=1))
    reason = "its pairs or conflicts overlap, and use more than a point's weight"
    yield from _report_first_box(batch, overcharged, reason)
    below_bound = find_boxes_below_bound(
        points, batch.low, batch.high, batch.open_range, residual_weight, batch.gain, bound, cap
    )
    reason = "its box is not shown to cost as much as the bound"
    yield from _report_first_box(batch, below_bound, reason)


def _report_first_box(batch: _Batch, boxes: Ints, reason: str) -> Iterator[StepFailure]:
    if len(boxes):
        yield StepFailure(batch.steps[boxes[0]], reason)
