"""A scorecard's conditions in terms of the table's own columns and levels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from cutline.core.columns.normalization import Percentage, format_cell
from cutline.core.columns.number_format import PERCENT
from cutline.core.encoding import FeatureEncoding, Predictor
from cutline.core.scorecard import Condition, ScorecardRule


class ColumnCondition(NamedTuple):
    """A condition on a feature, with the predictor that the feature encodes."""

    condition: Condition
    predictor: Predictor
    met_levels: tuple[str, ...]  # of a categorical predictor, those that meet the condition

    @property
    def unmet_levels(self) -> tuple[str, ...]:
        return tuple(level for level in self.predictor.levels if level not in self.met_levels)

    def format_test(self) -> str:
        """Return what follows the column's name, such as "> 60" or "is not north"."""
        value = self.condition.value
        if value is None:
            return self.condition.operator
        if len(self.met_levels) == 1:
            return f"is {self.met_levels[0]}"
        if self.predictor.levels:
            return f"is not {', '.join(self.unmet_levels)}"
        number_format = self.predictor.number_format
        unit = number_format.unit if number_format else ""
        number = (
            format_cell(Percentage(value)) if unit == PERCENT else f"{format_cell(value)} {unit}"
        )
        return f"{self.condition.operator.replace('==', '=')} {number.rstrip()}"

    def format_text(self) -> str:
        return f"{self.predictor.column} {self.format_test()}"


def resolve_conditions(
    conditions: Sequence[Condition], encoding: FeatureEncoding
) -> list[ColumnCondition]:
    sources = encoding.list_feature_sources()
    resolved = []
    for condition in conditions:
        predictor, indicated_level = sources[condition.feature]
        indicators = np.array([level == indicated_level for level in predictor.levels], float)
        is_met = replace(condition, feature=0).evaluate_rows(indicators[:, None])
        resolved.append(
            ColumnCondition(condition, predictor, tuple(compress(predictor.levels, is_met)))
        )
    return resolved


def format_card(
    rule: ScorecardRule, classes: Sequence[Any], encoding: FeatureEncoding
) -> list[str]:
    """Return a line for each item, and one for the threshold."""
    if rule.is_constant:
        return [f"The card has no conditions: it always predicts {classes[rule.threshold <= 0]}."]
    conditions = resolve_conditions(rule.items, encoding)
    lines = [
        f"{item.points:+3d}  if {condition.format_text()}"
        for item, condition in zip(rule.items, conditions, strict=True)
    ]
    return [*lines, describe_threshold(rule, classes)]


def describe_threshold(rule: ScorecardRule, classes: Sequence[Any]) -> str:
    requirement = f"the total is at least {rule.threshold}"
    is_checklist = len(rule.items) > 1 and all(item.points == 1 for item in rule.items)
    if is_checklist:
        verb = "holds" if rule.threshold == 1 else "hold"
        requirement = f"at least {rule.threshold} of these {len(rule.items)} conditions {verb}"
    return f"Predict {classes[1]} if {requirement}, and otherwise {classes[0]}."


def drop_unused_predictors(
    rule: ScorecardRule, encoding: FeatureEncoding
) -> tuple[ScorecardRule, FeatureEncoding]:
    """Return the same rule on only the predictors that it tests, so that scoring needs no other."""
    if rule.is_constant:
        return rule, encoding
    columns = {item.predictor.column for item in resolve_conditions(rule.items, encoding)}
    predictors = tuple(item for item in encoding.predictors if item.column in columns)
    reduced = replace(encoding, predictors=predictors)
    items = [
        replace(item, feature=reduced.features.index(encoding.features[item.feature]))
        for item in rule.items
    ]
    return ScorecardRule(tuple(items), rule.threshold), reduced
