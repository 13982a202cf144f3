"""Fitting a two-class linear method to each pair of classes, within one time limit."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np

from cutline.core.errors import FitError, InputError
from cutline.core.evaluation import count_errors
from cutline.core.fit import Fit
from cutline.core.formatting import format_list
from cutline.core.limits import divide_time_limit, get_seconds, replace_seconds
from cutline.core.notes import Note, Severity
from cutline.core.rule import LinearRule, PairwiseRule, list_class_pairs
from cutline.core.sample import Sample, check_two_classes
from cutline.core.statistics.fisher import compute_fisher_rule
from cutline.kernels.compilation import get_running_time
from cutline.pairwise.bound import combine_solutions

MAX_PAIRWISE_CLASSES = 100  # 4,950 pairs
MIN_PAIR_SECONDS = 1e-3  # after the deadline, a pair gets only its initial rule
# Options that refer to a positive class or to a single rule, unless they have their defaults.
TWO_CLASS_OPTIONS = (
    *("objective", "min_sensitivity", "min_specificity", "signs", "max_features"),
    *("start", "known_bound"),
)

type Pair = tuple[int, int]


def fit_pairwise(fit_function: Callable[..., Fit], sample: Sample, **options: Any) -> Fit:
    """Call `fit_function` on each pair of the classes of `sample`, and combine the rules."""
    if len(sample.classes) > MAX_PAIRWISE_CLASSES:
        raise InputError(
            f"One rule per pair takes at most {MAX_PAIRWISE_CLASSES} classes, but there are "
            f"{len(sample.classes):,}. Use the method fisher, qda or logistic."
        )
    defaults = {name: item.default for name, item in signature(fit_function).parameters.items()}
    _check_two_class_options(sample, options, defaults)
    time_limit = options.get("time_limit", defaults.get("time_limit"))
    fits = _fit_pairs(fit_function, sample, options, time_limit)
    rule = build_pairwise_rule([_get_linear_rule(fit) for fit in fits], sample)
    solutions = [fit.solution for fit in fits if fit.solution is not None]
    details: dict[str, Any] = {"pairs": [fit.details for fit in fits]} if fits[0].details else {}
    if any(fit.is_interrupted for fit in fits):
        details["status"] = "interrupted"
    return Fit(
        rule,
        _merge_notes(fits, sample),
        details,
        solution=combine_solutions(rule, solutions, sample)
        if len(solutions) == len(fits)
        else None,
        complete=all(fit.complete for fit in fits),
        pair_fits=tuple(fits),
    )


def build_pairwise_rule(rules: Sequence[LinearRule], sample: Sample) -> PairwiseRule:
    """A tied vote goes to the class with the largest total cost, then to the first such class."""
    class_costs = np.bincount(sample.class_indices, sample.row_cost)
    ranks = np.argsort(-class_costs, kind="stable").argsort()
    return PairwiseRule(
        np.array([rule.coef for rule in rules]),
        np.array([rule.intercept for rule in rules]),
        len(ranks) - 1 - ranks,
    )


def _check_two_class_options(
    sample: Sample, options: Mapping[str, Any], defaults: Mapping[str, Any]
) -> None:
    for name in TWO_CLASS_OPTIONS:
        value = options.get(name)
        if value is not None and not (np.isscalar(value) and value == defaults.get(name)):
            check_two_classes(sample.classes, f"The option {name}")


def _fit_pairs(
    fit_function: Callable[..., Fit], sample: Sample, options: Mapping[str, Any], time_limit: Any
) -> list[Fit]:
    """Give each pair an equal part of the remaining time, starting with the easiest pairs."""
    pairs = list_class_pairs(len(sample.classes))
    # An invalid limit is passed on unchanged, for `fit_function` to reject.
    total_seconds: Any = get_seconds(time_limit)
    is_timed = isinstance(total_seconds, Real) and float(total_seconds) > 0
    deadline = get_running_time() + total_seconds if is_timed else None
    queue = (
        sorted(pairs, key=lambda pair: _estimate_difficulty(sample, pair)) if is_timed else pairs
    )
    fits: dict[Pair, Fit] = {}
    for pair in queue:
        pair_options = dict(options)
        if deadline is not None:
            seconds = (deadline - get_running_time()) / (len(pairs) - len(fits))
            pair_limit = divide_time_limit(time_limit, len(pairs))
            pair_options["time_limit"] = replace_seconds(pair_limit, max(seconds, MIN_PAIR_SECONDS))
        if options.get("checkpoint") is not None:
            suffix = f".{pair[0] + 1}-{pair[1] + 1}"
            pair_options["checkpoint"] = os.fspath(options["checkpoint"]) + suffix
        try:
            fits[pair] = fit_function(sample.take_pair(*pair), **pair_options)
        except FitError as error:
            raise FitError(f"For {_format_pair(sample, pair)}: {error}") from error
        if fits[pair].is_interrupted:
            deadline = get_running_time()
    return [fits[pair] for pair in pairs]


def _estimate_difficulty(sample: Sample, pair: Pair) -> float:
    """Return the errors of Fisher's rule, with which the time of a search grows."""
    pair_sample = sample.take_pair(*pair)
    try:
        return count_errors(compute_fisher_rule(pair_sample), pair_sample)
    except FitError:
        return 0


def _get_linear_rule(fit: Fit) -> LinearRule:
    assert isinstance(fit.rule, LinearRule), "only linear methods are fitted by pairs"
    return fit.rule


def _merge_notes(fits: Sequence[Fit], sample: Sample) -> tuple[str, ...]:
    """Give each note once, and name its pairs unless all have it."""
    pairs_by_note: dict[str, list[Pair]] = defaultdict(list)
    for pair, fit in zip(list_class_pairs(len(sample.classes)), fits, strict=True):
        for note in dict.fromkeys(fit.notes):
            pairs_by_note[note].append(pair)
    return tuple(
        note if len(pairs) == len(fits) else _add_pairs_to_note(note, pairs, sample)
        for note, pairs in pairs_by_note.items()
    )


def _add_pairs_to_note(note: str, pairs: Sequence[Pair], sample: Sample) -> Note:
    label_pairs = [(sample.classes[first], sample.classes[second]) for first, second in pairs]
    noun = "pair" if len(pairs) == 1 else "pairs"
    text = f"For the {noun} {format_list(label_pairs)}: {note}"
    if isinstance(note, Note):
        return Note(note.code, text, note.severity, note.options)
    return Note("pair_note", text, Severity.INFO)


def _format_pair(sample: Sample, pair: Pair) -> str:
    return f"the pair {(sample.classes[pair[0]], sample.classes[pair[1]])!r}"
