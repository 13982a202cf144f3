"""Studies of predictor subsets."""
