"""A linear model with squared hinge loss, which ranks predictors by importance.

It only orders the searches. No bound or error count depends on it.
"""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.statistics.moments import split_row_blocks
from cutline.feature_selection.problem import SelectionProblem, Subset
from cutline.feature_selection.squared_hinge import (
    HingeWorkspace,
    compute_entry_gains,
    make_workspace,
    minimize_squared_hinge,
)
from cutline.kernels.simd import pad_count

SHORTLIST_SIZE = 48  # columns whose entry gain is adjusted for the columns already in the model
MIN_MEAN_COST = 1e-300  # avoids a division by zero if every cost is 0


class SurrogateFit(NamedTuple):
    workspace: HingeWorkspace
    loss: float  # in units of the problem's cost


class SurrogateModel:
    """Each row enters as sqrt(cost) * y * (x, 1), with x standardized and the mean cost 1."""

    def __init__(self, problem: SelectionProblem) -> None:
        self.problem = problem
        self.mean_cost = max(float(problem.cost.mean()), MIN_MEAN_COST)
        self._target_margins = np.sqrt(problem.cost / self.mean_cost)
        self._design = _make_design(problem.rows.X)
        self._design[:, : problem.row_count] *= np.where(
            problem.rows.positive, self._target_margins, -self._target_margins
        )
        self._predictor_of_column = np.empty(problem.rows.X.shape[1], np.int64)
        for predictor, block in enumerate(problem.blocks):
            for column in block:
                self._predictor_of_column[column] = predictor
        self._warm_start = np.zeros(len(self._design))  # each column's latest coefficient

    def copy_with_labels(self, positive: Bools) -> SurrogateModel:
        """Return a model of the same rows with the labels `positive`."""
        rows = self.problem.rows
        signs = np.ones(self._design.shape[1])
        signs[: len(positive)] = np.where(positive == rows.positive, 1, -1)
        model = copy(self)
        model.problem = replace(self.problem, rows=replace(rows, class_indices=positive))
        model._design = self._design * signs
        model._warm_start = np.zeros(len(self._design))
        return model

    def fit_subset(self, subset: Subset) -> SurrogateFit:
        intercept_column = len(self._design) - 1
        columns = np.array([*self.problem.get_columns(subset), intercept_column])
        workspace = make_workspace(self._design, columns)
        loss = minimize_squared_hinge(
            self._design, self._target_margins, self._warm_start, workspace
        )
        return SurrogateFit(workspace, loss * self.mean_cost)

    def is_separating(self, fit: SurrogateFit) -> bool:
        shortfall = fit.workspace.shortfall[: self.problem.row_count]
        return bool((shortfall < self._target_margins).all())

    def compute_importance(self, fit: SurrogateFit) -> Floats:
        """Estimate, for every predictor, the increase in loss if it is dropped from `fit`."""
        columns = fit.workspace.columns[:-1]
        importance = np.bincount(
            self._predictor_of_column[columns],
            weights=fit.workspace.drop_loss[: len(columns)],
            minlength=self.problem.predictor_count,
        )
        return np.asarray(importance, float)

    def sort_by_importance(self, subset: Subset) -> Subset:
        """Fit `subset`, and return its predictors with the least important first."""
        importance = self.compute_importance(self.fit_subset(subset))
        return tuple(sorted(subset, key=importance.__getitem__))

    def rank_candidates(self, fit: SurrogateFit, candidates: Ints, max_count: int) -> Ints:
        """Return up to `max_count` candidates, by decreasing reduction in the loss of `fit`."""
        is_candidate = np.zeros(self.problem.predictor_count, bool)
        is_candidate[candidates] = True
        columns = np.flatnonzero(is_candidate[self._predictor_of_column])
        if max_count < SHORTLIST_SIZE < len(columns):
            gains = self._compute_gains(fit, columns, adjust=False)
            columns = np.sort(columns[np.argpartition(-gains, SHORTLIST_SIZE)[:SHORTLIST_SIZE]])
        gains = self._compute_gains(fit, columns, adjust=True)
        predictors, indices = np.unique(self._predictor_of_column[columns], return_inverse=True)
        return predictors[np.argsort(-np.bincount(indices, gains), kind="stable")[:max_count]]

    def _compute_gains(self, fit: SurrogateFit, columns: Ints, *, adjust: bool) -> Floats:
        gains = np.empty(len(columns))
        compute_entry_gains(self._design, columns, fit.workspace, adjust, gains)
        return gains


def _make_design(X: Floats) -> Floats:
    """Return the standardized columns of `X` and a column of ones, transposed and padded."""
    row_count, column_count = X.shape
    design = np.zeros((column_count + 1, pad_count(row_count)))
    values = design[:-1, :row_count]
    for rows in split_row_blocks(row_count):
        values[:, rows] = (X[rows] - X[0]).T  # a constant column becomes exactly zero
    values -= values.mean(axis=1, keepdims=True)
    max_magnitude = np.maximum(values.max(axis=1), -values.min(axis=1))[:, None]
    is_varying = max_magnitude > 0
    values /= np.where(is_varying, max_magnitude, 1)  # first, so that squares do not underflow
    values /= np.where(is_varying, np.sqrt(np.vecdot(values, values) / row_count)[:, None], 1)
    design[-1, :row_count] = 1
    return design
