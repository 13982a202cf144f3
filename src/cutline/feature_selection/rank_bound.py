"""A matching bound, from ranks alone, on a few included columns plus each candidate in turn.

Fix the sign of each coefficient. If a negative row then dominates a positive row (it is at least
as large in every signed column), the two conflict: no such rule classifies both correctly. A
weighted matching of conflicts is a lower bound, and its minimum over all signs holds for every
rule. Only ranks are compared, so there is no rounding error.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Floats, Ints
from cutline.feature_selection.problem import SelectionProblem, Subset
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.simd import (
    aligned_zeros,
    broadcast_scalar,
    compare_le,
    load_vector,
    pad_count,
    store_vector,
    vector_max,
)

Shorts = NDArray[np.int16]

MAX_ROWS = 30_000  # ranks and their differences must fit in 16 bits
MAX_SCALED_CUTOFF = 16_000  # costs are divided so that the cutoff fits in 16 bits too
MAX_INCLUDED_COLUMNS = 3  # with more, hardly any row dominates another
MAX_PARTNERS = 64  # rows of the smaller class that each row of the larger is compared with
LANE_COUNT = 32  # candidates per vector


class _MatchingWorkspace(NamedTuple):
    """Costs are negated, because vectors have a maximum operation but no minimum."""

    pairs: Ints  # (positive row, negative row) that conflict in the included columns
    negated_cost: Shorts  # by row
    negated_residual: Shorts  # row by lane: the cost that the matching has not used


class RankBound:
    """Bounds `LANE_COUNT` candidates at once.

    Candidates that are adjacent in `predictor_order` share a vector. If they are of similar
    strength, they reach the cutoff together and the matching ends early.
    """

    def __init__(self, problem: SelectionProblem, predictor_order: Ints) -> None:
        self._problem = problem
        self._positive_rows = np.flatnonzero(problem.rows.positive)
        self._negative_rows = np.flatnonzero(~problem.rows.positive)
        self._positions = np.argsort(predictor_order)
        self._is_single_column = np.array([len(block) == 1 for block in problem.blocks])
        self._ranks = np.ascontiguousarray(_compute_dense_ranks(problem.rows.X.T))
        first_columns = [problem.blocks[predictor][0] for predictor in predictor_order]
        self._rank_chunks = _interleave_columns(self._ranks[first_columns])

    def filter_candidates(self, included: Subset, candidates: Ints, cutoff: int) -> Ints:
        """Return the candidates that, each added to `included`, may cost less than `cutoff`."""
        columns = self._problem.get_columns(included)
        # There is one matching per sign pattern, which does not pay for fewer candidates.
        if len(columns) > MAX_INCLUDED_COLUMNS or len(candidates) < 2 ** len(columns):
            return candidates
        # Rounding the costs down and the cutoff up keeps the bound valid.
        divisor = _divide_rounding_up(cutoff, MAX_SCALED_CUTOFF)
        scaled_cutoff = _divide_rounding_up(cutoff, divisor)
        row_count = self._problem.row_count
        workspace = _MatchingWorkspace(
            pairs=np.empty((row_count * MAX_PARTNERS, 2), np.int64),
            negated_cost=-np.minimum(self._problem.cost // divisor, scaled_cutoff).astype(np.int16),
            negated_residual=np.empty((row_count, LANE_COUNT), np.int16),
        )
        positions = self._positions[candidates]
        cutoffs = np.zeros((len(self._rank_chunks), LANE_COUNT), np.int16)
        cutoffs.ravel()[positions] = scaled_cutoff
        is_open = np.zeros(cutoffs.shape, bool)
        _mark_open_candidates(
            self._ranks[columns],
            self._positive_rows,
            self._negative_rows,
            self._rank_chunks,
            workspace,
            cutoffs,
            is_open,
        )
        return candidates[is_open.ravel()[positions] | ~self._is_single_column[candidates]]


def _divide_rounding_up(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def _compute_dense_ranks(values: Floats) -> Shorts:
    """Rank along axis 1, giving equal values the same rank."""
    order = values.argsort(axis=1)
    sorted_values = np.take_along_axis(values, order, axis=1)
    sorted_ranks = np.zeros(values.shape, np.int16)
    np.cumsum(sorted_values[:, 1:] > sorted_values[:, :-1], axis=1, out=sorted_ranks[:, 1:])
    ranks = np.empty(values.shape, np.int16)
    np.put_along_axis(ranks, order, sorted_ranks, axis=1)
    return ranks


def _interleave_columns(ranks: Shorts) -> Shorts:
    """Convert a column by row array to chunk by row by lane, padded with zeros."""
    column_count, row_count = ranks.shape
    padded = np.zeros((pad_count(column_count, LANE_COUNT), row_count), np.int16)
    padded[:column_count] = ranks
    chunks = aligned_zeros((len(padded) // LANE_COUNT, row_count, LANE_COUNT), np.int16)
    chunks[:] = padded.reshape(-1, LANE_COUNT, row_count).transpose(0, 2, 1)
    return chunks


@noalloc_helper
def _list_conflicting_pairs(
    included_ranks: Shorts, sign_bits: int, positive_rows: Ints, negative_rows: Ints, pairs: Ints
) -> int:
    """Write the conflicts under `sign_bits` (1 for a negative coefficient), and return their count.

    Pairs are listed by diagonals, so that consecutive pairs share no row.
    """
    is_positive_larger = len(positive_rows) >= len(negative_rows)
    smaller_count = len(negative_rows) if is_positive_larger else len(positive_rows)
    larger_count = len(positive_rows) + len(negative_rows) - smaller_count
    stride = 1 + (smaller_count - 1) // MAX_PARTNERS if smaller_count else 1
    pair_count = 0
    for diagonal in range(0, smaller_count, stride):
        smaller_index = diagonal
        for larger_index in range(larger_count):
            positive = positive_rows[larger_index if is_positive_larger else smaller_index]
            negative = negative_rows[smaller_index if is_positive_larger else larger_index]
            smaller_index = smaller_index + 1 if smaller_index + 1 < smaller_count else 0
            is_conflict = True
            for column in range(len(included_ranks)):
                sign = 1 - 2 * (sign_bits >> column & 1)
                difference = included_ranks[column, negative] - included_ranks[column, positive]
                is_conflict &= sign * difference >= 0
            # Branch-free append: a pair that is no conflict is overwritten by the next.
            pairs[pair_count, 0] = positive
            pairs[pair_count, 1] = negative
            pair_count += is_conflict
    return pair_count


@noalloc_helper
def _match_greedily(
    ranks: Shorts, sign_bit: int, workspace: _MatchingWorkspace, pair_count: int, cutoffs: Shorts
) -> int:
    """Return a bit mask of the lanes whose matching stays below `cutoffs`.

    `ranks` is row by lane, and `sign_bit` is 1 if the candidates' coefficient is negative.
    """
    zero = broadcast_scalar(np.int16(0))
    one = broadcast_scalar(np.int16(1))
    residual = workspace.negated_residual
    gap = load_vector(cutoffs, 0)
    if not compare_le(one, gap):
        return 0
    for row in range(len(residual)):
        store_vector(residual, (row, 0), broadcast_scalar(workspace.negated_cost[row]))
    for index in range(pair_count):
        lower = workspace.pairs[index, sign_bit]
        upper = workspace.pairs[index, 1 - sign_bit]
        difference = load_vector(ranks, (upper, 0)) - load_vector(ranks, (lower, 0))
        # -1 in the lanes where difference >= 0, and 0 in the others.
        conflict_factor = vector_max(zero - vector_max(difference + one, zero), zero - one)
        lower_residual = load_vector(residual, (lower, 0))
        upper_residual = load_vector(residual, (upper, 0))
        matched_cost = vector_max(lower_residual, upper_residual) * conflict_factor
        store_vector(residual, (lower, 0), lower_residual + matched_cost)
        store_vector(residual, (upper, 0), upper_residual + matched_cost)
        gap = vector_max(gap - matched_cost, zero)
        if not compare_le(one, gap):
            break
    return compare_le(one, gap)


@noalloc_kernel
def _mark_open_candidates(
    included_ranks: Shorts,
    positive_rows: Ints,
    negative_rows: Ints,
    rank_chunks: Shorts,
    workspace: _MatchingWorkspace,
    cutoffs: Shorts,
    is_open: Bools,
) -> None:
    """Set `is_open` where some sign pattern stays below `cutoffs`. A cutoff of 0 skips a lane."""
    for sign_bits in range(1 << len(included_ranks)):
        pair_count = _list_conflicting_pairs(
            included_ranks, sign_bits, positive_rows, negative_rows, workspace.pairs
        )
        for chunk in range(len(rank_chunks)):
            for sign_bit in range(2):
                open_lanes = _match_greedily(
                    rank_chunks[chunk], sign_bit, workspace, pair_count, cutoffs[chunk]
                )
                if not open_lanes:
                    continue
                for lane in range(LANE_COUNT):
                    if open_lanes >> lane & 1:
                        is_open[chunk, lane] = True
                        cutoffs[chunk, lane] = 0
