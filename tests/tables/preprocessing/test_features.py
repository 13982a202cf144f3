import pytest

from cutline import InputError


def test_texts_and_declared_codes_become_indicators(read_column):
    dataset = read_column(["north", "East ", "east", "east", "inf", "Nan"])
    assert dataset.features == ("x", "z=east", "z=inf", "z=north")
    assert dataset.X[:6, 1].tolist() == [0, 1, 1, 1, 0, 0]
    assert read_column([10, 2, 1], categorical="z").features == ("x", "z=2", "z=10")
    assert read_column(["5%", "7%"], categorical="z").features == ("x", "z=7%")
    assert read_column(["AA", "Aa", "aa"]).features == ("x", "z=Aa", "z=aa")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0", "1"], "Separates the classes by itself: 'z'"),
        (["p", "q", "r", "s"], "Separates the classes by itself: 'z'"),
        (["east"] * 11 + ["west"] * 12 + ["wset"], "spelling of 'wset' (row 24)"),
        (["east", "west", "-"], "`missing` '-'"),
        (["31", "45", "-9"], "`missing` -9"),
        (["31", "45", "-1"], "`missing` -1"),
        (["45352", "45400"], "date serial numbers"),
        (["1", "2", "99"], "`missing` 99"),
    ],
)
def test_suspect_column_gets_a_note(read_column, cells, expected):
    assert expected in " ".join(read_column(cells).notes)


@pytest.mark.parametrize(
    "cells", [["-1", "0", "1"], ["-9", "-7", "4"], ["70", "85", "99"], ["-", "+", "++"]]
)
def test_ordinary_scale_gets_no_warning(read_column, cells):
    assert [note for note in read_column(cells).notes if "indicators" not in note] == []


def test_one_overlapping_row_prevents_leakage_note(read_table):
    rows = "".join(f"{k % 7},{k % 2 if k != 1002 else 1},{'ab'[k % 2]}\n" for k in range(2000))
    assert not read_table("x,z,y\n" + rows).notes


def test_reference_selects_the_baseline_level(read_column):
    assert read_column(["a", "b", "c"], reference={"z": "B"}).features == ("x", "z=a", "z=c")
    assert read_column([1, 2, 3], reference="z=3").features == ("x", "z=1", "z=2")
    with pytest.raises(InputError, match=r"no level 'd' for `reference`.*'a', 'b'"):
        read_column(["a", "b"], reference="z=d")


@pytest.mark.parametrize(
    ("cells", "options", "features"),
    [
        (["250.1", "250.10", "1E3"], {"categorical": "z"}, ("z=250.10", "z=1E3")),
        (["1.0", "2.0", "2"], {"categorical": "z"}, ("z=2",)),
        (["1E3", "A1", "B2"], {}, ("z=A1", "z=B2")),
        (["01035", "30411"], {}, ("z=30411",)),
        (["01035", "30411"], {"numeric": "z"}, ("z",)),
        (["01", "12", "07"], {}, ("z",)),
        (["0", "1", "2", "3-5", "6+"], {}, ("z=1", "z=2", "z=3-5", "z=6+")),
    ],
)
def test_codes_keep_their_spelling(read_column, cells, options, features):
    assert read_column(cells, **options).features[1:] == features
