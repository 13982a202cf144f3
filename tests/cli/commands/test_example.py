"""`cutline example` writes the bundled data sets."""

import pytest
from commands import (
    run_command,
    run_json,
)


@pytest.mark.parametrize(("name", "row_count"), [("iris", 100), ("banknote", 200)])
def test_suggested_command_fits_the_example(name, row_count, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_command("example", name)
    suggested = run_command("example", name).stderr.partition("Try: cutline ")[2].split()
    assert run_json(*suggested, "--method", "fisher")["rows_used"] == row_count


def test_modified_file_is_not_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "iris.csv").write_text("mine")
    assert "iris.csv exists" in run_command("example", "iris", code=2).stderr
    assert (tmp_path / "iris.csv").read_text() == "mine"
