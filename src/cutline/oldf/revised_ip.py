"""Revised IP-OLDF, equation 2: the fewest rows with y f(x) < 1, and none below 1 - M."""

import math
from collections.abc import Callable
from dataclasses import replace

from cutline.core.arrays import Bools
from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.evaluation import TOLERANCE
from cutline.core.fit import Fit
from cutline.core.limits import TimeLimit
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.solution import Progress, Solution
from cutline.core.statistics.priors import build_majority_rule
from cutline.exact.solve import describe_unused_columns
from cutline.oldf.big_m import solve_big_m_model
from cutline.oldf.options import BUILTIN_SOLVER, DEFAULT_BIG_M, OldfOptions, run_exact_search
from cutline.oldf.presolve import fit_with_presolve
from cutline.oldf.results import (
    ModelResult,
    compute_margins,
    make_builtin_fit,
    make_constant_fit,
    make_highs_fit,
)

LOG_MARGIN_TOLERANCE = 1e-6  # a margin that is 1 up to rounding error is not doubled


def fit_revised_ip(
    sample: Sample,
    *,
    big_m: float = DEFAULT_BIG_M,
    solver: str = BUILTIN_SOLVER,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    node_limit: int | None = None,
    n_jobs: int = ALL_CORES,
    progress: Callable[[Progress], None] | None = None,
) -> Fit:
    """Fit Revised IP-OLDF, which for a large enough M is the minimum-error problem.

    Parameters
    ----------
    sample : Sample
    big_m : float
        M, from 2 to 1e12. Only HiGHS is bound by it.
    solver : {"builtin", "highs"}
        The exact search, or the big-M formulation on HiGHS.
    time_limit : float or None
        Seconds for all phases of the fit.
    node_limit : int or None
        Nodes for each search.
    n_jobs : int
        Threads of the exact search.
    progress : callable, optional
        Called with the `Progress` of the exact search.

    Returns
    -------
    Fit
        With the built-in solver, its `solution` holds the proof.

    Raises
    ------
    InputError
        If an option is out of range, or if HiGHS fails on the model.
    """
    options = OldfOptions(big_m, solver, time_limit, node_limit, n_jobs, progress)
    if solver != BUILTIN_SOLVER:
        return fit_with_presolve(sample, options, _fit_from_majority_rule)
    solution = run_exact_search(sample, options)
    fit = _make_unit_margin_fit(solution, sample, options)
    assert isinstance(fit.rule, LinearRule)
    notes = (*describe_unused_columns(sample, solution), *fit.notes)
    return replace(fit, notes=notes, solution=replace(solution, rule=fit.rule))


def fit_integer_model(
    sample: Sample, options: OldfOptions, initial_rule: LinearRule, hard_rows: Bools | None = None
) -> Fit:
    """Solve equation 2 with e = 0 on `hard_rows`, which `initial_rule` must classify correctly."""
    if not sample.X.size:
        return make_constant_fit(sample, options)

    def fit_builtin() -> Fit:
        solution = run_exact_search(sample, options, hard_rows, initial_rule)
        return _make_unit_margin_fit(solution, sample, options)

    if options.solver == BUILTIN_SOLVER:
        return fit_builtin()
    result = solve_big_m_model(sample, options, initial_rule, hard_rows=hard_rows)
    return make_highs_fit(result, options, fit_builtin)


def _fit_from_majority_rule(sample: Sample, options: OldfOptions) -> Fit:
    return fit_integer_model(sample, options, build_majority_rule(sample))


def _make_unit_margin_fit(solution: Solution, sample: Sample, options: OldfOptions) -> Fit:
    """Scale the rule until its correct rows reach margin 1. A power of two scales exactly."""
    margins = compute_margins(solution.rule, sample)
    has_weight = sample.weight > 0
    is_correct = has_weight & (margins > TOLERANCE * abs(solution.intercept))
    min_correct_margin = margins.min(where=is_correct, initial=math.inf)
    factor = 2.0 ** math.ceil(-math.log2(min_correct_margin) - LOG_MARGIN_TOLERANCE)
    required_m = 1 - float(margins.min(where=has_weight, initial=0) / min_correct_margin)
    rule = LinearRule(solution.coef * factor, solution.intercept * factor)
    return make_builtin_fit(
        ModelResult(rule, solution.errors, solution.status), options, required_m
    )
