"""Maximization of the logistic likelihood, with detection of separation."""

from typing import Literal, NamedTuple

import numpy as np

from cutline.classical.solvers.conjugate_gradient import (
    MIN_HESSIAN_FREE_COLUMNS,
    Status,
    run_conjugate_gradients,
)
from cutline.classical.solvers.design_matrix import (
    DesignMatrix,
    build_design_matrix,
    compute_full_whitener,
    compute_subsample_whitener,
)
from cutline.classical.solvers.linalg import compute_steps_per_call
from cutline.classical.solvers.newton import (
    CONVERGED,
    DIVERGING,
    SEPARATED,
    SEPARATING_MARGIN,
    STATIONARY_TOLERANCE,
    run_newton_steps,
)
from cutline.core.arrays import Bools, Floats
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import find_independent_columns

Separation = Literal["none", "quasi", "complete"]

TOLERANCE = 1e-8  # bound on the error of any row's log odds
MAX_STEPS = 800  # beside a value of 1e100, each step gains only one power of e
# A tall matrix starts from the maximum on a subsample. A prime stride avoids alternating classes.
SUBSAMPLE_STRIDE = 5
MIN_SUBSAMPLE_ROWS_PER_COLUMN = 150
SUBSAMPLE_TOLERANCE = 1e-2
MAX_SUBSAMPLE_STEPS = 12  # more steps suggest that the subsample is separable
MIN_CONJUGATE_GRADIENT_FEATURES = 24  # with fewer, Newton steps are cheaper

_NO_WHITENER = np.empty((0, 0))


class LogisticSolution(NamedTuple):
    parameters: Floats
    margins: Floats
    separation: Separation
    has_converged: bool = True
    # Under quasi-complete separation: the rows that are predicted with certainty, and
    # parameters that give them positive margins and all other rows a margin of 0.
    is_separated: Bools | None = None
    separating_direction: Floats | None = None

    @property
    def has_estimate(self) -> bool:
        return self.has_converged and self.separation == "none"


def maximize_likelihood(sample: Sample) -> tuple[DesignMatrix, LogisticSolution]:
    """Return the design matrix, and its estimate or the kind of separation that prevents one."""
    row_count, feature_count = sample.X.shape
    is_tall = _is_tall(row_count, feature_count + 1)
    use_conjugate_gradients = feature_count >= MIN_CONJUGATE_GRADIENT_FEATURES and not is_tall
    use_all_rows = use_conjugate_gradients and feature_count >= MIN_HESSIAN_FREE_COLUMNS
    design = build_design_matrix(sample, use_all_rows=use_all_rows)
    solution = None
    if use_all_rows:
        solution = _solve_with_full_preconditioner(design, design.preconditioner)
    elif use_conjugate_gradients and design.axes is None:
        solution = _solve_with_subsample_preconditioner(design)
    if solution is None:
        solution = _run_newton(design, *_compute_subsample_start(design.Z, design.sample.weight))
    return design, solution


def _solve_with_subsample_preconditioner(design: DesignMatrix) -> LogisticSolution | None:
    """Accept only an estimate from this start: a separating rule would depend on the row order."""
    weight = design.sample.weight
    if design.preconditioner is not None:
        start = run_conjugate_gradients(design.Z, weight, design.preconditioner, TOLERANCE)
        if start.status in (Status.APPROXIMATE, Status.CONVERGED):
            solution = _run_newton(design, start.parameters, _NO_WHITENER)
            if solution.separation != "complete":
                return solution if solution.has_estimate else None
    whitener = compute_full_whitener(design.Z, weight, design.center)
    return _solve_with_full_preconditioner(design, whitener)


