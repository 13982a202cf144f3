"""Geometry of an arrangement of oriented lines in the plane.

A row (a, b, c) of `lines` is the line a x + b y + c = 0. Its half-plane is where that is positive.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats

UNIT_SQUARE = np.array([[-1.0, -1.0], [1, -1], [1, 1], [-1, 1]])


class Rectangle(NamedTuple):
    low: Floats
    high: Floats

    @property
    def center(self) -> Floats:
        return (self.low + self.high) / 2

    @property
    def half_widths(self) -> Floats:
        return (self.high - self.low) / 2

    @property
    def vertices(self) -> Floats:
        return np.where(UNIT_SQUARE < 0, self.low, self.high)

    def has_point(self, point: Floats) -> bool:
        return bool(((self.low <= point) & (point <= self.high)).all())


def evaluate_lines(lines: Floats, point: Floats) -> Floats:
    return lines @ [*point, 1]


def compute_violation_costs(lines: Floats, costs: Floats, xs: Floats, ys: Floats) -> Floats:
    """Return, indexed [y, x], the total cost of the half-planes that exclude each grid point."""
    is_vertical = lines[:, 1] == 0
    vertical_lines, vertical_costs = lines[is_vertical], costs[is_vertical]
    lines, costs = lines[~is_vertical], costs[~is_vertical]
    slopes = -lines[:, 0] / lines[:, 1]
    intercepts = -lines[:, 2] / lines[:, 1]
    # As y grows, it enters the half-planes that face upward and leaves the others.
    is_upward = lines[:, 1] > 0
    cost_changes = np.where(is_upward, -costs, costs)
    bottom_cost = costs[is_upward].sum()
    totals = np.empty((len(ys), len(xs)))
    for column_index, x in enumerate(xs):
        crossing_indices = np.searchsorted(ys, slopes * x + intercepts)
        increments = np.bincount(crossing_indices, cost_changes, len(ys) + 1)[:-1]
        is_violated = vertical_lines[:, 0] * x + vertical_lines[:, 2] <= 0
        vertical_cost = vertical_costs[is_violated].sum()
        totals[:, column_index] = bottom_cost + vertical_cost + increments.cumsum()
    return totals


def clip_polygon(polygon: Floats, lines: Floats) -> Floats:
    """Intersect a convex polygon with the closed half-planes, the most violated one first."""
    while len(polygon):
        values = lines[:, :2] @ polygon.T + lines[:, 2:]
        min_values = values.min(axis=1)
        is_violated = min_values < 0
        if not is_violated.any():
            break
        line_index = min_values.argmin()
        polygon = _clip_to_half_plane(polygon, values[line_index])
        is_violated[line_index] = False
        lines = lines[is_violated]
    return polygon


def find_crossing_lines(lines: Floats, rectangle: Rectangle) -> Bools:
    max_changes = np.abs(lines[:, :2]) @ rectangle.half_widths
    return np.abs(evaluate_lines(lines, rectangle.center)) < max_changes


def compute_segments(lines: Floats, rectangle: Rectangle) -> Floats:
    """Return, for each line that crosses `rectangle`, the ends of a segment that spans it."""
    # In coordinates where the rectangle is `UNIT_SQUARE`, each segment extends 2 units to both
    # sides of the line's point nearest to the center.
    normals = lines[:, :2] * rectangle.half_widths
    norms = np.hypot(*normals.T)[:, None]
    nearest_points = -evaluate_lines(lines, rectangle.center)[:, None] * normals / norms**2
    offsets = 2 * normals[:, ::-1] * [1, -1] / norms
    ends = np.stack([nearest_points - offsets, nearest_points + offsets], axis=1)
    return rectangle.center + rectangle.half_widths * ends


def _clip_to_half_plane(polygon: Floats, values: Floats) -> Floats:
    """Keep the part where a linear function, with `values` at the vertices, is not negative."""
    vertices = []
    for start in range(len(polygon)):
        end = (start + 1) % len(polygon)
        if values[start] >= 0:
            vertices.append(polygon[start])
        if (values[start] >= 0) != (values[end] >= 0):
            fraction = values[start] / (values[start] - values[end])
            vertices.append(polygon[start] + fraction * (polygon[end] - polygon[start]))
    return np.reshape(vertices, (-1, 2))
