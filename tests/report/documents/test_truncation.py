"""Output for rules with too many predictors to print."""

import numpy as np
import openpyxl
import pytest
from commands import (
    run_command,
    run_json,
    write_csv_table,
)


def write_wide_table(directory, column_count):
    X = np.random.default_rng(0).normal(size=(12, column_count)).round(2)
    X[:, 7] += np.arange(12) % 2 * 50
    return write_csv_table(
        directory / "wide.csv", [*(f"g{index}" for index in range(column_count)), "y"], X, "ab" * 6
    ), X


@pytest.mark.parametrize("method", ["mnm", "fisher", "qda", "logistic"])
def test_terminal_output_is_truncated(tmp_path, method):
    arguments, _ = write_wide_table(tmp_path, 400)
    text = run_command("fit", *arguments, "--method", method).stdout
    assert len(text.splitlines()) < 100
    assert " * g" not in text


def test_largest_terms_match_json_coefficients(tmp_path):
    arguments, X = write_wide_table(tmp_path, 400)
    coef = np.array(run_json("fit", *arguments)["coef"])
    lines = run_command("fit", *arguments).stdout.partition("Largest terms\n")[2].splitlines()[2:12]
    largest = np.argsort(-np.abs(coef * X.std(axis=0)))[:10]
    assert [line.split()[0] for line in lines] == [f"g{index}" for index in largest]


def test_verify_and_html_are_truncated_but_xlsx_is_complete(tmp_path):
    arguments, _ = write_wide_table(tmp_path, 400)
    proof, page, workbook = (tmp_path / name for name in ("p.proof", "r.html", "r.xlsx"))
    run_command("fit", *arguments, "--certificate", proof)
    assert len(run_command("verify", proof, arguments[0]).stdout) < 1000
    reports = ("--report", page, "--report", workbook, "--no-unseen")
    run_command("fit", *arguments, "--method", "fisher", *reports)
    assert page.read_text().count("<tr>") < 80
    assert openpyxl.load_workbook(workbook)["Class means"].max_row == 401


def test_xlsx_is_written_for_rule_wider_than_a_sheet(tmp_path):
    arguments, _ = write_wide_table(tmp_path, 16_400)
    run_command("fit", *arguments, "--no-unseen", "--report", tmp_path / "r.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert "more columns than a sheet" in workbook["Formula"]["A1"].value
    assert workbook["Scores"].max_row == 13
