"""The part of `compare` that recommends a rule by its cross-validated error."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from cutline.analysis.ranking import Ranking
from cutline.core.formatting import format_percent
from cutline.core.results import Cell, ResultTable
from cutline.report.documents.metrics import (
    INTERVAL_HEADINGS,
    MIN_SHOWN_P_VALUE,
    convert_to_cell,
    format_estimate,
    format_p_value,
)
from cutline.report.documents.sentences import format_class_label, format_method_name
from cutline.studies.validation.result import MethodValidation

P_VALUE_DECIMALS = 3
RANKED_METRICS = {"sensitivity": "Sensitivity %", "specificity": "Specificity %", "auc": "AUC"}


def describe_ranking(ranking: Ranking) -> Iterator[str]:
    """Yield the recommendation, and its significance against the others and the majority class."""
    best = _list_validations(ranking)[0]
    name = format_method_name(best.method)
    error = format_estimate("error_rate", ranking.errors[0])
    measure = f"cross-validated {_get_measure_name(ranking)}"
    if not ranking.differences:
        yield f"The {measure} of {name} is {error}."
    elif has_recommendation(ranking):
        yield f"Use {name}: it has the lowest {measure}, {error}."
    else:
        yield f"No rule is recommended. The lowest {measure} is {error}, by {name}."
    yield describe_majority_rule(ranking)
    if ranking.differences:
        yield _describe_significance(ranking)


def has_recommendation(ranking: Ranking) -> bool:
    """Whether the best method has a lower error than the rule that ignores the predictors."""
    return ranking.majority_difference.difference < 0


def build_ranking_table(ranking: Ranking) -> ResultTable:
    validations = _list_validations(ranking)
    keys = [key for key in RANKED_METRICS if key in validations[0].metrics]
    p_values = [None, *(_convert_p_value(pair.p_value) for pair in ranking.differences)]
    rows: list[list[Cell]] = []
    for validation, error, p_value in zip(validations, ranking.errors, p_values, strict=True):
        rates = (error.estimate, *error.interval)
        errors = [convert_to_cell("error_rate", rate) for rate in rates]
        others = [convert_to_cell(key, validation.metrics[key].estimate) for key in keys]
        rows.append([validation.method, *errors, p_value, *others])
    majority = ranking.majority_difference
    majority_cells = [convert_to_cell("error_rate", ranking.majority_error), None, None]
    rows.append(
        [f"({majority.second})", *majority_cells, _convert_p_value(majority.p_value)]
        + [None] * len(keys)
    )
    error_heading = f"{_get_measure_name(ranking).capitalize()} %"
    columns = [
        "Method",
        error_heading,
        *INTERVAL_HEADINGS,
        "p",
        *(RANKED_METRICS[key] for key in keys),
    ]
    note = (
        "All methods have the same folds, and a tie goes to the higher AUC. p tests the difference "
        "from the first method, and is not adjusted for multiple comparisons. The lowest of "
        "several errors is itself optimistic."
    )
    return ResultTable("Cross-validated ranking", columns, rows, note)


def build_ranking_json(ranking: Ranking) -> dict[str, Any]:
    return {
        "ranking": [validation.method for validation in _list_validations(ranking)],
        "recommended": ranking.best.method if has_recommendation(ranking) else None,
        "differences": list(map(asdict, ranking.differences)),
        "majority": {
            "class": ranking.best.dataset.sample.classes[ranking.majority_class_index],
            "error": ranking.majority_error,
            "difference": asdict(ranking.majority_difference),
        },
    }


def _list_validations(ranking: Ranking) -> list[MethodValidation]:
    estimates = [result.cross_validation for result in ranking.results]
    return [estimate.validation for estimate in estimates if estimate and estimate.validation]


def _get_measure_name(ranking: Ranking) -> str:
    if ranking.is_balanced:
        return "balanced error rate"
    return "error" if ranking.best.dataset.sample.has_unit_costs else "weighted error rate"


def _convert_p_value(p_value: float) -> Cell:
    if p_value < MIN_SHOWN_P_VALUE:
        return f"<{MIN_SHOWN_P_VALUE}"
    return round(p_value, P_VALUE_DECIMALS)


def describe_majority_rule(ranking: Ranking) -> str:
    label = format_class_label(ranking.best.dataset.sample.classes[ranking.majority_class_index])
    kind = "majority" if ranking.best.dataset.sample.has_unit_costs else "costliest"
    pair = ranking.majority_difference
    if not has_recommendation(ranking):
        verdict = "no method does better"
    else:
        adverb = "significantly" if pair.is_significant else "not significantly"
        verdict = f"{pair.first} is {adverb} better ({format_p_value(pair.p_value)})"
    error = format_percent(ranking.majority_error)
    if ranking.is_balanced:
        return f"Always predicting one class gives {error}; {verdict}."
    return f"Always predicting the {kind} class, {label}, gives {error}; {verdict}."


def _describe_significance(ranking: Ranking) -> str:
    runner_up = ranking.differences[0]
    verdict = "significant" if runner_up.is_significant else "not significant"
    sentence = (
        f"The difference from the next method, {runner_up.second}, is {verdict} at the 5% level "
        f"({format_p_value(runner_up.p_value)})."
    )
    if len(ranking.differences) == 1:
        return sentence
    worse = [pair.second for pair in ranking.differences if pair.is_significant]
    return f"{sentence} Significantly worse than {runner_up.first}: {', '.join(worse) or 'none'}."
