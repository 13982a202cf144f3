"""The index of pruned sets against Python's set inclusion."""

from itertools import combinations

import numpy as np
import pytest

from cutline.feature_selection import pruned_sets


@pytest.mark.parametrize("seed", range(5))
def test_has_superset_matches_set_inclusion(seed):
    rng = np.random.default_rng(seed)
    stored = [tuple(rng.choice(9, 4, replace=False).tolist()) for _ in range(6)]
    index = pruned_sets.PrunedSets()
    for predictors in stored:
        index.add_set(predictors)
    for subset in combinations(range(9), 3):
        expected = any(set(subset) <= set(predictors) for predictors in stored)
        assert index.has_superset(subset) == expected


def test_full_index_is_cleared_without_merging_sets(monkeypatch):
    monkeypatch.setattr(pruned_sets, "MAX_PRUNED_SETS", 1)
    index = pruned_sets.PrunedSets()
    index.add_set((0, 1))
    index.add_set((2, 3))
    assert index.has_superset((2, 3))
    assert not index.has_superset((0, 2))