def _solve_with_full_preconditioner(
    design: DesignMatrix, whitener: Floats | None
) -> LogisticSolution | None:
    """Return None if Newton's method must start from the beginning."""
    if whitener is None:
        return None
    status, parameters, margins = run_conjugate_gradients(
        design.Z, design.sample.weight, whitener, TOLERANCE
    )
    if status is Status.CONVERGED:
        return LogisticSolution(parameters, margins, "none")
    if status is Status.SEPARATED:
        scale = max(1, (SEPARATING_MARGIN + TOLERANCE) / margins.min())
        return LogisticSolution(scale * parameters, scale * margins, "complete")
    if status is Status.APPROXIMATE:
        solution = _run_newton(design, parameters, _NO_WHITENER)
        # Under separation the rule would depend on the rounding errors of a long iteration.
        if solution.has_estimate:
            return solution
    return None


def _run_newton(design: DesignMatrix, parameters: Floats, whitener: Floats) -> LogisticSolution:
    steps_per_call = compute_steps_per_call(design.Z)
    remaining_steps = MAX_STEPS
    while remaining_steps > 0:
        max_steps = min(steps_per_call, remaining_steps)
        result = run_newton_steps(
            design.Z, design.sample.weight, parameters, whitener, max_steps, TOLERANCE
        )
        if result.status == CONVERGED:
            return LogisticSolution(parameters, result.margins, "none")
        if result.status == SEPARATED:
            return LogisticSolution(parameters, result.margins, "complete")
        if result.status == DIVERGING:
            is_rising = result.margins - result.previous_margins > STATIONARY_TOLERANCE
            direction = _find_separating_direction(design, is_rising, result.step)
            if direction is not None:
                return LogisticSolution(
                    parameters,
                    result.margins,
                    "quasi",
                    is_separated=is_rising,
                    separating_direction=direction,
                )
        remaining_steps -= result.step_count
        whitener = _NO_WHITENER
    return LogisticSolution(parameters, result.margins, "none", has_converged=False)


def _is_tall(row_count: int, column_count: int) -> bool:
    return row_count >= SUBSAMPLE_STRIDE * MIN_SUBSAMPLE_ROWS_PER_COLUMN * column_count


def _compute_subsample_start(Z: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Return the maximum on a subsample of a tall `Z` and its Hessian's whitener, or zeros."""
    column_count = Z.shape[1]
    if _is_tall(len(Z), column_count):
        subsample = Z[::SUBSAMPLE_STRIDE].copy()
        subsample_weight = weight[::SUBSAMPLE_STRIDE]
        subsample_weight = subsample_weight * (weight.sum() / subsample_weight.sum())
        parameters, whitener = _compute_subsample_start(subsample, subsample_weight)
        result = run_newton_steps(
            subsample,
            subsample_weight,
            parameters,
            whitener,
            MAX_SUBSAMPLE_STEPS,
            SUBSAMPLE_TOLERANCE,
        )
        if result.status == CONVERGED and _has_full_rank(subsample):
            return parameters, result.whitener
    return np.zeros(column_count), _NO_WHITENER


def _has_full_rank(Z: Floats) -> bool:
    _, has_full_rank = compute_subsample_whitener(Z, np.zeros(Z.shape[1] - 1))
    return has_full_rank


def _find_separating_direction(
    design: DesignMatrix, is_rising: Bools, step: Floats
) -> Floats | None:
    """Project `step` so that it leaves the other rows' margins exactly unchanged.

    Returns None unless the rising rows still rise. The step alone proves nothing: beside an
    extreme outlier, many steps look the same as under separation.
    """
    stationary_rows = design.Z[~is_rising]
    values = stationary_rows[:, 1:] * stationary_rows[:, :1]
    if design.axes is None:
        values += design.center  # the rounding tolerance is relative to the input values
    # These weights make dependence count even among fewer rows than columns.
    large_weight = np.full(len(values), design.Z.shape[1])
    basis = np.append(0, 1 + find_independent_columns(values, large_weight).kept)
    direction = step.copy()
    direction[basis] = 0
    scale = np.abs(stationary_rows[:, basis]).max(axis=0)
    correction = np.linalg.lstsq(stationary_rows[:, basis] / scale, stationary_rows @ direction)[0]
    direction[basis] = -correction / scale
    rising_rows = design.Z[is_rising]
    return direction if (rising_rows @ direction > rising_rows @ step / 2).all() else None
