"""With costs, each error rate has one definition in `fit`, `compare` and `validate`."""

import csv

import pytest
from commands import IRIS, run_command, run_json

from cutline.core.formatting import format_percent

ARGUMENTS = (*IRIS, "--features", "Sepal.Length", "--method", "fisher", "--cost", "virginica=4")
MAX_COST = 50 * 1 + 50 * 4


@pytest.fixture(scope="module")
def validation():
    return run_json("validate", *ARGUMENTS, "--repeats", 1)["methods"][0]


def compute_error_rates(validation):
    """Return the unweighted and the weighted error rate, from the error rates of the classes."""
    negative_rate, positive_rate = validation["class_errors"]
    weighted_rate = (50 * negative_rate + 50 * 4 * positive_rate) / MAX_COST
    return (negative_rate + positive_rate) / 2, weighted_rate


def test_fit_reports_both_error_rates_of_validate(validation):
    error_rate, weighted_rate = compute_error_rates(validation)
    estimate = run_json("fit", *ARGUMENTS, "--unseen")["unseen"]
    assert error_rate != pytest.approx(weighted_rate)
    assert estimate["share"] == pytest.approx(error_rate)
    assert estimate["interval"] == validation["error_rate_interval"]
    assert estimate["weighted_error_rate"] == pytest.approx(weighted_rate)
    assert estimate["cost"] == pytest.approx(weighted_rate * MAX_COST)


def test_fit_headline_keeps_confidence_interval_with_costs(validation):
    rate, lower, upper = map(format_percent, (validation["error"], *validation["interval"]))
    text = run_command("fit", *ARGUMENTS, "--unseen").stdout
    assert f"weighted error rate {rate} (95% CI {lower} to {upper}" in text


def test_compare_reports_both_error_rates_of_validate(tmp_path, validation):
    run_command("compare", *ARGUMENTS, "--unseen", "--report", tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="") as file:
        (record,) = csv.DictReader(file)
    rates = [float(record[name]) / 100 for name in ("CV error rate %", "CV weighted error rate %")]
    assert rates == pytest.approx(compute_error_rates(validation), abs=1e-4)
