"""Branch-and-bound machinery for any engine: trees, rounds, scheduling, limits and checkpoints.

Nothing here depends on linear rules or on whitened data.
"""
