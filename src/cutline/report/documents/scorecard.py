"""The sections of a scorecard's report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from cutline.analysis.evaluated_fit import CrossValidationEstimate, EvaluatedFit
from cutline.core.encoding import FeatureEncoding
from cutline.core.formatting import format_count, format_list, format_number, format_percent
from cutline.core.formulation import Formulation
from cutline.core.results import PREDICTOR_HEADING, Cell, ResultTable
from cutline.core.scorecard import Condition, ScorecardRule
from cutline.core.scorecard_solution import ScorecardSolution
from cutline.core.scorecard_text import describe_threshold, resolve_conditions
from cutline.metrics.total_risks import TotalRisk, compute_total_risks
from cutline.report.documents.evaluated_fit import to_table_percent

CHECKBOX = "\N{BALLOT BOX}"
_INTERVAL_HEADINGS = ("95% CI lower", "95% CI upper")


def describe_card_scope(max_conditions: int, max_points: int, candidate_count: int) -> str:
    """Return the noun phrase for the cards for which a bound holds."""
    return (
        f"card with at most {max_conditions} of the "
        f"{format_count(candidate_count, 'candidate condition')} and at most "
        f"{format_count(max_points, 'point')} for each"
    )


def describe_card_constraints(
    formulation: Formulation, forced_groups: Sequence[Sequence[int]], encoding: FeatureEncoding
) -> Iterator[str]:
    if formulation.floor is not None:
        floor = formulation.floor
        yield f"The card must have a {floor.metric} of at least {format_percent(floor.rate)}."
    for sign, direction in ((1, "rise"), (-1, "fall")):
        signs = zip(encoding.features, formulation.signs or (), strict=False)
        if names := [name for name, feature_sign in signs if feature_sign == sign]:
            yield f"The total may only {direction} with {format_list(names)}."
    if forced_groups:
        sources = encoding.list_feature_sources()
        names = [sources[group[0]][0].column for group in forced_groups if group]
        yield f"The card must test {format_list(names)}."


def group_candidates(
    candidates: Sequence[Condition], encoding: FeatureEncoding
) -> list[tuple[str, str]]:
    """Return each predictor's name with the text of its candidate conditions."""
    tests = defaultdict(list)
    for condition in resolve_conditions(candidates, encoding):
        tests[condition.predictor.column].append(condition.format_test())
    return [(column, "; ".join(dict.fromkeys(texts))) for column, texts in tests.items()]


def describe_scorecard_status(
    solution: ScorecardSolution, encoding: FeatureEncoding
) -> Iterator[str]:
    """Yield the claim of optimality, and the constraints under which it holds."""
    scope = describe_card_scope(solution.size, solution.max_points, len(solution.candidates))
    value = f"{solution.formulation.objective_name}: {format_number(solution.objective_value)}"
    if solution.optimal:
        yield f"Proven optimal: no {scope} does better on these observations ({value})."
    else:
        bound = format_number(solution.lower_bound)
        yield f"Not proven optimal ({solution.status}; {value}): no {scope} has less than {bound}."
    yield from describe_card_constraints(solution.formulation, solution.forced_groups, encoding)


def build_card_tables(result: EvaluatedFit) -> list[ResultTable | None]:
    """Return the card and its risks; nothing for another rule."""
    solution = result.fit.scorecard
    if solution is None:
        return []
    classes = result.dataset.sample.classes
    return [
        _build_card_table(solution.rule, classes, result.dataset.coding),
        _build_risk_table(_compute_risks(result, solution), classes[1]),
    ]


def build_card_search_tables(result: EvaluatedFit) -> list[ResultTable | None]:
    """Return the cards of other sizes and the candidate conditions; nothing for another rule."""
    solution = result.fit.scorecard
    if solution is None:
        return []
    encoding = result.dataset.coding
    candidates = group_candidates(solution.candidates, encoding)
    return [
        _build_comparison_table(result),
        _build_sizes_table(solution, encoding),
        ResultTable("Candidate conditions", (PREDICTOR_HEADING, "Conditions"), candidates),
    ]


