"""Revised IPLP-OLDF: the LP, then the IP on the rows that the LP left below margin 1."""

from collections.abc import Callable

from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.fit import Fit
from cutline.core.limits import TimeLimit
from cutline.core.sample import Sample
from cutline.core.solution import Progress
from cutline.oldf.options import BUILTIN_SOLVER, DEFAULT_BIG_M, OldfOptions
from cutline.oldf.presolve import fit_with_presolve
from cutline.oldf.results import make_fit
from cutline.oldf.revised_ip import fit_integer_model
from cutline.oldf.revised_lp import solve_linear_model

MIN_HARD_MARGIN = 1 - 1e-6  # at this margin or above, a row's slack e counts as 0


def fit_revised_iplp(
    sample: Sample,
    *,
    big_m: float = DEFAULT_BIG_M,
    solver: str = BUILTIN_SOLVER,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    node_limit: int | None = None,
    n_jobs: int = ALL_CORES,
    progress: Callable[[Progress], None] | None = None,
) -> Fit:
    """Fit Revised IPLP-OLDF.

    Parameters
    ----------
    sample, big_m, solver, time_limit, node_limit, n_jobs, progress
        As in `fit_revised_ip`.

    Returns
    -------
    Fit
        Its errors can exceed the minimum, as the rows with e = 0 in the LP must stay correct.
    """
    options = OldfOptions(big_m, solver, time_limit, node_limit, n_jobs, progress)
    return fit_with_presolve(sample, options, _fit_presolved)


def _fit_presolved(sample: Sample, options: OldfOptions) -> Fit:
    rule, margins, status = solve_linear_model(sample, options)
    if status != "optimal":
        return make_fit(rule, status, options)
    return fit_integer_model(sample, options, rule, hard_rows=margins >= MIN_HARD_MARGIN)
