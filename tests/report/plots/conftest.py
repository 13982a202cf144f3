"""Fixtures for the tests of plots."""

import pytest
from matplotlib.figure import Figure


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def get_points(ax):
    """A function that returns the points of the line with a legend label."""
    return lambda label: {line.get_label(): line.get_xydata() for line in ax.lines}[label]
