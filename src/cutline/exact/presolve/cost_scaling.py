"""Scale costs to integers, so that the search adds and compares them exactly."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.errors import InputError
from cutline.core.sample import Sample

MAX_TOTAL_COST = 2**61  # the sum of two totals still fits in an int64
_OPTIMALITY_RTOL = 1e-12  # the relative gap that rounding the costs down may leave
_MIN_UNIT = 2.0**-996  # dividing by a smaller unit could overflow
# With this much finer a unit, the total overflows, from which the checker infers the saturation.
_MIN_SATURATION_GAIN = 8


class CostScale(NamedTuple):
    """Integer row costs, and the conversions between them and the sample's costs."""

    row_costs: Ints  # rounded down, so that a lower bound on them is one on the true costs
    unit: float  # the true cost of one integer unit: a power of two
    is_exact: bool  # whether no cost was rounded
    hard_row_cost: int  # more than all other rows together
    multiplier: int = 1  # of the costs that count in the objective, under a CostCap

    def unscale_bound(self, bound: int, errors: float) -> float:
        """Convert an integer lower bound to a true cost, at most a known rule's `errors`."""
        bound = -(-bound // self.multiplier)
        value = bound * self.unit if self.unit == 1 else float(bound * Fraction(self.unit))
        if not self.is_exact and errors - value <= _OPTIMALITY_RTOL * errors < math.inf:
            return errors
        return min(int(value) if value == int(value) else value, errors)

    def scale_bound(self, bound: float) -> int:
        """Convert a lower bound on the true cost to one on the integer cost."""
        rounding_factor = 1 if self.is_exact else 1 - 2 * _OPTIMALITY_RTOL
        return int(bound / self.unit * rounding_factor) * self.multiplier

    def scale_threshold(self, threshold: float) -> int:
        """Return the least attainable integer cost that unscales to more than `threshold`."""
        next_float = math.nextafter(threshold, math.inf)  # the unit can be finer than a float
        return math.ceil(Fraction(next_float) / Fraction(self.unit)) * self.multiplier


def scale_costs(
    sample: Sample, hard_rows: Bools | None = None, headroom: int = 1, can_saturate: bool = True
) -> CostScale:
    """Scale the row costs, so that their total may still grow by the factor `headroom`.

    A row in the mask `hard_rows` gets a prohibitive cost. Without hard rows or headroom, the
    constant rules are feasible, and `can_saturate` permits lowering the costs that exceed theirs.
    """
    costs = sample.row_cost
    capacity = MAX_TOTAL_COST // headroom
    if hard_rows is not None:
        capacity //= 2 + int(np.count_nonzero(hard_rows))
    total = float(np.add.reduce(costs))
    unit = 1.0
    row_costs = costs.astype(np.int64) if total < capacity else np.zeros(len(costs), np.int64)
    is_exact = not np.count_nonzero(row_costs != costs)
    if not is_exact:
        unit = _choose_unit(total, capacity)
        if unit < _MIN_UNIT:
            raise InputError("The weights are too small to add up: scale them nearer to 1.")
        row_costs = (costs / unit).astype(np.int64)
        is_exact = not np.count_nonzero(row_costs * unit != costs)
    if hard_rows is not None:
        hard_row_cost = int(row_costs.sum()) + 1
        row_costs = np.where(hard_rows & (costs > 0), hard_row_cost, row_costs)
        return CostScale(row_costs, unit, is_exact, hard_row_cost)
    scale = CostScale(row_costs, unit, is_exact, MAX_TOTAL_COST)
    if is_exact or headroom > 1 or not can_saturate:
        return scale
    return _saturate_costs(costs, sample.positive, scale)


def _choose_unit(cost: float, capacity: int) -> float:
    """Return the least power of two in which `cost` is at most `capacity` units."""
    return 2.0 ** math.ceil(math.log2(cost) - math.log2(capacity))


def _saturate_costs(costs: Floats, is_positive: Bools, scale: CostScale) -> CostScale:
    """Return a scale with a finer unit and a maximum row cost, or `scale` if that gains little.

    No optimal rule misclassifies a row that costs more than a constant rule, so lowering such a
    cost changes no optimum, and it leaves more digits for the small costs.
    """
    constant_cost = float(min(costs[is_positive].sum(), costs[~is_positive].sum()))
    if constant_cost == 0:
        return scale
    max_row_cost = MAX_TOTAL_COST // int(np.count_nonzero(costs))  # as the checker computes it
    unit = max(_choose_unit(2 * constant_cost, max_row_cost), _MIN_UNIT)
    if unit * _MIN_SATURATION_GAIN > scale.unit:
        return scale
    row_costs = (np.minimum(costs, MAX_TOTAL_COST * unit) / unit).astype(np.int64)
    is_exact = not np.fmod(costs, unit).any()
    return CostScale(np.minimum(row_costs, max_row_cost), unit, is_exact, MAX_TOTAL_COST)
