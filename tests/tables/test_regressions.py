"""Files that were once misread or refused, with the results that count as correct."""

import json
import shutil

import openpyxl
import pytest
from click.testing import CliRunner
from commands import run_command
from datasets import ROOT

from cutline.cli.main import main

DIRECTORY = ROOT / "tests/data/regressions/input"
CASES = json.loads((DIRECTORY / "expected.json").read_text(encoding="utf-8"))


def is_expected_value(key, expected, output):
    match key:
        case "notes_contain":
            return all(text in " ".join(output["notes"]) for text in expected)
        case "scored_xlsx_first_column":
            cells = openpyxl.load_workbook("scored.xlsx").active["A"][1:]
            return [cell.value for cell in cells] == expected
        case "coef" | "scores":
            return output[key] == pytest.approx(expected, rel=1e-6)
    return output[key] == expected


def is_expected_result(expected, result):
    if "error_contains" in expected:
        texts = expected["error_contains"]
        return result.exit_code == 2 and all(text in result.stderr for text in texts)
    if result.exit_code != 0:
        return False
    output = json.loads(result.stdout)
    return all(is_expected_value(key, value, output) for key, value in expected.items())


@pytest.mark.parametrize("name", CASES)
def test_regression_case_gives_an_accepted_result(name, tmp_path, monkeypatch):
    case = CASES[name]
    shutil.copytree(DIRECTORY, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    if "setup" in case:
        run_command(*case["setup"])
    result = CliRunner().invoke(main, case["arguments"], catch_exceptions=False)
    assert any(is_expected_result(expected, result) for expected in case["any_of"]), result.output
