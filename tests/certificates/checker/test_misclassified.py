"""The incremental tracker of misclassified points against a direct test of every point."""

import numpy as np
import pytest

from cutline.certificates.checker import misclassified
from cutline.certificates.checker.coordinates import Box
from cutline.certificates.checker.sweep import ScoreRanges, make_score_ranges

ROOT_BOX = Box((1.0, -1.0, -4.0), (1.0, 1.0, 4.0))


def make_points(rng, point_count):
    y = rng.choice([-1.0, 1.0], point_count)
    signed_rows = y[:, None] * np.c_[rng.normal(size=(point_count, 2)), np.ones(point_count)]
    weight = rng.integers(1, 5, point_count)
    return make_score_ranges(signed_rows, np.full(point_count, 1e-12), weight)


def iterate_leaf_paths(path, max_depth):
    """Bisect the two free axes in turn, and yield each leaf's boxes from the root down."""
    if len(path) > max_depth:
        yield path
        return
    box = path[-1]
    axis = 1 + len(path) % 2
    middle = (box.low[axis] + box.high[axis]) / 2
    for low, high in ((box.low[axis], middle), (middle, box.high[axis])):
        yield from iterate_leaf_paths([*path, box.replace_range(axis, low, high)], max_depth)


@pytest.mark.parametrize("has_true_ancestors", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_tracker_matches_direct_test(monkeypatch, seed, has_true_ancestors):
    monkeypatch.setattr(misclassified, "MIN_FILTERED_POINTS", 0)
    rng = np.random.default_rng(seed)
    points = make_points(rng, 300)
    tracker = misclassified.MisclassifiedTracker(points)
    paths = list(iterate_leaf_paths([ROOT_BOX], max_depth=6))
    for path in paths:
        ancestors = path if has_true_ancestors else paths[rng.integers(len(paths))]
        result = tracker.find_points(path[-1], ancestors)
        expected = points.find_always_misclassified(*np.array(path[-1]))
        assert np.array_equal(result.mask, expected)
        assert result.total_weight == points.weight[expected].sum()


def test_tracker_tests_far_fewer_points_than_full_scans(monkeypatch):
    monkeypatch.setattr(misclassified, "MIN_FILTERED_POINTS", 0)
    compute_thresholds = ScoreRanges.compute_thresholds
    tested_counts = []

    def count_tested_points(points, low, high):
        tested_counts.append(len(points.indices))
        return compute_thresholds(points, low, high)

    monkeypatch.setattr(ScoreRanges, "compute_thresholds", count_tested_points)
    point_count = 2000
    tracker = misclassified.MisclassifiedTracker(make_points(np.random.default_rng(0), point_count))
    paths = list(iterate_leaf_paths([ROOT_BOX], max_depth=12))
    for path in paths:
        tracker.find_points(path[-1], path)
    assert sum(tested_counts) < len(paths) * point_count / 3
