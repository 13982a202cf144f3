import pytest


def test_survey_header_rows_are_skipped(read_table):
    head = "Q1,Q2,y\nYour age?,Your mass?,Are you ill?\nQID1,QID2,QID3\n"
    data = read_table(head + "31,70,a\n45,81,b\n52,64,a\n")
    assert (data.X.tolist(), data.rows.tolist()) == ([[31, 70], [45, 81], [52, 64]], [3, 4, 5])
    assert "header: rows 1, 2" in data.notes[0]


GROUPS = "y,animal,x\na,r1,1.5\na,r2,2.5\na,r3,5\n{}b,r4,4.5\nb,r5,7.5\nb,r6,9\n{}"


@pytest.mark.parametrize(
    ("first", "second", "row_count"),
    [
        ("a,Mean,3\na,SD,1.8\n", "b,Mean,7\nb,SD,2.3\n", 6),
        ("a,Total a,9\n", "b,Total b,21\n", 6),
        ("", "b,Average,5.0\n", 6),
        ("", "b,Total,6.6\n", 7),
        ("a,Max,5\n", "", 7),
        ("a,Mean,3\n", "b,Mean,2\n", 8),
    ],
)
def test_summary_row_is_recognized_by_its_values(read_table, first, second, row_count):
    assert len(read_table(GROUPS.format(first, second), features="x").X) == row_count
