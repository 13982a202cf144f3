"""Newton's method for the ridge-penalized squared hinge loss on a subset of columns.

`design` is column by row. Each step is a least-squares fit to the rows with a loss, solved by
Gram-Schmidt on vectors that hold one entry per row, followed by one penalty entry per column.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.kernels.jit import noalloc_helper, noalloc_kernel
from cutline.kernels.linalg import (
    add_multiple,
    dot_row,
    orthogonalize_row,
    scale_vector,
    zero_vector,
)
from cutline.kernels.simd import pad_count

RIDGE = 0.03  # the penalty is (RIDGE * coefficient)^2, which keeps a separable fit finite
# The fit only ranks predictors, so it need not converge closely.
MAX_ITERATIONS = 20
MAX_STEP_HALVINGS = 8
LOSS_RTOL = 0.01


class HingeWorkspace(NamedTuple):
    columns: Ints  # indices into the design; the intercept is last
    basis: Floats  # an orthonormal vector per column, then one scratch vector
    inverse_factor: Floats  # row k expresses basis[k] as a combination of the columns
    # By row:
    shortfall: Floats  # target margin minus margin
    margin_step: Floats  # change in margin over a full step
    has_loss: Floats  # 1 or 0, as of the latest Newton step
    # By column:
    coef: Floats
    coef_step: Floats
    projection: Floats  # scratch
    drop_loss: Floats  # estimated increase in loss without the column (a Wald statistic)


def make_workspace(design: Floats, columns: Ints) -> HingeWorkspace:
    padded_count = pad_count(len(columns))
    vector_length = design.shape[1] + padded_count
    return HingeWorkspace(
        columns=columns,
        basis=np.empty((len(columns) + 1, vector_length)),
        inverse_factor=np.empty((len(columns), padded_count)),
        shortfall=np.zeros(vector_length),
        margin_step=np.zeros(vector_length),
        has_loss=np.zeros(vector_length),
        coef=np.zeros(padded_count),
        coef_step=np.zeros(padded_count),
        projection=np.zeros(padded_count),
        drop_loss=np.zeros(padded_count),
    )


@noalloc_kernel
def minimize_squared_hinge(
    design: Floats, target_margins: Floats, warm_start: Floats, workspace: HingeWorkspace
) -> float:
    """Fit a new `workspace`, store its coefficients in `warm_start`, and return the loss."""
    columns = workspace.columns
    row_count = len(target_margins)
    for row in range(row_count):
        workspace.shortfall[row] = target_margins[row]
    for index in range(len(columns)):  # the first step leads from zero to the warm start
        workspace.coef_step[index] = warm_start[columns[index]]
    _compute_margin_step(design, workspace)
    loss = _search_line(workspace, row_count, _compute_loss(workspace, row_count, 0.0))
    for _ in range(1, MAX_ITERATIONS):
        previous_loss = loss
        _compute_newton_step(design, workspace)
        _compute_margin_step(design, workspace)
        loss = _search_line(workspace, row_count, loss)
        if loss >= (1 - LOSS_RTOL) * previous_loss:
            break
    for index in range(len(columns)):
        warm_start[columns[index]] = workspace.coef[index]
        variance = 0.0
        for later in range(index, len(columns)):
            variance += workspace.inverse_factor[later, index] ** 2
        workspace.drop_loss[index] = workspace.coef[index] ** 2 / variance
    return loss


@noalloc_kernel
def compute_entry_gains(
    design: Floats, candidates: Ints, workspace: HingeWorkspace, adjust: bool, gains: Floats
) -> None:
    """Write the score statistic of each candidate column, which estimates its loss reduction.

    With `adjust`, it allows for refitting the model's own columns, at a higher cost.
    """
    basis = workspace.basis
    scratch = len(workspace.columns)
    _load_residual(design, workspace)
    for index in range(len(candidates)):
        gains[index] = dot_row(design, candidates[index], basis[scratch]) ** 2
    if not adjust:
        return
    for index in range(len(candidates)):
        _load_column(design, candidates[index], workspace, scratch)
        unexplained = dot_row(basis, scratch, basis[scratch])
        for vector in range(scratch):
            unexplained -= dot_row(basis, vector, basis[scratch]) ** 2
        gains[index] /= abs(unexplained) + RIDGE**2


@noalloc_helper
def _compute_loss(workspace: HingeWorkspace, row_count: int, step_length: float) -> float:
    loss = 0.0
    for row in range(row_count):
        shortfall = workspace.shortfall[row] - step_length * workspace.margin_step[row]
        loss += shortfall * shortfall * (shortfall > 0)
    for index in range(len(workspace.columns)):
        coef = workspace.coef[index] + step_length * workspace.coef_step[index]
        loss += (RIDGE * coef) ** 2
    return loss


@noalloc_helper
def _search_line(workspace: HingeWorkspace, row_count: int, loss: float) -> float:
    """Halve the step until it reduces `loss`, take it, and return the new loss."""
    step_length = 1.0
    for _ in range(MAX_STEP_HALVINGS):
        trial_loss = _compute_loss(workspace, row_count, step_length)
        if trial_loss < loss:
            add_multiple(workspace.shortfall, -step_length, workspace.margin_step)
            add_multiple(workspace.coef, step_length, workspace.coef_step)
            return trial_loss
        step_length /= 2
    return loss


@noalloc_helper
def _compute_newton_step(design: Floats, workspace: HingeWorkspace) -> None:
    basis = workspace.basis
    inverse_factor = workspace.inverse_factor
    column_count = len(workspace.columns)
    for row in range(design.shape[1]):
        workspace.has_loss[row] = workspace.shortfall[row] > 0
    _load_residual(design, workspace)
    zero_vector(workspace.coef_step)
    for index in range(column_count):
        _load_column(design, workspace.columns[index], workspace, index)
        basis[index, design.shape[1] + index] = RIDGE
        norm = orthogonalize_row(basis, index, workspace.projection)
        factor_row = inverse_factor[index]
        zero_vector(factor_row)
        factor_row[index] = 1.0
        for earlier in range(index):
            add_multiple(factor_row, -workspace.projection[earlier], inverse_factor[earlier])
        scale_vector(basis[index], 1 / norm)
        scale_vector(factor_row, 1 / norm)
        add_multiple(workspace.coef_step, dot_row(basis, index, basis[column_count]), factor_row)


@noalloc_helper
def _compute_margin_step(design: Floats, workspace: HingeWorkspace) -> None:
    zero_vector(workspace.margin_step)
    for index in range(len(workspace.columns)):
        column = design[workspace.columns[index]]
        add_multiple(workspace.margin_step, workspace.coef_step[index], column)


@noalloc_helper
def _load_column(design: Floats, column: int, workspace: HingeWorkspace, vector: int) -> None:
    """Copy a column, restricted to the rows with a loss, to `basis[vector]`."""
    zero_vector(workspace.basis[vector])
    for row in range(design.shape[1]):
        workspace.basis[vector, row] = design[column, row] * workspace.has_loss[row]


@noalloc_helper
def _load_residual(design: Floats, workspace: HingeWorkspace) -> None:
    """Write the least-squares residual to the scratch vector of the basis."""
    residual = workspace.basis[len(workspace.columns)]
    zero_vector(residual)
    for row in range(design.shape[1]):
        residual[row] = workspace.shortfall[row] * (workspace.shortfall[row] > 0)
    for index in range(len(workspace.columns)):
        residual[design.shape[1] + index] = -RIDGE * workspace.coef[index]
