"""The paths of the tests' data, and a CSV reader that shares no code with the product."""

import csv
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests/data/cases"
REFERENCE = ROOT / "tests/data/reference/r.json"
BUNDLED_DATA = ROOT / "src/cutline/data"
SHARED = ROOT.parent / "shared/data"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public tables are absent")


def read_numeric_csv(path, label=None):
    """Return (X, y). `label` names the target column, which is the last by default."""
    with open(path, newline="") as file:
        header, *rows = csv.reader(file)
    target_index = header.index(label) if label else len(header) - 1
    cells = np.array(rows)
    return np.delete(cells, target_index, axis=1).astype(float), cells[:, target_index]
