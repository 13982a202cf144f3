"""The method `scorecard`."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cutline.core.defaults import (
    ALL_CORES,
    DEFAULT_MAX_CONDITIONS,
    DEFAULT_MAX_POINTS,
    DEFAULT_TIME_LIMIT,
)
from cutline.core.fit import Fit
from cutline.core.formatting import format_count, format_feature_names, format_number
from cutline.core.formulation import ERRORS, Signs, make_formulation
from cutline.core.limits import TimeLimit
from cutline.core.notes import Note, Severity
from cutline.core.sample import Sample
from cutline.core.scorecard_json import write_scorecard
from cutline.core.scorecard_solution import ScorecardSolution
from cutline.core.solution import Progress, determine_status
from cutline.core.validation import check_boolean
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchContext
from cutline.exact.statistics import SearchStatistics
from cutline.scorecard.options import (
    FeatureKeys,
    ScorecardOptions,
    Thresholds,
    make_scorecard_options,
)
from cutline.scorecard.solve import search_scorecards


def fit_scorecard(
    sample: Sample,
    *,
    max_features: int | None = DEFAULT_MAX_CONDITIONS,
    max_points: int = DEFAULT_MAX_POINTS,
    thresholds: Thresholds | None = None,
    include: FeatureKeys | None = None,
    exclude: FeatureKeys | None = None,
    select_size: bool = False,
    objective: str = ERRORS,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    signs: Signs | None = None,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    node_limit: int | None = None,
    n_jobs: int | None = ALL_CORES,
    progress: Callable[[Progress], None] | None = None,
) -> Fit:
    """Fit the optimal scorecard. `ScorecardDiscriminant` documents the keywords."""
    formulation = make_formulation(
        sample,
        objective=objective,
        min_sensitivity=min_sensitivity,
        min_specificity=min_specificity,
        signs=signs,
        max_features=max_features,
    )
    options = make_scorecard_options(
        sample.features, formulation, max_points, thresholds, include, exclude
    )
    select_size = check_boolean("select_size", select_size)
    termination = Termination(time_limit, node_limit)
    notes = _describe_unused_inputs(sample, options)
    with closing(TaskExecutor(n_jobs)) as executor:
        context = SearchContext(termination, executor, SearchStatistics())
        solution = search_scorecards(sample, options, context, progress)
        if select_size:
            solution, note = _apply_size_selection(solution, sample, options, context)
            notes += (note,)
    context.statistics.log_summary()
    details = _build_details(solution)
    return Fit(solution.rule, notes, details, complete=solution.optimal, scorecard=solution)


def _describe_unused_inputs(sample: Sample, options: ScorecardOptions) -> tuple[Note, ...]:
    """Name the predictors and the given thresholds that cannot split the observations."""
    X = sample.X if sample.weight.all() else sample.X[sample.weight > 0]
    notes = []
    constant = np.flatnonzero(X.min(axis=0) == X.max(axis=0))
    if len(constant):
        names = format_feature_names(sample.features, constant)
        notes.append(Note("constant_predictors", f"Excluded as constant: {names}."))
    for feature, thresholds in options.thresholds.items():
        lowest = np.fmin.reduce(X[:, feature])
        highest = np.fmax.reduce(X[:, feature])
        if unused := [value for value in thresholds if value < lowest or value >= highest]:
            text = (
                f"{sample.features[feature]!r} ranges from {format_number(lowest)} to "
                f"{format_number(highest)}, so these thresholds split no observations and are not "
                f"candidates: {'; '.join(map(format_number, unused))}."
            )
            notes.append(Note("unused_thresholds", text))
    return tuple(notes)


def _apply_size_selection(
    solution: ScorecardSolution, sample: Sample, options: ScorecardOptions, context: SearchContext
) -> tuple[ScorecardSolution, Note]:
    from cutline.scorecard.size_selection import select_card_size  # keeps studies off a plain fit

    size = select_card_size(sample, options, context)
    stop_reason = context.termination.reason
    if stop_reason == "interrupted" and solution.optimal:
        raise KeyboardInterrupt  # a proven card has no status that would end a loop over fits
    if size is None:
        text = f"The size was not selected, because cross-validation was stopped ({stop_reason})."
        return solution, Note("size_not_selected", text, Severity.WARNING)
    selected = solution.by_size[size]
    status = determine_status(selected.objective_value, selected.lower_bound, stop_reason)
    text = f"Cross-validation selected a card of at most {format_count(size, 'condition')}."
    return replace(solution, size=size, status=status), Note("size_selected", text)


def _build_details(solution: ScorecardSolution) -> dict[str, Any]:
    return {
        "status": solution.status,
        "max_features": solution.size,
        "max_points": solution.max_points,
        "candidates": list(map(asdict, solution.candidates)),
        "sizes": [
            {
                "size": result.size,
                "objective_value": result.objective_value,
                "lower_bound": result.lower_bound,
                **write_scorecard(result.rule),
            }
            for result in solution.by_size.values()
        ],
    }
