import json
import re

import pandas as pd
import pyreadstat
import pytest
from commands import run_command, run_json

from cutline import InputError, load_rule


def test_predict_names_every_absent_column(write_file, tmp_path):
    rule = tmp_path / "rule.json"
    run_command(
        "fit", write_file("a,b,c,y\n1,2,3,p\n2,1,5,q\n4,4,4,p\n"), "--target", "y", "--save", rule
    )
    text = run_command("predict", rule, write_file("b,other\n1,2\n", "new"), code=2).stderr
    assert "no column 'a'" in text
    assert "also needs 'c'" in text


def test_rule_from_labelled_codes_scores_bare_codes(write_file, tmp_path):
    frame = pd.DataFrame({"x": [k * 7 % 11 for k in range(24)], "dose": [1.0, 2, 3] * 8})
    path, rule = tmp_path / "t.sav", tmp_path / "rule.json"
    labels = {"dose": {1: "low", 2: "mid", 3: "high"}}
    pyreadstat.write_sav(
        frame.assign(y=list("aab" * 7 + "bba")), path, variable_value_labels=labels
    )
    run_command("fit", path, "--target", "y", "--method", "fisher", "--save", rule)
    expected = run_json("predict", rule, path)["scores"]
    assert run_json("predict", rule, write_file(frame.to_csv(index=False)))["scores"] == expected

    content = json.loads(rule.read_text())
    content["coding"][1]["codes"]["4"] = "huge"
    with pytest.raises(InputError, match="entry 2 of 'coding'"):
        load_rule(write_file(json.dumps(content)))


def test_predict_reports_unknown_labels(write_file, tmp_path):
    rule = tmp_path / "rule.json"
    run_command("fit", write_file("x,y\n1,ill\n2,ill\n5,well\n"), "--target", "y", "--save", rule)
    result = run_json("predict", rule, write_file("x,y\n1,0\n6,well\n7,\n", "new"))
    assert result["rows_labelled"] == 1
    assert result["notes"][0].startswith("Not counted as correct or misclassified: row 1,")


@pytest.fixture
def fit_rule(write_file, tmp_path):
    """Fit a rule to a column `z` that cycles through `cells`, and return its path."""

    def fit_rule(cells, *options):
        rows = (f"{cells[k % len(cells)]}\t{'aab'[k % 3]}\n" for k in range(20))
        table = write_file("z\ty\n" + "".join(rows))
        path = tmp_path / "rule.json"
        run_command("fit", table, "--target", "y", "--method", "fisher", "--save", path, *options)
        return path

    return fit_rule


@pytest.mark.parametrize(
    ("training_cells", "cell", "message"),
    [
        (["45%", "20%"], "22", "unit, '%'"),
        (["45%", "20%"], 22, "unit, '%'"),
        (["68 kg", "70 kg"], "130 lb", "'130 lb' .* 'kg'"),
        (["68 g", "70 g"], "130 mg", "'130 mg' .* 'g'"),
        (["$5", "$7"], "€5", "'€5'"),
        (["45", "20"], "22%", "'22%'"),
        (["68", "70"], "130 lb", "'130 lb'"),
    ],
)
def test_cell_that_contradicts_the_unit_is_rejected(
    fit_rule, write_file, training_cells, cell, message
):
    rule = fit_rule(training_cells)
    result = run_command("predict", rule, write_file([["z"], *[[cell]] * 3], "new"), code=2)
    assert re.search(f"column 'z': .*{message}", result.stderr)
    with pytest.raises(InputError, match=f"column 'z': .*{message}"):
        load_rule(rule).predict(pd.DataFrame({"z": [cell] * 3}))


def test_integer_training_column_leaves_a_point_ambiguous(fit_rule, write_file):
    rule = fit_rule(["1970", "3060"])
    result = run_command("predict", rule, write_file("z;age\n3.900;41\n", "new"), code=2)
    assert "--decimal" in result.stderr


def test_unseen_genotype_is_unscored_by_command_and_by_python(fit_rule, write_file):
    rule = fit_rule(["AA", "Aa"])
    assert run_json("predict", rule, write_file("z\nAa\naa\n", "new"))["unscored_rows"] == [2]
    with pytest.raises(InputError, match="unseen level, 'aa'"):
        load_rule(rule).predict(pd.DataFrame({"z": ["Aa", "aa"]}))


def test_column_missing_code_applies_to_scoring(fit_rule, write_file):
    rule = fit_rule(["1", "2", "99", "5"], "--missing-in", "z=99")
    assert run_json("predict", rule, write_file("z\n99.0\n3\n", "new"))["unscored_rows"] == [1]
    with pytest.raises(InputError, match="row index 0, column 'z': the value is missing"):
        load_rule(rule).predict(pd.DataFrame({"z": [99]}))


def test_dialect_of_the_training_file_applies_to_scoring(write_file, tmp_path):
    table = write_file("1:да:a\n2:нет:a\n4:да:a\n5:нет:b\n7:да:b\n".encode("cp1251"))
    options = ("--header", 0, "--separator", ":", "--encoding", "cp1251", "--method", "fisher")
    fit = run_json("fit", table, "--target", "V3", *options, "--save", tmp_path / "rule.json")
    result = run_json("predict", tmp_path / "rule.json", table)
    assert (result["rows_scored"], result["errors"]) == (5, fit["errors"])
