"""The docs' examples work as typed, for a user without a checkout, and their links resolve.

A page's `sh` and `python` blocks run in order, in one empty directory. A `text` block below one
quotes what it prints, with `...` for a gap. Blocks of any other kind are only shown.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest
from datasets import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"^```(sh|bash|shell|python)\n(.*?)^```\n(?:\n*^```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL
)
# These install, need a checkout, or run until they are stopped.
SKIPPED_COMMAND = re.compile(
    r"^(pip|make|git|cd|dask|python3? -m (pip|venv|benchmarks))\b.*", re.MULTILINE
)
SHELL_FUNCTIONS = 'python() { "$PYTHON" "$@"; }; cutline() { python -m cutline "$@"; }\n'
parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def has_excerpt(printed, excerpt):
    """Return whether `printed` contains `excerpt`, ignoring white space. `...` is a wildcard."""
    parts = (re.escape(" ".join(part.split())) for part in excerpt.split("..."))
    return re.search(rf"(?<!\S){'.*'.join(parts)}(?!\S)", " ".join(printed.split())) is not None


def run_shell(code):
    bash = shutil.which("bash") or pytest.skip("there is no bash")
    process = subprocess.run(
        [bash, "-eo", "pipefail", "-c", SHELL_FUNCTIONS + SKIPPED_COMMAND.sub("", code)],
        env=os.environ | {"PYTHON": sys.executable},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode == 0, f"{code}\n{process.stderr}"
    return process.stdout + process.stderr


@parametrize_pages
def test_examples_print_the_documented_output(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, code, excerpt in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, f"an example of {page.name}", "exec"), namespace)
            printed = capsys.readouterr().out
        else:
            printed = run_shell(code)
        assert not excerpt or has_excerpt(printed, excerpt), (
            f"{code}\nprints\n\n{printed}\nnot\n\n{excerpt}"
        )


def test_excerpt_comparison_detects_differences():
    printed = "Errors:  31 of 200\nRows: 1, 2\nProven\n"
    assert has_excerpt(printed, "Errors: 31 of ...\n...\nProven")
    assert not has_excerpt(printed, "Errors: 3")
    assert not has_excerpt(printed, "Errors: 31 of 200\nProven")


def read_prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@parametrize_pages
def test_links_resolve(page):
    broken_links = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_prose(page)):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in find_anchors(target)):
            broken_links.append(f"{name}#{anchor}")
    assert broken_links == []
