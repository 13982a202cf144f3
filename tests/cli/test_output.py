"""An output never destroys another file, and its failure never loses the other outputs."""

import errno
import os

import pytest
from commands import IRIS, run_command, write_csv_table

FIT_FISHER = ("fit", *IRIS, "--method", "fisher")
OUTPUT_NAMES = {"--save": "rule.json", "--certificate": "proof", "--report": "out.csv"}


def test_output_cannot_overwrite_the_input(tmp_path):
    arguments = write_csv_table(tmp_path / "t.csv", "xy", [[1], [5], [2], [7]], "abab")
    original = arguments[0].read_bytes()
    result = run_command("fit", *arguments, "--report", arguments[0], code=2)
    assert "overwrite the input" in result.stderr
    assert arguments[0].read_bytes() == original


def test_outputs_cannot_share_a_path(tmp_path):
    path = tmp_path / "out.json"
    result = run_command(*FIT_FISHER, "--save", path, "--report", path, code=2)
    assert "would overwrite the file of" in result.stderr


@pytest.mark.parametrize("flag", ["--save", "--certificate", "--checkpoint"])
def test_table_suffix_is_rejected_for_other_formats(tmp_path, flag):
    result = run_command("fit", *IRIS, flag, tmp_path / "patients.xlsx", code=2)
    assert "writes no table" in result.stderr


@pytest.mark.parametrize("flag", ["--save", "--certificate"])
@pytest.mark.parametrize("name", ["d.arff", "data.csv.gz", "thesis.docx", "settings.json"])
def test_foreign_file_is_rejected_before_the_fit(tmp_path, flag, name):
    path = tmp_path / name
    path.write_text('{"format": "other"}')
    result = run_command("fit", *IRIS, flag, path, code=2)
    assert f"{name} exists and is not" in result.stderr
    assert not result.stdout
    assert path.read_text() == '{"format": "other"}'


@pytest.mark.parametrize(
    ("flag", "other_flag"), [("--save", "--certificate"), ("--certificate", "--save")]
)
def test_file_is_replaced_only_by_its_own_format(tmp_path, flag, other_flag):
    path = tmp_path / "output"
    path.touch()
    run_command("fit", *IRIS, "--features", "Petal.Width", flag, path)
    original = path.read_bytes()
    run_command("fit", *IRIS, other_flag, path, code=2)
    run_command("fit", *IRIS, flag, path)
    assert path.read_bytes() != original


@pytest.mark.parametrize("failing_name", OUTPUT_NAMES.values())
def test_failed_write_keeps_other_outputs(tmp_path, monkeypatch, failing_name):
    replace_file = os.replace

    def replace_unless_failing(source, target):
        if os.path.basename(target) == failing_name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace_file(source, target)

    monkeypatch.setattr("os.replace", replace_unless_failing)
    options = [f"{flag}={tmp_path / name}" for flag, name in OUTPUT_NAMES.items()]
    result = run_command("fit", *IRIS, *options, code=74)
    assert f"{failing_name}: No space left" in result.stderr
    assert "f = " in result.stdout
    assert {path.name for path in tmp_path.iterdir()} == {*OUTPUT_NAMES.values()} - {failing_name}


def test_unexpected_error_in_one_report_is_raised_after_the_others(tmp_path, monkeypatch):
    def raise_error(_):
        raise ZeroDivisionError

    monkeypatch.setattr("cutline.report.renderers.write.format_json", raise_error)
    with pytest.raises(ZeroDivisionError):
        run_command(*FIT_FISHER, "--report", tmp_path / "a.json", "--report", tmp_path / "b.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["b.csv"]
