"""A lower bound from a partition of the points: the minima of disjoint parts add up."""
