"""The disk cache of compiled kernels, on a tiny package in a separate process."""

import os
import subprocess
import sys

import pytest

CALLEE = """
from cutline.kernels.jit import jit_helper

@jit_helper
def get_factor():
    return {}
"""
CALLER = """
from cutline.kernels.jit import kernel
from tiny.{}

@kernel
def multiply_by_factor(x):
    return x * {}()
"""
PROGRAM = """
from cutline.kernels.compilation import notify_on_compilation
from tiny.caller import multiply_by_factor

with notify_on_compilation(lambda: print("compiled")):
    print(multiply_by_factor(10))
"""


@pytest.fixture
def package(tmp_path):
    directory = tmp_path / "tiny"
    (directory / "inner").mkdir(parents=True)
    (directory / "caller.py").write_text(
        CALLER.format("inner.callee import get_factor", "get_factor")
    )
    (directory / "inner/callee.py").write_text(CALLEE.format(2))
    return directory


def run_program(package, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"XDG_CACHE_HOME": str(package.parent / "user_cache"), **variables}
    command = [sys.executable, "-B", "-c", PROGRAM]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def edit_callee(package):
    """Change the content only, as an installer that preserves timestamps does."""
    callee = package / "inner/callee.py"
    status = callee.stat()
    callee.write_text(CALLEE.format(3))
    os.utime(callee, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    "import_and_call",
    [
        ("inner.callee import get_factor", "get_factor"),
        ("inner import callee", "callee.get_factor"),
    ],
)
def test_recompiles_only_when_a_callee_changes(package, import_and_call):
    (package / "caller.py").write_text(CALLER.format(*import_and_call))
    assert run_program(package) == ["compiled", "20"]
    assert run_program(package) == ["20"]
    edit_callee(package)
    assert run_program(package) == ["compiled", "30"]


@pytest.mark.parametrize("kept_bytes", [0, 500])
def test_damaged_entry_is_replaced(package, kept_bytes):
    run_program(package)
    (entry,) = package.rglob("*.kernel")
    entry.write_bytes(entry.read_bytes()[:kept_bytes])
    assert run_program(package) == ["compiled", "20"]
    assert run_program(package) == ["20"]


def test_unwritable_directory_falls_back_without_stale_code(package):
    (package / "__pycache__").write_text("a file, so that even root cannot write below it")
    assert run_program(package) == ["compiled", "20"]
    assert run_program(package) == ["20"]
    edit_callee(package)
    assert run_program(package) == ["compiled", "30"]


def test_runs_without_any_writable_directory(package):
    unwritable = str(package / "caller.py")
    for _ in range(2):
        output = run_program(package, NUMBA_CACHE_DIR=unwritable, XDG_CACHE_HOME=unwritable)
        assert output == ["compiled", "20"]


def test_reading_writes_nothing(package):
    run_program(package)
    directories = list(package.parent.rglob("*"))
    modified_times = [path.stat().st_mtime_ns for path in directories]
    assert run_program(package) == ["20"]
    assert [path.stat().st_mtime_ns for path in package.parent.rglob("*")] == modified_times
