"""The metadata of SPSS, Stata and SAS files."""

import datetime
import struct

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from commands import run_command, run_json

from cutline import read_dataset

FRAME = pd.DataFrame({"x": [1.0, 2, 4, 3, 7, 6, 9, 5], "y": list("aaababbb")})
SPSS_WEIGHT_INDEX_OFFSET = 76


@pytest.fixture
def write_sav(tmp_path):
    def write_sav(frame, **metadata):
        pyreadstat.write_sav(frame, tmp_path / "table.sav", **metadata)
        return tmp_path / "table.sav"

    return write_sav


def test_active_weight_after_a_long_string_is_applied(write_sav):
    frame = FRAME.assign(note="twenty characters...", n=[3.0, 1, 2, 5, 1, 1, 4, 2])
    path = write_sav(frame, column_labels={"x": "Dose"}, missing_ranges={"x": [99]})
    data = bytearray(path.read_bytes())
    struct.pack_into("<i", data, SPSS_WEIGHT_INDEX_OFFSET, 6)  # `note` has three records
    path.write_bytes(data)
    dataset = read_dataset(path, "y")
    assert (dataset.weights, dataset.features) == ("n", ("x",))
    assert dataset.sample.weight.tolist() == frame["n"].tolist()
    assert dataset.sample.weight_type == "sampling"
    assert read_dataset(path, "y", drop="n").weights is None
    assert read_dataset(path, "y", features="x,n").sample.weight.tolist() == [1] * 8


@pytest.mark.parametrize("label", ["Refused", "Don\u2019t know", "DK/Refused", "Unknown"])
def test_nonresponse_code_is_missing_unless_kept(write_sav, label):
    path = write_sav(FRAME, variable_value_labels={"x": {9: label}})
    assert read_dataset(path, "y").incomplete_rows.tolist() == [7]
    assert len(read_dataset(path, "y", not_missing=label).X) == 8


def test_refusal_as_one_of_two_labels_is_a_class(write_sav):
    labels = {"y": {"a": "Accepted", "b": "Refused"}, "x": {9: "Refused treatment twice"}}
    dataset = read_dataset(write_sav(FRAME, variable_value_labels=labels), "y")
    assert (dataset.sample.classes, len(dataset.X)) == (("Accepted", "Refused"), 8)


def test_variable_labels_are_kept_and_mark_earlier_predictions(write_sav):
    labels = {"x": "Predicted FEV1", "p": "Predicted y, model 1", "y": "Outcome"}
    dataset = read_dataset(write_sav(FRAME.assign(p=FRAME.x / 10), column_labels=labels), "y")
    assert (dataset.variable_labels, dataset.features) == (labels, ("x",))
    assert "Predicted y, model 1" in dataset.notes[0]


@pytest.mark.parametrize("display_format", ["%td", "%tdCCYY-NN-DD", "%tc", "%tw", "%tm", "%tq"])
def test_stata_date_is_not_a_predictor(tmp_path, display_format):
    frame = FRAME.assign(seen=FRAME.x * 11)
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_format={"seen": display_format})
    assert read_dataset(tmp_path / "t.dta", "y").features == ("x",)


def test_predict_copies_durations_old_dates_and_user_missing_codes(write_sav, tmp_path):
    frame = FRAME.assign(stay=28 * 3600.0, born=datetime.date(1875, 3, 2), income=-9.0)
    ranges = {"income": [-9], "x": [{"lo": 8, "hi": 99}]}
    path = write_sav(frame, variable_format={"stay": "TIME8"}, missing_ranges=ranges)
    rule = tmp_path / "rule.json"
    run_command("fit", path, "--target", "y", "--method", "fisher", "--save", rule)
    lines = run_command("predict", rule, path).stdout.splitlines()
    assert lines[7] == "9,b,28:00:00,1875-03-02,-9,,,"
    run_command("predict", rule, path, "--output", tmp_path / "out.xlsx")
    row = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[7]
    assert row[:5] == (9, "b", datetime.timedelta(hours=28), "1875-03-02", -9)
    assert run_json("predict", rule, tmp_path / "out.xlsx")["unscored_rows"] == [7]


def test_stata_extended_missing_value_is_missing(tmp_path):
    frame = FRAME.assign(x=[1, 2, "a", 3, 7, 6, 9, 5])
    pyreadstat.write_dta(frame, tmp_path / "t.dta", missing_user_values={"x": ["a"]})
    dataset = read_dataset(tmp_path / "t.dta", "y")
    assert (dataset.features, dataset.incomplete_rows.tolist()) == (("x",), [3])


def test_transport_file_accepts_a_python_encoding_name(tmp_path):
    pyreadstat.write_xport(FRAME.assign(y=list("QQQbQbbb")), path := tmp_path / "t.xpt")
    path.write_bytes(path.read_bytes().replace(b"Q", "é".encode("latin-1")))
    assert read_dataset(path, "y", encoding="latin-1").sample.classes == ("b", "é")
