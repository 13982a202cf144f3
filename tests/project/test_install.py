"""cutline as a user installs it, run outside the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from datasets import ROOT

CLEAN_ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("PYTHONPATH", "NUMBA_CACHE_DIR")
}
OFFLINE_FLAGS = ("--quiet", "--no-index", "--no-build-isolation", "--disable-pip-version-check")


def run_process(*command, cwd):
    process = subprocess.run(
        command, cwd=cwd, env=CLEAN_ENVIRONMENT, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process


def install_package(requirement, directory):
    """Install into a new environment, and return the paths of its command and example table.

    A .pth file adds this environment's libraries, but not an editable install of cutline.
    """
    venv.create(directory, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": str(directory)})
    site = Path(paths["purelib"])
    scripts = Path(paths["scripts"])
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    pip = (scripts / "python", "-m", "pip", "install", *OFFLINE_FLAGS)
    run_process(*pip, "--ignore-installed", "--no-deps", requirement, cwd=directory)
    location = run_process(
        scripts / "python", "-c", "import cutline; print(cutline.__file__)", cwd=directory
    )
    assert Path(location.stdout.strip()).is_relative_to(site)
    run_process(scripts / "cutline", "example", "banknote", cwd=directory)
    return scripts / "cutline", directory / "banknote.csv"


def test_installed_wheel_fits_and_compiles_once(tmp_path):
    run_process(
        sys.executable, "-m", "pip", "wheel", *OFFLINE_FLAGS, "--no-deps", ROOT, cwd=tmp_path
    )
    cutline, data_path = install_package(next(tmp_path.glob("*.whl")), tmp_path / "environment")
    fit = (
        cutline,
        "fit",
        data_path,
        "--target",
        "Status",
        "--features",
        "Length,Left,Right",
        "--json",
    )
    first = run_process(*fit, cwd=tmp_path)
    second = run_process(*fit, "--save", "rule.json", "--report", "report.html", cwd=tmp_path)
    assert "compil" in first.stderr.lower()
    assert "compil" not in second.stderr.lower()
    for process in (first, second):
        result = json.loads(process.stdout)
        assert (result["errors"], result["lower_bound"], result["optimal"]) == (31, 31, True)
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (
        "counterfeit"
        in run_process(cutline, "predict", "rule.json", data_path, cwd=tmp_path).stdout
    )


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_git_installation_fits(tmp_path):
    cutline, data_path = install_package(f"git+{ROOT.as_uri()}", tmp_path)
    fit = (cutline, "fit", data_path, "--target", "Status", "--method", "fisher", "--json")
    assert json.loads(run_process(*fit, cwd=tmp_path).stdout)["errors"] == 1
