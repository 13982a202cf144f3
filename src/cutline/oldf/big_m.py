"""The big-M formulations of Shinmura's equations 1 and 2, solved by HiGHS."""

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.evaluation import sum_weights
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.oldf.options import OldfOptions
from cutline.oldf.results import ModelResult, compute_margins

FEASIBILITY_TOLERANCE = 1e-7  # HiGHS's default for a constraint


def solve_big_m_model(
    sample: Sample,
    options: OldfOptions,
    fallback: LinearRule,
    *,
    intercept: float | None = None,
    binary: bool = True,
    hard_rows: Bools | None = None,
) -> ModelResult:
    """Solve equation 2, or equation 1 if `intercept` is fixed.

    HiGHS gets distinct rows, sorted and standardized. That changes neither model, and makes its
    tolerances independent of row order and units. The slacks e are 0 on `hard_rows`, and real
    unless `binary`. `fallback` must be feasible; it is returned if HiGHS stops with nothing better.
    """
    from cutline.oldf.highs import BigMModel, solve_model  # highspy is slow to import

    X = sample.X
    sign = np.where(sample.positive, 1.0, -1.0)
    center = np.median(X, axis=0) if intercept is None else np.zeros(X.shape[1])
    scale = _compute_median_deviations(X, center)
    _, distinct_rows, inverse = np.unique(
        np.c_[sign, X], axis=0, return_index=True, return_inverse=True
    )
    matrix = (sign[:, None] * np.c_[(X - center) / scale, np.ones(len(X))])[distinct_rows]
    if intercept is None:
        target_margin = 1.0
        row_lower = np.ones(len(matrix))
    else:
        target_margin = 0.0
        row_lower = -intercept * matrix[:, -1]
        matrix = matrix[:, :-1]
    model = BigMModel(
        matrix=matrix,
        row_lower=row_lower,
        cost=np.bincount(inverse, sample.row_cost).astype(np.float64),
        big_m=options.big_m if binary else 1.0,  # with real slacks, M only scales the objective
        has_slack=np.ones(len(matrix), bool) if hard_rows is None else ~hard_rows[distinct_rows],
        binary=binary,
    )
    result = solve_model(model, options.get_remaining_time(), options.node_limit)
    fallback_objective = _compute_objective(fallback, sample, target_margin, binary)
    is_fallback_better = result.status != "optimal" and fallback_objective < result.objective
    if result.solution is None or is_fallback_better:
        return ModelResult(fallback, fallback_objective, result.status)
    coef = result.solution[: len(scale)] / scale
    if intercept is None:
        intercept = float(result.solution[-1] - coef @ center)
    return ModelResult(LinearRule(coef, intercept), result.objective, result.status)


def _compute_median_deviations(X: Floats, center: Floats) -> Floats:
    """Return each column's median nonzero absolute deviation from `center`."""
    return np.array([np.median(column[column > 0]) for column in np.abs(X - center).T])


def _compute_objective(
    rule: LinearRule, sample: Sample, target_margin: float, binary: bool
) -> float:
    shortfall = np.maximum(target_margin - compute_margins(rule, sample), 0)
    slack = shortfall > FEASIBILITY_TOLERANCE if binary else shortfall
    return sum_weights(sample.row_cost * slack)
