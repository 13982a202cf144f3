"""`cutline fit`."""

import csv
import json
import re
from fractions import Fraction

import numpy as np
import pytest
from commands import (
    BANKNOTE,
    IRIS,
    get_case_arguments,
    run_command,
    run_json,
    write_csv_table,
)
from datasets import CASES, read_numeric_csv

from cutline import load_rule, validate
from cutline.methods import METHODS, get_fit_function
from cutline.report.documents.sentences import format_row_numbers

MIN_ERRORS_BY_CASE = {
    int(name[:2]): entry["mnm"]
    for name, entry in json.loads((CASES / "expected.json").read_text()).items()
    if entry["mnm"] is not None and "id_leak" not in name
}


def find_errors_of_printed_equation(text, path, target, positive_label):
    """Apply the printed equation to the file as written, in rational arithmetic."""
    formula = " ".join(re.search(r"  f = (.*?)\n  f > 0", text, re.DOTALL)[1].split())
    terms = [term.split(" * ") for term in formula.replace(" - ", " + -").split(" + ")]
    error_rows = []
    with open(path, newline="") as file:
        for number, row in enumerate(csv.DictReader(file), 1):
            score = sum(Fraction(b) * Fraction(row[name[0]] if name else 1) for b, *name in terms)
            if (score if row[target] == positive_label else -score) <= 0:
                error_rows.append(number)
    return error_rows


def test_json_contains_proven_rule():
    result = run_json("fit", *IRIS)
    X, y = read_numeric_csv(IRIS[0])
    predicted = np.where(X @ result["coef"] + result["intercept"] > 0, "virginica", "versicolor")
    assert result["misclassified_rows"] == (np.flatnonzero(predicted != y) + 1).tolist()
    expected = {"method": "mnm", "classes": ["versicolor", "virginica"], "rows_used": 100}
    expected |= {"errors": 1, "on_plane": 0, "lower_bound": 1, "optimal": True}
    assert {key: result[key] for key in expected} == expected
    assert result["features"] == ["Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width"]


@pytest.mark.parametrize("number", MIN_ERRORS_BY_CASE)
def test_printed_equation_attains_minimum(number):
    text = run_command("fit", *get_case_arguments(number)).stdout
    result = run_json("fit", *get_case_arguments(number))
    error_rows = find_errors_of_printed_equation(
        text, get_case_arguments(number)[0], "y", result["classes"][1]
    )
    assert error_rows == result["misclassified_rows"]
    assert len(error_rows) == MIN_ERRORS_BY_CASE[number]
    assert "Proven optimal" in text


@pytest.mark.parametrize("method", METHODS)
def test_printed_saved_and_json_rules_have_same_errors(tmp_path, method):
    rule = tmp_path / "rule.json"
    text = run_command("fit", *IRIS, "--method", method, "--save", rule).stdout
    result = run_json("fit", *IRIS, "--method", method)
    assert f"Training error: {result['errors']} of 100 observations" in text
    X, y = read_numeric_csv(IRIS[0])
    scores = load_rule(rule).decision_function(X) * np.where(y == "virginica", 1, -1)
    assert (np.flatnonzero(scores < 1e-9) + 1).tolist() == result["misclassified_rows"]
    if method not in ("qda", "scorecard"):
        assert (
            find_errors_of_printed_equation(text, IRIS[0], "Species", "virginica")
            == result["misclassified_rows"]
        )


def test_summary_reports_trivial_separation_and_constant_rule():
    assert "Zero errors are automatic" in run_command("fit", *get_case_arguments(8)).stdout
    assert (
        "always predicts A, and so misclassifies every observation of B"
        in run_command("fit", *get_case_arguments(12)).stdout
    )
    assert not re.search("automatic|constant", run_command("fit", *BANKNOTE).stdout)


def test_costs_change_the_optimum():
    assert run_json("fit", *get_case_arguments(12), "--cost", "B=18")["errors"] == 13


