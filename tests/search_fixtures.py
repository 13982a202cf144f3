"""Inputs for tests that call the steps of the exact search directly."""

from cutline.core.sample import make_sample
from cutline.exact.incumbent import create_incumbent
from cutline.exact.presolve.cost_scaling import scale_costs
from cutline.exact.presolve.whitening import whiten_points
from cutline.exact.problem import build_problem
from cutline.exact.task_context import create_task_context
from cutline.kernels.jit import noalloc_kernel


def build_whitened_data(X, y, weights=None):
    sample = make_sample(X, y, weights)
    problem = build_problem(sample, scale_costs(sample).row_costs)
    return whiten_points(problem.points, lambda: False)


def create_context(data, cutoff=10**6):
    return create_task_context(create_incumbent(data.signed_rows.shape[1], cutoff))


def compile_helper(helper):
    """Make a kernel helper callable from Python."""
    return noalloc_kernel(helper)
