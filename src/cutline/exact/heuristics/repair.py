"""Make a rule feasible under side constraints: correct its signs, and choose its threshold."""

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.exact.cost_cap import CostCap

# Stands for 0 where a sign row needs a strict sign.
NEGLIGIBLE_COEFFICIENT = 2.0**-600
_TIE_RTOL = 1e-11  # of the terms of a score; no threshold is placed between closer scores


def repair_rule(signed_rows: Floats, costs: Ints, cap: CostCap, rule: Floats) -> Floats:
    """Return `rule` with valid signs, and with the best threshold that respects `cap`."""
    rows = signed_rows[: len(costs)]
    coef = repair_signs(rows, np.append(rule[: rows.shape[1] - 1], 0.0))[:-1]
    is_observation = rows[:, -1] != 0
    rows = rows[is_observation]
    labels = rows[:, -1]
    scores = rows[:, :-1] @ coef * labels
    order = scores.argsort()
    scores = scores[order]
    tolerances = _TIE_RTOL * (np.abs(rows[:, :-1]) @ np.abs(coef))[order]
    cuts = np.flatnonzero(np.diff(scores) > tolerances[1:] + tolerances[:-1])
    positive_costs, negative_costs = compute_error_curves(
        labels[order], costs[is_observation][order]
    )
    objectives = (positive_costs + negative_costs)[cuts]
    if cap.label:
        capped_costs = (positive_costs if cap.label > 0 else negative_costs)[cuts]
        is_feasible = capped_costs <= cap.limit
        cuts = cuts[is_feasible]
        objectives = (objectives - capped_costs)[is_feasible]
    if len(cuts) == 0:
        return np.append(coef, 0.0)
    cut = cuts[objectives.argmin()]
    return np.append(coef, -(scores[cut] + scores[cut + 1]) / 2)


def repair_signs(signed_rows: Floats, rule: Floats) -> Floats:
    """Replace each coefficient that a sign row rejects with a negligible one that it accepts."""
    signs = find_signs(signed_rows)
    return np.where((signs != 0) & (np.sign(rule) != signs), signs * NEGLIGIBLE_COEFFICIENT, rule)


def compute_error_curves(labels: Floats, costs: Ints) -> tuple[Ints, Ints]:
    """Return the costs of the false negatives and positives for a threshold after each point."""
    negative_costs = np.where(labels < 0, costs, 0).cumsum()
    return np.where(labels > 0, costs, 0).cumsum(), negative_costs[-1] - negative_costs


def find_signs(signed_rows: Floats) -> Floats:
    """Return the sign that the sign rows require in each column, or 0."""
    return np.asarray(np.sign(signed_rows[signed_rows[:, -1] == 0].sum(axis=0)))
