"""Predictor sets that are proven to contain no subset better than the incumbent."""

from cutline.feature_selection.problem import Subset

MAX_PRUNED_SETS = 2**16  # the store is then cleared, which bounds memory and lookup time


class PrunedSets:
    """An inverted index that tests whether a subset lies within any pruned set.

    A lower bound on a predictor set holds for each of its subsets. The cutoff never rises, even
    from one size to the next, so a pruned set stays pruned.
    """

    def __init__(self) -> None:
        self._set_count = 0
        self._set_masks: dict[int, int] = {}  # bit k is 1 if set k contains the predictor

    def add_set(self, predictors: Subset) -> None:
        if self._set_count == MAX_PRUNED_SETS:
            self._set_count = 0
            self._set_masks = {}
        bit = 1 << self._set_count
        for predictor in predictors:
            self._set_masks[predictor] = self._set_masks.get(predictor, 0) | bit
        self._set_count += 1

    def has_superset(self, subset: Subset) -> bool:
        """Return whether a pruned set contains `subset`, which must not be empty."""
        superset_mask = -1
        for predictor in subset:
            superset_mask &= self._set_masks.get(predictor, 0)
            if not superset_mask:
                return False
        return True
