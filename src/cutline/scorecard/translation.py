"""Between a sample with its conditions, and the search's integer problem with its cards."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.sample import Sample
from cutline.core.scorecard import Condition, ScorecardItem, ScorecardRule
from cutline.exact.presolve.cost_scaling import CostScale
from cutline.scorecard.options import ScorecardOptions
from cutline.scorecard.search.problem import Card, CardProblem


def build_card_problem(
    sample: Sample, conditions: Sequence[Condition], scale: CostScale, options: ScorecardOptions
) -> CardProblem:
    """Under `min_specificity` the classes are swapped, so a floor always limits false negatives."""
    formulation = options.formulation
    row_costs = scale.row_costs
    is_positive = sample.positive
    max_missed_cost = None
    if formulation.floor is not None:
        is_positive = formulation.floor.find_capped_rows(sample)
        max_missed_cost = formulation.floor.compute_cost_cap(sample, scale.unit)
        if max_missed_cost == 0:  # a weight that was rounded down to 0 must still count
            row_costs = np.where(is_positive, np.maximum(row_costs, 1), row_costs)
    columns = np.asfortranarray(sample.X)
    is_met = np.empty((len(conditions), len(columns)), np.bool_)
    for index, condition in enumerate(conditions):
        is_met[index] = condition.evaluate_rows(columns)
    signs = [_get_sign(condition, formulation.signs) for condition in conditions]
    bit_by_feature = {
        feature: 1 << index
        for index, group in enumerate(options.forced_groups)
        for feature in group
    }
    return CardProblem(
        is_met=is_met,
        positive_costs=np.where(is_positive, row_costs, 0),
        negative_costs=np.where(is_positive, 0, row_costs),
        signs=np.array(signs, np.int64) * (-1 if _has_swapped_classes(options) else 1),
        required_bits=np.array(
            [bit_by_feature.get(condition.feature, 0) for condition in conditions], np.int64
        ),
        max_points=options.max_points,
        max_missed_cost=max_missed_cost,
    )


def convert_card(
    card: Card, conditions: Sequence[Condition], X: Floats, options: ScorecardOptions
) -> ScorecardRule:
    """Return `card` as a rule, with positive points on each feature that is never missing in X."""
    all_points = list(card.points)
    threshold = card.threshold
    if _has_swapped_classes(options):
        all_points = [-points for points in all_points]
        threshold = 1 - threshold
    items = []
    for candidate, points in zip(card.candidates, all_points, strict=True):
        condition = conditions[candidate]
        item = ScorecardItem(condition.feature, condition.operator, condition.value, points)
        if points < 0 and not np.isnan(X[:, item.feature]).any():
            item = _negate_item(item)
            threshold -= points
        items.append(item)
    items.sort(key=lambda item: (-item.points, item.feature, item.value or 0))
    return ScorecardRule(tuple(items), threshold)


def _has_swapped_classes(options: ScorecardOptions) -> bool:
    floor = options.formulation.floor
    return floor is not None and floor.class_index == 0


def _get_sign(condition: Condition, feature_signs: Sequence[int] | None) -> int:
    """Return the sign of the points that makes the total monotonic in the feature, or 0."""
    if feature_signs is None or condition.value is None:
        return 0
    is_increasing = condition.operator == ">" or (condition.operator, condition.value) == ("==", 1)
    return feature_signs[condition.feature] * (1 if is_increasing else -1)


def _negate_item(item: ScorecardItem) -> ScorecardItem:
    """Negate the points, and the condition: `> value`, or `== 1` on a 0/1 feature."""
    if item.operator == ">":
        return replace(item, operator="<=", points=-item.points)
    return replace(item, value=0.0, points=-item.points)
