"""The fault cases, and files as people published them."""

import json
from collections import Counter

import pytest
from click.testing import CliRunner
from datasets import CASES, SHARED, needs_shared, read_numeric_csv

from cutline import InputError, read_dataset
from cutline.cli.main import main

WILD = SHARED / "wild"
TARGETS = json.loads((WILD / "targets.json").read_text()) if WILD.is_dir() else {}
REFUSED = {10: "'y', has only one class, 'A'", 14: "row 22 .*'x1': -Inf"}
# Rows used, features, Fisher's errors, and a part of the notes.
CLEANED = {
    13: (26, 2, 6, "rows 4, 11, 19, 26"),
    15: (30, 3, 5, "'site' is coded as indicators"),
    16: (30, 2, 9, "row identifier"),
    17: (30, 2, 7, "'PASS', 'Pass' (rows 8, 23) is merged with 'pass'"),
    23: (30, 2, 6, "rows 5, 16, 33"),
}


def fit_fisher(path, target, *options):
    result = CliRunner().invoke(
        main, ["fit", str(path), "--target", target, "--method", "fisher", "--json", *options]
    )
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout), result.stderr


@pytest.mark.parametrize("path", sorted(CASES.glob("*.csv")), ids=lambda path: path.stem)
def test_fault_case_gives_the_expected_dataset(path):
    number = int(path.name[:2])
    if number in REFUSED:
        with pytest.raises(InputError, match=REFUSED[number]):
            read_dataset(path, "y")
    elif number in CLEANED:
        result, notes = fit_fisher(path, "y")
        assert (result["rows_used"], len(result["features"]), result["errors"]) == CLEANED[number][
            :3
        ]
        assert CLEANED[number][3] in notes
    else:
        dataset, (X, y) = read_dataset(path, "y"), read_numeric_csv(path, "y")
        assert (dataset.X.tolist(), dataset.y.tolist()) == (X.tolist(), y.tolist())
        assert [note.code for note in dataset.notes] == (["target_leakage"] if number == 6 else [])


@needs_shared
@pytest.mark.parametrize("name", TARGETS)
def test_published_file_fits_and_predicts_with_no_option(name, tmp_path):
    description = TARGETS[name]
    dataset = read_dataset(WILD / name, description["label"])
    assert Counter(map(str, dataset.y)) == description["class_counts_complete"]
    assert len(dataset.unlabelled) == description["unlabelled_rows"]
    fitted, _ = fit_fisher(
        WILD / name, description["label"], "--save", rule := str(tmp_path / "rule.json")
    )
    assert fitted["rows_used"] == description["complete_rows"]
    predicted = json.loads(
        CliRunner().invoke(main, ["predict", rule, str(WILD / name), "--json"]).stdout
    )
    assert (len(predicted["predictions"]), predicted["errors"]) == (
        description["rows"],
        fitted["errors"],
    )
