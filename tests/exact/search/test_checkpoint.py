import io
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from enumeration import (
    generate_gaussians,
)

import cutline


@pytest.mark.parametrize("shape", [(500, 5), (130, 9)])
def test_resumed_search_reaches_the_same_minimum(tmp_path, shape):
    X, y = generate_gaussians(*shape)
    full = cutline.solve(X, y)
    parts = [
        cutline.solve(X, y, node_limit=full.nodes // 2, checkpoint=tmp_path / "search")
        for _ in range(8)
    ]
    assert not parts[0].optimal
    assert (parts[-1].errors, parts[-1].status, parts[-1].nodes) == (full.errors, "optimal", 0)


def test_killed_search_resumes(tmp_path):
    X, y = generate_gaussians(700, 6)
    np.savez(tmp_path / "table.npz", X=X, y=y)
    script = (
        "import cutline, numpy, os; table = numpy.load('table.npz');"
        "wait_once_saved = lambda _: os.path.exists('search') and input();"
        "cutline.solve(table['X'], table['y'], checkpoint='search', progress=wait_once_saved)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, stdin=subprocess.PIPE
    ) as run:
        while not (tmp_path / "search").exists() and run.poll() is None:
            time.sleep(0.02)
        run.kill()
    resumed = cutline.solve(X, y, checkpoint=tmp_path / "search")
    assert (resumed.errors, resumed.status) == (cutline.solve(X, y).errors, "optimal")


def test_foreign_file_is_rejected_and_unchanged(tmp_path):
    X, y = generate_gaussians(60, 2)
    cutline.solve(X, y, checkpoint=tmp_path / "search")
    (tmp_path / "notes").write_text("user data")
    (tmp_path / "cut").write_bytes((tmp_path / "search").read_bytes()[:-40])
    for name, cause in (("search", "other rows"), ("notes", "not a readable"), ("cut", "readable")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(cutline.InputError, match=cause):
            cutline.solve(X[1:], y[1:], checkpoint=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_any_damaged_byte_raises_input_error(tmp_path):
    X, y = generate_gaussians(60, 2)
    path = tmp_path / "search"
    cutline.solve(X, y, checkpoint=path)
    content = path.read_bytes()
    for index in range(0, len(content), 13):
        flipped = content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]
        for damaged in (flipped, content[:index]):
            path.write_bytes(damaged)
            with pytest.raises(cutline.InputError, match="checkpoint"):
                cutline.solve(X, y, checkpoint=path)
            assert path.read_bytes() == damaged


def test_version_1_file_is_rejected_and_unchanged(tmp_path):
    archive = io.BytesIO()
    np.savez(archive, table="hash", setting="hash", rules=np.zeros((1, 8)), lower=0)
    path = tmp_path / "search"
    path.write_bytes(archive.getvalue())
    with pytest.raises(cutline.InputError, match="another version of cutline"):
        cutline.solve(*generate_gaussians(60, 2), checkpoint=path)
    assert path.read_bytes() == archive.getvalue()


def test_failed_write_keeps_the_result_and_warns(tmp_path):
    X, y = generate_gaussians(500, 5)
    with pytest.warns(RuntimeWarning, match="checkpoint was not saved"):
        solution = cutline.solve(X, y, checkpoint=tmp_path / "missing" / "search")
    assert (solution.errors, solution.status) == (cutline.solve(X, y).errors, "optimal")
    assert [note.code for note in solution.notes] == ["checkpoint_not_saved"]


def test_interrupt_during_write_leaves_a_valid_checkpoint(tmp_path, monkeypatch):
    X, y = generate_gaussians(500, 5)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", lambda _: signal.raise_signal(signal.SIGINT))
        interrupted = cutline.solve(X, y, checkpoint=tmp_path / "search")
    assert interrupted.status == "interrupted"
    assert os.listdir(tmp_path) == ["search"]
    resumed = cutline.solve(X, y, checkpoint=tmp_path / "search")
    assert (resumed.errors, resumed.status) == (cutline.solve(X, y).errors, "optimal")
