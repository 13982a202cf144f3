"""The linear support vector machine, with a soft or a hard margin."""

import math
from typing import NamedTuple

import numpy as np

from cutline.classical.solvers.design_matrix import DesignMatrix, build_design_matrix
from cutline.classical.solvers.likelihood import maximize_likelihood
from cutline.classical.solvers.working_set import solve_svm
from cutline.core.arrays import Floats
from cutline.core.errors import FitError, OptionError
from cutline.core.fit import Fit
from cutline.core.notes import Note
from cutline.core.sample import Sample
from cutline.core.statistics.moments import compute_mean_and_std
from cutline.core.statistics.priors import build_constant_rule
from cutline.core.statistics.tolerances import ARITHMETIC_RTOL
from cutline.core.validation import check_boolean, check_positive

CONSTANT_RULE_NOTE = Note(
    "constant_rule", "No direction lowers the hinge loss, so the rule is constant."
)
NOT_CONVERGED_NOTE = Note(
    "not_converged", "The solver reached its precision limit, so the rule is not the exact optimum."
)

CONSTANT_SCORE_TOLERANCE = 1e-9  # a smaller range of scores is rounding error
# The solver is accurate over a limited range of C * cost * |x|^2, the dimensionless penalty.
# While its total over the rows is below this, the solution is a linear function of C.
LINEAR_PENALTY = 0.1
# Above this, the hard margin is tried first, as it is the exact limit for separable classes.
HARD_MARGIN_PENALTY = 1e8
# Above this, |w|^2 is lost in the rounding error of the loss, so C is capped.
MAX_PENALTY = 1e12
MIN_COEFFICIENT = 1e-290  # smaller coefficients and their scores are near underflow


class _Solution(NamedTuple):
    parameters: Floats  # with the intercept first
    has_converged: bool
    is_constant: bool


def fit_svm(sample: Sample, *, C: float = 1.0, standardize: bool = True) -> Fit:
    """Minimize |w|^2 / 2 + `C` * the hinge loss, weighted by sample weights and costs.

    The intercept is not penalized, and `C=inf` gives the hard margin. With `standardize`, w is
    measured in standard deviations.
    """
    C = check_positive("C", C)
    standardize = check_boolean("standardize", standardize)
    if math.isinf(C) and not _is_separable(sample):
        raise FitError(
            "No linear rule separates the classes, so there is no hard margin. "
            "Use a finite C, such as 1."
        )
    design = build_design_matrix(sample, standardize=standardize)
    scale = _compute_column_scale(design, standardize)
    np.divide(design.Z, scale, out=design.Z)
    parameters, has_converged, is_constant = _solve_for_any_penalty(design, C)

    notes = design.notes if has_converged else (*design.notes, NOT_CONVERGED_NOTE)
    if is_constant:
        rule = build_constant_rule(len(sample.features), parameters[0])
        notes += (CONSTANT_RULE_NOTE,)
        margin = None
    else:
        rule = design.build_rule(parameters / scale)
        norm = math.hypot(*parameters[1:].tolist())
        if min(norm, np.abs(rule.coef).max()) < MIN_COEFFICIENT:
            raise OptionError(f"C is {C!r}, so small that the coefficients underflow.", "C")
        margin = 1 / norm
    details = {"C": "inf" if math.isinf(C) else C, "margin": margin}
    return Fit(rule, notes, details, complete=has_converged)


def _is_separable(sample: Sample) -> bool:
    _, solution = maximize_likelihood(sample)
    return solution.separation == "complete"


def _compute_column_scale(design: DesignMatrix, standardize: bool) -> Floats:
    """Return the divisor of each column of `design.Z`. Row space axes are already scaled."""
    scale = np.ones(design.Z.shape[1])
    if standardize and design.axes is None:
        X = design.sample.X if design.kept is None else design.sample.X[:, design.kept]
        _, scale[1:] = compute_mean_and_std(X, design.sample.weight)
    return scale


