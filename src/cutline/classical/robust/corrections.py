"""Factors that make an MCD covariance an unbiased estimate for a normal class."""

import math

from cutline.classical.robust.trimming import compute_chi_square_quantile

# Curves of Pison, Van Aelst and Willems (2002) for the relative bias of a half-sample MCD.
# For p <= 2 the bias is exp(a) / n^b. This maps (p, is_reweighted) to (a, b).
LOW_DIMENSION_COEFFICIENTS = {
    (1, False): (0.262024211897096, 0.604756680630497),
    (2, False): (0.673292623522027, 0.691365864961895),
    (1, True): (1.11098143415027, 1.5182890270453),
    (2, True): (3.11101712909049, 1.91401056721863),
}
# For p > 2 it is c / p^d. This maps is_reweighted to (c, d) at n = 2 p^2 and at n = 3 p^2.
HIGH_DIMENSION_COEFFICIENTS = {
    False: ((1.42764571687802, 1.26263336932151), (1.06141115981725, 1.28907991440387)),
    True: ((1.02842572724793, 1.67659883081926), (0.26800273450853, 1.35968562893582)),
}
MAX_RELATIVE_BIAS = 0.9  # the curves exceed 1 for very small n


def compute_consistency_factor(fraction: float, column_count: int) -> float:
    """Return the asymptotic correction for the central `fraction` of a normal sample."""
    from scipy.special import chdtr

    if fraction >= 1:
        return 1.0
    return fraction / chdtr(column_count + 2, compute_chi_square_quantile(fraction, column_count))


def compute_small_sample_factor(size: float, column_count: int, *, is_reweighted: bool) -> float:
    """Return the finite-sample correction for a class of `size` observations."""
    if (column_count, is_reweighted) in LOW_DIMENSION_COEFFICIENTS:
        log_scale, exponent = LOW_DIMENSION_COEFFICIENTS[column_count, is_reweighted]
        bias = math.exp(log_scale) / size**exponent
    else:
        bias_at_2, bias_at_3 = (
            scale / column_count**power
            for scale, power in HIGH_DIMENSION_COEFFICIENTS[is_reweighted]
        )
        exponent = math.log(bias_at_3 / bias_at_2, 3 / 2)
        bias = bias_at_2 * (size / (2 * column_count**2)) ** exponent
    return 1 / (1 - min(bias, MAX_RELATIVE_BIAS))
