"""The linear rule with the minimum number of misclassifications: from a sample to a solution."""

import logging
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from cutline.core.arrays import Bools
from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.evaluation import count_errors
from cutline.core.fit import Fit
from cutline.core.formulation import (
    ERRORS,
    FORMULATION_OPTIONS,
    UNCONSTRAINED,
    YOUDEN,
    Formulation,
    Signs,
    extract_formulation,
)
from cutline.core.limits import TimeLimit
from cutline.core.notes import Note
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample, make_sample
from cutline.core.solution import Progress, Solution, determine_status, is_zero_error_automatic
from cutline.core.statistics.collinearity import find_independent_columns
from cutline.exact.constrained_solve import minimize_constrained
from cutline.exact.options import SearchOptions
from cutline.exact.postsolve.final_rule import select_final_rule
from cutline.exact.postsolve.max_margin import find_unused_columns
from cutline.exact.presolve.cost_scaling import scale_costs
from cutline.exact.problem import build_problem
from cutline.exact.problem_search import search_problem
from cutline.exact.search.termination import Termination
from cutline.methods import MNM, get_fit_function
from cutline.runtime.files import PathName

logger = logging.getLogger(__name__)

_DEFAULT_OPTIONS = SearchOptions()


def solve(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    n_jobs: int | None = ALL_CORES,
    *,
    costs: Mapping[Any, float] | None = None,
    objective: str = ERRORS,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    signs: Signs | None = None,
    max_features: int | None = None,
    node_limit: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    checkpoint: PathName | None = None,
    scheduler: str | None = None,
) -> Solution:
    """Find the linear rule with the fewest misclassifications, and prove that it is optimal.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Finite feature values.
    y : array-like of shape (n_samples,)
        Labels. With more than two classes, each pair is solved and the result is their vote.
    sample_weight : array-like of shape (n_samples,), optional
        Non-negative weights, by which each observation's error is multiplied.
    time_limit : float, "auto" or None, default=60
        Seconds after which the search stops. Compilation does not count. "auto" is 60, but stops
        sooner once a proof is forecast to be out of reach and the rule no longer improves.
    n_jobs : int or None, default=-1
        The number of threads; -1 uses all cores. A proven rule does not depend on it.
    costs : mapping, optional
        The cost of misclassifying an observation, by its label. The default is 1.
    objective : {"errors", "youden"}, default="errors"
        Minimize the errors, or maximize sensitivity + specificity - 1.
    min_sensitivity : float, optional
        Minimize the false positives subject to this training sensitivity, from 0 to 1. The
        positive class is the second of the sorted labels.
    min_specificity : float, optional
        Minimize the false negatives subject to this training specificity.
    signs : sequence or mapping, optional
        +1, -1 or 0 for each feature, or by feature name. A coefficient has that sign or is 0; an
        entry of 0 leaves it free.
    max_features : int, optional
        The greatest number of nonzero coefficients.
    node_limit : int, optional
        The number of branch-and-bound nodes after which the search stops. Unlike `time_limit`, it
        gives a reproducible result.
    progress : callable, optional
        Called about ten times a second with a named tuple of `errors`, `lower_bound`, `nodes` and
        `seconds`.
    checkpoint : str or path-like, optional
        A file in which the search saves its state, and from which it resumes.
    scheduler : str, optional
        The address of a Dask scheduler on which to run the search.

    Returns
    -------
    Solution
        The best rule found and a valid lower bound, also after a limit or Ctrl-C. With more than
        two classes, a `PairwiseSolution`.

    Raises
    ------
    InputError
        If the data or an option is invalid, if `checkpoint` is not a checkpoint of this problem, or
        if `scheduler` cannot be reached.

    Warns
    -----
    RuntimeWarning
        If `checkpoint` could not be written, or the cluster failed and the search continued
        locally. The result is not affected.

    Examples
    --------
    >>> import cutline
    >>> solution = cutline.solve([[1], [2], [3], [4], [5]], ["a", "a", "b", "a", "b"])
    >>> solution.errors, solution.status
    (1, 'optimal')
    """
    sample = make_sample(X, y, sample_weight, costs=costs)
    solution = solve_sample(
        sample,
        objective=objective,
        min_sensitivity=min_sensitivity,
        min_specificity=min_specificity,
        signs=signs,
        max_features=max_features,
        time_limit=time_limit,
        node_limit=node_limit,
        n_jobs=n_jobs,
        progress=progress,
        checkpoint=checkpoint,
        scheduler=scheduler,
    )
    for note in solution.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return solution


def solve_sample(sample: Sample, **options: Any) -> Solution:
    """Solve `sample`, by pairs if it has more than two classes, with the options of `fit_mnm`."""
    if sample.is_binary and options.get("max_features") is None:
        return _solve_formulation(sample, *split_options(sample, options))
    solution = get_fit_function(MNM)(sample, **options).solution
    assert solution is not None
    return solution


