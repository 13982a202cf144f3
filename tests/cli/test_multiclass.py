"""The commands on a table of more than two classes."""

import csv
import io
import json
import re

import numpy as np
import openpyxl
import pytest
from commands import run_command, run_json, write_csv_table
from datasets import ROOT
from libreoffice import convert_workbooks, needs_libreoffice
from multiclass_data import IRIS3, IRIS3_PATH, TABLES, generate_classes

import cutline

SPECIES = ["setosa", "versicolor", "virginica"]
IRIS_ERRORS = {"fisher": 3, "qda": 3, "mnm": 1}
SAVED = ROOT / "tests/data/saved"


def test_fit_json_has_eigenvalues_and_the_cross_validated_table():
    result = run_json("fit", *IRIS3, "--method", "fisher", "--priors", "1,1,1")
    assert (result["classes"], result["errors_by_class"]) == (SPECIES, [0, 2, 1])
    assert np.round(result["statistics"]["eigenvalues"], 4).tolist() == [32.1919, 0.2854]
    assert result["statistics"]["confusion_matrix_cv"] == [[50, 0, 0], [0, 48, 2], [0, 1, 49]]


@pytest.mark.parametrize("method", IRIS_ERRORS)
def test_saved_rule_repeats_the_fit_in_predict_and_evaluate(tmp_path, method):
    rule = tmp_path / "rule.json"
    fitted = run_json("fit", *IRIS3, "--method", method, "--cost", "setosa=3", "--save", rule)
    predicted = run_json("predict", rule, IRIS3_PATH)
    assert fitted["errors"] == predicted["errors"] == IRIS_ERRORS[method]
    assert predicted["misclassified_rows"] == fitted["misclassified_rows"]
    matrix = run_json("evaluate", rule, IRIS3_PATH)["confusion_matrix"]
    assert np.trace(matrix) == 150 - IRIS_ERRORS[method]
    if method != "mnm":
        expected = cutline.discriminant_statistics(*TABLES["iris"], method=method).posteriors
        np.testing.assert_allclose(predicted["probabilities"], expected)


@pytest.mark.parametrize("kind", ["multiclass-linear", "multiclass-quadratic", "pairwise"])
def test_stored_rule_file_still_predicts(kind):
    saved = cutline.load_rule(SAVED / f"version2_{kind}.json")
    assert saved.predict([[1.4, 0.2], [4.2, 1.3], [6.0, 2.2]]).tolist() == SPECIES


def test_stored_certificate_still_verifies():
    result = run_json("verify", ROOT / "tests/data/certificates/pairs.proof", IRIS3_PATH)
    assert (result["errors"], result["lower_bound"], result["optimal"]) == (1, 1, True)


def test_predict_writes_a_score_per_class_and_leaves_incomplete_rows_empty(tmp_path):
    new_rows = tmp_path / "new.csv"
    new_rows.write_text("Petal.Length,Petal.Width\n1.4,0.2\n,1\n6,2\n")
    output = run_command("predict", SAVED / "version2_multiclass-linear.json", new_rows).stdout
    rows = list(csv.DictReader(io.StringIO(output)))
    assert [row["predicted"] for row in rows] == ["setosa", "", "virginica"]
    assert rows[1]["score setosa"] == rows[1]["probability setosa"] == ""


@pytest.mark.parametrize("method", ["fisher", "mnm"])
def test_printed_equations_give_the_reported_errors(method):
    result = run_json("fit", *IRIS3, "--method", method)
    X, y = TABLES["iris"]
    text = " ".join(result["equation"][:-1])
    for index, name in enumerate(result["features"]):
        text = text.replace(name, f"X[:, {index}]")
    scores = [eval(formula, {"X": X}) for formula in re.split(r"f\(.*?\) =", text)[1:]]
    if method == "mnm":
        winners = [
            np.take(pair, f > 0) for pair, f in zip([(0, 1), (0, 2), (1, 2)], scores, strict=True)
        ]
        scores = np.eye(3)[winners].sum(axis=0).T
    assert np.count_nonzero(np.take(SPECIES, np.argmax(scores, axis=0)) != y) == result["errors"]


