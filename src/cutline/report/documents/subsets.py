"""The report content of `subsets`, `best_subsets` and `matryoshka`."""

import math
from dataclasses import replace

from cutline.core.formatting import format_number
from cutline.core.notes import Note
from cutline.core.results import Cell, ReportContent, ResultTable
from cutline.report.documents.content import build_content
from cutline.report.documents.formulation import (
    describe_constraints,
    describe_unvalidated_floor,
    format_objective_value,
)
from cutline.report.documents.sentences import describe_costs, format_method_name
from cutline.report.documents.study_sentences import (
    format_objective,
    format_rate_name,
)
from cutline.studies.fit_status import build_fit_status_notes
from cutline.studies.result_tables import RESAMPLING_NOTE, convert_to_percent, make_table
from cutline.studies.selection.all_subsets_result import Subsets
from cutline.studies.selection.best_subsets_result import BestSubsets, SelectedModel
from cutline.studies.selection.matryoshka_result import Matryoshka, SeparatingSet
from cutline.studies.selection.shinmura_layout import build_layout_record, format_layout_note
from cutline.studies.selection.stepwise import BY_WILKS
from cutline.studies.selection.subset_fits import ModelFit

MAX_LISTED_SUBSETS = 10
STOP_CLAUSES = {
    "time limit": "The search reached its time limit",
    "work limit": "The search reached its work limit",
    "node limit": "The search reached its node limit",
    "interrupted": "The search was interrupted",
    None: "Floating-point precision was insufficient",
}
SELECTION_BIAS_SENTENCE = (
    "The error of a subset that is chosen from these results is optimistically biased. "
    "Cross-validate with the selection inside the folds."
)


@build_content.register
def build_subsets_content(result: Subsets) -> ReportContent:
    title = "All subsets"
    if result.by:
        criterion = "Wilks' lambda" if result.by == BY_WILKS else "errors"
        title = f"Stepwise subsets, by {criterion}"
    records = [build_layout_record(result, model) for model in result.models]
    tables = [make_table(title, records, format_layout_note(result)), _build_legend_table(result)]
    if result.resamples:
        tables.append(_build_resampling_table(result))
    tables.append(_build_sizes_table(result))
    notes = build_fit_status_notes(*result.list_all_fit_statuses())
    return ReportContent(title, _build_subsets_summary(result), tables, notes)


@build_content.register
def build_best_subsets_content(result: BestSubsets) -> ReportContent:
    best = min(result.models, key=lambda model: model.objective_value)
    qualifier = "" if result.optimal else " found"
    objective = _format_best_value(result, best)
    summary = [
        f"Of the subsets of up to {len(result.models):,} of {result.predictor_count:,} predictors, "
        f"the smallest{qualifier} with the {objective}, is {', '.join(best.predictors)}.",
        *describe_constraints(result.formulation, result.features),
        *describe_costs(result.classes, result.costs),
        *describe_unvalidated_floor(result.formulation),
        _format_proof_status(result),
        SELECTION_BIAS_SENTENCE,
    ]
    note = "The lower bound holds for every rule with that many predictors. Other subsets may tie."
    return ReportContent("Best subsets", summary, [replace(result.tidy(), note=note)])


@build_content.register
def build_matryoshka_content(result: Matryoshka) -> ReportContent:
    tables = []
    if result.models:
        note = (
            "Permuted size is the median size of the set with this number under permuted labels; "
            "it is empty if most permutations have fewer sets. As extreme counts the permutations "
            "whose set is no larger."
        )
        tables.append(replace(result.tidy(), note=note))
    notes = []
    if result.undecided:
        text = (
            f"{STOP_CLAUSES[None]} for {result.undecided:,} candidate sets. They count as not "
            "separating, so a set may not be minimal, or the rest may still separate."
        )
        notes.append(Note("undecided_sets", text))
    return ReportContent("Matryoshka split", _build_matryoshka_summary(result), tables, notes)


def _build_subsets_summary(result: Subsets) -> list[str]:
    summary = [_format_fewest_errors(result), *describe_costs(result.classes, result.costs)]
    summary += describe_constraints(result.formulation, result.features)
    summary += describe_unvalidated_floor(result.formulation)
    if all(model.optimal for model in result.models) and result.formulation.minimizes_errors:
        summary.append(f"Every count of {result.methods[0]} is the proven minimum.")
    if result.separating:
        summary.append(_format_separating_subsets(result.separating))
    if result.resamples:
        summary += _build_lowest_mean_sentences(result, "m2", "M2")
        out_of_bag_name = f"out-of-bag {format_rate_name(result.costs)}"
        summary += _build_lowest_mean_sentences(result, "out_of_bag", out_of_bag_name)
    summary.append(SELECTION_BIAS_SENTENCE)
    return summary


def _format_fewest_errors(result: Subsets) -> str:
    """Name the best fit over all methods. Ties go to the smaller subset, then the first method."""
    candidates = [
        (method, model)
        for method in result.methods
        for model in result.best_of_each_size(method)
        if not model.fits[method].has_failed
    ]
    method, model = min(
        candidates, key=lambda pair: (pair[1].fits[pair[0]].objective_value, pair[1].size)
    )
    return (
        f"Of {len(result.models):,} subsets, the smallest with the "
        f"{_format_best_value(result, model.fits[method])}, is {', '.join(model.predictors)}. "
        f"Method: {format_method_name(method)}."
    )


