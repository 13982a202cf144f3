"""A prototype of the search, from a directory with `prototype.py`. It returns no rule."""

import os
import sys
from importlib import import_module

import numba

from benchmarks.baselines.result import SolverResult


def load_solver(directory, kernel_cache):
    """`directory` may be read-only, so kernels go to NUMBA_CACHE_DIR or to `kernel_cache`."""
    previous_cache = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = os.environ.get("NUMBA_CACHE_DIR") or str(kernel_cache)
    sys.path.append(str(directory))
    try:
        prototype = import_module("prototype")
    finally:
        numba.config.CACHE_DIR = previous_cache
    prototype.warm_up()

    def solve_problem(X, y, time_limit):
        result = prototype.solve(X, y, time_limit)
        return SolverResult(result.proven, result.errors)

    return solve_problem
