"""One interface for what a study fits: a built-in method or a scikit-learn estimator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.errors import FitError, InputError
from cutline.core.evaluation import find_misclassified
from cutline.core.fit import Fit
from cutline.core.formulation import FORMULATION_OPTIONS, Formulation, extract_formulation
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.solution import PAIRS_OPTIMAL
from cutline.methods import ADAPTABLE_OPTIONS, get_fit_function, get_method, get_option_names
from cutline.studies.fit_status import FitState
from cutline.studies.scoring import SplitScores, score_fit
from cutline.studies.sklearn_adapter import evaluate_estimator, prepare_estimator

# A name, a (name, options) pair or an estimator; a list of these; or a dict from labels to them.
type Methods = Any
type BatchFitFunction = Callable[[Floats, Bools], tuple[Floats, Floats]]

DEFAULT_FIT_TIME_LIMIT = 10.0  # seconds; less than for a single fit, as a study makes many
SEARCH_LIMITS = frozenset({"time_limit", "node_limit"})
PROVEN_STATUSES = ("optimal", "decided", PAIRS_OPTIMAL)


class Selection(NamedTuple):
    columns: Sequence[int]
    is_proven: bool  # False if a limit stopped the search for the columns


# Maps a training sample to the columns to fit on.
type Selector = Callable[[Sample], Sequence[int] | Selection]


class LearnerResult(NamedTuple):
    """A learner fitted on a training sample and evaluated on a test sample."""

    is_misclassified: Bools  # for each row of the test sample
    state: FitState
    fit: Fit | None = None  # None for an estimator and for a failed fit
    columns: Sequence[int] | None = None  # None for all columns
    failure_message: str = ""
    scores: SplitScores | None = None  # if the learner `needs_scores`, unless the fit failed

    def get_coefficients(self, column_count: int) -> Floats:
        """Return a linear rule's `column_count` coefficients and its intercept; otherwise NaN."""
        if self.fit is None or not isinstance(self.fit.rule, LinearRule):
            return np.full(column_count + 1, np.nan)
        columns = slice(column_count) if self.columns is None else list(self.columns)
        coefficients = np.zeros(column_count + 1)
        coefficients[columns] = self.fit.rule.coef
        coefficients[column_count] = self.fit.rule.intercept
        return coefficients


@dataclass(frozen=True, slots=True)
class Learner:
    name: str
    method: Any  # a method's name, or an estimator
    options: dict[str, Any] = field(default_factory=dict)
    selector: Selector | None = None
    has_default_limit: bool = False  # the method searches, and the user has set no limit
    # For an exact method: stop once it is proven whether the minimum exceeds this value.
    decision_threshold: float | None = None
    needs_scores: bool = False  # whether a result includes the test rows' scores

    @property
    def is_estimator(self) -> bool:
        return not isinstance(self.method, str)

    @property
    def is_exact(self) -> bool:
        return not self.is_estimator and get_method(self.method).is_exact

    def has_option(self, name: str) -> bool:
        return not self.is_estimator and name in get_option_names(self.method)

    def with_supported_options(self, **options: Any) -> Learner:
        """Return a copy with those of `options` that the method accepts."""
        supported = {name: value for name, value in options.items() if self.has_option(name)}
        return replace(self, options=self.options | supported)

    def make_formulation(self, sample: Sample) -> Formulation:
        return extract_formulation(sample, self.options)

    def restrict_signs(self, sample: Sample, columns: Sequence[int]) -> Learner:
        """Return a copy whose signs, given for the features of `sample`, are those of `columns`."""
        if self.options.get("signs") is None:
            return self
        signs = self.make_formulation(sample).take_columns(columns).signs
        return replace(self, options=self.options | {"signs": signs})

    def get_batch_fit_function(self) -> BatchFitFunction | None:
        """Return the method's function for fitting many unweighted samples at once, if any.

        It returns coefficients and intercepts, with NaN where a sample needs a separate fit.
        """
        if self.is_estimator or not ADAPTABLE_OPTIONS.isdisjoint(self.options):
            return None
        reference = get_method(self.method).batch_fit_function
        return partial(resolve_name(reference), **self.options) if reference else None

    def fit_and_evaluate(self, train: Sample, test: Sample) -> LearnerResult:
        """Select columns and fit on `train` alone, then classify the rows of `test`."""
        try:
            if self.selector is None:
                return self._evaluate_method(train, test)
            columns, is_proven = _select_columns(self.selector, train)
            learner = self.restrict_signs(train, columns)
            result = learner._evaluate_method(
                train.take_columns(columns), test.take_columns(columns)
            )
        except FitError as error:
            return make_failed_result(train, test, str(error))
        state = result.state if is_proven else FitState.UNPROVEN
        return result._replace(state=state, columns=columns)

    def _evaluate_method(self, train: Sample, test: Sample) -> LearnerResult:
        if self.is_estimator:
            is_misclassified, inner_fit, scores = evaluate_estimator(
                self.method, train, test, self.needs_scores
            )
            state = FitState.FITTED if inner_fit is None else _get_fit_state(inner_fit)
            return LearnerResult(is_misclassified, state, scores=scores)
        fit = self._fit_method(train)
        is_misclassified = find_misclassified(fit.rule, test.X, test.class_indices)
        scores = score_fit(self.method, fit, train, test) if self.needs_scores else None
        return LearnerResult(is_misclassified, _get_fit_state(fit), fit, scores=scores)

    def _fit_method(self, train: Sample) -> Fit:
        if self.decision_threshold is None or self.options.keys() & set(FORMULATION_OPTIONS):
            return get_fit_function(self.method)(train, **self.options)
        from cutline.exact.options import SearchOptions
        from cutline.exact.solve import minimize_errors

        options = SearchOptions(decision_threshold=self.decision_threshold, **self.options)
        solution = minimize_errors(train, options)
        return Fit(solution.rule, solution=solution)


