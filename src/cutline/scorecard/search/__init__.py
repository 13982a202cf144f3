"""The exact search over the sets of candidate conditions, and over the points of each set."""