def _format_best_value(result: Subsets | BestSubsets, fit: ModelFit | SelectedModel) -> str:
    if not result.formulation.minimizes_errors:
        return f"best objective, {format_objective_value(result.formulation, fit.objective_value)}"
    counts = f"{format_number(fit.errors)} of {format_number(result.total)}"
    return f"{format_objective(result.costs)}, {counts}"


def _build_lowest_mean_sentences(result: Subsets, statistic: str, name: str) -> list[str]:
    """Name the minimum over all methods of `statistic`, a field of `MeanErrors`, if it has one."""
    candidates = [
        (getattr(means, statistic), model, method)
        for model in reversed(result.models)  # ties go to the smaller subset
        for method, means in model.resampled.items()
        if means.fit_status.has_successful_fit and not math.isnan(getattr(means, statistic))
    ]
    if not candidates:
        return []
    rate, model, method = min(candidates, key=lambda candidate: candidate[0])
    return [
        f"The lowest {name}, {100 * rate:.2f} %, is that of {format_method_name(method)} with "
        f"{', '.join(model.predictors)}."
    ]


def _format_separating_subsets(separating: list[list[str]]) -> str:
    entries = [", ".join(names) for names in separating[:MAX_LISTED_SUBSETS]]
    if len(separating) > MAX_LISTED_SUBSETS:
        entries.append(f"and {len(separating) - MAX_LISTED_SUBSETS:,} more")
    return f"The minimal subsets that separate the classes are: {'; '.join(entries)}."


def _build_legend_table(result: Subsets) -> ResultTable:
    numbers = sorted({number for model in result.models for number in model.numbers})
    rows: list[list[Cell]] = [[number, result.predictors[number - 1]] for number in numbers]
    return ResultTable("Predictors", ("Number", "Name"), rows)


def _build_sizes_table(result: Subsets) -> ResultTable:
    rows: list[list[Cell]] = [
        [model.size, ", ".join(model.predictors), model.first_fit.objective_value]
        for model in result.best_of_each_size()
    ]
    title = "Fewest errors of each size"
    if not result.formulation.minimizes_errors:
        title = f"Best of each size: {result.formulation.objective_name}"
    return ResultTable(title, ("Size", "Predictors", result.methods[0]), rows)


def _build_resampling_table(result: Subsets) -> ResultTable:
    records = []
    for model in result.models:
        record: dict[str, Cell] = {"Predictors": model.label}
        for method, means in model.resampled.items():
            record[f"{method} M1"] = convert_to_percent(means.m1)
            record[f"{method} M2"] = convert_to_percent(means.m2)
            record[f"{method} out-of-bag"] = convert_to_percent(means.out_of_bag)
        records.append(record)
    title = f"{result.resamples:,} resamples: {format_rate_name(result.costs)}, %"
    return make_table(title, records, RESAMPLING_NOTE)


def _format_proof_status(result: BestSubsets) -> str:
    unproven_sizes = [model.size for model in result.models if not model.optimal]
    if not unproven_sizes:
        return "Proven for every size: no other subset of that size does better."
    return (
        f"Not proven for {len(unproven_sizes):,} of the sizes, the first being "
        f"{unproven_sizes[0]:,}. {STOP_CLAUSES[result.stopped]}, so these have the best subset "
        "found and a lower bound."
    )


def _build_matryoshka_summary(result: Matryoshka) -> list[str]:
    stop_clause = STOP_CLAUSES[result.stopped]
    if not result.models and result.stopped:
        return [f"{stop_clause} before it found a separating set."]
    if not result.models:
        return [
            "All the predictors together do not separate the classes, so no subset does. Search "
            "for the best subsets, which have the fewest errors, instead."
        ]
    summary = [_format_set_sizes(result)]
    if not result.ended:
        summary.append(f"{stop_clause}, so the other {len(result.rest):,} may contain more sets.")
    elif result.rest:
        summary.append(f"The predictors in no set ({len(result.rest):,}) do not separate them.")
    if result.models[0].shuffled_sizes:
        summary.append(_format_permutation_comparison(result.models[0]))
    if result.shuffled_sets:
        summary.append(f"Sets in one full split of permuted labels: {result.shuffled_sets:,}.")
    if result.stopped and result.ended:
        summary.append(f"{stop_clause} before the last permutation.")
    if result.predictor_count >= result.rows_used - 1:
        summary.append(
            f"With this many predictors for {result.rows_used:,} observations, nearly any labels "
            "are separable. Only a set that is much smaller than its permuted size is evidence."
        )
    return summary


def _format_set_sizes(result: Matryoshka) -> str:
    sizes = [model.size for model in result.models]
    size_range = f"{min(sizes):,}"
    if min(sizes) < max(sizes):
        size_range += f" to {max(sizes):,}"
    set_count = f"{len(sizes):,} disjoint sets" if len(sizes) > 1 else "one set"
    return (
        f"The {result.predictor_count:,} predictors give {set_count} of size {size_range}. Each "
        "separates the classes, and none of its proper subsets does."
    )


def _format_permutation_comparison(first: SeparatingSet) -> str:
    outcome = f"need {first.shuffled_size}" if first.shuffled_size else "are not separable"
    return (
        f"The first set has size {first.size:,}, where permuted labels typically {outcome}; "
        f"{first.extreme_count:,} of {len(first.shuffled_sizes):,} permutations had a set as small."
    )
