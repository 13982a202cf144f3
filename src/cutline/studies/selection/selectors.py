"""The options of predictor selection inside a study, and the selectors that they specify."""

from dataclasses import dataclass, replace
from typing import Any

from cutline.core.errors import OptionError
from cutline.core.sample import Sample, check_two_classes
from cutline.core.validation import check_choice, check_integer
from cutline.studies.learners import DEFAULT_FIT_TIME_LIMIT, Learner, Selector
from cutline.studies.selection.partial_f import Included, make_partial_f_selector
from cutline.studies.selection.predictors import Blocks, make_predictors
from cutline.studies.selection.stepwise import (
    BACKWARD,
    BY_ERRORS,
    BY_WILKS,
    CRITERIA,
    DIRECTIONS,
    StepwiseSelector,
    check_backward_size,
)

BEST_SUBSET = "best"
STEPWISE = "stepwise"
SELECTIONS = (STEPWISE, *DIRECTIONS, BEST_SUBSET)


@dataclass(frozen=True, slots=True)
class SelectionOptions:
    """The keywords of `validate` with the same names."""

    select: str | Selector | None = None
    by: str | None = None
    size: int | None = None
    blocks: Blocks | None = None
    p_enter: float | None = None
    p_remove: float | None = None
    include: Included = ()

    def __post_init__(self) -> None:
        if self.select != STEPWISE:
            check_no_stepwise_options(self.p_enter, self.p_remove, self.include)
        if self.select in (None, STEPWISE) or callable(self.select):
            for name, value in (("by", self.by), ("size", self.size)):
                if value is not None:
                    raise OptionError(f"{name} needs a forward, backward or best selection.", name)
            return
        check_choice("select", self.select, SELECTIONS)
        check_choice("by", self.by or BY_WILKS, CRITERIA)
        if self.select == BEST_SUBSET and self.by == BY_WILKS:
            raise OptionError("by is 'wilks', but the best subset is selected by errors.", "by")


def check_no_stepwise_options(
    p_enter: float | None, p_remove: float | None, include: Included
) -> None:
    for name, value in (("p_enter", p_enter), ("p_remove", p_remove), ("include", include or None)):
        if value is not None:
            raise OptionError(f"{name} needs `select` stepwise.", name, "select")


def attach_selectors(
    learners: list[Learner], sample: Sample, options: SelectionOptions, seed: int
) -> list[Learner]:
    """Return learners that repeat the selection on each sample that they are trained on."""
    select = options.select
    if not isinstance(select, str):
        return [replace(learner, selector=select) for learner in learners]
    predictors = make_predictors(sample, options.blocks)
    size = options.size
    if size is not None:
        size = check_integer("size", size, 1, len(predictors))
    if select == BACKWARD:
        check_backward_size(sample)

    if select == BEST_SUBSET or options.by == BY_ERRORS:
        check_two_classes(sample.classes, "Selection by errors")

    selector: Selector
    if select == STEPWISE:
        selector = make_partial_f_selector(
            predictors, options.p_enter, options.p_remove, options.include
        )
    elif select == BEST_SUBSET:
        from cutline.studies.selection.best_selection import BestSubsetSelector

        time_limit = _get_first_option(learners, "time_limit", DEFAULT_FIT_TIME_LIMIT)
        node_limit = _get_first_option(learners, "node_limit", None)
        selector = BestSubsetSelector(size, predictors, seed, time_limit, node_limit)
    elif options.by == BY_ERRORS:  # each learner follows its own errors
        return [
            replace(learner, selector=StepwiseSelector(select, size, predictors, learner))
            for learner in learners
        ]
    else:
        selector = StepwiseSelector(select, size, predictors, None)
    return [replace(learner, selector=selector) for learner in learners]


def _get_first_option(learners: list[Learner], name: str, default: Any) -> Any:
    return next((learner.options[name] for learner in learners if name in learner.options), default)
