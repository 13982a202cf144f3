"""The big-M model on Gurobi."""

import gurobipy
import numpy as np
from gurobipy import GRB

from benchmarks.baselines.big_m import BIG_M, BigMModel
from benchmarks.baselines.result import UnsupportedProblemError

ENVIRONMENT = gurobipy.Env(params={"OutputFlag": 0, "MIPGap": 0})


def solve_problem(X, y, time_limit, max_features=None, **options):
    """With `max_features`, binary indicators limit the number of nonzero coefficients."""
    big_m = BigMModel(X, y, **options)
    with gurobipy.Model(env=ENVIRONMENT) as model:
        model.Params.TimeLimit = time_limit
        variable_types = np.where(big_m.is_slack, GRB.BINARY, GRB.CONTINUOUS)
        values = model.addMVar(
            len(variable_types), big_m.lower, big_m.upper, big_m.costs, variable_types
        )
        model.addMConstr(big_m.build_matrix(), values, ">", big_m.row_lower)
        if max_features is not None:
            coef = values[: X.shape[1]]
            is_used = model.addMVar(X.shape[1], vtype=GRB.BINARY)
            model.addConstr(coef <= BIG_M * is_used)
            model.addConstr(coef >= -BIG_M * is_used)
            model.addConstr(is_used.sum() <= max_features)
        try:
            model.optimize()
        except gurobipy.GurobiError as error:
            if error.errno == GRB.Error.SIZE_LIMIT_EXCEEDED:
                raise UnsupportedProblemError("over the license's size limit") from None
            raise
        if model.Status == GRB.INTERRUPTED:
            raise KeyboardInterrupt
        solution = values.X if model.SolCount else None
        return big_m.make_result(model.Status == GRB.OPTIMAL, solution, model.ObjBound)
