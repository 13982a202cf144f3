"""The big-M model on HiGHS, with its default tolerances."""

import highspy
import numpy as np

from benchmarks.baselines.big_m import BigMModel


def solve_problem(X, y, time_limit, **options):
    big_m = BigMModel(X, y, **options)
    highs = highspy.Highs()
    matrix = big_m.build_matrix()
    slacks = np.flatnonzero(big_m.is_slack)
    row_lower = big_m.row_lower
    row_upper = np.full(len(row_lower), np.inf)
    statuses = [
        highs.setOptionValue("output_flag", False),
        highs.setOptionValue("mip_rel_gap", 0.0),
        highs.setOptionValue("time_limit", float(time_limit)),
        highs.addVars(len(big_m.is_slack), big_m.lower, big_m.upper),
        highs.changeColsCost(len(slacks), slacks, big_m.slack_costs),
        highs.changeColsIntegrality(
            len(slacks), slacks, np.full(len(slacks), highspy.HighsVarType.kInteger)
        ),
        highs.addRows(
            len(row_lower),
            row_lower,
            row_upper,
            matrix.nnz,
            matrix.indptr[:-1],
            matrix.indices,
            matrix.data,
        ),
        highs.run(),
    ]
    if highspy.HighsStatus.kError in statuses:
        raise RuntimeError(f"HiGHS failed: {statuses}")
    info = highs.getInfo()
    is_feasible = info.primal_solution_status == highspy.kSolutionStatusFeasible
    is_optimal = highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    solution = highs.getSolution().col_value if is_feasible else None
    return big_m.make_result(is_optimal, solution, info.mip_dual_bound)
