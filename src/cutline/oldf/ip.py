"""IP-OLDF, equation 1: the fewest rows with y (b . x + c) < 0, where c is +1 or -1.

The model counts a row on the decision boundary as correct, so its objective can be below the
recounted errors.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.evaluation import BOUNDARY_TOLERANCE, count_errors, find_misclassified
from cutline.core.fit import Fit
from cutline.core.formatting import format_number
from cutline.core.limits import TimeLimit, divide_time_limit, get_seconds, replace_seconds
from cutline.core.notes import Note
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.solution import Progress
from cutline.oldf.big_m import solve_big_m_model
from cutline.oldf.options import BUILTIN_SOLVER, DEFAULT_BIG_M, OldfOptions, run_exact_search
from cutline.oldf.presolve import fit_with_presolve
from cutline.oldf.results import (
    OBJECTIVE_RTOL,
    ModelResult,
    compute_margins,
    make_builtin_fit,
    make_constant_fit,
    make_highs_fit,
)

# The feasibility tolerance is small beside the relative range of every column. Its square, which
# resolves ties in binary columns, should stay above rounding error.
TOLERANCE_PER_RANGE = 1e-4
MIN_TOLERANCE = 2.0**-38
NEGLIGIBLE_DIVISOR = 1000  # a margin or tolerance divided by this counts as zero
SNAP_RADII = (100, 10, 2)  # in tolerances: rows this near the boundary are moved onto it
PROJECTION_RCOND = 1e-13
PROJECTION_PASSES = 2  # the second corrects the rounding error of the first


def fit_ip(
    sample: Sample,
    *,
    big_m: float = DEFAULT_BIG_M,
    solver: str = BUILTIN_SOLVER,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    node_limit: int | None = None,
    n_jobs: int = ALL_CORES,
    progress: Callable[[Progress], None] | None = None,
) -> Fit:
    """Fit IP-OLDF with both signs of the intercept, and keep the better.

    Parameters
    ----------
    sample, big_m, solver, time_limit, node_limit, n_jobs, progress
        As in `fit_revised_ip`.

    Returns
    -------
    Fit
        Its rule has an intercept of +1 or -1.
    """
    options = OldfOptions(big_m, solver, time_limit, node_limit, n_jobs, progress)
    return fit_with_presolve(sample, options, _fit_presolved)


def _fit_presolved(sample: Sample, options: OldfOptions) -> Fit:
    if not sample.X.size:
        return make_constant_fit(sample, options)
    if options.solver == BUILTIN_SOLVER:
        fit = _fit_builtin(sample, options)
    else:
        result = _solve_both_signs(sample, options, _solve_with_highs)
        fit = make_highs_fit(result, options, partial(_fit_builtin, sample, options))
    objective = fit.details["objective"]
    errors = count_errors(fit.rule, sample)
    if errors <= objective * (1 + OBJECTIVE_RTOL):
        return fit
    note = Note(
        "boundary_counted_correct",
        "IP-OLDF counts observations on the decision boundary as correct, so its objective is "
        f"{format_number(objective)}. They cannot be classified: the true number of errors is "
        f"{format_number(errors)}.",
    )
    return replace(fit, notes=(*fit.notes, note))


def _fit_builtin(sample: Sample, options: OldfOptions) -> Fit:
    result = _solve_both_signs(sample, options, _solve_with_exact_search)
    required_m = -float(compute_margins(result.rule, sample).min(initial=0))
    return make_builtin_fit(result, options, required_m)


def _solve_both_signs(
    sample: Sample,
    options: OldfOptions,
    solve_model: Callable[[Sample, OldfOptions, float], ModelResult],
) -> ModelResult:
    half_time_limit = divide_time_limit(options.time_limit, 2)
    results = [solve_model(sample, replace(options, time_limit=half_time_limit), 1.0)]
    if results[0].status != "interrupted":
        if (seconds := get_seconds(options.time_limit)) is not None:
            options = replace(options, time_limit=replace_seconds(half_time_limit, seconds))
        results.append(solve_model(sample, options, -1.0))
    best = min(results, key=lambda result: (result.objective, count_errors(result.rule, sample)))
    status = "optimal"
    for result in results:
        # A limit is irrelevant for a sign whose bound shows that it cannot be better.
        is_open = result.status != "optimal" and result.lower_bound < best.objective
        if is_open or result.status == "interrupted":
            status = result.status
    return ModelResult(best.rule, best.objective, status)


def _solve_with_highs(sample: Sample, options: OldfOptions, intercept: float) -> ModelResult:
    constant_rule = LinearRule(np.zeros(sample.X.shape[1]), intercept)
    result = solve_big_m_model(sample, options, constant_rule, intercept=intercept)
    return result._replace(rule=_snap_to_boundary(result.rule, sample))


def _solve_with_exact_search(sample: Sample, options: OldfOptions, intercept: float) -> ModelResult:
    """Solve equation 1 as a minimum-error problem with a feasibility tolerance t.

    Dividing a row by 1 + y c t turns y (b . x + c) > 0 into y (b . x + c) > -t. That only tightens
    the constraints of a rule whose intercept has the other sign, so it need not be excluded.
    """
    sign = np.where(sample.positive, intercept, -intercept)
    relaxed = replace(sample, X=sample.X / (1 + _compute_tolerance(sample) * sign)[:, None])
    solution = run_exact_search(relaxed, options)
    correct = relaxed.take_rows(~find_misclassified(solution.rule, relaxed.X, relaxed.positive))
    # An intercept of zero cannot be scaled to 1, so it is replaced by a negligible one.
    min_intercept = compute_margins(solution.rule, correct).min() / NEGLIGIBLE_DIVISOR
    nonzero_intercept = solution.intercept
    if abs(nonzero_intercept) <= min_intercept:
        nonzero_intercept = intercept * min_intercept
    rule = LinearRule(solution.coef / abs(nonzero_intercept), float(np.sign(nonzero_intercept)))
    rule = _snap_to_boundary(rule, sample)
    return ModelResult(rule, solution.errors, solution.status, solution.lower_bound)


def _compute_tolerance(sample: Sample) -> float:
    relative_range = np.ptp(sample.X, axis=0) / np.abs(sample.X).max(axis=0)
    return min(BOUNDARY_TOLERANCE, max(TOLERANCE_PER_RANGE * relative_range.min(), MIN_TOLERANCE))


def _snap_to_boundary(rule: LinearRule, sample: Sample) -> LinearRule:
    """Put the rows that are feasible only by tolerance exactly on the decision boundary.

    Rounding error then decides none of them. The correct rows that constrain them move too.
    """
    margins = compute_margins(rule, sample)
    tolerance = _compute_tolerance(sample)
    negligible = tolerance / NEGLIGIBLE_DIVISOR
    if not ((-2 * tolerance < margins) & (margins < negligible)).any():
        return rule
    for radius in SNAP_RADII:
        is_near = np.abs(margins) < radius * tolerance
        snapped = _project_rule(rule, sample.X[is_near])
        new_margins = compute_margins(snapped, sample)
        has_same_sign = new_margins * margins > 0
        if np.abs(new_margins[is_near]).max() < negligible and has_same_sign[~is_near].all():
            return snapped
    return rule


def _project_rule(rule: LinearRule, X: Floats) -> LinearRule:
    """Return the nearest rule with the same intercept that minimizes the squared scores of `X`."""
    scale = np.abs(X).max(axis=0)
    scale[scale == 0] = 1
    for _ in range(PROJECTION_PASSES):
        correction = np.linalg.lstsq(X / scale, rule.scores(X), rcond=PROJECTION_RCOND)[0]
        rule = LinearRule(rule.coef - correction / scale, rule.intercept)
    return rule