def build_scorecard_json(result: EvaluatedFit) -> dict[str, Any]:
    solution = result.fit.scorecard
    if solution is None:
        return {}
    conditions = resolve_conditions(solution.rule.items, result.dataset.coding)
    data = {
        "status": solution.status,
        "nodes": solution.nodes,
        "objective_value": solution.objective_value,
        "conditions": [condition.format_text() for condition in conditions],
        "risks": [risk._asdict() for risk in _compute_risks(result, solution)],
    }
    if estimates := _list_estimates(result):
        data["comparison"] = [
            {"model": name, "error_rate": rate and rate.value, "interval": rate and rate.interval}
            for name, estimate in estimates
            for rate in [estimate.error_rate]
        ]
    return data


def _compute_risks(result: EvaluatedFit, solution: ScorecardSolution) -> list[TotalRisk]:
    calibration = result.compute_calibration()
    assert calibration is not None
    return compute_total_risks(solution.rule, result.dataset.sample, calibration)


def _build_card_table(
    rule: ScorecardRule, classes: Sequence[Any], encoding: FeatureEncoding
) -> ResultTable | None:
    """Return the card as a form to print and fill in."""
    if rule.is_constant:
        return None
    conditions = resolve_conditions(rule.items, encoding)
    rows: list[list[Cell]] = [
        [condition.format_text(), item.points, CHECKBOX]
        for item, condition in zip(rule.items, conditions, strict=True)
    ]
    note = f"Add the points of the conditions that hold. {describe_threshold(rule, classes)}"
    return ResultTable("Scorecard", ("Condition", "Points", "Holds"), rows, note)


def _build_risk_table(risks: Sequence[TotalRisk], positive_label: Any) -> ResultTable:
    columns = ("Total", "Observations", str(positive_label), "Risk %", *_INTERVAL_HEADINGS)
    rows = [
        [
            risk.total,
            risk.observations,
            risk.positives,
            *map(to_table_percent, (risk.risk, *risk.interval, risk.probability)),
        ]
        for risk in risks
    ]
    note = (
        "The card was chosen on these observations, so their risks differ more between totals than "
        "those of new ones will. The fitted risk is the logistic curve that predict uses."
    )
    return ResultTable("Risk at each total", (*columns, "Fitted risk %"), rows, note)


def _build_sizes_table(solution: ScorecardSolution, encoding: FeatureEncoding) -> ResultTable:
    rows: list[list[Cell]] = []
    for result in solution.by_size.values():
        rule = result.rule
        conditions = resolve_conditions(rule.items, encoding)
        terms = [
            f"{item.points:+d} if {condition.format_text()}"
            for item, condition in zip(rule.items, conditions, strict=True)
        ]
        card = "; ".join(terms) or "none"
        rows.append([result.size, result.objective_value, result.lower_bound, rule.threshold, card])
    objective = solution.formulation.objective_name
    columns = ("Size", objective[0].upper() + objective[1:], "Lower bound", "Threshold", "Card")
    return ResultTable("Best card of each size", columns, rows)


def _list_estimates(result: EvaluatedFit) -> list[tuple[str, CrossValidationEstimate]]:
    comparison = result.scorecard_comparison
    if comparison is None:
        return []
    by_size = comparison.by_size.items()
    return [
        *((f"At most {format_count(size, 'condition')}", estimate) for size, estimate in by_size),
        ("Size chosen inside each fold", comparison.selected_size),
        ("Logistic regression", comparison.logistic),
    ]


def _build_comparison_table(result: EvaluatedFit) -> ResultTable | None:
    rows: list[list[Cell]] = []
    for name, estimate in _list_estimates(result):
        if estimate.error_rate is not None and estimate.validation is not None:
            metrics = estimate.validation.metrics
            rates = [estimate.error_rate.value, *estimate.error_rate.interval]
            rates += [metrics[key].estimate for key in ("sensitivity", "specificity")]
            rows.append([name, *map(to_table_percent, rates), metrics["auc"].estimate])
    if not rows:
        return None
    columns = (
        "Model",
        "Error rate %",
        *_INTERVAL_HEADINGS,
        "Sensitivity %",
        "Specificity %",
        "AUC",
    )
    note = (
        "All models have the same folds, and each fold makes its own candidates. Logistic "
        "regression uses all predictors, with an indicator for each one that has missing values."
    )
    return ResultTable("Cross-validated performance", columns, rows, note)
