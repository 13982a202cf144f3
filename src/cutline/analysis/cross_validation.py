"""The cross-validated error that accompanies a fitted rule."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from cutline.analysis.evaluated_fit import (
    CrossValidationEstimate,
    EvaluatedFit,
    OptionsByMethod,
    RateEstimate,
)
from cutline.analysis.progress import ProgressObserver
from cutline.core.defaults import ALL_CORES
from cutline.core.errors import InputError
from cutline.core.notes import Note
from cutline.core.sample import FREQUENCY_WEIGHTS
from cutline.methods import get_option_names

if TYPE_CHECKING:
    from cutline.studies.validation.result import Validation

# Each method's time budget is the larger of these seconds and this multiple of its fit's time.
MIN_BUDGET_SECONDS = 10.0
BUDGET_FACTOR = 2

INTERRUPTED_ESTIMATE = CrossValidationEstimate(
    "The run was interrupted before cross-validation ended.", is_interrupted=True
)
FREQUENCY_WEIGHTS_NOTE = Note(
    "frequency_weights_split",
    "Cross-validation splits a row of weight k as k observations, which underestimates the "
    "error unless the weights are frequencies.",
)


def add_cross_validation(
    results: Sequence[EvaluatedFit], options: OptionsByMethod, observer: ProgressObserver, seed: int
) -> list[EvaluatedFit]:
    """Return `results` with their estimates. After an interrupt, the rest are marked as such."""
    validated = [replace(result, cross_validation=INTERRUPTED_ESTIMATE) for result in results]
    if any(result.is_interrupted for result in results):
        return validated
    with suppress(KeyboardInterrupt):
        for index, result in enumerate(results):
            estimate = estimate_error(result, options[result.method], observer, seed)
            validated[index] = replace(result, cross_validation=estimate)
    return validated


def estimate_error(
    result: EvaluatedFit, options: Mapping[str, Any], observer: ProgressObserver, seed: int
) -> CrossValidationEstimate:
    """Run one cross-validation. The folds depend only on the data and `seed`, not on the method."""
    # Imported here to keep the studies off the start-up path of a plain fit.
    from cutline.studies.validation.cross_validation import validate

    fold_options = dict(options)
    if "n_jobs" in get_option_names(result.method):  # the folds run in turn, in this process
        fold_options.setdefault("n_jobs", ALL_CORES)
    selection = result.selection
    try:
        validation = validate(
            selection.full_sample if selection else result.dataset.sample,
            select=selection.selector if selection else None,
            method=(result.method, fold_options),
            repeats=1,
            seed=seed,
            budget=max(MIN_BUDGET_SECONDS, BUDGET_FACTOR * result.seconds),
            n_jobs=1,
            progress=partial(observer.report_fold, result.method),
        )
    except InputError as error:
        return CrossValidationEstimate(str(error))
    except MemoryError:
        return CrossValidationEstimate("Cross-validation ran out of memory.")
    errors = validation.methods[0]
    repetition = ", with the selection repeated in each fold" if selection else ""
    notes = _collect_notes(validation, result.method)
    return CrossValidationEstimate(
        validation.description + repetition,
        error_rate=RateEstimate(errors.error_rate, errors.error_rate_interval),
        weighted_error_rate=RateEstimate(errors.error, errors.interval),
        notes=notes,
        validation=errors,
        seed=seed,
        is_complete=all(note is FREQUENCY_WEIGHTS_NOTE for note in notes),
    )


def _collect_notes(validation: Validation, method: str) -> list[Note]:
    from cutline.studies.fit_status import build_fit_status_notes

    notes = [
        Note("cross_validation_fit_status", f"In cross-validation, {note}")
        for note in build_fit_status_notes(validation.methods[0].fit_status)
    ]
    if validation.replicates < validation.planned:
        text = (
            f"Cross-validation of {method} reached its time limit after "
            f"{validation.replicates} of {validation.planned} folds."
        )
        notes.append(Note("cross_validation_time_limit", text))
    if validation.weight_type == FREQUENCY_WEIGHTS:
        notes.append(FREQUENCY_WEIGHTS_NOTE)
    return notes
