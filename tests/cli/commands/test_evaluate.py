"""`cutline evaluate`, and the probabilities and scores that other commands write."""

import numpy as np
import pandas as pd
import pytest
from commands import BANKNOTE, run_command, run_json

import cutline

FEATURES = {"first": "Left,Top", "second": "Right"}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    directory = tmp_path_factory.mktemp("rules")
    for name, features in FEATURES.items():
        options = ("--method", "svm", "--features", features, "--save", directory / f"{name}.json")
        run_command("fit", *BANKNOTE, *options)
    return [directory / f"{name}.json" for name in FEATURES]


def test_evaluate_equals_the_function_on_rows_that_both_rules_score(rules, tmp_path):
    frame = pd.read_csv(BANKNOTE[0]).assign(w=np.arange(200) % 3 + 1, site=np.arange(200) % 20)
    frame.loc[3, "Right"] = np.nan
    frame.loc[5, "Status"] = None
    frame.to_csv(tmp_path / "test.csv", index=False)
    options = ("--against", rules[1], "--weights", "w", "--group-by", "site", "--prevalence", 0.1)
    reports = ("--report", tmp_path / "out.html", "--report", tmp_path / "out.xlsx")
    result = run_json("evaluate", rules[0], tmp_path / "test.csv", *options, *reports)

    frame = frame.dropna()
    models = {path.stem: cutline.load_rule(path) for path in rules}
    expected = cutline.evaluate(
        models,
        frame,
        frame["Status"],
        sample_weight=frame["w"],
        groups=frame["site"],
        prevalence=0.1,
    )
    assert result["rows_used"] == 198
    assert result["confusion_matrix"] == expected.confusion_matrix.tolist()
    for name, value in expected.metrics.items():
        assert result["metrics"][name]["interval"] == pytest.approx(value.interval)
    p_value = expected.auc_differences[0].p_value
    assert result["auc_differences"][0]["p_value"] == pytest.approx(p_value)
    assert "Calibration (test)" in (tmp_path / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--target", "Outcome"), "no column 'Outcome' for --target"),
        (("--target", "Length"), "no complete row whose 'Length' is a class"),
        (("--weights", "w"), "no column 'w' for --weights"),
        (("--prevalence", 10), "--prevalence is 10"),
    ],
)
def test_invalid_option_is_named(rules, options, message):
    assert message in run_command("evaluate", rules[0], BANKNOTE[0], *options, code=2).stderr


def test_predict_probabilities_equal_those_of_load_rule(rules, tmp_path):
    result = run_json("predict", rules[0], BANKNOTE[0], "-o", tmp_path / "out.csv")
    expected = cutline.load_rule(rules[0]).predict_proba(pd.read_csv(BANKNOTE[0]))[:, 1]
    assert result["probabilities"] == pytest.approx(expected)
    assert list(pd.read_csv(tmp_path / "out.csv")["probability"]) == pytest.approx(expected)


def test_validate_exports_scores_by_row_of_the_file(tmp_path):
    options = ("--method", "fisher", "--features", "Left,Top", "--repeats", 1, "--jobs", 1)
    result = run_json("validate", *BANKNOTE, *options, "--scores", tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores["row"]) == list(range(1, 201))
    error_rate = result["methods"][0]["metrics"]["error_rate"]["estimate"]
    assert scores["misclassified"].mean() == pytest.approx(error_rate)


def test_evaluate_warns_only_on_the_training_file(rules, tmp_path):
    pd.read_csv(BANKNOTE[0]).iloc[1:].to_csv(tmp_path / "other.csv", index=False)
    assert "training file" in run_command("evaluate", rules[0], BANKNOTE[0]).stdout
    assert "training file" not in run_command("evaluate", rules[0], tmp_path / "other.csv").stdout
