"""The rank bound against the exact minimum of each candidate."""

import numpy as np
import pytest
from subset_references import compute_min_errors, make_problem, make_seeded_sample

from cutline.feature_selection.rank_bound import RankBound

SIZE = 40


@pytest.mark.parametrize("seed", range(12))
def test_rank_bound_keeps_every_candidate_below_cutoff(seed):
    sample = make_seeded_sample(seed, SIZE, SIZE)
    problem = make_problem(sample)
    included = tuple(range(seed // 3))
    candidates = np.arange(len(included), SIZE)
    bound = RankBound(problem, np.random.default_rng(seed).permutation(SIZE))
    for candidate in candidates:
        errors = compute_min_errors(sample, [*included, candidate])
        cost = round(errors / problem.cost_scale.unit) - problem.objective_offset
        cutoff = cost + 1 + cost // 10**12  # real weights are rounded when they are scaled
        assert candidate in bound.filter_candidates(included, candidates, cutoff)


@pytest.mark.parametrize("seed", range(6))
def test_rank_bound_removes_candidates_at_low_cutoff(seed):
    bound = RankBound(make_problem(make_seeded_sample(seed, SIZE, SIZE)), np.arange(SIZE))
    included = tuple(range(seed // 3))
    candidates = np.arange(len(included), SIZE)
    assert len(bound.filter_candidates(included, candidates, cutoff=1)) < len(candidates)
