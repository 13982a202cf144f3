"""The constants of the checker's error bounds, and its tests in rational arithmetic."""

from fractions import Fraction
from operator import mul

from cutline.core.arrays import Floats

TOLERANCE = 2.0**-43  # a correct row's margin exceeds this fraction of its terms' magnitudes
UNIT_ROUNDOFF = 2.0**-53
UNDERFLOW_BOUND = 2.0**-960  # more than any sum loses to underflow
OVERFLOW_BOUND = 2.0**960  # terms whose magnitudes sum to less cannot overflow
SAFETY_FACTOR = 4
EXTRA_OPERATIONS = 8  # roundings that a test may add to those of its dot product


def compute_rounding_bound(term_count: int) -> float:
    """Bound the error of a dot product relative to its terms' magnitudes, with `SAFETY_FACTOR`."""
    return SAFETY_FACTOR * (term_count + EXTRA_OPERATIONS) * UNIT_ROUNDOFF


def is_exactly_correct(signed_row: Floats, rule: Floats) -> bool:
    terms = list(map(mul, _to_fractions(signed_row), _to_fractions(rule), strict=True))
    return bool(sum(terms) > Fraction(TOLERANCE) * sum(map(abs, terms)))


def is_exactly_canceling(signed_rows: Floats, multipliers: Floats) -> bool:
    """Return whether the combination of `signed_rows` is zero to within `TOLERANCE`.

    A negative multiplier marks a row that is fixed as misclassified. One must be positive.
    """
    exact_multipliers = _to_fractions(multipliers)
    for column in signed_rows.T:
        values = _to_fractions(column)
        residual = sum(map(mul, exact_multipliers, values, strict=True))
        magnitude = sum(map(mul, exact_multipliers, map(abs, values), strict=True))
        if abs(residual) > Fraction(TOLERANCE) * magnitude:
            return False
    return max(exact_multipliers) > 0


def is_invertible(matrix: Floats) -> bool:
    """Decide by exact Gaussian elimination."""
    rows = [_to_fractions(row) for row in matrix]
    for column in range(len(rows)):
        pivot_row = next((row for row in rows if row[column]), None)
        if pivot_row is None:
            return False
        rows = [
            [a - row[column] / pivot_row[column] * b for a, b in zip(row, pivot_row, strict=True)]
            for row in rows
            if row is not pivot_row
        ]
    return True


def _to_fractions(values: Floats) -> list[Fraction]:
    return [Fraction(value) for value in values.tolist()]
