"""Fitting several methods to one data set."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cutline.analysis.evaluated_fit import EvaluatedFit, OptionsByMethod, evaluate_method
from cutline.analysis.progress import ProgressObserver
from cutline.core.errors import FitError
from cutline.core.fit import Fit
from cutline.methods import FISHER, METHODS, MNM, SCORECARD, get_fit_function
from cutline.tables.dataset import Dataset

NOT_STARTED_REASON = "The run was interrupted before it was fitted."
TWO_GROUPS_REASON = "It needs two groups; select them with --groups or --positive."
REFERENCE_TIME_LIMIT = 2.0  # seconds for each rule that is fitted only to be marked in a plot
MAX_ROWS_FOR_ALL_REFERENCES = 5000


class Comparison(NamedTuple):
    results: list[EvaluatedFit]
    failures: dict[str, str]  # the reason for each method that has no rule

    @property
    def has_skipped_methods(self) -> bool:
        return NOT_STARTED_REASON in self.failures.values()


def compare_methods(
    dataset: Dataset, options: OptionsByMethod, observer: ProgressObserver
) -> Comparison:
    """Fit each method in `options`. An interrupt keeps the results so far, if there are any."""
    results: list[EvaluatedFit] = []
    failures = dict.fromkeys(options, NOT_STARTED_REASON)
    try:
        for method_number, method in enumerate(options, 1):
            observer.report_method(method, method_number, len(options))
            if METHODS[method].multiclass is None and not dataset.sample.is_binary:
                failures[method] = TWO_GROUPS_REASON
                continue
            try:
                results.append(evaluate_method(method, dataset, options[method], observer))
            except FitError as error:
                failures[method] = str(error)
                continue
            del failures[method]
            if results[-1].is_interrupted:
                break
    except KeyboardInterrupt:
        if not results:
            raise
    if not results:
        raise FitError(" ".join(describe_failures(failures)))
    return Comparison(results, failures)


def describe_failures(failures: dict[str, str]) -> list[str]:
    return [f"No {method} rule: {reason}" for method, reason in failures.items()]


def fit_reference_rules(
    results: Sequence[EvaluatedFit], options: OptionsByMethod
) -> dict[str, Fit]:
    """Fit the further rules that the plot of coefficient space marks, until an interrupt."""
    fits = {}
    with suppress(KeyboardInterrupt):
        for method in _select_reference_methods(results):
            with suppress(FitError):
                fit_function = get_fit_function(method)
                fits[method] = fit_function(results[0].dataset.sample, **options[method])
                if fits[method].is_interrupted:
                    break
    return fits


def _select_reference_methods(results: Sequence[EvaluatedFit]) -> list[str]:
    sample = results[0].dataset.sample
    has_plot = sample.is_binary and len(sample.features) == 2 and not np.isnan(sample.X).any()
    if not has_plot or any(result.is_interrupted for result in results):
        return []
    if len(results) > 1:
        methods = [MNM]  # the plot outlines the optimal cell
    elif len(sample.X) > MAX_ROWS_FOR_ALL_REFERENCES:
        methods = [MNM, FISHER]
    else:
        methods = [method for method in METHODS if method != SCORECARD]  # a card is not a line
    fitted_methods = {result.method for result in results}
    return [method for method in methods if method not in fitted_methods]
