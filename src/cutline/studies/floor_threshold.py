"""Meet a floor on sensitivity or specificity by moving only a rule's threshold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.fit import Fit
from cutline.core.formulation import Floor
from cutline.core.notes import Note, Severity
from cutline.core.rule import LinearRule, QuadraticRule
from cutline.core.sample import Sample
from cutline.studies.validation.splits import KFOLD, make_splits

THRESHOLD_FOLDS = 5
_SPLIT_SEED = 0
_TIE_RTOL = 1e-9  # of the largest score; no threshold is placed between closer scores


def fit_with_floor(fit_sample: Callable[[Sample], Fit], sample: Sample, floor: Floor) -> Fit:
    """Fit, and set the threshold so that both out-of-fold and training scores meet `floor`."""
    fit = fit_sample(sample)
    sample = sample.take_rows(sample.weight > 0)
    scores = fit.rule.scores(sample.X)
    shift = _compute_shift(sample, scores, floor)
    if fit.is_interrupted:
        return _shift_fit(fit, shift)
    try:
        held_out, held_out_scores = _score_out_of_fold(fit_sample, sample, scores)
    except InputError as error:
        text = f"The threshold is set from training scores, which overstate the {floor.metric}."
        note = Note("threshold_from_training", f"{text} {error}", Severity.WARNING)
    else:
        select_safer = max if floor.class_index else min
        shift = select_safer(shift, _compute_shift(held_out, held_out_scores, floor))
        text = f"The threshold is set from out-of-fold scores, to meet the {floor.metric} floor."
        note = Note("threshold_from_folds", text)
    return _shift_fit(replace(fit, notes=(*fit.notes, note)), shift)


def _score_out_of_fold(
    fit_sample: Callable[[Sample], Fit], sample: Sample, full_scores: Floats
) -> tuple[Sample, Floats]:
    """Return the held-out rows of all folds, and their scores on the scale of `full_scores`."""
    splits = make_splits(sample, KFOLD, _SPLIT_SEED, repeats=1, default_folds=THRESHOLD_FOLDS)
    rows, weights, scores = [], [], []
    for index in range(len(splits)):
        train_weight, test_weight = splits[index]
        fit = fit_sample(splits.make_training_sample(sample, train_weight))
        if fit.is_interrupted:
            raise KeyboardInterrupt
        test_rows = np.flatnonzero(test_weight)
        rows.append(test_rows)
        weights.append(test_weight[test_rows])
        scores.append(_match_scale(fit.rule.scores(sample.X), full_scores)[test_rows])
    held_out = replace(sample.take_rows(np.concatenate(rows)), weight=np.concatenate(weights))
    return held_out, np.concatenate(scores)


def _match_scale(scores: Floats, reference: Floats) -> Floats:
    """Give `scores` the mean and spread of `reference`, as a rule's scale may be arbitrary."""
    factor = reference.std() / scores.std() if np.ptp(scores) else 0.0
    return np.asarray(reference.mean() + factor * (scores - scores.mean()))


def _compute_shift(sample: Sample, scores: Floats, floor: Floor) -> float:
    """Return the constant to add to `scores` that meets `floor` with the fewest other errors."""
    orientation = 1 if floor.class_index else -1
    margins = orientation * scores
    is_capped = floor.find_capped_rows(sample)
    order = margins[is_capped].argsort()
    missed_weights = sample.weight[is_capped][order].cumsum()
    missed_count = missed_weights.searchsorted(float(floor.compute_weight_cap(sample)), "right")
    lowest_correct = margins[is_capped][order][min(int(missed_count), len(order) - 1)]
    scale = float(np.abs(margins).max()) or 1.0
    lower_margins = margins[margins < lowest_correct - _TIE_RTOL * scale]
    next_lower = lower_margins.max() if len(lower_margins) else lowest_correct - scale
    return -orientation * float(lowest_correct + next_lower) / 2


def _shift_fit(fit: Fit, shift: float) -> Fit:
    rule = fit.rule
    if isinstance(rule, LinearRule):
        rule = replace(rule, intercept=rule.intercept + shift)
    else:
        assert isinstance(rule, QuadraticRule)
        rule = replace(rule, constant=rule.constant + shift)
    subset_fit = fit.subset_fit and _shift_fit(fit.subset_fit, shift)
    return replace(fit.remove_solution(), rule=rule, subset_fit=subset_fit).record_score_shift(
        shift
    )