def _solve_for_any_penalty(design: DesignMatrix, C: float) -> _Solution:
    """Solve directly or, for an extreme `C`, from an equivalent well-conditioned problem."""
    cost = design.sample.row_cost
    values = design.Z[:, 1:]
    max_squared_norm = float(np.vecdot(values, values).max())
    if max_squared_norm == 0:  # without columns, the solution does not depend on C
        return _solve_directly(design, 1 / float(cost.max()))
    if math.isinf(C):
        return _solve_directly(design, C)
    total_scale = float(cost.sum()) * max_squared_norm
    if C * total_scale < LINEAR_PENALTY:
        return _solve_small_penalty(design, C, LINEAR_PENALTY / total_scale)
    if C * total_scale > HARD_MARGIN_PENALTY:
        return _solve_large_penalty(design, C)
    return _solve_directly(design, C)


def _solve_small_penalty(design: DesignMatrix, C: float, reference_C: float) -> _Solution:
    """Interpolate between the solution at `reference_C` and its limit as C tends to 0."""
    reference = _solve_directly(design, reference_C)
    limit = np.zeros_like(reference.parameters)
    limit[0] = round(reference.parameters[0])  # the costlier class's sign, or 0 in a tie
    parameters = limit + (reference.parameters - limit) * (C / reference_C)
    return reference._replace(parameters=parameters)


def _solve_large_penalty(design: DesignMatrix, C: float) -> _Solution:
    """Use the fact that the solution is constant beyond some finite C."""
    min_cost = float(design.sample.row_cost.min())
    penalty_scale = min_cost * _compute_min_column_magnitude(design) ** 2
    if C * penalty_scale > HARD_MARGIN_PENALTY and _is_separable(design.sample):
        hard_margin = _solve_directly(design, math.inf)
        # The multipliers of the hard margin sum to |w|^2, so none exceeds its bound C * cost.
        coef = hard_margin.parameters[1:]
        if coef @ coef <= C * min_cost:
            return hard_margin
    if C * penalty_scale > MAX_PENALTY:
        return _solve_directly(design, MAX_PENALTY / penalty_scale)
    return _solve_directly(design, C)


def _compute_min_column_magnitude(design: DesignMatrix) -> float:
    magnitudes = np.abs(design.Z.T[1:])
    if design.axes is not None:  # most coordinates on an axis may be rounding error
        return float(magnitudes.max(axis=1).min())
    # Medians are not inflated by outliers.
    return float(min(np.median(column[column > 0]) for column in magnitudes))


def _solve_directly(design: DesignMatrix, C: float) -> _Solution:
    # The hard margin does not depend on costs, and extreme ones would make it ill-conditioned.
    cost = np.ones(len(design.Z)) if math.isinf(C) else design.sample.row_cost
    parameters, has_converged = solve_svm(design.Z, cost, C)
    parameters[0] = 0
    scores = design.Z @ parameters * design.signs
    tolerance = CONSTANT_SCORE_TOLERANCE * min(1, C * float(cost.sum()))
    is_constant = bool(scores.max() - scores.min() <= tolerance)
    if is_constant:
        parameters[:] = 0
        scores[:] = 0
    parameters[0] = _compute_intercept(scores, design.signs, cost, C)
    return _Solution(parameters, has_converged, is_constant)


def _compute_intercept(scores: Floats, signs: Floats, cost: Floats, C: float) -> float:
    """Return the intercept of minimum loss for `scores`, or the midpoint of a range of them."""
    breakpoints = signs - scores  # the intercepts at which each row has margin 1
    if math.isinf(C):
        return float(breakpoints[signs > 0].max() + breakpoints[signs < 0].min()) / 2
    # The slope of the loss starts at -positive_cost, and each breakpoint adds its row's cost.
    order = breakpoints.argsort()
    positive_cost = cost @ (signs > 0)
    zero_slope_range = [
        positive_cost * (1 - ARITHMETIC_RTOL),
        positive_cost * (1 + ARITHMETIC_RTOL),
    ]
    positions = cost[order].cumsum().searchsorted(zero_slope_range)
    lower, upper = breakpoints[order.take(positions, mode="clip")].tolist()
    return (lower + upper) / 2
