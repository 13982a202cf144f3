"""Running the command in process, and the arguments that read the tests' tables."""

import csv
import json

from click.testing import CliRunner
from datasets import BUNDLED_DATA, CASES

from cutline.cli.main import main

BANKNOTE = (BUNDLED_DATA / "banknote.csv", "--target", "Status")
IRIS = (BUNDLED_DATA / "iris.csv", "--target", "Species")
IRIS_PETALS = (*IRIS, "--features", "Petal.Length,Petal.Width")


def get_case_arguments(case_number):
    return (next(CASES.glob(f"{case_number:02}_*.csv")), "--target", "y")


def run_command(*arguments, code=0):
    """Run `cutline`, assert that its exit code is `code`, and return Click's result."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def run_json(*arguments, code=0):
    return json.loads(run_command(*arguments, "--json", code=code).stdout)


def write_csv_table(path, columns, X, y):
    """Write a CSV file whose last column is the target, and return the arguments that read it."""
    rows = ([*values, label] for values, label in zip(X, y, strict=True))
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *rows])
    return (path, "--target", columns[-1])
