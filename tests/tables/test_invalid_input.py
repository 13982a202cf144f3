"""Bad input and input past a limit get a message with the cause and the place."""

import gzip
import os

import pandas as pd
import pytest

from cutline import InputError, read_dataset
from cutline.runtime.files import atomic_write
from cutline.tables import limits

VALID_CSV = "x,y\n1,a\n2,b\n"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (" \n\n", {}, "is empty"),
        ("x,y\n", {}, "no rows below its header"),
        ([], {}, "has no cells"),
        ("x,yy\n1,a\n", {}, "no column 'y'.*Did you mean 'yy'"),
        (VALID_CSV, {"features": "w"}, "no column 'w'"),
        ("1,2,a\n3,4,b\n", {}, "`header` 0"),
        ("  body mass y\n1        70 a\n2        60 b\n3        65 a\n", {}, "Quote the name"),
        ("x:y\n1:a\n", {}, "`separator`"),
        ("y,x,y\na,1,a\nb,2,b\n", {}, r"'y \(1\)' or 'y \(2\)'"),
        ("y\na\nb\n", {}, "no column to predict from"),
        ("x,y\n1,EU\n2,NA\n", {}, "only one class, 'EU'.*NA, in 1 row"),
        (VALID_CSV + "3,bb\n", {}, r"3 classes.*'bb' \(row 3\).*`groups`.*`positive`"),
        (VALID_CSV, {"positive": "c"}, "no label 'c'"),
        ("x,y\n1,a\n,b\n", {}, "no row of class 'b'.*'x': 1 missing"),
        (VALID_CSV + "Inf,a\n", {}, "row 3 .*'x': Inf"),
        (VALID_CSV + "1e999,a\n", {}, "row 3 .*'x': Inf"),
        (VALID_CSV + "1,5,a\n3,b\n", {}, "row 3 .*has 3 cells"),
        (VALID_CSV + '3,"a\n4,b\n', {}, "row 3 .*quote"),
        ("x,n,y\n1,-1,a\n2,1,b\n", {"weights": "n"}, "row 1 .*negative"),
        (VALID_CSV, {"sheet": "a"}, "not a workbook"),
        (b"x,y\n1,\xe9\n", {"encoding": "utf-8"}, "not utf-8"),
        ('[{"x": 1}]', {}, "is JSON"),
        ("<html><table>", {}, "is HTML"),
        (b"PK\x03\x04 cut short", {}, "as a workbook"),
        (b"PAR1\x15 cut short", {}, "as Parquet"),
        (b"$FL2 cut short", {}, "as an SPSS file"),
        (gzip.compress(VALID_CSV.encode(), mtime=0)[:-9], {}, "damaged gzip"),
    ],
)
def test_invalid_input_error_names_the_file_and_the_cause(write_file, content, options, message):
    with pytest.raises(InputError, match=message) as caught:
        read_dataset(path := write_file(content), "y", **options)
    assert str(path) in str(caught.value)


def test_unreadable_path_is_rejected(tmp_path):
    for path in tmp_path, tmp_path / "absent.csv":
        with pytest.raises(InputError, match="Cannot read"):
            read_dataset(path, "y")


def test_oversized_file_is_rejected_before_reading(write_file):
    os.truncate(path := write_file(VALID_CSV), limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 4 GiB"):
        read_dataset(path, "y")


LONG_CSV = "x,y\n" + "1,a\n2,b\n" * 500


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("MAX_UNPACKED_BYTES", gzip.compress(LONG_CSV.encode()), "unpacks to more"),
        ("MAX_UNPACKED_BYTES", [["x", "y"], [1, "a"]], "unpacks to more"),
        ("MAX_CELLS", LONG_CSV, "1,000 rows by 2 columns"),
        ("MAX_CELLS", pd.DataFrame({"y": range(101)}).to_parquet(), "101 rows"),
        ("MAX_CELLS", "x,y\n" + "".join(f"s{k % 9},{k % 2}\n" for k in range(40)), "indicators"),
        ("MAX_SHEET_CELLS", [["x", "y"], *[[]] * 60, [1, "a"]], "62 rows"),
        ("MAX_COLUMNS", "x," * 100 + "y\n" + "1," * 100 + "a\n", "101 columns"),
    ],
    ids=range(7),
)
def test_input_past_a_limit_is_rejected(read_table, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match=message):
        read_table(content)


def test_level_limit_is_enforced(read_table):
    with pytest.raises(InputError, match="'x', has 1,001 levels; the limit is 1,000"):
        read_table("x,y\n" + "".join(f"s{k % 1001},{k % 2}\n" for k in range(4004)))


def test_failed_write_keeps_the_old_file(write_file):
    def write_and_fail(path):
        with atomic_write(path) as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        write_and_fail(path := write_file(VALID_CSV))
    assert path.read_text() == VALID_CSV
    assert list(path.parent.iterdir()) == [path]
