"""Box's (1949) test of equal class covariances."""

import math
from typing import NamedTuple

import numpy as np

from cutline.classical.inference.distributions import compute_chi_square_p_value, compute_f_p_value
from cutline.core.arrays import Floats
from cutline.core.statistics.covariance import compute_whitener
from cutline.core.statistics.moments import ClassMoments


class BoxM(NamedTuple):
    M: float
    df: int
    chi_square: float
    chi_square_p: float
    F: float
    df2: float
    F_p: float
    log_determinants: Floats  # of each class covariance, then of the pooled covariance


def compute_box_m(moments: ClassMoments) -> BoxM | None:
    """Return the test, or None if a class covariance is singular. c1 and c2 are Box's."""
    _, is_nonsingular = compute_whitener(moments.class_covariances, moments.means[:, None])
    if not is_nonsingular.all():
        return None
    class_count, p = moments.means.shape
    class_df = moments.sizes - 1
    pooled_df = class_df.sum()
    covariances = [*moments.class_covariances, moments.pooled_covariance]
    log_determinants = np.linalg.slogdet(covariances).logabsdet
    M = max(0.0, float(pooled_df * log_determinants[-1] - class_df @ log_determinants[:-1]))
    df = (class_count - 1) * p * (p + 1) // 2
    c1 = float((1 / class_df).sum() - 1 / pooled_df)
    c1 *= (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (class_count - 1))
    c2 = float((1 / class_df**2).sum() - 1 / pooled_df**2)
    c2 *= (p - 1) * (p + 2) / (6 * (class_count - 1))
    chi_square = M * (1 - c1)
    F, df2 = _compute_f_approximation(M, df, c1, c2)
    return BoxM(
        M=M,
        df=df,
        chi_square=chi_square,
        chi_square_p=compute_chi_square_p_value(chi_square, df),
        F=F,
        df2=df2,
        F_p=float(compute_f_p_value(F, df, df2)),
        log_determinants=log_determinants,
    )


def _compute_f_approximation(M: float, df: int, c1: float, c2: float) -> tuple[float, float]:
    """Return F and its denominator degrees of freedom."""
    df2 = (df + 2) / abs(c2 - c1**2)
    if c2 > c1**2:
        return M * (1 - c1 - df / df2) / df, df2
    upper_limit = df2 / (1 - c1 + 2 / df2)
    F = df2 * M / (df * (upper_limit - M)) if upper_limit > M else math.inf
    return F, df2
