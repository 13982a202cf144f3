"""`--method scorecard`: the report, the certificate and the exports agree with each other."""

import sqlite3
from contextlib import closing

import numpy as np
import openpyxl
import pytest
from commands import run_command, run_json, write_csv_table
from datasets import ROOT
from libreoffice import convert_workbooks, needs_libreoffice

import cutline

METHOD = ("--method", "scorecard")
AGE = 'age"; DROP TABLE patients; --'
SITES = ("=1+1", "O'Neil <b>", "west")
COLUMNS = (AGE, "site", "sex", "dose", "unused", "y")
LABELS = ("no'", "yes")


def generate_records():
    """Return rows whose label depends on age, the reference site, sex, and a missing dose."""
    rng = np.random.default_rng(0)
    records = []
    labels = []
    for _ in range(160):
        age = int(rng.integers(30, 90))
        site = SITES[rng.integers(3)] if rng.random() < 0.9 else None
        sex = "FM"[rng.integers(2)]
        dose = round(rng.uniform(1, 9), 1) if rng.random() < 0.7 else None
        records.append([age, site, sex, dose, int(rng.integers(2))])
        total = 2 * (age > 60) + (site == SITES[0]) + (sex == "F") + (dose is None)
        labels.append(LABELS[total >= 3])
    return records, labels


@pytest.fixture
def table(tmp_path):
    return write_csv_table(tmp_path / "patients.csv", COLUMNS, *generate_records())


def compute_expected_totals(table, result):
    dataset = cutline.read_dataset(table[0], "y", for_scorecard=True)
    items = tuple(cutline.ScorecardItem(**item) for item in result["items"])
    return cutline.ScorecardRule(items, result["threshold"]).compute_totals(dataset.X).tolist()


def test_fit_recovers_a_card_with_a_reference_level_and_a_missing_value(table):
    result = run_json("fit", *table, *METHOD)
    assert result["conditions"] == [f"{AGE} > 60", "site is =1+1", "sex is F", "dose is missing"]
    assert [item["points"] for item in result["items"]] == [2, 1, 1, 1]
    assert (result["errors"], result["optimal"], result["rows_used"]) == (0, True, 160)
    assert sum(risk["observations"] for risk in result["risks"]) == 160
    assert all(risk["risk"] == (risk["total"] >= 3) for risk in result["risks"])


def test_checklist_honors_thresholds_and_forced_predictors(table):
    options = ("--max-points", 1, "--max-features", 3, "--thresholds", "dose=2,4")
    output = run_command("fit", *table, *METHOD, *options, "--include", "unused").stdout
    assert "of these 3 conditions hold" in output
    assert "The card must test 'unused'." in output
    assert "is missing; > 2; <= 2; > 4; <= 4" in output


def test_saved_rule_needs_only_the_predictors_of_the_card(table, tmp_path):
    run_command("fit", *table, *METHOD, "--save", tmp_path / "rule.json")
    records, labels = generate_records()
    rows = [record[:4] for record in records]
    write_csv_table(tmp_path / "new.csv", (*COLUMNS[:4], "y"), rows, labels)
    result = run_json("evaluate", tmp_path / "rule.json", tmp_path / "new.csv")
    assert np.trace(result["confusion_matrix"]) == 160


def test_sql_gives_the_same_totals_in_sqlite(table, tmp_path):
    result = run_json("fit", *table, *METHOD, "--sql", tmp_path / "card.sql")
    records, labels = generate_records()
    unscorable = [[None, "west", "F", 1, 0], [70, "east", "F", 1, 0]]
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in COLUMNS[:-1])
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE patients ({names})")
        connection.executemany("INSERT INTO patients VALUES (?, ?, ?, ?, ?)", records + unscorable)
        rows = connection.execute((tmp_path / "card.sql").read_text()).fetchall()
    assert [row[-2] for row in rows] == [*compute_expected_totals(table, result), None, None]
    assert [row[-1] for row in rows] == [*labels, None, None]


@needs_libreoffice
def test_sheet_recalculates_to_the_same_totals(table, tmp_path):
    path = tmp_path / "card.xlsx"
    result = run_json("fit", *table, *METHOD, "--no-unseen", "--report", path)
    workbook = openpyxl.load_workbook(path)
    last_row = workbook["Formula"].max_row
    workbook["Formula"].cell(last_row, 6, "east")
    workbook.save(path)  # without the stored values
    (recalculated,) = convert_workbooks([path], "xlsx", tmp_path / "recalculated")
    sheet = openpyxl.load_workbook(recalculated, data_only=True)["Formula"]
    rows = list(sheet.iter_rows(min_row=last_row - 159, values_only=True))
    assert [row[2] for row in rows[:-1]] == compute_expected_totals(table, result)[:-1]
    assert [row[3] for row in rows[:-1]] == generate_records()[1][:-1]
    assert not rows[-1][2]


def test_page_compares_sizes_and_logistic_regression(table, tmp_path):
    path = tmp_path / "card.html"
    result = run_json("fit", *table, *METHOD, "--max-features", 2, "--report", path)
    assert [entry["model"] for entry in result["comparison"]] == [
        *("At most 1 condition", "At most 2 conditions"),
        *("Size chosen inside each fold", "Logistic regression"),
    ]
    assert result["comparison"][1]["error_rate"] == result["unseen"]["share"]
    page = path.read_text()
    assert "Risk at each total" in page
    assert "Neil <b>" not in page


def test_certificate_verifies_only_against_its_table(table, tmp_path):
    path = tmp_path / "card.proof"
    options = ("--max-features", 2, "--min-sensitivity", 0.9, "--certificate", path)
    result = run_json("fit", *table, *METHOD, *options)
    verified = run_json("verify", path, table[0])
    assert verified["lower_bound"] == result["objective_value"] > 0
    assert "sensitivity of at least 90 %" in run_command("verify", path, table[0]).stdout
    records, labels = generate_records()
    write_csv_table(table[0], COLUMNS, records, labels[::-1])
    run_command("verify", path, table[0], code=1)


def test_stored_certificate_and_rule_agree_on_their_table():
    directory = ROOT / "tests/data/scorecard"
    verified = run_json("verify", directory / "version1.proof", directory / "patients.csv")
    assert (verified["optimal"], verified["errors"]) == (True, 7)
    result = run_json("evaluate", directory / "version2_rule.json", directory / "patients.csv")
    assert np.trace(result["confusion_matrix"]) == verified["rows_used"] - verified["errors"]