def split_options(sample: Sample, options: Mapping[str, Any]) -> tuple[Formulation, SearchOptions]:
    """Validate the keywords of `fit_mnm` and `max_features`, as two records."""
    search_options = {name: options[name] for name in options if name not in FORMULATION_OPTIONS}
    return extract_formulation(sample, options), SearchOptions(**search_options)


def restore_objective(solution: Solution, sample: Sample, formulation: Formulation) -> Solution:
    """Convert a solution on `formulation.apply_objective(sample)` to one on `sample`."""
    if formulation.objective != YOUDEN:
        return replace(solution, formulation=formulation)
    return replace(
        solution,
        errors=count_errors(solution.rule, sample),
        other_objective=formulation.convert_cost(sample, solution.errors),
        lower_bound=formulation.convert_cost(sample, solution.lower_bound),
        formulation=formulation,
    )


def _solve_formulation(
    sample: Sample, formulation: Formulation, options: SearchOptions
) -> Solution:
    if formulation is UNCONSTRAINED:
        return minimize_errors(sample, options)
    if (progress := options.progress) is not None:

        def report_progress(state: Progress) -> None:
            errors = formulation.convert_cost(sample, state.errors)
            lower_bound = formulation.convert_cost(sample, state.lower_bound)
            progress(state._replace(errors=errors, lower_bound=lower_bound))

        options = replace(options, progress=report_progress)
    if formulation.objective == YOUDEN:  # converting a bound on the index to a cost would round
        options = replace(options, known_bound=0)
    weighted_sample = formulation.apply_objective(sample)
    if formulation.has_side_constraints:
        solution = minimize_constrained(weighted_sample, formulation.take_constraints(), options)
    else:
        solution = minimize_errors(weighted_sample, options)
    return restore_objective(solution, sample, formulation)


def fit_mnm(
    sample: Sample,
    *,
    objective: str = ERRORS,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    signs: Signs | None = None,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    node_limit: int | None = None,
    n_jobs: int | None = ALL_CORES,
    start: LinearRule | None = None,
    known_bound: float = 0,
    progress: Callable[[Progress], None] | None = None,
    checkpoint: PathName | None = None,
    scheduler: str | None = None,
) -> Fit:
    """Fit the minimum misclassification rule. See `Formulation` and `SearchOptions`."""
    solution = solve_sample(
        sample,
        objective=objective,
        min_sensitivity=min_sensitivity,
        min_specificity=min_specificity,
        signs=signs,
        time_limit=time_limit,
        node_limit=node_limit,
        n_jobs=n_jobs,
        start=start,
        known_bound=known_bound,
        progress=progress,
        checkpoint=checkpoint,
        scheduler=scheduler,
    )
    notes = describe_unused_columns(sample, solution) + solution.notes
    return Fit(solution.rule, notes, solution=solution, complete=solution.optimal)


def describe_unused_columns(sample: Sample, solution: Solution) -> tuple[Note, ...]:
    """Return notes that name the constant and dependent columns of `solution`."""
    if not solution.unused:
        return ()
    used = sorted(set(range(len(sample.features))).difference(solution.unused))
    reordered = sample.take_columns((*used, *solution.unused))
    columns = find_independent_columns(reordered.X, reordered.weight)
    dependent = {k: sources for k, sources in columns.dependent.items() if k >= len(used)}
    return columns._replace(dependent=dependent).build_notes(reordered.features)


def minimize_errors(
    sample: Sample, options: SearchOptions = _DEFAULT_OPTIONS, hard_rows: Bools | None = None
) -> Solution:
    """Presolve, search and postsolve. The rows in the mask `hard_rows` must be correct.

    Raises `FitError` if no rule that classifies them all correctly is found.
    """
    termination = Termination(options.time_limit, options.node_limit)
    scale = scale_costs(sample, hard_rows)
    problem = build_problem(sample, scale.row_costs, scale.hard_row_cost)
    result, notes = search_problem(problem, scale, options, termination)

    rule, errors = select_final_rule(sample, hard_rows, problem, scale, result, termination)
    lower_bound = scale.unscale_bound(result.lower_bound + problem.objective_offset, errors)
    stop_reason = termination.reason
    status = determine_status(errors, lower_bound, stop_reason, options.decision_threshold)
    logger.info(
        "Search ended (%s): cost %s, lower bound %s, %d nodes",
        status,
        errors,
        lower_bound,
        termination.node_count,
    )
    rank = 0 if result.data is None else len(result.data.columns)
    return Solution(
        rule=rule,
        classes=sample.classes,
        errors=errors,
        lower_bound=lower_bound,
        status=status,
        nodes=termination.node_count,
        automatic=is_zero_error_automatic(errors, len(problem.points.costs), rank),
        unused=() if result.data is None else find_unused_columns(result.data),
        notes=notes,
        proof_plan=result.proof_plan,
        log_proof_work=result.log_proof_work,
    )
