"""Parsing of options, and the hints for common mistakes."""

import logging
import re

import pytest
from commands import (
    IRIS,
    get_case_arguments,
    run_command,
    run_json,
    write_csv_table,
)

from cutline.cli.commands.fit import run_command as fit_command
from cutline.cli.console import substitute_flags
from cutline.cli.main import COMMANDS
from cutline.core.notes import Note
from cutline.methods import get_fit_function


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        (("--features", "Petal.Length", "Petal.Width"), "with commas and no spaces"),
        (("--features", "Petal.Length + Petal.Width"), "names: Petal.Length,Petal.Width"),
        (("--features", "Petal.Length,Species"), "'Species' is named twice"),
        (("--method", "LDA"), "is fisher"),
        (("--method", "fisher,qda"), "cutline compare"),
        (("--cost", "virginica=2,5"), "'virginica=2,5' is not LABEL=NUMBER"),
    ],
)
def test_usage_error_includes_hint(options, hint):
    assert hint in run_command("fit", *IRIS, *options, code=2).stderr


def test_repeated_list_option_accumulates():
    result = run_json("compare", *IRIS, "--methods", "fisher", "--methods", "qda,fisher")
    assert [entry["method"] for entry in result["methods"]] == ["fisher", "qda"]
    assert run_json("fit", *get_case_arguments(11), "--groups", "A", "--groups", "C")[
        "classes"
    ] == ["A", "C"]


def test_names_and_labels_may_contain_commas(tmp_path):
    X = [[index % 5, index % 3, index % 7] for index in range(12)]
    y = ["ill, mild", "well"] * 6
    arguments = write_csv_table(tmp_path / "t.csv", ["a", "mass, kg", "b", "y"], X, y)
    result = run_json("fit", *arguments, "--features", "b,mass, kg", "--cost", "ill, mild=2")
    assert (result["features"], result["costs"]) == (["b", "mass, kg"], [2, 1])


def test_only_declared_keywords_become_flags():
    message = Note(
        "example",
        "time_limit is low; see `costs`, not 'time_limit' or `seed`.",
        options=("time_limit", "costs"),
    )
    expected = "--time-limit is low; see --cost, not 'time_limit' or `seed`."
    assert substitute_flags(message, fit_command) == expected


def test_invalid_value_error_names_the_flag():
    stderr = run_command("validate", *IRIS, "--method", "fisher", "--seed", -1, code=2).stderr
    assert "--seed" in stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_verbose_option(name):
    assert "--verbose" in run_command(name, "--help").stdout


def test_verbose_option_prints_log_records(monkeypatch):
    def fit_and_log(sample):
        logging.getLogger("cutline.exact").debug("node count %d", 7)
        return get_fit_function("fisher")(sample)

    monkeypatch.setattr("cutline.analysis.evaluated_fit.get_fit_function", lambda _: fit_and_log)
    arguments = ("fit", *IRIS, "--method", "fisher")
    verbose = run_command(*arguments, "--verbose")
    quiet = run_command(*arguments)
    assert "cutline.exact: node count 7" in verbose.stderr
    assert "node count" not in quiet.stderr
    assert verbose.stdout == quiet.stdout


def test_help_lists_every_command():
    assert re.findall(r"\n  ([a-z]+)  ", run_command("--help").stdout) == list(COMMANDS)
