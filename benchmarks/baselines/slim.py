"""SLIM's integer program (Ustun and Rudin, 2016) on 0/1 conditions, for each MIP solver."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


class SlimModel(NamedTuple):
    """Minimize `costs @ v` over integers in [lower, upper], with `matrix @ v >= row_lower`."""

    costs: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    matrix: sparse.csr_array
    row_lower: np.ndarray


def build_slim_model(B, y, max_conditions, max_points):
    """The variables are the points, the intercept, the selection flags and the error flags.

    Identical rows are merged, and each row gets its least valid big M.
    """
    rows, counts = np.unique(np.c_[B, y], axis=0, return_counts=True)
    conditions = rows[:, :-1].astype(float)
    labels = 2.0 * rows[:, -1] - 1
    row_count, width = conditions.shape
    max_intercept = max_conditions * max_points + 1
    big_m = max_points * np.minimum(conditions.sum(axis=1), max_conditions) + max_intercept + 1
    identity = sparse.eye_array(width)
    signed_rows = sparse.csr_array(labels[:, None] * conditions)
    matrix = sparse.block_array(
        [
            [signed_rows, labels[:, None], None, sparse.diags_array(big_m)],
            [identity, None, max_points * identity, None],
            [-identity, None, max_points * identity, None],
            [None, None, -np.ones((1, width)), None],
        ],
        format="csr",
    )
    # A positive row needs a score of at least 1, and a negative one at most 0.
    row_lower = np.r_[labels > 0, np.zeros(2 * width), -max_conditions]
    limits = np.r_[np.full(width, max_points), max_intercept]
    return SlimModel(
        costs=np.r_[np.zeros(2 * width + 1), counts],
        lower=np.r_[-limits, np.zeros(width + row_count)],
        upper=np.r_[limits, np.ones(width + row_count)],
        matrix=matrix,
        row_lower=row_lower,
    )


def solve_with_highs(model, time_limit):
    """Return whether the minimum is proven, and the errors of the best card."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    result = milp(
        model.costs,
        integrality=1,
        bounds=Bounds(model.lower, model.upper),
        constraints=LinearConstraint(model.matrix, model.row_lower),
        options={"time_limit": time_limit, "mip_rel_gap": 0},
    )
    return result.success, None if result.fun is None else round(result.fun)


def solve_with_gurobi(model, time_limit):
    import gurobipy

    from benchmarks.baselines.gurobi import ENVIRONMENT

    with gurobipy.Model(env=ENVIRONMENT) as program:
        program.Params.TimeLimit = time_limit
        values = program.addMVar(len(model.costs), model.lower, model.upper, model.costs, "I")
        program.addMConstr(model.matrix, values, ">", model.row_lower)
        try:
            program.optimize()
        except gurobipy.GurobiError as error:
            if error.errno != gurobipy.GRB.Error.SIZE_LIMIT_EXCEEDED:
                raise
            return False, None
        errors = round(program.ObjVal) if program.SolCount else None
        return program.Status == gurobipy.GRB.OPTIMAL, errors


def solve_with_scip(model, time_limit):
    from pyscipopt import Model, quicksum

    program = Model()
    program.hideOutput()
    program.setParam("limits/time", time_limit)
    columns = zip(model.lower, model.upper, model.costs, strict=True)
    values = [program.addVar(vtype="I", lb=low, ub=high, obj=cost) for low, high, cost in columns]
    rows = model.matrix.tolil()
    for indices, entries, lower in zip(rows.rows, rows.data, model.row_lower, strict=True):
        terms = (entry * values[index] for index, entry in zip(indices, entries, strict=True))
        program.addCons(quicksum(terms) >= lower)
    program.optimize()
    errors = round(program.getObjVal()) if program.getNSols() else None
    return program.getStatus() == "optimal", errors


# Each solver's function, and the module that it needs.
SOLVERS = {
    "gurobi": (solve_with_gurobi, "gurobipy"),
    "highs": (solve_with_highs, "scipy"),
    "scip": (solve_with_scip, "pyscipopt"),
}