def test_row_numbers_refer_to_the_file():
    result = run_json("fit", *get_case_arguments(13))
    assert (result["rows_used"], result["incomplete_rows"]) == (26, [4, 11, 19, 26])
    with open(get_case_arguments(13)[0], newline="") as file:
        rows = list(csv.DictReader(file))
    for number in result["misclassified_rows"]:
        x = [float(rows[number - 1][name]) for name in result["features"]]
        score = np.dot(x, result["coef"]) + result["intercept"]
        assert result["classes"][int(score > 0)] != rows[number - 1]["y"]


def test_unlabeled_rows_are_scored():
    scored = run_json("fit", *get_case_arguments(23), "--method", "fisher")["unlabelled"]
    assert [(row["row"], row["predicted"]) for row in scored] == [(5, "A"), (16, "B"), (33, "A")]


def test_confusion_table_counts_each_class():
    text = run_command("fit", *BANKNOTE, "--method", "fisher").stdout
    assert re.search(r"counterfeit +100 +0 +100 .*\n +genuine +1 +99 +100", text)
    assert "Wilks" in text


@pytest.mark.parametrize(
    ("method", "options", "detail", "value"),
    [
        ("fisher", ["--priors", "1,3"], "priors", [0.25, 0.75]),
        ("svm", ["--C", "5", "--no-standardize"], "C", 5),
        ("filter", ["--cutoff", "7", "--iterate"], "cutoff", 7),
        ("mcd", ["--cutoff", "9", "--seed", "3"], "cutoff", 9),
        ("revised-lp", ["--solver", "highs"], "solver", "highs"),
        ("revised-ip", ["--big-m", "50", "--jobs", "1", "--time-limit", "inf"], "big_m", 50),
        ("qda", ["--time-limit", "5", "--jobs", "-1"], "priors", [0.5, 0.5]),
    ],
)
def test_options_are_passed_to_method(method, options, detail, value):
    assert run_json("fit", *IRIS, "--method", method, *options)["details"][detail] == value


def test_stopped_search_is_reported_as_unproven(tmp_path):
    rng = np.random.default_rng(0)
    noise = write_csv_table(tmp_path / "n.csv", "abcdefgy", rng.normal(size=(200, 7)), [0, 1] * 100)
    result = run_json("fit", *noise, "--node-limit", 5)
    assert (result["optimal"], result["status"]) == (False, "node limit")
    assert result["lower_bound"] < result["errors"]
    assert "Not proven optimal" in run_command("fit", *noise, "--time-limit", 0.05).stdout


def test_cross_validated_error_equals_validate():
    expected = validate(*read_numeric_csv(get_case_arguments(2)[0], "y"), "fisher", repeats=1).error
    result = run_json("fit", *get_case_arguments(2), "--method", "fisher", "--unseen")
    assert result["unseen"]["share"] == pytest.approx(expected)
    assert "unseen" not in run_json("fit", *get_case_arguments(2), "--method", "fisher")


def test_interrupted_cross_validation_keeps_rule_and_report(tmp_path, monkeypatch):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("cutline.studies.validation.cross_validation.validate", raise_interrupt)
    result = run_json("fit", *IRIS, "--report", tmp_path / "out.html", code=130)
    assert (result["errors"], result["unseen"]["share"]) == (1, None)
    assert "cross-validated error is not available" in (tmp_path / "out.html").read_text("utf-8")


def test_checkpoint_and_scheduler_are_passed_to_search(tmp_path, monkeypatch):
    def record_options(sample, **options):
        received.update(options)
        return get_fit_function("fisher")(sample)

    received = {}
    checkpoint = tmp_path / "state"
    monkeypatch.setattr("cutline.analysis.evaluated_fit.get_fit_function", lambda _: record_options)
    run_command("fit", *IRIS, "--checkpoint", checkpoint, "--scheduler", "address", "--jobs", 2)
    assert (received["checkpoint"], received["scheduler"], received["n_jobs"]) == (
        checkpoint,
        "address",
        2,
    )


