"""Selection of the maximum-margin rule among the optimal ones."""
