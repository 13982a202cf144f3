"""Run a search on a presolved problem, as its options direct."""

import math
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.notes import Note
from cutline.core.solution import Progress
from cutline.exact.driver import Search, SearchResult
from cutline.exact.options import SearchOptions
from cutline.exact.portfolio import get_engine_type
from cutline.exact.presolve.cost_scaling import CostScale
from cutline.exact.problem import Problem, SearchGoal
from cutline.exact.search.checkpoint import CheckpointFile
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchContext
from cutline.exact.statistics import SearchStatistics
from cutline.kernels.compilation import get_running_time

# Optimal rules are compared by margin, which takes a quadratic program each, only on small data.
_MAX_TIES = 64
_MAX_CELLS_FOR_TIES = 50_000


def search_problem(
    problem: Problem,
    scale: CostScale,
    options: SearchOptions,
    termination: Termination,
    starts: Sequence[Floats] = (),
) -> tuple[SearchResult, tuple[Note, ...]]:
    """Search until the goal, a limit or Ctrl-C. Return the result, and notes on failures.

    `starts` are initial rules besides that of `options`.
    """
    goal = _build_goal(problem, scale, options)
    forced_engine = None if options.engine is None else get_engine_type(options.engine)
    checkpoint = None if options.checkpoint is None else CheckpointFile(options.checkpoint)
    statistics = SearchStatistics()

    def report_progress() -> None:
        assert options.progress is not None
        errors = scale.unscale_bound(search.upper_bound + problem.objective_offset, math.inf)
        lower_bound = scale.unscale_bound(search.lower_bound + problem.objective_offset, errors)
        seconds = get_running_time() - termination.start_time
        options.progress(Progress(errors, lower_bound, termination.node_count, seconds))

    with closing(TaskExecutor(options.n_jobs, options.scheduler)) as executor:
        context = SearchContext(termination, executor, statistics)
        search = Search(problem, goal, context, forced_engine)
        if options.progress is not None:
            termination.progress_callback = report_progress
        try:
            if options.start is not None:
                search.try_rule(np.append(options.start.coef, options.start.intercept))
            for rule in starts:
                search.try_rule(rule)
            search.run(checkpoint)
        except KeyboardInterrupt:
            termination.reason = "interrupted"
    statistics.log_summary()
    notes = (executor.failure_note, checkpoint.failure_note if checkpoint else None)
    result = search.get_result()
    if problem.cap.step > 1:
        bound = min(problem.cap.round_up(result.lower_bound), result.upper_bound)
        result = result._replace(proof_plan=result.proof_plan._replace(bound=bound))
    return result, tuple(filter(None, notes))


def _build_goal(problem: Problem, scale: CostScale, options: SearchOptions) -> SearchGoal:
    known_bound = max(scale.scale_bound(options.known_bound) - problem.objective_offset, 0)
    if options.decision_threshold is not None:
        target = scale.scale_threshold(options.decision_threshold) - problem.objective_offset
        return SearchGoal(known_bound, objective_target=target - 1, bound_target=target)
    is_small = problem.points.signed_rows.size <= _MAX_CELLS_FOR_TIES
    needs_ties = is_small and not problem.has_side_constraints
    return SearchGoal(known_bound, max_ties=_MAX_TIES if needs_ties else 0)
