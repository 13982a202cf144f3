"""A problem in the layout that the kernels read.

The bounds use one 32-bit gain for each row: what predicting it positive saves over predicting it
negative. Gains are rounded up, so they overestimate every card. A card that they do not exclude is
recounted with the exact costs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Ints
from cutline.kernels.simd import VECTOR_BYTES, aligned_zeros, pad_count
from cutline.scorecard.search.problem import CardProblem, pack_bits

type Gains = NDArray[np.int32]

GAIN_LANES = VECTOR_BYTES // np.dtype(np.int32).itemsize
NO_LIMIT = -1  # as `max_missed_cost`
_MAX_TOTAL_GAIN = 2**30  # leaves room in an int32 for rounding each row up


class SearchData(NamedTuple):
    row_sets: Ints  # for each candidate, the bitset of the rows that meet it
    all_rows: Ints  # the bitset of all rows
    # Blocks of candidates, by rows, by lanes: the row's gain if it meets the candidate, or 0.
    gain_blocks: Gains
    total_gain: int
    # A feasible card with a cost of at most c has a gain of at least gain_offset - c * cost_scale.
    gain_offset: float
    cost_scale: float
    cost_unit: int  # the greatest common divisor of the costs
    positive_costs: Ints
    negative_costs: Ints
    max_missed_cost: int
    signs: Ints
    required_bits: Ints
    required_mask: int


def find_frequent_candidates(problem: CardProblem) -> Bools:
    """Return the candidates to replace by their complements, which keeps intersections small."""
    return 2 * np.count_nonzero(problem.is_met, axis=1) > problem.is_met.shape[1]


def build_search_data(
    problem: CardProblem, is_complemented: Bools, multiplier: float
) -> SearchData:
    """`multiplier` is the Lagrange multiplier of `max_missed_cost`, and 1 if there is no limit."""
    is_met = problem.is_met ^ is_complemented[:, None]
    costs = np.concatenate([problem.positive_costs, problem.negative_costs])
    unit = int(np.gcd.reduce(costs)) or 1
    positive_gains = multiplier * (problem.positive_costs // unit)
    negative_gains = (problem.negative_costs // unit).astype(np.float64)
    total = float(positive_gains.sum() + negative_gains.sum())
    is_exact = total <= _MAX_TOTAL_GAIN and problem.max_missed_cost is None
    scale = 1.0 if is_exact else _MAX_TOTAL_GAIN / max(total, 1.0)
    gains = np.ceil(scale * (positive_gains - negative_gains)).astype(np.int32)
    required_cost = int(problem.positive_costs.sum()) - (problem.max_missed_cost or 0)
    # Both allowances exceed the floating-point error. Exact gains are integers, so half is free.
    allowance = 0.5 if is_exact else 1.0
    return SearchData(
        row_sets=pack_bits(is_met),
        all_rows=pack_bits(np.ones((1, len(gains)), np.bool_))[0],
        gain_blocks=_build_gain_blocks(is_met, gains),
        total_gain=int(gains.sum()),
        gain_offset=scale * multiplier * required_cost / unit - allowance,
        cost_scale=scale / unit,
        cost_unit=unit,
        positive_costs=problem.positive_costs,
        negative_costs=problem.negative_costs,
        max_missed_cost=NO_LIMIT if problem.max_missed_cost is None else problem.max_missed_cost,
        signs=np.where(is_complemented, -problem.signs, problem.signs),
        required_bits=problem.required_bits,
        required_mask=problem.required_mask,
    )


def _build_gain_blocks(is_met: Bools, gains: Gains) -> Gains:
    block_count = pad_count(len(is_met), GAIN_LANES) // GAIN_LANES
    blocks = aligned_zeros((block_count, len(gains), GAIN_LANES), np.int32)
    for index, block in enumerate(blocks):
        flags = is_met[index * GAIN_LANES : (index + 1) * GAIN_LANES]
        np.multiply(flags.T, gains[:, None], out=block[:, : len(flags)])
    return blocks
