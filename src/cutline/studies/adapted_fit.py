"""Objectives and constraints for the methods that do not solve for them.

Youden's index becomes class costs, `max_features` a forward selection, and a floor a threshold.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from cutline.core.errors import OptionError
from cutline.core.fit import Fit
from cutline.core.formatting import format_list
from cutline.core.formulation import YOUDEN, Formulation, make_formulation
from cutline.core.notes import Note
from cutline.core.rule import Rule
from cutline.core.sample import Sample
from cutline.core.statistics.pooling import PooledModel
from cutline.studies.floor_threshold import fit_with_floor
from cutline.studies.selection.predictors import make_predictors
from cutline.studies.selection.stepwise import FORWARD, StepwiseSelector

# The axis over the features in each array of a rule.
_FEATURE_AXES = {"coef": -1, "means": -1, "whiteners": -2}


def fit_adapted(
    fit_function: Callable[..., Fit], adapted_names: Collection[str], sample: Sample, **options: Any
) -> Fit:
    """Call `fit_function`, and apply around it those of `options` that are in `adapted_names`."""
    adapted_options = {name: options.pop(name) for name in adapted_names if name in options}
    formulation = make_formulation(sample, **adapted_options)
    if options.get("priors") is not None and formulation.objective == YOUDEN:
        raise OptionError(
            "objective is 'youden', which sets equal priors; omit `priors`.", "objective", "priors"
        )
    fit_sample = partial(_fit_selected_predictors, fit_function, options, formulation)
    if formulation.floor is None:
        return fit_sample(sample)
    return fit_with_floor(fit_sample, sample, formulation.floor)


def _fit_selected_predictors(
    fit_function: Callable[..., Fit],
    options: dict[str, Any],
    formulation: Formulation,
    sample: Sample,
) -> Fit:
    blocks = sample.list_predictor_columns()
    if formulation.max_features is None or formulation.max_features >= len(blocks):
        return _fit_objective(fit_function, options, formulation, sample)
    predictors = make_predictors(sample, {str(block[0]): block for block in blocks})
    present = sample.take_rows(sample.weight > 0)
    columns = StepwiseSelector(FORWARD, formulation.max_features, predictors, None)(present)
    selected = sample.take_columns(columns)
    if options.get("signs") is not None:
        signs = make_formulation(sample, signs=options["signs"]).take_columns(columns).signs
        options = options | {"signs": signs}
    fit = _fit_objective(fit_function, options, formulation, selected)
    note = Note(
        "forward_selection",
        f"Selected by forward steps on Wilks' lambda: {format_list(selected.features)}.",
    )
    return replace(
        fit.remove_solution(),
        rule=_embed_rule(fit.rule, columns, len(sample.features)),
        notes=(note, *fit.notes),
        details=fit.remove_solution().details | {"columns": columns},
        pooled_model=fit.pooled_model and _embed_model(fit.pooled_model, columns, sample),
        subset_fit=fit,
    )


def _fit_objective(
    fit_function: Callable[..., Fit],
    options: dict[str, Any],
    formulation: Formulation,
    sample: Sample,
) -> Fit:
    if formulation.objective != YOUDEN:
        return fit_function(sample, **options)
    weighted_sample = formulation.apply_objective(sample)
    # Only the ratio is prescribed. The total stays, so that a penalty keeps its strength.
    factor = float(sample.weight.sum() / weighted_sample.row_cost.sum())
    negative_cost, positive_cost = (factor * cost for cost in weighted_sample.costs)
    fit = fit_function(replace(sample, costs=(negative_cost, positive_cost)), **options)
    return fit.remove_solution().record_score_shift(math.log(positive_cost / negative_cost))


def _embed_model(model: PooledModel, columns: list[int], sample: Sample) -> PooledModel:
    """Express a model on `columns` as one on all the features, of which the others are excluded."""
    whitener = np.zeros((len(sample.features), model.whitener.shape[1]))
    whitener[columns] = model.whitener
    masks = (~sample.positive, sample.positive)
    means = np.array([np.average(sample.X, axis=0, weights=sample.weight * mask) for mask in masks])
    means[:, columns] = model.means
    return model._replace(means=means, whitener=whitener)


def _embed_rule(rule: Rule, columns: list[int], feature_count: int) -> Rule:
    """Express a rule on `columns` as one on all the features."""
    arrays: dict[str, Any] = {}
    for field in fields(rule):
        if field.name in _FEATURE_AXES:
            axis = _FEATURE_AXES[field.name]
            values = np.moveaxis(getattr(rule, field.name), axis, 0)
            embedded = np.zeros((feature_count, *values.shape[1:]))
            embedded[columns] = values
            arrays[field.name] = np.ascontiguousarray(np.moveaxis(embedded, 0, axis))
    return replace(rule, **arrays)
