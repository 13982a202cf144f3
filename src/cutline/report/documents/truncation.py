"""Abbreviated output for a rule with too many predictors to read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.core.results import PREDICTOR_HEADING, ResultTable
from cutline.core.rule import LinearRule, MulticlassLinearRule, PairwiseRule, Rule
from cutline.core.sample import Sample

MAX_PRINTED_PREDICTORS = 100  # with more, an equation or a table hides the main result
TRUNCATED_PREDICTOR_COUNT = 10


def has_too_many_terms(rule: Rule) -> bool:
    if not isinstance(rule, LinearRule | MulticlassLinearRule | PairwiseRule):
        return False
    return bool(np.count_nonzero(rule.coef) > MAX_PRINTED_PREDICTORS)


def build_largest_terms_table(rule: Rule, sample: Sample) -> ResultTable | None:
    """Return the table that replaces the equation of a rule with too many terms."""
    if not isinstance(rule, LinearRule) or not has_too_many_terms(rule):
        return None
    means = np.average(sample.X, axis=0, weights=sample.weight)
    variances = np.average((sample.X - means) ** 2, axis=0, weights=sample.weight)
    effects = rule.coef * np.sqrt(variances)
    largest_indices = np.argsort(-np.abs(effects), kind="stable")[:TRUNCATED_PREDICTOR_COUNT]
    rows = [
        (sample.features[index], float(rule.coef[index]), float(effects[index]))
        for index in largest_indices
    ]
    note = (
        f"{len(rows)} of {np.count_nonzero(rule.coef):,} terms; alone they are not the rule. Per "
        "SD is the change in f for one standard deviation. For a rule on few predictors, use "
        "cutline subsets --best."
    )
    return ResultTable("Largest terms", (PREDICTOR_HEADING, "Coefficient", "Per SD"), rows, note)


def format_predictor_list(names: Sequence[str]) -> str:
    if len(names) <= MAX_PRINTED_PREDICTORS:
        return ", ".join(names)
    omitted_count = len(names) - TRUNCATED_PREDICTOR_COUNT
    return f"{', '.join(names[:TRUNCATED_PREDICTOR_COUNT])} and {omitted_count:,} more"


def truncate_table(table: ResultTable, max_rows: int) -> ResultTable:
    """Keep the first `max_rows` rows of `table`, and state the omission in its note."""
    if len(table.rows) <= max_rows:
        return table
    omission = f"The first {max_rows:,} of {len(table.rows):,} rows; an xlsx report has them all."
    return replace(table, rows=table.rows[:max_rows], note=f"{table.note} {omission}".strip())


def truncate_predictor_table(table: ResultTable) -> ResultTable:
    """Truncate `table` if it has one row per predictor, and there are too many."""
    max_rows = MAX_PRINTED_PREDICTORS + 1  # one row may hold the intercept
    if table.columns[0] == PREDICTOR_HEADING and len(table.rows) > max_rows:
        return truncate_table(table, TRUNCATED_PREDICTOR_COUNT)
    return table
