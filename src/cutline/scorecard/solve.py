"""From a sample to its best scorecard of each size."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.core.evaluation import find_misclassified, sum_weights
from cutline.core.formulation import Formulation
from cutline.core.sample import Sample
from cutline.core.scorecard import ScorecardRule
from cutline.core.scorecard_solution import ScorecardSolution, SizeResult
from cutline.core.solution import Progress, determine_status
from cutline.exact.presolve.cost_scaling import CostScale, scale_costs
from cutline.exact.search.tree import SearchContext
from cutline.kernels.compilation import get_running_time
from cutline.scorecard.candidates import list_conditions, screen_conditions
from cutline.scorecard.options import ScorecardOptions
from cutline.scorecard.search.driver import CardSearch
from cutline.scorecard.translation import build_card_problem, convert_card


def search_scorecards(
    sample: Sample,
    options: ScorecardOptions,
    context: SearchContext,
    progress: Callable[[Progress], None] | None = None,
) -> ScorecardSolution:
    """Make the candidates from `sample`, and search until the proof, a limit or Ctrl-C."""
    if not sample.weight.all():
        sample = sample.take_rows(sample.weight > 0)
    formulation = options.formulation
    scale = scale_costs(formulation.apply_objective(sample), can_saturate=False)
    conditions = list_conditions(sample, options)
    problem = build_card_problem(sample, conditions, scale, options)
    kept = screen_conditions(conditions, problem, sample, options, context.termination)
    candidates = tuple(conditions[index] for index in kept)
    search = CardSearch(
        problem.take_candidates(np.array(kept, np.int64)), options.max_conditions, context
    )
    termination = context.termination
    if progress is not None:
        convert_cost = partial(_convert_cost, sample, formulation, scale)

        def report_progress() -> None:
            value = convert_cost(search.cards.best.cost)
            bound = convert_cost(search.get_lower_bound(options.max_conditions))
            seconds = get_running_time() - termination.start_time
            progress(Progress(value, bound, termination.node_count, seconds))

        termination.progress_callback = report_progress
    try:
        search.run()
    except KeyboardInterrupt:
        termination.reason = "interrupted"

    by_size = {}
    for size, card in search.cards.by_size.items():
        rule = convert_card(card, candidates, sample.X, options)
        value, bound = _recount_rule(rule, search.get_lower_bound(size), sample, formulation, scale)
        by_size[size] = SizeResult(size, rule, value, bound)
    best = by_size[options.max_conditions]
    status = determine_status(best.objective_value, best.lower_bound, termination.reason)
    return ScorecardSolution(
        by_size=by_size,
        size=best.size,
        candidates=candidates,
        max_points=options.max_points,
        forced_groups=options.forced_groups,
        formulation=replace(formulation, max_features=None),
        status=status,
        nodes=termination.node_count,
        multiplier=search.multiplier,
    )


def _convert_cost(sample: Sample, formulation: Formulation, scale: CostScale, cost: int) -> float:
    return formulation.convert_cost(sample, cost * scale.unit)


def _recount_rule(
    rule: ScorecardRule, bound: int, sample: Sample, formulation: Formulation, scale: CostScale
) -> tuple[float, float]:
    """Return the objective value of `rule`, and the search's `bound` in the same units."""
    is_counted = find_misclassified(rule, sample.X, sample.class_indices)
    if formulation.floor is not None:
        is_counted &= ~formulation.floor.find_capped_rows(sample)
    cost = sum_weights(formulation.apply_objective(sample).row_cost[is_counted])
    lower_bound = scale.unscale_bound(bound, cost)
    return formulation.convert_cost(sample, cost), formulation.convert_cost(sample, lower_bound)
