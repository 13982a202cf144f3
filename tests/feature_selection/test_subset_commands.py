"""`cutline subsets --best` and `--matryoshka`."""

import numpy as np
import pytest
from commands import BANKNOTE, IRIS, run_command, run_json, write_csv_table
from datasets import SHARED, needs_shared


def test_best_flag_prints_models_as_json():
    models = run_json("subsets", *IRIS, "--best", "--max-size", 3)["models"]
    assert [(len(model["features"]), model["errors"], model["optimal"]) for model in models] == [
        (1, 6, True),
        (2, 3, True),
        (3, 2, True),
    ]


def test_categorical_column_counts_as_one_predictor(tmp_path):
    rows = [[f"site {index % 4}", index % 7, index % 5] for index in range(40)]
    arguments = write_csv_table(
        tmp_path / "t.csv", ["site", "a", "b", "y"], rows, np.arange(40) % 2
    )
    for flag in ("--best", "--matryoshka"):
        first = run_json("subsets", *arguments, flag)["models"][0]
        assert (first["predictors"], len(first["features"]), first["errors"]) == (["site"], 3, 0)


@pytest.mark.parametrize("flag", ["--best", "--matryoshka"])
def test_reports_list_selected_predictors(tmp_path, flag):
    reports = [tmp_path / f"out.{extension}" for extension in ("html", "xlsx", "csv")]
    run_command("subsets", *BANKNOTE, flag, "--jobs", 1, *(f"--report={path}" for path in reports))
    page = reports[0].read_text(encoding="utf-8")
    assert "<svg" in page
    assert "cross-validated error" in page
    assert "Bottom, Diagonal" in reports[2].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--best --matryoshka", "--matryoshka does not go with --best"),
        ("--best --path forward", "--path does not go"),
        ("--best --method fisher", "with mnm alone"),
        ("--best --big-m 5", "--big-m does not go"),
        ("--best --max-size 0", "--max-size is 0"),
        ("--matryoshka --max-size 2", "--max-size does not go"),
        ("--matryoshka --shuffles -1", "shuffles is -1"),
        ("--shuffles 3", "goes with --matryoshka"),
    ],
)
def test_inapplicable_options_are_rejected(options, message):
    assert message in run_command("subsets", *IRIS, *options.split(), code=2).stderr


def test_subset_count_error_suggests_best_flag(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 20))
    arguments = write_csv_table(
        tmp_path / "t.csv", [*(f"x{index}" for index in range(20)), "y"], X, np.arange(30) % 2
    )
    assert "--best" in run_command("subsets", *arguments, code=2).stderr


@needs_shared
def test_microarray_searches_complete():
    arguments = (SHARED / "microarray/alon.csv.gz", "--target", "class")
    best = run_json("subsets", *arguments, "--best", "--max-size", 2)
    assert best["optimal"]
    split = run_json("subsets", *arguments, "--matryoshka")
    assert split["complete"]
    assert best["models"][1]["errors"] > 0
    assert min(model["size"] for model in split["models"]) > 2
