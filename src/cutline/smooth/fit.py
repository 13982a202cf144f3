"""The smooth method: cross-validate the candidates, refit the good ones, and average them."""

from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.fit import Fit
from cutline.core.formulation import Signs, make_formulation
from cutline.core.notes import Note
from cutline.core.sample import Sample
from cutline.core.statistics.collinearity import ColumnPartition
from cutline.core.statistics.priors import build_constant_rule
from cutline.smooth.candidates import CANDIDATES, TrainingSet
from cutline.smooth.design import Design, build_design
from cutline.smooth.folds import assign_folds, select_tuning_rows

# Each cross-validated error multiplies a candidate's weight by exp(-ERROR_DECAY_RATE). Selecting
# the single best candidate would follow the noise of the folds.
ERROR_DECAY_RATE = 0.2
MIN_RELATIVE_WEIGHT = 0.1  # a candidate with less, relative to the best, is not refitted
# Above this many rows the candidates differ little in variance, so only the best is refitted.
MAX_AVERAGING_ROWS = 20_000

SINGLE_GROUP_NOTE = Note(
    "single_group",
    "All observations are in one group, so the loss could not be tuned by cross-validation. "
    "The rule averages the candidates with their default weights.",
)


class Tuning(NamedTuple):
    """The result of the inner cross-validation, with an entry for each of `CANDIDATES`."""

    path: Floats  # coefficients, averaged over the folds
    weights: Floats  # relative to the largest
    fold_count: int


def fit_smooth(sample: Sample, *, signs: Signs | None = None) -> Fit:
    """Fit a linear rule by a smoothed, regularized 0-1 loss, tuned by inner cross-validation."""
    formulation = make_formulation(sample, signs=signs)
    design, standardization = build_design(sample)
    columns = standardization.columns
    column_signs = np.zeros(design.rows.shape[1])
    if formulation.signs is not None:
        column_signs[1 : 1 + len(columns)] = np.take(formulation.signs, columns)

    tuning = cross_validate_candidates(select_tuning_rows(design), column_signs, len(columns))
    weights = _truncate_weights(tuning.weights, len(design.rows))
    training_set = TrainingSet(design, design.costs, column_signs, len(columns))
    coef = np.zeros(len(column_signs))
    for index in np.flatnonzero(weights):
        refitted = training_set.fit_candidate(CANDIDATES[index], tuning.path, tuning.path[index])
        coef += weights[index] * _normalize_scores(design, refitted)

    feature_count = len(sample.features)
    if coef.any():
        rule = standardization.build_rule(_normalize_scores(design, coef), feature_count)
    else:
        rule = build_constant_rule(feature_count, 0.0)
    constant_columns = np.delete(np.arange(feature_count), columns)
    notes = ColumnPartition(columns, constant_columns, {}).build_notes(sample.features)
    if tuning.fold_count == 0:
        notes += (SINGLE_GROUP_NOTE,)
    return Fit(rule, notes, _build_details(weights, tuning.fold_count))


def cross_validate_candidates(design: Design, signs: Floats, feature_count: int) -> Tuning:
    """Weight each candidate by its prior weight and its cost on held-out observations."""
    held_out_costs = assign_folds(design) * design.costs
    error_costs = np.zeros(len(CANDIDATES))
    paths = []
    for costs in held_out_costs:
        path = TrainingSet(design, design.costs - costs, signs, feature_count).fit_path()
        error_costs += (path @ design.rows.T <= 0) @ costs
        paths.append(path)
    if not paths:
        paths.append(TrainingSet(design, design.costs, signs, feature_count).fit_path())

    # Unequal costs make the totals noisier, so an error is measured by its cost-weighted mean cost.
    cost_per_error = np.average(design.costs / design.counts, weights=design.costs)
    excess_errors = (error_costs - error_costs.min()) / cost_per_error
    weights = np.exp(-ERROR_DECAY_RATE * excess_errors)
    weights *= [candidate.prior_weight for candidate in CANDIDATES]
    return Tuning(np.mean(paths, axis=0), weights / weights.max(), len(held_out_costs))


def _truncate_weights(weights: Floats, row_count: int) -> Floats:
    """Return weights that sum to 1, with 0 for the candidates that are not worth refitting."""
    if row_count > MAX_AVERAGING_ROWS:
        is_kept = np.arange(len(weights)) == weights.argmax()
    else:
        is_kept = weights >= MIN_RELATIVE_WEIGHT
    return np.where(is_kept, weights, 0) / weights[is_kept].sum()


def _normalize_scores(design: Design, coef: Floats) -> Floats:
    """Scale `coef` to a mean absolute score of 1 on `design`, unless all scores are 0."""
    mean_score = np.abs(design.rows @ coef) @ design.costs / design.costs.sum()
    return coef / mean_score if mean_score > 0 else coef


def _build_details(weights: Floats, fold_count: int) -> dict[str, Any]:
    candidates = [
        {"shape": candidate.shape, "penalty": candidate.penalty, "weight": weight}
        for candidate, weight in zip(CANDIDATES, weights.tolist(), strict=True)
    ]
    return {"inner_folds": fold_count, "candidates": candidates}
