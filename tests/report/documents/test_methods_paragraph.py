"""A report's methods section and provenance are true of the run, and its sections are in order."""

import re
import shlex
from importlib.metadata import version

import openpyxl
import pytest
from commands import BANKNOTE, IRIS, run_command, run_json
from datasets import BUNDLED_DATA

from cutline.methods import METHODS
from cutline.report.documents.method_descriptions import METHOD_DESCRIPTIONS

FISHER = (*IRIS, "--method", "fisher")


def read_methods(*arguments):
    return run_command(*arguments).stdout.partition("\nMethods\n")[2].partition("\n\n")[0]


@pytest.fixture
def incomplete_table(tmp_path):
    """Iris without the labels of 10 rows, and without a predictor's value in 2 rows."""
    header, *lines = (BUNDLED_DATA / "iris.csv").read_text().splitlines()
    lines[:10] = [line.rpartition(",")[0] + "," for line in lines[:10]]
    lines[10:12] = ["," + line.partition(",")[2] for line in lines[10:12]]
    path = tmp_path / "<b>it's =1.csv"
    path.write_text("\n".join([header, *lines]))
    return (path, "--target", "Species", "--method", "fisher")


def test_every_method_has_a_description():
    assert METHOD_DESCRIPTIONS.keys() == METHODS.keys()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--shrinkage", "auto"), "shrinkage = auto"),
        (("--cost", "virginica=3"), "costs were 1 for versicolor and 3 for virginica"),
        (("--min-specificity", 0.9), "specificity of at least 90 % in training and out of fold"),
        (("--objective", "youden"), "makes Youden's index the objective"),
        (("--max-features", 2), "at most 2 predictors. Forward selection"),
        (("--select", "stepwise"), "Of 4 candidate predictors, stepwise"),
        (("--seed", 7), "(seed 7)"),
    ],
)
def test_methods_mention_an_option_only_if_it_is_given(options, expected):
    assert expected in read_methods("fit", *FISHER, "--unseen", *options)
    assert expected not in read_methods("fit", *FISHER, "--unseen")


def test_methods_claim_no_intervals_without_cross_validation():
    methods = read_methods("compare", *IRIS, "--methods", "fisher,qda", "--no-unseen")
    assert "There was no cross-validation" in methods
    assert "Wilson" not in methods


def test_stated_seed_reproduces_the_folds_in_validate():
    arguments = (*BANKNOTE, "--method", "fisher", "--features", "Length,Left")
    errors = [
        run_json("fit", *arguments, "--unseen", "--seed", seed)["unseen"]["interval"]
        for seed in (0, 7)
    ]
    validation = run_json("validate", *arguments, "--repeats", 1, "--seed", 7)
    assert errors[0] != errors[1]
    assert errors[1] == pytest.approx(validation["methods"][0]["interval"])


def test_reports_end_with_the_row_lists_and_keep_the_command_as_text(incomplete_table, tmp_path):
    html_path, xlsx_path = tmp_path / "out.html", tmp_path / "out.xlsx"
    arguments = [
        "fit",
        *map(str, (*incomplete_table, "--report", html_path, "--report", xlsx_path)),
    ]
    text = run_command(*arguments).stdout
    html = html_path.read_text(encoding="utf-8")
    summary = [cell.value or "" for cell in openpyxl.load_workbook(xlsx_path)["Summary"]["A"]]

    landmarks = ["Cross-validated error", "f = ", "Command", "Appendix", "Misclassified: "]
    for report in (text, html, "\n".join(summary)):
        positions = list(map(report.index, landmarks))
        assert positions == sorted(positions)
        assert f"cutline {version('cutline')}" in report
        assert "used 88 rows" in report
        assert "excluded 2 rows with missing values" in report
        assert "omitted 10 rows without a label" in report
    assert html.rindex("<svg") < html.index("Appendix") < html.index("Rows without a label")
    assert "<b>" not in html
    assert shlex.split(re.search("Command: (.*)", text)[1]) == ["cutline", *arguments]


def test_evaluate_methods_state_the_design(tmp_path):
    rule_path = tmp_path / "rule.json"
    run_command("fit", *FISHER, "--save", rule_path)
    simple = read_methods("evaluate", rule_path, IRIS[0])
    weighted = read_methods("evaluate", rule_path, IRIS[0], "--weights", "Sepal.Length")
    assert "fitted to 100 rows by Fisher's linear discriminant analysis" in simple
    assert "is DeLong's" in simple
    assert "Kish" not in simple
    assert "is DeLong's" not in weighted
    assert "Kish" in weighted
