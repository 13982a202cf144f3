"""The big-M model on SCIP."""

from itertools import compress

from pyscipopt import Model, quicksum

from benchmarks.baselines.big_m import BIG_M, BigMModel


def solve_problem(X, y, time_limit, **options):
    big_m = BigMModel(X, y, **options)
    model = Model()
    model.hideOutput()
    model.setParam("limits/time", time_limit)
    coef = [model.addVar(lb=big_m.lower[k], ub=big_m.upper[k]) for k in range(big_m.coef_count)]
    slacks = [model.addVar(vtype="B", obj=cost) for cost in big_m.slack_costs.tolist()]
    for row, slack in zip(big_m.signed_rows.tolist(), slacks, strict=True):
        model.addCons(
            quicksum(value * variable for value, variable in zip(row, coef, strict=True))
            + BIG_M * slack
            >= 1
        )
    if big_m.is_capped is not None:
        model.addCons(quicksum(compress(slacks, big_m.is_capped)) <= -big_m.row_lower[-1])
    model.optimize()
    if model.getStatus() == "userinterrupt":
        raise KeyboardInterrupt
    solution = [model.getVal(variable) for variable in coef + slacks] if model.getNSols() else None
    return big_m.make_result(model.getStatus() == "optimal", solution, model.getDualbound())
