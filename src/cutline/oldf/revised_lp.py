"""Revised LP-OLDF: equation 2 with real slacks e, which minimizes the hinge loss."""

import numpy as np

from cutline.core.defaults import DEFAULT_TIME_LIMIT
from cutline.core.fit import Fit
from cutline.core.limits import TimeLimit
from cutline.core.notes import Note
from cutline.core.sample import Sample
from cutline.core.statistics.priors import build_majority_rule
from cutline.oldf.big_m import solve_big_m_model
from cutline.oldf.hinge_simplex import HingeResult, minimize_hinge_loss
from cutline.oldf.options import BUILTIN_SOLVER, DEFAULT_BIG_M, OldfOptions
from cutline.oldf.presolve import fit_with_presolve
from cutline.oldf.results import compute_margins, make_fit

CONSTANT_OPTIMUM_NOTE = Note(
    "constant_optimum", "The optimum is a constant rule: no direction reduces the hinge loss."
)


def fit_revised_lp(
    sample: Sample,
    *,
    big_m: float = DEFAULT_BIG_M,
    solver: str = BUILTIN_SOLVER,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
) -> Fit:
    """Fit Revised LP-OLDF.

    Parameters
    ----------
    sample, big_m, solver, time_limit
        As in `fit_revised_ip`. The built-in solver is a simplex method.

    Returns
    -------
    Fit
        Its objective is the hinge loss divided by `big_m`, which has no effect on the rule.
    """
    return fit_with_presolve(sample, OldfOptions(big_m, solver, time_limit), _fit_presolved)


def solve_linear_model(sample: Sample, options: OldfOptions) -> HingeResult:
    if options.solver == BUILTIN_SOLVER:
        return minimize_hinge_loss(sample, options.get_remaining_time())
    result = solve_big_m_model(sample, options, build_majority_rule(sample), binary=False)
    return HingeResult(result.rule, compute_margins(result.rule, sample), result.status)


def _fit_presolved(sample: Sample, options: OldfOptions) -> Fit:
    rule, margins, status = solve_linear_model(sample, options)
    objective = float(sample.row_cost @ np.maximum(1 - margins, 0)) / options.big_m
    notes = [CONSTANT_OPTIMUM_NOTE] if rule.is_constant and status == "optimal" else []
    return make_fit(rule, status, options, *notes, objective=objective)
