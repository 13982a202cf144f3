"""Rounding tolerances shared by every test for constant or linearly dependent columns."""

from cutline.core.arrays import Floats

# Relative error of an input value: spreadsheets store 15 significant digits.
INPUT_RTOL = 2.0**-46
# Relative error of an orthogonal factorization.
ARITHMETIC_RTOL = 1e-12
# The square of a smaller difference underflows.
MIN_RANGE = 1e-140


def compute_rounding_bound(magnitudes: Floats) -> Floats:
    """Return the largest difference that rounding explains between values of `magnitudes`."""
    return INPUT_RTOL * magnitudes + MIN_RANGE
