"""The model for the MIP solvers: minimize the sum of binary e, subject to Z b + M e >= 1."""

import math

import numpy as np
from scipy import sparse

from benchmarks.baselines.result import SolverResult
from cutline.core.formulation import make_formulation
from cutline.core.rule import LinearRule
from cutline.core.sample import make_sample

BIG_M = 10_000.0
INTEGRALITY_TOLERANCE = 1e-6


class BigMModel:
    """The model on standardized columns. The variables are b, then the slacks e.

    `options` are the `objective`, the floor and the `signs` of `cutline.solve`.
    """

    def __init__(self, X, y, **options):
        self.mean = X.mean(axis=0)
        std = X.std(axis=0)
        self.scale = np.where(std > 0, std, 1)
        standardized = np.c_[(X - self.mean) / self.scale, np.ones(len(X))]
        self.signed_rows = (2.0 * y - 1)[:, None] * standardized
        self.coef_count = standardized.shape[1]
        self.is_slack = np.arange(self.coef_count + len(X)) >= self.coef_count
        self.lower = np.where(self.is_slack, 0, -np.inf)
        self.upper = np.where(self.is_slack, 1, np.inf)
        sample = make_sample(X, y)
        formulation = make_formulation(sample, **options)
        signs = np.array(formulation.signs or [0] * X.shape[1])
        self.lower[np.flatnonzero(signs > 0)] = 0
        self.upper[np.flatnonzero(signs < 0)] = 0
        self.slack_costs = formulation.apply_objective(sample).row_cost
        self.row_lower = np.ones(len(X))
        self.is_capped = None
        if floor := formulation.floor:
            self.is_capped = floor.find_capped_rows(sample)
            self.slack_costs = np.where(self.is_capped, 0.0, 1.0)
            self.row_lower = np.append(self.row_lower, -floor.compute_cost_cap(sample))
        self.costs = np.append(np.zeros(self.coef_count), self.slack_costs)

    def build_matrix(self):
        """Return the matrix A of the constraints A v >= `row_lower`. A floor is the last row."""
        slack_columns = BIG_M * sparse.eye_array(len(self.signed_rows))
        matrix = sparse.hstack([sparse.csr_array(self.signed_rows), slack_columns], "csr")
        if self.is_capped is None:
            return matrix
        floor_row = np.append(np.zeros(self.coef_count), np.where(self.is_capped, -1.0, 0.0))
        return sparse.vstack([matrix, sparse.csr_array(floor_row[None])], "csr")

    def make_result(self, is_optimal, values, dual_bound):
        """`values` is None if the solver stopped with no feasible solution."""
        lower_bound = math.ceil(max(dual_bound, 0) - INTEGRALITY_TOLERANCE)
        if values is None:
            return SolverResult(False, lower_bound=lower_bound)
        solution, slack = np.split(np.asarray(values), [self.coef_count])
        coef = solution[:-1] / self.scale
        rule = LinearRule(coef, float(solution[-1] - coef @ self.mean))
        return SolverResult(is_optimal, round(slack @ self.slack_costs), rule, lower_bound)