def test_failed_cross_validation_keeps_rule():
    assert (
        "cross-validated error is not available."
        in run_command("fit", *get_case_arguments(9), "--unseen").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (get_case_arguments(10), "'y'.*'A'"),
        (get_case_arguments(14), "(?i)inf"),
        ((IRIS[0], "--target", "Kind"), "Kind"),
        (("absent.csv", "--target", "y"), "absent.csv"),
        ((*get_case_arguments(9), "--method", "qda"), "'B'"),
        ((*IRIS, "--priors", "equal"), "--priors does not apply to mnm; it is for fisher"),
        ((*IRIS, "--method", "fisher", "--priors", "1"), "two positive numbers"),
        ((*IRIS, "--method", "fisher", "--scheduler", "x"), "--scheduler does not apply"),
        ((*IRIS, "--time-limit", "nan"), "not above zero"),
        ((*IRIS, "--jobs", "0"), "number of cores"),
        ((*IRIS, "--report", "out.pdf"), r"must end in \.html"),
        ((*IRIS, "--save", "absent/rule.json"), "no directory .*absent"),
    ],
)
def test_invalid_input_exits_with_code_2(arguments, message):
    result = run_command("fit", *arguments, code=2)
    assert re.search(message, result.stderr)
    assert not result.stdout


def test_interrupted_statistics_keep_the_rule(tmp_path, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("cutline.analysis.evaluated_fit.compute_method_statistics", raise_interrupt)
    path = tmp_path / "rule.json"
    result = run_json("fit", *IRIS, "--method", "fisher", "--save", path, code=130)
    assert load_rule(path).rule.coef.tolist() == result["coef"]


def test_tied_rows_are_listed():
    arguments = ("fit", *get_case_arguments(4))
    rows = np.array(run_json(*arguments, "--method", "ip")["misclassified_rows"])
    text = run_command(*arguments, "--method", "ip").stdout
    assert f"f is 0 within rounding: {format_row_numbers(rows)}." in text
    assert "within rounding" not in run_command(*arguments).stdout


def test_zero_coefficient_note_omits_predictors_that_another_note_explains(tmp_path):
    X = [[x, z, 5] for x in (1, 2, 3, 4) for z in (0, 1)]
    arguments = write_csv_table(tmp_path / "t.csv", ["x", "z", "constant", "y"], X, "aaaabbbb")
    notes = run_json("fit", *arguments)["notes"]
    assert "Not in the equation, as the coefficient is 0: 'z'." in notes


@pytest.mark.parametrize("command", ["fit", "compare"])
def test_trivial_separation_is_reported_for_any_method(command):
    wide = run_command(command, *get_case_arguments(8), "--method", "fisher")
    separable = run_command(command, *get_case_arguments(6), "--method", "logistic")
    assert "automatic" in wide.stdout
    assert "automatic" not in separable.stdout


@pytest.mark.parametrize("command", ["fit", "compare"])
def test_report_shows_variable_labels(tmp_path, command):
    pandas = pytest.importorskip("pandas")
    pyreadstat = pytest.importorskip("pyreadstat")
    labels = {"q1": "Age in years", "y": "Previously defaulted"}
    frame = pandas.DataFrame({"q1": [31.5, 52.0, 47.5, 28.0, 60.5, 44.0], "y": list("abbaba")})
    pyreadstat.write_sav(frame, tmp_path / "data.sav", column_labels=labels)
    options = ("--target", "y", "--method", "fisher", "--report", tmp_path / "out.html")
    result = run_json(command, tmp_path / "data.sav", *options, "--no-unseen")
    html = (tmp_path / "out.html").read_text("utf-8")
    assert result["variable_labels"] == labels
    assert "for y (Previously defaulted) in data.sav" in html
    assert "<td>q1</td><td>Age in years</td>" in html
