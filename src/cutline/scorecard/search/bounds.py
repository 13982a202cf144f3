"""Upper bounds on the gain of any card on one set of conditions, from the gains of its cells.

Bit t of a cell's index says whether its rows meet condition t. Each bound fixes something about the
points of a few conditions, and gives every combination of the others its own threshold.
"""

from cutline.core.arrays import Ints
from cutline.kernels.jit import noalloc_helper
from cutline.kernels.simd import unsigned

# A mask of the signs that a condition's points can have. Bit 0 is plus, and bit 1 is minus.
PLUS = 1
MINUS = 2
# A mask of the possible orders of two magnitudes, shifted left by `get_order_shift`.
FIRST_LARGER = 1
SECOND_LARGER = 2
EITHER_LARGER = FIRST_LARGER | SECOND_LARGER


@noalloc_helper
def get_order_shift(first_is_negative: int, second_is_negative: int) -> int:
    return 4 * first_is_negative + 2 * second_is_negative


@noalloc_helper
def _insert_zero_bit(index: int, bit: int) -> int:
    return index + (index & -bit)


@noalloc_helper
def find_possible_signs(cell_gains: Ints, position: int, min_gain: int) -> int:
    """Return the mask of the signs of condition `position` under which `min_gain` is possible."""
    bit = 1 << position
    plus_gain = minus_gain = 0
    for group in range(len(cell_gains) // 2):
        cell = _insert_zero_bit(group, bit)
        unmet_gain = cell_gains[unsigned(cell)]
        met_gain = cell_gains[unsigned(cell + bit)]
        constant_gain = max(unmet_gain + met_gain, 0)
        plus_gain += max(constant_gain, met_gain)
        minus_gain += max(constant_gain, unmet_gain)
    return (PLUS if plus_gain >= min_gain else 0) | (MINUS if minus_gain >= min_gain else 0)


@noalloc_helper
def find_possible_orders(
    cell_gains: Ints, sign_masks: Ints, first: int, second: int, min_gain: int
) -> int:
    """Return the orders of the magnitudes of two conditions that allow `min_gain`, by their signs.

    The signs and the order rank the four cells of the two conditions, for any values of the others.
    `first` is less than `second`.
    """
    first_bit = 1 << first
    second_bit = 1 << second
    orders = 0
    for first_is_negative in range(2):
        for second_is_negative in range(2):
            has_first_sign = sign_masks[first] >> first_is_negative & 1
            has_second_sign = sign_masks[second] >> second_is_negative & 1
            if not (has_first_sign and has_second_sign):
                continue
            lowest_cell = first_is_negative << first | second_is_negative << second
            first_gain = second_gain = 0
            for group in range(len(cell_gains) // 4):
                cell = _insert_zero_bit(_insert_zero_bit(group, first_bit), second_bit)
                cell += lowest_cell
                both = cell_gains[unsigned(cell ^ first_bit ^ second_bit)]
                with_first = both + cell_gains[unsigned(cell ^ first_bit)]
                with_second = both + cell_gains[unsigned(cell ^ second_bit)]
                with_either = with_first + with_second - both
                with_all = with_either + cell_gains[unsigned(cell)]
                symmetric_gain = max(max(both, 0), max(with_either, with_all))
                first_gain += max(symmetric_gain, with_first)
                second_gain += max(symmetric_gain, with_second)
            shift = get_order_shift(first_is_negative, second_is_negative)
            if first_gain >= min_gain:
                orders |= FIRST_LARGER << shift
            if second_gain >= min_gain:
                orders |= SECOND_LARGER << shift
    return orders


@noalloc_helper
def compute_group_bound(
    cell_gains: Ints, cell_totals: Ints, points: Ints, fixed_count: int, histogram: Ints
) -> int:
    """Return the highest gain given the first `fixed_count` points. It is exact if all are fixed.

    `cell_totals` holds the totals of the cells of those conditions. `histogram` is all zeros,
    before and after.
    """
    lowest = highest = 0
    for position in range(fixed_count):
        lowest += min(points[position], 0)
        highest += max(points[position], 0)
    group_size = 1 << fixed_count
    bound = 0
    for start in range(0, len(cell_gains), group_size):
        for cell in range(group_size):
            level = unsigned(highest - cell_totals[unsigned(cell)])
            histogram[level] += cell_gains[unsigned(start + cell)]
        gain = best_gain = 0
        for index in range(highest - lowest + 1):
            gain += histogram[unsigned(index)]
            histogram[unsigned(index)] = 0
            best_gain = max(best_gain, gain)
        bound += best_gain
    return bound
