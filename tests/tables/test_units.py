"""Units of measurement, from the training file to the scoring file."""

import pytest
from commands import run_command, run_json

from cutline import InputError

VALUES = [20.5 + index * 7 % 24 for index in range(24)]


def append_units(units):
    return [f"{value}{units[index % len(units)]}" for index, value in enumerate(VALUES)]


@pytest.mark.parametrize(
    "units",
    [
        [" kg/m2"],
        ["kg/m2"],
        [" mL/min/1.73m2"],
        [" x10^9/L"],
        [" mg/24h"],
        [" ‰"],
        [" mm Hg", " mmHg"],
        [" mL", " ml"],
        [" \N{MICRO SIGN}g", " \N{GREEK SMALL LETTER MU}g"],
        [" day", " days", " days"],
    ],
)
def test_numbers_with_one_unit_are_numeric(read_column, units):
    assert read_column(append_units(units)).X[:, 1].tolist() == VALUES


@pytest.mark.parametrize("units", [[" mM", " mm"], [" m", " ms"], [" mL/min/1.73m2", " mL/min"]])
def test_different_units_are_rejected(read_column, units):
    with pytest.raises(InputError, match="column 'z'"):
        read_column(append_units(units))


def test_few_values_with_singular_and_plural_units_are_categories(read_column):
    assert read_column(["1 year", "5 years"]).features == ("x", "z=5 years")


def test_scoring_accepts_an_equivalent_unit_and_rejects_another(write_file, tmp_path):
    rows = [f"{value} kg/m2,{'ab'[value > 30]}" for value in VALUES]
    training = write_file("\n".join(["bmi,y", *rows]))
    rule = tmp_path / "rule.json"
    run_command("fit", training, "--target", "y", "--method", "fisher", "--save", rule)
    expected = run_json("predict", rule, training)["scores"][:1]
    assert run_json("predict", rule, write_file("bmi\n20.5 kg/m²\n", "new"))["scores"] == expected
    run_command("predict", rule, write_file("bmi\n20.5 lb/in2\n", "new"), code=2)
