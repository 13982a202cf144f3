"""The engines for linear rules, and the choice between them."""

from functools import cached_property

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.validation import check_choice
from cutline.exact.boxes.engine import BoxEngine
from cutline.exact.cones.engine import ConeEngine
from cutline.exact.conflicts.engine import ConflictEngine
from cutline.exact.incumbent import Incumbent
from cutline.exact.linear_engine import LinearEngine
from cutline.exact.presolve.conditioning import estimate_max_inflation, estimate_median_error_bound
from cutline.exact.presolve.whitening import WhitenedData, to_whitened_space

ENGINE_TYPES: dict[str, type[LinearEngine]] = {
    engine_type.name: engine_type for engine_type in (ConflictEngine, BoxEngine, ConeEngine)
}

_CONFLICT_LEAD_ERRORS_PER_FEATURE = 4  # with fewer, the conflict engine is tried first
# The cone engine leads with many tied features, and is a challenger with some or on a small table.
_CONE_LEAD_TIED_FEATURES = 0.9
_CONE_TRIAL_TIED_FEATURES = 0.4
_CONE_TRIAL_MAX_POINTS = 200
# Nearly dependent columns put the good rules in a cone too thin for the cone engine to isolate.
_MAX_CONE_INFLATION = 1000
_MAX_FAST_CONE_INFLATION = 100
# With larger error bounds, boxes end in subproblems that only the conflict engine closes.
_MAX_BOX_ERROR_BOUND = 1e-3
_MAX_POINTS_PER_TIED_FEATURE = 1500
_MAX_COARSE_COST = 32  # of a typical point, in integer units
_TIE_SAMPLE_SIZE = 256
_SUBSAMPLE_SIZE = 8192
_MAX_COORDINATE = 4  # limits the influence of outliers on the least-squares rule
_NONZERO_OFFSET = 1e-9  # keeps that rule from being 0


def get_engine_type(name: str) -> type[LinearEngine]:
    return ENGINE_TYPES[check_choice("engine", name, ENGINE_TYPES)]


class EnginePortfolio:
    """Ranks the engines for `data`, and creates each on first use, near the incumbent."""

    def __init__(
        self, data: WhitenedData, incumbent: Incumbent, forced: type[LinearEngine] | None
    ) -> None:
        self.data = data
        self.forced = forced
        self._incumbent = incumbent
        self._engines: dict[type[LinearEngine], LinearEngine] = {}

    @cached_property
    def has_box_engine(self) -> bool:
        return self._is_allowed(BoxEngine) and BoxEngine.is_applicable(self.data)

    def _is_allowed(self, engine_type: type[LinearEngine]) -> bool:
        return self.forced in (None, engine_type)

    @cached_property
    def _spatial_engines(self) -> list[type[LinearEngine]]:
        """The cone engine is exact on ties. The box engine has whitened axes and cheaper nodes."""
        data = self.data
        has_cone_engine = self._is_allowed(ConeEngine) and ConeEngine.is_applicable(data)
        if self.forced:
            return [self.forced] if has_cone_engine or self.has_box_engine else []
        is_precise = estimate_median_error_bound(data) <= _MAX_BOX_ERROR_BOUND
        engines: list[type[LinearEngine]] = []
        if self.has_box_engine and is_precise:
            engines.append(BoxEngine)
        if not has_cone_engine or (inflation := estimate_max_inflation(data)) > _MAX_CONE_INFLATION:
            return engines
        tied_count = _estimate_tied_features(data)
        can_be_slow = _can_slow_cones(data, tied_count, inflation)
        if tied_count >= _CONE_LEAD_TIED_FEATURES:
            # Boxes stall on ties only near the optimum, so their forecast would mislead the
            # scheduler. They stay as a challenger only where cones can be slow.
            return [ConeEngine, *engines] if can_be_slow else [ConeEngine]
        has_some_ties = tied_count >= _CONE_TRIAL_TIED_FEATURES
        is_small = data.point_count < _CONE_TRIAL_MAX_POINTS
        is_worth_trying = is_small or (has_some_ties and not can_be_slow)
        return [*engines, ConeEngine] if is_worth_trying else engines

    def rank_engines(self) -> list[type[LinearEngine]]:
        """Return the engines that are worth running, the most promising first."""
        if self.forced is not None:
            return self._spatial_engines or [ConflictEngine]
        conflict_lead_errors = (
            _CONFLICT_LEAD_ERRORS_PER_FEATURE * self.data.feature_count * self.data.reference_cost
        )
        if self._incumbent.upper_bound < conflict_lead_errors:
            return [ConflictEngine, *self._spatial_engines]
        return [*self._spatial_engines, ConflictEngine]

    def get_engine(self, engine_type: type[LinearEngine]) -> LinearEngine:
        if engine_type not in self._engines:
            engine = engine_type.create_near_rule(self.data, self.compute_reference_rule)
            self._engines[engine_type] = engine
        return self._engines[engine_type]

    def compute_reference_rule(self) -> Floats:
        """Return the incumbent in the whitened space, or else about the least-squares rule."""
        rules = self._incumbent.best_rules
        if len(rules):
            return to_whitened_space(self.data, rules[0])
        rows = self.data.whitened_rows
        subsample = rows[:: 1 + len(rows) // _SUBSAMPLE_SIZE]
        return np.clip(subsample, -_MAX_COORDINATE, _MAX_COORDINATE).sum(axis=0) + _NONZERO_OFFSET


def _can_slow_cones(data: WhitenedData, tied_count: float, inflation: float) -> bool:
    """Correlated columns multiply the nodes, and the other causes make each node slower."""
    is_correlated = inflation > _MAX_FAST_CONE_INFLATION or not data.is_complete
    has_many_points = data.point_count > _MAX_POINTS_PER_TIED_FEATURE * tied_count
    has_fine_costs = data.reference_cost > _MAX_COARSE_COST
    return is_correlated or has_many_points or has_fine_costs or bool(data.cap.label)


def _estimate_tied_features(data: WhitenedData) -> float:
    """Return the expected number of features in which two points have the same value."""
    rows = data.signed_rows[: data.point_count : 1 + data.point_count // _TIE_SAMPLE_SIZE]
    values = rows[:, data.columns[1:]] * rows[:, -1:]
    counts = [np.unique_counts(column).counts for column in values.T]
    return sum(int(count @ (count - 1)) for count in counts) / len(values) ** 2
