"""Removal of zero-weight rows and linearly dependent columns before a model is solved."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.fit import Fit
from cutline.core.notes import Note
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import find_independent_columns
from cutline.kernels.jit import kernel
from cutline.oldf.options import OldfOptions

SINGULAR_VALUE_RTOL = 1e-14  # relative to the standardized values before centering

# The screen for independence uses about this many rows, plus some for each variable.
SCREEN_BASE_ROWS = 256
SCREEN_ROWS_PER_VARIABLE = 4
# A column passes if its residual sum of squares exceeds these fractions of its sum of squares and
# of its squared offset, and cannot have underflowed. They are far above the exact test's limits.
SCREEN_RESIDUAL_RTOL = 1e-8
SCREEN_OFFSET_RTOL = 1e-14
SCREEN_MIN_RESIDUAL = 1e-200

UNDERDETERMINED_NOTE = Note(
    "underdetermined_rule",
    "There are too few observations to determine a coefficient for every predictor, so almost any "
    "labels would give zero errors. Of the rules with these scores, this one has the minimum norm "
    "in standardized units.",
)


def fit_with_presolve(
    sample: Sample, options: OldfOptions, fit_model: Callable[[Sample, OldfOptions], Fit]
) -> Fit:
    """Call `fit_model` with positive weights and independent columns, and map its rule back."""
    if not sample.weight.all():
        sample = sample.take_rows(sample.weight > 0)
    if _is_clearly_full_rank(sample.X):
        return fit_model(sample, options)
    columns = find_independent_columns(sample.X, sample.weight)
    is_underdetermined = len(columns.kept) >= len(sample.X)
    notes = columns.build_notes(sample.features)
    reduced = sample.take_columns(columns.kept.tolist())
    if is_underdetermined:
        axes = _compute_principal_axes(reduced)
        reduced = replace(reduced, X=reduced.X @ axes)
        notes = (*notes, UNDERDETERMINED_NOTE)
    fit = fit_model(reduced, options)
    assert isinstance(fit.rule, LinearRule)
    coef = np.zeros(len(sample.features))
    coef[columns.kept] = axes @ fit.rule.coef if is_underdetermined else fit.rule.coef
    return replace(fit, rule=LinearRule(coef, fit.rule.intercept), notes=(*notes, *fit.notes))


def _compute_principal_axes(sample: Sample) -> Floats:
    """Return the standardized principal axes of nonzero variance, as combinations of columns."""
    fraction = sample.weight / sample.weight.sum()
    centered = sample.X - fraction @ sample.X
    std = np.sqrt(fraction @ centered**2)
    standardized = np.sqrt(fraction)[:, None] * centered / std
    _, singular_values, axes = np.linalg.svd(standardized, full_matrices=False)
    tolerance = SINGULAR_VALUE_RTOL * np.linalg.norm(np.abs(sample.X).max(axis=0) / std)
    return (axes[singular_values > tolerance] / std).T


@kernel
def _is_clearly_full_rank(X: Floats) -> bool:
    """Return whether a subsample shows that `find_independent_columns` would keep every column.

    On a small table that function takes twice as long as the whole LP, so this screen is compiled.
    """
    row_count = len(X)
    size = X.shape[1] + 1
    if row_count < size:
        return False
    gram = np.zeros((size, size))
    values = np.ones(size)  # the intercept, then a row less the first row
    stride = 1 + row_count // (SCREEN_BASE_ROWS + SCREEN_ROWS_PER_VARIABLE * size)
    for row in range(0, row_count, stride):
        for k in range(1, size):
            values[k] = X[row, k - 1] - X[0, k - 1]
        for k in range(size):
            for j in range(k + 1):
                gram[k, j] += values[k] * values[j]
    for k in range(1, size):  # LDL elimination leaves the residual sum of squares on the diagonal
        offset_term = SCREEN_OFFSET_RTOL * gram[0, 0] * X[0, k - 1] ** 2
        min_residual = SCREEN_RESIDUAL_RTOL * gram[k, k] + offset_term + SCREEN_MIN_RESIDUAL
        for j in range(k + 1):
            for earlier in range(j):
                gram[k, j] -= gram[k, earlier] * gram[j, earlier] / gram[earlier, earlier]
        if not gram[k, k] > min_residual:
            return False
    return True
