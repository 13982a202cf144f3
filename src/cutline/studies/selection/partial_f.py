"""Stepwise selection: predictors enter and leave by the partial F test of Wilks' lambda."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from cutline.core.errors import FitError, OptionError
from cutline.core.formatting import format_list, quote_value
from cutline.core.sample import Sample
from cutline.core.validation import check_range
from cutline.studies.samples import make_study_sample
from cutline.studies.selection.partial_f_result import ENTERED, FORCED, REMOVED, Step, Stepwise
from cutline.studies.selection.predictors import Blocks, Predictors, Subset, make_predictors
from cutline.studies.selection.r_squared import LabelRegression

DEFAULT_P_ENTER = 0.05
DEFAULT_P_REMOVE = 0.10
LAMBDA_DIGITS = 10  # significant digits compared, so that rounding errors do not break ties

type Included = str | Sequence[str]


def stepwise(
    X: ArrayLike | Sample,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    weight_type: str | None = None,
    p_enter: float | None = None,
    p_remove: float | None = None,
    include: Included = (),
    blocks: Blocks | None = None,
) -> Stepwise:
    """Select predictors by stepwise discriminant analysis.

    Each step removes the least significant predictor if its p exceeds `p_remove`, and otherwise
    enters the most significant one if its p is below `p_enter`.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features), or Sample
        The observations. A `Sample` also supplies `y` and the weights.
    y : array-like of shape (n_samples,)
        Labels of two or more classes.
    sample_weight : array-like of shape (n_samples,), optional
    weight_type : {"sampling", "frequency"}, optional
        Whether the tests use the effective sample size, the default, or the sum of the weights.
    p_enter : float, default=0.05
    p_remove : float, optional
        At least `p_enter`. By default 0.10, or twice `p_enter` if that is larger.
    include : str or sequence of str
        Names of predictors that enter first and are never removed.
    blocks : dict, optional
        Columns that count as one predictor, such as `{"site": [2, 3]}`.

    Returns
    -------
    Stepwise
        The selected `predictors`, their `columns`, and the `steps`.

    Raises
    ------
    InputError
        If the data or an argument is invalid.

    Examples
    --------
    >>> import cutline
    >>> cutline.stepwise(cutline.paper_table("iris3")).steps[0].predictor
    'Petal.Length'
    """
    sample = make_study_sample(X, y, sample_weight, weight_type)
    predictors = make_predictors(sample, blocks)
    return make_partial_f_selector(predictors, p_enter, p_remove, include).run_selection(sample)


@dataclass(frozen=True, slots=True)
class PartialFSelector:
    predictors: Predictors
    p_enter: float
    p_remove: float
    forced: Subset

    def __call__(self, sample: Sample) -> list[int]:
        return self.select_nonempty(sample).columns

    def select_nonempty(self, sample: Sample) -> Stepwise:
        """Like `run_selection`, but raise `FitError` if no predictor is selected."""
        result = self.run_selection(sample)
        if not result.columns:
            raise FitError(
                f"Stepwise selection chose no predictor: none has p below {self.p_enter:g}."
            )
        return result

    def run_selection(self, sample: Sample) -> Stepwise:
        regression = LabelRegression(sample, self.predictors)
        steps = []
        subset: Subset = ()
        for action, predictor in self._iterate_steps(regression):
            previous, subset = subset, toggle_predictor(subset, predictor)
            test = regression.test_nested_subsets(*sorted((previous, subset), key=len))
            name = self.predictors.names[predictor]
            steps.append(Step(action, name, regression.compute_lambda(subset), *test))
        return Stepwise(
            predictors=self.predictors.get_names(subset),
            columns=self.predictors.get_columns(subset),
            candidate_count=len(self.predictors),
            p_enter=self.p_enter,
            p_remove=self.p_remove,
            steps=steps,
        )

    def _iterate_steps(self, regression: LabelRegression) -> Iterator[tuple[str, int]]:
        for predictor in self.forced:
            yield FORCED, predictor
        subset = self.forced
        visited = {subset}  # blocks of different sizes could otherwise cycle
        while step := self._choose_step(regression, subset):
            subset = toggle_predictor(subset, step[1])
            if subset in visited:
                return
            visited.add(subset)
            yield step

    def _choose_step(self, regression: LabelRegression, subset: Subset) -> tuple[str, int] | None:
        if len(subset) > len(self.forced):
            removals = zip(subset, *regression.test_removals(subset), strict=True)
            p_value, _, predictor = max(
                (_round_significant(p_value), -_round_significant(wilks_lambda), predictor)
                for predictor, wilks_lambda, p_value in removals
                if predictor not in self.forced
            )
            if p_value > self.p_remove:
                return REMOVED, predictor
        candidates = sorted(set(range(len(self.predictors))).difference(subset))
        if not candidates:
            return None
        additions = zip(candidates, *regression.test_additions(subset, candidates), strict=True)
        p_value, _, predictor = min(
            (_round_significant(p_value), _round_significant(wilks_lambda), predictor)
            for predictor, wilks_lambda, p_value in additions
        )
        return (ENTERED, predictor) if p_value < self.p_enter else None


def make_partial_f_selector(
    predictors: Predictors, p_enter: float | None, p_remove: float | None, include: Included
) -> PartialFSelector:
    """Validate the options of `stepwise`. None stands for a default."""
    p_enter = check_range("p_enter", DEFAULT_P_ENTER if p_enter is None else p_enter, 0, 1)
    if p_remove is None:
        p_remove = min(max(DEFAULT_P_REMOVE, 2 * p_enter), 1)
    if check_range("p_remove", p_remove, 0, 1) < p_enter:
        raise OptionError(
            f"p_remove is {p_remove:g}, which is below `p_enter`, {p_enter:g}: a predictor would "
            "be removed as soon as it entered.",
            "p_remove",
            "p_enter",
        )
    names = [include] if isinstance(include, str) else list(include)
    for name in names:
        if name not in predictors.names:
            raise OptionError(
                f"include names {quote_value(name)}, but the predictors are "
                f"{format_list(predictors.names)}.",
                "include",
            )
    forced = tuple(sorted(set(map(predictors.names.index, names))))
    return PartialFSelector(predictors, p_enter, float(p_remove), forced)


def toggle_predictor(subset: Subset, predictor: int) -> Subset:
    return tuple(sorted(set(subset) ^ {predictor}))


def _round_significant(value: float) -> float:
    return float(f"{value:.{LAMBDA_DIGITS}g}")
