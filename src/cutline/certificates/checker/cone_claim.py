"""The operands of a CONE step: augmenting paths, and the multipliers that prove their pairs."""

from typing import NamedTuple

import numpy as np

from cutline.certificates.checker.cone import Assumption, Cone
from cutline.certificates.checker.steps import Step, StepFailure
from cutline.core.arrays import Bools, Floats, Ints

HEADER_LENGTH = 2  # whether the flow is inherited, and the path count


class ConeClaim(NamedTuple):
    """With its paths, `cone` has a flow of `flow_value` through pairs that it misorders."""

    step: Step
    cone: Cone
    depth: int
    flow_depth: int  # of the ancestor at which this flow was empty; it identifies the flow
    flow_value: int
    amounts: Ints  # by path
    pair_counts: Ints  # by path
    points: Ints  # a sink and a source for each pair
    # A term adds a multiple of an assumption to the inequality of a pair.
    term_pairs: Ints
    term_assumptions: list[Assumption]
    multipliers: Floats


class ConePaths(NamedTuple):
    """The paths of several claims, concatenated."""

    amounts: Ints  # by path
    pair_counts: Ints  # by path
    sinks: Ints  # by pair
    sources: Ints
    claim_indices: Ints  # by pair
    claim_starts: Ints  # the first pair of each claim, and then the number of pairs


def read_cone_claim(
    step: Step, cone: Cone, parent: ConeClaim | None, point_count: int
) -> ConeClaim:
    """Check the lengths and index ranges of a CONE step, and return its claim."""
    values = step.integers.tolist()  # for a few numbers, lists are faster than arrays
    step.check_condition(len(values) >= HEADER_LENGTH and values[0] <= 1)
    inherits_flow, path_count = values[:HEADER_LENGTH]
    counts_start = HEADER_LENGTH + path_count
    points_start = counts_start + path_count
    pair_counts = values[counts_start:points_start]
    pair_count = sum(pair_counts)
    terms_start = points_start + 2 * pair_count
    assumptions_start = terms_start + len(step.reals)
    step.check_condition(
        len(values) == assumptions_start + len(step.reals)
        and 0 not in pair_counts
        and (pair_count == 0 or max(values[points_start:terms_start]) < point_count)
    )
    assumption_indices = values[assumptions_start:]
    if assumption_indices:
        step.check_condition(max(values[terms_start:assumptions_start]) < pair_count)
        step.check_condition(max(assumption_indices) < len(cone.assumptions))

    depth = 0 if parent is None else parent.depth + 1
    flow_depth = depth
    flow_value = sum(values[HEADER_LENGTH:counts_start])
    if inherits_flow and parent is not None:
        flow_depth = parent.flow_depth
        flow_value += parent.flow_value
    # A claim outlives its block, which a view would keep in memory.
    step = Step(step.number, step.kind, step.integers.copy(), step.reals.copy())
    return ConeClaim(
        step,
        cone,
        depth,
        flow_depth,
        flow_value,
        step.integers[HEADER_LENGTH:counts_start],
        step.integers[counts_start:points_start],
        step.integers[points_start:terms_start],
        step.integers[terms_start:assumptions_start],
        [cone.assumptions[index] for index in assumption_indices],
        step.reals,
    )


def concatenate_paths(claims: list[ConeClaim]) -> ConePaths:
    points = np.concatenate([claim.points for claim in claims])
    claim_sizes = np.array([len(claim.points) // 2 for claim in claims])
    return ConePaths(
        amounts=np.concatenate([claim.amounts for claim in claims]),
        pair_counts=np.concatenate([claim.pair_counts for claim in claims]),
        sinks=points[::2],
        sources=points[1::2],
        claim_indices=np.repeat(np.arange(len(claims)), claim_sizes),
        claim_starts=np.cumulative_sum(claim_sizes, include_initial=True),
    )


def find_first_failure(
    claims: list[ConeClaim], claim_indices: Ints, is_valid: Bools, reason: str
) -> list[StepFailure]:
    """Return the failure of the first claim with an entry that is not valid, if there is one."""
    if is_valid.all():
        return []
    return [StepFailure(claims[claim_indices[~is_valid].min()].step, reason)]
