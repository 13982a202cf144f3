"""`cutline subsets`, `validate`, `simulate` and `reproduce`."""

import csv
import json

import numpy as np
import openpyxl
import pytest
from commands import IRIS, get_case_arguments, run_command, run_json, write_csv_table

from cutline.runtime.cluster import ClusterError

VALIDATE_FISHER = ("validate", *IRIS, "--method", "fisher", "--repeats", 1)


def read_csv_records(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("arguments", "record_count"),
    [
        (["subsets", *IRIS], 45),
        (["validate", *IRIS, "--method", "mnm,fisher", "--permutations", 9, "--repeats", 1], 20),
        (["simulate", "--design", "20,2,3", "--rates", "0,10%", "--replications", 10], 4),
    ],
)
def test_study_writes_every_format(tmp_path, arguments, record_count):
    paths = {suffix: tmp_path / f"out.{suffix}" for suffix in ("csv", "xlsx", "json", "html")}
    printed = run_json(*arguments, "--jobs", -1, *(f"--report={path}" for path in paths.values()))
    assert json.loads(paths["json"].read_text("utf-8")) == printed
    assert len(read_csv_records(paths["csv"])) == record_count
    assert record_count + 1 in [sheet.max_row for sheet in openpyxl.load_workbook(paths["xlsx"])]
    page = paths["html"].read_text("utf-8")
    assert "<svg" in page
    assert ("cross-validated error" in page) == (arguments[0] != "simulate")


def test_subsets_fits_constant_predictor_with_majority_rule():
    methods = "mnm,revised-iplp,fisher,logistic"
    result = run_json("subsets", *get_case_arguments(1), "--method", methods)
    [constant_model] = (model for model in result["models"] if model["r_squared"] == 0)
    assert len({fit["errors"] for fit in constant_model["fits"].values()}) == 1
    assert "constant" in result["notes"][0]


def test_subsets_json_lists_models():
    first = run_json("subsets", *IRIS, "--method", "mnm")["models"][0]
    assert (len(first["features"]), first["errors"], first["optimal"]) == (4, 1, True)


@pytest.fixture
def visit_arguments(tmp_path):
    values = np.random.default_rng(0).normal(size=60).round(3)
    rows = [[value, "abc"[index % 3], f"P{index // 3}"] for index, value in enumerate(values)]
    labels = np.arange(60) // 3 % 2
    columns = ["x", "site", "patient", "sick"]
    arguments = write_csv_table(
        tmp_path / "visits.csv", columns, [*rows, [1, "a", ""]], [*labels, 0]
    )
    return (*arguments, "--method", "fisher")


def test_validate_groups_by_column(visit_arguments):
    result = run_json("validate", *visit_arguments, "--group-by", "patient", "--scheme", "loo")
    assert (result["replicates"], result["features"]) == (20, ["x", "site=b", "site=c"])
    assert "'patient'" in " ".join(result["notes"])  # one value is missing


def test_subsets_counts_category_as_one_predictor(visit_arguments):
    assert len(run_json("subsets", *visit_arguments, "--drop", "patient")["models"]) == 3


def test_interrupted_permutation_test_keeps_validation(monkeypatch):
    def interrupt_test(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("cutline.cli.commands.validate.permutation_test", interrupt_test)
    actual = run_json(*VALIDATE_FISHER, "--permutations", 9, code=130)
    assert actual == run_json(*VALIDATE_FISHER)


def test_scheduler_lost_between_studies_falls_back_to_local_process(monkeypatch):
    from cutline.cli.commands import validate as command_module

    run_validation = command_module.validate

    def validate_locally(*arguments, **options):
        return run_validation(*arguments, **options | {"scheduler": None})

    def fail_connection(address):
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}.")

    monkeypatch.setattr(command_module, "validate", validate_locally)
    monkeypatch.setattr("cutline.studies.execution.runner.connect_client", fail_connection)
    actual = run_json(*VALIDATE_FISHER, "--permutations", 9, "--scheduler", "mock")
    assert actual == run_json(*VALIDATE_FISHER, "--permutations", 9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["validate", *IRIS, "--group-by", "ward"], "no column 'ward'"),
        (["validate", *IRIS, "--group-by", "Species"], "target"),
        (["validate", *IRIS, "--folds", 1], "--folds is 1"),
        (["validate", *IRIS, "--test-size", 0.2], "--test-size does not apply"),
        (["subsets", *IRIS, "--by", "errors"], "--by needs a forward or backward --path"),
        (["subsets", *IRIS, "--priors", "equal"], "does not apply"),
        (["simulate", "--design", "30,2"], "ROWS,COLUMNS,DISTANCE"),
        (["simulate", "--rates", "10,20"], "from 0 to 1"),
        (["simulate", "--jobs", 0], "--jobs"),
    ],
)
def test_invalid_input_exits_with_code_2(arguments, message):
    assert message in run_command(*arguments, code=2).stderr


def test_reproduce_shinmura_compares_with_published_counts(tmp_path):
    options = ("--out", tmp_path, "--resamples", 2, "--highs-seconds", 0, "--jobs", 1)
    result = run_json("reproduce", "shinmura", *options)
    iris = read_csv_records(tmp_path / "table2_iris.csv")
    assert [row["IP"] for row in iris] == [row["Paper IP"] for row in iris]
    mismatches = {
        row["Predictors"]: (row["IP"], row["Paper IP"])
        for row in read_csv_records(tmp_path / "table1_banknote.csv")
        if row["Paper IP"] not in ("", row["IP"])
    }
    assert mismatches == {"1": ("76", "55"), "1, 2, 3, 4, 5": ("2", "1")}
    assert [claim["holds"] for claim in result["claims"][:4]] == [False, True, True, True]
    assert "Paper IP" not in read_csv_records(tmp_path / "table4_cpd_stand_in.csv")[0]
    assert len(result["tables"]["table5"]) == 18
    assert "stand-in" in (tmp_path / "report.html").read_text("utf-8")


def test_reproduce_okwonu_shows_masking_of_filter(tmp_path):
    result = run_json("reproduce", "okwonu", "--out", tmp_path, "--replications", 30, "--jobs", 1)
    rows = {
        (row["Outliers"], row["%"]): row
        for row in result["tables"]["figure2"]
        if row["Test set"] == "clean"
    }
    inflated = rows["variance", 10]
    shifted = rows["shift", 25]
    assert inflated["filter"] > inflated["fisher"]
    assert max(shifted["filter"], shifted["fisher"]) < 0.92 < shifted["mcd"]
    assert shifted["smooth"] > 0.98
    assert len(list(tmp_path.glob("figure*.svg"))) == 12
