"""data-depth: the halfspace depth of the origin among the signed rows. It gives no rule."""

import multiprocessing

import numpy as np
from depth.model.multivariate import halfspace

from benchmarks.baselines.big_m import BigMModel
from benchmarks.baselines.result import SolverResult, UnsupportedProblemError
from benchmarks.timing import time_fastest

STARTUP_SECONDS = 0.1  # seconds for the child to start, which do not count toward its time limit


def solve_problem(X, y, time_limit):
    """Run in a child process that times itself, as data-depth has no time limit."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(
        target=lambda: sender.send(time_fastest(lambda: compute_min_errors(X, y), budget=0.005))
    )
    child.start()
    sender.close()
    try:
        if not receiver.poll(time_limit + STARTUP_SECONDS):
            return SolverResult(False)
        seconds, _, errors = receiver.recv()
    except EOFError:
        raise UnsupportedProblemError("crashed") from None
    finally:
        child.kill()
        child.join()
    return SolverResult(True, errors, lower_bound=errors, seconds=seconds)


def compute_min_errors(X, y):
    signed_rows = BigMModel(X, y).signed_rows
    return round(
        halfspace(np.zeros((1, signed_rows.shape[1])), signed_rows, exact=True)[0]
        * len(signed_rows)
    )