def test_vote_above_its_bound_is_not_called_optimal(tmp_path):
    X, y = generate_classes(0, column_count=2, spread=0.5)
    table = write_csv_table(tmp_path / "table.csv", ["a", "b", "y"], X, y)
    proof = tmp_path / "vote.proof"
    result = run_json("fit", *table, "--certificate", proof)
    assert result["lower_bound"] < result["errors"]
    assert (result["status"], result["optimal"], result["complete"]) == (
        "pairs optimal",
        False,
        True,
    )
    assert "but their vote is not" in run_command("fit", *table).stdout
    assert "not as optimal" in run_command("verify", proof, table[0]).stdout


@needs_libreoffice
def test_recalculated_workbooks_predict_as_the_saved_rules(tmp_path):
    X, y = generate_classes(1, column_count=2)
    table = write_csv_table(tmp_path / "table.csv", ["a", "b", "y"], X, y)
    paths = [tmp_path / f"{method}.xlsx" for method in IRIS_ERRORS]
    for path in paths:
        outputs = ("--report", path, "--save", path.with_suffix(".json"), "--no-unseen")
        run_command("fit", *table, "--method", path.stem, *outputs)
        openpyxl.load_workbook(path).save(path)  # drops the stored results
    for path, converted in zip(
        paths, convert_workbooks(paths, "xlsx", tmp_path / "out"), strict=True
    ):
        rows = list(openpyxl.load_workbook(converted, data_only=True)["Formula"].values)[-len(y) :]
        saved = cutline.load_rule(path.with_suffix(".json"))
        assert [row[3] for row in rows] == saved.predict(X).tolist()
        assert [row[2] for row in rows] == pytest.approx(saved.decision_function(X).max(axis=1))


def test_compare_and_validate_report_errors_by_class(tmp_path):
    report = tmp_path / "compare.html"
    result = run_json("compare", *IRIS3, "--methods", "fisher,qda,mnm", "--report", report)
    assert {method["method"]: method["errors"] for method in result["methods"]} == IRIS_ERRORS
    assert "Canonical plot" in report.read_text(encoding="utf-8")
    result = run_json("validate", *IRIS3, "--method", "fisher", "--scheme", "loo", "--jobs", 1)
    assert result["methods"][0]["class_errors"] == [0, 0.04, 0.02]


def test_stepwise_fit_saves_only_the_chosen_predictors(tmp_path):
    rule = tmp_path / "rule.json"
    options = ("--select", "stepwise", "--p-enter", 1e-10, "--include", "sepal.width")
    result = run_json("fit", *IRIS3, "--method", "fisher", *options, "--save", rule)
    assert [step["action"] for step in result["selection"]["steps"]] == ["forced", *["entered"] * 2]
    assert result["features"] == ["Sepal.Width", "Petal.Length", "Petal.Width"]
    assert "selection repeated" in result["unseen"]["how"]
    assert "leave_one_out" not in result["statistics"]
    assert np.sum(result["statistics"]["confusion_matrix_cv"]) == 150
    assert run_json("predict", rule, IRIS3_PATH)["errors"] == result["errors"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("fit", "--min-sensitivity", 0.9),
        ("fit", "--objective", "youden", "--method", "fisher"),
        ("fit", "--signs", "Petal.Width=+"),
        ("fit", "--max-features", 2),
        ("fit", "--method", "scorecard"),
        ("subsets",),
        ("subsets", "--best"),
        ("subsets", "--matryoshka"),
        ("validate", "--permutations", 9),
        ("validate", "--select", "best"),
        ("validate", "--prevalence", 0.1),
    ],
    ids=json.dumps,
)
def test_two_group_feature_names_the_options_that_select_two(arguments):
    command, *options = arguments
    message = run_command(command, *IRIS3, *options, code=2).stderr
    assert re.search(r"needs two groups.*--groups.*--positive", message)
