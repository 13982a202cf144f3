"""Stepwise selection on a data set, before a method is fitted to the chosen predictors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cutline.core.columns.table import NameIndex
from cutline.core.errors import FitError, OptionError
from cutline.core.sample import Sample
from cutline.studies.samples import reweight_sample
from cutline.studies.selection.partial_f import PartialFSelector, make_partial_f_selector
from cutline.studies.selection.partial_f_result import Stepwise
from cutline.studies.selection.predictors import Blocks, make_predictors
from cutline.tables.dataset import Dataset


class PredictorSelection(NamedTuple):
    result: Stepwise
    # What cross-validation needs to repeat the selection in each fold.
    selector: PartialFSelector
    full_sample: Sample


def parse_predictor_names(dataset: Dataset, texts: Sequence[str]) -> list[str]:
    """Return the predictors in comma-separated lists of names, matched as column names are."""
    names = [predictor.column for predictor in dataset.coding.predictors]
    lookup = NameIndex(f"The list of predictors in {dataset.source}", names)
    return [names[index] for index in lookup.parse_name_lists(texts)]


def select_stepwise(
    dataset: Dataset,
    blocks: Blocks,
    p_enter: float | None,
    p_remove: float | None,
    include: Sequence[str],
) -> tuple[Dataset, PredictorSelection]:
    """Return `dataset` with its rows but only the selected predictors, and the selection."""
    sample = dataset.sample
    predictors = make_predictors(sample, blocks)
    selector = make_partial_f_selector(predictors, p_enter, p_remove, include)
    try:
        result = selector.select_nonempty(reweight_sample(sample, sample.weight))
    except FitError as error:
        message = f"{error} Raise `p_enter`, or name a predictor in `include`."
        raise OptionError(message, "p_enter", "include") from None
    selected = (item for item in dataset.coding.predictors if item.column in result.predictors)
    reduced = replace(
        dataset,
        sample=sample.take_columns(result.columns),
        coding=replace(dataset.coding, predictors=tuple(selected)),
        unlabelled=dataset.unlabelled[:, result.columns],
    )
    return reduced, PredictorSelection(result, selector, sample)
