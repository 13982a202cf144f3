import pytest


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("PatientID", [k * 37 % 101 for k in range(24)], "identifier"),
        ("subject", [k // 2 for k in range(24)], "identifier"),
        ("lfd", range(1, 25), "identifier"),
        ("who", [f"P-{k}" for k in range(24)], "identifier"),
        ("seen", ["2024-03-01", "2024-04-11"], "dates"),
        ("visit date", [45292, 45301], "dates"),
        ("comment", ["late", "moved", "", "", "", ""], "remarks"),
        ("smoker", ["x", "x", ""], "one text and blanks"),
        ("spare", [""], "no values"),
    ],
)
def test_excluded_column_removes_no_rows(read_column, name, cells, reason):
    dataset = read_column(cells, name)
    assert (dataset.features, len(dataset.X)) == (("x",), 24)
    [note] = dataset.notes
    assert reason in note
    assert repr(name) in note


@pytest.mark.parametrize(
    ("name", "cells"),
    [("age", range(20, 44)), ("acid", [k * 37 % 101 for k in range(24)]), ("number", [3, 5, 4])],
)
def test_measurement_resembling_identifier_is_kept(read_column, name, cells):
    assert read_column(cells, name).features == ("x", name)


def test_features_and_drop_override_the_selection(read_column):
    named = read_column(range(1, 25), "id", features="ID,x")
    assert named.features == ("id", "x")
    assert "looks like a row number" in named.notes[0]
    assert read_column([1, "oops", 3], drop="z").features == ("x",)
    assert read_column(range(1, 25), drop="x").features == ("z",)


@pytest.mark.parametrize("name", ["Fallnummer", "Pat-Nr", "CaseNo", "MRN"])
def test_case_number_is_excluded(read_column, name):
    assert read_column([str(k * 7919 % 1000) for k in range(24)], name).features == ("x",)


def test_spss_filter_is_excluded(read_column):
    assert read_column(["0", "1", "1"], "filter_$").features == ("x",)


@pytest.mark.parametrize(
    ("names", "feature_count"),
    [("predicted,score", 1), ("Dis_1,Dis1_1", 1), ("PRE_2,PGR_2", 1), ("PRE_1,score", 3)],
)
def test_earlier_results_are_excluded(read_table, names, feature_count):
    assert len(read_table(f"x,{names},y\n1,0,5,a\n2,1,3,b\n4,0,4,b\n").features) == feature_count


@pytest.mark.parametrize(
    ("name", "cells", "is_excluded"),
    [
        ("NO", [100 + k * 379 % 900 for k in range(24)], False),
        ("CopyNumber", [100 + k * 379 % 900 for k in range(24)], False),
        ("NO", [100 + k * 17 for k in range(24)], True),
        ("BadgeNumber", [500 + k * 7 % 31 for k in range(24)], True),
        ("account", [10**17 + k * 7 % 31 for k in range(24)], True),
        ("titre", ["1:20", "1:40"], False),
        ("patient_no", [100 + k // 2 for k in range(24)], True),
        ("start", ["9:20", "11:40"], True),
    ],
)
def test_values_decide_whether_a_column_is_excluded(read_column, name, cells, is_excluded):
    assert (read_column(cells, name).features == ("x",)) == is_excluded


def test_requested_long_integers_are_numeric(read_column):
    timestamps = [17 * 10**17 + k * 10**9 for k in range(24)]
    assert read_column(timestamps, features="z").X.ravel().tolist() == list(map(float, timestamps))
