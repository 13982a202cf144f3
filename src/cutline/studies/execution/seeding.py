"""Random streams that depend only on the seed and the replicate, never on the worker."""

import numpy as np


def make_rng(seed: int, *key: int) -> np.random.Generator:
    """Return the independent stream that `key`, such as a replicate's index, identifies."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