def make_learners(methods: Methods, options: Mapping[str, Any], seed: int) -> list[Learner]:
    """Build a learner for each of `methods`, with those of `options` that it accepts."""
    learners: list[Learner] = []
    for label, method in _list_labeled_methods(methods):
        learner = _make_learner(label, method, options, seed)
        if any(other.name == learner.name for other in learners):
            raise InputError(
                f"method lists {learner.name} twice; pass a dict that gives each its own label."
            )
        learners.append(learner)
    if not learners:
        raise InputError("method is empty.")
    _check_options_supported(options, learners)
    return learners


def cache_selection(learners: Sequence[Learner], train: Sample) -> Sequence[Learner]:
    """If all `learners` share a selector, return copies that run it only once on `train`."""
    selector = learners[0].selector
    if selector is None or any(learner.selector is not selector for learner in learners):
        return learners
    get_selection = cache(partial(selector, train))
    return [replace(learner, selector=lambda _: get_selection()) for learner in learners]


def make_failed_result(train: Sample, test: Sample, message: str) -> LearnerResult:
    """Substitute the majority-class rule for a failed fit, so that no replicate is dropped."""
    majority_class = np.bincount(train.class_indices, train.row_cost).argmax()
    is_misclassified = test.class_indices != majority_class
    return LearnerResult(is_misclassified, FitState.FAILED, failure_message=message)


def _list_labeled_methods(methods: Methods) -> list[tuple[str, Any]]:
    """Return (label, method) pairs. The label is empty unless `methods` is a mapping."""
    if isinstance(methods, Mapping):
        return [(str(label), method) for label, method in methods.items()]
    if isinstance(methods, list | tuple) and not _is_method_with_options(methods):
        return [("", method) for method in methods]
    return [("", methods)]


def _make_learner(label: str, method: Any, study_options: Mapping[str, Any], seed: int) -> Learner:
    method, method_options = method if _is_method_with_options(method) else (method, {})
    if isinstance(method, str):
        learner = Learner(label or method, method)
    else:
        learner = Learner(label or type(method).__name__, prepare_estimator(method, seed))
    _check_options_supported(method_options, [learner])
    user_options = {**study_options, **method_options}
    if learner.has_option("time_limit") and SEARCH_LIMITS.isdisjoint(user_options):
        learner = replace(learner, has_default_limit=True)
    # The study runs replicates in parallel, so each fit gets one thread.
    defaults = {"n_jobs": 1, "time_limit": DEFAULT_FIT_TIME_LIMIT, "seed": seed}
    return learner.with_supported_options(**(defaults | user_options))


def _is_method_with_options(method: Any) -> bool:
    return isinstance(method, tuple) and len(method) == 2 and isinstance(method[1], Mapping)


def _check_options_supported(options: Mapping[str, Any], learners: Sequence[Learner]) -> None:
    for option in options:
        if not any(learner.has_option(option) for learner in learners):
            names = ", ".join(learner.name for learner in learners)
            raise InputError(f"{option} is not an option of this study or of {names}.")


def _select_columns(selector: Selector, train: Sample) -> Selection:
    """Call `selector`, and validate its result: column indices, a mask or a `Selection`."""
    selection = selector(train)
    if not isinstance(selection, Selection):
        selection = Selection(selection, is_proven=True)
    columns = np.asarray(selection.columns)
    column_count = train.X.shape[1]
    if columns.dtype == bool and columns.shape == (column_count,):
        columns = np.flatnonzero(columns)
    if not columns.size:
        raise FitError("select returned no column.")
    if columns.dtype.kind not in "iu" or not 0 <= columns.min() <= columns.max() < column_count:
        raise InputError(
            f"select returned {selection.columns!r}; it must return indices below {column_count}."
        )
    return selection._replace(columns=np.unique(columns).tolist())


def _get_fit_state(fit: Fit) -> FitState:
    if fit.is_interrupted:  # the search caught Ctrl-C, which must stop the whole study
        raise KeyboardInterrupt
    is_proven = fit.solution is None or fit.solution.status in PROVEN_STATUSES
    return FitState.FITTED if fit.complete and is_proven else FitState.UNPROVEN
