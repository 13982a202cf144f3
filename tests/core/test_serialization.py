import json

import numpy as np
import pandas as pd
import pytest
from datasets import ROOT

from cutline import InputError, LinearRule, QuadraticRule, SavedRule, load_rule, save_rule
from cutline.core.encoding import FeatureEncoding

# These files stand for rules that users have saved. Never edit them.
LINEAR = ROOT / "tests/data/saved/version1_linear.json"
QUADRATIC = ROOT / "tests/data/saved/version1_quadratic.json"


def test_version_1_linear_rule_scores_a_frame_by_name():
    saved = load_rule(LINEAR)
    frame = pd.DataFrame({"site": ["east", " North", "south"], "other": 0, "mass [kg]": [8, 8, 4]})
    assert saved.decision_function(frame).tolist() == [1, -1, 0.25]
    assert saved.predict(frame).tolist() == ["pass", "fail", "pass"]
    assert (saved.method, saved.target, saved.training["errors"]) == ("mnm", "判定", 2)


def test_version_1_quadratic_rule_scores_an_array():
    saved = load_rule(QUADRATIC)
    assert saved.decision_function([[1, 2], [0, 0]]).tolist() == [10.375, -2.375]
    assert saved.predict([[1, 2], [0, 0]]).tolist() == [1, 0]


@pytest.mark.parametrize("classes", [("a", "=1+1"), (0, 1), (0.5, 2.0), (False, True), ("z", 1)])
@pytest.mark.parametrize("quadratic", [False, True])
def test_rule_round_trip_is_exact(tmp_path, classes, quadratic):
    rng = np.random.default_rng(0)
    rule = LinearRule(rng.normal(size=3) * [1e-200, 1, 1e90], np.float64(1 / 3))
    if quadratic:
        rule = QuadraticRule(rng.normal(size=(2, 3)), rng.normal(size=(2, 3, 2)), 0.1)
    save_rule(
        SavedRule(rule, classes, "qda", FeatureEncoding.from_numeric_columns("abc")),
        tmp_path / "rule.json",
    )
    loaded, X = load_rule(tmp_path / "rule.json"), rng.normal(size=(9, 3))
    assert (loaded.decision_function(X) == rule.scores(X)).all()
    assert repr(loaded.classes) == repr(classes)


def make_linear_entry(**changes):
    return {"rule": {"kind": "linear", "coef": [1, 2, 3], "intercept": 0, **changes}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "Upgrade cutline"),
        ({"version": True}, "'version'"),
        ({"format": None}, "not a saved rule"),
        ({"classes": ["a", "a"]}, "'classes'"),
        ({"classes": ["a", None]}, "'classes'"),
        ({"method": 3}, "'method'"),
        ({"training": []}, "'training'"),
        ({"coding": []}, "'coding'"),
        ({"coding": [{"column": "a"}] * 3}, "twice"),
        ({"rule": []}, "'kind'"),
        (make_linear_entry(coef=[1, 2]), "'coef'.* 3 finite"),
        (make_linear_entry(coef=[1, "2", 3]), "'coef'"),
        (make_linear_entry(coef=[1, [2], 3]), "'coef'"),
        (make_linear_entry(coef=[1, float("nan"), 3]), "'coef'"),
        (make_linear_entry(intercept=10**400), "'intercept'"),
        (make_linear_entry(intercept=None), "'intercept'"),
        (make_linear_entry(kind="quadratic"), "'means'"),
    ],
)
def test_damaged_file_error_names_the_key(tmp_path, change, message):
    path = tmp_path / "rule.json"
    path.write_text(json.dumps(json.loads(LINEAR.read_bytes()) | change))
    with pytest.raises(InputError, match=rf"rule\.json.*{message}"):
        load_rule(path)


@pytest.mark.parametrize(
    "content", [b"", LINEAR.read_bytes()[:200], b"\xff\x00\xfe", b"[" * 10**5], ids=len
)
def test_non_json_file_is_rejected(tmp_path, content):
    (tmp_path / "rule.json").write_bytes(content)
    with pytest.raises(InputError, match="not JSON"):
        load_rule(tmp_path / "rule.json")


def test_unknown_keys_and_byte_order_mark_are_ignored(tmp_path):
    content = json.loads(LINEAR.read_bytes()) | {"comment": "mine"}
    (tmp_path / "rule.json").write_text(json.dumps(content), "utf-8-sig")
    assert load_rule(tmp_path / "rule.json").rule.intercept == -3


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"site": ["west"], "mass [kg]": [1]}), "column 'site'.*'west'"),
        (pd.DataFrame({"site": ["east"]}), "no column 'mass"),
        (pd.DataFrame({"site": ["east"], "mass [kg]": [np.nan]}), "row index 0"),
        ([[1, 2]], "3 columns"),
    ],
)
def test_unscorable_row_is_named(X, message):
    with pytest.raises(InputError, match=message):
        load_rule(LINEAR).predict(X)


def test_invalid_rule_is_not_written(tmp_path):
    broken = SavedRule(
        LinearRule(np.array([np.nan]), 0.0), (0, 1), None, FeatureEncoding.from_numeric_columns("a")
    )
    with pytest.raises(InputError, match="cannot be saved"):
        save_rule(broken, tmp_path / "rule.json")
    assert not list(tmp_path.iterdir())


def test_version_2_rule_applies_its_schema():
    saved = load_rule(ROOT / "tests/data/saved/version2_linear.json")
    frame = pd.DataFrame(
        {
            "income": ["2.000 €", "(1.000)", 500],
            "used": ["50%", "12,5%", 1.5],
            "region": ["NA", "007", 1],
        }
    )
    assert saved.decision_function(frame).tolist() == [-1, 0.25, 0.5]
    for income in -9, -999, 10**6:
        with pytest.raises(InputError, match="'income': the value is missing"):
            saved.predict(frame.assign(income=income))


def test_version_2_schema_survives_a_round_trip(tmp_path):
    saved = load_rule(ROOT / "tests/data/saved/version2_linear.json")
    save_rule(saved, tmp_path / "rule.json")
    assert load_rule(tmp_path / "rule.json").coding == saved.coding


def test_save_rule_does_not_replace_another_format(tmp_path):
    (tmp_path / "data.json").write_text("[1, 2]")
    with pytest.raises(InputError, match="not a saved rule"):
        save_rule(load_rule(LINEAR), tmp_path / "data.json")
    assert (tmp_path / "data.json").read_text() == "[1, 2]"
