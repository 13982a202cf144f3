"""The search under a floor or sign constraints: from a sample to a solution."""

import numpy as np

from cutline.core.evaluation import count_errors, find_misclassified
from cutline.core.formulation import Formulation
from cutline.core.sample import Sample
from cutline.core.solution import Solution, determine_status
from cutline.exact.driver import SearchResult
from cutline.exact.heuristics.repair import repair_rule
from cutline.exact.options import SearchOptions
from cutline.exact.postsolve.constrained_rule import ConstrainedPostsolve
from cutline.exact.postsolve.final_rule import make_deadline_test
from cutline.exact.presolve.side_constraints import (
    build_constrained_problem,
    scale_constrained_costs,
)
from cutline.exact.problem_search import search_problem
from cutline.exact.search.termination import Termination


def minimize_constrained(
    sample: Sample, formulation: Formulation, options: SearchOptions
) -> Solution:
    """Presolve, search and postsolve. `sample` has the objective's costs, or none under a floor.

    Under a floor, the bound and the objective value are weights of the class without one.
    """
    termination = Termination(options.time_limit, options.node_limit)
    problem, scale, start, _ = build_constrained_problem(
        sample, formulation, scale_constrained_costs(sample, formulation)
    )
    starts = [start]
    if options.start is not None:
        points = problem.points
        starts.append(
            repair_rule(points.signed_rows, points.costs, problem.cap, options.start.coef)
        )
    result, notes = search_problem(problem, scale, options, termination, starts)

    unused = _find_unused_columns(sample, result)
    postsolve = ConstrainedPostsolve(sample, formulation, unused, make_deadline_test(termination))
    rule = postsolve.select_rule(result.best_rule, result.constant_rule)
    is_misclassified = find_misclassified(rule, sample.X, sample.positive)
    value = formulation.compute_objective_value(sample, is_misclassified)
    lower_bound = scale.unscale_bound(result.lower_bound + problem.objective_offset, value)
    return Solution(
        rule=rule,
        classes=sample.classes,
        errors=count_errors(rule, sample),
        lower_bound=lower_bound,
        status=determine_status(value, lower_bound, termination.reason, options.decision_threshold),
        nodes=termination.node_count,
        automatic=False,
        unused=unused,
        notes=notes,
        proof_plan=result.proof_plan,
        log_proof_work=result.log_proof_work,
        formulation=formulation,
        other_objective=value,
    )


def _find_unused_columns(sample: Sample, result: SearchResult) -> tuple[int, ...]:
    """Return the dropped columns. In wide data none is more dependent than another."""
    data = result.data
    if data is None:
        return ()
    X = sample.X[sample.weight > 0]
    is_unused = (X[0] == X).all(axis=0)
    if len(data.columns) < data.point_count:
        is_unused |= ~np.isin(np.arange(X.shape[1]), data.columns)
    return tuple(np.flatnonzero(is_unused).tolist())
