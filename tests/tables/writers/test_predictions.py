"""`cutline predict`, with the rule "ill if x + 10 [site is west] > 5"."""

import csv
import datetime
import io
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

from cutline import LinearRule, SavedRule, save_rule
from cutline.cli.main import main
from cutline.core.encoding import FeatureEncoding, Predictor
from cutline.tables.writers.delimited import print_csv

SCORING_CSV = "code,site,x,y\n007,West,1.50,ill\n008,east,2,ill\n\n009,moon,9,\n010,east,NA,well\n"


@pytest.fixture
def rule(tmp_path):
    coding = FeatureEncoding((Predictor("x"), Predictor("site", ("east", "west"))))
    saved = SavedRule(LinearRule(np.array([1.0, 10]), -5), ("well", "ill"), "mnm", coding, "y")
    save_rule(saved, path := tmp_path / "rule.json")
    return path


@pytest.fixture
def run_predict(rule, write_file):
    return lambda content, *options: CliRunner().invoke(
        main, ["predict", *map(str, (rule, write_file(content, "new.csv"), *options))]
    )


def read_cells(path):
    return list(openpyxl.load_workbook(path).active.iter_rows(values_only=True))


def test_every_row_and_column_is_kept_as_written(run_predict):
    result = run_predict(SCORING_CSV)
    assert result.stdout.splitlines() == [
        "code,site,x,y,predicted,score",
        "007,West,1.50,ill,ill,6.5",
        "008,east,2,ill,well,-3.0",
        ",,,,,",
        "009,moon,9,,,",
        "010,east,NA,well,,",
    ]
    assert "row 4, where 'site' has an unseen level, 'moon'" in result.stderr
    assert "('x': 1 missing): row 5" in result.stderr
    assert "Misclassified: 1 of 2 labelled rows" in result.stderr


def test_trailing_missing_row_is_kept_and_blank_lines_are_dropped(run_predict):
    stdout = run_predict("x,site\n1,east\nNA,NA\n\n,\n").stdout
    assert stdout.splitlines()[1:] == ["1,east,well,-4.0", "NA,NA,,"]


def test_json_lists_every_row(run_predict):
    data = json.loads(run_predict(SCORING_CSV, "--json").stdout)
    assert data["predictions"] == ["ill", "well", None, None, None]
    assert data["scores"] == [6.5, -3, None, None, None]
    assert (data["unscored_rows"], data["misclassified_rows"], data["errors"]) == (
        [3, 4, 5],
        [2],
        1,
    )


def test_boundary_row_is_negative_and_misclassified(run_predict):
    data = json.loads(run_predict("x,site,y\n5,east,well\n", "--json").stdout)
    assert (data["predictions"], data["errors"]) == (["well"], 1)


def test_csv_keeps_its_dialect_and_its_own_score_column(run_predict, tmp_path):
    run_predict("X;Site;score\n1,5;west;ü\n".encode("utf-8-sig"), "-o", out := tmp_path / "out.csv")
    assert out.read_text("utf-8") == "\ufeffX;Site;score;predicted;new score\n1,5;west;ü;ill;6,5\n"


def test_xlsx_has_numbers_and_keeps_codes(run_predict, tmp_path):
    run_predict(SCORING_CSV, "--output", out := tmp_path / "out.xlsx")
    assert read_cells(out)[1] == ("007", "West", 1.5, "ill", "ill", 6.5)
    assert read_cells(out)[5] == ("010", "east", "NA", "well", None, None)


def test_workbook_dates_are_copied(run_predict, tmp_path):
    day = datetime.datetime(2024, 3, 1)
    book = [["seen", "x", "site"], [day, 7, "east"]]
    run_predict(book, "--output", out := tmp_path / "out.xlsx")
    assert read_cells(out)[1] == (day, 7, "east", "ill", 2)
    assert run_predict(book).stdout.splitlines()[1] == "2024-03-01,7,east,ill,2.0"


def test_formula_like_text_is_written_as_text(run_predict, tmp_path):
    table = "=1+1,x,site\n@SUM(A1),-1,east\n<script>,1,east\n日本語,1,east\n"
    stdout = [row[:2] for row in csv.reader(io.StringIO(run_predict(table).stdout))]
    assert stdout == [["'=1+1", "x"], ["'@SUM(A1)", "-1"], ["<script>", "1"], ["日本語", "1"]]
    run_predict(table, "--output", out := tmp_path / "out.xlsx")
    column = openpyxl.load_workbook(out).active["A"]
    assert [cell.value for cell in column] == ["=1+1", "@SUM(A1)", "<script>", "日本語"]
    assert {cell.data_type for cell in column} == {"s"}


@pytest.mark.parametrize("separator", ",;\t")
def test_csv_reads_back_with_only_formulas_marked(separator):
    harmless = ["-1.5", "+2e-3", "a-b", "", "-", "1,5", "a;b", 'say "a"', "two\nlines", "a=b"]
    formulas = ["=1", "-a", "+1+1", "-1-1", " -A1", "@a", "-1e1e"]
    for first in harmless + formulas:
        for second in harmless + formulas:
            print_csv(stream := io.StringIO(), [first, second], [], separator)
            [row] = csv.reader(io.StringIO(stream.getvalue()), delimiter=separator)
            assert row == [f"'{cell}" if cell in formulas else cell for cell in (first, second)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x\n1\n", "no column 'site'"),
        ("x,site\n1,east\n2o,east\n", "row 2 below the header, column 'x': '2o'"),
        ("x,site\n1,moon\n", "unseen level, 'moon'"),
    ],
)
def test_invalid_input_leaves_the_output_unchanged(run_predict, write_file, content, message):
    result = run_predict(content, "--output", out := write_file("earlier", "out.csv"))
    assert (result.exit_code, out.read_text()) == (2, "earlier")
    assert message in result.stderr


def test_input_is_never_overwritten(run_predict, rule, tmp_path):
    (link := tmp_path / "link.csv").symlink_to(source := tmp_path / "new.csv")
    for output in source, link, rule:
        assert run_predict(SCORING_CSV, "--output", output).exit_code == 2
    with source.open() as piped:
        command = [sys.executable, "-m", "cutline", "predict", rule, "-", "--output", source]
        assert b"overwrite" in subprocess.run(command, stdin=piped, capture_output=True).stderr
    assert source.read_text() == SCORING_CSV


def test_missing_code_is_stored_in_the_rule(run_predict, rule, write_file):
    table = str(write_file("x,y\n1,a\n2,a\n9,a\n4,b\n5,b\n"))
    options = ["--target", "y", "--method", "fisher", "--missing", "9", "--save", str(rule)]
    CliRunner().invoke(main, ["fit", table, *options])
    assert json.loads(run_predict("x\n9\n8\n", "--json").stdout)["predictions"] == [None, "b"]
