"""Kernels do not check their indices, so one run compiles them with Numba's checks."""

import os
import subprocess
import sys

from datasets import ROOT

SCRIPT = """
import sys, numba, cutline
from cutline.core.sample import make_sample
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors
from enumeration import (
    generate_gaussians, generate_indicators, generate_small_table, generate_survey
)
assert numba.config.BOUNDSCHECK
for seed in range(20):
    assert cutline.solve(*generate_small_table(seed)).optimal
    assert cutline.certify(sys.argv[1], *generate_survey(seed)).optimal
for shape in [(64, 3), (40_000, 2), (3000, 4), (400, 8), (600, 9), (900, 13), (40, 60), (200, 17)]:
    cutline.solve(*generate_gaussians(*shape), node_limit=300, time_limit=None)
options = SearchOptions(engine="cones", node_limit=3000, time_limit=None)
for seed, levels in enumerate([(2, 9), (2, 2, 3, 1000), (2, 5) * 4, (2, 3, 99) * 3, (2, 3) * 8]):
    for row_count in (16, 33, 300, 2000):
        minimize_errors(make_sample(*generate_indicators(seed, levels, row_count)), options)
"""


def test_kernels_index_within_bounds(tmp_path):
    paths = os.pathsep.join([str(ROOT / "src"), str(ROOT / "tests")])
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path / "certificate"],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
