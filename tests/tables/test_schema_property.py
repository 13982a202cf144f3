"""Scoring any subset of a fitted table, in any format, gives the fitted scores."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from commands import run_command, run_json

from cutline import load_rule

ROW_COUNT = 40
SUBSET_SIZES = (1, 1, 2, 9, ROW_COUNT)
LEVEL_SETS = (
    ("Total", "Partial", "Mean"),
    ("AA", "Aa", "aa"),
    ("0381", "0715", "1200"),
    ("NA", "EU", "AS"),
    ("0", "1", "3+"),
    ("1:20", "1:40", "1:80"),
    ("TRUE", "FALSE"),
    ("Zürich", "Köln", "São Paulo"),
)
# How a value is written with a decimal point, and the values to draw from.
NUMBER_STYLES = (
    ("{:.3f}".format, np.arange(1, 9000) / 1000),
    ("{:,.0f}".format, np.arange(100, 9000.0)),
    ("{:.1%}".format, np.arange(1, 1500) / 1000),
    ("{:.1f} kg".format, np.arange(400, 990) / 10),
    ("${:,.2f}".format, np.arange(1, 900_000, 7) / 100),
    (lambda value: f"({-value:.1f})" if value < 0 else f"{value:.1f}", np.arange(-99, 99) / 10),
)
SWAP_MARKS = str.maketrans(".,", ",.")


def generate_table(rng, seed, decimal_mark):
    """Return one table twice: as its author typed it, and as numbers and strings."""
    texts = {}
    values = {}
    for name, style_index in ("a", seed), ("b", rng.integers(len(NUMBER_STYLES))):
        format_value, choices = NUMBER_STYLES[style_index % len(NUMBER_STYLES)]
        values[name] = rng.choice(choices, ROW_COUNT)
        texts[name] = list(map(format_value, values[name]))
        if decimal_mark == ",":
            texts[name] = [text.translate(SWAP_MARKS) for text in texts[name]]
    levels = LEVEL_SETS[seed % len(LEVEL_SETS)]
    texts["c"] = values["c"] = rng.permutation(np.resize(levels, ROW_COUNT))
    texts["y"] = values["y"] = rng.permutation(np.resize(["ill", "well"], ROW_COUNT))
    return pd.DataFrame(texts), pd.DataFrame(values)


def write_variants(texts, values, separator, directory):
    """Return paths of the same rows in each format."""
    texts.to_csv(directory / "typed.csv", sep=separator, index=False)
    texts.drop(columns="y").iloc[:, ::-1].to_csv(directory / "reordered.tsv", sep="\t", index=False)
    values.to_excel(directory / "t.xlsx", index=False)
    values.to_parquet(directory / "t.parquet", index=False)
    pyreadstat.write_sav(values, directory / "t.sav")
    pyreadstat.write_dta(values, directory / "t.dta")
    pyreadstat.write_xport(values, directory / "t.xpt")
    rows = texts.to_csv(header=False, index=False, quoting=1, lineterminator="\n")
    attributes = "".join(f"@attribute {name} string\n" for name in texts)
    (directory / "t.arff").write_text(f"@relation r\n{attributes}@data\n{rows}", "utf-8")
    return sorted(directory.iterdir())


@pytest.mark.parametrize("seed", range(12))
def test_scoring_any_subset_in_any_format_gives_the_fitted_scores(seed, tmp_path):
    rng = np.random.default_rng(seed)
    decimal_mark, separator = (".,", ",;")[seed // 6]
    texts, values = generate_table(rng, seed, decimal_mark)
    texts.to_csv(tmp_path / "train.csv", sep=separator, index=False)
    rule_path = tmp_path / "rule.json"
    options = ("--method", "fisher", "--not-missing", "NA", "--decimal", decimal_mark)
    fit = run_json("fit", tmp_path / "train.csv", "--target", "y", *options, "--save", rule_path)
    indicators = [values["c"] == name.removeprefix("c=") for name in fit["features"][2:]]
    X = np.column_stack([values["a"], values["b"], *indicators])
    assert len(indicators) == values["c"].nunique() - 1
    fitted_scores = X @ fit["coef"] + fit["intercept"]

    (directory := tmp_path / "subsets").mkdir()
    saved = load_rule(rule_path)
    for size in SUBSET_SIZES:
        rows = rng.permutation(ROW_COUNT)[:size]
        expected = pytest.approx(fitted_scores[rows].tolist(), rel=1e-9, abs=1e-9)
        for path in write_variants(texts.iloc[rows], values.iloc[rows], separator, directory):
            assert run_json("predict", rule_path, path)["scores"] == expected, path.name
        for frame in texts.iloc[rows], values.iloc[rows], pa.table(values.iloc[rows]):
            assert saved.decision_function(frame).tolist() == expected


@pytest.mark.parametrize("seed", range(6))
def test_scoring_the_output_of_predict_gives_the_same_scores(seed, tmp_path):
    texts, _ = generate_table(np.random.default_rng(seed), seed, ".")
    texts.to_csv(table_path := tmp_path / "train.csv", index=False)
    rule_path = tmp_path / "rule.json"
    options = ("--method", "fisher", "--not-missing", "NA", "--decimal", ".")
    run_command("fit", table_path, "--target", "y", *options, "--save", rule_path)
    expected = run_json("predict", rule_path, table_path, "-o", tmp_path / "out.xlsx")["scores"]
    assert run_json("predict", rule_path, tmp_path / "out.xlsx")["scores"] == pytest.approx(
        expected
    )
    copied = pd.read_csv(
        io.StringIO(run_command("predict", rule_path, table_path).stdout),
        dtype=str,
        na_filter=False,
    )
    assert copied[list(texts)].to_numpy().tolist() == texts.to_numpy().tolist()
