"""A cap on the cost of one class's errors, which is how the search represents a floor.

Under a cap, a rule's objective is the other class's cost plus the cap's `limit`, or infinite if the
capped class costs more than `limit`. It is never below the rule's total cost. Every lower bound on
the total cost therefore holds for it, and is a Lagrangian bound: the classes' relative costs are
the multiplier.
"""

from typing import NamedTuple

from cutline.core.arrays import Floats

# Small costs are multiplied by this, so that an engine can vary the multiplier in finer steps.
MULTIPLIER_RESOLUTION = 8


class CostCap(NamedTuple):
    label: float  # of the capped class, 1 or -1; 0 if there is no cap
    limit: int
    step: int  # divides the cost of every other point

    def round_up(self, bound: int) -> int:
        """Return the least value from `bound` on that an objective can have."""
        return bound + (self.limit - bound) % self.step


NO_CAP = CostCap(0.0, 0, 1)


def has_side_constraints(signed_rows: Floats, point_count: int, cap: CostCap) -> bool:
    """Return whether there is a cap or a sign row; see `presolve.side_constraints`."""
    return bool(cap.label) or not signed_rows[point_count - 1, -1]
