"""Check that the flow of every cone is nonnegative and within the points' weights.

A cone's paths change the flow from its step to the end of its subtree. So the flow on a pair, or
through a point, is a running total of changes that expire, and one sort finds all its values.
"""

import numpy as np

from cutline.certificates.checker.cone_claim import ConeClaim, ConePaths, find_first_failure
from cutline.certificates.checker.steps import StepFailure
from cutline.core.arrays import Ints


def find_flow_failures(
    claims: list[ConeClaim], paths: ConePaths, weight: Ints
) -> list[StepFailure]:
    """`claims` are in depth-first order, and include all ancestors of each."""
    flow_ids = np.array([claim.flow_depth for claim in claims])
    subtree_ends = _find_subtree_ends(claims)
    point_count = len(weight)
    last_pairs = np.cumsum(paths.pair_counts) - 1
    first_pairs = last_pairs + 1 - paths.pair_counts

    # At an inner point of a path the gain and the loss cancel, so only its ends are charged.
    end_points = np.column_stack((paths.sinks[first_pairs], paths.sources[last_pairs])).ravel()
    end_amounts = np.repeat(paths.amounts, 2)
    end_claims = np.repeat(paths.claim_indices[first_pairs], 2)
    point_keys = flow_ids[end_claims] * point_count + end_points
    charges = _compute_running_totals(point_keys, end_amounts, end_claims, subtree_ends)
    # The first excess cannot overflow, as both its terms are within a weight.
    is_within_weight = np.maximum(charges, end_amounts) <= weight[end_points]
    reason = "its flow charges a point more than its weight"
    failures = find_first_failure(claims, end_claims, is_within_weight, reason)

    # Each pair gains the amount, and then its source's pair with the next sink loses it.
    sinks = np.column_stack((paths.sinks, np.roll(paths.sinks, -1))).ravel()
    changes = np.outer(np.repeat(paths.amounts, paths.pair_counts), (1, -1)).ravel()
    changes[2 * last_pairs + 1] = 0
    entries = np.flatnonzero(changes)
    pairs = entries // 2
    entry_claims = paths.claim_indices[pairs]
    source_keys = flow_ids[entry_claims] * point_count + paths.sources[pairs]
    pair_keys = source_keys * point_count + sinks[entries]
    flows = _compute_running_totals(pair_keys, changes[entries], entry_claims, subtree_ends)
    reason = "a path removes more flow than a pair has"
    return failures + find_first_failure(claims, entry_claims, flows >= 0, reason)


def _find_subtree_ends(claims: list[ConeClaim]) -> Ints:
    """Return for each claim the index of the first later one that is not its descendant."""
    ends = [len(claims)] * len(claims)
    ancestors: list[int] = []
    for index, claim in enumerate(claims):
        while len(ancestors) > claim.depth:
            ends[ancestors.pop()] = index
        ancestors.append(index)
    return np.array(ends)


def _compute_running_totals(
    keys: Ints, changes: Ints, claim_indices: Ints, subtree_ends: Ints
) -> Ints:
    """Return for each change the sum of the unexpired changes to its key, up to and including it.

    Every change is reversed when it expires, so the cumulative sum is 0 between keys.
    """
    # The sort is stable, so at equal times the reversals come first.
    times = np.concatenate((subtree_ends[claim_indices], claim_indices))
    order = np.lexsort((times, np.tile(keys, 2)))
    totals = np.empty(len(order), np.int64)
    totals[order] = np.cumsum(np.concatenate((-changes, changes))[order])
    return totals[len(changes) :]
