"""Check that no rule in a cone classifies both points of a pair correctly.

If it did, its coefficients w would satisfy differences @ w > tolerances @ |w|. The assumptions of
the cone add such inequalities. With h the rounded sum of an assumed pair's signed rows, the pair is
ordered if h @ w > ASSUMPTION_TOLERANCE * |h| @ |w|, and misordered otherwise.
"""

from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.arithmetic import TOLERANCE, UNIT_ROUNDOFF
from cutline.certificates.checker.cone import RAY
from cutline.certificates.checker.cone_claim import ConeClaim, ConePaths, find_first_failure
from cutline.certificates.checker.steps import StepFailure
from cutline.core.arrays import Bools, Floats, Ints

MAX_COLUMNS = 16
MAX_TERMS = 16  # for one pair
ASSUMPTION_TOLERANCE = 256 * UNIT_ROUNDOFF
# Relative to each summand: its own rounding, the additions, and one unit for higher orders.
SUM_ERROR = (1 + MAX_TERMS + 1) * UNIT_ROUNDOFF
# A subtraction, a dot product and a sum over the slots, and four units for higher orders.
TEST_ROUNDINGS = 2 * MAX_COLUMNS + 4

# Nonzero magnitudes lie between these limits and their reciprocals, so that no product overflows,
# and underflow loses less than the units for higher orders.
MAX_VALUE = 2.0**128
MAX_MULTIPLIER = 2.0**256
MAX_VECTOR_ENTRY = 2.0**448
CHUNK_CELLS = 2**17  # bounds the size of temporary arrays


class _Cones(NamedTuple):
    """The fields of each claim's `Cone`, stacked."""

    magnitudes: Floats
    signs: Floats
    is_ray: Bools
    relative_errors: Floats  # of the vectors and of the test


class _Terms(NamedTuple):
    """The terms of all claims, ordered by pair."""

    pairs: Ints
    sources: Ints
    sinks: Ints
    signs: Ints
    multipliers: Floats


def is_in_range(values: Floats, limit: float) -> Bools:
    """Return where a value is 0, or has a magnitude between 1 / `limit` and `limit`."""
    magnitudes = np.abs(values)
    return (magnitudes <= limit) & ((magnitudes >= 1 / limit) | (magnitudes == 0))


def find_pair_failures(
    claims: list[ConeClaim], paths: ConePaths, signed_rows: Floats
) -> list[StepFailure]:
    """`signed_rows` has the columns that vary, and then y."""
    cones = _stack_cones(claims)
    is_bounded = is_in_range(cones.magnitudes, MAX_VECTOR_ENTRY).all(axis=(1, 2))
    reason = "its cone's vectors are out of range"
    failures = find_first_failure(claims, np.arange(len(claims)), is_bounded, reason)

    terms = _concatenate_terms(claims, paths)
    is_term_valid = (
        (terms.multipliers * terms.signs > 0)
        & is_in_range(terms.multipliers, MAX_MULTIPLIER)
        & (np.bincount(terms.pairs)[terms.pairs] <= MAX_TERMS)
    )
    reason = "its multipliers have the wrong sign, are out of range or are too many"
    failures += find_first_failure(claims, paths.claim_indices[terms.pairs], is_term_valid, reason)

    rows = np.ascontiguousarray(signed_rows[:, :-1])
    labels = signed_rows[:, -1]
    is_valid = labels[paths.sources] * labels[paths.sinks] < 0
    chunk_size = CHUNK_CELLS // rows.shape[1] ** 2
    for start in range(0, len(is_valid), chunk_size):
        chunk = slice(start, start + chunk_size)
        differences, tolerances = _build_inequalities(rows, paths, terms, chunk)
        is_valid[chunk] &= _is_infeasible(
            differences, tolerances, cones, paths.claim_indices[chunk]
        )
    reason = "a rule in the cone may classify both points of a pair correctly"
    return failures + find_first_failure(claims, paths.claim_indices, is_valid, reason)


def _stack_cones(claims: list[ConeClaim]) -> _Cones:
    magnitudes, signs, kinds, drifts, _ = zip(*(claim.cone for claim in claims), strict=True)
    return _Cones(
        magnitudes=np.array(magnitudes),
        signs=np.array(signs, np.float64),
        is_ray=np.array(kinds) == RAY,
        relative_errors=(np.array(drifts) + TEST_ROUNDINGS) * UNIT_ROUNDOFF,
    )


def _concatenate_terms(claims: list[ConeClaim], paths: ConePaths) -> _Terms:
    pairs = np.concatenate([claim.term_pairs for claim in claims])
    pairs += np.repeat(paths.claim_starts[:-1], [len(claim.term_pairs) for claim in claims])
    order = np.argsort(pairs, stable=True)
    fields = [
        field for claim in claims for assumption in claim.term_assumptions for field in assumption
    ]
    sources, sinks, signs = np.array(fields, np.int64).reshape(-1, 3)[order].T
    multipliers = np.concatenate([claim.multipliers for claim in claims])
    return _Terms(pairs[order], sources, sinks, signs, multipliers[order])


def _build_inequalities(
    rows: Floats, paths: ConePaths, terms: _Terms, chunk: slice
) -> tuple[Floats, Floats]:
    """Return the differences and the tolerances of the pairs in `chunk`, with their terms."""
    source_rows = rows.take(paths.sources[chunk], axis=0)
    sink_rows = rows.take(paths.sinks[chunk], axis=0)
    differences = source_rows + sink_rows
    tolerances = (TOLERANCE - SUM_ERROR) * (np.abs(source_rows) + np.abs(sink_rows))

    selected = slice(*terms.pairs.searchsorted((chunk.start, chunk.stop)))
    pairs = terms.pairs[selected] - chunk.start
    normals = rows[terms.sources[selected]] + rows[terms.sinks[selected]]
    summands = terms.multipliers[selected, None] * normals
    relative_tolerances = terms.signs[selected, None] * ASSUMPTION_TOLERANCE - SUM_ERROR
    np.add.at(differences, pairs, summands)
    np.add.at(tolerances, pairs, relative_tolerances * np.abs(summands))
    return differences, tolerances


def _is_infeasible(
    differences: Floats, tolerances: Floats, cones: _Cones, claim_indices: Ints
) -> Bools:
    """Return where differences @ w <= tolerances @ |w| throughout the claim's cone.

    Both sides are linear in |w| there. A symmetric generator counts with its worse sign.
    """
    signs = cones.signs.take(claim_indices, axis=0)
    magnitudes = np.abs(differences)
    allowances = tolerances - cones.relative_errors[claim_indices, None] * magnitudes
    slopes = np.where(signs == 0, magnitudes, signs * differences) - allowances
    excesses = np.einsum("psk,pk->ps", cones.magnitudes.take(claim_indices, axis=0), slopes)
    is_unbounded = ((excesses > 0) & cones.is_ray.take(claim_indices, axis=0)).any(axis=1)
    max_excess = excesses[:, 0] + np.maximum(excesses[:, 1:], 0).sum(axis=1)
    return np.asarray((max_excess <= 0) & ~is_unbounded)
