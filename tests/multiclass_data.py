"""Tables of more than two classes."""

import numpy as np
from datasets import BUNDLED_DATA, REFERENCE, read_numeric_csv

IRIS3_PATH = BUNDLED_DATA / "iris3.csv"
IRIS3 = (IRIS3_PATH, "--target", "Species")
TABLES = {
    "iris": read_numeric_csv(IRIS3_PATH),
    "six_groups": read_numeric_csv(REFERENCE.with_name("six_groups.csv")),
}


def generate_classes(seed, sizes=(12, 20, 16, 9), column_count=3, spread=1.5):
    """Return shuffled (X, y): normal classes 0, 1, ... whose means have the deviation `spread`."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    means = spread * rng.normal(size=(len(sizes), column_count))
    return rng.normal(size=(len(y), column_count)) + means[y], y
