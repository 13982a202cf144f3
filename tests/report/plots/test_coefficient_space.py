"""The plot of coefficient space, and its geometry against brute force."""

import numpy as np
import pytest
from datasets import BUNDLED_DATA, CASES, read_numeric_csv
from matplotlib.path import Path

import cutline
from cutline.report.plots.arrangement import UNIT_SQUARE, clip_polygon, compute_violation_costs

GRID_SIZE = 30


def make_arrangement(seed):
    """Return lines with small integer coefficients, so that some are parallel, and a grid."""
    rng = np.random.default_rng(seed)
    lines = rng.integers(-2, 3, (12, 3)).astype(float)
    xs, ys = np.sort(rng.normal(size=(2, GRID_SIZE)))
    return lines, xs, ys, np.array([(x, y, 1) for y in ys for x in xs])


@pytest.mark.parametrize("seed", range(5))
def test_violation_costs_match_brute_force(seed):
    lines, xs, ys, points = make_arrangement(seed)
    costs = np.random.default_rng(seed).random(len(lines))
    expected = (points @ lines.T <= 0) @ costs
    assert compute_violation_costs(lines, costs, xs, ys).ravel() == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_clipped_polygon_matches_brute_force(seed):
    lines, _, _, points = make_arrangement(seed)
    central_point = points[(len(points) + GRID_SIZE) // 2]
    lines *= np.sign(lines @ central_point)[:, None]
    cell = Path(clip_polygon(9 * UNIT_SQUARE, lines))
    expected = (points @ lines.T >= 0).all(axis=1)
    assert cell.contains_points(points[:, :2]).tolist() == expected.tolist()


def test_optimal_rule_lies_in_optimal_polyhedron(ax, get_points):
    X, y = read_numeric_csv(BUNDLED_DATA / "iris.csv")
    solution = cutline.solve(X[:, 2:], y)
    models = {"exact": solution, "custom": cutline.LinearRule(np.array([1.0, 2.0]), -8.15)}
    cutline.plot_coefficient_space(models, X[:, 2:], y, ax=ax)
    assert ax.patches[0].get_label() == "optimal convex polyhedron"
    assert ax.patches[0].get_path().contains_point(get_points(f"exact: {solution.errors}")[0])
    assert ax.images[0].get_array().min() == solution.errors


def test_polyhedron_of_constant_rule_covers_its_cell(ax):
    X, y = read_numeric_csv(CASES / "12_imbalance.csv")
    solution = cutline.solve(X, y)
    cutline.plot_coefficient_space(solution, X, y, ax=ax)
    left, right, bottom, top = ax.images[0].get_extent()
    xs, ys = ax.patches[0].get_xy().T
    cell_area = abs(xs[:-1] @ ys[1:] - ys[:-1] @ xs[1:]) / 2
    expected = (ax.images[0].get_array() == solution.errors).mean()
    assert cell_area / ((right - left) * (top - bottom)) == pytest.approx(expected, rel=0.02)
