"""The objective and the constraints, through each command that takes them."""

import numpy as np
import pytest
from commands import BANKNOTE, run_command, run_json, write_csv_table

from cutline.cli.options.formulation import parse_signs

NOTES = (*BANKNOTE, "--features", "Length,Left,Right")
FLOOR = ("--min-sensitivity", 0.95)


def test_signs_allow_separators_in_names():
    assert parse_signs("a,b=+, smoker=yes=-") == {"a,b": 1, "smoker=yes": -1}


@pytest.mark.parametrize("text", ["age", "age=up", "age=+,age=-", "=+"])
def test_malformed_signs_are_rejected(text):
    assert "--signs" in run_command("fit", *NOTES, "--signs", text, code=2).output


def test_contradiction_names_both_flags():
    output = run_command("fit", *NOTES, *FLOOR, "--objective", "youden", code=2).output
    assert "--min-sensitivity contradicts --objective" in output


@pytest.mark.parametrize("method", ["mnm", "logistic"])
def test_fit_prints_cross_validated_rate_beside_floor(method):
    lines = run_command("fit", *NOTES, *FLOOR, "--method", method).stdout
    assert "training sensitivity at least 95 %" in lines
    assert " in cross-validation" in lines.partition("Sensitivity (genuine)")[2]


def test_fit_json_has_objective_and_its_bound():
    data = run_json("fit", *NOTES, *FLOOR, "--signs", "Length=-")
    false_positives, false_negatives = data["errors_by_class"]
    assert data["objective_value"] == data["lower_bound"] == false_positives
    assert data["errors"] == false_positives + false_negatives
    assert false_negatives <= 5
    assert data["coef"][0] <= 0
    assert 0 < data["unseen"]["sensitivity"]["estimate"] < 1


def test_verify_reads_constraints_from_certificate(tmp_path):
    proof = tmp_path / "rule.proof"
    options = (*FLOOR, "--max-features", 2, "--signs", "Left=-")
    fitted = run_json("fit", *NOTES, *options, "--no-unseen", "--certificate", proof)
    verified = run_json("verify", proof, BANKNOTE[0])
    assert verified["optimal"]
    assert verified["objective_value"] == fitted["objective_value"]
    assert "at most 2 predictors" in run_command("verify", proof, BANKNOTE[0]).stdout
    run_command("verify", proof, BANKNOTE[0], "--min-sensitivity", 0.9, code=1)


@pytest.mark.parametrize("method", ["mnm", "fisher"])
def test_max_features_counts_categorical_predictor_once(method, tmp_path):
    rng = np.random.default_rng(0)
    levels = np.resize(["a", "b", "c", "d"], 40)
    X = zip(levels, rng.normal(size=40), strict=True)
    table = write_csv_table(tmp_path / "t.csv", ["group", "noise", "y"], X, np.resize([0, 1], 40))
    assert run_json("fit", *table, "--method", method, "--max-features", 1)["errors"] == 0


def test_compare_shows_rates_of_each_method():
    options = ("--methods", "mnm,fisher", "--signs", "Left=-", *FLOOR)
    output = run_command("compare", *NOTES, *options).stdout
    assert "The signs do not apply to fisher." in output
    assert "Sensitivity and specificity" in output


def test_subset_searches_agree_under_constraints():
    options = (*NOTES, *FLOOR, "--signs", "Length=-")
    best = run_json("subsets", *options, "--best")["models"]
    enumerated = run_json("subsets", *options, "--method", "mnm", "--jobs", 1)["models"]
    for model in best:
        assert model["objective_value"] == min(
            other["fits"]["mnm"]["objective_value"]
            for other in enumerated
            if len(other["predictors"]) == model["size"]
        )


def test_validate_restricts_signs_to_selected_predictors():
    options = ("--signs", "Length=+,Left=-", "--select", "forward", "--size", 1, "--repeats", 1)
    data = run_json("validate", *NOTES, *options, "--permutations", 5, "--jobs", 1)
    assert data["methods"][0]["fit_status"]["failed"] == 0
