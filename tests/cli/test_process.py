"""Behavior that needs a real process: imports, progress, signals and failing streams."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from commands import BANKNOTE, run_command, write_csv_table

CUTLINE = (sys.executable, "-m", "cutline")
FIT_FISHER = (*CUTLINE, "fit", *BANKNOTE, "--method", "fisher")
TIMEOUT_SECONDS = 30
POLL_SECONDS = 0.05
HEAVY_MODULES = {"sklearn", "pandas", "matplotlib", "scipy.stats", "jinja2", "cutline.studies"}

needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")


@pytest.fixture(autouse=True, scope="module")
def compile_kernels():
    run_command("fit", *BANKNOTE)


@pytest.fixture
def hard_table(tmp_path):
    """Random labels on 12 predictors, which no search proves within a test."""
    X = np.random.default_rng(0).normal(size=(400, 12))
    return write_csv_table(tmp_path / "noise.csv", "abcdefghijkly", X, [0, 1] * 200)


@contextmanager
def start_process(*command, **options):
    """Start `command` in its own process group, which is killed after the block."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, process_group=0, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def read_until(stream, pattern):
    return next(match for line in stream if (match := re.search(pattern, line)))


def find_group_members(group_id):
    """Return the commands of the processes in a group, except those that await reaping."""
    command = ["ps", "-A", "-ww", "-o", "pgid=", "-o", "stat=", "-o", "args="]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    records = [line.split(maxsplit=2) for line in lines]
    return [name for group, state, name in records if int(group) == group_id and state[0] != "Z"]


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline, f"timeout after {TIMEOUT_SECONDS} s"
        time.sleep(POLL_SECONDS)


@contextmanager
def open_broken_pipe():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with open(write_descriptor, "wb") as pipe:
        yield pipe


@pytest.mark.parametrize(("method", "unused_modules"), [("mnm", set()), ("fisher", {"numba"})])
def test_fit_imports_no_heavy_module(method, unused_modules):
    command = [sys.executable, "-X", "importtime", "-m", "cutline", "fit", *BANKNOTE]
    process = subprocess.run([*command, "--method", method], capture_output=True, text=True)
    modules = set(re.findall(r"\| +(\S+)\n", process.stderr))
    assert process.returncode == 0
    assert "numpy" in modules
    assert not modules & (HEAVY_MODULES | unused_modules)
    assert "compiling" not in process.stderr


@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_signal_during_search_prints_and_saves_best_rule(tmp_path, hard_table, signal_name):
    rule_path = tmp_path / "rule.json"
    with start_process(*CUTLINE, "fit", *hard_table, "--json", "--save", rule_path) as process:
        incumbent_errors = int(read_until(process.stderr, r"best (\d+), lower bound")[1])
        process.send_signal(getattr(signal, signal_name))
        stdout, _ = process.communicate(timeout=TIMEOUT_SECONDS)
    result = json.loads(stdout)
    assert process.returncode == 130
    assert (result["status"], result["optimal"]) == ("interrupted", False)
    assert result["lower_bound"] < result["errors"] <= incumbent_errors
    assert json.loads(rule_path.read_text())["rule"]["coef"] == result["coef"]


def test_sigterm_during_study_leaves_no_worker_process(hard_table):
    options = ("--method", "mnm", "--time-limit", "0.3", "--repeats", "100", "--jobs", "2")
    with start_process(*CUTLINE, "validate", *hard_table, *options) as process:
        wait_until(lambda: any("LokyProcess" in name for name in find_group_members(process.pid)))
        process.terminate()
        assert process.wait(TIMEOUT_SECONDS) == 130
        wait_until(lambda: not find_group_members(process.pid))


def test_first_run_announces_compilation(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with start_process(*CUTLINE, "fit", *BANKNOTE, env=environment) as process:
        assert "compiling" in process.stderr.readline()


def test_broken_pipe_exits_silently_and_keeps_files(tmp_path):
    report_path = tmp_path / "out.json"
    with open_broken_pipe() as pipe:
        command = [*FIT_FISHER, "--report", report_path]
        process = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, process.stderr) == (141, f"Wrote {report_path}\n")
    assert json.loads(report_path.read_text())["errors"] == 1


@needs_full_device
@pytest.mark.parametrize("name", ["--help", "fit", "predict", "verify"])
def test_failed_stdout_has_distinct_exit_code_and_no_traceback(tmp_path, name):
    rule_path, proof_path = tmp_path / "rule.json", tmp_path / "proof"
    run_command("fit", *BANKNOTE, "--save", rule_path, "--certificate", proof_path)
    command = {
        "--help": (*CUTLINE, name),
        "fit": FIT_FISHER,
        "predict": (*CUTLINE, name, rule_path, BANKNOTE[0]),
        "verify": (*CUTLINE, name, proof_path, BANKNOTE[0]),
    }[name]
    with open_broken_pipe() as pipe, open("/dev/full", "wb") as full_device:
        closed = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
        full = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert (closed.returncode, full.returncode) == (141, 74)
    assert "No space left on device" in full.stderr
    assert not re.search("Traceback|Exception", closed.stderr + full.stderr)


def test_closed_stderr_loses_no_output(tmp_path):
    with open_broken_pipe() as pipe:
        command = [*FIT_FISHER, "--save", tmp_path / "rule.json", "--report", tmp_path / "out.csv"]
        process = subprocess.run(command, stdout=subprocess.PIPE, stderr=pipe, text=True)
    assert process.returncode == 0
    assert "f = " in process.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"rule.json", "out.csv"}


def test_rule_is_printed_in_legacy_encoding(tmp_path):
    arguments = write_csv_table(tmp_path / "t.csv", ["重さ", "y"], [[1], [5], [2], [7]], "abab")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [*CUTLINE, "fit", *arguments, "--method", "fisher"]
    process = subprocess.run(command, env=environment, capture_output=True)
    assert rb"* \u91cd\u3055" in process.stdout


def test_program_disables_wildcard_expansion_on_windows():
    script = (
        "import cutline.cli.main, cutline.__main__\n"
        "cutline.cli.main.main = lambda **options: print(options['windows_expand_args'])\n"
        "cutline.__main__.run()"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.stdout == "False\n"
