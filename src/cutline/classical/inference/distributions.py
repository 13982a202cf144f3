"""Upper tail probabilities. SciPy is imported on first use, to keep start-up short."""

import math

from cutline.core.arrays import Floats


def compute_chi_square_p_value(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, statistic))


def compute_f_p_value(
    statistic: Floats | float, df1: Floats | float, df2: Floats | float
) -> Floats:
    from scipy.special import fdtrc

    return fdtrc(df1, df2, statistic)


def compute_two_sided_normal_p_value(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))
