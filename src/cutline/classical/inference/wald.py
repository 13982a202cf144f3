"""Standard errors, Wald tests and goodness of fit of a logistic regression."""

import math
from typing import NamedTuple

import numpy as np

from cutline.classical.inference.distributions import (
    compute_chi_square_p_value,
    compute_two_sided_normal_p_value,
)
from cutline.core.arrays import Floats
from cutline.core.sample import Sample
from cutline.core.statistics.moments import compute_class_sizes


class RegressionStatistics(NamedTuple):
    """The maximum likelihood fit, before priors and costs shift its intercept.

    Arrays hold the intercept and then all features, with NaN for an excluded feature.
    """

    estimates: Floats
    standard_errors: Floats
    z: Floats
    p: Floats
    deviance: float
    null_deviance: float
    df: int
    likelihood_ratio_p: float
    aic: float
    nagelkerke_r2: float


class _Estimate(NamedTuple):
    parameters: Floats
    standard_errors: Floats
    deviance: float
    parameter_count: int


def compute_regression_statistics(sample: Sample) -> RegressionStatistics | None:
    """Return None if separation, or more columns than rows, leaves no estimate."""
    estimate = _estimate_parameters(sample)
    if estimate is None:
        return None
    z = estimate.parameters / estimate.standard_errors
    class_sizes = compute_class_sizes(sample.positive, sample.weight)
    size = float(class_sizes.sum())
    null_deviance = -2 * float(class_sizes @ np.log(class_sizes / size))
    likelihood_ratio = max(null_deviance - estimate.deviance, 0)
    df = estimate.parameter_count - 1
    return RegressionStatistics(
        estimates=estimate.parameters,
        standard_errors=estimate.standard_errors,
        z=z,
        p=np.array([compute_two_sided_normal_p_value(value) for value in z]),
        deviance=estimate.deviance,
        null_deviance=null_deviance,
        df=df,
        likelihood_ratio_p=compute_chi_square_p_value(likelihood_ratio, df) if df else math.nan,
        aic=estimate.deviance + 2 * estimate.parameter_count,
        nagelkerke_r2=math.expm1(-likelihood_ratio / size) / math.expm1(-null_deviance / size),
    )


def _estimate_parameters(sample: Sample) -> _Estimate | None:
    # Imported here, so that the statistics of other methods do not load Numba.
    from cutline.classical.solvers.likelihood import maximize_likelihood
    from cutline.classical.solvers.linalg import factorize_gram, invert_factor

    design, solution = maximize_likelihood(sample)
    if not solution.has_estimate or design.axes is not None:
        return None
    parameter_count = len(solution.parameters)
    margins = design.Z @ solution.parameters
    losses = np.logaddexp(0, -margins)
    curvatures = design.sample.weight * np.exp(-2 * losses - margins)
    whitener = invert_factor(factorize_gram(design.Z, curvatures, np.empty((0, parameter_count))))
    whitener[0] -= design.center @ whitener[1:]  # the intercept of the uncentered columns

    indices = slice(None) if design.kept is None else np.append(0, 1 + design.kept)
    parameters = np.full(1 + len(sample.features), np.nan)
    parameters[indices] = solution.parameters
    parameters[0] -= design.center @ solution.parameters[1:]
    standard_errors = np.full_like(parameters, np.nan)
    standard_errors[indices] = np.linalg.norm(whitener, axis=1)
    deviance = 2 * float(design.sample.weight @ losses)
    return _Estimate(parameters, standard_errors, deviance, parameter_count)
