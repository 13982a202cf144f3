import pandas as pd
import pytest

from cutline import InputError, read_dataset


@pytest.mark.parametrize("code", ["", "NA", "?", ".", " n/a ", "#DIV/0!", "NaN"])
def test_incomplete_rows_are_listed(read_column, code):
    dataset = read_column([*range(11), code])
    assert dataset.incomplete_rows.tolist() == [12, 24]
    assert dataset.rows.tolist() == [*range(1, 12), *range(13, 24)]
    assert "rows 12, 24" in dataset.notes[0]


def test_suspect_code_gets_a_note_and_can_be_declared(read_column):
    cells = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, -999]
    assert "`missing` -999" in read_column(cells).notes[0]
    assert read_column(cells, missing="-999").incomplete_rows.tolist() == [12, 24]


def test_not_missing_applies_to_text_columns_only(read_table):
    dataset = read_table("x,region,y\n1,NA,a\nNA,EU,b\n3,EU,b\n", not_missing="NA")
    assert (dataset.features, dataset.rows.tolist()) == (("x", "region=NA"), [1, 3])


def test_missing_in_applies_to_one_column(read_table):
    table = "x,z,y\n99,1,a\n2,99,b\n3,2,b\n"
    assert read_table(table, missing_in={"Z": 99}).rows.tolist() == [1, 3]
    with pytest.raises(InputError, match="COLUMN=VALUE"):
        read_table(table, missing_in="99")


@pytest.mark.parametrize(
    ("labels", "is_missing"),
    [
        ({50: "Not measured"}, True),
        ({99: "Equipment failure"}, True),
        ({998: "nicht gemessen"}, True),
        ({-9: "Sample lost"}, True),
        ({99: "99 or older"}, False),
        ({-9: "Much worse", 9: "Much better"}, False),
        ({10: "Worst pain"}, False),
    ],
)
def test_labelled_code_on_a_scale_is_missing_unless_it_is_a_value(tmp_path, labels, is_missing):
    pyreadstat = pytest.importorskip("pyreadstat")
    code, label = next(iter(labels.items()))
    frame = pd.DataFrame({"x": [float(code), 3, 1, 4, 2, 5], "y": list("ababab")})
    path = tmp_path / "table.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels={"x": labels})
    assert read_dataset(path, "y").incomplete_rows.tolist() == ([1] if is_missing else [])
    assert read_dataset(path, "y", not_missing=label).X[0, 0] == code
