"""`cutline compare`."""

import re

import numpy as np
import pytest
from commands import (
    IRIS,
    get_case_arguments,
    run_command,
    run_json,
    write_csv_table,
)

from cutline.methods import METHODS, get_fit_function


def test_compare_counts_equal_fit_counts():
    results = run_json("compare", *IRIS, "--no-unseen")["methods"]
    assert [result["method"] for result in results] == list(METHODS)
    text = run_command("compare", *IRIS, "--no-unseen").stdout
    for result in results:
        fit_result = run_json("fit", *IRIS, "--method", result["method"])
        assert (result["errors"], result["on_plane"]) == (
            fit_result["errors"],
            fit_result["on_plane"],
        )
        assert re.search(rf"\n  {result['method']} +{result['errors']} ", text)


def test_failed_method_is_reported_and_others_continue():
    result = run_json("compare", *get_case_arguments(9), "--no-unseen")
    assert set(result["refused"]) == {"qda", "mcd"}
    assert len(result["methods"]) == len(METHODS) - 2
    assert "No qda rule" in run_command("compare", *get_case_arguments(9), "--no-unseen").stdout
    assert (
        "No qda rule"
        in run_command("compare", *get_case_arguments(9), "--methods", "qda", code=2).stderr
    )


def test_option_applies_only_to_methods_that_take_it():
    result = run_json(
        "compare", *get_case_arguments(12), "--methods", "mnm,fisher", "--priors", "equal"
    )
    assert [entry["errors"] for entry in result["methods"]] == [3, 19]


def test_cross_validated_error_equals_that_of_fit():
    arguments = ("compare", *IRIS, "--methods", "mnm,fisher")
    mnm = run_json(*arguments)["methods"][0]
    assert mnm["unseen"] == run_json("fit", *IRIS, "--unseen")["unseen"]
    assert mnm["unseen"]["share"] > mnm["errors"] / 100
    assert re.search(r"Error rate % +CV error rate %", run_command(*arguments).stdout)


def test_interrupt_keeps_completed_methods(monkeypatch):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    def get_interrupted_function(method):
        return raise_interrupt if method == "fisher" else get_fit_function(method)

    monkeypatch.setattr("cutline.analysis.evaluated_fit.get_fit_function", get_interrupted_function)
    result = run_json("compare", *IRIS, "--methods", "mnm,fisher,qda", code=130)
    assert [entry["method"] for entry in result["methods"]] == ["mnm"]
    assert list(result["refused"]) == ["fisher", "qda"]


@pytest.mark.parametrize("methods", ["fisher,lda", ""])
def test_unknown_method_is_rejected(methods):
    assert "is not one of" in run_command("compare", *IRIS, "--methods", methods, code=2).stderr


def test_summary_names_method_that_misclassifies_a_whole_class():
    options = ("--methods", "mnm,fisher", "--priors", "equal")
    text = run_command("compare", *get_case_arguments(12), *options).stdout
    assert "Every observation of B is misclassified by Minimum misclassification (MNM)." in text


def write_unequal_variance_table(path):
    """The classes differ only in their variance, so only a quadratic rule separates them."""
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [120, 80])
    X = rng.normal(size=(200, 2)) * np.where(y, 4, 1)[:, None]
    return write_csv_table(path, ["a", "b", "y"], X, y)


def test_ranking_recommends_lowest_cross_validated_error(tmp_path):
    arguments = (*write_unequal_variance_table(tmp_path / "in.csv"), "--methods", "fisher,qda")
    result = run_json("compare", *arguments)
    assert [entry["method"] for entry in result["methods"]] == ["fisher", "qda"]
    assert (result["ranking"], result["recommended"]) == (["qda", "fisher"], "qda")
    assert (result["majority"]["class"], result["majority"]["error"]) == (0, 0.4)
    text = run_command("compare", *arguments, "--report", tmp_path / "out.csv").stdout
    assert "Use qda: it has the lowest cross-validated error" in text
    assert "gives 40 %; qda is significantly better" in text
    assert "next method, fisher, is significant" in text
    assert (tmp_path / "out.csv").read_text().startswith("Method,Errors,")


def test_ranking_difference_equals_that_of_validate(tmp_path):
    table = (*write_unequal_variance_table(tmp_path / "in.csv"), "--cost", "1=3")
    (ranked,) = run_json("compare", *table, "--methods", "qda,fisher")["differences"]
    options = ("--method", "qda,fisher", "--repeats", 1, "--jobs", 1)
    (expected,) = run_json("validate", *table, *options)["differences"]
    assert ranked["difference"] == pytest.approx(expected["difference"])
    assert ranked["interval"] == pytest.approx(expected["interval"])


def test_ranking_recommends_no_rule_on_noise(tmp_path):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [80, 20])
    table = write_csv_table(tmp_path / "in.csv", list("abcdefy"), rng.normal(size=(100, 6)), y)
    assert run_json("compare", *table, "--methods", "fisher,qda")["recommended"] is None
    text = run_command("compare", *table, "--methods", "fisher,qda").stdout
    assert "No rule is recommended." in text


@pytest.mark.parametrize("options", [("--objective", "youden"), ("--min-sensitivity", 0.9)])
def test_ranking_uses_the_balanced_error_under_another_objective(options, tmp_path):
    y = np.arange(120) % 8 == 0
    X = np.random.default_rng(0).normal(size=(120, 2)) + y[:, None]
    arguments = (*write_csv_table(tmp_path / "t.csv", ["a", "b", "y"], X, y), *options)
    result = run_json("compare", *arguments, "--methods", "fisher,qda")
    validation = run_json("validate", *arguments, "--method", "fisher,qda", "--repeats", 1)
    errors = {item["method"]: np.mean(item["class_errors"]) for item in validation["methods"]}
    best, other = sorted(errors, key=errors.get)
    assert result["recommended"] == best
    assert result["differences"][0]["difference"] == pytest.approx(errors[best] - errors[other])
    assert result["majority"]["error"] == 0.5
