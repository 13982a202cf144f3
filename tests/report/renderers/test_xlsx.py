"""The xlsx report, with its formulas recalculated by LibreOffice."""

import openpyxl
import pandas as pd
import pytest
from commands import IRIS, get_case_arguments, run_command, run_json
from datasets import ROOT
from libreoffice import convert_workbooks, needs_libreoffice
from openpyxl.formula.translate import Translator
from scipy.special import expit

from cutline import load_rule

INPUT = ROOT / "tests/data/regressions/input"
SCHEMA_CSV = "x,used,flag,zip,y\n" + "".join(
    f"{k * 7 % 11},{k * 5 % 37}%,{k % 3 == 0},{('01035', '30411')[k % 5 < 2]},{'ab'[k % 2]}\n"
    for k in range(30)
)
VALID_ROW = {"x": 3, "used": 0.2, "flag": True, "zip": 1035}
# By name: the arguments of `fit`, and new rows, of which only the first can be scored.
MODELS = {
    "linear": ((*IRIS, "--method", "fisher"), []),
    "quadratic": ((*get_case_arguments(15), "--method", "qda"), []),
    "genotypes": (
        (INPUT / "genotype_levels.csv", "--target", "g", "--method", "fisher"),
        [{"a": 1, "snp": "aa"}, {"a": 1, "snp": "aA"}, {"snp": "aa"}],
    ),
    "codes": (
        (INPUT / "string_codes_with_labels.sav", "--target", "g", "--method", "fisher"),
        [{"a": 1, "site": 2}, {"a": 1, "site": "moon"}, {"a": 1}],
    ),
    "schema": (
        ("schema.csv", "--target", "y", "--method", "fisher", "--missing-in", "x=99"),
        [VALID_ROW, VALID_ROW | {"x": 99}, VALID_ROW | {"used": 22}, VALID_ROW | {"zip": 1036}],
    ),
}


def read_results(path):
    """Return the score, predicted class and probability of each row of the formula sheet."""
    rows = list(openpyxl.load_workbook(path, data_only=True)["Formula"].values)
    header_index = next(index for index, row in enumerate(rows) if row[0] == "Row")
    return [row[2:5] for row in rows[header_index + 1 :]]


def append_rows(path, rows):
    """Type `rows` below the last one and fill down. Saving drops every stored result."""
    workbook = openpyxl.load_workbook(path)
    sheet = workbook["Formula"]
    titles = next(row for row in sheet.values if row[0] == "Row")
    template = sheet[sheet.max_row]
    for row_number, row in enumerate(rows, sheet.max_row + 1):
        for title, source in zip(titles, template, strict=True):
            cell = sheet.cell(row_number, source.column, row.get(title))
            if source.data_type == "f":
                translator = Translator(source.value, source.coordinate)
                cell.value = translator.translate_formula(cell.coordinate)
    workbook.save(path)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """By model: the saved rule, the stored results and the recalculated results."""
    directory = tmp_path_factory.mktemp("workbooks")
    (directory / "schema.csv").write_text(SCHEMA_CSV)
    paths = {name: directory / f"{name}.xlsx" for name in MODELS}
    stored = {}
    for name, ((file, *options), new_rows) in MODELS.items():
        outputs = ("--report", paths[name], "--save", directory / f"{name}.json", "--no-unseen")
        run_command("fit", directory / file, *options, *outputs)
        stored[name] = read_results(paths[name])
        append_rows(paths[name], new_rows)
    converted = convert_workbooks(list(paths.values()), "xlsx", directory / "converted")
    return {
        name: (load_rule(directory / f"{name}.json"), stored[name], read_results(path))
        for name, path in zip(MODELS, converted, strict=True)
    }


@needs_libreoffice
@pytest.mark.parametrize("name", MODELS)
def test_recalculated_formulas_give_the_stored_results(results, name):
    _, stored, recalculated = results[name]
    scores, classes, probabilities = zip(*recalculated[: len(stored)], strict=True)
    assert list(scores) == pytest.approx([score for score, _, _ in stored])
    assert list(classes) == [label for _, label, _ in stored]
    assert list(probabilities) == pytest.approx([probability for _, _, probability in stored])


@needs_libreoffice
@pytest.mark.parametrize("name", ["genotypes", "codes", "schema"])
def test_formulas_apply_the_schema_to_new_rows(results, name):
    saved, stored, recalculated = results[name]
    valid_row, *invalid_rows = MODELS[name][1]
    (score, label, probability), *others = recalculated[len(stored) :]
    assert [score] == pytest.approx(saved.decision_function(pd.DataFrame([valid_row])))
    assert [label] == saved.predict(pd.DataFrame([valid_row])).tolist()
    assert [probability] == pytest.approx(saved.predict_proba(pd.DataFrame([valid_row]))[:, 1])
    assert [any(result) for result in others] == [False] * len(invalid_rows)


def test_workbook_opens_with_the_summary_and_scores_every_row(tmp_path):
    arguments = get_case_arguments(23)
    result = run_json("fit", *arguments, "--method", "fisher", "--report", tmp_path / "out.xlsx")
    sheets = pd.read_excel(tmp_path / "out.xlsx", None, engine="openpyxl")
    assert next(iter(sheets)) == "Summary"
    assert "Cross-validated error:" in sheets["Summary"].iloc[1, 0]
    scores = sheets["Scores"]
    X = pd.read_csv(arguments[0])[result["features"]]
    assert scores["score"].tolist() == pytest.approx(list(X @ result["coef"] + result["intercept"]))
    assert scores["posterior B"].tolist() == pytest.approx(list(expit(scores["score"])))
    assert scores["row"][scores["misclassified"] == 1].tolist() == result["misclassified_rows"]


def test_compare_workbook_has_the_scores_of_each_method(tmp_path):
    run_command("compare", *IRIS, "--methods", "fisher,qda", "--report", tmp_path / "out.xlsx")
    scores = pd.read_excel(tmp_path / "out.xlsx", "Scores", engine="openpyxl")
    assert (list(scores), len(scores)) == (["row", "class", "fisher", "qda"], 100)
