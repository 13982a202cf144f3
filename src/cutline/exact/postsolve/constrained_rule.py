"""Choose the rule to return under a floor or signs, by an exact recount on the original rows."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.evaluation import TOLERANCE, find_misclassified, sum_weights
from cutline.core.formulation import Formulation
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.exact.heuristics.repair import NEGLIGIBLE_COEFFICIENT
from cutline.exact.postsolve.active_set_qp import solve_max_margin
from cutline.kernels.simd import LANES

_BOUNDARY_RTOL = 2 * TOLERANCE
# Limits on the quadratic programs that try to exceed a floor at no cost to the objective.
_MAX_EXTENSIONS = 16
_MAX_EXTENSION_CELLS = 2_000_000


class ConstrainedPostsolve:
    """Improves the rule of a search, without violating a constraint or raising the objective."""

    def __init__(
        self,
        sample: Sample,
        formulation: Formulation,
        unused_columns: Collection[int],
        is_past_deadline: Callable[[], bool],
    ) -> None:
        self._sample = sample.take_rows(sample.weight > 0)
        self._formulation = formulation
        self._is_past_deadline = is_past_deadline
        X = self._sample.X
        self._labels = np.where(self._sample.positive, 1, -1)
        self._signed_rows = np.zeros((len(X) + LANES, X.shape[1] + 1))
        self._signed_rows[: len(X)] = np.column_stack((X, np.ones(len(X)))) * self._labels[:, None]
        self._scales = _compute_scales(self._sample)
        self._scales[list(unused_columns)] = 0

    def select_rule(self, found_rule: Floats, constant_rule: Floats) -> LinearRule:
        """Return the best of these two, with the largest margin that keeps its rows correct."""
        constant = _to_linear_rule(constant_rule)
        rule = _to_linear_rule(found_rule)
        rounded = replace(
            rule, coef=np.where(np.abs(rule.coef) > NEGLIGIBLE_COEFFICIENT, rule.coef, 0)
        )
        rule = min(constant, rounded, rule, self._move_off_boundary(rule), key=self._rank_rule)
        is_correct = ~self._find_errors(rule)
        rule = min(self._maximize_margin(rule, is_correct), rule, key=self._rank_rule)
        return rule if self._formulation.floor is None else self._extend_capped_class(rule)

    def _find_errors(self, rule: LinearRule) -> Bools:
        return find_misclassified(rule, self._sample.X, self._sample.positive)

    def _rank_rule(self, rule: LinearRule) -> tuple[bool, float, float]:
        """Order rules by feasibility, then by the objective, and then by all their errors."""
        sample = self._sample
        floor = self._formulation.floor
        is_misclassified = self._find_errors(rule)
        meets_floor = floor is None or floor.is_met(sample, is_misclassified)
        return (
            not (meets_floor and self._formulation.has_valid_signs(rule.coef)),
            self._formulation.compute_objective_value(sample, is_misclassified),
            sum_weights(sample.row_cost[is_misclassified]),
        )

    def _move_off_boundary(self, rule: LinearRule) -> LinearRule:
        """Shift the threshold a little: on it, both labels of a shared point are errors."""
        X = self._sample.X
        distances = np.abs(rule.scores(X))
        distances = distances[distances > _BOUNDARY_RTOL * rule.compute_magnitudes(X)]
        shift = float(distances.min()) / 2 if len(distances) else 0.0
        return LinearRule(rule.coef, rule.intercept + shift)

    def _maximize_margin(self, rule: LinearRule, is_required: Bools) -> LinearRule:
        """Return a rule with valid signs and a large margin on the required rows, or else `rule`.

        As in nonnegative least squares, `rule` moves toward the solution without signs until a
        coefficient reaches 0, which is then fixed. That keeps the rows separable.
        """
        signs = np.array(self._formulation.signs or [0] * len(rule.coef))
        sides = self._labels * is_required
        scales = self._scales.copy()
        coef = rule.coef
        while sides.min() < 0 < sides.max() and not self._is_past_deadline():
            solution = solve_max_margin(self._signed_rows, sides, scales, self._is_past_deadline)
            if solution is None:
                break
            target = _to_linear_rule(solution.rule[: len(scales)])
            violated = np.flatnonzero(target.coef * signs < 0)
            if len(violated) == 0:
                return target
            steps = coef[violated] / (coef - target.coef)[violated]
            coef = coef + steps.min() * (target.coef - coef)
            coef[coef * signs < 0] = 0  # rounding may overshoot
            scales[violated[steps.argmin()]] = 0
        return rule

    def _extend_capped_class(self, rule: LinearRule) -> LinearRule:
        """Try to classify more of the capped class correctly: all of it, or the nearest rows."""
        assert self._formulation.floor is not None
        sample = self._sample
        is_capped = self._formulation.floor.find_capped_rows(sample)
        is_correct = ~self._find_errors(rule)
        is_untried = is_capped & ~is_correct
        is_required = is_correct | is_capped
        for _ in range(min(_MAX_EXTENSIONS, 1 + _MAX_EXTENSION_CELLS // sample.X.size)):
            if (is_required == is_correct).all():
                break
            extended = self._maximize_margin(rule, is_required)
            if extended is not rule and self._rank_rule(extended) < self._rank_rule(rule):
                rule = extended
                is_correct = ~self._find_errors(rule)
            is_untried &= ~is_correct
            distances = np.where(is_untried, np.abs(rule.scores(sample.X)), np.inf)
            is_nearest = is_untried & (distances == distances.min())
            is_untried &= ~is_nearest
            is_required = is_correct | is_nearest
        return rule


def _to_linear_rule(entries: Floats) -> LinearRule:
    return LinearRule(entries[:-1] + 0.0, float(entries[-1]))  # adding 0 maps -0.0 to 0.0


def _compute_scales(sample: Sample) -> Floats:
    """Return one over each feature's weighted standard deviation, or 0; and 0 for the intercept."""
    offsets = sample.X - sample.X[0]
    deviations = offsets - np.average(offsets, axis=0, weights=sample.weight)
    spreads = np.sqrt(np.average(deviations**2, axis=0, weights=sample.weight))
    return np.append(np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0), 0.0)
